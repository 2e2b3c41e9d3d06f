"""The ROC curve of a tally of one group at many false positive rates, in one reading of the blocks that hold them."""

from functools import partial

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints, Numbers
from rocsolid.counting.tally import Block, Tally
from rocsolid.measures.fit import ratio
from rocsolid.measures.rounding import SLACK


def _sums_in_block(block: Block, fp: Floats, pieces: Ints, lean: Floats, above: Floats) -> tuple[Ints, Floats]:
    """Which numbers of false positives fall in this block, and the sums flagged at them, laid out as `above`."""
    own = np.flatnonzero((block.pieces.start <= pieces) & (pieces < block.pieces.stop))
    # Running sums down one column at a time are the fastest.
    columns, first = [*block.weights.T, *block.squares.T][: above.shape[1]], above[block.first_piece]
    through, fp = [np.cumsum(column) for column in columns], fp[own] - first[NEGATIVE]
    entry = np.minimum(np.searchsorted(through[NEGATIVE], fp, side="right"), len(block.keys) - 1)
    end, here = (np.column_stack([column[entry] for column in table]) for table in (through, columns))
    short = np.nan_to_num(ratio(end[:, NEGATIVE] - fp, here[:, NEGATIVE]))
    return own, first + end - np.clip(short - lean[own], 0, 1)[:, None] * here


def flagged_shares(tally: Tally, fpr: Floats, lean: Numbers = 0.0, *, squares: bool = False) -> Floats:
    """At each FPR, the flagged share of each class's weight and, on request, of its squared weights.

    Ties are straight lines, unless `lean` is -1 for the start of each or 1 for its end.
    """
    fp, lean = fpr.ravel() * tally.totals[0, NEGATIVE] * SLACK, np.broadcast_to(lean, fpr.shape).ravel()
    above, totals = tally.above, tally.totals
    if squares:
        above, totals = np.hstack([above, tally.before(tally.pieces.squares)]), np.hstack([totals, tally.squares])
    sums = np.empty((len(fp), totals.size))
    pieces = np.searchsorted(above[:, NEGATIVE], fp, side="right") - 1
    read = partial(_sums_in_block, fp=fp, pieces=pieces, lean=lean, above=above)
    for own, found in tally.map(read, tally.blocks_of(pieces)):
        sums[own] = found
    shares: Floats = np.clip(sums / totals, 0, 1)
    return shares.reshape(*fpr.shape, -1)


def heights(tally: Tally, fpr: Floats, lean: Numbers = 0.0) -> Floats:
    """The recall at each FPR."""
    return flagged_shares(tally, fpr, lean)[..., POSITIVE]
