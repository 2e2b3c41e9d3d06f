"""Cells are added to existing bins through a hash table, with no sort."""

import numpy as np

from rocsolid.arrays import Array, Ints
from rocsolid.counting.bins import Bins
from rocsolid.counting.cells import Cells
from rocsolid.counting.kernels.bins import add_each, name_each
from rocsolid.counting.kernels.hashing import hash_table, number_each

# Shorter than `threads.stretches`, since the table of bins needs the cache too.
_STRETCH = 1 << 15


class _BinTable:
    """A fixed number of bins, found by name.

    Naming, numbering and adding are three loops, since short loops over a stretch stall far less than one long loop.
    """

    def __init__(self, like: Bins, ends: Array, room: int) -> None:
        self._like, self._ends, self._n_known = like, ends, 0
        self._names = hash_table(room)
        self._extents = np.tile(ends[::-1], (room, 1))
        self._sums = np.zeros((1 if like.squares is None else 2, room, 2))

    def numbers(self, scores: Array) -> Ints:
        """Returns the number of each score's bin, up to the first score for which there is no room."""
        names = np.empty(len(scores), np.int64)
        name_each(scores, self._ends, self._like.shift, names)
        n_numbered, self._n_known = number_each(names, self._names, self._n_known, names)
        return names[:n_numbered]

    def add(self, cells: Cells) -> int:
        """Adds as many cells as there is room for, and returns how many that was."""
        for start in range(0, cells.size, _STRETCH):
            some = cells.sliced(slice(start, start + _STRETCH))
            numbers = self.numbers(some.scores)
            weights = None if some.weights is None else some.weights.astype(np.float64, copy=False)
            add_each(numbers, some.scores, some.is_positive, weights, some.squares, self._extents, self._sums)
            if len(numbers) < some.size:
                return start + len(numbers)
        return cells.size

    def bins(self) -> Bins:
        """Returns the bins that have cells."""
        weights, *squares = self._sums[:, : self._n_known]
        used = np.flatnonzero(weights[:, 0] + weights[:, 1])
        lows, highs = (ends.take(used) for ends in self._extents.T)
        tables = [table.take(used, axis=0) for table in (weights, *squares)]
        return Bins(lows, highs, tables[0], tables[1] if squares else None, self._like.shift, self._like.unit)


def binned_like(bins: Bins, cells: Cells) -> tuple[Bins, int]:
    """Adds the first cells to new bins as wide as `bins`, which must not be exact.

    Returns those bins and the number of cells that they had room for.
    """
    ends = np.array([min(cells.scores.min(), bins.lows[0]), max(cells.scores.max(), bins.highs[-1])])
    table = _BinTable(bins, ends, 2 * max(len(bins.lows), _STRETCH))
    # Numbered in their order, the bins come out nearly sorted.
    table.numbers(bins.lows)
    n_added = table.add(cells)
    return table.bins(), n_added
