"""What the benchmark modules share. Each has a `run()` that yields `Table`s."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(os.environ.get("FACTORSCOPE_PEERS", ".peers")).resolve()
CORES = os.cpu_count() or 1


@dataclass
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def __str__(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        body = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
        return f"### {self.title}\n\n{body}\n"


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


def time_python(*arguments: str, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes of a new Python process."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *arguments], env=env, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            raise RuntimeError(errors.read().decode()[-2000:])
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def time_command(*arguments: str, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes of a `factorscope` command."""
    return time_python(str(Path(sys.executable).with_name("factorscope")), *arguments, env=env)
