"""What a corpus too large for memory goes through, at thresholds low enough for a small one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from factorscope import ThemeExperiment, ThemeSettings, load_transcripts
from factorscope.errors import InputError
from factorscope.experiments.themes import cvectors
from factorscope.runtime.cache import StageCache
from factorscope.topics import mixture_file
from factorscope.topics.mixture_file import MixtureFile

SETTINGS = ThemeSettings(spaces=20, topics=15, iterations=15, gaussians=4, size=20)


def test_a_file_of_mixtures_reads_as_the_array_does(tmp_path):
    random = np.random.default_rng(0)
    array, file = np.zeros((30, 5, 4), np.float32), MixtureFile((30, 5, 4), tmp_path)
    for spaces, topics in [([0, 3], 4), ([4, 1, 2], 3)]:
        block = random.random((30, len(spaces), topics), np.float32)
        array[:, spaces, :topics] = file[:, np.array(spaces), :topics] = block
    rows, s = np.array([7, 8, 9, 0, 29, 8, -1]), np.s_
    for index in [3, s[4:40], rows, rows[:0], s[rows, 2], s[:, [4, 0], :3], s[:, 1, :2]]:
        assert_array_equal(file[index], array[index], strict=True)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"10.0 GB in .*file.*FACTORSCOPE_CACHE"):
        MixtureFile((100_000, 500, 50), tmp_path / "file")


def test_mixtures_on_disk_change_no_result(monkeypatch, tmp_path):
    corpus, systems = load_transcripts("transit", wer=0), ("cvector", "lda_svm", "refined_topics")
    in_memory = ThemeExperiment(corpus, SETTINGS, StageCache(tmp_path / "memory"))
    expected = [in_memory.result(system).log_probabilities for system in systems]
    monkeypatch.setattr(mixture_file, "MAX_VALUES_IN_MEMORY", 0)
    on_disk = ThemeExperiment(corpus, SETTINGS, StageCache(tmp_path / "disk"))
    assert isinstance(on_disk.sweep.views.mixtures, MixtureFile)
    for system, scores in zip(systems, expected, strict=True):
        assert_array_equal(on_disk.result(system).log_probabilities, scores)


def test_t_from_a_sample_gives_every_document_its_vector(monkeypatch, tmp_path):
    corpus = load_transcripts("transit", wer=0)
    whole = ThemeExperiment(corpus, SETTINGS, StageCache(tmp_path)).result().accuracy()
    monkeypatch.setattr(cvectors, "MAX_STATISTICS_HELD", 0)
    monkeypatch.setattr(cvectors, "MIN_SAMPLE", 300)
    experiment = ThemeExperiment(corpus, SETTINGS, StageCache(tmp_path))
    experiment.table([4], [10, 20])
    statistics, found = experiment.statistics(), experiment.cvectors()
    assert (len(statistics.training), len(statistics.others)) == (300, 0)
    assert not corpus.split[statistics.train].any()
    assert np.bincount(corpus.labels[statistics.train]).min() >= 20
    assert_allclose(found.vectors, found.head.vectors(experiment.sweep.views), atol=1e-2)
    assert experiment.result().accuracy() > whole - 0.03
