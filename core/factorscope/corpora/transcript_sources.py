"""Any source of transcripts by name or path. Light to import: the loaders come when called."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from factorscope.errors import InputError, require_range

if TYPE_CHECKING:
    from factorscope.corpora.text.transcripts import Transcripts
    from factorscope.runtime.cache import StageCache

MAX_WER = 0.9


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
    source: str | Path,
    *,
    wer: float | None = None,
    text: str | None = None,
    label: str | None = None,
    group: str | None = None,
    id: str | None = None,
    split: str | None = None,
    labels_file: str | Path | None = None,
    language: str | None = None,
    seed: int = 0,
    cache: "StageCache | None" = None,
) -> "Transcripts":
    """Open a corpus by name, or a user's file or folder.

    `wer` passes clean text through the simulated recogniser; None takes the corpus's default.
    `text`, `label`, `group`, `id` and `split` name a table's columns: None looks for the usual
    names, and "" uses no column. `seed` decides only the split of a file that has none.
    """
    from factorscope.corpora.text.tokens import stop_words

    if wer is not None:
        require_range("The word error rate", wer, 0, MAX_WER)
    if language is not None:
        stop_words(language)  # refuses an unknown one before any work
    if name := corpus_name(source):
        if text or label or group or id or split or labels_file:
            raise InputError(f"Columns and label files are chosen for your own files, not {name}.")
        if wer and not TRANSCRIPT_CORPORA[name].can_simulate:
            raise InputError(
                f"{name} has a real recogniser's errors: simulate errors on earnings21:manual."
            )
        corpus = _named_corpus(name, cache)
        wer = TRANSCRIPT_CORPORA[name].default_wer if wer is None else wer
        corpus = replace(corpus, language=language or corpus.language)
    elif str(source) and Path(source).exists():
        from factorscope.corpora.text.transcript_import import import_transcripts

        columns = {"text": text, "label": label, "group": group, "id": id, "split": split}
        labels_path = Path(labels_file) if labels_file else None
        corpus = import_transcripts(Path(source), columns, labels_path, language, seed)
    else:
        raise InputError(
            f"{str(source)!r} is neither a file, a folder nor one of the corpora "
            f"{', '.join(TRANSCRIPT_CORPORA)}."
        )
    if not wer:
        return corpus
    from factorscope.corpora.recogniser import with_recognition_errors

    return with_recognition_errors(corpus, wer)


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
