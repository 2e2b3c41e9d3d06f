"""NumPy sorts packed keys on all cores, to the same result as the kernels' own sort."""

from _thread import allocate_lock
from collections.abc import Callable
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.entries import totals_of
from rocsolid.counting.packed import Packed, Unsorted
from rocsolid.counting.tally import BLOCK_SIZE, cut_into_blocks, distinct
from rocsolid.inputs.distinct import extremes
from rocsolid.runtime import threads

Sorted: TypeAlias = tuple[Packed, Ints, Ints, Floats]
"""The sorted rows, then each piece's group, its number of distinct scores, and its sums by class.

The sums are of the rows and, where those carry counts or weights, of these and of their squares.
"""

# Threads that pass over fewer rows at a time spend much of it in handing each other the GIL.
_AT_ONCE = 2 * BLOCK_SIZE

# Until it has freed a large block, glibc returns each temporary array to the system, and faults in the next anew.
# The second block comes from the heap, and is the least for which NumPy asks for huge pages. A virtual machine can be
# slow to supply more of them. Neither block is ever touched.
np.empty(31 << 20, np.uint8)
np.empty(4 << 20, np.uint8)


@with_kernel("buckets", lambda rows: rows.job, saves_ns=5, compiles_in=4)
def sort_rows(rows: Unsorted) -> Sorted:
    """Sorts rows by group and score, into pieces that fit the cache unless they hold a long tie."""
    packed = _sorted_alone(rows) if rows.groups is None and rows.carries == "nothing" else _sorted_by_number(rows)
    group = np.arange(len(packed.edges) // 2)
    if len(rows.scores) > BLOCK_SIZE:
        packed, group = packed.cut_at(_piece_starts(packed))
    summed = packed._replace(payload=None) if rows.carried is None else packed
    blocks = list(pairwise(cut_into_blocks(packed.edges[::2]).tolist()))
    totals = threads.parallel_map(lambda ends: totals_of(summed.of(slice(*ends))), blocks, rows=len(rows.scores))
    entries, sums = map(np.concatenate, zip(*totals, strict=True))
    return packed, group, entries, sums


def _packed(keys: Array, is_positive: Array) -> Array:
    """Turns keys into packed keys, in place."""
    keys += keys
    keys |= is_positive
    return keys.view(f"u{keys.itemsize}")


def _sort_in_place(parts: list[Array]) -> None:
    """Sorts each array. Long ones are first partitioned, so that all threads have equally much to do."""
    share = threads.shares(sum(map(len, parts)))[0].stop

    def halves(part: Array) -> list[Array]:
        if len(part) <= share + share // 16:
            return [part]
        middle = max(len(part) // share // 2, 1) * share
        part.partition(middle)
        return [part[:middle], part[middle:]]

    while max(map(len, parts)) > share + share // 16:
        parts = [half for found in threads.parallel_map(halves, parts) for half in found]
    threads.parallel_map(np.ndarray.sort, sorted(parts, key=len, reverse=True), rows=sum(map(len, parts)))


def _sorted_alone(rows: Unsorted) -> Packed:
    """Sorts rows that carry nothing. The two buckets fill from the two ends, in whatever order the threads come."""
    packed_keys, lock = rows.room()[0], allocate_lock()
    start, stop = 0, len(packed_keys)

    def pack(own: slice) -> None:
        nonlocal start, stop
        keys = rows.order.narrow_keys(rows.scores[own])
        is_low, packed = keys < 0, _packed(keys, rows.is_positive[own])
        n_low = int(np.count_nonzero(is_low))
        with lock:
            low, high = packed_keys[start : start + n_low], packed_keys[stop - len(packed) + n_low : stop]
            start, stop = start + len(low), stop - len(high)
        if len(low) and len(high):
            packed.take(is_low.nonzero()[0], out=low, mode="wrap")
            packed.take((~is_low).nonzero()[0], out=high, mode="wrap")
        else:
            (low if n_low else high)[:] = packed

    threads.parallel_map(pack, threads.stretches(len(packed_keys)), rows=len(packed_keys))
    _sort_in_place([packed_keys[:start], packed_keys[start:]])
    return Packed(packed_keys, None, np.array([0, start, len(packed_keys)]))


def _ranked(
    size: int, value_bits: int, values: Callable[[slice], Array], is_positive: Flags | None = None
) -> tuple[Array, int]:
    """Sorts the rows' numbers under the leading bits of their `values`, which is several times faster than `argsort`.

    Returns the sorted integers, and how many of their low bits hold the number. Any class goes along, below that.
    """
    step = 1 if is_positive is None else 2
    ranked, number_bits = np.empty(size, np.uint64), (step * size).bit_length()
    lost = max(0, value_bits + number_bits - 64)

    def pack(own: slice) -> None:
        found = values(own).view(np.uint64) >> lost
        found <<= number_bits
        if is_positive is not None:
            found |= is_positive[own]
        numbers = np.arange(step * own.start, step * (own.start + len(found)), step, dtype=np.uint64)
        np.bitwise_or(found, numbers, out=ranked[own])

    threads.parallel_map(pack, threads.stretches(size), rows=size)
    _sort_in_place([ranked])
    return ranked, number_bits


def _key_range(rows: Unsorted) -> tuple[int, int]:
    """Returns the first key and the last. It compares bits, since a processor may be set to take tiny floats for 0."""
    bits = rows.order.bits(rows.scores)
    ends = np.array(extremes(bits))
    if ends[0] < 0:
        ends = np.append(ends, np.array(extremes(bits.view(f"u{bits.itemsize}"))).view(bits.dtype))
    keys = rows.order.keys(ends.view(rows.scores.dtype))
    return int(keys.min()), int(keys.max())


def _sorted_by_number(rows: Unsorted) -> Packed:
    """Sorts the rows' numbers, and then gathers the rows."""
    order, size = rows.order, len(rows.scores)
    first, last = _key_range(rows)
    key_bits = (last - first).bit_length()
    ranked, number_bits = _ranked(size, key_bits, lambda own: order.keys(rows.scores[own]) - first, rows.is_positive)
    lost = max(0, key_bits + number_bits - 64)
    # Each stretch of the sorted numbers is read before it is overwritten.
    packed_keys, payload = rows.room()[0], ranked.view(np.float64)

    def keys_of(own: Array, numbers: Ints) -> Array:
        """Reads a score again only where its leading bits will not do, since each such read waits for memory."""
        if lost and rows.keeps_scores:
            return order.narrow_keys(rows.scores.take(numbers >> 1))
        keys: Array = (own >> number_bits << lost).view(np.int64) + first
        if lost:
            as_before = np.concatenate([[False], keys[1:] == keys[:-1], [False]])
            unsure = (as_before[1:] | as_before[:-1]).nonzero()[0]
            keys[unsure] = order.keys(rows.scores.take(numbers.take(unsure) >> 1))
        return keys.astype(f"i{rows.scores.itemsize}", copy=False)

    def gather(ends: tuple[int, int]) -> int:
        own = slice(*ends)
        numbers = ranked[own].view(np.int64) & ((1 << number_bits) - 1)
        keys = keys_of(ranked[own], numbers)
        if (keys[1:] < keys[:-1]).any():
            # Only rows that share their leading bits are out of order, and a merge sort passes quickly over the rest.
            by_key = keys.argsort(kind="stable")
            numbers, keys = numbers.take(by_key), keys.take(by_key)
        n_low = int(keys.searchsorted(0))
        packed_keys[own] = _packed(keys, numbers & 1)
        numbers >>= 1
        payload[own] = numbers if rows.carried is None or rows.groups is not None else rows.carried.take(numbers)
        return n_low

    starts = distinct(np.append(_cuts(ranked, number_bits), size)).tolist()
    n_low = sum(threads.parallel_map(gather, list(pairwise(starts)), rows=size))
    packed = Packed(packed_keys, payload, np.array([0, n_low, size]))
    return packed if rows.groups is None else _by_group(packed, rows, rows.groups)


def _by_group(packed: Packed, rows: Unsorted, groups: Ints) -> Packed:
    """Brings each group together, among rows that are sorted by score and carry their numbers."""
    size, numbers, n_groups = len(groups), np.asarray(packed.payload), int(groups.max()) + 1
    ranked, number_bits = _ranked(size, n_groups.bit_length(), lambda own: groups.take(numbers[own].astype(np.int64)))
    firsts = np.arange(n_groups, dtype=np.uint64) << number_bits
    edges = np.append(ranked.searchsorted(np.column_stack([firsts, firsts + int(packed.edges[1])]).ravel()), size)
    packed_keys, payload = rows.room()

    def gather(own: slice) -> None:
        positions = ranked[own].view(np.int64) & ((1 << number_bits) - 1)
        packed_keys[own] = packed.packed_keys.take(positions)
        if payload is not None:
            found = numbers.take(positions)
            payload[own] = found if rows.carried is None else rows.carried.take(found.astype(np.int64))

    threads.parallel_map(gather, threads.stretches(size), rows=size)
    return Packed(packed_keys, payload, edges)


def _cuts(values: Array, low_bits: int) -> Ints:
    """Returns evenly spread cuts among sorted integers, never between two that differ only in their low bits."""
    return values.searchsorted(values[::_AT_ONCE] >> low_bits << low_bits)


def _piece_starts(packed: Packed) -> Ints:
    edges = packed.edges
    long = np.flatnonzero(edges[1:] - edges[:-1] > _AT_ONCE)
    cuts = [edges[bucket] + _cuts(packed.packed_keys[edges[bucket] : edges[bucket + 1]], 1) for bucket in long]
    return distinct(np.concatenate([edges[::2], *cuts]))
