"""The height of the ROC curve at several false positive rates, in one reading of the pieces that hold them."""

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.tally import Block, Tally


def heights(tally: Tally, fpr: Floats) -> Floats:
    """The recall at each rate above 0 and below 1, with ties as straight lines, in a tally of one group."""
    above, totals = tally.above, tally.totals[0]
    wanted = fpr * totals[NEGATIVE]
    pieces = np.searchsorted(above[:, NEGATIVE], wanted, side="right") - 1

    def read(block: Block) -> Floats:
        tp, own = np.zeros(wanted.shape), pieces - block.first_piece
        for piece in np.unique(own[(own >= 0) & (own < len(block.starts) - 1)]):
            weights = block.weights[block.starts[piece] : block.starts[piece + 1]]
            flagged = np.vstack([above[block.first_piece + piece], weights]).cumsum(axis=0)
            tp[own == piece] = np.interp(wanted[own == piece], flagged[:, NEGATIVE], flagged[:, POSITIVE])
        return tp

    recall: Floats = np.minimum(sum(tally.map(read, tally.blocks_of(pieces.ravel()))) / totals[POSITIVE], 1)
    return recall
