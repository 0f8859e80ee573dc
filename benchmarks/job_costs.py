"""The estimates by which a shared server refuses a job, beside what the jobs really take."""

import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measure import Table, print_tables
from factorscope import (
    SpeakerSettings,
    ThemeExperiment,
    ThemeSettings,
    load_transcripts,
    load_utterances,
    run_speakers,
)
from factorscope.experiments.speakers.model import train_speaker_model
from factorscope.runtime.cache import StageCache
from factorscope_dashboard.serving.limits import Cost, speaker_cost, theme_cost

THEMES = [
    ("transit", {}),
    ("multidogo", {"spaces": 64, "gaussians": 256, "size": 200}),
    ("earnings21", {"spaces": 16, "iterations": 500, "topics": 200}),
    ("earnings21", {"spaces": 2, "engine": "gensim", "view_words": 1000, "gaussians": 128}),
]
SPEAKERS = [
    ("spoken-arabic-digit", {"system": "gmm", "gaussians": 512}),
    ("spoken-arabic-digit", {"system": "tmfa", "gaussians": 128}),
    ("spoken-arabic-digit", {"system": "refined"}),
    ("voices", {"system": "mfa", "gaussians": 512}),
    ("voices", {"system": "tmfa", "tmfa_iterations": 30, "speaker_rank": 80}),
    ("voices", {"system": "ivector", "gaussians": 512, "ivector_size": 300}),
]
MODELS = [("voices", {"system": "tmfa"}), ("voices", {"system": "gmm", "gaussians": 4})]


def _measure(work: Callable[[StageCache], object]) -> Cost:
    """In a fork, whose peak memory starts at what this process holds now."""

    def child() -> None:
        with tempfile.TemporaryDirectory() as folder:
            before = psutil.Process().memory_info().rss
            work(StageCache(Path(folder)))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            peak *= 1 if sys.platform == "darwin" else 1024
            sender.send(Cost(time.process_time(), peak - before))

    context = get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    context.Process(target=child).start()
    sender.close()
    return receiver.recv()


def _themes(corpus: Any, settings: ThemeSettings, cache: StageCache) -> None:
    ThemeExperiment(corpus, settings, cache).result()


def _row(name: str, options: dict[str, Any], estimate: Cost, real: Cost) -> list[str]:
    label = ", ".join([name, *(f"{key}={value}" for key, value in options.items())])
    seconds = [f"{cost.seconds:.0f}" for cost in (estimate, real)]
    return [label, *seconds, *(f"{cost.bytes / 1e6:,.0f}" for cost in (estimate, real))]


def _rows() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:  # compiles the kernels
        small = ThemeSettings(spaces=2, iterations=2, gaussians=2, size=5)
        _themes(load_transcripts("transit"), small, cache := StageCache(Path(folder)))
        for system in ("gmm", "mfa", "tmfa", "refined"):
            run_speakers(
                load_utterances("voices", group="male"), SpeakerSettings(system, "male", 2), cache
            )
    for name, options in THEMES:
        corpus, settings = load_transcripts(name), ThemeSettings(**options)
        real = _measure(partial(_themes, corpus, settings))
        yield _row(name, options, theme_cost(ThemeExperiment(corpus, settings)), real)
    for name, options in SPEAKERS:
        takes, chosen = (
            load_utterances(name, group="male"),
            SpeakerSettings(group="male", **options),
        )
        real = _measure(partial(run_speakers, takes, chosen))
        yield _row(name, options, speaker_cost(takes, chosen), real)
    for name, options in MODELS:
        takes, chosen = (
            load_utterances(name, group="male"),
            SpeakerSettings(group="male", **options),
        )
        real = _measure(partial(train_speaker_model, takes, [chosen]))
        yield _row(f"A model of {name}", options, speaker_cost(takes, chosen, model=True), real)


def run() -> Iterator[Table]:
    header = ["Job", "Estimated s", "Measured s", "Estimated MB", "Measured MB"]
    yield Table("Processor time and added peak memory, from an empty cache", header, [*_rows()])


if __name__ == "__main__":
    print_tables(run())
