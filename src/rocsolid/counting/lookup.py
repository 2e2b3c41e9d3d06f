"""The compiled loop that looks rows up among the positives' scores. Importing this module imports Numba."""

import numpy as np

from rocsolid.arrays import Array, Ints
from rocsolid.counting import jit
from rocsolid.counting.kernels import ONE, u64
from rocsolid.counting.keys import in_order

# This many searches take each step together, so that their waits for memory overlap.
_ABREAST = 256


def _look_up(bits: Array, magnitude: int, flip: int, marks: Ints, starts: Ints, places: Ints) -> None:
    """Writes the place that each score of each column would have as a negative. No key is past a column's last mark."""
    keys, found = np.empty(_ABREAST, np.int64), np.empty(_ABREAST, np.uint64)
    for column in range(len(bits)):
        for first in range(0, bits.shape[1], _ABREAST):
            own, placed = bits[column, first : first + _ABREAST], places[column, first : first + _ABREAST]
            size, left = u64(len(own)), u64(starts[column + 1] - starts[column])
            for i in range(size):
                keys[i], found[i] = in_order(np.int64(own[i]), magnitude) ^ flip, starts[column]
            while left > ONE:
                half = left >> ONE
                for i in range(size):
                    found[i] += half * u64(marks[found[i] + half - ONE] < keys[i])
                left -= half
            for i in range(size):
                placed[i] = 4 * np.int64(found[i]) + 2 * (marks[found[i]] == keys[i])


look_up = jit.kernel(_look_up, in_order)
