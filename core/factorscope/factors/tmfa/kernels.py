"""The two compiled loops of the TMFA. `sampling.py` and `model.py` prepare their inputs.

U utterances, T frames, C components, D features. A row of the 15 × 15 grid fills one 16-lane
vector; the sixteenth row and lane are padding.
"""

import numpy as np

from factorscope.arrays import Array
from factorscope.factors.vector_maths import NEGLIGIBLE, exp_of_gap, larger
from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import LANES, load, splat, store

POINTS = 15
REACH = 2.5


@kernel(fastmath={"contract"})
def search_grid(
    terms: Array,
    offsets: Array,
    curvatures: Array,
    bowls: Array,
    axis: Array,
    surfaces: Array,
    alignment: Array,
) -> None:
    """Eq. 21. log π_c p(x_t | y, c) = a + b₁y₁ + b₂y₂ − bowl_c(y), and `terms` (T, 3, C) has a, b.

    `bowls` (C, 16, 16) float32 is k₁y₁² + k₂y₂² + k₃y₁y₂ on the grid, for `curvatures` k (3, C).
    `surfaces` (U, 256) holds log p(y), and gains the frames' log-likelihoods. `alignment` (T,)
    receives each frame's best component at its utterance's best point.
    """
    components, cells = terms.shape[2], POINTS * LANES
    bounds, near = np.empty(components), np.empty(components, np.int64)
    rows = np.empty(components * LANES, np.float32)
    values = np.empty(components * cells, np.float32)
    peaks, sums = np.empty(cells, np.float32), np.empty(cells, np.float32)
    products, lanes = np.empty(cells), np.empty(LANES, np.float32)
    for j in range(LANES):
        lanes[j] = axis[j]
    ys, k1, k2, k3 = load(lanes, 0), curvatures[0], curvatures[1], curvatures[2]
    for u in range(len(offsets) - 1):
        surface, ceiling = surfaces[u], 1.0
        for cell in range(cells):
            products[cell] = 1.0
        for t in range(offsets[u], offsets[u + 1]):
            a, b1, b2 = terms[t, 0], terms[t, 1], terms[t, 2]
            top, highest = 0, a[0]
            for c in range(components):
                if a[c] > highest:
                    top, highest = c, a[c]
            # Skip components that are negligible beside the top one all over the grid.
            t1, t2, q1, q2, q3 = b1[top], b2[top], k1[top], k2[top], k3[top]
            for c in range(components):
                bend = max(q1 - k1[c], 0.0) + max(q2 - k2[c], 0.0) + abs(q3 - k3[c])
                bounds[c] = a[c] + REACH * (abs(b1[c] - t1) + abs(b2[c] - t2) + REACH * bend)
            count = 0
            for c in range(components):
                near[count] = c
                count += bounds[c] > highest - NEGLIGIBLE
            for cell in range(cells):
                peaks[cell], sums[cell] = -np.inf, 0.0
            for n in range(count):
                c = near[n]
                start = splat(np.float32(a[c] - highest))
                store(rows, n * LANES, start + splat(np.float32(b1[c])) * ys)
                across = splat(np.float32(b2[c])) * ys
                for i in range(POINTS):
                    value = splat(rows[n * LANES + i]) + across
                    value = value - load(bowls, (c * LANES + i) * LANES)
                    store(values, n * cells + i * LANES, value)
                    store(peaks, i * LANES, larger(value, load(peaks, i * LANES)))
            for n in range(count):
                for i in range(POINTS):
                    gap = load(values, n * cells + i * LANES) - load(peaks, i * LANES)
                    store(sums, i * LANES, load(sums, i * LANES) + exp_of_gap(gap))
            for cell in range(cells):
                surface[cell] += highest + peaks[cell]
                products[cell] *= sums[cell]
            # One logarithm serves as many frames as the product can hold.
            ceiling *= count
            if ceiling > 1e290 or t == offsets[u + 1] - 1:
                ceiling = 1.0
                for cell in range(cells):
                    surface[cell] += np.log(products[cell])
                    products[cell] = 1.0
        best = 0
        for cell in range(cells):
            if surface[cell] > surface[best]:
                best = cell
        y1, y2 = axis[best // LANES], axis[best % LANES]
        for t in range(offsets[u], offsets[u + 1]):
            a, b1, b2 = terms[t, 0], terms[t, 1], terms[t, 2]
            for c in range(components):
                bounds[c] = (
                    a[c] + y1 * (b1[c] - k1[c] * y1 - k3[c] * y2) + y2 * (b2[c] - k2[c] * y2)
                )
            top, highest = 0, bounds[0]
            for c in range(components):
                if bounds[c] > highest:
                    top, highest = c, bounds[c]
            alignment[t] = top


@kernel(fastmath={"reassoc", "contract"})
def collect(
    frames: Array,
    offsets: Array,
    alignment: Array,
    means: Array,
    inverse_scales: Array,
    counts: Array,
    first: Array,
) -> Array:
    """Add each frame to `counts` (U, C) and `first` (U, C, D); return (U,) squared distances."""
    distances = np.empty(len(offsets) - 1)
    for u in range(len(distances)):
        distance = 0.0
        for t in range(offsets[u], offsets[u + 1]):
            c = alignment[t]
            counts[u, c] += 1
            for d in range(frames.shape[1]):
                residual = (frames[t, d] - means[c, d]) * inverse_scales[c, d]
                first[u, c, d] += residual
                distance += residual * residual
        distances[u] = distance
    return distances
