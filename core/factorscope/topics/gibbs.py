"""Collapsed Gibbs sampling for LDA, with one chain in each of sixteen SIMD lanes.

A token of word w in document d takes topic k with probability proportional to

    (n_wk + β) · (n_dk + α) / (n_k + Vβ),

where the counts leave the token itself out. All chains read the same tokens in the same order, so
counts are laid out [word, topic, lane] and a draw is vertical vector arithmetic. The second factor
changes in two topics per token, and is kept up to date as `weights`.
"""

from typing import Any, NamedTuple

from numpy import arange, float32, int32, uint16, uint32, uint64

from factorscope.arrays import Array
from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import LANES, Lanes, convert, load, prefetch, splat, store, where

STRANDS = 5  # running sums kept at once, to hide the latency of each; topic k is in strand k % 5
STRIDE = STRANDS * LANES
_LANE_NUMBERS = arange(LANES, dtype=uint32)


class Chains(NamedTuple):
    """Sixteen chains' state. A *row* is flat [topic, lane], with topics padded to whole strands."""

    topics: int
    alphas: Array  # (lanes,) float32
    beta: Any  # float32
    beta_sum: Any  # float32: Vβ
    seeds: Array  # (lanes,) uint32
    word_counts: Array  # a row per word, uint16 or uint32: n_wk
    topic_counts: Array  # a row, int32: n_k
    document_counts: Array  # a row, int32: n_dk of the current document
    weights: Array  # a row, float32; zero in the padding
    sums: Array  # a row, float32: scratch
    assigned: Array  # flat [token, lane], uint16: each token's cell in a row, topic · 16 + lane


inlined = kernel(helper=True, forceinline=True, error_model="numpy")


def row_width(topics: int) -> int:
    return -(-topics // STRANDS) * STRIDE


@inlined
def random_numbers(chains: Chains, step: int) -> Lanes:
    """A number in [0, 1) per lane: a hash of the lane's seed and the step, so it has no history."""
    mixed = uint64(step) * uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> uint64(32))) * uint64(0xBF58476D1CE4E5B9)
    bits = load(chains.seeds, 0) ^ splat(uint32(mixed >> uint64(32)))
    bits = (bits ^ (bits >> splat(uint32(16)))) * splat(uint32(0x7FEB352D))
    bits = (bits ^ (bits >> splat(uint32(15)))) * splat(uint32(0x846CA68B))
    return convert(bits >> splat(uint32(8)), float32) * splat(float32(2.0**-24))


@inlined
def _add_topic(chains: Chains, row: int, at: int, running: Lanes) -> Lanes:
    word = convert(load(chains.word_counts, row + at), float32) + splat(chains.beta)
    running = running + word * load(chains.weights, at)
    store(chains.sums, at, running)
    return running


@inlined
def _draw(chains: Chains, row: int, next_row: int, uniform: Lanes) -> Lanes:
    """A topic per lane for the word at `row`: first its strand, then its place in the strand."""
    zero, sums = splat(float32(0)), chains.sums
    s0 = s1 = s2 = s3 = s4 = zero
    for at in range(0, len(sums), STRIDE):
        for line in range(0, STRIDE, 2 * LANES):
            prefetch(chains.word_counts, next_row + at + line)
        s0 = _add_topic(chains, row, at, s0)
        s1 = _add_topic(chains, row, at + LANES, s1)
        s2 = _add_topic(chains, row, at + 2 * LANES, s2)
        s3 = _add_topic(chains, row, at + 3 * LANES, s3)
        s4 = _add_topic(chains, row, at + 4 * LANES, s4)
    s1 = s0 + s1
    s2 = s1 + s2
    s3 = s2 + s3
    target = uniform * (s3 + s4)
    past0, past1, past2, past3 = s0 <= target, s1 <= target, s2 <= target, s3 <= target
    target = target - where(past3, s3, where(past2, s2, where(past1, s1, where(past0, s0, zero))))
    topic = where(past1, splat(uint32(2)), convert(past0, uint32))
    topic = where(past3, splat(uint32(4)), where(past2, splat(uint32(3)), topic))
    for at in range(0, len(sums) - STRIDE, STRIDE):
        running = where(past0, load(sums, at + LANES), load(sums, at))
        running = where(past1, load(sums, at + 2 * LANES), running)
        running = where(past2, load(sums, at + 3 * LANES), running)
        running = where(past3, load(sums, at + 4 * LANES), running)
        topic = where(running <= target, topic + splat(uint32(STRANDS)), topic)
    return topic


@inlined
def assign(chains: Chains, token: int, topics: Lanes) -> None:
    last = splat(uint32(chains.topics - 1))  # rounding can step into the padding
    cells = where(topics <= last, topics, last) * splat(uint32(LANES)) + load(_LANE_NUMBERS, 0)
    store(chains.assigned, token * LANES, convert(cells, uint16))


@inlined
def cell_of(chains: Chains, token: int, lane: int) -> Any:
    """Indices are unsigned throughout, which spares numba's test for negative ones."""
    return uint64(chains.assigned[uint64(token * LANES + lane)])


@inlined
def count_cell(chains: Chains, cell: int, lane: int, change: int, learning: bool) -> Any:
    """Change n_dk, and n_k if `learning`. Returns the cell's new weight."""
    in_document, in_corpus = int32(chains.document_counts[cell] + change), chains.topic_counts[cell]
    chains.document_counts[cell] = in_document
    if learning:
        in_corpus = int32(in_corpus + change)
        chains.topic_counts[cell] = in_corpus
    return (float32(in_document) + chains.alphas[lane]) / (float32(in_corpus) + chains.beta_sum)


@inlined
def _count(chains: Chains, words: Array, token: int, change: int, learning: bool) -> None:
    """Add a token to the counts, or take it out. Topics stay as they are unless `learning`."""
    row = uint64(words[uint64(token)] * len(chains.weights))
    for lane in range(LANES):
        cell = cell_of(chains, token, lane)
        chains.weights[cell] = count_cell(chains, cell, lane, change, learning)
        if learning:
            chains.word_counts[row + cell] += change


@inlined
def open_document(chains: Chains, first: int, stop: int) -> None:
    for at in range(0, len(chains.weights), LANES):
        store(chains.document_counts, at, splat(int32(0)))
    for token in range(first, stop):
        for lane in range(LANES):
            chains.document_counts[cell_of(chains, token, lane)] += 1
    for at in range(0, chains.topics * LANES, LANES):
        above = convert(load(chains.document_counts, at), float32) + load(chains.alphas, 0)
        below = convert(load(chains.topic_counts, at), float32) + splat(chains.beta_sum)
        store(chains.weights, at, above / below)


@inlined
def _resample(
    chains: Chains, words: Array, first: int, stop: int, step: int, learning: bool
) -> None:
    width = len(chains.weights)
    if first < stop:
        _count(chains, words, first, -1, learning)
    for token in range(first, stop):
        row = words[uint64(token)] * width
        next_row = words[uint64(min(token + 2, len(words) - 1))] * width
        assign(chains, token, _draw(chains, row, next_row, random_numbers(chains, step + token)))
        if token + 1 < stop:  # before this token is put back, since it need not wait for the draw
            _count(chains, words, token + 1, -1, learning)
        _count(chains, words, token, 1, learning)


@inlined
def add_document_counts(chains: Chains, document: int, out: Array) -> None:
    for at in range(0, len(chains.weights), LANES):
        to = document * len(chains.weights) + at
        store(out, to, load(out, to) + convert(load(chains.document_counts, at), float32))


@inlined
def assign_at_random(chains: Chains, tokens: int, step: int) -> None:
    for token in range(tokens):
        scaled = random_numbers(chains, step + token) * splat(float32(chains.topics))
        assign(chains, token, convert(scaled, uint32))


@kernel(error_model="numpy")
def train(chains: Chains, words: Array, starts: Array, sweep: int) -> None:
    """Resample the documents words[starts[d]:starts[d + 1]]. Sweep 0 assigns topics at random."""
    if sweep == 0:
        assign_at_random(chains, len(words), 0)
        for token in range(len(words)):
            _count(chains, words, token, 1, True)
        return
    for document in range(len(starts) - 1):
        first, stop = starts[document], starts[document + 1]
        open_document(chains, first, stop)
        _resample(chains, words, first, stop, sweep * len(words), True)


@kernel(error_model="numpy")
def infer(
    chains: Chains, words: Array, starts: Array, seeds: Array, sweeps: int, burn_in: int, out: Array
) -> None:
    """Sample each document alone under fixed topics, and sum its n_dk after the burn-in.

    `seeds` has a number per document, and `out` a float32 row.
    """
    for document in range(len(starts) - 1):
        own = words[starts[document] : starts[document + 1]]
        assign_at_random(chains, len(own), seeds[document])
        open_document(chains, 0, len(own))
        for sweep in range(1, sweeps + 1):
            _resample(chains, own, 0, len(own), seeds[document] + sweep * len(own), False)
            if sweep > burn_in:
                add_document_counts(chains, document, out)
