"""This kernel looks rows up among the knots of `counting.knots`."""

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints, read_only
from rocsolid.counting.knots import Knots
from rocsolid.counting.packed import u64
from rocsolid.runtime import jit

# The searches of this many rows take their steps in turn, so that none waits for its own load.
_TOGETHER = 256


@jit.kernel
def _interpolate(
    starts: Ints, knots: Ints, values: Floats, depth: int, keys: Ints, is_positive: Flags, groups: Ints, found: Floats
) -> None:
    below, last = np.empty(_TOGETHER, np.int64), np.empty(_TOGETHER, np.int64)
    for first in range(0, len(keys), _TOGETHER):
        own = keys[first : first + _TOGETHER]
        for i in range(len(own)):
            below[i], last[i] = starts[groups[first + i]], starts[groups[first + i] + 1] - 1
        for power in range(depth - 1, -1, -1):
            for i in range(len(own)):
                tried = min(below[i] + (1 << power), last[i])
                below[i] += (tried - below[i]) & -np.int64(knots[u64(tried)] <= own[i])
        for i in range(len(own)):
            at, side = below[i], np.int64(is_positive[first + i])
            value = values[2 * at + side]
            if knots[at] != own[i] and at < last[i]:
                share = u64(own[i] - knots[at]) / u64(knots[at + 1] - knots[at])
                value += share * (values[2 * at + 2 + side] - value)
            found[first + i] = value


def interpolate(knots: Knots, keys: Ints, is_positive: Flags, groups: Ints, found: Floats) -> None:
    """Does `knots.interpolate` with no temporary array."""
    depth = int(np.diff(knots.starts).max()).bit_length()
    keys_of_knots, values = read_only(knots.keys.view()), read_only(knots.values.ravel())
    rows = keys, read_only(is_positive.view()), read_only(groups.view())
    _interpolate(read_only(knots.starts.view()), keys_of_knots, values, depth, *rows, found)
