"""Whatever changes a result changes its key, and little else does."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from factorscope import SpeakerSettings, ThemeExperiment, ThemeSettings, run_speakers
from factorscope.corpora.speech.utterances import Utterances
from factorscope.corpora.text import earnings21
from factorscope.corpora.transit import generate_transit
from factorscope.experiments.themes import cvectors
from factorscope.runtime.cache import NoCache, StageCache
from factorscope.topics import spaces

ROOT = Path(__file__).parents[2]
KEYS = """
import numpy as np
from factorscope import ThemeExperiment
from factorscope.corpora.text.transcripts import Transcripts
from factorscope.runtime.code_digest import code_digest
def keys():
    corpus = Transcripts("", ["a"], ["the bus"], ["x"], np.array([0]), np.array([0]), "en")
    experiment = ThemeExperiment(corpus)
    speakers = code_digest("factorscope.experiments.speakers.trials")
    print(experiment.sweep.key, experiment.key(), speakers)
"""


class Install:
    """A copy of the source, to edit and to run."""

    def __init__(self, folder):
        self.folder = folder
        for package in ("core/factorscope", "data/factorscope_data"):
            skipped = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / package, folder / Path(package).name, ignore=skipped)

    def edit(self, path, old, new):
        path = self.folder / path
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")

    def run(self, program, **variables):
        inherited = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
        environment = inherited | {"PYTHONPATH": str(self.folder)} | variables
        command = [sys.executable, "-c", program]
        return subprocess.check_output(command, cwd=self.folder, env=environment, text=True).split()


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_an_edit_changes_the_keys_of_the_stages_that_it_can_affect(install):
    before = install.run(KEYS + "keys()")
    edits = [  # and whether the sweep, the c-vector and the speakers change
        ("factorscope/topics/spaces.py", "BURN_IN = 5", "\n# Moved.\nBURN_IN = 5", [0, 0, 0]),
        ("factorscope/topics/spaces.py", "BETA = 0.01", "BETA = 0.025", [1, 1, 0]),
        ("factorscope_data/stop_words/en.txt", " the ", " ", [1, 1, 0]),
        ("factorscope/factors/subspace.py", "\nimport numpy", "\nimport os, numpy", [0, 1, 1]),
        ("factorscope/factors/vector_maths.py", "range(5)", "range(10)", [0, 0, 1]),
    ]
    for *edit, expected in edits:
        install.edit(*edit)
        after = install.run(KEYS + "keys()")
        assert [old != new for old, new in zip(before, after, strict=True)] == expected, edit
        before = after


def test_old_code_never_uses_the_key_of_the_edited_file(install):
    edit = """
import pathlib
path = pathlib.Path("factorscope/topics/spaces.py")
path.write_text(path.read_text("utf-8").replace("sums /= sweeps", "sums /= 1 + sweeps"), "utf-8")
"""
    still_running = install.run(KEYS + edit + "keys()")
    assert still_running[0] != install.run(KEYS + "keys()")[0]


def test_keys_do_not_depend_on_what_a_process_has_done(install):
    busy = """
import copy, factorscope as fs, factorscope.estimators.topic_sweep, factorscope.estimators.tmfa
from factorscope.runtime.cache import NoCache
settings = fs.ThemeSettings(spaces=2, topics=3, iterations=2, gaussians=2, size=2)
copy.deepcopy(ThemeExperiment(fs.load_transcripts("transit"), settings, NoCache()).model())
"""
    here = {"PYTHONPATH": os.pathsep.join(sys.path)}  # whose kernels are compiled already
    shutil.rmtree(install.folder / "factorscope")
    fresh = install.run(KEYS + "keys()", PYTHONHASHSEED="1", **here)
    assert install.run(KEYS + busy + "keys()", PYTHONHASHSEED="2", **here) == fresh


def test_a_library_upgrade_changes_every_key(install):
    before = install.run(KEYS + "keys()")
    (install.folder / "scipy-99.dist-info").mkdir()
    (install.folder / "scipy-99.dist-info/METADATA").write_text("Name: scipy\nVersion: 99\n")
    assert not set(install.run(KEYS + "keys()")) & set(before)


@pytest.fixture
def toy_kernel(install):
    start = "from factorscope.runtime.kernels import kernel\n"
    callee = "STEP = 1\n@kernel(helper=True)\ndef step(x): return x + STEP\n"
    caller = "from factorscope.callee import step\n@kernel()\ndef run(x): return step(x)\n"
    (install.folder / "factorscope/callee.py").write_text(start + callee)
    (install.folder / "factorscope/caller.py").write_text(start + caller)
    return "from factorscope import callee, caller\n"


def test_a_kernel_follows_its_callee_in_another_file(install, toy_kernel):
    assert install.run(toy_kernel + "callee.STEP = 7; print(caller.run(1))") == ["8"]
    assert install.run(toy_kernel + "print(caller.run(1))") == ["2"]
    assert "loaded" in install.run(toy_kernel + "caller.run(1)", NUMBA_DEBUG_CACHE="1")
    install.edit("factorscope/callee.py", "x + STEP", "x + 2 * STEP")
    assert install.run(toy_kernel + "print(caller.run(1))") == ["3"]


def test_a_constant_set_too_late_for_a_kernel_has_a_key_of_its_own(install, toy_kernel):
    show = "from factorscope.runtime.code_digest import *; print(code_digest(caller.__name__))"
    early = install.run(toy_kernel + "callee.STEP = 7; caller.run(1);" + show)
    assert install.run(toy_kernel + "caller.run(1); callee.STEP = 7;" + show) != early


def test_a_kernel_runs_where_nothing_can_be_written(install, toy_kernel):
    # Files in the place of folders stop root too.
    (blocked := install.folder / "factorscope/__pycache__").touch()
    homes = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert install.run(toy_kernel + "print(caller.run(1))", **homes) == ["2"]


def test_other_frames_give_other_scores(tmp_path):
    random, speakers = np.random.default_rng(0), np.arange(8).repeat(5)
    frames = random.normal(size=(8, 1, 3)) * 3 + random.normal(size=(8, 100, 3))
    labels = [np.arange(40).astype(str), speakers.astype(str), np.full(40, "a"), np.full(40, "all")]
    frames = frames.reshape(-1, 3).astype(np.float32)
    corpus = Utterances("toy", frames, np.arange(41) * 20, *labels, speakers < 4)
    settings, cache = SpeakerSettings("gmm", gaussians=2), StageCache(tmp_path)
    first = run_speakers(corpus, settings, cache)
    noise = random.normal(size=frames.shape).astype(np.float32)
    expected = run_speakers(replace(corpus, frames=noise), settings, NoCache())
    assert expected.det.eer > first.det.eer
    frames[:] = noise
    assert_array_equal(run_speakers(corpus, settings, cache).scores, expected.scores)


@pytest.mark.parametrize("change", ["beta", "iterations", "texts", "labels"])
def test_a_living_experiment_follows_constants_and_edits_in_place(change, tmp_path, monkeypatch):
    corpus = generate_transit()
    rows = slice(None, None, 8)
    parts = {name: getattr(corpus, name)[rows].copy() for name in ("texts", "labels", "split")}
    corpus = replace(corpus, **parts)
    settings = ThemeSettings(spaces=3, topics=5, iterations=5, gaussians=2, size=4)
    experiment = ThemeExperiment(corpus, settings, StageCache(tmp_path))
    before = experiment.result().log_probabilities
    match change:
        case "beta":
            monkeypatch.setattr(spaces, "BETA", 1.0)
        case "iterations":
            monkeypatch.setattr(cvectors, "T_ITERATIONS", 1)
        case "texts":
            corpus.texts.reverse()
        case "labels":
            corpus.labels[:] = np.roll(corpus.labels, 7)
    expected = ThemeExperiment(corpus, settings, NoCache()).result().log_probabilities
    assert not np.array_equal(expected, before)
    assert_array_equal(experiment.result().log_probabilities, expected)


def test_earnings21_follows_a_file_of_the_same_size_and_time(tmp_path, monkeypatch):
    folder = tmp_path / "earnings21"
    (calls := folder / "transcripts/nlp_references").mkdir(parents=True)
    (folder / "earnings21-file-metadata.csv").write_text("file_id,company_name\n1,A\n2,B\n")
    monkeypatch.setattr(earnings21, "corpus_files", lambda name: tmp_path)
    for word in ("gain", "loss"):
        for call in ("1.nlp", "2.nlp"):
            (calls / call).write_text("header\n" + f"{word}|||||\n" * 1500)
            os.utime(calls / call, (0, 0))
        corpus = earnings21.load_earnings21("manual", "company", StageCache(tmp_path))
        assert corpus.texts[0].startswith(word)
