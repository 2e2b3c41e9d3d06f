"""A tally of one group made small: fine beside a threshold and coarse far from it, by reading few blocks."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.keys import LAST_KEY
from rocsolid.counting.tally import Block, Tally

# Each run ends 5% further from the threshold than the last, and then 30%, once every end costs the reading of a block.
_NEAR = np.unique(np.round(1.05 ** np.arange(215)))
DISTANCES: Ints = np.concatenate([[0], _NEAR, _NEAR[-1] * 1.3 ** np.arange(1, 80)]).astype(np.int64)


class Runs(NamedTuple):
    """The sums of weights and of squared weights in each run of entries and each class.

    The runs depend only on the entries, never on how the tally is cut into blocks.
    """

    weights: Floats
    squares: Floats
    n_flagged: int
    """How many of the runs the threshold flags."""


def _entries_flagged(tally: Tally, key: int) -> int:
    if key < int(tally.pieces.first_key[0]):
        return 0
    key, starts = min(key, LAST_KEY), tally.entry_starts
    piece = np.searchsorted(tally.pieces.first_key, [key], side="right") - 1
    (found,) = tally.map(
        lambda block: starts[block.first_piece] + np.searchsorted(block.keys, key, side="right"), tally.blocks_of(piece)
    )
    return int(found)


def runs_around(tally: Tally, key: int) -> Runs:
    """Returns runs that end at the `DISTANCES`, in entries, from the last that a key flags."""
    starts, centre = tally.entry_starts, _entries_flagged(tally, key)
    cuts = np.unique(np.clip(np.concatenate([[0, starts[-1]], centre - DISTANCES, centre + DISTANCES]), 0, starts[-1]))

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
