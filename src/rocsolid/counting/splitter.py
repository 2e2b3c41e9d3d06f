"""Scores are cut into pieces with about equally many rows, judged from a sample of them."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Array
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY, Order

# 512 pieces keep one write cursor each in L1; more made the scatter slower.
MOST_PIECES = 512
_ROWS_PER_PIECE = 1 << 13
_DRAWS_PER_PIECE = 32


def draw(values: Array, size: int) -> Array:
    """Returns a sample of the values, spread evenly by the golden ratio so that no period in the rows can bias it."""
    steps = np.arange(size, dtype=np.uint32) * np.uint32(0x9E3779B9)
    drawn: Array = values[(steps * (len(values) / 2**32)).astype(np.int64)]
    return drawn


class Splitter(NamedTuple):
    """A table that maps the leading bits of a key, its *cell*, to the first bucket of the key's piece."""

    table: Array
    first_cell: int
    shift: int

    @property
    def n_pieces(self) -> int:
        """The number of pieces into which each group is cut."""
        return int(self.table[-1]) // 2 + 1

    @classmethod
    def of(cls, order: Order, scores: Array, n_groups: int) -> "Splitter":
        """Returns the splitter for these scores, which all groups share."""
        wanted = min(len(scores) // _ROWS_PER_PIECE, MOST_PIECES) // n_groups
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
