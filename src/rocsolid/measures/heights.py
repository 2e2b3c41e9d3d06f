"""The height of the ROC curve at several false positive rates, in one reading of the blocks that hold them."""

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.tally import Block, Tally


def heights(tally: Tally, fpr: Floats) -> Floats:
    """The recall at each rate above 0 and below 1, with ties as straight lines, in a tally of one group."""
    above, totals = tally.above, tally.totals[0]
    wanted = fpr * totals[NEGATIVE]

    def read(block: Block) -> Floats:
        start = above[block.first_piece]
        fp, tp = (np.cumsum(np.append(start[side], block.weights[:, side])) for side in (NEGATIVE, POSITIVE))
        return np.interp(wanted, fp, tp, left=0)

    pieces = np.searchsorted(above[:, NEGATIVE], wanted.ravel(), side="right") - 1
    flagged: Floats = np.max(tally.map(read, tally.blocks_of(pieces)), axis=0)
    return np.minimum(flagged / float(totals[POSITIVE]), 1.0)
