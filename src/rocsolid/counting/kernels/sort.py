"""Buckets are sorted inside the cache, by a counting sort on the leading bits and then exchanges of neighbours."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Array, Floats, Ints, Numbers
from rocsolid.counting.kernels.intrinsics import bit_length, prefetch
from rocsolid.counting.packed import ONE, class_of, differ, u64
from rocsolid.runtime import jit

# Counting sorts leave runs up to this length to the finishing passes.
_SHORT = 24
# More cells than this would not fit the L2 cache.
_CELL_BITS = 17
# The cells are laid out in this many columns, so that their running sums are taken on vectors.
_LANE_BITS = u64(4)
_LANES = ONE << _LANE_BITS
# Exchanging neighbours this often, with no branch, leaves almost nothing to an insertion sort, which mispredicts.
_EXCHANGES = 7


class _Scratch(NamedTuple):
    """The working arrays of the counting sorts, which are allocated once for all buckets."""

    spare_keys: Array
    spare_payload: Floats
    cell_of: Array
    cells: Array
    lanes: Array
    stack: Ints


@jit.portable
def _count_cells(spare: Array, low: Numbers, high: Numbers, cell_of: Array, cells: Array) -> tuple[Numbers, Numbers]:
    """Finds each packed key's cell, and sums the cells' sizes down the columns, under a row of zeros.

    Returns where the last row starts, and the size of the largest cell.
    """
    shift = u64(max(0, bit_length(high - low) - min(bit_length(u64(len(spare))), _CELL_BITS)))
    row_bits = u64(max(bit_length((high - low) >> shift) - np.int64(_LANE_BITS), 0))
    last_row, row_mask = _LANES << row_bits, (ONE << row_bits) - ONE
    for cell in range(last_row + _LANES):
        cells[cell] = 0
    for i in range(u64(len(spare))):
        cell = (spare[i] - low) >> shift
        cell_of[i] = (((cell & row_mask) + ONE) << _LANE_BITS) | (cell >> row_bits)
    for i in range(u64(len(spare))):
        cells[cell_of[i]] += 1
    largest = np.uint32(0)
    for cell in range(last_row):
        largest = max(largest, cells[cell + _LANES])
    for cell in range(last_row):
        cells[cell + _LANES] += cells[cell]
    return last_row, largest


@jit.portable
def _sort_roughly(packed_keys: Array, payload: Floats | None, start: int, stop: int, scratch: _Scratch) -> None:
    """Repeats a counting sort on the leading bits that differ, until each unsorted run is short or has one score."""
    spare_keys, spare_payload, cell_of, cells, lanes, stack = scratch
    stack[0], stack[1], depth = start, stop, 2
    while depth:
        depth -= 2
        first, own = stack[depth], packed_keys[stack[depth] : stack[depth + 1]]
        low, high, size = own[0], own[0], u64(len(own))
        for i in range(size):
            spare_keys[i], low, high = own[i], min(low, own[i]), max(high, own[i])
        if not differ(low, high):
            continue
        if payload is not None:
            for i in range(size):
                spare_payload[i] = payload[u64(first) + i]
        last_row, largest = _count_cells(spare_keys[:size], low, high, cell_of, cells)
        lanes[0] = 0
        for lane in range(_LANES - ONE):
            lanes[lane + ONE] = lanes[lane] + cells[last_row + lane]
        for cell in range(last_row if largest > _SHORT else u64(0)):
            if cells[cell + _LANES] - cells[cell] > _SHORT:
                before = first + lanes[cell % _LANES]
                stack[depth], stack[depth + 1] = before + cells[cell], before + cells[cell + _LANES]
                depth += 2
        for i in range(size):
            above = u64(cell_of[i]) - _LANES
            at = u64(cells[above]) + u64(lanes[above % _LANES])
            cells[above] += 1
            own[at] = spare_keys[i]
            prefetch(own, size + i)  # The next bucket.
            if payload is not None:
                payload[u64(first) + at] = spare_payload[i]


@jit.portable
def _exchange_neighbours(packed_keys: Array, payload: Floats | None, start: int, stop: int) -> None:
    for pair in range(u64((stop - start) // 2)):
        i = u64(start) + pair + pair
        left, right = packed_keys[i], packed_keys[i + ONE]
        packed_keys[i], packed_keys[i + ONE] = min(left, right), max(left, right)
        if payload is not None:
            a, b = payload[i], payload[i + ONE]
            payload[i], payload[i + ONE] = b if left > right else a, a if left > right else b


@jit.portable
def _insert_each(packed_keys: Array, payload: Floats | None, start: int, stop: int) -> None:
    for i in range(u64(start + 1), u64(stop)):
        while i > u64(start) and packed_keys[i - ONE] > packed_keys[i] | ONE:
            packed_keys[i - ONE], packed_keys[i] = packed_keys[i], packed_keys[i - ONE]
            if payload is not None:
                payload[i - ONE], payload[i] = payload[i], payload[i - ONE]
            i -= ONE


@jit.portable
def _inspect(packed_keys: Array) -> tuple[int, int, int]:
    """Counts the out-of-order neighbours, distinct scores and positives among packed keys."""
    wrong, runs, positives = 0, 1, class_of(packed_keys[0])
    for i in range(u64(len(packed_keys) - 1)):
        packed_key, following = packed_keys[i], packed_keys[i + ONE]
        wrong, runs = wrong + (packed_key > following | ONE), runs + differ(packed_key, following)
        positives += class_of(following)
    return wrong, runs, positives


@jit.portable
def _add_weights(packed_keys: Array, payload: Floats, sums: Floats, piece: int) -> None:
    w0 = w1 = s0 = s1 = 0.0
    for i in range(u64(len(packed_keys))):
        positive = payload[i] * class_of(packed_keys[i])
        negative = payload[i] - positive
        w0, w1, s0, s1 = w0 + negative, w1 + positive, s0 + negative * negative, s1 + positive * positive
    sums[piece, 1, 0] += w0
    sums[piece, 1, 1] += w1
    sums[piece, 2, 0] += s0
    sums[piece, 2, 1] += s1


@jit.kernel
def sort_pieces(packed_keys: Array, payload: Floats | None, edges: Ints, entries: Ints, sums: Floats) -> None:
    """Sorts each bucket, and writes each piece's number of distinct scores and sums by class.

    The sums are of the rows and, if `sums` has room for them, of the payload and of its square.
    """
    largest = 0
    for bucket in range(len(edges) - 1):
        largest = max(largest, edges[bucket + 1] - edges[bucket])
    scratch = _Scratch(
        spare_keys=np.empty(largest, packed_keys.dtype),
        spare_payload=np.empty(0 if payload is None else largest, np.float64),
        cell_of=np.empty(largest, np.uint32),
        cells=np.empty(min(4 * largest, 1 << _CELL_BITS) + 2 * np.int64(_LANES), np.uint32),
        lanes=np.empty(np.int64(_LANES), np.uint32),
        stack=np.empty(2 * (largest // _SHORT + 1), np.int64),
    )
    for bucket in range(len(edges) - 1):
        start, stop, piece = edges[bucket], edges[bucket + 1], bucket >> 1
        if stop == start:
            continue
        if stop - start > _SHORT:
            _sort_roughly(packed_keys, payload, start, stop, scratch)
        for turn in range(min(_EXCHANGES, stop - start)):
            _exchange_neighbours(packed_keys, payload, start + turn % 2, stop)
        wrong, runs, positives = _inspect(packed_keys[start:stop])
        if wrong:
            _insert_each(packed_keys, payload, start, stop)
            runs = _inspect(packed_keys[start:stop])[1]
        entries[piece] += runs
        sums[piece, 0, 0] += stop - start - positives
        sums[piece, 0, 1] += positives
        if payload is not None and sums.shape[1] > 1:
            _add_weights(packed_keys[start:stop], payload[start:stop], sums, piece)
