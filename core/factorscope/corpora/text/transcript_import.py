"""From a user's documents to a corpus: themes, a split and the import report."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.names import listed, merge_spellings, name_key, spelling_key
from factorscope.corpora.text.reading import SPLIT_SPELLINGS, Reading
from factorscope.corpora.text.splits import linked_units, stratified_split
from factorscope.corpora.text.tokens import detect_language, stop_words, tokenize
from factorscope.corpora.text.transcript_files import read_documents
from factorscope.corpora.text.transcripts import SPLITS, Transcripts, number_themes
from factorscope.corpora.text.turns import Document
from factorscope.errors import InputError
from factorscope.runtime.progress import report

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_THEMES = 500
LEAST_EXAMPLES = 2

_HELD_OUT_SHARE = 0.2  # of dev and of test, where we make them


def import_transcripts(
    source: "Path | DataFrame", reading: Reading, language: str | None, seed: int
) -> Transcripts:
    name = source.resolve().name if isinstance(source, Path) else "DataFrame"
    documents, notes = read_documents(source, reading)
    if unlabelled := [document.id for document in documents if not document.label]:
        notes.append(f"Left out {len(unlabelled):,} with no theme: {listed(unlabelled, 5)}.")
        documents = [document for document in documents if document.label]
    if not documents:
        raise InputError(f"{name} has no transcript with a theme.")
    themes, labels = number_themes(merge_spellings([d.label for d in documents], "theme", notes))
    _check_themes(themes, labels)

    texts = [document.text() for document in documents]
    wordings = []
    for done, text in enumerate(texts):
        if done % 4096 == 0:
            report("Reading transcripts", done, len(texts))
        wordings.append(hash(" ".join(tokenize(text))))  # 0 for a text without words
    groups = [document.group and spelling_key(document.group) for document in documents]
    split = _split(documents, themes, labels, wordings, groups, seed, notes)

    language = language or detect_language([texts[row] for row in np.flatnonzero(split == 0)])
    stops = stop_words(language)
    notes.append("Used no stop list." if not stops else f"Used the stop list of {language!r}.")
    empty = [d.id for d, text in zip(documents, texts, strict=True) if _is_empty(text, stops)]
    if len(empty) == len(texts):
        raise InputError(f"The texts of {name} hold no words: choose another text column.")
    if empty:
        notes.append(
            f"Kept {len(empty):,} that are empty or all stop words, to be predicted from the "
            f"priors: {listed(empty, 5)}."
        )
    ids = [document.id for document in documents]
    return Transcripts(name, ids, texts, themes, labels, split, language, notes=notes)


def _is_empty(text: str, stops: frozenset[str]) -> bool:
    """The first few whole words nearly always settle it."""
    return stops.issuperset(tokenize(text[:80])[:-1]) and stops.issuperset(tokenize(text))


def _check_themes(themes: list[str], labels: Array) -> None:
    if len(themes) > MAX_THEMES:
        raise InputError(
            f"The label column has {len(themes):,} themes, past the limit of {MAX_THEMES}: "
            "check that it is the right column."
        )
    if len(themes) == 1:
        raise InputError(
            f"The only theme is {listed(themes)}: at least two themes are needed, from a column, "
            "a subfolder each or a label file."
        )
    if rare := [themes[t] for t in np.flatnonzero(np.bincount(labels) < LEAST_EXAMPLES)]:
        raise InputError(
            f"There is only one example of {listed(rare)}: each theme needs at least "
            f"{LEAST_EXAMPLES}, so add more, or merge or remove the theme."
        )


def _split(
    documents: list[Document],
    themes: list[str],
    labels: Array,
    wordings: list[int],
    groups: list[str],
    seed: int,
    notes: list[str],
) -> Array:
    """The file's own split. A side that it lacks is taken out of train."""
    split = _given_split(documents)
    train = split == 0
    if untrained := [themes[t] for t in np.setdiff1d(labels, labels[train])]:
        raise InputError(f"The split has no train example of {listed(untrained)}: each needs one.")
    dev, test = (0.0 if (split == side).any() else _HELD_OUT_SHARE for side in (1, 2))
    if dev or test:
        units = linked_units(wordings, groups)[train]
        split[train] = stratified_split(labels[train], units, (1 - dev - test, dev, test), seed)
        made = " and ".join(name for name, share in [("dev", dev), ("test", test)] if share)
        notes.append(f"Drew {made} with seed {seed}, keeping groups and duplicate texts together.")
    sizes = np.bincount(split, minlength=len(SPLITS))
    if not sizes.all():
        remedy = "more groups, or choose no group column" if any(groups) else "more transcripts"
        raise InputError(
            f"Nothing is left for {SPLITS[sizes.argmin()]}, as groups and duplicate texts stay on "
            f"one side: add {remedy}."
        )
    notes.append("Split {:,} / {:,} / {:,} into train, dev and test.".format(*sizes))
    if untested := [themes[t] for t in np.setdiff1d(labels, labels[split == 2])]:
        notes.append(f"Test has no example of {listed(untested)}.")
    leaks = {"text": _also_in_train(wordings, split), "group": _also_in_train(groups, split)}
    for what, leaked in leaks.items():
        if leaked:
            notes.append(
                f"In the file's own split, {leaked:,} in dev or test share their {what} with "
                "train, which flatters accuracy."
            )
    return split


def _given_split(documents: list[Document]) -> Array:
    """(documents,) indices into SPLITS; all train if the file gives none."""
    sides = {name: SPLIT_SPELLINGS.get(name_key(name)) for name in {d.split for d in documents}}
    if list(sides) == [""]:
        return np.zeros(len(documents), dtype=np.int64)
    for document in documents:
        if sides[document.split] is None:
            raise InputError(
                f"Line {document.line} has the split {document.split!r}: use train, dev or test."
            )
    return np.array([sides[document.split] for document in documents])


def _also_in_train(keys: Sequence[Hashable], split: Array) -> int:
    sides = list(zip(keys, split.tolist(), strict=True))
    trained = {key for key, side in sides if key and side == 0}
    return sum(key in trained for key, side in sides if side)
