"""This kernel looks rows up among the knots of `counting.knots`."""

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints, read_only
from rocsolid.counting.knots import Knots
from rocsolid.counting.packed import ONE, u64
from rocsolid.runtime import jit

# The searches of this many rows take their steps in turn, so that none waits for its own load.
_TOGETHER = 256


@jit.kernel
def _interpolate(
    knots: Ints, values: Floats, keys: Ints, is_positive: Flags, below: Array, last: Array, found: Floats
) -> None:
    for first in range(0, len(keys), _TOGETHER):
        start, stop, widest, step = u64(first), u64(min(first + _TOGETHER, len(keys))), u64(0), ONE
        for i in range(start, stop):
            widest |= last[i] - below[i]
        while step + step <= widest:
            step += step
        while step:
            for i in range(start, stop):
                tried = min(below[i] + step, last[i])
                below[i] += (tried - below[i]) * u64(knots[tried] <= keys[i])
            step >>= ONE
        for i in range(start, stop):
            at = below[i]
            cell = at + at + u64(is_positive[i])
            found[i] = values[cell]
            if knots[at] != keys[i] and at + ONE < len(knots):
                share = float(u64(keys[i] - knots[at])) / float(u64(knots[at + ONE] - knots[at]))
                found[i] += share * (values[cell + ONE + ONE] - values[cell])


def interpolate(knots: Knots, keys: Ints, is_positive: Flags, below: Ints, last: Ints, found: Floats) -> None:
    """Does `knots.interpolate` with no temporary array."""
    table = read_only(knots.keys.view()), read_only(knots.values.ravel())
    _interpolate(*table, keys, read_only(is_positive.view()), below.view(np.uint64), last.view(np.uint64), found)
