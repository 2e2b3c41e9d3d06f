"""A tally cut at a threshold, and the fit of any measure that moves as a function of the confusion matrix there.

A measure that chooses its threshold has no derivative in a finite sample. Its gradient is that of its large-sample
approximation, in which a chord of the ROC curve stands for the movement of the threshold.
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Ints, Numbers
from rocsolid.caching import cached_property
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY, Order
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Block, OfBlock, Tally
from rocsolid.measures.curves import Point, at_key
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.rates import cells_flagging

NOTHING = FIRST_KEY - 1
"""The key of flagging nothing."""

# A chord of the curve reaches this many standard errors to each side.
_CHORD = 1.5
# For each narrow float type: its significant bits, its least normal exponent as `frexp` counts, and where it overflows.
_NARROW_TYPES = {"float16": (11, -13, 2.0**16), "bfloat16": (8, -125, 2.0**128)}


def _narrowed(threshold: float, narrow_type: str) -> float:
    """Returns the nearest number of a narrow float type, with ties to even."""
    bits, least_exponent, overflow = _NARROW_TYPES[narrow_type]
    if abs(threshold) < overflow:
        spacing = 2.0 ** (max(math.frexp(threshold)[1], least_exponent) - bits)
        threshold = round(threshold / spacing) * spacing
    return threshold if abs(threshold) < overflow else math.copysign(math.inf, threshold)


def key_of(order: Order, threshold: float | None, narrow_type: str | None = None) -> int:
    """Returns the last key that a threshold flags, when it is read in the type that the scores came in."""
    if threshold is None:
        return NOTHING
    if abs(threshold) > sys.float_info.max:
        threshold = math.inf if threshold > 0 else -math.inf
    return order.last_flagged(threshold if narrow_type is None else _narrowed(threshold, narrow_type))


def threshold_of(order: Order, key: int) -> float | None:
    """Returns the score of an entry's key, as a Python number that loses nothing."""
    return None if key == NOTHING else order.scores(np.array([key])).item()


def chord_reach(rate: Numbers, size: Numbers) -> Floats:
    """Returns how far a chord goes to each side of a rate that comes from this many rows."""
    return _CHORD * np.sqrt(ratio(rate * (1 - rate), size)) + ratio(1.0, size)


class Cut(NamedTuple):
    """A point on each group's ROC curve. It flags the entries before a key, and a part of the entry at that key."""

    key: Ints
    part: Floats
    cells: Floats
    """The confusion matrix there. The groups are its last axis."""

    @classmethod
    def at_point(cls, tally: Tally, point: Point) -> "Cut":
        """Returns the cut that flags each group down to its own point."""
        flags_any = (point.tp > 0) | (point.fp > 0)
        cells = cells_flagging(np.stack([point.fp, point.tp], axis=-1), tally.totals)
        return cls(np.where(flags_any, point.key, FIRST_KEY), flags_any.astype(np.float64), cells)

    @classmethod
    def at_key(cls, tally: Tally, key: int) -> "Cut":
        """Returns the cut that flags every group down to one key, which may lie outside int64."""
        keys, part = (
            np.full(tally.n_groups, min(max(key, FIRST_KEY), LAST_KEY)),
            np.full(tally.n_groups, key >= FIRST_KEY),
        )
        return cls(keys, part.astype(np.float64), cells_flagging(at_key(tally, key), tally.totals))

    @property
    def last_key(self) -> int:
        """The last key that a whole cut of a tally of one group flags."""
        return int(self.key[0]) if self.part[0] else NOTHING

    def where(self, chosen: Numbers, other: "Cut") -> "Cut":
        """Returns this cut in the chosen groups, and the other cut elsewhere."""
        return Cut(*(np.where(chosen, own, theirs) for own, theirs in zip(self, other, strict=True)))

    def squares(self, tally: Tally) -> Floats:
        """Returns the sum of the squared weights in each cell of a cut that splits no entry."""
        before, at, after = squares_around(tally, self.key).swapaxes(0, 1)
        flagged = self.part[:, None] * at
        return np.hstack([before + flagged, after + (at - flagged)]).T


def _squares_in(block: Block, keys: Ints) -> tuple[slice, Floats]:
    own, firsts = block.for_each_entry(keys), block.starts[:-1]
    n_before, n_up_to = np.add.reduceat(block.keys < own, firsts), np.add.reduceat(block.keys <= own, firsts)
    cuts = np.column_stack([firsts, firsts + n_before, firsts + n_up_to]).ravel()
    has_entries, sums = cuts < np.append(cuts[1:], len(block.keys)), np.zeros((len(cuts), 2))
    sums[has_entries] = np.add.reduceat(block.squares, cuts[has_entries])
    return block.pieces, sums.reshape(-1, 3, 2)


def squares_around(tally: Tally, keys: Ints) -> Floats:
    """Sums the squared weights for each group, each side of its key (before, at, after) and each class."""
    keys, firsts, pieces = tally.for_each_piece(keys), tally.group_starts[:-1], tally.pieces
    has_begun, sums = pieces.first_key <= keys, np.zeros((len(keys), 3, 2))
    sums[np.arange(len(keys)), 2 * ~has_begun] = pieces.squares
    last_begun = firsts + np.maximum(np.add.reduceat(has_begun, firsts) - 1, 0)
    for own, found in tally.map(partial(_squares_in, keys=keys), tally.blocks_of(last_begun)):
        sums[own] = found
    return tally.by_group(sums)


def _sides(keys: Ints, groups: Numbers, cuts: Ints) -> Ints:
    """Returns three times the group of each key, plus 0, 1 or 2 for lying before, at or after that group's cut."""
    own = cuts[groups]
    return np.asarray(3 * groups + ((keys >= own).view(np.uint8) + (keys > own)))


class CutFit(Fit):
    """A measure whose gradient at a row depends only on the cell of a confusion matrix that the row falls in."""

    def __init__(self, tally: Tally, value: Floats, linearize: Callable[[], tuple[Cut, Floats]]) -> None:
        """`linearize` gives the cut, and the derivative of the measure in each of its cells."""
        self.tally, self.value, self._linearize = tally, value, linearize

    @cached_property
    def _linearized(self) -> tuple[Cut, Floats]:
        return self._linearize()

    @property
    def cut(self) -> Cut:
        """The cut at which the gradient changes."""
        return self._linearized[0]

    @cached_property
    def _by_side(self) -> Floats:
        """The gradient for each group, each side of its key (before, at, after) and each class."""
        cut, by_cell = self._linearized
        flagged, passed, part = by_cell[:2].T, by_cell[2:].T, cut.part[:, None]
        return np.stack([flagged, part * flagged + (1 - part) * passed, passed], axis=1)

    @cached_property
    def sum_of_squares(self) -> Floats:
        """The sum of the rows' squared influences in each group and class."""
        return np.asarray((squares_around(self.tally, self.cut.key) * self._by_side**2).sum(axis=1))

    def gradient(self, factor: Numbers = 1.0) -> OfBlock:
        """Returns the gradient at each entry and class, which is looked up by the entry's side of the cut."""
        table = (self._by_side * np.reshape(factor, (-1, 1, 1))).reshape(-1, 2)
        keys, groups = self.cut.key, self.tally.pieces.group
        return lambda block: table.take(_sides(block.keys, block.for_each_entry(groups), keys), axis=0)

    def gradient_by_row(self, ranking: Ranking) -> Floats:
        """Returns the gradient at each row, without the sort that would find the rows' entries."""
        sample, groups = ranking.require_sample("This"), 0 if ranking.groups is None else ranking.groups
        sides = _sides(self.tally.order.keys(sample.scores), groups, self.cut.key)
        return np.asarray(self._by_side.take(2 * sides + sample.is_positive))
