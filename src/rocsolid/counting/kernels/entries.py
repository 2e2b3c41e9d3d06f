"""These kernels read the entries of a tally from sorted buckets."""

import numpy as np

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.kernels.intrinsics import prefetch
from rocsolid.counting.packed import ONE, Packed, class_of, differ, key_of, u64
from rocsolid.counting.tally import Block
from rocsolid.runtime import jit

# A row is anywhere in memory, so it is asked for this many rows before its turn.
_AHEAD = u64(32)


@jit.portable
def _one_entry_each(packed_keys: Array, bucket: int, keys: Ints, weights: Floats) -> None:
    itemsize = packed_keys.itemsize
    for i in range(u64(len(packed_keys))):
        positive = np.float64(np.int32(packed_keys[i] & ONE))
        keys[i], weights[i + i], weights[i + i + ONE] = (
            key_of(packed_keys[i], bucket, itemsize),
            1.0 - positive,
            positive,
        )


@jit.kernel
def write_entries(
    packed_keys: Array, payload: Floats | None, edges: Ints, entries: Ints, keys: Ints, weights: Floats, squares: Floats
) -> None:
    """Writes an entry for each distinct score of some pieces. The sums are flat, two to an entry."""
    end, itemsize = u64(0), packed_keys.itemsize
    for bucket in range(len(edges) - 1):
        start, stop = edges[bucket], edges[bucket + 1]
        if stop == start:
            continue
        if payload is None and entries[bucket >> 1] == edges[(bucket | 1) + 1] - edges[bucket & ~1]:
            _one_entry_each(packed_keys[start:stop], bucket, keys[end:], weights[end + end :])
            end += u64(stop - start)
            continue
        previous, rows, positives = ~packed_keys[start], 0, 0
        w0 = w1 = s0 = s1 = 0.0
        for i in range(u64(start), u64(stop)):
            is_new, previous = differ(packed_keys[i], previous), packed_keys[i]
            end += u64(is_new)
            keys[end - ONE], last, is_positive = key_of(previous, bucket, itemsize), end + end - ONE, class_of(previous)
            if payload is None:
                keep = int(is_new) - 1
                rows, positives = (rows & keep) + 1, (positives & keep) + is_positive
                weights[last - ONE], weights[last] = rows - positives, positives
            else:
                if is_new:
                    w0 = w1 = s0 = s1 = 0.0
                positive = payload[i] * is_positive
                negative = payload[i] - positive
                w0, w1, s0, s1 = w0 + negative, w1 + positive, s0 + negative * negative, s1 + positive * positive
                weights[last - ONE], weights[last], squares[last - ONE], squares[last] = w0, w1, s0, s1


@jit.kernel
def _add_by_row(packed_keys: Array, numbers: Floats, edges: Ints, first_entry: int, table: Array, sums: Array) -> None:
    entry, last = first_entry - 1, u64(edges[-1] - 1)
    for bucket in range(len(edges) - 1):
        previous = ~packed_keys[min(u64(edges[bucket]), last)]
        for i in range(u64(edges[bucket]), u64(edges[bucket + 1])):
            prefetch(sums, np.int64(numbers[min(i + _AHEAD, last)]))
            entry, previous = entry + differ(packed_keys[i], previous), packed_keys[i]
            index = u64(2 * entry + class_of(previous))
            if index < u64(len(table)):
                sums[u64(np.int64(numbers[i]))] += table[index]


@jit.portable
def _end_at(end: float, totals: Floats, weights: Floats, side: int, start: int, stop: int) -> None:
    """Sets a class's totals to `end` from its last weight on, where rounding left them short of it."""
    if totals[stop - 1] != end:
        for i in range(stop - 1, start - 1, -1):
            totals[i] = end
            if weights[2 * i + side]:
                break


@jit.kernel
def accumulate(weights: Floats, starts: Ints, above: Floats, ends: Floats, fp: Floats, tp: Floats) -> None:
    """Writes the running totals of each piece, which start from `above` and stop at `ends`."""
    for piece in range(len(starts) - 1):
        (above0, above1), (end0, end1), sum0, sum1 = above[piece], ends[piece], 0.0, 0.0
        for i in range(u64(starts[piece]), u64(starts[piece + 1])):
            sum0, sum1 = sum0 + weights[i + i], sum1 + weights[i + i + ONE]
            fp[i], tp[i] = min(above0 + sum0, end0), min(above1 + sum1, end1)
        _end_at(end0, fp, weights, 0, starts[piece], starts[piece + 1])
        _end_at(end1, tp, weights, 1, starts[piece], starts[piece + 1])


def merge_ties(rows: Packed, n_entries: Ints, is_weighted: bool) -> tuple[Ints, Floats, Floats]:
    """Does `entries.merge_ties` in one pass."""
    keys = np.empty(n_entries.sum(), np.int64)
    weights = np.empty((len(keys), 2))
    squares = weights if rows.payload is None else np.empty_like(weights)
    write_entries(*rows, n_entries, keys, weights.ravel(), squares.ravel())
    return keys, weights, squares if is_weighted else weights


def add_by_row(rows: Packed, first_entry: int, table: Array, sums: Array) -> None:
    """Does `entries.add_by_row` in one pass."""
    _add_by_row(rows.packed_keys, np.asarray(rows.payload), rows.edges, first_entry, table, sums)


def flagged_in(block: Block, above: Floats, ends: Floats) -> Floats:
    """Does `running.flagged_in` in one pass."""
    by_class = np.empty((2, len(block.keys)))
    accumulate(block.weights.ravel(), block.starts, above[block.pieces], ends[block.pieces], *by_class)
    return by_class.T
