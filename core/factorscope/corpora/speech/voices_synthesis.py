"""A source-filter synthesiser for telephone-band speech, with three levels of variation.

A voice is fixed by its speaker. Timing, pitch, effort and articulation change with every take. The
channel, a microphone's colouring and a room's noise, changes with every take by a chosen amount.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from factorscope.arrays import Array
from factorscope.corpora.speech import voices_kernel as kernel
from factorscope.corpora.speech.audio import Sound
from factorscope_data.voices import PHRASES, SEGMENTS

RATE = 8000

_NAMES = list(SEGMENTS)
_TARGETS = np.array(list(SEGMENTS.values()))  # (segments, fields of Segment)
_NEUTRAL = np.array([500, 1500, 2500])  # the formants of a relaxed tract
_BANDWIDTHS = np.array([75, 100, 150, 250])
_HIGHEST_RESONANCE = 3850


@dataclass(frozen=True)
class Voice:
    pitch: float  # hertz
    melody: float  # log rise in pitch on a stressed vowel
    slowness: float
    open_share: float  # of each glottal cycle
    breathiness: float
    dullness: float  # pole of the source's low-pass filter
    size: float  # a shorter vocal tract raises every resonance by this factor
    formant_scales: Array  # (4,) the tract's shape
    damping: Array  # (4,) scales of the formants' bandwidths
    accent: Array  # (segments, 3) scales of each sound's formants
    nose: float  # hertz of the nasal anti-resonance
    cavities: Array  # (2, 5) biquads of side cavities, which do not move


def draw_voice(rng: Generator, female: bool) -> Voice:
    size = (1.16 if female else 1.0) * _factor(rng, 0.035)
    return Voice(
        pitch=(205 if female else 115) * _factor(rng, 0.12),
        melody=0.2 * _factor(rng, 0.3),
        slowness=_factor(rng, 0.08),
        open_share=(0.66 if female else 0.55) * _factor(rng, 0.08),
        breathiness=(0.035 if female else 0.02) * _factor(rng, 0.4),
        dullness=rng.uniform(0.1, 0.4),
        size=size,
        formant_scales=size * np.exp(rng.normal(0, 0.02, 4)),
        damping=np.exp(rng.normal(0, 0.15, 4)),
        accent=np.exp(rng.normal(0, 0.035, (len(_NAMES), 3))),
        nose=850 * size * _factor(rng, 0.12),
        cavities=_bumps(rng, 2, decibels=3.5),
    )


def speak(voice: Voice, phrase: str, rng: Generator, channel: float) -> Sound:
    """One take. For the same `rng`, only the channel differs as `channel` changes."""
    effort = rng.normal()  # louder speech is also higher, brighter and more open
    formants, nasality, friction_hertz, source = _controls(voice, phrase, effort, rng)
    dullness = min(voice.dullness * np.exp(-0.3 * effort), 0.8)
    tilt = np.tanh(0.35 * channel * rng.normal())
    bandwidths = _BANDWIDTHS * voice.damping * np.exp(rng.normal(0, 0.08, 4))
    moving = [
        _friction_filter(friction_hertz),
        _nasal_filter(voice.nose * _factor(rng, 0.06), nasality),
        _resonators(formants, bandwidths * (1 + nasality * [0.3, 1.5, 1, 1])),
    ]
    in_tract = np.array([[1 - dullness, 0, 0, -dullness, 0], *voice.cavities])
    microphone = np.array([[1, tilt, 0, 0, 0], *_bumps(rng, 3, decibels=8 * channel)])
    still = np.broadcast_to(np.r_[in_tract, microphone], (len(source), 7, 5))
    filters = np.concatenate([*moving, still], axis=1)

    samples = np.empty(len(source) * kernel.BLOCK, np.float32)
    turbulence, room = rng.random((2, len(samples)), np.float32) - np.float32(0.5)
    state = np.zeros((filters.shape[1], 4))
    kernel.render(source, filters, len(state) - len(microphone), turbulence, state, samples)
    signal_to_noise = 36 + rng.normal(0, 2) - channel * rng.uniform(0, 10)  # decibels
    samples += room * np.float32(samples.std() / room.std() * 10 ** (-signal_to_noise / 20))
    samples *= np.float32(min(0.5 * np.exp(0.2 * effort), 0.95) / np.abs(samples).max())
    return Sound(samples, RATE)


def _controls(
    voice: Voice, phrase: str, effort: float, rng: Generator
) -> tuple[Array, Array, Array, Array]:
    """Per block: formants (4), nasality (1), the friction's resonance (1) and the source (5)."""
    spelling = ["_", *PHRASES[phrase].split(), "_"]
    rows = [_NAMES.index(name.lstrip("'")) for name in spelling]
    stress = np.array([name.startswith("'") for name in spelling])
    targets, count = _TARGETS[rows], len(rows)

    blocks = targets[:, 0] * (RATE / 1000 / kernel.BLOCK) * np.where(stress, 1.1, 0.85)
    blocks *= voice.slowness * _factor(rng, 0.08) * np.exp(rng.normal(0, 0.15, count))
    blocks[-3:-1] *= 1.3  # phrases slow down as they end

    # Careless speech falls short of its targets, towards the neutral tract.
    reached = _NEUTRAL + (targets[:, 1:4] * voice.accent[rows] - _NEUTRAL) * rng.uniform(0.9, 1.04)
    formants = np.column_stack([reached, np.full(count, 3400)]) * voice.formant_scales
    formants *= np.exp(rng.normal(0, 0.025, (count, 4)) + rng.normal(0, 0.01, 4))
    formants[:, 0] *= np.exp(0.03 * effort)
    friction_hertz = targets[:, 7] * np.sqrt(voice.size) * np.exp(rng.normal(0, 0.04, count))

    falling = np.linspace(0.06, -0.14, count)
    tune = falling + stress * voice.melody * _factor(rng, 0.3) + rng.normal(0, 0.025, count)
    pitch = voice.pitch * _factor(rng, 0.035) * np.exp(tune + 0.025 * effort) / RATE
    loudness = np.exp(3 * falling + 0.3 * stress + rng.normal(0, 0.15, count))
    voicing, aspiration, friction = targets[:, 4:7].T * loudness
    breath = 0.25 * aspiration + voicing * voice.breathiness * np.exp(-0.3 * effort)
    open_share = np.minimum(voice.open_share * np.exp(-0.07 * effort - falling / 2), 0.95)

    slow = _glide(np.column_stack([formants, targets[:, 8], friction_hertz]), blocks, ramp=10)
    levels = _glide(np.column_stack([open_share, voicing, breath, 0.5 * friction]), blocks, ramp=3)
    melody = _glide(pitch[:, None], blocks, ramp=np.inf)
    melody *= np.exp(rng.normal(0, 0.012, melody.shape))  # jitter
    return slow[:, :4], slow[:, 4:5], slow[:, 5:], np.hstack([melody, levels])


def _glide(targets: Array, blocks: Array, ramp: float) -> Array:
    """(blocks, n) from (segments, n): each target is held, but for `ramp` blocks at either end."""
    ends = blocks.cumsum()
    edge = np.minimum(ramp, 0.45 * blocks)
    knots = np.column_stack([ends - blocks + edge, ends - edge]).ravel()
    time = np.arange(int(ends[-1]))
    return np.column_stack([np.interp(time, knots, column) for column in targets.repeat(2, 0).T])


def _factor(rng: Generator, deviation: float) -> float:
    return float(rng.lognormal(0, deviation))


def _resonance(hertz: Array | float, bandwidth: Array | float) -> tuple[Array, Array]:
    """(c1, c2) of the polynomial 1 + c1/z + c2/z² whose roots make one resonance."""
    # A resonance past the band's edge is held at the edge, and fades as it leaves.
    held = np.minimum(hertz, _HIGHEST_RESONANCE)
    radius = np.exp(-np.pi / RATE * (bandwidth + 2 * (hertz - held)))
    return -2 * radius * np.cos(2 * np.pi / RATE * held), radius**2


def _biquads(*coefficients: Array | float) -> Array:
    """(..., 5) from b0, b1, b2, a1 and a2."""
    biquads = np.empty((*np.broadcast(*coefficients).shape, 5))
    for n, coefficient in enumerate(coefficients):
        biquads[..., n] = coefficient
    return biquads


def _resonators(hertz: Array, bandwidth: Array) -> Array:
    # Near the band's edge a resonance meets its mirror image, and unless damped would whistle.
    a1, a2 = _resonance(hertz, bandwidth + 0.7 * np.maximum(hertz - 3200, 0))
    return _biquads(1 + a1 + a2, 0, 0, a1, a2)


def _friction_filter(hertz: Array) -> Array:
    a1, a2 = _resonance(hertz, 700)
    return _biquads(0.5, 0, -0.5, a1, a2)


def _nasal_filter(nose: float, nasality: Array) -> Array:
    """A pole and a zero that cancel while the nose is shut, and part as it opens."""
    b1, b2 = _resonance(nose * (1 + 0.35 * nasality), 200)
    a1, a2 = _resonance(nose, 200)
    gain = (1 + a1 + a2) / (1 + b1 + b2)
    return _biquads(gain, gain * b1, gain * b2, a1, a2)


def _bumps(rng: Generator, count: int, decibels: float) -> Array:
    """Broad peaks and dips at random frequencies, with gains of this standard deviation."""
    angle = 2 * np.pi / RATE * rng.uniform(300, 3600, count)
    width = rng.uniform(0.15, 0.4, count)
    gain = 10 ** (decibels * rng.normal(size=count) / 40)
    up, down, turn = width * gain, width / gain, -2 * np.cos(angle)
    return np.asarray(_biquads(1 + up, turn, 1 - up, turn, 1 - down) / (1 + down)[:, None])
