"""Bins hold counts in fixed memory: scores whose *positions* share their leading bits share a bin.

The bits kept are the most at which the occupied bins fit, which depends on the set of scores and not on their order.
The lowest and the highest score have a bin each, since that is where clipped and saturated scores pile up.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.cells import Cells
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY, Order, in_order
from rocsolid.counting.tally import Entries, HeldTally
from rocsolid.runtime.jit import portable

EXACT = 0
"""The shift is this while every distinct score has a bin of its own."""
_COARSEST = 63
_OCTAVE = 1 << 51
_HALF = 1022 * _OCTAVE
# No float lies between 1 - 2**-53 and 1, so this many octaves make room for the mirrored half.
_MIRRORED = 53 * _OCTAVE


@portable
def position(score: Numbers, bits: Numbers, bits_of_rest: Numbers) -> Numbers:
    """Returns a number that never falls as a float64 score rises, given the bits of the score and of `1 - score`.

    It is the float's own order, except that it is as fine just under 1 as just over 0.
    """
    own = in_order(bits, LAST_KEY) >> 1
    is_mirrored = (score > 0.5) & (score < 1)
    return own + is_mirrored * (2 * _HALF - (bits_of_rest >> 1) - own) + (score >= 1) * _MIRRORED


def _positions(scores: Array) -> Ints:
    floats = scores.astype(np.float64, copy=False)
    positions: Ints = position(floats, floats.view(np.int64), (1 - floats).view(np.int64))
    return positions


class Bins(NamedTuple):
    """A table of bins from the lowest score up. Each has its lowest and highest score, and its sums by class."""

    lows: Array
    highs: Array
    weights: Floats
    squares: Floats | None
    shift: int
    """This many low bits of a position are left out of a bin's name."""
    unit: float = 1.0

    @classmethod
    def of(cls, cells: Cells) -> "Bins":
        """Returns a bin for each cell, in no order, to be passed to `merged`."""

        def by_class(sums: Array | None) -> Floats:
            table = np.zeros((cells.size, 2))
            table.ravel()[2 * np.arange(cells.size) + cells.is_positive] = 1 if sums is None else sums
            return table

        squares = None if cells.squares is None else by_class(cells.squares)
        return cls(cells.scores, cells.scores, by_class(cells.weights), squares, EXACT, cells.unit)

    def is_like(self, cells: Cells) -> bool:
        """Says whether these cells have the bins' type of score, unit and kind of sums."""
        have_squares = {self.squares is None, cells.squares is None}
        return (self.lows.dtype, self.unit) == (cells.scores.dtype, cells.unit) and len(have_squares) == 1

    def cells(self) -> Cells:
        """Returns the cells of bins that are still exact."""
        return Cells.of_entries(self.lows, self.weights, self.squares, unit=self.unit)

    def tally(self, order: Order, rows: Floats) -> tuple[HeldTally, Array]:
        """Returns the tally, in which a bin's key is that of its last flagged score, and each bin's first score."""
        step, (firsts, lasts) = (-1, self[1::-1]) if order.direction == "higher" else (1, self[:2])
        weights = np.ascontiguousarray(self.weights[::step])
        squares = weights if self.squares is None else np.ascontiguousarray(self.squares[::step])
        entries = Entries(order.keys(lasts[::step].copy()), weights, squares)
        return HeldTally(order, entries, rows), firsts[::step].copy()


def merged(parts: Sequence[Bins], dtype: np.dtype[Any], max_bins: int) -> Bins:
    """Returns the finest bins that fit in `max_bins` and hold those of all the parts."""
    lows = np.concatenate([part.lows for part in parts], dtype=dtype, casting="unsafe")
    highs = np.concatenate([part.highs for part in parts], dtype=dtype, casting="unsafe")
    ranked = np.argsort(lows, kind="stable")
    lows, highs = lows.take(ranked), highs.take(ranked)
    shift, is_new = _finest(lows, highs, max(part.shift for part in parts), max_bins)
    firsts, unit = np.flatnonzero(is_new), max(part.unit for part in parts)
    target = np.empty(len(ranked), np.int64)
    target[ranked] = np.cumsum(is_new) - 1

    def total(tables: list[Floats], power: int) -> Floats:
        scaled = np.concatenate([own * (part.unit / unit) ** power for part, own in zip(parts, tables, strict=True)])
        return np.column_stack([np.bincount(target, column) for column in scaled.T])

    squares = None
    if any(part.squares is not None for part in parts):
        squares = total([part.weights if part.squares is None else part.squares for part in parts], 2)
    highest = np.maximum.accumulate(highs).take(np.append(firsts[1:], len(highs)) - 1)
    return Bins(lows.take(firsts), highest, total([part.weights for part in parts], 1), squares, shift, unit)


def _finest(lows: Array, highs: Array, least_shift: int, max_bins: int) -> tuple[int, Flags]:
    """Returns the least shift at which these sorted bins fit, and which of them then start a new bin."""
    is_new = np.append(True, lows[1:] != lows[:-1])
    if least_shift == EXACT and np.count_nonzero(is_new) <= max_bins:
        return EXACT, is_new
    positions = _positions(lows)
    # Neighbours stay apart until the highest bit in which they differ is shifted out.
    differences = np.append(FIRST_KEY, positions[1:] ^ positions[:-1]).view(np.uint64)
    if max_bins >= 4:
        for end in (np.searchsorted(lows, lows[0], side="right"), np.searchsorted(lows, highs.max())):
            if 0 < end < len(lows) and highs[:end].max() < lows[end]:
                differences[end] = 1 << _COARSEST
    shift = max(least_shift, EXACT + 1)
    while np.count_nonzero(is_new := differences >= 1 << shift) > max_bins:
        shift += 1
    return shift, is_new
