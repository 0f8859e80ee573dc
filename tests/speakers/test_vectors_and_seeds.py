"""A user's own vectors as a system, and means over seeds. All is synthetic."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from factorscope import InputError, SpeakerSettings, run_speakers
from factorscope.corpora import utterance_sources
from factorscope.experiments.speakers.export import corpus_ivectors
from factorscope.experiments.speakers.model import train_speaker_model
from factorscope.scoring.spread import seed_range, spread_of
from factorscope_dashboard.cli import app
from factorscope_dashboard.plots import det_plot, systems_table, to_frame
from factorscope_dashboard.plots.notes import notes_of

OURS = SpeakerSettings("ivector", "male", gaussians=4, ivector_size=8)
OWN = replace(OURS, system="vectors")


def means(corpus):
    return {name: corpus.take(row).mean(axis=0) for row, name in enumerate(corpus.ids)}


@pytest.fixture
def command(corpus, monkeypatch):
    monkeypatch.setattr(utterance_sources, "load_utterances", lambda *_, **__: corpus)

    def run(*arguments):
        small = ["--systems", "gmm", "--gaussians", "4", "--group", "male"]
        words = [arguments[0], "voices", *small, *map(str, arguments[1:])]
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    return run


@pytest.mark.parametrize("scoring", ["plda", "mahalanobis", "cosine"])
def test_our_exported_ivectors_score_as_the_ivector_system(corpus, tmp_path, scoring):
    corpus_ivectors(corpus, OURS).save(path := tmp_path / "i.csv")
    own = run_speakers(corpus, replace(OWN, ivector_scoring=scoring), vectors=path)
    ours = run_speakers(corpus, replace(OURS, ivector_scoring=scoring))
    assert_allclose(own.scores, ours.scores, atol=1e-3)
    assert own.sizes == {"vector_size": 8, "efr_rank": 8}


def test_vectors_as_wide_as_the_background_do_not_fall_to_chance(corpus):
    rng, voices = np.random.default_rng(0), np.unique(corpus.speakers, return_inverse=True)[1]
    centres = rng.normal(size=(24, 5)) @ rng.normal(size=(5, 58))
    wide = centres[voices] + rng.normal(size=(len(corpus), 58))
    result = run_speakers(corpus, OWN, vectors={"id": corpus.ids, "vectors": wide})
    assert result.det.eer < 0.05
    noise = {"id": corpus.ids, "vectors": rng.normal(size=wide.shape)}
    assert run_speakers(corpus, OWN, vectors=noise).det.eer > 0.35


def test_mistakes_are_named(corpus):
    vectors = means(corpus)
    del vectors["m07-1-2"]
    with pytest.raises(InputError, match="1 of the 120 takes: 'm07-1-2'"):
        run_speakers(corpus, OWN, vectors=vectors)
    with pytest.raises(InputError, match="needs a vector for each take"):
        run_speakers(corpus, OWN)
    with pytest.raises(InputError, match="ivector reads no vectors"):
        run_speakers(corpus, OURS, vectors=vectors)
    with pytest.raises(InputError, match="cannot be saved"):
        train_speaker_model(corpus, [OWN])
    for first, count in [(0, 0), (0, 1.5), (2**32 - 1, 2)]:
        with pytest.raises(InputError, match="seed"):
            seed_range(first, count)


def test_seeds_give_the_mean_and_deviation_of_separate_runs(corpus, command):
    settings = SpeakerSettings("gmm", "male", gaussians=4, seed=3)
    eers = [run_speakers(corpus, replace(settings, seed=seed)).det.eer for seed in (3, 4, 5)]
    mean, deviation = np.mean(eers), np.std(eers, ddof=1)
    assert deviation > 0 and spread_of(eers[:1]) == (eers[0], None)
    result, text = (
        run_speakers(corpus, settings, seeds=3),
        f"{100 * mean:.2f} ± {100 * deviation:.2f}",
    )
    assert result.spread("eer") == pytest.approx((mean, deviation))
    assert text in command("speakers", "--seed", 3, "--seeds", 3)
    (row,) = json.loads(command("speakers", "--seed", 3, "--seeds", 3, "--json"))["results"]
    assert row["seeds"]["eer"] == {**result.spread("eer")._asdict(), "values": eers}
    assert text in notes_of(det_plot({"gmm": result})).legend[0].label
    assert to_frame(systems_table({"gmm": result}))["eer_deviation"][0] == pytest.approx(deviation)


def test_the_commands_add_vectors_to_every_output(corpus, command, tmp_path):
    np.savez(path := tmp_path / "own.npz", **means(corpus))
    eer = run_speakers(corpus, OWN, vectors=path).det.eer
    outputs = ["--export", tmp_path / "out", "--save", tmp_path / "model"]
    rows = json.loads(command("speakers", "--vectors", path, "--json", *outputs))["results"]
    assert [(row["system"], row["eer"]) for row in rows][1:] == [("vectors", eer)]
    assert (tmp_path / "out/male-vectors.scores").exists()
    ivectors = tmp_path / "out/male-ivectors.csv"
    with pytest.raises(InputError, match="among this command's inputs"):
        command("speakers", "--vectors", ivectors, "--export", tmp_path / "out")
    command("figures", "--vectors", path, "--seeds", 2, "-o", tmp_path, "--format", "svg")
    table = (tmp_path / "male-systems-synthetic.tex").read_text("utf-8")
    assert "vectors" in table and f"{100 * eer:.2f}" in table and "2 seeds" in table
    assert (tmp_path / "male-efr-synthetic.svg").exists()
