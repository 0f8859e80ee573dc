"""The sample loop of the synthesiser: a glottal source and noise, through moving filters."""

from factorscope.arrays import Array
from factorscope.runtime.kernels import kernel

BLOCK = 20  # samples for which the controls hold still

# Columns of `source`
PITCH, OPEN_SHARE, VOICING, ASPIRATION, FRICTION = range(5)
FRICTION_FILTER, FIRST_TRACT_FILTER = 0, 1


@kernel(fastmath=True, error_model="numpy")
def render(
    source: Array, filters: Array, tract_end: int, noise: Array, state: Array, out: Array
) -> None:
    """Fill `out` with speech.

    source   (blocks, 5); pitch is in cycles per sample
    filters  (blocks, filters, 5) biquads b0 b1 b2 a1 a2: the friction's resonance, then the vocal
             tract up to `tract_end`, then what all sound passes through on its way to the recorder
    noise    (samples,) white
    state    (filters, 4) zeros: each biquad's last two inputs and outputs
    """
    phase = last_flow = hiss = 0.0
    for n in range(len(out)):
        block = n // BLOCK
        phase += source[block, PITCH]
        if phase >= 1:
            phase -= 1
        # Air flows as t²(1 − t) while the glottis is open. The lips radiate its slope.
        opened = phase / source[block, OPEN_SHARE]
        flow = opened * opened * (1 - opened) if opened < 1 else 0.0
        pulse = (flow - last_flow) * source[block, OPEN_SHARE] / source[block, PITCH]
        last_flow = flow
        breath = noise[n] * (0.5 + 4 * flow)
        value = noise[n] * source[block, FRICTION]
        for k in range(len(state)):
            if k == FIRST_TRACT_FILTER:
                hiss = value
                value = pulse * source[block, VOICING] + breath * source[block, ASPIRATION]
            elif k == tract_end:
                value += hiss
            filtered = (
                filters[block, k, 0] * value
                + filters[block, k, 1] * state[k, 0]
                + filters[block, k, 2] * state[k, 1]
                - filters[block, k, 3] * state[k, 2]
                - filters[block, k, 4] * state[k, 3]
            )
            state[k, 1], state[k, 3] = state[k, 0], state[k, 2]
            state[k, 0], state[k, 2] = value, filtered
            value = filtered
        out[n] = value
