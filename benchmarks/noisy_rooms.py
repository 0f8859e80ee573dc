"""The conditions that `verification` tests in. They share no code with the training copies."""

import io
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import soundfile
import soxr
from scipy import signal

from factorscope.arrays import Array

RATE = 16000

Effect = Callable[[Array, np.random.Generator], Array]


def clean(speech: Array, rng: np.random.Generator) -> Array:
    return speech


def _mixed(speech: Array, noise: Array, snr: float) -> Array:
    """The ratio is of the powers of the whole file and the noise."""
    mixed: Array = speech + noise * speech.std() / noise.std() * 10 ** (-snr / 20)
    return mixed


def coloured(exponent: float, snr: float, speech: Array, rng: np.random.Generator) -> Array:
    """Power falls as frequency to the `exponent`, from 20 Hz: white is 0, pink 1 and brown 2."""
    hertz = np.fft.rfftfreq(len(speech), 1 / RATE).clip(20)
    spectrum = np.fft.rfft(rng.standard_normal(len(speech))) * hertz ** (-exponent / 2)
    return _mixed(speech, np.fft.irfft(spectrum, len(speech)), snr)


def telephone(speech: Array, rng: np.random.Generator) -> Array:
    band = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")
    return np.asarray(signal.sosfilt(band, speech))


def resampled(speech: Array, rng: np.random.Generator) -> Array:
    return np.asarray(soxr.resample(soxr.resample(speech, RATE, 8000), 8000, RATE))


def babble(talkers: Sequence[Array], snr: float, speech: Array, rng: np.random.Generator) -> Array:
    chosen = [talkers[n] for n in rng.choice(len(talkers), 12)]
    voices = [np.roll(np.resize(t / t.std(), len(speech)), rng.integers(RATE)) for t in chosen]
    return _mixed(speech, np.sum(voices, axis=0), snr)


def hum(snr: float, speech: Array, rng: np.random.Generator) -> Array:
    """Mains hum: 50 Hz and its first twenty harmonics."""
    orders, seconds = np.arange(1, 21)[:, None], np.arange(len(speech)) / RATE
    waves = np.sin(2 * np.pi * (50 * orders * seconds + rng.random(orders.shape))) / orders
    return _mixed(speech, waves.sum(axis=0), snr)


def reverberant(speech: Array, rng: np.random.Generator) -> Array:
    """One room and one place in it: echoes as strong as the direct sound fall 60 dB in 0.5 s."""
    response = np.random.default_rng(0).standard_normal(RATE // 2) * np.logspace(0, -3, RATE // 2)
    response[0] = np.linalg.norm(response[1:])
    return np.asarray(signal.fftconvolve(speech, response / response[0])[: len(speech)])


def gsm(speech: Array, rng: np.random.Generator) -> Array:
    """GSM 06.10, at 13 kbit/s."""
    narrow, file = soxr.resample(speech, RATE, 8000), io.BytesIO()
    soundfile.write(file, 0.5 * narrow / np.abs(narrow).max(), 8000, "GSM610", format="WAV")
    file.seek(0)
    return np.asarray(soxr.resample(soundfile.read(file)[0], 8000, RATE))


Conditions = dict[str, tuple[Effect, Effect]]  # by name: on the enrolment takes, and on the test


def _sides(name: str, effect: Effect, *, enrolment: bool = False) -> Conditions:
    pairs: Conditions = {name: (effect, effect), f"{name}, test only": (clean, effect)}
    return pairs | {f"{name}, enrolment only": (effect, clean)} if enrolment else pairs


def trained_kinds() -> Conditions:
    """Kinds of degradation that a saved model's training copies also have."""
    pairs: Conditions = {"Clean": (clean, clean)}
    pairs["White noise, 20 dB"] = (partial(coloured, 0, 20),) * 2
    for name, exponent in {"White": 0, "Pink": 1, "Brown": 2, "Blue": -1}.items():
        noise = partial(coloured, exponent, 10)
        pairs |= _sides(f"{name} noise, 10 dB", noise, enrolment=name == "White")
    pairs |= _sides("300 to 3,400 Hz", telephone, enrolment=True)
    return pairs | _sides("Through 8 kHz", resampled, enrolment=True)


def other_kinds(talkers: Sequence[Array]) -> Conditions:
    """Kinds that they lack, and a noise that is louder than any of theirs."""
    pairs = _sides("Babble, 10 dB", partial(babble, talkers, 10))
    pairs |= _sides("Hum, 10 dB", partial(hum, 10))
    pairs |= _sides("Reverberation", reverberant) | _sides("GSM codec", gsm)
    pairs["White noise, 0 dB"] = (partial(coloured, 0, 0),) * 2
    return pairs
