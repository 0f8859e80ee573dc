"""Seeded, stratified splits that keep related documents on one side."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse

from factorscope.arrays import Array

Shares = tuple[float, float, float]  # of train, dev and test


def linked_units(*keys: Sequence[Hashable]) -> Array:
    """(documents,) one number for all that a chain of equal keys links. Empty keys link none."""
    from scipy.sparse.csgraph import connected_components

    size = len(keys[0])
    firsts = []
    for column in keys:
        seen: dict[Hashable, int] = {}
        firsts += [seen.setdefault(key, row) if key else row for row, key in enumerate(column)]
    rows = np.tile(np.arange(size), len(keys))
    links = sparse.coo_array((np.ones(len(rows)), (rows, firsts)), shape=(size, size))
    units: Array = connected_components(links, directed=False)[1]
    return units


def stratified_split(labels: Array, units: Array, shares: Shares, seed: int) -> Array:
    """(documents,) indices into SPLITS. A unit is never divided, and every theme reaches train.

    Units go, largest first, to the side that has the least of its share of their themes.
    """
    members: dict[int, Counter[int]] = defaultdict(Counter)
    for unit, label in zip(units.tolist(), labels.tolist(), strict=True):
        members[unit][label] += 1
    draw = random.Random(seed).random  # the one method whose stream Python keeps across versions
    totals = np.bincount(labels).tolist()
    held = [[0] * len(totals) for _ in shares]
    sides = [side for side in (0, 2, 1) if shares[side]]  # ties go to train, then test
    side_of = {}
    for unit in sorted(members, key=lambda unit: (-members[unit].total(), draw())):
        counts = members[unit].items()
        fill = [sum(n * held[s][t] / totals[t] for t, n in counts) / shares[s] for s in sides]
        side = sides[fill.index(min(fill))] if all(held[0][t] for t, _ in counts) else 0
        for theme, count in counts:
            held[side][theme] += count
        side_of[unit] = side
    return np.array([side_of[unit] for unit in units.tolist()])
