"""Cells that keep coming, held in memory that follows their distinct scores, or in a fixed number of bins."""

import copy
from typing import Any

import numpy as np

from rocsolid import jit
from rocsolid.counting import bins
from rocsolid.counting.bins import EXACT, Bins
from rocsolid.counting.cells import Cells, compacted, joined, shrunk
from rocsolid.counting.keys import Order

# Cells wait until there are this many, and this many for each distinct score, so that each is counted about once.
_LEAST_WAITING, _WAITING_PER_SCORE = 1 << 16, 8
# A merge costs as much for each bin as binning does for ten cells.
_WAITING_PER_BIN = 32
# The arrays of a part cost as much memory as this many cells, however few they hold.
_PART_OVERHEAD = 40


class Store:
    """The arrays in a store are never changed, so stores may share them."""

    def __init__(self, max_bins: int | None) -> None:
        self.max_bins = max_bins
        self.bins: Bins | None = None
        self.parts: list[Cells] = []
        """Cells that are not in `bins`."""
        self._size, self._room = 0, max(_LEAST_WAITING, _WAITING_PER_BIN * (max_bins or 0))

    def add(self, cells: Cells) -> bool:
        """Takes cells that nobody will change, and says whether it is time to `tidy`."""
        self.parts.append(cells)
        self._size += len(cells.scores) + _PART_OVERHEAD
        return self._size > self._room

    def add_bins(self, more: Bins, dtype: np.dtype[Any]) -> bool:
        """Takes bins, which must be exact unless this store has `max_bins`, and says whether it is time to `tidy`."""
        if self.max_bins is None:
            return self.add(more.cells())
        self.bins = bins.merged([more] if self.bins is None else [self.bins, more], dtype, self.max_bins)
        return False

    def copy(self) -> "Store":
        """A store that later additions to this one leave as it is."""
        twin = copy.copy(self)
        twin.parts = self.parts.copy()
        return twin

    def tidy(self, order: Order, *, fully: bool = False) -> None:
        """Makes room. Done `fully`, it leaves the fewest cells even where that saves little."""
        if not self.parts:
            return
        cells = joined(self.parts, order.dtype)
        if self.max_bins is not None:
            self.bins, self.parts, self._size = _binned(self.bins, cells, self.max_bins), [], 0
            return
        cells, n_distinct = (compacted(cells, order.direction), 0) if fully else shrunk(cells, order)
        self.parts, self._size = [cells], cells.size
        self._room = max(_LEAST_WAITING, _WAITING_PER_SCORE * (n_distinct or cells.size))


def _binned(held: Bins | None, cells: Cells, max_bins: int) -> Bins | None:
    """Bins with some cells added, a stretch at a time."""
    dtype, step = cells.scores.dtype, max(_LEAST_WAITING, 2 * max_bins)
    while cells.size:
        if held is not None and held.shift != EXACT and held.is_like(cells) and jit.pays_for(cells.size):
            from rocsolid.counting.bin_kernels import binned_like

            more, n_added = binned_like(held, cells)
        else:
            # Scores that have proved few are counted in long stretches, which costs them little memory.
            n_added = min(cells.size, step if held is None else _WAITING_PER_SCORE * step)
            more = Bins.of(compacted(cells.sliced(slice(n_added)), "lower"))
        held = bins.merged([more] if held is None else [held, more], dtype, max_bins)
        cells = cells.sliced(slice(n_added, None))
    return held
