"""The peers of the UBM and the T matrix. A missing peer takes NaN seconds."""

import os
import struct
import subprocess
import tempfile
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture

from benchmarks import numpy_ivectors
from benchmarks.measure import CORES, best_time, bob_python, peer_program
from factorscope.arrays import Array
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.statistics import Statistics

REPEATS = 3  # for us and the peers alike; the quickest counts
ONE_THREAD = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

BOB = """
import sys, timeit, numpy as np
from bob.learn.em import GMMMachine, GMMStats, IVectorMachine
data = np.load(sys.argv[1])
ubm = GMMMachine(len(data["means"]))
ubm.means, ubm.variances = data["means"], data["variances"]
utterances = []
for counts, sums in zip(data["counts"], data["sums"]):
    utterances.append(GMMStats(*sums.shape))
    utterances[-1].n, utterances[-1].sum_px = counts, sums
machine = IVectorMachine(ubm, int(sys.argv[2]), max_iterations=1, update_sigma=False)
for work in (machine.fit, machine.transform):
    print(min(timeit.repeat(lambda: work(utterances), number=1, repeat=int(sys.argv[3]))))
"""


def _kaldi(folder: Path, *commands: str, repeats: int = REPEATS) -> float:
    """Seconds for the commands, run side by side."""

    def run(command: str) -> None:
        program, *arguments = command.split()
        arguments = [str(peer_program(program)), *arguments]
        subprocess.run(arguments, cwd=folder, env=ONE_THREAD, check=True, capture_output=True)

    with ThreadPoolExecutor(len(commands)) as pool:
        return best_time(lambda: list(pool.map(run, commands)), repeats)


def _write_matrices(path: Path, matrices: Iterable[Array]) -> None:
    with path.open("wb") as file:
        for number, matrix in enumerate(matrices):
            shape = struct.pack("<bibi", 4, len(matrix), 4, matrix.shape[1])
            file.write(f"u{number:07} \0BFM ".encode() + shape + matrix.astype("<f4").tobytes())


def scikit_learn_em(frames: Array, ubm: DiagonalGMM) -> float:
    """Seconds of an EM iteration."""
    start = {
        "weights_init": ubm.weights,
        "means_init": ubm.means,
        "precisions_init": 1 / ubm.variances,
    }
    model = GaussianMixture(
        len(ubm.weights),
        covariance_type="diag",
        tol=0,
        reg_covar=1e-3,
        init_params="random_from_data",
        **start,
    )
    with warnings.catch_warnings(action="ignore"):
        short, long = (
            best_time(lambda n=n: model.set_params(max_iter=n).fit(frames), REPEATS) for n in (1, 3)
        )
    return (long - short) / 2


def kaldi_em(frames: Array, gaussians: int) -> float:
    """Seconds of an EM iteration on frames in memory, with a share of them on each core."""
    if not peer_program("gmm-global-init-from-feats"):
        return np.nan
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_matrices(folder / "frames", [frames[::CORES]])
        command = f"gmm-global-init-from-feats --num-gauss={gaussians} --num-gauss-init={gaussians}"
        command += f" --num-frames={len(frames)}"
        command += (
            " --min-gaussian-occupancy=0 --min-gaussian-weight=0 --num-iters={} ark:frames ubm{}"
        )
        short, long = (
            _kaldi(folder, *(command.format(n, core) for core in range(CORES))) for n in (2, 4)
        )
    return (long - short) / 2


def _sums(ubm: DiagonalGMM, statistics: Statistics) -> Array:
    sums: Array = (
        statistics.first * np.sqrt(ubm.variances) + statistics.counts[..., None] * ubm.means
    )
    return sums


def kaldi_subspace(ubm: DiagonalGMM, statistics: Statistics, size: int) -> tuple[float, float]:
    """Seconds of an EM iteration and of extraction, less Kaldi's starts, reading and writing.

    Kaldi reads frames and posteriors. So that it does no more than we do, each occupied component
    becomes one weighted frame, which gives the same statistics.
    """
    if not peer_program("ivector-extract"):
        return np.nan, np.nan
    with tempfile.TemporaryDirectory() as name:
        folder, occupied = Path(name), statistics.counts > 1e-3
        means = _sums(ubm, statistics) / statistics.counts[..., None]
        _write_matrices(
            folder / "frames", (m[kept] for m, kept in zip(means, occupied, strict=True))
        )
        with (folder / "text").open("w") as file:
            for number, (counts, kept) in enumerate(zip(statistics.counts, occupied, strict=True)):
                print(
                    f"u{number:07}",
                    *(f"[ {c} {counts[c]} ]" for c in np.flatnonzero(kept)),
                    file=file,
                )
        with (folder / "ubm").open("w") as file:
            print("<DiagGMM> <WEIGHTS> [", *ubm.weights, "]", file=file)
            for tag, rows in [("MEANS_INVVARS", ubm.means), ("INV_VARS", 1)]:
                print(f"<{tag}> [", file=file)
                np.savetxt(file, rows / ubm.variances)
                print("]", file=file)
            print("</DiagGMM>", file=file)
        _write_matrices(folder / "one", [means[0][occupied[0]]])
        for command in [
            "copy-post ark:text ark:posteriors",
            "gmm-global-to-fgmm ubm full",
            f"ivector-extractor-init --ivector-dim={size} --use-weights=false full 0.ie",
        ]:
            _kaldi(folder, command, repeats=1)
        return _kaldi_subspace_seconds(folder)


def _kaldi_subspace_seconds(folder: Path) -> tuple[float, float]:
    """Each program's time, less that of a run that starts, reads and writes the same."""
    seconds, threads = partial(_kaldi, folder), f"--num-threads={CORES}"
    start = seconds("ivector-extract --help")
    reading = seconds("feat-to-len ark:frames ark:/dev/null") - start
    reading += seconds("copy-post ark:posteriors ark:/dev/null") - start

    def over_utterances(command: str) -> float:
        one = seconds(command.format("ark:one ark:posteriors"))
        return seconds(command.format("ark:frames ark:posteriors")) - one - reading

    plain = "--update-variances=false --compute-auxf=false"
    expect = over_utterances(f"ivector-extractor-acc-stats {threads} {plain} 0.ie {{}} acc")
    maximise = seconds(f"ivector-extractor-est {threads} 0.ie acc 1.ie")
    maximise -= seconds("ivector-extractor-copy 0.ie copy.ie")
    maximise -= seconds("ivector-extractor-sum-accs acc /dev/null") - start
    extract = f"ivector-extract {threads} --compute-objf-change=false 1.ie {{}} ark:vectors"
    return expect + max(maximise, 0), over_utterances(extract)


def numpy_subspace(ubm: DiagonalGMM, statistics: Statistics, size: int) -> tuple[float, float]:
    """The same for the batched NumPy T matrix."""
    counts, first = statistics.counts.astype(np.float32), statistics.first
    loadings = numpy_ivectors.fit(counts, first, size, iterations=2)
    return (
        best_time(lambda: numpy_ivectors.em_step(loadings, counts, first), REPEATS),
        best_time(lambda: numpy_ivectors.extract(loadings, counts, first), REPEATS),
    )


def bob_subspace(ubm: DiagonalGMM, statistics: Statistics, size: int) -> tuple[float, float]:
    """The same for bob.learn.em, run on one core and credited with perfect scaling to all."""
    if not (python := bob_python()):
        return np.nan, np.nan
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        sums = _sums(ubm, statistics)
        np.savez(
            file, means=ubm.means, variances=ubm.variances, counts=statistics.counts, sums=sums
        )
        file.flush()
        printed = subprocess.check_output(
            [python, "-Wignore", "-c", BOB, file.name, str(size), str(REPEATS)], env=ONE_THREAD
        )
    iteration, extraction = map(float, printed.split())
    return iteration / CORES, extraction / CORES
