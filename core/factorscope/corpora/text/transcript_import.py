"""From a user's documents to a corpus: themes, a split and the import report."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.names import listed, merge_spellings, name_key, spelling_key
from factorscope.corpora.text.protocols import with_protocol
from factorscope.corpora.text.reading import SPLIT_SPELLINGS, Reading
from factorscope.corpora.text.tokens import detect_language, stop_words, tokenize
from factorscope.corpora.text.transcript_files import read_documents
from factorscope.corpora.text.transcripts import NO_LABEL, Transcripts, number_themes
from factorscope.corpora.text.turns import Document
from factorscope.errors import InputError
from factorscope.runtime.progress import report

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_THEMES = 500


def import_transcripts(
    source: "Path | DataFrame", reading: Reading, language: str | None, seed: int
) -> Transcripts:
    name = source.resolve().name if isinstance(source, Path) else "DataFrame"
    documents, notes = read_documents(source, reading)
    if not documents:
        raise InputError(f"{name} has no transcript.")
    themes, labels = number_themes(merge_spellings([d.label for d in documents], "theme", notes))
    _check_themes(themes, labels)

    texts = [document.text() for document in documents]
    text_hashes = []
    for done, text in enumerate(texts):
        if done % 4096 == 0:
            report("Reading transcripts", done, len(texts))
        text_hashes.append(hash(" ".join(tokenize(text))))  # 0 for a text without words
    groups = [document.group and spelling_key(document.group) for document in documents]
    ids = [document.id for document in documents]
    split = _given_split(documents, notes)
    corpus = Transcripts(name, ids, texts, themes, labels, split, "none", notes=notes)
    corpus = with_protocol(corpus, {"text": text_hashes, "group": groups}, seed)
    if not len(corpus.fitted):
        raise InputError(f"The split of {name} leaves no transcript to train on.")

    language = language or detect_language([texts[row] for row in corpus.fitted])
    notes = corpus.notes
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
    if reading.speakers:
        name += f", turns of {' and '.join(reading.speakers)}"
    return replace(corpus, name=name, language=language, turns_of=reading.speakers)


def _is_empty(text: str, stops: frozenset[str]) -> bool:
    """Whether a text has only stop words. Its first few whole words nearly always settle it."""
    return stops.issuperset(tokenize(text[:80])[:-1]) and stops.issuperset(tokenize(text))


def _check_themes(themes: list[str], labels: Array) -> None:
    if len(themes) > MAX_THEMES:
        raise InputError(
            f"The label column has {len(themes):,} themes, past the limit of {MAX_THEMES}: "
            "check that it is the right column."
        )
    if len(themes) == 1 and NO_LABEL not in labels:
        raise InputError(
            f"The only theme is {listed(themes)}: at least two themes are needed, from a column, "
            'a subfolder each or a label file. To go on without themes, give --label "".'
        )


def _given_split(documents: list[Document], notes: list[str]) -> Array:
    """(documents,) indices into SPLITS; train where the file gives none."""
    names = {document.split for document in documents}
    sides = {name: SPLIT_SPELLINGS.get(name_key(name or "train")) for name in names}
    for document in documents:
        if sides[document.split] is None:
            raise InputError(
                f"Line {document.line} has the split {document.split!r}: use train, dev or test."
            )
    if any(names) and (unplaced := [d.id for d in documents if d.label and not d.split]):
        notes.append(f"Put in train those with a label and no split: {listed(unplaced, 5)}.")
    return np.array([sides[document.split] for document in documents])
