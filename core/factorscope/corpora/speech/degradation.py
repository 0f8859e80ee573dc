"""Data augmentation for a saved speaker model: random noise, microphones and telephone bands."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from factorscope.arrays import Array
from factorscope.corpora.speech.audio import Sound

_KNOTS = np.geomspace(60, 8000, 12)  # Hz, at which a spectrum's shape is drawn
_FLUTTER_RATE = 8  # changes of the noise's level a second


@dataclass(frozen=True)
class Room:
    """Levels are in decibels. A ratio is of the whole recording's power to the noise's."""

    microphone: Array  # the gain at each knot
    snr: float
    colour: Array  # the noise's level at each knot
    flutter: float  # the deviation of the noise's level over time
    band: tuple[float, float] | None  # Hz, of the line
    steepness: int  # the order of the band's edges
    hiss: float  # the ratio of white noise added after the line, as rounding the samples does

    def degrade(self, sound: Sound, rng: np.random.Generator) -> Sound:
        """Every take gets new noise, of the room's colour and level."""
        length = len(sound.samples)
        size = fft.next_fast_len(length + sound.rate // 10, real=True)  # room for filters to ring
        hertz = fft.rfftfreq(size, 1 / sound.rate).clip(1)
        speech = fft.rfft(sound.samples, size) * _gains(hertz, self.microphone)
        times = np.arange(size) * _FLUTTER_RATE / sound.rate
        levels = rng.normal(0, self.flutter, int(times[-1]) + 2)
        swell = 10 ** (np.interp(times, np.arange(len(levels)), levels) / 20)
        noise = fft.rfft(swell * rng.standard_normal(size)) * _gains(hertz, self.colour)
        ratio = np.linalg.norm(speech) / np.linalg.norm(noise) * (size / length) ** 0.5
        mixed = speech + noise * ratio * 10 ** (-self.snr / 20)
        if self.band:
            low, high = self.band
            mixed /= np.hypot(1, (low / hertz) ** self.steepness + (hertz / high) ** self.steepness)
        samples = fft.irfft(mixed, size)[:length]
        samples += rng.normal(0, samples.std() * 10 ** (-self.hiss / 20), length)
        return Sound(samples.astype(np.float32), sound.rate)


def _gains(hertz: Array, decibels: Array) -> Array:
    gains: Array = 10 ** (np.interp(np.log(hertz), np.log(_KNOTS), decibels) / 20)
    return gains


def draw_room(rng: np.random.Generator) -> Room:
    """Noise, or a telephone's band, or both."""
    narrow = rng.random() < 0.4
    noisy = not narrow or rng.random() < 0.25
    slope = rng.uniform(-2, 1) * 10 * np.log10(_KNOTS)  # from brown noise to blue
    # Either a telephone's filter, or the sheer edge that a rate of 8 kHz leaves, or both.
    sheer = rng.random() < 0.6
    low = 1.0 if sheer and rng.random() < 0.6 else rng.uniform(150, 400)
    return Room(
        microphone=rng.normal(0, rng.uniform(0, 2), len(_KNOTS)),
        snr=rng.uniform(5, 25) if noisy else np.inf,
        colour=slope + rng.normal(0, rng.uniform(0, 8), len(_KNOTS)),
        flutter=max(rng.uniform(-4, 4), 0),
        band=(low, rng.uniform(3200, 3900)) if narrow else None,
        steepness=60 if sheer else int(rng.integers(4, 11)),
        hiss=rng.uniform(45, 90),
    )
