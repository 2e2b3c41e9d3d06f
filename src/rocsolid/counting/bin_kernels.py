"""The compiled loops that add cells to bins with no sort. Importing this module imports Numba."""

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.bins import Bins, position
from rocsolid.counting.cells import Cells
from rocsolid.counting.kernels import ONE, u64
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY

_GOLDEN = u64(0x9E3779B97F4A7C15)
# Shorter than `threads.stretches`, since the table of bins needs the cache too.
_STRETCH = 1 << 15


@jit.portable
def _name_of(score: Numbers, lowest: Numbers, highest: Numbers, shift: int) -> Numbers:
    """What all the scores of a bin share."""
    wide = np.float64(score)
    name = position(wide, np.float64(wide).view(np.int64), np.float64(1 - wide).view(np.int64)) >> shift
    name = FIRST_KEY if score == lowest else name
    return LAST_KEY if score == highest else name


@jit.kernel
def _name_each(scores: Array, ends: Array, shift: int, names: Ints) -> None:
    lowest, highest = ends[0], ends[1]
    for index in range(u64(len(scores))):
        names[index] = _name_of(scores[index], lowest, highest, shift)


@jit.kernel
def _number_each(names: Ints, slot_bits: int, slots: Array, known: Ints, n_known: int) -> tuple[int, int]:
    """Puts its number in place of each name, until there is no room for a new one. Gives how far, and the names known.

    `slots` is a hash table of numbers plus 1. Fibonacci hashing spreads neighbouring names with next to no collision.
    """
    mask, drop = u64(len(slots) - 1), u64(64 - slot_bits)
    for index in range(len(names)):
        name = names[u64(index)]
        slot = (u64(name) * _GOLDEN) >> drop
        while slots[slot] and known[u64(slots[slot]) - ONE] != name:
            slot = (slot + ONE) & mask
        if not slots[slot]:
            if n_known == len(known):
                return index, n_known
            known[n_known] = name
            n_known += 1
            slots[slot] = n_known
        names[u64(index)] = slots[slot] - 1
    return len(names), n_known


@jit.kernel
def _add_each(
    numbers: Ints,
    scores: Array,
    is_positive: Flags,
    weights: Floats | None,
    squares: Floats | None,
    extents: Array,
    sums: Floats,
) -> None:
    for cell in range(u64(len(numbers))):
        own, side, score = u64(numbers[cell]), u64(is_positive[cell]), scores[cell]
        extents[own, 0], extents[own, 1] = min(extents[own, 0], score), max(extents[own, 1], score)
        sums[0, own, side] += 1.0 if weights is None else weights[cell]
        if squares is not None:
            sums[1, own, side] += squares[cell]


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
        _name_each(scores, self._ends, self._like.shift, names)
        n_numbered, self._n_known = _number_each(names, self._slot_bits, self._slots, self._known, self._n_known)
        return names[:n_numbered]

    def add(self, cells: Cells) -> int:
        """Adds as many cells as there is room for, and says how many."""
        for start in range(0, cells.size, _STRETCH):
            some = cells.sliced(slice(start, start + _STRETCH))
            numbers = self.numbers(some.scores)
            weights = None if some.weights is None else some.weights.astype(np.float64, copy=False)
            _add_each(numbers, some.scores, some.is_positive, weights, some.squares, self._extents, self._sums)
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
