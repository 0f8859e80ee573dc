"""Many mean-adapted mixtures on the same frames: the product and the log-sum-exp in one pass.

M speakers, C components, D features, T frames. A step works on 4 components and 32 frames, which
fills the processor's registers, so C and T are multiples of those.
"""

import numpy as np

from factorscope.arrays import Array
from factorscope.factors.vector_maths import exp_of_gap, larger
from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import LANES, load, splat, store

COMPONENT_STEP = 4
FRAME_STEP = 2 * LANES


@kernel()
def sum_components(weights: Array, inputs: Array, shared: Array, peaks: Array, sums: Array) -> None:
    """log Σ_c exp(`shared` + `weights` @ `inputs`), as `peaks` + log `sums`, both (M, T).

    `weights` is (M, C, D). `inputs` (T/32, D, 32) and `shared` (T/32, C, 32) come tile by tile.
    """
    speakers, components, features = weights.shape
    terms, flat = np.empty(components * FRAME_STEP, np.float32), weights.reshape(-1)
    for tile in range(len(inputs)):
        x, base = inputs[tile], shared[tile]
        for speaker in range(speakers):
            for c in range(0, components, COMPONENT_STEP):
                at, row = c * FRAME_STEP, (speaker * components + c) * features
                a0, a1 = load(base, at), load(base, at + 16)
                b0, b1 = load(base, at + 32), load(base, at + 48)
                c0, c1 = load(base, at + 64), load(base, at + 80)
                d0, d1 = load(base, at + 96), load(base, at + 112)
                for d in range(features):
                    x0, x1 = load(x, d * FRAME_STEP), load(x, d * FRAME_STEP + 16)
                    w = splat(flat[np.uintp(row + d)])
                    a0, a1 = a0 + w * x0, a1 + w * x1
                    w = splat(flat[np.uintp(row + features + d)])
                    b0, b1 = b0 + w * x0, b1 + w * x1
                    w = splat(flat[np.uintp(row + 2 * features + d)])
                    c0, c1 = c0 + w * x0, c1 + w * x1
                    w = splat(flat[np.uintp(row + 3 * features + d)])
                    d0, d1 = d0 + w * x0, d1 + w * x1
                for n, vector in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
                    store(terms, at + n * LANES, vector)
            left, right = load(terms, 0), load(terms, LANES)
            for at in range(0, len(terms), FRAME_STEP):
                left, right = larger(left, load(terms, at)), larger(right, load(terms, at + LANES))
            first = second = splat(np.float32(0))
            for at in range(0, len(terms), FRAME_STEP):
                first = first + exp_of_gap(load(terms, at) - left)
                second = second + exp_of_gap(load(terms, at + LANES) - right)
            at = speaker * peaks.shape[1] + tile * FRAME_STEP
            store(peaks, at, left)
            store(peaks, at + LANES, right)
            store(sums, at, first)
            store(sums, at + LANES, second)
