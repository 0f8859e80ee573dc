import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from factorscope import MFA, TMFA, InputError, TotalVariability, det_curve
from factorscope.experiments.speakers.model import SpeakerModel, train_speaker_model
from factorscope.experiments.speakers.protocol import why_no_model
from factorscope.experiments.speakers.settings import SYSTEMS, SpeakerSettings
from factorscope.experiments.speakers.training import Background
from factorscope.experiments.speakers.trials import run_dev, run_speakers
from factorscope.runtime.cache import NoCache, StageCache, content_key

SMALL = SpeakerSettings("gmm", "male", 8, speaker_rank=3, channel_rank=1, ivector_size=12)
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "speakers-format-1"


@pytest.mark.parametrize(
    ("system", "phrase_dependent"), [*((system, False) for system in SYSTEMS), ("tmfa", True)]
)
def test_a_loaded_model_gives_the_experiments_scores(corpus, tmp_path, system, phrase_dependent):
    settings = replace(SMALL, system=system, phrase_dependent=phrase_dependent)
    result, model = run_speakers(corpus, settings), train_speaker_model(corpus, [settings])
    for number in (0, 11):  # one of each phrase
        model = model.enrol(str(number), [corpus.take(row) for row in result.enrolment[number]])
    model.save(tmp_path / "model")
    loaded = SpeakerModel.load(tmp_path / "model")
    for number in (0, 11):
        tests = [corpus.take(row) for row in result.tests[result.models == number]]
        expected = result.scores[result.models == number]
        assert_allclose(loaded.scores(str(number), tests), expected, atol=1e-3)
        assert_allclose(loaded.scores(str(number), tests[-1:]), expected[-1:], atol=1e-3)
        assert (
            loaded.verify(str(number), tests).tolist() == model.verify(str(number), tests).tolist()
        )


def test_dev_chooses_and_calibrates_with_no_evaluation_speaker(corpus):
    candidates = [replace(SMALL, gaussians=1), replace(SMALL, system="refined"), SMALL]
    model = train_speaker_model(corpus, candidates)
    dev = [run_dev(corpus, settings, StageCache()).det.eer for settings in candidates]
    assert model.dev_eer == min(dev) < max(dev)
    alone = train_speaker_model(corpus.select(corpus.background), candidates, NoCache())
    assert content_key("model", alone) == content_key("model", model)

    result = run_speakers(corpus, model.settings)
    llrs = model.calibration.llr(result.scores)
    curve = det_curve(llrs[result.is_target], llrs[~result.is_target])
    assert curve.cllr < curve.min_cllr + 0.2


@pytest.mark.parametrize("system", SYSTEMS)
def test_four_speakers_give_a_model(corpus, system):
    four = corpus.select(np.isin(corpus.speakers, ["m00", "m01", "m06", "m07"]))
    assert why_no_model(replace(four, frames=four.frames[:0]), SMALL) == ""
    model = train_speaker_model(four, [replace(SMALL, system=system)])
    own, other = (
        [corpus.take(row) for row in np.flatnonzero(corpus.speakers == name)[:5]]
        for name in ("m08", "m09")
    )
    llrs = model.enrol("a", own[:3]).verify("a", own[3:] + other[3:])
    assert llrs[:2].min() > llrs[2:].max()


def test_a_corpus_that_can_give_no_model_says_why_beforehand(corpus):
    three = corpus.select(np.isin(corpus.speakers, ["m00", "m01", "m06"]))
    assert "at least 4 male speakers, and there are 3" in why_no_model(three, SMALL)
    assert "6 takes of the same phrase" in why_no_model(corpus, replace(SMALL, enrolment_takes=5))
    with pytest.raises(InputError, match="at least 4 male speakers"):
        train_speaker_model(three, [SMALL])


def test_default_estimators_fit_what_the_experiment_fits(corpus):
    rows = np.flatnonzero(corpus.background)
    background = Background(corpus, rows, SpeakerSettings("mfa"), NoCache())
    takes = list(background.takes)
    for estimated, expected in [
        (TMFA().fit(takes, background.speakers).model_, background.tied()),
        (MFA().fit(background.takes.frames).model_, background.verifier().mixture),
        (TotalVariability().fit(takes).subspace_, background.subspace),
    ]:
        assert_allclose(estimated.loadings, expected.loadings, atol=1e-5)


def test_refined_recognises_the_phrase_it_enrols(corpus):
    model = train_speaker_model(corpus, [replace(SMALL, system="refined")])
    for phrase in (0, 1):
        rows = np.flatnonzero((corpus.speakers == "m07") & (corpus.phrases == f"p{phrase}"))
        enrolled = model.enrol("a", [corpus.take(row) for row in rows[:3]]).speakers["a"]
        assert [background for background, _ in enrolled.speaker[:2]] == [1 + phrase] * 2


def test_a_phrase_that_the_background_lacks_is_noticed_and_calibrated_apart(three_phrases):
    corpus = three_phrases.select(~(three_phrases.background & (three_phrases.phrases == "p2")))
    model, result = train_speaker_model(corpus, [SMALL]), run_speakers(corpus, SMALL)
    for number, rows in enumerate(result.enrolment):
        model = model.enrol(str(number), [corpus.take(row) for row in rows])
    heard = [each.phrase for each in model.speakers.values()]
    assert set(heard[:6]) <= {"p0", None} and set(heard[6:12]) <= {"p1", None}
    assert heard[:12].count(None) <= 2
    assert heard[12:] == [None] * 6
    impostors = ~result.is_target & (result.models >= 12)
    claims = zip(result.models[impostors], result.tests[impostors], strict=True)
    llrs = np.concatenate([model.verify(str(number), [corpus.take(row)]) for number, row in claims])
    assert llrs.max() < 3 < model.calibration.llr(result.scores[impostors]).min()


def test_takes_that_the_model_cannot_use_are_refused(corpus):
    model = train_speaker_model(corpus, [SMALL])
    with pytest.raises(InputError, match="features and no audio"):
        model.enrol("a", ["take.wav"])
    for take in (np.zeros((9, 5)), np.zeros((0, 6)), np.full((9, 6), np.nan)):
        with pytest.raises(InputError, match=r"finite array of \(frames, 6\)"):
            model.enrol("a", [take])


@pytest.mark.parametrize(
    "name", ["gmm-pd", "mfa", "tmfa", "tmfa-star", "tmfa-fixed", "ivector", "refined"]
)
def test_format_1_models_keep_their_scores(name):
    """The files were made once, from synthetic voices, and must never be made again."""
    expected = json.loads((FORMAT_1 / "llrs.json").read_text())[name]
    model, takes = SpeakerModel.load(FORMAT_1 / f"{name}.model"), sorted(FORMAT_1.glob("*.flac"))
    assert_allclose(model.verify("stored", takes), expected["stored"], atol=5e-3)
    assert_allclose(model.enrol("new", takes[:1]).verify("new", takes), expected["new"], atol=5e-3)
