"""Rows as words in the buckets of their pieces, each of which is small enough to sort inside the cache.

A piece is a range of one group's scores. Writing to a hundred thousand buckets at once would miss the cache on every
row, so where there are many, rows go first to *shelves* of consecutive buckets.
"""

from typing import Literal, NamedTuple

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.counting.kernels import share_of
from rocsolid.counting.kernels.scatter import count_shelves, scatter, unshelve
from rocsolid.counting.keys import Order
from rocsolid.counting.splitter import MOST_PIECES, Splitter
from rocsolid.counting.tally import offsets
from rocsolid.inputs.sample import countable
from rocsolid.intrinsics import ONE

# Two or three write cursors for each of 2**8 shelves stay in L1. A row's bucket within its shelf takes 16 bits.
_SHELVES_BITS, _ON_SHELF_BITS = 8, 16
# A piece this far above its share, and above the cache, is split again.
_OVERFULL, _FITS_CACHE = 8, 1 << 17
_AS_KEYS = Order(np.dtype(np.int64), "lower")


class Unsorted(NamedTuple):
    """What the kernels sort. Groups count from 0."""

    order: Order
    scores: Array
    is_positive: Flags
    groups: Ints | None = None
    carries: Literal["nothing", "numbers", "counts", "weights"] = "nothing"
    carried: Floats | None = None
    """The counts or the weights."""


class Buckets(NamedTuple):
    """Words and their payload, the edges of two buckets a piece, and each piece's group. No piece is empty."""

    words: Array
    payload: Floats | None
    edges: Ints
    group: Ints


def bucketed(rows: Unsorted) -> Buckets:
    """Moves each row to its bucket."""
    rows = rows._replace(scores=countable(rows.scores))
    words = np.empty(len(rows.scores), np.uint64)
    payload = None if rows.carries == "nothing" else np.empty(len(words))
    n_groups = 1 if rows.groups is None else int(rows.groups.max()) + 1
    edges = _scatter(rows, n_groups, words, payload)
    starts, n_pieces = edges[::2], len(edges) // 2
    if n_pieces == n_groups and (len(words) <= _FITS_CACHE or not len(_overfull(starts))):
        return Buckets(words, payload, edges, np.arange(n_groups))
    cuts = _cuts(words, payload, edges)
    piece = np.searchsorted(starts, cuts[:-1], side="right") - 1
    new_edges = np.empty(2 * len(cuts) - 1, np.int64)
    new_edges[::2], new_edges[1::2] = cuts, np.clip(edges[2 * piece + 1], cuts[:-1], cuts[1:])
    return Buckets(words, payload, new_edges, piece // (n_pieces // n_groups))


def _scatter(rows: Unsorted, n_groups: int, words: Array, payload: Floats | None) -> Ints:
    """Fills `words` and `payload` by bucket, and gives the buckets' edges. Every group has as many, empty or not."""
    order, splitter = rows.order, Splitter.of(rows.order, rows.scores, n_groups)
    n_buckets = 2 * splitter.n_pieces * n_groups
    on_shelf = None if n_groups <= MOST_PIECES else np.empty(len(words), np.uint16)
    shelf_bits = 0 if on_shelf is None else min((n_buckets - 1).bit_length() - _SHELVES_BITS, _ON_SHELF_BITS)
    bits, shares = order.bits(rows.scores), threads.shares(len(words), least=_FITS_CACHE // 2)
    rules = [
        (bits[own], order.magnitude, order.flip, *splitter, share_of(rows.groups, own), shelf_bits) for own in shares
    ]

    def count(turn: int) -> Ints:
        sizes = np.zeros(((n_buckets - 1) >> shelf_bits) + 1, np.int64)
        count_shelves(*rules[turn], sizes)
        return sizes

    def write(turn: int) -> None:
        share = shares[turn]
        columns = share_of(rows.is_positive, share), share_of(rows.carried, share), share.start
        scatter(*rules[turn], *columns, sum(sizes[:turn], shelves[:-1]).copy(), words, payload, on_shelf)

    sizes = threads.spread(count, range(len(shares)))
    shelves = offsets(sum(sizes[1:], sizes[0]))
    threads.spread(write, range(len(shares)))
    if on_shelf is None:
        return shelves
    of_buckets = np.zeros((len(shelves) - 1, 1 << shelf_bits), np.int64)

    def arrange(shelf: int) -> None:
        own = slice(shelves[shelf], shelves[shelf + 1])
        unshelve(words[own], None if payload is None else payload[own], on_shelf[own], of_buckets[shelf])

    threads.spread(arrange, range(len(of_buckets)))
    return offsets(of_buckets.ravel()[:n_buckets])


def _overfull(edges: Ints) -> Ints:
    return np.flatnonzero(edges[1:] - edges[:-1] > max(_OVERFULL * edges[-1] // MOST_PIECES, _FITS_CACHE))


def _cuts(words: Array, payload: Floats | None, edges: Ints) -> Ints:
    """Where the pieces that are not empty start and end, after scattering again each bucket that holds a pile."""
    found = [edges[::2]]
    for bucket in _overfull(edges):
        own = slice(edges[bucket], edges[bucket + 1])
        own_words, own_payload = words[own], None if payload is None else payload[own]
        if own_words.max() - own_words.min() > 1:
            inner = _scatter(_unpacked(own_words, own_payload), 1, own_words, own_payload)
            if np.diff(inner).max() < len(own_words):
                found.append(own.start + _cuts(own_words, own_payload, inner))
    return np.unique(np.concatenate(found))


def _unpacked(words: Array, payload: Floats | None) -> Unsorted:
    """Rows that scatter to these same words and payload."""
    keys, is_positive = np.empty_like(words), np.empty(len(words), np.bool_)

    def unpack(share: slice) -> None:
        np.right_shift(words[share], ONE, out=keys[share])
        np.bitwise_and(words[share].astype(np.uint8), 1, out=is_positive[share].view(np.uint8))

    threads.spread(unpack, threads.shares(len(words)))
    return Unsorted(_AS_KEYS, keys.view(np.int64), is_positive, carried=None if payload is None else payload.copy())
