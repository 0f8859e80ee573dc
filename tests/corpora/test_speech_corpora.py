import io

import numpy as np
import pytest
import soundfile
from scipy.signal import welch

from factorscope.corpora.speech.audio import Sound
from factorscope.corpora.speech.channel import RANK, with_channel
from factorscope.corpora.speech.voices import Take, make_voices, voice_takes
from factorscope.corpora.utterance_sources import load_utterances, utterance_wav
from factorscope.errors import InputError
from factorscope.runtime.workers import parallel
from factorscope.scoring.det import det_curve

DOOR = "open the main door"


@pytest.fixture(scope="module")
def voices():
    return load_utterances("voices")


def means(corpus):
    return np.array([corpus.take(row)[:, :20].mean(axis=0) for row in range(len(corpus))])


def test_voices_have_the_stated_shape(voices):
    assert len({*voices.ids}) == 48 * 4 * 9 and voices.synthetic and "synthetic" in voices.name
    assert len({*voices.speakers[voices.background & (voices.groups == "male")]}) == 12
    assert not {*voices.speakers[voices.background]} & {*voices.speakers[~voices.background]}
    assert np.isfinite(voices.frames).all() and np.diff(voices.offsets).min() > 40


def test_a_take_is_the_same_alone_in_its_gender_and_on_any_threads(voices):
    men = load_utterances("voices", group="male")
    assert (men.frames == voices.select(voices.groups == "male").frames).all()
    assert men.key != voices.key
    with parallel(1):
        assert (make_voices(voice_takes(["male"])[40:41], 0.5).frames == men.take(40)).all()


def test_voices_are_told_apart_but_not_perfectly(voices):
    takes = voices.select((voices.phrases == DOOR) & (voices.groups == "male"))
    points = (means(takes) / means(takes).std(axis=0)).reshape(24, 9, 20)
    scores = -np.linalg.norm(
        points[:, None, 3:] - points[None, :, :3].mean(2, keepdims=True), axis=3
    )
    own = np.eye(24, dtype=bool)
    assert 0.01 < det_curve(scores[own], scores[~own]).eer < 0.3


@pytest.mark.parametrize(("gender", "low", "high"), [("male", 85, 150), ("female", 160, 260)])
def test_voices_have_a_human_pitch(gender, low, high):
    pitches = []
    for number in range(1, 8):
        samples = Take(gender, number, DOOR, 1).sound(0).samples
        correlation = np.fft.irfft(np.abs(np.fft.rfft(samples)) ** 2)
        pitches.append(8000 / (25 + correlation[25:120].argmax()))
    assert low < np.median(pitches) < high


def test_the_channel_setting_colours_the_same_speech():
    def colour(channel):
        takes = [Take("male", 1, DOOR, n) for n in range(1, 10)]
        ratios = [welch(t.sound(channel).samples)[1] / welch(t.sound(0).samples)[1] for t in takes]
        return np.log(ratios).std(axis=1).mean()

    assert 0 < 2 * colour(0.3) < colour(1)


def test_what_is_played_is_what_was_featurised(voices):
    wav = utterance_wav("voices", voices.ids[100])
    heard = voices.front_end.features(Sound(*soundfile.read(io.BytesIO(wav), dtype="float32")))
    assert heard == pytest.approx(voices.take(100), abs=0.5)
    assert utterance_wav("spoken-arabic-digit", "m01-0-01") is None
    with pytest.raises(InputError, match="no utterance"):
        utterance_wav("voices", "nobody")


def test_the_feature_channel_is_a_low_rank_offset_of_the_stated_size(voices):
    shifted = with_channel(voices, 0.5)
    assert np.ptp(shifted.take(7) - voices.take(7), axis=0).max() < 1e-4
    assert (shifted.frames[:, 20:] == voices.frames[:, 20:]).all()
    spread = voices.select(voices.background).frames[:, :20].std(axis=0)
    offsets = (means(shifted) - means(voices)) / spread
    assert offsets.std(axis=0) == pytest.approx(0.5, rel=0.1)
    assert np.linalg.matrix_rank(offsets, tol=0.01) == RANK


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("voice", {}, "neither a path nor a corpus"),
        ("voices", {"channel": -1}, "channel variation must be between"),
        ("voices", {"channel": float("nan")}, "channel variation must be between"),
        ("voices", {"group": "men"}, "male, female or all"),
    ],
)
def test_bad_settings_are_named(source, settings, cause):
    with pytest.raises(InputError, match=cause):
        load_utterances(source, **settings)


def test_spoken_arabic_digit_follows_its_protocol(mirror):
    digits = load_utterances("spoken-arabic-digit")
    assert len(digits) == 8800 - 107 and digits.frames.shape[1] == 39 and digits.front_end is None
    assert {*digits.speakers[digits.background]} == {
        f"{gender}{n:02}" for gender in "fm" for n in range(1, 23)
    }
    # The test file opens with the 34th man and ends with the 44th woman.
    rows = np.loadtxt(mirror / "spoken-arabic-digit/data/01_raw/Test_Arabic_Digit.txt", np.float32)
    ids = digits.ids.tolist()
    assert digits.take(ids.index("m34-0-01"))[0, :13] == pytest.approx(rows[0])
    assert digits.take(ids.index("f44-9-10"))[-1, :13] == pytest.approx(rows[-1])


def test_a_real_manifest_opens_with_speakers_as_text(mirror):
    commands = load_utterances(mirror / "arabic-speech-commands" / "manifest.csv")
    assert len(commands) == 1500 and commands.front_end.rate == 16000
    assert {*commands.speakers[commands.background]} == {f"{n:08}" for n in range(1, 16)}
