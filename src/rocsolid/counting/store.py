"""A store takes cells as they come, in memory that follows their distinct scores or in a fixed number of bins."""

import copy
from typing import Any

import numpy as np

from rocsolid.counting import bins
from rocsolid.counting.bins import EXACT, Bins
from rocsolid.counting.cells import Cells, compacted, joined, shrunk
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.keys import Order
from rocsolid.inputs.sample import Direction

# Cells wait until there are this many, and this many for each distinct score, so that each is counted about once.
_LEAST_WAITING, _WAITING_PER_SCORE = 1 << 16, 8
# A merge costs as much for each bin as binning does for ten cells.
_WAITING_PER_BIN = 32
# The arrays of a part cost as much memory as this many cells, however few they hold.
_PART_OVERHEAD = 40


class Store:
    """The counts of an accumulator. Their arrays are never changed in place, so stores may share them.

    Each `dtype` is one that holds all the scores so far, which may widen from call to call.
    """

    def __init__(self, direction: Direction, max_bins: int | None) -> None:
        self._direction, self._max_bins = direction, max_bins
        self._bins: Bins | None = None
        self._waiting: list[Cells] = []
        self._size, self._room = 0, max(_LEAST_WAITING, _WAITING_PER_BIN * (max_bins or 0))

    def add(self, part: Cells | Bins, dtype: np.dtype[Any]) -> None:
        """Adds counts, which the caller must not change later. Bins must be exact unless this store has `max_bins`."""
        if isinstance(part, Cells):
            self._waiting.append(part)
            self._size += len(part.scores) + _PART_OVERHEAD
            if self._size > self._room:
                self._tidy(dtype)
        elif self._max_bins is None:
            self.add(part.cells(), dtype)
        else:
            self._bins = bins.merged([part] if self._bins is None else [self._bins, part], dtype, self._max_bins)

    def contents(self, dtype: np.dtype[Any]) -> Bins | list[Cells]:
        """Returns all the counts. They are bins if this store has `max_bins` and is not empty."""
        if self._max_bins is not None:
            self._tidy(dtype)
        return self._waiting.copy() if self._bins is None else self._bins

    def compact_copy(self, dtype: np.dtype[Any]) -> "Store":
        """Returns a store in the fewest cells, which later additions to this one leave as it is."""
        self._tidy(dtype, fully=True)
        twin = copy.copy(self)
        twin._waiting = self._waiting.copy()
        return twin

    def _tidy(self, dtype: np.dtype[Any], *, fully: bool = False) -> None:
        """Merges the waiting cells to make room. With `fully`, it does so even where that saves little."""
        if not self._waiting:
            return
        cells, order = joined(self._waiting, dtype), Order(dtype, self._direction)
        if self._max_bins is not None:
            self._bins, self._waiting, self._size = _binned(self._bins, cells, self._max_bins), [], 0
            return
        cells, n_distinct = (compacted(cells, order.direction), 0) if fully else shrunk(cells, order)
        self._waiting, self._size = [cells], cells.size
        self._room = max(_LEAST_WAITING, _WAITING_PER_SCORE * (n_distinct or cells.size))


def _job(like: Bins, cells: Cells) -> tuple[Any, ...]:
    return (
        min(cells.size, _WAITING_PER_SCORE * _LEAST_WAITING),
        cells.scores.dtype,
        cells.weights is None,
        like.squares is None,
    )


@with_kernel("binning", _job, saves_ns=20, compiles_in=1.5)
def binned_like(like: Bins, cells: Cells) -> tuple[Bins, int] | None:
    """Adds cells to bins through a hash table. NumPy has none, so it returns None and the cells are sorted."""
    return None


def _binned(held: Bins | None, cells: Cells, max_bins: int) -> Bins | None:
    """Returns the bins with these cells added, which it takes a stretch at a time."""
    dtype, step = cells.scores.dtype, max(_LEAST_WAITING, 2 * max_bins)
    while cells.size:
        if held is not None and held.shift != EXACT and held.is_like(cells) and (found := binned_like(held, cells)):
            more, n_added = found
        else:
            # Scores that have proved few are counted in long stretches, which costs them little memory.
            n_added = min(cells.size, step if held is None else _WAITING_PER_SCORE * step)
            more = Bins.of(compacted(cells.sliced(slice(n_added)), "lower"))
        held = bins.merged([more] if held is None else [held, more], dtype, max_bins)
        cells = cells.sliced(slice(n_added, None))
    return held
