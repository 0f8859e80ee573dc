"""A model of recordings is trained and calibrated on degraded copies of them. All is synthetic."""

import json
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from factorscope import InputError, SpeakerModel, SpeakerSettings, det_curve, load_utterances
from factorscope.corpora.speech.audio import Sound
from factorscope.corpora.speech.degradation import Room
from factorscope.corpora.speech.front_end import FrontEnd
from factorscope.corpora.speech.masking import masked
from factorscope.corpora.speech.voices import Take
from factorscope.experiments.speakers import copies, noisy_dev
from factorscope.experiments.speakers.claims import Claim, judge_claims
from factorscope.experiments.speakers.model import train_speaker_model
from factorscope.experiments.speakers.profiles import MAX_FRAMES, Profile, distances
from factorscope.experiments.speakers.protocol import PhraseTrials
from factorscope.runtime.cache import NoCache, content_key
from factorscope.runtime.workers import parallel
from factorscope_data.voices import PHRASES

SETTINGS = SpeakerSettings("gmm", gaussians=16)
FIXTURES = Path(__file__).parents[1] / "fixtures"
FORMAT_2 = FIXTURES / "speakers-format-2"
TAKES = sorted((FIXTURES / "speakers-format-1").glob("*.flac"))


def said(speaker, phrase, take):
    return Take("male", speaker, list(PHRASES)[phrase], take).sound(0)


def noisy(sound, snr, seed=0):
    noise = np.random.default_rng(seed).standard_normal(len(sound.samples))
    samples = sound.samples + noise * sound.samples.std() * 10 ** (-snr / 20)
    return Sound(samples.astype(np.float32), sound.rate)


def written(folder, speakers, phrases, rate=8000):
    lines = ["path,speaker,phrase,split"]
    for speaker, phrase, take in product(range(1, speakers + 1), range(phrases), range(5)):
        name = f"{speaker}-{phrase}-{take}.wav"
        (folder / name).write_bytes(said(speaker, phrase, take).resampled(rate).wav())
        lines.append(f"{name},{speaker},{phrase},background")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return load_utterances(written(tmp_path_factory.mktemp("recorded"), 9, 3))


@pytest.fixture(scope="module")
def model(recorded):
    return train_speaker_model(recorded, [SETTINGS])


def trials(model, phrase, enrolment_snr, test_snr):
    """Target and non-target ratios of eight new speakers, with noise on either side."""
    frames = {
        speaker: [
            model.front_end.features(noisy(said(speaker, phrase, n), snr, 9 * speaker + n))
            for n, snr in enumerate([enrolment_snr] * 3 + [test_snr] * 2)
        ]
        for speaker in range(13, 21)
    }
    tests = [take for own in frames.values() for take in own[3:]]
    llrs = np.array([model.enrol("a", own[:3]).verify("a", tests) for own in frames.values()])
    is_target = np.eye(8, dtype=bool).repeat(2, axis=1)
    return llrs[is_target], llrs[~is_target]


@pytest.mark.parametrize("snrs", [(20, 20), (60, 20)])
def test_copies_make_the_ratios_hold_in_noise(recorded, model, snrs):
    plain = train_speaker_model(replace(recorded, sounds=None), [SETTINGS])
    targets, strangers = trials(model, 0, *snrs)
    assert np.mean(strangers > 0) < 0.1
    assert det_curve(targets, strangers).cllr < 0.4 < det_curve(*trials(plain, 0, *snrs)).cllr


def test_a_new_phrase_is_noticed_and_lets_few_strangers_in(model):
    def enrolled(phrase):
        return model.enrol("a", [model.front_end.features(said(13, phrase, n)) for n in range(3)])

    heard = [enrolled(phrase).speakers["a"] for phrase in range(4)]
    assert [(each.phrase, each.familiarity) for each in heard[:3]] == [(p, 1) for p in "012"]
    assert heard[3].new_phrase
    targets, strangers = trials(model, 3, 60, 60)
    assert np.mean(strangers > 0) < 0.15
    assert det_curve(targets, strangers).cllr < 0.5


def test_a_claim_gets_one_ratio_from_a_file_or_its_frames_alone_or_among_others(model, tmp_path):
    paths = [tmp_path / f"{n}.wav" for n in range(3)]
    for n, path in enumerate(paths):
        path.write_bytes(said(13 + n // 2, 0, n).wav())
    model.enrol("a", paths[:1]).save(tmp_path / "model")
    loaded = SpeakerModel.load(tmp_path / "model")
    llrs = loaded.verify("a", paths[1:])
    assert llrs[0] > 0 > llrs[1]
    assert_allclose(loaded.verify("a", [loaded.frames(paths[2])]), llrs[1:], atol=1e-3)
    assert loaded.verify("a", []).shape == (0,)


def filtered(sound, hertz, kind):
    edge = signal.butter(16, hertz, kind, fs=sound.rate, output="sos")
    return Sound(signal.sosfilt(edge, sound.samples), sound.rate)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda sound: noisy(sound, -5), "too noisy"),
        (lambda sound: Sound(50 * sound.samples, sound.rate), "clipped"),
        (lambda sound: filtered(sound, 1000, "low"), "2,200 to 3,200 Hz"),
        (lambda sound: filtered(sound, 1500, "high"), "300 to 800 Hz"),
        (lambda sound: Sound(sound.samples[4000:5200], sound.rate), "too short"),
        (lambda sound: Sound(0 * sound.samples, sound.rate), "silent"),
    ],
)
def test_a_recording_beyond_the_model_is_no_evidence(model, tmp_path, spoil, cause):
    good, bad = tmp_path / "good.wav", tmp_path / "bad.wav"
    good.write_bytes(noisy(said(13, 0, 0), 10).wav())
    bad.write_bytes(spoil(said(13, 0, 1)).wav())
    claims = [Claim("a", path.name, path) for path in (good, bad)]
    judged, refused = judge_claims(model.enrol("a", [good]), claims)
    assert judged.llr > 0
    assert refused.llr is None and cause in refused.problem
    with pytest.raises(InputError, match=cause):
        model.enrol("a", [bad])


def test_four_speakers_in_a_zip_give_a_model_that_judges_telephone_files(tmp_path, monkeypatch):
    monkeypatch.setattr(noisy_dev, "ROOMS", 12)
    (folder := tmp_path / "wide").mkdir()
    written(folder, 4, 2, rate=16000)
    corpus = load_utterances(shutil.make_archive(folder, "zip", folder))
    settings = [replace(SETTINGS, phrase_dependent=True)]
    with parallel(1):
        model = train_speaker_model(corpus, settings, NoCache())
    with parallel(3):
        again = train_speaker_model(corpus, settings, NoCache())
    assert content_key("model", model) == content_key("model", again)
    (tmp_path / "8k.wav").write_bytes(said(1, 0, 7).wav())
    model = model.enrol("a", sorted(folder.glob("1-0-*"))[:3])
    assert model.front_end.rate == 16000
    assert model.verify("a", [tmp_path / "8k.wav"]) > 0 > model.verify("a", [folder / "2-0-0.wav"])
    (tmp_path / "wide.zip").unlink()
    with pytest.raises(InputError, match="does not exist"):
        train_speaker_model(corpus, settings)


def test_frames_that_are_not_the_recordings_own_get_no_copies(recorded):
    assert copies.has_own_audio(recorded)
    assert not copies.has_own_audio(replace(recorded, frames=2 * recorded.frames))


def test_copies_keep_their_labels_and_stop_at_the_limit(recorded, monkeypatch):
    monkeypatch.setattr(copies, "MAX_COPIED_FRAMES", 1000)
    copied, count = copies.with_copies(recorded, 0), len(recorded)
    assert np.array_equal(copied.frames[: len(recorded.frames)], recorded.frames)
    rows = [recorded.ids.tolist().index(name) for name in copied.ids[count:]]
    assert 700 < np.diff(recorded.offsets)[rows].sum() / copies.COPIES <= 1000
    assert np.array_equal(copied.speakers[count:], recorded.speakers[rows])


def test_a_large_cell_is_thinned_and_keeps_its_targets(recorded):
    crowd = replace(recorded, speakers=np.arange(500) // 5)
    rows = np.arange(500).reshape(100, 5)
    cell = PhraseTrials("p", rows[:, :3], rows[:, 3:].ravel())
    thin = noisy_dev._thinned(crowd, cell, np.random.default_rng(0))
    assert len(thin.enrolment) == noisy_dev.MAX_MODELS
    assert {*crowd.speakers[thin.tests]} == {*crowd.speakers[thin.enrolment[:, 0]]}


def test_a_room_has_its_stated_noise_and_band():
    rng, flat = np.random.default_rng(0), np.zeros(12)
    sound = Sound(rng.standard_normal(16000).astype(np.float32), 16000)
    room = Room(flat, 12, np.linspace(0, -20, 12), 0, None, 60, np.inf)
    noise = room.degrade(sound, rng).samples - sound.samples
    assert -20 * np.log10(noise.std()) == pytest.approx(12, abs=0.3)
    narrow = replace(room, snr=np.inf, band=(300, 3400)).degrade(sound, rng)
    hertz, power = signal.welch(narrow.samples, 16000, nperseg=512)
    assert power[(hertz > 400) & (hertz < 3200)].mean() == pytest.approx(1 / 8000, rel=0.1)
    assert power[(hertz > 60) & (hertz < 150) | (hertz > 4000)].max() < 1e-4 / 8000


def test_masking_moves_the_cepstra_as_real_noise_does():
    front_end, sound = FrontEnd(8000), said(1, 0, 0)
    clean, real = front_end.features(sound), front_end.features(noisy(sound, 10))

    def gap(frames):
        return np.linalg.norm(frames[:, 1:20].mean(axis=0) - real[:, 1:20].mean(axis=0))

    assert gap(masked(clean, front_end)) < 0.35 * gap(clean)


def test_warping_finds_the_best_of_all_alignments():
    rng = np.random.default_rng(0)
    one, other = (
        Profile.of(rng.normal(size=(n, 60)).astype(np.float32), FrontEnd()) for n in (5, 7)
    )
    costs = 1 - one.contours[0] @ other.contours[0].T

    def totals(i, j):
        if i == j == 0:
            yield 2 * costs[0, 0]
        for up, left in [(1, 1), (1, 0), (0, 1)]:
            if i >= up and j >= left:
                yield from (t + (up + left) * costs[i, j] for t in totals(i - up, j - left))

    assert distances(one, other)[0] == pytest.approx(min(totals(4, 6)) / 12, rel=1e-5)
    assert len(Profile.of(rng.normal(size=(9999, 60)), FrontEnd()).contours[0]) <= MAX_FRAMES


def test_format_2_keeps_its_scores():
    """The file was made once, from synthetic voices, and must never be made again."""
    expected = json.loads((FORMAT_2 / "llrs.json").read_text())
    model = SpeakerModel.load(FORMAT_2 / "refined.model").enrol("new", TAKES[:1])
    assert [each.new_phrase for each in model.speakers.values()] == [False, True, False]
    for name, llrs in expected.items():
        assert_allclose(model.verify(name, TAKES), llrs, atol=5e-3)


def test_a_format_1_model_saved_again_keeps_its_scores(tmp_path):
    old = SpeakerModel.load(FIXTURES / "speakers-format-1/refined.model")
    old.save(tmp_path / "model")
    new = SpeakerModel.load(tmp_path / "model")
    assert not new.trained_for_noise
    assert new.verify("stored", TAKES).tolist() == old.verify("stored", TAKES).tolist()


def test_format_2_parts_that_disagree_are_refused(tmp_path):
    model = SpeakerModel.load(FORMAT_2 / "refined.model")
    stored, calibration = model.speakers["stored"], model.calibration
    narrow = replace(stored.takes[0], contours=(np.ones((9, 59)), np.ones((9, 60))))
    for number, change in enumerate(
        [
            {"calibration": replace(calibration, known_phrase=calibration.new_phrase)},
            {"speakers": {"a": replace(stored, familiarity=2.0)}},
            {"speakers": {"a": replace(stored, takes=[])}},
            {"speakers": {"a": replace(stored, takes=[narrow])}},
            {"phrase_book": replace(model.phrase_book, features=None)},
        ]
    ):
        replace(model, **change).save(tmp_path / str(number))
        with pytest.raises(InputError, match="damaged"):
            SpeakerModel.load(tmp_path / str(number))
