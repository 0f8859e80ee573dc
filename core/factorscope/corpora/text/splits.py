"""Seeded, stratified splits that keep related documents on one side."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import NO_LABEL

HELD_OUT_SHARE = 0.2  # of dev and of test, where we draw them
FOLDS = 5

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


def _members(labels: Array, units: Array) -> dict[int, Counter[int]]:
    """Each unit's labelled documents, counted by theme."""
    members: dict[int, Counter[int]] = defaultdict(Counter)
    for unit, label in zip(units.tolist(), labels.tolist(), strict=True):
        if label != NO_LABEL:
            members[unit][label] += 1
    return members


def stratified_split(labels: Array, units: Array, shares: Shares, seed: int) -> Array:
    """(documents,) indices into SPLITS. A unit is never divided, and every theme reaches train.

    Units go, largest first, to the side that has the least of its share of their themes.
    Those with no label stay in train, and move no other.
    """
    members = _members(labels, units)
    draw = random.Random(seed).random  # the one method whose stream Python keeps across versions
    totals = np.bincount(labels[labels != NO_LABEL]).tolist()
    held = [[0] * len(totals) for _ in shares]
    sides = [side for side in (0, 2, 1) if shares[side]]  # ties go to train, then test
    side_of = {}
    for unit in sorted(members, key=lambda unit: (-members[unit].total(), draw())):
        counts = members[unit].items()
        if all(held[0][theme] for theme, _ in counts):
            fill = [sum(n * held[s][t] / totals[t] for t, n in counts) / shares[s] for s in sides]
            side = sides[fill.index(min(fill))]
        else:
            side = 0  # train still lacks one of the unit's themes
        for theme, count in counts:
            held[side][theme] += count
        side_of[unit] = side
    return np.array([side_of.get(unit, 0) for unit in units.tolist()])


def _shuffled(labels: Array, units: Array, seed: int) -> list[tuple[int, Counter[int]]]:
    """The labelled units and their members, in an order that no label changes."""
    draw = random.Random(seed).random
    places = {unit: draw() for unit in dict.fromkeys(units.tolist())}
    return sorted(_members(labels, units).items(), key=lambda member: places[member[0]])


def dealt_folds(labels: Array, units: Array, seed: int) -> Array:
    """(documents,) folds. Each unit goes to the one with the least of its themes, then of all."""
    held: list[Counter[int]] = [Counter() for _ in range(FOLDS)]
    fold_of = {}
    for unit, counts in _shuffled(labels, units, seed):
        loads = [(sum(fold[t] * n for t, n in counts.items()), fold.total()) for fold in held]
        fold_of[unit] = loads.index(min(loads))
        held[fold_of[unit]].update(counts)
    return np.array([fold_of[unit] for unit in units.tolist()], int)
