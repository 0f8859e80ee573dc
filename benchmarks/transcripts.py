"""Reading, tokenising and aligning transcripts, and making the built-in ones."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import jiwer
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.measure import Table, best_time
from factorscope.corpora.files.download import is_local
from factorscope.corpora.files.tables import read_table, write_csv
from factorscope.corpora.recogniser import with_recognition_errors
from factorscope.corpora.text.tokens import tokenize
from factorscope.corpora.text.word_errors import word_error_rate
from factorscope.corpora.transcript_sources import load_transcripts
from factorscope.corpora.transit import generate_transit
from factorscope.runtime.cache import NoCache


def _row(
    work: str,
    ours: Callable[[], object],
    peer: str = "",
    theirs: Callable[[], object] | None = None,
) -> list[str]:
    seconds = best_time(ours)
    if theirs is None:
        return [work, f"{seconds:.2f}", "none", "", ""]
    other = best_time(theirs)
    return [work, f"{seconds:.2f}", peer, f"{other:.2f}", f"{other / seconds:.1f}x"]


def _rows(size: int, path: Path) -> list[list[str]]:
    corpus = generate_transit(size)
    texts, noisy = corpus.texts, with_recognition_errors(corpus, 0.5).texts
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ["text", "label"], zip(texts, corpus.labels.tolist(), strict=True))
    analyser = CountVectorizer().build_analyzer()
    calls = f"{size:,} synthetic calls"
    return [
        _row(
            f"Generate {calls}, with errors",
            lambda: with_recognition_errors(generate_transit(size), 0.5),
        ),
        _row(
            "Read their CSV",
            lambda: list(read_table(path, ["text", "label"]).rows),
            "pandas",
            lambda: pd.read_csv(path, dtype=str),
        ),
        _row("Import it: read, check and split", lambda: load_transcripts(path)),
        _row(
            "Tokenise",
            lambda: deque(map(tokenize, texts), 0),
            "scikit-learn",
            lambda: deque(map(analyser, texts), 0),
        ),
        _row(
            "Word error rate",
            lambda: word_error_rate(texts, noisy),
            "jiwer",
            lambda: jiwer.wer(texts, noisy),
        ),
    ]


def run() -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for size in (1514, 15_140) for row in _rows(size, Path(folder) / "calls.csv")]
    if is_local("earnings21"):
        align = "Read and align earnings21"
        rows.append(_row(align, lambda: load_transcripts("earnings21", cache=NoCache())))
    else:
        rows.append(["earnings21 is missing: run `factorscope fetch`", "", "", "", ""])
    yield Table("Transcripts in", ["Work", "Seconds", "Peer", "Peer's seconds", "Ratio"], rows)


if __name__ == "__main__":
    print(*run(), sep="\n")
