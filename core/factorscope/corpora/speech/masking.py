"""A take's frames as they would be under a steady white noise, worked out from the frames alone.

What a noise would hide is then gone from a clean take too, so the two can be compared.
"""

from functools import cache

import numpy as np
from scipy.fft import dct

from factorscope.arrays import Array
from factorscope.corpora.speech.front_end import TOP_BAND, FrontEnd, with_derivatives

NOISE = 10**-1.6  # the noise's energy over that of the take's loudest frames: −16 dB
_LOUDEST = 8  # frames
_LOWEST_HZ, _PRE_EMPHASIS, _LIFTER = 20, 0.97, 22  # Kaldi's defaults


def masked(frames: Array, front_end: FrontEnd) -> Array:
    """The frames that still stand out, with the same features."""
    basis, lifter, emphasis, widths = _bands(front_end)
    energy = np.exp(frames[:, 0] - np.sort(frames[:, 0])[-_LOUDEST:].mean())
    # The cepstra give a spectrum's shape, and the energy, taken before pre-emphasis, its level.
    power = np.exp(frames[:, 1 : front_end.cepstra + 1] / lifter @ basis) / emphasis
    power *= (energy / power.sum(axis=1))[:, None]
    cepstra = np.log((power + NOISE * widths) * emphasis) @ basis.T * lifter
    statics = np.column_stack([np.log(energy + NOISE), cepstra]).astype(np.float32)
    audible: Array = with_derivatives(statics)[energy > 2 * NOISE]
    return audible


@cache
def _bands(front_end: FrontEnd) -> tuple[Array, Array, Array, Array]:
    """The (cepstra, bands) DCT and its lifter; each band's gain, and its share of white noise."""
    ends = 700 + np.array([_LOWEST_HZ, TOP_BAND * front_end.rate])
    edges = np.geomspace(ends[0], ends[1], front_end.mel_bands + 2) - 700  # even steps in mel
    orders, widths = np.arange(1, front_end.cepstra + 1), edges[2:] - edges[:-2]
    return (
        dct(np.eye(front_end.mel_bands), norm="ortho", axis=0)[orders],
        1 + _LIFTER / 2 * np.sin(np.pi * orders / _LIFTER),
        np.abs(1 - _PRE_EMPHASIS * np.exp(-2j * np.pi * edges[1:-1] / front_end.rate)) ** 2,
        widths / widths.sum(),
    )
