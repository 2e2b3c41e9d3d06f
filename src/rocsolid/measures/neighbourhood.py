"""A tally of one group made small: fine beside a threshold and coarse far from it, by reading few blocks."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, Floats, Ints
from rocsolid.counting.keys import LAST_KEY
from rocsolid.counting.tally import BLOCK_SIZE, Block, Entries, HeldTally, Tally

# Each run ends 5% further from the threshold than the last, and then 30%, once every end costs the reading of a block.
_NEAR = np.unique(np.round(1.05 ** np.arange(215)))
DISTANCES: Ints = np.concatenate([[0], _NEAR, _NEAR[-1] * 1.3 ** np.arange(1, 80)]).astype(np.int64)
_MOST_GATHERED = 16 * BLOCK_SIZE


class Runs(NamedTuple):
    """For each run of entries and each class, the sums of weights and of squared weights.

    The runs depend only on the entries, never on how the tally is cut into blocks.
    """

    weights: Floats
    squares: Floats
    n_flagged: int
    """How many of the runs the threshold flags."""


def cells_along(sums: Floats) -> Floats:
    """The cells on flagging nothing and then each run, as a last axis, given sums whose last axes are run and class."""
    sums = np.moveaxis(sums, -1, 0)
    cells = np.zeros((4, *sums.shape[1:-1], sums.shape[-1] + 1))
    np.cumsum(sums, axis=-1, out=cells[:2, ..., 1:])
    np.cumsum(sums[..., ::-1], axis=-1, out=cells[2:, ..., -2::-1])
    return cells


def _entries_flagged(tally: Tally, key: int) -> int:
    if key < int(tally.pieces.first_key[0]):
        return 0
    key, starts = min(key, LAST_KEY), tally.entry_starts
    piece = np.searchsorted(tally.pieces.first_key, [key], side="right") - 1
    (found,) = tally.map(
        lambda block: starts[block.first_piece] + np.searchsorted(block.keys, key, side="right"), tally.blocks_of(piece)
    )
    return int(found)


def runs_around(tally: Tally, key: int, distances: Ints = DISTANCES) -> Runs:
    """Runs that end at these numbers of entries from the last that a key flags. `[0]` gives the two sides alone."""
    starts, centre = tally.entry_starts, _entries_flagged(tally, key)
    cuts = np.unique(np.clip(np.concatenate([[0, starts[-1]], centre - distances, centre + distances]), 0, starts[-1]))

    def read(block: Block) -> tuple[slice, Ints, Floats]:
        first, stop = starts[block.first_piece], starts[block.pieces.stop]
        firsts = np.append(first, cuts[(cuts > first) & (cuts < stop)])
        return block.pieces, firsts, np.hstack([np.add.reduceat(sums, firsts - first) for sums in block[1:3]])

    parts = tally.map(read, tally.blocks_of(np.searchsorted(starts, cuts[1:-1], side="right") - 1))
    unread = np.hstack([tally.pieces.weights, tally.pieces.squares])
    for pieces, _, _ in parts:
        unread[pieces] = 0
    runs = np.searchsorted(cuts, np.concatenate([starts[:-1], *(firsts for _, firsts, _ in parts)]), side="right") - 1
    columns = np.concatenate([unread, *(sums for _, _, sums in parts)]).T
    merged = np.array([np.bincount(runs, column, len(cuts) - 1) for column in columns], np.float64).T
    return Runs(merged[:, :2], merged[:, 2:], int(np.searchsorted(cuts, centre)))


def focused(tally: Tally, least_fpr: float, most_fpr: float) -> Tally:
    """A tally with the same entries between two FPRs, in which far pieces are single entries, if that is small."""
    pieces = tally.pieces
    starts, ends = (fp[:, NEGATIVE] / tally.totals[0, NEGATIVE] for fp in (tally.above, tally.above + pieces.weights))
    blocks = tally.blocks_of(np.flatnonzero((ends >= least_fpr) & (starts <= most_fpr)))
    first, stop = tally.block_starts[[blocks[0], blocks[-1] + 1]]
    if stop - first == len(pieces.group) or pieces.entries[first:stop].sum() > _MOST_GATHERED:
        return tally
    far = (pieces.first_key, pieces.weights, pieces.squares)
    parts = [[of[:first] for of in far], *tally.map(lambda block: block[:3], blocks), [of[stop:] for of in far]]
    return HeldTally(tally.order, Entries(*map(np.concatenate, zip(*parts, strict=True))), tally.rows)
