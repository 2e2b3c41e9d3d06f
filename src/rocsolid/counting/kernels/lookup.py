"""These kernels look cells up among the keys of the positives."""

from typing import Any

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.keys import in_order
from rocsolid.intrinsics import ONE, u64

# This many searches take each step together, so that their waits for memory overlap.
_ABREAST = 256


@jit.portable
def _cell_of(key: int, low: int, high: int, shift: Numbers) -> Numbers:
    return (u64(min(max(key, low), high)) - u64(low)) >> shift


@jit.portable
def _guide(positive_keys: Ints, n_cells: int) -> tuple[Any, ...]:
    """Builds a table from a key's leading bits to where its search starts.

    Returns the table, how many keys to search from there, and the three arguments that `_cell_of` takes after the key.
    """
    low, high, shift = positive_keys[0], positive_keys[max(len(positive_keys) - 2, 0)], u64(0)
    while _cell_of(high, low, high, shift) > u64(n_cells):
        shift += ONE
    guide = np.zeros(n_cells + 2, np.uint32)
    for key in positive_keys[:-1]:
        guide[_cell_of(key, low, high, shift) + ONE] += 1
    window, before = np.int64(guide.max()) + 1, 0
    for cell in range(len(guide)):
        before += guide[cell]
        guide[cell] = min(before, len(positive_keys) - window)
    return guide, u64(window), low, high, shift


@jit.kernel
def look_up(
    bits: Array,
    magnitude: int,
    flip: int,
    is_positive: Flags,
    mass: Floats | None,
    positive_keys: Ints,
    starts: Ints,
    places: Array,
    weights: Floats,
) -> None:
    """Writes the place of each cell, and adds its weight there. Each column's positive keys end in `LAST_KEY`."""
    keys, found = np.empty(_ABREAST, np.int64), np.empty(_ABREAST, np.uint64)
    for column in range(len(bits)):
        own, offset = positive_keys[starts[column] : starts[column + 1]], u64(starts[column])
        guide, window, low, high, shift = _guide(own, max(len(own), bits.shape[1] // 16))
        for start in range(0, bits.shape[1], _ABREAST):
            first, size, left = u64(start), u64(min(_ABREAST, bits.shape[1] - start)), window
            for i in range(size):
                keys[i] = in_order(np.int64(bits[column, first + i]), magnitude) ^ flip
            for i in range(size):
                found[i] = guide[_cell_of(keys[i], low, high, shift)]
            while left > ONE:
                half = left >> ONE
                for i in range(size):
                    found[i] += half * u64(own[found[i] + half - ONE] < keys[i])
                left -= half
            for i in range(size):
                entry = ((offset + found[i]) << ONE) + u64(own[found[i]] == keys[i])
                places[column, first + i] = (entry << ONE) + u64(is_positive[column, first + i])
            for row in range(first, first + size):
                weights[places[column, row]] += 1.0 if mass is None else mass[row]


@jit.kernel
def add_by_row(places: Array, of_places: Floats, sums: Floats) -> None:
    """Adds to each row's sum the value at the place of each of its cells."""
    for column in range(len(places)):
        for row in range(u64(len(sums))):
            sums[row] += of_places[places[column, row]]
