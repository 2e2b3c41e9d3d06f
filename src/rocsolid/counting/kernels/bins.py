"""Adding cells to bins with no sort."""

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.bins import position
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY
from rocsolid.intrinsics import GOLDEN, ONE, u64


@jit.portable
def _name_of(score: Numbers, lowest: Numbers, highest: Numbers, shift: int) -> Numbers:
    """What all the scores of a bin share."""
    wide = np.float64(score)
    name = position(wide, np.float64(wide).view(np.int64), np.float64(1 - wide).view(np.int64)) >> shift
    name = FIRST_KEY if score == lowest else name
    return LAST_KEY if score == highest else name


@jit.kernel
def name_each(scores: Array, ends: Array, shift: int, names: Ints) -> None:
    """Writes the name of each score's bin. `ends` are the lowest and the highest score."""
    lowest, highest = ends[0], ends[1]
    for index in range(u64(len(scores))):
        names[index] = _name_of(scores[index], lowest, highest, shift)


@jit.kernel
def number_each(names: Ints, slot_bits: int, slots: Array, known: Ints, n_known: int) -> tuple[int, int]:
    """Puts its number in place of each name, until there is no room for a new one. Gives how far, and the names known.

    `slots` is a hash table of numbers plus 1. Fibonacci hashing spreads neighbouring names with next to no collision.
    """
    mask, drop = u64(len(slots) - 1), u64(64 - slot_bits)
    for index in range(len(names)):
        name = names[u64(index)]
        slot = (u64(name) * GOLDEN) >> drop
        while slots[slot] and known[u64(slots[slot]) - ONE] != name:
            slot = (slot + ONE) & mask
        if not slots[slot]:
            if n_known == len(known):
                return index, n_known
            known[n_known] = name
            n_known += 1
            slots[slot] = n_known
        names[u64(index)] = slots[slot] - 1
    return len(names), n_known


@jit.kernel
def add_each(
    numbers: Ints,
    scores: Array,
    is_positive: Flags,
    weights: Floats | None,
    squares: Floats | None,
    extents: Array,
    sums: Floats,
) -> None:
    """Adds each cell to the sums of the bin of its number, and widens that bin's extent to its score."""
    for cell in range(u64(len(numbers))):
        own, side, score = u64(numbers[cell]), u64(is_positive[cell]), scores[cell]
        extents[own, 0], extents[own, 1] = min(extents[own, 0], score), max(extents[own, 1], score)
        sums[0, own, side] += 1.0 if weights is None else weights[cell]
        if squares is not None:
            sums[1, own, side] += squares[cell]
