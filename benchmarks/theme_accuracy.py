"""Test accuracy of every theme system over five seeds, and what each part of `refined` earns."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.measure import Table, print_tables
from factorscope import ThemeExperiment, ThemeSettings, load_transcripts, parallel
from factorscope.arrays import Array
from factorscope.experiments.themes import refined
from factorscope.experiments.themes.settings import SYSTEMS
from factorscope.experiments.themes.summary import summarise
from factorscope.experiments.themes.text_space import LATENT

CORPORA = {
    "earnings21, Kaldi": ("earnings21", None),
    "earnings21, manual": ("earnings21:manual", None),
    "multidogo, 50% simulated WER": ("multidogo", 0.5),
    "multidogo": ("multidogo", None),
    "transit (synthetic)": ("transit", None),
}
SEEDS = range(5)
TFIDF = ("tfidf_svm", "char_tfidf_svm")
LEFT_OUT = {"nothing": (), "latent axes": tuple(LATENT), "topics": ("topics",)}

Verdicts = dict[str, Array]  # by system: (seeds, test documents), whether each is right


def _ablations(experiment: ThemeExperiment) -> Iterator[tuple[str, Array]]:
    sweep, test = experiment.sweep, experiment.corpus.rows("test")
    recipe, every = refined.Recipe(sweep), refined.EXPECTED_WEIGHTS
    for part, left in LEFT_OUT.items():
        with parallel():
            fit = recipe.fit(sweep.train, sweep.labels, [n for n in every if n not in left])
            verdicts = recipe.candidate(fit, test).scores.argmax(axis=1)
        yield f"without {part}", verdicts == experiment.corpus.labels[test]


def _verdicts(name: str, wer: float | None) -> Verdicts:
    corpus, correct = load_transcripts(name, wer=wer), defaultdict(list)
    for seed in SEEDS:
        summary = summarise(ThemeExperiment(corpus, ThemeSettings(seed=seed)))
        for system, result in summary.systems.items():
            correct[system].append(result.correct())
        for part, right in _ablations(summary.experiment):
            correct[part].append(right)
    return {system: np.array(rows, float) for system, rows in correct.items()}


def _resampled(correct: Array) -> Array:
    """Accuracy in 2,000 resamplings of the test documents and seeds, the same for every system."""
    random, (seeds, documents) = np.random.default_rng(0), correct.shape
    by_seed, by_document = (random.multinomial(n, np.full(n, 1 / n), 2000) for n in correct.shape)
    accuracies: Array = np.sum(by_seed @ correct * by_document, axis=1) / (seeds * documents)
    return accuracies


def _with_interval(value: float, resampled: Array) -> str:
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(
        100 * value, *100 * np.percentile(resampled, [2.5, 97.5])
    )


def gain(first: Array, second: Array) -> str:
    return _with_interval(np.mean(first - second), _resampled(first - second))


def _fewer_errors(verdicts: Verdicts) -> str:
    ours, rival = 1 - verdicts["refined"], 1 - max((verdicts[s] for s in TFIDF), key=np.mean)
    return _with_interval(1 - ours.mean() / rival.mean(), 1 - _resampled(ours) / _resampled(rival))


def run() -> Iterator[Table]:
    corpora = [_verdicts(*source) for source in CORPORA.values()]
    yield Table(
        "Test accuracy, %: mean of five seeds ± their standard deviation",
        ["System", *CORPORA],
        [
            [
                f"`{system}`",
                *(
                    f"{100 * v[system].mean():.1f} ± {100 * v[system].mean(1).std(ddof=1):.1f}"
                    for v in corpora
                ),
            ]
            for system in SYSTEMS
        ],
    )
    yield Table(
        "Paired comparisons on test (95% interval over documents and seeds)",
        ["Comparison", *CORPORA],
        [
            [
                "`cvector` − `single_space`, points",
                *(gain(v["cvector"], v["single_space"]) for v in corpora),
            ],
            ["`refined`: % fewer errors than the better TF-IDF", *map(_fewer_errors, corpora)],
        ],
    )
    parts = [part for part in corpora[0] if part.startswith("without")]
    yield Table(
        "Points of test accuracy that `refined` with every kernel loses when one is left out",
        ["Left out", *CORPORA],
        [
            [part.removeprefix("without "), *(gain(v[parts[0]], v[part]) for v in corpora)]
            for part in parts[1:]
        ],
    )


if __name__ == "__main__":
    print_tables(run())
