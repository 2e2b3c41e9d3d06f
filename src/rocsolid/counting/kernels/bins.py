"""These kernels add cells to bins with no sort."""

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.bins import position
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY
from rocsolid.counting.packed import u64
from rocsolid.runtime import jit


@jit.portable
def _name_of(score: Numbers, lowest: Numbers, highest: Numbers, shift: int) -> Numbers:
    """Returns the name of a score's bin, which is the number that all the scores of that bin share."""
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
