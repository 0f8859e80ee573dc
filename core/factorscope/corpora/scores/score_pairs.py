"""Which of a system's files is which, as far as their names say."""

import re
from pathlib import Path

from factorscope.corpora.files.bundles import bundle_files
from factorscope.corpora.files.names import listed
from factorscope.errors import InputError

_NONTARGETS = re.compile(r"(?<![a-z])(non|neg|diff)|impost|spoof", re.IGNORECASE)
_TARGETS = re.compile(r"(?<![a-z])(pos|same|mated)|genuine|target|client|bona", re.IGNORECASE)
_TRIALS = re.compile(r"trial|key|label", re.IGNORECASE)


def holds_targets(path: Path) -> bool | None:
    """True for a name like genuine.txt, False for one like impostor.txt, else None."""
    if _NONTARGETS.search(path.name):
        return False
    return True if _TARGETS.search(path.name) else None


def holds_trials(path: Path) -> bool:
    return bool(_TRIALS.search(path.name))


def sorted_files(every: list[Path]) -> tuple[list[Path], list[Path]]:
    """Those that may hold scores or trials, and any utt2spk."""
    speakers = [file for file in every if "utt2spk" in file.name.lower()]
    files = [f for f in every if f not in speakers and f.stem.lower() not in ("readme", "license")]
    return files, speakers


def folder_files(folder: Path, notes: list[str]) -> tuple[Path, Path | None, Path | None]:
    """The scores, the trials or other scores, and utt2spk."""
    every = bundle_files(folder)
    files, speakers = sorted_files(every)
    if len(files) > 2:
        files = [
            file
            for file in files
            if "score" in file.name.lower() or holds_trials(file) or holds_targets(file) is not None
        ]
    if not 1 <= len(files) <= 2 or len(speakers) > 1:
        raise InputError(
            "Give scores with one file of trials, or one system's genuine and impostor scores, "
            f"and any utt2spk. The folder holds {listed([f.name for f in every]) or 'nothing'}."
        )
    files.sort(key=lambda file: ("score" not in file.name.lower(), holds_trials(file)))
    used = files + speakers
    others = listed([file.name for file in every if file not in used])
    unread = f", and not {others}" if others else ""
    notes.append(f"Read {listed([file.name for file in used])}{unread}.")
    return files[0], files[1] if files[1:] else None, speakers[0] if speakers else None
