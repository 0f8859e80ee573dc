from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import stats

from factorscope.corpora.speech.audio import Sound, UnusableRecording, read_sound
from factorscope.corpora.speech.front_end import FrontEnd, recording_features, with_derivatives
from factorscope.corpora.speech.gaussianisation import WINDOW, gaussianised
from factorscope.corpora.speech.voices import voice_takes
from factorscope.errors import InputError

NARROW = FrontEnd(rate=8000)
CODINGS = [
    ("a.wav", "WAV", "PCM_24"),
    ("mu.wav", "WAV", "ULAW"),
    ("al.WAV", "WAV", "ALAW"),
    ("a.flac", "FLAC", "PCM_16"),
    ("a.ogg", "OGG", "VORBIS"),
    ("a.opus", "OGG", "OPUS"),
    ("a.mp3", "MP3", "MPEG_LAYER_III"),
    ("a.sph", "NIST", "PCM_16"),
    ("mu.sph", "NIST", "ULAW"),
    ("a.au", "AU", "ULAW"),
    ("a.aiff", "AIFF", "PCM_16"),
    ("a.ul", "RAW", "ULAW"),
    ("a.al", "RAW", "ALAW"),
]


@pytest.fixture(scope="module")
def speech():
    return voice_takes(["male"])[0].sound(0)


def test_derivatives_are_slopes_of_fitted_lines():
    statics = np.random.default_rng(0).normal(size=(12, 3))
    _, first, second = np.hsplit(with_derivatives(statics), 3)
    assert first[5] == pytest.approx(np.polyfit(range(5), statics[3:8], 1)[0])
    assert second[0] == pytest.approx(np.polyfit(range(5), first[[0, 0, 0, 1, 2]], 1)[0])


@pytest.mark.parametrize("length", [1, 40, 400])
def test_gaussianisation_equals_ranking_each_window(length):
    frames = np.random.default_rng(0).normal(size=(length, 3)).round(1).astype(np.float32)
    for t in range(0, length, 13):
        start = max(min(t - WINDOW // 2, length - WINDOW), 0)
        ranks = stats.rankdata(frames[start : start + WINDOW], axis=0)
        expected = stats.norm.ppf((ranks[t - start] - 0.5) / len(ranks))
        assert gaussianised(frames)[t] == pytest.approx(expected, abs=1e-5)


def test_only_speech_is_kept_whatever_the_gain_padding_or_clicks(speech):
    frames = NARROW.features(speech)
    assert frames.shape[1] == 60 and frames.dtype == np.float32
    assert 70 < len(frames) < len(speech.samples) / 80 - 10
    assert NARROW.features(Sound(speech.samples / 30, 8000)) == pytest.approx(frames, abs=0.02)
    padded = np.pad(speech.samples / 30, 8000)
    padded[1000] = 1
    assert len(NARROW.features(Sound(padded, 8000))) == pytest.approx(len(frames), abs=8)


def test_a_louder_stretch_has_the_log_energy_of_its_gain():
    noise = np.random.default_rng(0).normal(0, 0.01, 8000).astype(np.float32)
    steps = np.r_[noise * 0, noise, noise * 4]
    energy = NARROW.features(Sound(steps, 8000))[:, 0]
    assert energy[-90:].mean() - energy[5:95].mean() == pytest.approx(np.log(16), abs=0.05)


@pytest.mark.parametrize("level", [0, 1e-4, 2e-3])
def test_silence_and_room_noise_are_not_speech(level):
    noise = np.random.default_rng(0).normal(0, level, 8000).astype(np.float32)
    with pytest.raises(UnusableRecording, match="silent"):
        NARROW.features(Sound(noise, 8000))


@pytest.mark.parametrize("rate", [11025, 44100, 48000])
def test_any_rate_gives_the_same_features(tmp_path, speech, rate):
    soundfile.write(tmp_path / "a.wav", *speech.resampled(rate))
    frames, expected = recording_features(tmp_path / "a.wav", NARROW), NARROW.features(speech)
    assert len(frames) == pytest.approx(len(expected), abs=2)
    assert frames.mean(axis=0) == pytest.approx(expected.mean(axis=0), abs=1.5)


@pytest.mark.parametrize(("name", "container", "coding"), CODINGS)
def test_each_coding_is_decoded_and_its_truncation_noticed(
    tmp_path, speech, name, container, coding
):
    path, samples = tmp_path / name, np.tile(speech.samples, 4)
    soundfile.write(path, samples, 8000, coding, format=container)
    sound = read_sound(path)
    assert sound.rate == 8000
    assert np.corrcoef(sound.samples, samples)[0, 1] > 0.95
    if container != "RAW":  # which declares no length
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
        with pytest.raises(UnusableRecording, match=r"cut short|damaged"):
            read_sound(path)


def test_a_wav_written_to_a_pipe_is_whole(tmp_path, speech):
    data = speech.wav()
    (tmp_path / "a.wav").write_bytes(data[:40] + b"\xff\xff\xff\xff" + data[44:])
    assert len(read_sound(tmp_path / "a.wav").samples) == len(speech.samples)


def test_stereo_gives_the_loudest_or_the_chosen_channel(tmp_path, speech):
    path = tmp_path / "a.wav"
    soundfile.write(path, np.c_[speech.samples / 4, -speech.samples], 8000, "FLOAT")
    assert (read_sound(path).samples == -speech.samples).all()
    assert (read_sound(path, 1).samples == speech.samples / 4).all()
    with pytest.raises(InputError, match="no channel 3"):
        recording_features(path, NARROW, 3)


def test_a_narrow_recording_is_refused_by_a_wide_model(tmp_path, speech):
    (tmp_path / "a.wav").write_bytes(speech.wav())
    with pytest.raises(InputError, match="model needs 16,000 Hz"):
        recording_features(tmp_path / "a.wav", replace(NARROW, rate=16000))
