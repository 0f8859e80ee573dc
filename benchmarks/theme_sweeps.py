"""Whether a sweep over more than α gives better c-vectors. Dev alone is read.

Each mix has a sweep of its largest value alone beside it, which tells the gain of mixing from that
of a better value.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.measure import Table, print_tables
from benchmarks.theme_accuracy import gain
from factorscope import ThemeExperiment, ThemeSettings, load_transcripts
from factorscope.corpora.text.transcripts import Transcripts

CORPORA = {
    "earnings21, Kaldi": ("earnings21", None),
    "multidogo, 50% simulated WER": ("multidogo", 0.5),
}
SPACES, SEEDS = 96, range(3)
SWEEPS: dict[str, dict[str, Any]] = {
    "The paper's: α alone": {},
    "β = 0.001, 0.01 and 0.1": {"betas": [0.001, 0.01, 0.1]},
    "β = 0.1": {"betas": [0.1]},
    "25, 50 and 100 topics": {"topic_counts": [25, 50, 100]},
    "100 topics": {"topics": 100},
    "β = 0.01 and 0.1, with 25, 50 and 100 topics": {
        "betas": [0.01, 0.1],
        "topic_counts": [25, 50, 100],
    },
    "Character 5-grams": {"char_ngram": 5},
}


def column(corpus: Transcripts) -> list[str]:
    correct = []
    for sweep in SWEEPS.values():
        runs = (ThemeExperiment(corpus, ThemeSettings(SPACES, seed=n, **sweep)) for n in SEEDS)
        correct.append(np.array([run.result().correct("dev") for run in runs], float))
    paper, *others = correct
    return [f"{100 * paper.mean():.1f}", *(gain(other, paper) for other in others)]


def run() -> Iterator[Table]:
    columns = [column(load_transcripts(name, wer=wer)) for name, wer in CORPORA.values()]
    yield Table(
        f"c-vectors of {SPACES} spaces on dev, mean of {len(SEEDS)} seeds: the paper's accuracy, "
        "%, and each sweep's gain in points (95% interval over documents and seeds)",
        ["Sweep", *CORPORA],
        [list(row) for row in zip(SWEEPS, *columns, strict=True)],
    )


if __name__ == "__main__":
    print_tables(run())
