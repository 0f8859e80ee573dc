"""What a job would cost from an empty cache, and the most that a shared server will spend on one.

Each term counts a stage's operations or its largest arrays. The rates, in processor seconds an
operation, are fitted to the measurements of `python -m benchmarks job_costs`.
"""

from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from joblib import cpu_count

from factorscope.errors import InputError
from factorscope_dashboard.serving.jobs import JOBS

if TYPE_CHECKING:
    from factorscope.corpora.speech.utterances import Utterances
    from factorscope.experiments.speakers.settings import SpeakerSettings
    from factorscope.experiments.themes.experiment import ThemeExperiment

MAX_SECONDS = 600  # of one processor core
MAX_BYTES = 3e9

# A saved speaker model is trained again on folds of the speakers, and on degraded copies of them.
MODEL_TIME, MODEL_MEMORY = 12, 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: float

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.bytes + other.bytes)


def check_themes(experiment: "ThemeExperiment") -> None:
    if JOBS.shared:
        lighter = (
            "fewer spaces, topics, iterations, Gaussians or view words, or a smaller size or corpus"
        )
        _check(theme_cost(experiment), lighter)


def check_speakers(
    utterances: "Utterances", settings: "SpeakerSettings", *, model: bool = False
) -> None:
    if JOBS.shared:
        lighter = "fewer Gaussians or iterations, lower ranks, or a smaller i-vector"
        _check(speaker_cost(utterances, settings, model=model), lighter)


def _check(cost: Cost, lighter: str) -> None:
    if cost.seconds > MAX_SECONDS:
        need, limit = (
            f"{ceil(cost.seconds / 60):,} minutes of computing",
            f"{MAX_SECONDS / 60:g} minutes",
        )
    elif cost.bytes > MAX_BYTES:
        need, limit = f"{ceil(cost.bytes / 1e8) / 10:,} GB of memory", f"{MAX_BYTES / 1e9:g} GB"
    else:
        return
    raise InputError(
        f"This would take about {need}, and a shared server allows a job {limit}. "
        f"Choose {lighter}, or run factorscope on your own machine."
    )


def theme_cost(experiment: "ThemeExperiment") -> Cost:
    """The sweep with one cell of c-vectors, or the TF-IDF systems if they cost more."""
    settings, sweep = experiment.settings, experiment.sweep
    documents, trained = len(experiment.corpus.texts), len(sweep.fitted)
    spaces, topics, gaussians = settings.spaces, settings.topics, settings.gaussians
    counts, words = sweep.words.counts, len(sweep.words.view_words)
    tokens, blocks = float(counts.sum()), len(sweep.plan.blocks())

    training_passes = sweep.plan.iterations * trained / documents  # over the whole corpus
    if settings.engine == "gibbs":  # inference takes 20 more
        fitting = 4.5e-10 * blocks * (training_passes + 20) * tokens * (topics + 150)
    else:
        one_pass = 1.5e-4 * documents + 1e-8 * tokens * (topics + 300)
        fitting = spaces * (training_passes + 1) * one_pass
    classifying = 1.7e-10 * spaces * topics**2 * (documents + words + topics)
    ubm_frames = min(trained * spaces, 50_000)
    aligning = (
        8e-11 * words * (6 * ubm_frames * gaussians + documents * spaces * (gaussians + topics))
    )

    kept = 4.0 * spaces * topics * (2 * documents + 3 * words)  # mixtures, and the views' basis
    kept += 6 * spaces * min(tokens, counts.shape[1] * topics) + 12 * ubm_frames * words
    one_block = 16 * topics * (12 * documents + 8 * counts.shape[1]) + 32 * tokens
    one_block += 8 * 32 * spaces * words
    views = Cost(fitting + classifying + aligning, kept + min(cpu_count(), blocks) * one_block)
    cell = views + _subspace_cost(documents, trained, gaussians, words, settings.size, 8)
    characters, themes = sum(map(len, experiment.corpus.texts)), len(experiment.corpus.themes)
    lexical = Cost(characters * (4e-7 + 3e-8 * themes), 80 * characters)
    return Cost(max(cell.seconds, lexical.seconds), max(cell.bytes, lexical.bytes))


def speaker_cost(
    utterances: "Utterances", settings: "SpeakerSettings", *, model: bool = False
) -> Cost:
    """One system's training and trials or, with `model`, what saving it as a model takes."""
    from factorscope.experiments.speakers.protocol import group_rows

    rows, lengths = group_rows(utterances, settings.group), np.diff(utterances.offsets)
    background, tested = rows & utterances.background, rows & ~utterances.background
    frames, training = float(lengths[rows].sum()), float(lengths[background].sum())
    # Each test is scored against everyone who says its phrase.
    phrases = np.unique(utterances.phrases[tested], return_inverse=True)[1]
    speakers = np.unique(utterances.speakers[tested], return_inverse=True)[1]
    models = np.unique(np.column_stack([phrases, speakers]), axis=0)
    claims = np.bincount(models[:, 0])[phrases]
    scored = float(claims @ lengths[tested])

    system, features = settings.system, utterances.frames.shape[1]
    gaussians = min(settings.gaussians, int(training) // 10 + 1)
    means, rank = gaussians * features, settings.speaker_rank + settings.channel_rank
    backgrounds = len(set(models[:, 0])) if settings.phrase_dependent else 1
    cost = Cost(
        1.5e-9 * training * means + 1e-5 * claims.sum(),  # the UBM, and the trials' intervals
        16 * frames * features + 8 * len(models) * means + 100 * claims.sum(),
    ) + Cost(0, cpu_count() * 2**16 * gaussians)  # each worker's frames by Gaussians
    if system in ("gmm", "mfa"):
        cost += Cost(1e-10 * scored * means, 0)
    if system == "mfa":
        rank = min(settings.speaker_rank, features)
        cost += Cost(1.8e-10 * training * means * rank, 16 * backgrounds * means * rank)
    if system.startswith("tmfa") or system == "refined":
        streams, iterations = (3, 1) if system == "refined" else (1, settings.tmfa_iterations)
        aligned = scored + frames + iterations * training
        seconds = 3.5e-10 * aligned * (gaussians + 80) * features
        seconds += 2e-10 * (iterations * backgrounds + len(models)) * means * rank**2
        size = 12 * means * (background.sum() + backgrounds * rank)
        cost += Cost(streams * seconds, streams * size)
    if system in ("ivector", "refined"):
        takes, trained = int(rows.sum()), int(background.sum())
        cost += _subspace_cost(takes, trained, gaussians, features, settings.ivector_size, 5)
    if not model:
        return cost
    # Whatever the system, recordings are copied through rooms, and the dev trials are warped.
    copying = Cost(4e-4 * min(training, 2**18), 1.5e8) if utterances.sounds else Cost(0, 0)
    return Cost(MODEL_TIME * cost.seconds, MODEL_MEMORY * cost.bytes) + copying


def _subspace_cost(
    items: int, trained: int, gaussians: int, features: int, size: int, iterations: int
) -> Cost:
    """Every item's statistics, and the T matrix of those that are `trained` on."""
    size, statistics = min(size, trained), items * gaussians * features
    products = statistics * size + gaussians * size**2 * (features + items)
    solving = (trained + gaussians) * size**3
    seconds = 2.2e-8 * statistics + iterations * (2.3e-11 * products + 3e-11 * solving)
    workers = min(cpu_count(), ceil(trained / 192))
    moments = size**2 * (8 * gaussians + workers * (4 * gaussians + 800))
    return Cost(seconds, 4.6 * statistics + 12 * gaussians * features * size + moments)
