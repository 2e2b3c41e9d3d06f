"""A hash table of bins, which takes cells with no sort. Importing this module imports Numba."""

import numpy as np

from rocsolid.arrays import Array, Ints
from rocsolid.counting.bins import Bins
from rocsolid.counting.cells import Cells
from rocsolid.counting.kernels.bins import add_each, name_each, number_each

# Shorter than `threads.stretches`, since the table of bins needs the cache too.
_STRETCH = 1 << 15


class _Table:
    """Bins by name, with room for this many. Three short loops over a stretch stall far less than one long loop."""

    def __init__(self, like: Bins, ends: Array, room: int) -> None:
        self._like, self._ends, self._n_known = like, ends, 0
        self._slot_bits, self._known = room.bit_length() + 1, np.empty(room, np.int64)
        self._slots = np.zeros(1 << self._slot_bits, np.uint32)
        self._extents = np.tile(ends[::-1], (room, 1))
        self._sums = np.zeros((1 if like.squares is None else 2, room, 2))

    def numbers(self, scores: Array) -> Ints:
        """The bin of each score, as far as there is room."""
        names = np.empty(len(scores), np.int64)
        name_each(scores, self._ends, self._like.shift, names)
        n_numbered, self._n_known = number_each(names, self._slot_bits, self._slots, self._known, self._n_known)
        return names[:n_numbered]

    def add(self, cells: Cells) -> int:
        """Adds as many cells as there is room for, and says how many."""
        for start in range(0, cells.size, _STRETCH):
            some = cells.sliced(slice(start, start + _STRETCH))
            numbers = self.numbers(some.scores)
            weights = None if some.weights is None else some.weights.astype(np.float64, copy=False)
            add_each(numbers, some.scores, some.is_positive, weights, some.squares, self._extents, self._sums)
            if len(numbers) < some.size:
                return start + len(numbers)
        return cells.size

    def bins(self) -> Bins:
        """The bins that have cells."""
        weights, *squares = self._sums[:, : self._n_known]
        used = np.flatnonzero(weights[:, 0] + weights[:, 1])
        lows, highs = (ends.take(used) for ends in self._extents.T)
        tables = [table.take(used, axis=0) for table in (weights, *squares)]
        return Bins(lows, highs, tables[0], tables[1] if squares else None, self._like.shift, self._like.unit)


def binned_like(bins: Bins, cells: Cells) -> tuple[Bins, int]:
    """Some of the first cells in bins as wide as these, which are not exact, and how many cells those are."""
    ends = np.array([min(cells.scores.min(), bins.lows[0]), max(cells.scores.max(), bins.highs[-1])])
    table = _Table(bins, ends, 2 * max(len(bins.lows), _STRETCH))
    # Numbered in their order, the bins come out nearly sorted.
    table.numbers(bins.lows)
    n_added = table.add(cells)
    return table.bins(), n_added
