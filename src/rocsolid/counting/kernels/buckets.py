"""Rows are scattered as packed keys into buckets, each of which is small enough to sort inside the cache.

A piece is a range of one group's scores, and has two buckets. Writing to a hundred thousand buckets at once would miss
the cache on every row, so where there are many, rows go first to *partitions* of consecutive buckets.
"""

from itertools import pairwise

import numpy as np

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.kernels import share_of
from rocsolid.counting.kernels.scatter import BucketRule, count_runs, scatter, split_partition
from rocsolid.counting.kernels.sort import sort_pieces
from rocsolid.counting.kernels.splitter import COARSENESS_BITS, MOST_PIECES, Splitter, layout_of
from rocsolid.counting.keys import Order
from rocsolid.counting.packed import Packed, Unsorted
from rocsolid.counting.sort import Sorted
from rocsolid.counting.tally import cut_into_blocks, distinct, offsets
from rocsolid.inputs.sample import countable
from rocsolid.runtime import threads

# Two or three write cursors for each partition stay in L1. A row's bucket within its partition takes 16 bits.
_PARTITIONS, _WITHIN_PARTITION_BITS = 256, 16
# Up to this many buckets are written at once. More are counted in at most so many runs, of which partitions are made.
_MOST_BUCKETS, _MOST_COUNTED = 4 * MOST_PIECES, 1 << 15
# A piece this far above its share, and above the cache, is split again.
_OVERFULL, _FITS_CACHE = 8, 1 << 17
# So many tasks keep the threads evenly busy. Each costs a call and its working arrays.
_TASKS_PER_THREAD = 16


def sort_rows(rows: Unsorted) -> Sorted:
    """Does `sort.sort_rows` by a scatter and then a sort of each bucket."""
    packed, group = bucketed(rows)
    n_entries, sums = np.zeros(len(group), np.int64), np.zeros((len(group), 1 if rows.carried is None else 3, 2))

    def sort(ends: tuple[int, int]) -> None:
        own = slice(*ends)
        sort_pieces(*packed.of(own), n_entries[own], sums[own])

    *starts, end = cut_into_blocks(packed.edges[::2]).tolist()
    step = max(len(starts) // (_TASKS_PER_THREAD * threads.available()), 1)
    threads.parallel_map(sort, list(pairwise([*starts[::step], end])))
    return packed, group, n_entries, sums


def bucketed(rows: Unsorted) -> tuple[Packed, Ints]:
    """Moves each row to its bucket, as a packed key. Also returns the group of each piece, none of which is empty."""
    rows = rows._replace(scores=countable(rows.scores))
    packed_keys, payload = rows.room()
    edges, first_buckets = _scatter(rows, packed_keys, payload)
    packed, n_groups = Packed(packed_keys, payload, edges), len(first_buckets) - 1
    if len(edges) // 2 == n_groups and (len(packed_keys) <= _FITS_CACHE or not len(_overfull(edges))):
        return packed, np.arange(n_groups)
    packed, within = packed.cut_at(_cuts(packed_keys, payload, edges))
    return packed, np.arange(n_groups).repeat(np.diff(first_buckets) >> 1).take(within)


def _scatter(rows: Unsorted, packed_keys: Array, payload: Floats | None) -> tuple[Ints, Ints]:
    """Fills `packed_keys` and `payload` by bucket. Returns the buckets' edges, and each group's first bucket.

    Some buckets may be empty.
    """
    order, splitter = rows.order, Splitter.of(rows.order, rows.scores)
    if rows.groups is None:
        layout = np.array([0, 2 * splitter.n_pieces << COARSENESS_BITS])
    else:
        layout = layout_of(rows.groups, splitter.n_pieces)
    first_buckets = layout >> COARSENESS_BITS
    n_buckets = int(first_buckets[-1])
    n_counted = n_buckets if n_buckets <= _MOST_BUCKETS else min(n_buckets, _MOST_COUNTED)
    run_bits = min(((n_buckets - 1) // n_counted).bit_length(), _WITHIN_PARTITION_BITS)
    bits, shares = order.bits(rows.scores), threads.shares(len(packed_keys), least=_FITS_CACHE // 2)
    rule = BucketRule(order.magnitude, order.flip, *splitter, layout, run_bits)

    def count(share: slice) -> Ints:
        sizes = np.zeros(((n_buckets - 1) >> run_bits) + 1, np.int64)
        count_runs(bits[share], share_of(rows.groups, share), rule, sizes)
        return sizes

    sizes = threads.parallel_map(count, shares)
    starts, of_runs, low_bits = offsets(sum(sizes[1:], sizes[0])), splitter.table, None
    if n_buckets > _MOST_BUCKETS:
        first_runs = _first_runs(starts, run_bits)
        of_runs = np.arange(len(first_runs) - 1, dtype=np.uint16).repeat(np.diff(first_runs))
        low_bits = np.empty(len(packed_keys), np.uint16)
        starts, sizes = starts[first_runs], [np.add.reduceat(own, first_runs[:-1]) for own in sizes]

    def write(turn: int) -> None:
        share, cursors = shares[turn], sum(sizes[:turn], starts[:-1]).copy()
        is_positive, groups, carried = (share_of(own, share) for own in (rows.is_positive, rows.groups, rows.carried))
        columns = bits[share], is_positive, groups, carried
        scatter(*columns, share.start, rule, cursors, packed_keys, payload, of_runs, low_bits)

    threads.parallel_map(write, range(len(shares)))
    if low_bits is None:
        return starts, first_buckets
    of_buckets, firsts = np.zeros(n_buckets, np.int64), (first_runs << run_bits).tolist()

    def arrange(index: int) -> None:
        own, buckets = slice(*starts[index : index + 2]), of_buckets[firsts[index] : firsts[index + 1]]
        own_payload = None if payload is None else payload[own]
        split_partition(packed_keys[own], own_payload, low_bits[own], firsts[index], buckets)

    threads.parallel_map(arrange, range(len(starts) - 1))
    return offsets(of_buckets), first_buckets


def _first_runs(starts: Ints, run_bits: int) -> Ints:
    """Returns the first run of buckets of each partition, then their number. Each has about as many rows."""
    n_runs = len(starts) - 1
    even = starts.searchsorted(np.arange(_PARTITIONS) * starts[-1] // _PARTITIONS)
    return distinct(np.concatenate([even, np.arange(0, n_runs, 1 << _WITHIN_PARTITION_BITS - run_bits), [n_runs]]))


def _overfull(edges: Ints) -> Ints:
    return np.flatnonzero(edges[1:] - edges[:-1] > max(_OVERFULL * edges[-1] // MOST_PIECES, _FITS_CACHE))


def _cuts(packed_keys: Array, payload: Floats | None, edges: Ints) -> Ints:
    """Scatters each overfull bucket again, and returns the edges of the pieces that are not empty."""
    found = [edges[::2]]
    for bucket in _overfull(edges):
        own = slice(edges[bucket], edges[bucket + 1])
        own_keys, own_payload = packed_keys[own], None if payload is None else payload[own]
        if own_keys.max() - own_keys.min() > 1:
            inner = _scatter(_unpacked(own_keys, own_payload), own_keys, own_payload)[0]
            if np.diff(inner).max() < len(own_keys):
                found.append(own.start + _cuts(own_keys, own_payload, inner))
    return distinct(np.concatenate(found))


def _unpacked(packed_keys: Array, payload: Floats | None) -> Unsorted:
    """Returns rows that scatter to these same packed keys and payload."""
    keys, is_positive = np.empty_like(packed_keys), np.empty(len(packed_keys), np.bool_)

    def unpack(share: slice) -> None:
        np.right_shift(packed_keys[share], 1, out=keys[share])
        np.bitwise_and(packed_keys[share].astype(np.uint8), 1, out=is_positive[share].view(np.uint8))

    threads.parallel_map(unpack, threads.shares(len(packed_keys)))
    order = Order(np.dtype(f"i{keys.itemsize}"), "lower")
    return Unsorted(order, keys.view(order.dtype), is_positive, carried=None if payload is None else payload.copy())
