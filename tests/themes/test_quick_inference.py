"""A saved c-vector model samples for fewer sweeps only where dev allows it."""

import numpy as np
import pytest

from factorscope import ThemeExperiment, ThemeModel, ThemeSettings, load_transcripts
from factorscope.experiments.themes import quick_inference
from factorscope.topics.spaces import INFERENCE_SWEEPS


@pytest.fixture(scope="module")
def experiment():
    settings = ThemeSettings(spaces=32, topics=15, iterations=15, gaussians=2, size=20)
    return ThemeExperiment(load_transcripts("transit", wer=0), settings)


def sweeps_of(model):
    (sweeps,) = {block.inference_sweeps for block in model.front.sweep.blocks}
    return sweeps


def test_few_spaces_keep_all_their_sweeps(experiment):
    assert sweeps_of(experiment.model()) == INFERENCE_SWEEPS


def test_fewer_sweeps_keep_the_dev_accuracy_and_are_saved(experiment, monkeypatch, tmp_path):
    monkeypatch.setattr(quick_inference, "MIN_SPACES", 32)
    monkeypatch.setattr(quick_inference, "MAX_ACCURACY_LOST", 0.02)
    monkeypatch.setattr(quick_inference, "MIN_AGREEMENT", 0.85)  # 32 spaces cancel less noise
    experiment.model().save(tmp_path / "model")
    model, corpus = ThemeModel.load(tmp_path / "model"), experiment.corpus
    dev = corpus.rows("dev")
    found = model.log_probabilities([corpus.texts[row] for row in dev]).argmax(axis=1)
    assert sweeps_of(model) in quick_inference.TRIED
    assert np.mean(found == corpus.labels[dev]) >= experiment.result().accuracy("dev") - 0.02


@pytest.mark.parametrize(("name", "bar"), [("MIN_AGREEMENT", 1.01), ("MAX_ACCURACY_LOST", -0.5)])
def test_either_loss_keeps_all_the_sweeps(experiment, monkeypatch, name, bar):
    monkeypatch.setattr(quick_inference, "MIN_SPACES", 32)
    monkeypatch.setattr(quick_inference, name, bar)
    head = experiment.cvectors().head
    assert quick_inference.fewest_sweeps(experiment.sweep, head) == INFERENCE_SWEEPS
