"""A folder with a file per call, as a table. Subfolders name the themes and the split."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.tables import Table
from factorscope.corpora.files.text_files import encodings_of
from factorscope.corpora.text.call_files import CALL_SUFFIXES, PLAIN_SUFFIXES, call_name, call_text
from factorscope.corpora.text.reading import SPLIT_SPELLINGS, UNLABELLED_NAMES


def calls_table(
    name: str, folder: Path, files: list[Path], encoding: str | None, notes: list[str]
) -> Table:
    """The columns are id, text, label and, where folders give one, split."""
    ids = {file: file.relative_to(folder).as_posix() for file in files}
    calls = _one_format_each(ids, notes)
    places = _places(calls)
    if strays := [ids[file] for file in calls if file not in places]:
        notes.append(f"Left out files outside the folders of the split: {listed(strays, 5)}.")
    if any(file.suffix.lower() not in PLAIN_SUFFIXES for file in places):
        notes.append("Took the words of each call, without times or speaker tags.")
    encodings = encodings_of([*places], encoding, notes)

    def rows() -> Iterator[Row]:
        for number, (file, place) in enumerate(places.items(), 1):
            yield number, [ids[file], call_text(file, encodings[file]), *place]

    header = ["id", "text", "label"]
    if len(next(iter(places.values()))) == 2:
        header.append("split")
    return Table(name, header, rows())


def _one_format_each(ids: dict[Path, str], notes: list[str]) -> dict[Path, list[str]]:
    """The file to read for each call, with its folders. Those such as srt/ do not count."""
    formats = defaultdict(list)
    for file, name in ids.items():
        *folders, stem = call_name(name).split("/")
        folders = [folder for folder in folders if f".{folder}".lower() != file.suffix.lower()]
        formats[*folders, stem].append(file)
    for same in formats.values():
        same.sort(key=lambda f: (not f.stat().st_size, CALL_SUFFIXES.index(f.suffix.lower())))
    if others := [ids[file] for same in formats.values() for file in same[1:]]:
        notes.append(f"Read each call once, and not its other formats: {listed(others, 5)}.")
    return {same[0]: folders for (*folders, _), same in formats.items()}


def _places(calls: dict[Path, list[str]]) -> dict[Path, list[str]]:
    """Each call's theme, or "", and its split if folders give one."""
    levels = zip(*calls.values(), strict=False)
    shared = [names[0] for names in takewhile(lambda names: len({*names}) == 1, levels)]
    folders = {file: names[len(shared) :] for file, names in calls.items()}
    unlabelled = {f for f in folders if folders[f] and name_key(folders[f][0]) in UNLABELLED_NAMES}
    nested = [file for file in folders if folders[file] and file not in unlabelled]
    split = {}
    for file in nested:
        if sides := [name for name in folders[file] if name_key(name) in SPLIT_SPELLINGS]:
            themes = [*folders[file], ""]
            themes.remove(sides[0])
            split[file] = ["" if name_key(themes[0]) in UNLABELLED_NAMES else themes[0], sides[0]]
    # Beside other themes, a folder "Train" or "Validation" with no subfolders is a theme.
    themed = sum(1 for theme, _ in split.values() if theme)
    if split and (len(split) == len(nested) or 2 * themed > len(nested)):
        return split | {file: ["", ""] for file in calls if file in unlabelled}
    return {f: names[:1] if names and f not in unlabelled else [""] for f, names in folders.items()}
