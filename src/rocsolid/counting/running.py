"""Running totals down a block, on whole arrays or in a compiled loop."""

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Floats
from rocsolid.counting.tally import Block, sums_before


def flagged_in(block: Block, above: Floats, ends: Floats) -> Floats:
    """For each entry and class, the weight down to and with it. Rounding never takes it past the end of its piece.

    `above` and `ends` are the weights before and with each piece of the tally.
    """
    if jit.in_use():
        from rocsolid.counting.kernels.entries import accumulate

        by_class = np.empty((2, len(block.keys)))
        accumulate(block.weights.ravel(), block.starts, above[block.pieces], ends[block.pieces], *by_class)
        return by_class.T
    flagged = sums_before(block.weights, block.starts) + block.weights + block.for_each_entry(above)
    np.minimum(flagged, block.for_each_entry(ends), out=flagged)
    flagged[block.starts[1:] - 1] = ends[block.pieces]
    return flagged
