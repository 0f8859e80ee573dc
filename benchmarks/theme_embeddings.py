"""Today's usual baseline: all-MiniLM-L6-v2 sentence embeddings, with logistic regression.

The model reads 256 tokens at most, so a longer text is cut into windows whose embeddings are
averaged. The window, the scaling and the regularisation are chosen on dev.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tokenizers import Tokenizer

from benchmarks.measure import Table, print_tables
from factorscope import ThemeExperiment, load_transcripts, paired_difference
from factorscope.arrays import Array, spans
from factorscope.corpora.text.tokens import without_tags
from factorscope.corpora.text.transcripts import Transcripts
from factorscope.runtime.cache import StageCache, content_key
from factorscope.runtime.workers import thread_map
from factorscope.scoring.accuracy import wilson_interval
from factorscope.scoring.efr import unit_length

MODEL = "Xenova/all-MiniLM-L6-v2"
CORPORA = {"earnings21, Kaldi": "earnings21", "multidogo": "multidogo"}
WINDOWS = (16, 32, 256)  # tokens: from a short sentence to the model's limit
STRENGTHS = (0.001, 0.01, 0.1, 1, 10, 100, 1000)  # scikit-learn's C


@cache
def _model() -> tuple[Any, Any]:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = tokenizer.truncation = None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # texts run side by side
    weights = hf_hub_download(MODEL, "onnx/model.onnx")
    return tokenizer.compile(), onnxruntime.InferenceSession(weights, options)


def _embed_text(window: int, text: str) -> Array:
    """The mean of all tokens' states, in windows of even length that cover the text."""
    tokenizer, session = _model()
    first, *pieces, last = tokenizer.encode(without_tags(text)).ids
    states = []
    for part in np.array_split(pieces, max(1, -(-len(pieces) // (window - 2)))):
        ids = np.array([[first, *part, last]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states.append(session.run(None, inputs)[0][0])
    mean: Array = np.concatenate(states).mean(axis=0)
    return mean


def embed(texts: Sequence[str], window: int) -> Array:
    """(texts, 384), of length one. Cached in parts, so that a stopped run resumes."""

    def compute(part: Sequence[str]) -> Array:
        _model()
        return np.array(list(thread_map(partial(_embed_text, window), part)))

    parts = [list(texts[span]) for span in spans(len(texts), 100)]
    keys = [content_key("embeddings", MODEL, window, part) for part in parts]
    found = map(StageCache().remember, keys, (partial(compute, part) for part in parts))
    return unit_length(np.concatenate(list(found)))


def _best_on_dev(corpus: Transcripts, window: int) -> tuple[Array, str]:
    """Whether each document is right under the regression that dev picks, and its settings."""
    vectors, train, tried = embed(corpus.texts, window), corpus.rows("train"), []
    for standardise, strength in product((False, True), STRENGTHS):
        model = make_pipeline(
            StandardScaler(with_std=standardise), LogisticRegression(C=strength, max_iter=2000)
        )
        right = model.fit(vectors[train], corpus.labels[train]).predict(vectors) == corpus.labels
        tried.append((right, f"C = {strength:g}{', standardised' if standardise else ''}"))
    return max(tried, key=lambda one: one[0][corpus.rows("dev")].mean())


def _rows(name: str, corpus: Transcripts) -> Iterator[list[str]]:
    dev, test = corpus.rows("dev"), corpus.rows("test")
    found = {window: _best_on_dev(corpus, window) for window in WINDOWS}
    chosen = max(found, key=lambda window: found[window][0][dev].mean())
    rival = ThemeExperiment(corpus).result("tfidf_svm").correct()
    for window, (right, settings) in found.items():
        accuracy, gap = right[test].mean(), paired_difference(right[test], rival)
        low, high = wilson_interval(accuracy, len(test))
        yield [
            name,
            f"{window}{' (chosen)' if window == chosen else ''}",
            settings,
            f"{100 * right[dev].mean():.1f}",
            f"{100 * accuracy:.1f} ({100 * low:.1f} to {100 * high:.1f})",
            f"{100 * gap.difference:+.1f} ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})",
        ]


def run() -> Iterator[Table]:
    yield Table(
        "all-MiniLM-L6-v2 with logistic regression: accuracy, % (95% interval)",
        ["Corpus", "Window, tokens", "Regression", "Dev", "Test", "Less `tfidf_svm`"],
        [row for name, source in CORPORA.items() for row in _rows(name, load_transcripts(source))],
    )


if __name__ == "__main__":
    print_tables(run())
