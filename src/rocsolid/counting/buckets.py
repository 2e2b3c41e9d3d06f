"""Rows are scattered as packed keys into buckets, each of which is small enough to sort inside the cache.

A piece is a range of one group's scores, and has two buckets. Writing to a hundred thousand buckets at once would miss
the cache on every row, so where there are many, rows go first to *partitions* of consecutive buckets.
"""

from typing import Literal, NamedTuple

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.counting.kernels import share_of
from rocsolid.counting.kernels.scatter import BucketRule, count_partitions, scatter, split_partition
from rocsolid.counting.keys import Order
from rocsolid.counting.splitter import MOST_PIECES, Splitter
from rocsolid.counting.tally import offsets
from rocsolid.inputs.sample import countable
from rocsolid.intrinsics import ONE

# Two or three write cursors for each of 2**8 partitions stay in L1. A row's bucket within its partition takes 16 bits.
_PARTITIONS_BITS, _WITHIN_PARTITION_BITS = 8, 16
# A piece this far above its share, and above the cache, is split again.
_OVERFULL, _FITS_CACHE = 8, 1 << 17
_AS_KEYS = Order(np.dtype(np.int64), "lower")


class Unsorted(NamedTuple):
    """The columns that the kernels sort. Groups are numbered from 0."""

    order: Order
    scores: Array
    is_positive: Flags
    groups: Ints | None = None
    carries: Literal["nothing", "numbers", "counts", "weights"] = "nothing"
    carried: Floats | None = None
    """Holds the counts or the weights, if the rows carry either."""


class Buckets(NamedTuple):
    """The scattered rows. `edges` bounds two buckets for each piece, and `group` is each piece's. No piece is empty."""

    packed_keys: Array
    payload: Floats | None
    edges: Ints
    group: Ints


def bucketed(rows: Unsorted) -> Buckets:
    """Moves each row to its bucket, as a packed key."""
    rows = rows._replace(scores=countable(rows.scores))
    packed_keys = np.empty(len(rows.scores), np.uint64)
    payload = None if rows.carries == "nothing" else np.empty(len(packed_keys))
    n_groups = 1 if rows.groups is None else int(rows.groups.max()) + 1
    edges = _scatter(rows, n_groups, packed_keys, payload)
    starts, n_pieces = edges[::2], len(edges) // 2
    if n_pieces == n_groups and (len(packed_keys) <= _FITS_CACHE or not len(_overfull(starts))):
        return Buckets(packed_keys, payload, edges, np.arange(n_groups))
    cuts = _cuts(packed_keys, payload, edges)
    piece = np.searchsorted(starts, cuts[:-1], side="right") - 1
    new_edges = np.empty(2 * len(cuts) - 1, np.int64)
    new_edges[::2], new_edges[1::2] = cuts, np.clip(edges[2 * piece + 1], cuts[:-1], cuts[1:])
    return Buckets(packed_keys, payload, new_edges, piece // (n_pieces // n_groups))


def _scatter(rows: Unsorted, n_groups: int, packed_keys: Array, payload: Floats | None) -> Ints:
    """Fills `packed_keys` and `payload` by bucket, and returns the buckets' edges.

    All groups have equally many buckets, some of which may be empty.
    """
    order, splitter = rows.order, Splitter.of(rows.order, rows.scores, n_groups)
    n_buckets = 2 * splitter.n_pieces * n_groups
    within_partition = None if n_groups <= MOST_PIECES else np.empty(len(packed_keys), np.uint16)
    partition_bits = (
        0 if within_partition is None else min((n_buckets - 1).bit_length() - _PARTITIONS_BITS, _WITHIN_PARTITION_BITS)
    )
    bits, shares = order.bits(rows.scores), threads.shares(len(packed_keys), least=_FITS_CACHE // 2)
    rule = BucketRule(order.magnitude, order.flip, *splitter, partition_bits)

    def count(share: slice) -> Ints:
        sizes = np.zeros(((n_buckets - 1) >> partition_bits) + 1, np.int64)
        count_partitions(bits[share], share_of(rows.groups, share), rule, sizes)
        return sizes

    def write(turn: int) -> None:
        share, cursors = shares[turn], sum(sizes[:turn], partitions[:-1]).copy()
        is_positive, groups, carried = (share_of(own, share) for own in (rows.is_positive, rows.groups, rows.carried))
        scatter(
            bits[share],
            is_positive,
            groups,
            carried,
            share.start,
            rule,
            cursors,
            packed_keys,
            payload,
            within_partition,
        )

    sizes = threads.spread(count, shares)
    partitions = offsets(sum(sizes[1:], sizes[0]))
    threads.spread(write, range(len(shares)))
    if within_partition is None:
        return partitions
    of_buckets = np.zeros((len(partitions) - 1, 1 << partition_bits), np.int64)

    def arrange(partition: int) -> None:
        own = slice(partitions[partition], partitions[partition + 1])
        split_partition(
            packed_keys[own], None if payload is None else payload[own], within_partition[own], of_buckets[partition]
        )

    threads.spread(arrange, range(len(of_buckets)))
    return offsets(of_buckets.ravel()[:n_buckets])


def _overfull(edges: Ints) -> Ints:
    return np.flatnonzero(edges[1:] - edges[:-1] > max(_OVERFULL * edges[-1] // MOST_PIECES, _FITS_CACHE))


def _cuts(packed_keys: Array, payload: Floats | None, edges: Ints) -> Ints:
    """Scatters each overfull bucket again, and returns the edges of the pieces that are not empty."""
    found = [edges[::2]]
    for bucket in _overfull(edges):
        own = slice(edges[bucket], edges[bucket + 1])
        own_keys, own_payload = packed_keys[own], None if payload is None else payload[own]
        if own_keys.max() - own_keys.min() > 1:
            inner = _scatter(_unpacked(own_keys, own_payload), 1, own_keys, own_payload)
            if np.diff(inner).max() < len(own_keys):
                found.append(own.start + _cuts(own_keys, own_payload, inner))
    return np.unique(np.concatenate(found))


def _unpacked(packed_keys: Array, payload: Floats | None) -> Unsorted:
    """Returns rows that scatter to these same packed keys and payload."""
    keys, is_positive = np.empty_like(packed_keys), np.empty(len(packed_keys), np.bool_)

    def unpack(share: slice) -> None:
        np.right_shift(packed_keys[share], ONE, out=keys[share])
        np.bitwise_and(packed_keys[share].astype(np.uint8), 1, out=is_positive[share].view(np.uint8))

    threads.spread(unpack, threads.shares(len(packed_keys)))
    return Unsorted(_AS_KEYS, keys.view(np.int64), is_positive, carried=None if payload is None else payload.copy())
