"""The sampler of `gibbs.py` for many topics, of which few hold any one word.

With weight_k = (n_dk + α) / (n_k + Vβ), a token's conditional is split in two, as in SparseLDA (Yao
et al. 2009):

    n_wk · weight_k    over the topics that hold the word, which are kept in a list;
    β · weight_k       over all topics. Few draws land here; sums over groups of topics find them.

The distribution is that of `gibbs.py`, but a random number gives another topic.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint16, uint32, uint64
from scipy import sparse

from factorscope.arrays import Array
from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import (
    LANES,
    Lanes,
    aligned_zeros,
    as_bits,
    convert,
    get_lane,
    load,
    lowest_bit,
    prefetch,
    splat,
    store,
    where,
    with_lane,
)
from factorscope.topics.gibbs import (
    Chains,
    add_document_counts,
    assign_at_random,
    cell_of,
    count_cell,
    inlined,
    open_document,
    random_numbers,
)

GROUP = 16  # topics


class Lists(NamedTuple):
    """Each word's topics, in slots. A slot whose count is zero is free, and adds nothing to a sum,
    so a lane's draws do not depend on how long the other lanes' lists are."""

    starts: Array  # (words + 1,): where each word's slots begin in the two arrays below
    stops: Array  # (words,): past the last slot that any lane uses
    cells: Array  # flat [slot, lane], uint16: as in `Chains.assigned`
    counts: Array  # flat [slot, lane], uint32: n_wk
    groups: Array  # flat [group, lane], float32: sums of `Chains.weights`
    slots: Array  # (lanes,) uint32: scratch


def empty_lists(slots: Array, topics: int) -> Lists:
    """With room for `slots` topics for each word."""
    starts = np.concatenate([[0], np.cumsum(slots)]) * LANES
    cells, counts = aligned_zeros(starts[-1], uint16), aligned_zeros(starts[-1], uint32)
    groups = aligned_zeros(-(-topics // GROUP) * LANES, float32)
    return Lists(starts, starts[:-1].copy(), cells, counts, groups, aligned_zeros(LANES, uint32))


def lists_of(word_counts: Any, topics: int) -> Lists:
    """From a (words, row) CSR matrix."""
    word_counts = word_counts.sorted_indices()
    words = np.repeat(np.arange(word_counts.shape[0]), np.diff(word_counts.indptr))
    owners = words * LANES + word_counts.indices % LANES
    lengths = np.bincount(owners, minlength=word_counts.shape[0] * LANES).reshape(-1, LANES)
    lists = empty_lists(lengths.max(axis=1), topics)
    lists.stops[:] = lists.starts[1:]
    places = _places(owners, (lists.starts[:-1, None] + np.arange(LANES)).ravel())
    lists.cells[places], lists.counts[places] = word_counts.indices, word_counts.data
    return lists


@kernel()
def _places(owners: Array, free: Array) -> Array:
    """Deal entries out to their owners' slots, the first of which are `free`."""
    places = np.empty_like(owners)
    for entry, owner in enumerate(owners):
        places[entry] = free[owner]
        free[owner] += LANES
    return places


def as_matrix(lists: Lists, lanes: int, width: int) -> Any:
    """The first lanes' counts as a (words, row) CSR matrix."""
    places = np.flatnonzero(lists.counts != 0)
    places = places[places % LANES < lanes]
    row_starts = np.searchsorted(places, lists.starts).astype(np.int32)
    parts = lists.counts[places], lists.cells[places].astype(np.int32), row_starts
    return sparse.csr_array(parts, shape=(len(lists.stops), width)).sorted_indices()


@inlined
def _slot_for(lists: Lists, word: int, cell: int, lane: int) -> int:
    """The slot that holds a cell, or else the first free one, which is given to it."""
    start, stop = lists.starts[word], lists.stops[word]
    free = holding = stop
    for at in range(stop - LANES, start - 1, -LANES):
        count = lists.counts[uint64(at + lane)]
        free = at if count == 0 else free
        holding = at if (count != 0) & (lists.cells[uint64(at + lane)] == cell) else holding
    slot = free if holding == stop else holding
    lists.cells[uint64(slot + lane)] = cell
    lists.stops[word] = max(stop, slot + LANES)
    return int(slot)


@inlined
def _close_gaps(lists: Lists) -> None:
    """Move each lane's topics to the front of their lists, which shrink as the chains settle."""
    for word in range(len(lists.stops)):
        start, stop = lists.starts[word], lists.stops[word]
        lists.stops[word] = start
        for lane in range(LANES):
            to = start
            for at in range(start, stop, LANES):
                old, new = uint64(at + lane), uint64(to + lane)
                count, lists.counts[old] = lists.counts[old], 0
                lists.cells[new], lists.counts[new] = lists.cells[old], count
                to += LANES * (count != 0)
            lists.stops[word] = max(lists.stops[word], to)


@inlined
def _count(chains: Chains, lists: Lists, token: int, change: int, learning: bool) -> None:
    for lane in range(LANES):
        cell = cell_of(chains, token, lane)
        weight = count_cell(chains, cell, lane, change, learning)
        group = cell // uint64(GROUP * LANES) * uint64(LANES) + uint64(lane)
        lists.groups[group] += weight - chains.weights[cell]
        chains.weights[cell] = weight


@inlined
def _sum_groups(chains: Chains, lists: Lists) -> None:
    for first in range(0, chains.topics, GROUP):
        total = splat(float32(0))
        for topic in range(first, min(first + GROUP, chains.topics)):
            total = total + load(chains.weights, topic * LANES)
        store(lists.groups, first // GROUP * LANES, total)


@inlined
def _find_groups(lists: Lists, target: Lanes) -> tuple[Lanes, Lanes]:
    """The first topic of the group in which the weights' sum passes `target`, and what is left."""
    firsts, rest = splat(uint32(0)), target
    for at in range(0, len(lists.groups) - LANES, LANES):
        target = target - load(lists.groups, at)
        beyond = splat(float32(0)) <= target
        firsts = where(beyond, firsts + splat(uint32(GROUP)), firsts)
        rest = where(beyond, target, rest)
    return firsts, rest


@inlined
def _find_in_group(chains: Chains, first: int, rest: Any, lane: int) -> int:
    """The cell at which it does so."""
    passed, last = 0, chains.topics - 1
    for step in range(GROUP - 1):
        rest -= chains.weights[uint64(min(first + step, last) * LANES + lane)]
        passed += rest >= 0
    return min(first + passed, last) * LANES + lane


@inlined
def _sum_list(chains: Chains, lists: Lists, word: int, token: int, learning: bool) -> Lanes:
    """Σ n_wk · weight_k, with the token taken out of n_wk if `learning`.

    `chains.sums` gets the sum before each slot.
    """
    start, own = lists.starts[word], load(chains.assigned, token * LANES)
    total = weights = splat(float32(0))
    for at in range(start, lists.stops[word], LANES):
        counts = load(lists.counts, at)
        if learning:
            fewer = counts - convert(splat(uint32(1)) <= counts, uint32)  # a free slot stays free
            counts = where(load(lists.cells, at) == own, fewer, counts)
            store(lists.counts, at, counts)
        for lane in range(LANES):
            cell = uint64(lists.cells[uint64(at + lane)])
            weights = with_lane(weights, chains.weights[cell], lane)
        store(chains.sums, at - start, total)
        total = total + convert(counts, float32) * weights
    return total


@inlined
def _draw(chains: Chains, lists: Lists, word: Any, token: int, step: int, learning: bool) -> None:
    """Assign the token anew and, if `learning`, move it in n_wk."""
    smoothing = zero = splat(float32(0))
    for at in range(0, len(lists.groups), LANES):
        smoothing = smoothing + load(lists.groups, at)
    smoothing = where(smoothing <= zero, zero, smoothing)  # only rounding is negative
    listed = _sum_list(chains, lists, word, token, learning)
    target = random_numbers(chains, step + token) * (listed + smoothing * splat(chains.beta))

    start, cells, slots = lists.starts[word], splat(uint16(0)), splat(uint32(0))
    for at in range(start, lists.stops[word], LANES):
        reached = load(chains.sums, at - start) <= target
        cells = where(reached, load(lists.cells, at), cells)
        slots = where(reached, splat(uint32(at - start)), slots)
    store(chains.assigned, token * LANES, cells)
    store(lists.slots, 0, slots)

    lanes = as_bits(listed <= target)  # those that land in the smoothing term
    firsts, rest = _find_groups(lists, (target - listed) / splat(chains.beta))
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        cell = _find_in_group(chains, get_lane(firsts, lane), get_lane(rest, lane), lane)
        chains.assigned[uint64(token * LANES + lane)] = cell
        if learning:
            lists.slots[lane] = _slot_for(lists, word, cell, lane) - start
    if learning:
        for lane in range(LANES):
            lists.counts[uint64(start + lists.slots[lane] + lane)] += 1


@inlined
def _resample(
    chains: Chains, lists: Lists, words: Array, first: int, stop: int, step: int, learning: bool
) -> None:
    _sum_groups(chains, lists)  # afresh, so that rounding does not build up
    if first < stop:
        _count(chains, lists, first, -1, learning)
    for token in range(first, stop):
        word, coming = (
            uint64(words[uint64(token)]),
            uint64(words[uint64(min(token + 2, len(words) - 1))]),
        )
        for at in range(lists.starts[coming], lists.starts[coming] + 8 * LANES, LANES):
            prefetch(lists.cells, at)
            prefetch(lists.counts, at)
        _draw(chains, lists, word, token, step, learning)
        if token + 1 < stop:
            _count(chains, lists, token + 1, -1, learning)
        _count(chains, lists, token, 1, learning)


@kernel(error_model="numpy")
def train(chains: Chains, lists: Lists, words: Array, starts: Array, sweep: int) -> None:
    """As `gibbs.train`, with n_wk in `lists`."""
    if sweep == 0:
        assign_at_random(chains, len(words), 0)
        for token, word in enumerate(words):
            for lane in range(LANES):
                cell = cell_of(chains, token, lane)
                lists.counts[_slot_for(lists, word, cell, lane) + lane] += 1
                chains.topic_counts[cell] += 1
        return
    for document in range(len(starts) - 1):
        first, stop = starts[document], starts[document + 1]
        if first == 0 < stop and sweep % 4 == 2:
            _close_gaps(lists)
        open_document(chains, first, stop)
        _resample(chains, lists, words, first, stop, sweep * len(words), True)


@kernel(error_model="numpy")
def infer(
    chains: Chains,
    lists: Lists,
    words: Array,
    starts: Array,
    seeds: Array,
    sweeps: int,
    burn_in: int,
    out: Array,
) -> None:
    """As `gibbs.infer`, with n_wk in `lists`."""
    for document in range(len(starts) - 1):
        own = words[starts[document] : starts[document + 1]]
        assign_at_random(chains, len(own), seeds[document])
        open_document(chains, 0, len(own))
        for sweep in range(1, sweeps + 1):
            _resample(chains, lists, own, 0, len(own), seeds[document] + sweep * len(own), False)
            if sweep > burn_in:
                add_document_counts(chains, document, out)
