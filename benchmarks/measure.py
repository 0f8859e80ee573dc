"""What the benchmark modules share. Each has a `run()` that yields `Table`s."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(os.environ.get("FACTORSCOPE_PEERS", ".peers")).resolve()
CORES = os.cpu_count() or 1
QUICK = "FACTORSCOPE_BENCH_QUICK" in os.environ  # fewer cases, each timed as in the full run


@dataclass
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def __str__(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        body = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
        body = re.sub(r"(?<!\w)\+?nan[×%]?(?!\w)", "missing", body)  # an absent peer takes NaN s
        return f"### {self.title}\n\n{body}\n"


def print_tables(tables: Iterable[Table]) -> None:
    for table in tables:
        print(table, flush=True)


def peer_program(name: str) -> str | None:
    """A program from conda-forge (MALLET, Kaldi), in the peers' folder or on PATH."""
    return shutil.which(name, path=f"{PEERS / 'conda' / 'bin'}{os.pathsep}{os.environ['PATH']}")


def bob_python() -> str | None:
    """The interpreter of bob.learn.em's own environment."""
    return shutil.which("python", path=PEERS / "bob" / "bin")


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """Seconds of the quickest of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@contextmanager
def empty_cache(*, compiled: bool = True) -> Iterator[dict[str, str]]:
    """A child's environment with an empty stage cache and, unless `compiled`, no compiled code."""
    with tempfile.TemporaryDirectory() as folder:
        kernels = {} if compiled else {"NUMBA_CACHE_DIR": f"{folder}/numba"}
        yield {**os.environ, "FACTORSCOPE_CACHE": folder, **kernels}


# A process starts with its parent's peak memory, so a small one in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def time_python(*arguments: str, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes of a new Python process."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def time_command(*arguments: str, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes of a `factorscope` command."""
    return time_python(str(Path(sys.executable).with_name("factorscope")), *arguments, env=env)
