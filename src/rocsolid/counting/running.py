"""Running totals down a block are taken on whole arrays or in a compiled loop."""

import numpy as np

from rocsolid import jit
from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.tally import Block, sums_before


def flagged_in(block: Block, above: Floats, ends: Floats) -> Floats:
    """Returns, for each entry and class, the weight that is flagged down to and including that entry.

    `above` and `ends` are the weights before and with each piece of the tally. Whatever the rounding, a class never
    passes the end of its piece and is there from its last weight on, so that a recall of 1 is exactly 1.
    """
    if jit.in_use():
        from rocsolid.counting.kernels.entries import accumulate

        by_class = np.empty((2, len(block.keys)))
        accumulate(block.weights.ravel(), block.starts, above[block.pieces], ends[block.pieces], *by_class)
        return by_class.T
    flagged = sums_before(block.weights, block.starts) + block.weights + block.for_each_entry(above)
    np.minimum(flagged, block.for_each_entry(ends), out=flagged)
    if len(block.starts) > 2 or (flagged[-1] != ends[block.first_piece]).any():
        for side in (NEGATIVE, POSITIVE):
            seen = np.cumsum(block.weights[:, side] > 0)
            is_at_end = seen == np.repeat(seen[block.starts[1:] - 1], np.diff(block.starts))
            np.copyto(flagged[:, side], block.for_each_entry(ends[:, side]), where=is_at_end)
    return flagged
