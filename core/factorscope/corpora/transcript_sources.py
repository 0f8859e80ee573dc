"""Any source of transcripts by name or path. Light to import: the loaders come when called."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from factorscope.corpora.text.reading import Reading
from factorscope.errors import InputError, require_range
from factorscope.limits import MAX_WER

if TYPE_CHECKING:
    from pandas import DataFrame

    from factorscope.corpora.text.transcripts import Transcripts
    from factorscope.runtime.cache import StageCache


@dataclass(frozen=True)
class TranscriptCorpus:
    description: str
    default_wer: float = 0.0  # of the simulated recogniser; 0 leaves the text as it is
    can_simulate: bool = True  # false for a real recogniser's text
    download: str | None = None  # the public corpus that it needs


def _earnings21(what: str, *, clean: bool = False) -> TranscriptCorpus:
    return TranscriptCorpus(f"Earnings calls {what}", can_simulate=clean, download="earnings21")


TRANSCRIPT_CORPORA = {
    "transit": TranscriptCorpus("Synthetic calls to a transport helpline, 8 themes", 0.5),
    "multidogo": TranscriptCorpus("Typed chats with a bank, 7 themes", download="multidogo"),
    "earnings21": _earnings21("by company, 44 themes, Kaldi's text"),
    "earnings21:google": _earnings21("by company, 44 themes, Google's text"),
    "earnings21:manual": _earnings21("by company, 44 themes, manual text", clean=True),
    "earnings21:sector": _earnings21("by sector, 9 themes, Kaldi's text"),
    "earnings21:google:sector": _earnings21("by sector, 9 themes, Google's text"),
    "earnings21:manual:sector": _earnings21("by sector, 9 themes, manual text", clean=True),
}


def corpus_name(source: str | Path) -> str | None:
    """The entry of TRANSCRIPT_CORPORA that `source` names, or None if it is to be a path."""
    if isinstance(source, Path):
        return None
    family, *variants = source.split(":")
    if family == "earnings21":
        source = ":".join([family, *sorted(set(variants) - {"kaldi", "company"})])
    return source if source in TRANSCRIPT_CORPORA else None


def load_transcripts(
    source: "str | Path | DataFrame",
    *,
    wer: float | None = None,
    text: str | int | None = None,
    label: str | int | None = None,
    group: str | int | None = None,
    id: str | int | None = None,
    split: str | int | None = None,
    labels_file: str | Path | Sequence[str | Path] | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    layout: str | None = None,
    turns_of: str | Sequence[str] | None = None,
    turn_speaker: str | int | None = None,
    language: str | None = None,
    seed: int = 0,
    cache: "StageCache | None" = None,
) -> "Transcripts":
    """Open a corpus by name, or your own transcripts. Options left at None are told from the file.

    Parameters
    ----------
    source : str, path or DataFrame
        "transit" (synthetic), "multidogo" or "earnings21"; or a file, folder or zip.
    wer : float, optional
        Pass clean text through the simulated recogniser at this word error rate. None takes the
        corpus's default.
    text, label, group, id, split : str or int, optional
        A table's columns, by name or by number from 1. "" uses no column.
    labels_file : path or list of paths, optional
        Themes by id, beside or in place of the source's own.
    encoding : str, optional
        Of files that are not UTF-8.
    header : bool, optional
        Whether a table has one.
    sheet : str, optional
        The one sheet of a workbook to read.
    layout : {"table", "call", "lines", "kaldi", "fasttext"}, optional
        What a text file holds.
    turns_of : str or list of str, optional
        In a table of turns, the speakers whose turns count, such as "customer". None takes all.
    turn_speaker : str or int, optional
        The column that names those speakers.
    language : str, optional
        The stop list, such as "en" or "none".
    seed : int
        Decides only the split of a file that has none.
    cache : StageCache, optional
        None is the shared cache.

    Returns
    -------
    Transcripts
        With `ids`, `texts`, `themes`, `labels` (indices into `themes`), `rows(split)`, the import
        report as `notes`, and `to_frame()`.

    Examples
    --------
    >>> from factorscope import load_transcripts
    >>> corpus = load_transcripts("transit", wer=0)
    >>> len(corpus.themes), corpus.synthetic
    (8, True)
    """
    from factorscope.corpora.text.tokens import stop_words

    if wer is not None:
        require_range("The word error rate", wer, 0, MAX_WER)
    if language is not None:
        stop_words(language)  # refuses an unknown one before any work
    reading = Reading(
        text,
        label,
        group,
        id,
        split,
        labels_file,
        encoding,
        header,
        sheet,
        layout,
        turns_of,
        turn_speaker,
    )
    if isinstance(source, str) and (name := corpus_name(source)):
        if any(astuple(reading)):
            raise InputError(f"Reading options are for your own files, not {name}.")
        if wer and not TRANSCRIPT_CORPORA[name].can_simulate:
            raise InputError(
                f"{name} has a real recogniser's errors: simulate errors on earnings21:manual."
            )
        corpus = _named_corpus(name, cache)
        wer = TRANSCRIPT_CORPORA[name].default_wer if wer is None else wer
        corpus = replace(corpus, language=language or corpus.language)
    else:
        from factorscope.corpora.text.transcript_import import import_transcripts

        corpus = import_transcripts(_own_source(source), reading, language, seed)
    if not wer:
        return corpus
    from factorscope.corpora.recogniser import with_recognition_errors

    return with_recognition_errors(corpus, wer)


def _own_source(source: "str | Path | DataFrame") -> "Path | DataFrame":
    if isinstance(source, str | PathLike):
        if str(source) and Path(source).exists():
            return Path(source)
        raise InputError(
            f"{str(source)!r} is neither a file, a folder nor one of the corpora "
            f"{', '.join(TRANSCRIPT_CORPORA)}."
        )
    from pandas import DataFrame

    if not isinstance(source, DataFrame):
        raise InputError(f"Pass a name, a path or a pandas DataFrame, not {type(source).__name__}.")
    return source


def _named_corpus(name: str, cache: "StageCache | None") -> "Transcripts":
    if name == "transit":
        from factorscope.corpora.transit import generate_transit

        return generate_transit()
    if name == "multidogo":
        from factorscope.corpora.text.multidogo import load_multidogo

        return load_multidogo()
    from factorscope.corpora.text.earnings21 import load_earnings21
    from factorscope.runtime.cache import StageCache

    text = next((text for text in ("manual", "google") if text in name), "kaldi")
    return load_earnings21(text, "sector" if "sector" in name else "company", cache or StageCache())
