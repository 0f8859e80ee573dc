"""Time and memory of `factorscope themes`, from the paper's size to 100,000 calls."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import QUICK, Table, empty_cache, print_tables, time_command
from factorscope.corpora.files.tables import write_csv
from factorscope.corpora.text.transcripts import SPLITS
from factorscope.corpora.transit import generate_transit

ONE_CELL = ("--systems", "cvector", "--gaussians", "64", "--size", "100")


def _timed(*arguments: str, compiled: bool = True) -> tuple[float, float]:
    with empty_cache(compiled=compiled) as env:
        return time_command("themes", *arguments, env=env)


def _scaled(dialogues: int) -> tuple[float, float]:
    corpus = generate_transit(dialogues)
    with empty_cache() as env:
        path = Path(env["FACTORSCOPE_CACHE"]) / "calls.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            themes, splits = np.array(corpus.themes)[corpus.labels], np.array(SPLITS)[corpus.split]
            write_csv(
                file, ["text", "theme", "split"], zip(corpus.texts, themes, splits, strict=True)
            )
        return time_command("themes", str(path), "--wer", "0.5", env=env)


def run() -> Iterator[Table]:
    runs = {
        "500 spaces and the default c-vector, first compilation included": _timed(
            *ONE_CELL, compiled=False
        ),
        "The same, compiled": _timed(*ONE_CELL),
    }
    for calls in (1514,) if QUICK else (1514, 15_140, 100_000):
        runs[f"Table 1 and all systems, {calls:,} calls"] = _scaled(calls)
    yield Table(
        "`factorscope themes` on transit (synthetic), empty cache",
        ["Run", "Seconds", "Peak GB"],
        [[what, f"{seconds:.0f}", f"{peak:.1f}"] for what, (seconds, peak) in runs.items()],
    )


if __name__ == "__main__":
    print_tables(run())
