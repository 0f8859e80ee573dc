"""The small waits: starting up, recalling results, loading a model and labelling transcripts."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.measure import (
    QUICK,
    Table,
    best_time,
    empty_cache,
    print_tables,
    time_command,
    time_python,
)
from factorscope import ThemeExperiment, ThemeModel, load_transcripts
from factorscope.corpora.files.tables import write_csv
from factorscope.runtime.workers import parallel

TINY = (
    "themes",
    "multidogo",
    "--spaces",
    "2",
    "--iterations",
    "1",
    "--gaussians",
    "1",
    "--size",
    "2",
)


def _model_rows(experiment: ThemeExperiment, system: str, folder: Path) -> Iterator[list[str]]:
    folder.mkdir()
    path, texts = folder / "model", experiment.corpus.texts
    saving = best_time(lambda: experiment.model(system).save(path), 1)
    model, size = ThemeModel.load(path), f"{path.stat().st_size / 1e6:.0f} MB"
    yield [f"Save the `{system}` model ({size})", f"{saving:.2f}", ""]
    yield ["Load it", f"{best_time(lambda: ThemeModel.load(path)):.2f}", ""]
    yield ["One prediction", f"{best_time(lambda: model.predict(texts[:1])):.3f}", ""]
    with parallel(1):
        seconds = best_time(lambda: model.predict(texts[:1000]), 2)
    yield ["1,000 predictions on one core", f"{seconds:.2f}", ""]
    for rows in (1, 2000) if QUICK else (1, 2000, 8000):
        with (folder / "new.csv").open("w", encoding="utf-8", newline="") as file:
            write_csv(file, ["id", "text"], enumerate(islice(cycle(texts), rows)))
        seconds, gigabytes = time_command("predict", str(path), str(folder / "new.csv"))
        yield [f"`factorscope predict`, {rows:,} rows", f"{seconds:.1f}", f"{gigabytes:.2f}"]


def run() -> Iterator[Table]:
    corpus = load_transcripts("transit")
    experiment = ThemeExperiment(corpus)
    time_command("themes")
    with empty_cache(compiled=False) as cold, empty_cache() as warm:
        times = {
            "`import factorscope`, with Python's start": time_python("-c", "import factorscope")[0],
            "`import sklearn`, for comparison": time_python("-c", "import sklearn")[0],
            "`factorscope --help`": time_command("--help")[0],
            "First compilation of the theme kernels": time_command(*TINY, env=cold)[0]
            - time_command(*TINY, env=warm)[0],
            "Recall Table 1 from the cache": best_time(lambda: ThemeExperiment(corpus).table()),
            "Recall all 500 spaces": best_time(lambda: ThemeExperiment(corpus).sweep.views),
            "`factorscope themes`, all cached": time_command("themes")[0],
        }
        rows = [[what, f"{seconds:.2f}", ""] for what, seconds in times.items()]
        for system in ("refined", "cvector"):
            rows += _model_rows(experiment, system, Path(warm["FACTORSCOPE_CACHE"]) / system)
    yield Table("Everyday waits on transit (synthetic)", ["Work", "Seconds", "Peak GB"], rows)


if __name__ == "__main__":
    print_tables(run())
