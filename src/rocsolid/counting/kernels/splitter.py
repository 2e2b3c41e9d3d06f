"""Scores are cut into pieces with about equally many rows, judged from a sample of them."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Array, Ints
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY, Order, draw
from rocsolid.counting.tally import offsets
from rocsolid.inputs.distinct import extremes

# 512 pieces keep one write cursor each in L1; more made the scatter slower.
MOST_PIECES = 512
_ROWS_PER_PIECE = 1 << 13
_DRAWS_PER_PIECE = 32
# A group's pieces may be this many times as long as those of all rows, so that fewer buckets are written at once.
_COARSEST_IN_GROUPS = 2
COARSENESS_BITS = 4


class Splitter(NamedTuple):
    """A table that maps the leading bits of a key, its *cell*, to the first bucket of the key's piece."""

    table: Array
    first_cell: int
    shift: int

    @property
    def n_pieces(self) -> int:
        """The number of pieces."""
        return int(self.table[-1]) // 2 + 1

    @classmethod
    def of(cls, order: Order, scores: Array) -> "Splitter":
        """Returns the splitter for these scores, which all groups share. It may be `WHOLE`."""
        wanted = min(len(scores) // _ROWS_PER_PIECE, MOST_PIECES)
        if wanted < 4:
            return WHOLE
        drawn = np.sort(order.keys(draw(scores, wanted * _DRAWS_PER_PIECE)))
        cuts = drawn[_DRAWS_PER_PIECE // 2 :: _DRAWS_PER_PIECE]
        low, high = int(cuts[0]), int(cuts[-1])
        # Cells as wide as the narrower gaps between cuts keep the table in L1, if it need not be longer than this.
        narrow_gap = int(np.sort(np.diff(cuts.view(np.uint64)))[wanted // 8])
        shift = max(0, narrow_gap.bit_length() - 1, (high - low).bit_length() - wanted.bit_length() - 10)
        first, last = max((low >> shift) - 1, FIRST_KEY), min((high >> shift) + 1, LAST_KEY)
        cells = (cuts >> shift) - first
        # A cell that holds several cuts has many rows, and gets a piece to itself.
        starts = np.unique(np.concatenate([[0, last - first + 1], cells, cells[1:][np.diff(cells) == 0] + 1]))
        return cls(np.repeat(np.arange(0, 2 * len(starts) - 2, 2, dtype=np.uint16), np.diff(starts)), first, shift)


WHOLE = Splitter(np.zeros(1, np.uint16), 0, 0)
"""This splitter makes one piece of each group."""


def layout_of(groups: Ints, n_pieces: int) -> Ints:
    """Returns each group's first bucket, and then their number, above `COARSENESS_BITS` bits that say how it is cut.

    A group is cut by the splitter that all share, with that many low bits of its pieces' numbers left out. So a large
    group gets many pieces and a small one a single piece, going by a sample of the rows.
    """
    n_groups, whole = int(extremes(groups)[1]) + 1, (n_pieces - 1).bit_length()
    coarseness = np.full(n_groups + 1, whole)
    if whole:
        drawn = np.bincount(draw(groups, n_pieces * _DRAWS_PER_PIECE), minlength=n_groups)
        large = np.flatnonzero(drawn > _COARSEST_IN_GROUPS * _DRAWS_PER_PIECE)
        coarseness[large] = np.log2(_COARSEST_IN_GROUPS * n_pieces * _DRAWS_PER_PIECE / drawn[large])
    layout: Ints = offsets(2 * ((n_pieces - 1 >> coarseness[:-1]) + 1)) << COARSENESS_BITS | coarseness
    return layout
