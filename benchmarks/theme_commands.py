"""`predict` and `themes --systems tfidf_svm`, beside scikit-learn scripts."""

import pickle
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import factorscope as fs
from benchmarks.measure import Table, empty_cache, print_tables, time_command, time_python

ROUNDS = 3  # of `predict`, for us and the peer alike; the quickest counts
PREDICT = """
import pickle, sys, pandas
calls, model = pandas.read_csv(sys.argv[2]), pickle.load(open(sys.argv[1], "rb"))
calls.assign(theme=model.predict(calls.text))[["id", "theme"]].to_csv(sys.stdout)
"""
# It fits one cost, where `themes` chooses among four, calibrates and reads any kind of file.
TRAIN = """
import sys, pandas
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
train, test = train_test_split(pandas.read_csv(sys.argv[1]), test_size=0.4, random_state=0)
model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC()).fit(train.text, train.theme)
print(model.score(test.text, test.theme))
"""


def spliced(name: str, wer: float | None, count: int) -> pd.DataFrame:
    """A corpus of any size. Each text joins the thirds of three texts of one theme."""
    corpus, random = fs.load_transcripts(name, wer=wer), np.random.default_rng(0)
    thirds = [[*map(" ".join, np.array_split(text.split(), 3))] for text in corpus.texts]
    members = [np.flatnonzero(corpus.labels == theme) for theme in range(len(corpus.themes))]
    labels = random.choice(corpus.labels, count)
    texts = [
        " ".join(thirds[row][part] for part, row in enumerate(random.choice(members[label], 3)))
        for label in labels
    ]
    themes = np.array(corpus.themes)[labels]
    return pd.DataFrame({"id": range(count), "text": texts, "theme": themes})


def _predict(name: str, wer: float | None, count: int, folder: Path) -> list[str]:
    corpus = fs.load_transcripts(name, wer=wer)
    train = corpus.to_frame().iloc[corpus.rows("train")]
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    peer = make_pipeline(vectoriser, LinearSVC()).fit(train.text, train.theme)
    (folder / "peer").write_bytes(pickle.dumps(peer))
    fs.ThemeExperiment(corpus).model("refined").save(folder / "model")
    spliced(name, wer, count).to_csv(calls := str(folder / "calls.csv"), index=False)
    command = "predict", str(folder / "model"), calls, "--jobs", "1"
    ours = min(time_command(*command)[0] for _ in range(ROUNDS))
    theirs = min(time_python("-c", PREDICT, str(folder / "peer"), calls)[0] for _ in range(ROUNDS))
    size = f"{(folder / 'model').stat().st_size / 1e6:.0f}"
    rates = f"{count / ours:,.0f}", f"{count / theirs:,.0f}"
    return [f"{name}, {count:,} calls", size, *rates, f"{theirs / ours:.1f}×"]


def _cold(*arguments: str) -> tuple[float, float]:
    with empty_cache() as env:
        return time_command(*arguments, env=env)


def _tfidf_svm(name: str, wer: float | None, count: int, folder: Path) -> list[str]:
    spliced(name, wer, count).to_csv(calls := str(folder / "calls.csv"), index=False)
    ours, theirs = _cold("themes", calls, "--systems", "tfidf_svm"), time_python("-c", TRAIN, calls)
    costs = (f"{seconds:.1f} s, {gigabytes:.2f} GB" for seconds, gigabytes in (ours, theirs))
    return [f"{name}, {count:,} calls", *costs, f"{ours[0] / theirs[0]:.2f}"]


def run() -> Iterator[Table]:
    long, short = ("earnings21", None), ("multidogo", 0.5)
    with empty_cache() as env:
        folder = Path(env["FACTORSCOPE_CACHE"])
        yield Table(
            "`predict` with `refined` and its evidence, on one core, start-up included",
            ["Calls spliced from", "Model, MB", "Calls a second", "Character SVM", "Ratio"],
            [_predict(*long, 8000, folder), _predict(*short, 40_000, folder)],
        )
        sizes = [(*long, 1500), (*long, 20_000), (*short, 200_000)]
        yield Table(
            "`themes --systems tfidf_svm`, from an empty cache",
            ["Calls spliced from", "Ours", "scikit-learn", "Ratio of times"],
            [_tfidf_svm(*size, folder) for size in sizes],
        )


if __name__ == "__main__":
    print_tables(run())
