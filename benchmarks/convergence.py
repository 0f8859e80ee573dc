"""How many Gibbs sweeps are enough: perplexity and accuracy on dev, by the number of sweeps."""

from collections.abc import Iterator

import numpy as np

from benchmarks.lda import corpus_tokens, perplexity
from benchmarks.measure import Table, print_tables
from factorscope import ThemeExperiment, ThemeSettings, load_transcripts
from factorscope.runtime.cache import NoCache

SWEEPS = (25, 50, 100, 200, 400)
SEEDS = (0, 1)


def _cell(name: str, sweeps: int) -> str:
    corpus, measures = load_transcripts(name), []
    for seed in SEEDS:
        settings = ThemeSettings(spaces=96, iterations=sweeps, gaussians=8, seed=seed)
        experiment = ThemeExperiment(corpus, settings, NoCache())
        accuracy, block = (
            experiment.result().accuracy("dev"),
            experiment.sweep.extractor.sweep.blocks[0],
        )
        spaces = zip(block.word_probabilities()[1::3], block.alphas[1::3], strict=True)
        measures += [(perplexity(*space, corpus_tokens(name)["dev"]), accuracy) for space in spaces]
    return "{:.0f} / {:.1%}".format(*np.mean(measures, axis=0))


def run() -> Iterator[Table]:
    names = ("transit", "multidogo", "earnings21")
    yield Table(
        "Dev perplexity / dev c-vector accuracy by Gibbs sweeps (96 spaces, 8 Gaussians, 2 seeds)",
        ["Sweeps", "transit (synthetic)", *names[1:]],
        [[sweeps, *(_cell(name, sweeps) for name in names)] for sweeps in SWEEPS],
    )


if __name__ == "__main__":
    print_tables(run())
