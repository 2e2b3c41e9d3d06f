"""These kernels look rows up among the keys of the positives, which are sorted, distinct and end in `LAST_KEY`.

A *guide* says where a search starts. A key's leading bits are its *region*, and each region is cut into a few *cells*
for each positive in it. So however the scores are spread, most searches end after one step.
"""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.kernels.intrinsics import bit_length, prefetch
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY, Order, draw, in_order
from rocsolid.counting.packed import ONE, Unsorted, u64
from rocsolid.counting.tally import Entries, HeldTally, Tally
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.sample import countable
from rocsolid.runtime import jit, threads

# This many searches take each step together, so that their waits for memory overlap.
_ABREAST = 512
# This many regions give each half of a float's octaves one of its own.
_MOST_REGIONS = 1 << 13
_SHIFT_BITS = u64(6)
_SHIFT_MASK = (ONE << _SHIFT_BITS) - ONE
_DRAWS = 1024
# A sort is faster if the average row must search among more keys than this.
_CROWDED = 4
# A thread's counts have 32 bits, of which a cell spends one on a flag.
_MOST_ROWS = 2**31 - 1
# More cells leave fewer rows to search for, but up to so many stay near the L2 cache.
_MOST_CELLS_BITS = 19


class _Guide(NamedTuple):
    low: int
    high: int
    shift: Numbers
    regions: Array
    """Holds each region's first cell, above the shift that leaves a key's cell within the region."""
    first_keys: Array
    """Holds the number of keys before each cell."""


@jit.portable
def _region_of(key: int, low: int, high: int, shift: Numbers) -> tuple[Numbers, Numbers]:
    """Returns a key's region, and its distance from the start of that."""
    distance = u64(min(max(key, low), high)) - u64(low)
    return distance >> shift, distance & ((ONE << shift) - ONE)


@jit.portable
def _cell_in(region: Numbers, distance: Numbers, regions: Array) -> Numbers:
    return (regions[region] >> _SHIFT_BITS) + (distance >> (regions[region] & _SHIFT_MASK))


@jit.portable
def _cell_of(key: int, low: int, high: int, shift: Numbers, regions: Array) -> Numbers:
    region, distance = _region_of(key, low, high, shift)
    return _cell_in(region, distance, regions)


@jit.kernel
def _guide(keys: Ints, n_rows: int, spare_bits: int) -> _Guide:
    """Returns a guide with at least `2**spare_bits` cells for each key."""
    low, high, shift = keys[0], keys[max(len(keys) - 2, 0)], u64(0)
    while (u64(high) - u64(low)) >> shift > u64(min(n_rows // 16 + 1, _MOST_REGIONS)):
        shift += ONE
    # A good model puts many rows after its last positive, and they get a region to themselves.
    high += np.int64(min(u64(LAST_KEY) - u64(high), ONE << shift))
    regions, n_cells = np.zeros(np.int64((u64(high) - u64(low)) >> shift) + 1, np.uint64), u64(0)
    for key in keys[:-1]:
        regions[(u64(key) - u64(low)) >> shift] += ONE
    for region in range(len(regions)):
        cell_bits = min(u64(bit_length(regions[region]) + spare_bits), shift) if regions[region] else u64(0)
        regions[region] = (n_cells << _SHIFT_BITS) | (shift - cell_bits)
        n_cells += ONE << cell_bits
    first_keys, before = np.zeros(np.int64(n_cells) + 1, np.uint32), 0
    for key in keys[:-1]:
        first_keys[_cell_of(key, low, high, shift, regions) + ONE] += 1
    for cell in range(u64(len(first_keys))):
        before += first_keys[cell]
        first_keys[cell] = before
    return _Guide(low, high, shift, regions, first_keys)


@jit.portable
def _find(own: Ints, keys: Ints, guide: _Guide, cells: Array, entries: Array) -> None:
    """Writes the entry of each of some keys: twice the number of positive keys before it, plus 1 if it is one."""
    low, high, shift, regions, first_keys = guide
    for i in range(u64(len(own))):
        cells[i] = _cell_of(own[i], low, high, shift, regions)
    for i in range(u64(len(own))):
        entries[i] = first_keys[cells[i]]
    for i in range(u64(len(own))):
        key, found = own[i], u64(entries[i])
        found += u64(keys[found] < key)
        if keys[found] <= key:
            end = u64(first_keys[u64(cells[i]) + ONE])
            while found < end:
                middle = (found + end) >> ONE
                found, end = (middle + ONE, end) if keys[middle] < key else (found, middle)
            entries[i] = found + found + u64(keys[found] == key)
        else:
            entries[i] = found + found


@jit.kernel
def _count_rows(
    bits: Array, magnitude: int, flip: int, keys: Ints, guide: _Guide, of_cells: Array, of_entries: Array
) -> tuple[int, int]:
    """Adds each row to the count of its cell. A row whose cell holds a positive is also added to that of its entry.

    A cell's count is shifted past one bit, which is set if it holds a positive. Most do not, and need no search.
    Returns the first and the last key of these rows.
    """
    low, high, shift, regions, _ = guide
    first, last = LAST_KEY, FIRST_KEY
    own, distances = np.empty(_ABREAST, np.int64), np.empty(_ABREAST, np.uint64)
    near, cells, entries = np.empty(_ABREAST, np.int64), np.empty(_ABREAST, np.uint32), np.empty(_ABREAST, np.uint32)
    for start in range(0, len(bits), _ABREAST):
        size, n_near = u64(min(_ABREAST, len(bits) - start)), u64(0)
        for i in range(size):
            own[i] = key = in_order(np.int64(bits[u64(start) + i]), magnitude) ^ flip
            cells[i], distances[i] = _region_of(key, low, high, shift)
            first, last = min(first, key), max(last, key)
        for i in range(size):
            cells[i] = _cell_in(cells[i], distances[i], regions)
            prefetch(of_cells, cells[i])
        for i in range(size):
            count = of_cells[cells[i]]
            of_cells[cells[i]], near[n_near] = count + 2, own[i]
            n_near += u64(count & 1)
            prefetch(bits, u64(start + 2 * _ABREAST) + i)
        _find(near[:n_near], keys, guide, cells, entries)
        for i in range(n_near):
            of_entries[entries[i]] += 1
    return first, last


@jit.kernel
def _add_cells_without_positives(first_keys: Array, of_cells: Array, of_entries: Array) -> None:
    """Adds the rows that `_count_rows` did not search for to the entry before the next positive."""
    for cell in range(u64(len(of_cells))):
        of_entries[u64(first_keys[cell]) << ONE] += (of_cells[cell] >> 1) * (~of_cells[cell] & 1)


@jit.kernel
def _keys_in_cells(drawn: Ints, guide: _Guide) -> int:
    """Returns the sum, over some keys, of the bits of the number of positive keys in the same cell."""
    low, high, shift, regions, first_keys = guide
    total = 0
    for key in drawn:
        cell = _cell_of(key, low, high, shift, regions)
        total += bit_length(u64(first_keys[cell + ONE] - first_keys[cell]))
    return total


def tally_among_positives(rows: Unsorted) -> Tally | None:
    """Counts the rows at and between the positives, unless those crowd too closely for the guide."""
    order, scores, size = rows.order, rows.scores, len(rows.scores)
    shares = threads.shares(size)
    found = threads.parallel_map(lambda own: order.keys(scores[own][np.flatnonzero(rows.is_positive[own])]), shares)
    positives = np.sort(np.concatenate(found))
    firsts = np.flatnonzero(np.append(True, positives[1:] != positives[:-1]))
    keys = np.append(positives[firsts], LAST_KEY)
    guide = _guide(keys, size, min(max(_MOST_CELLS_BITS - len(keys).bit_length(), 1), 3))
    is_crowded = _keys_in_cells(order.keys(draw(scores, _DRAWS)), guide) > _CROWDED.bit_length() * _DRAWS
    if is_crowded or positives[-1] == LAST_KEY or size > _MOST_ROWS:
        return None

    ends: list[int] = []

    def count(share: slice) -> Array:
        of_cells = (guide.first_keys[1:] > guide.first_keys[:-1]).astype(np.uint32)
        of_entries = np.zeros(2 * len(keys), np.uint32)
        for own in threads.stretches(share.stop - share.start):
            bits = order.bits(countable(scores[share][own]))
            ends.extend(_count_rows(bits, order.magnitude, order.flip, keys, guide, of_cells, of_entries))
        _add_cells_without_positives(guide.first_keys, of_cells, of_entries)
        return of_entries

    counts, weights = threads.parallel_map(count, shares), np.zeros((2 * len(keys), 2))
    weights[1:-1:2, POSITIVE] = np.diff(firsts, append=len(positives))
    np.subtract(sum(counts[1:], counts[0]), weights[:, POSITIVE], out=weights[:, NEGATIVE])
    # The entries before and after all positives take the extreme keys, so that the tally has its true range.
    keys = keys.repeat(2)
    keys[0], keys[-2:] = min(ends), max(ends)
    return HeldTally(order, Entries(keys, weights, weights))


@jit.kernel
def _look_up(
    bits: Array,
    magnitude: int,
    flip: int,
    is_positive: Flags,
    mass: Floats | None,
    positive_keys: Ints,
    starts: Ints,
    inverse_index: Array,
    weights: Floats,
) -> None:
    own, cells, entries = np.empty(_ABREAST, np.int64), np.empty(_ABREAST, np.uint32), np.empty(_ABREAST, np.uint32)
    for column in range(len(bits)):
        keys, offset = positive_keys[starts[column] : starts[column + 1]], u64(2 * starts[column])
        guide = _guide(keys, bits.shape[1], 1)
        for start in range(0, bits.shape[1], _ABREAST):
            first, size = u64(start), u64(min(_ABREAST, bits.shape[1] - start))
            for i in range(size):
                own[i] = in_order(np.int64(bits[column, first + i]), magnitude) ^ flip
            _find(own[:size], keys, guide, cells, entries)
            for i in range(size):
                inverse_index[column, first + i] = ((offset + entries[i]) << ONE) + u64(is_positive[column, first + i])
            for row in range(first, first + size):
                weights[inverse_index[column, row]] += 1.0 if mass is None else mass[row]


def look_up(order: Order, matrix: Matrix, positive_keys: Ints, starts: Ints, inverse_index: Array) -> Floats:
    """Does `reduced.look_up` through a guide for each column."""
    weights, is_positive = np.zeros((2 * len(positive_keys), 2)), matrix.is_positive().reshape(matrix.scores.shape)
    cells = order.bits(matrix.scores), order.magnitude, order.flip, is_positive, matrix.rows.mass
    _look_up(*cells, positive_keys, starts, inverse_index, weights.ravel())
    return weights


@jit.kernel
def add_cells(inverse_index: Array, table: Floats, sums: Floats) -> None:
    """Does `reduced.add_cells` with no temporary array."""
    for column in range(len(inverse_index)):
        for row in range(u64(len(sums))):
            sums[row] += table[inverse_index[column, row]]
