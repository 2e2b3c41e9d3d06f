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

from rocsolid.arrays import Array, Floats, Ints, Numbers
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY, Order
from rocsolid.counting.knots import Lookup
from rocsolid.counting.pulls import sum_pulls
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Block, OfBlock, Tally
from rocsolid.counting.units import Units
from rocsolid.inputs.sample import Sample
from rocsolid.measures import added_row
from rocsolid.measures.curves import Point, at_key
from rocsolid.measures.fit import Basis, Constrained, Fit, Measure, ratio
from rocsolid.measures.metric import Context
from rocsolid.measures.rates import Rate, cells_flagging
from rocsolid.measures.steps import step_past
from rocsolid.runtime.caching import cached_property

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
        cells = cells_flagging(np.concatenate([point.fp[..., None], point.tp[..., None]], axis=-1), tally.totals)
        return cls(np.where(flags_any, point.key, FIRST_KEY), flags_any.astype(np.float64), cells)

    @classmethod
    def at_key(cls, tally: Tally, key: int) -> "Cut":
        """Returns the cut that flags every group down to one key, which may lie outside int64."""
        keys, part = (
            np.full(tally.n_groups, min(max(key, FIRST_KEY), LAST_KEY)),
            np.full(tally.n_groups, key >= FIRST_KEY),
        )
        return cls(keys, part.astype(np.float64), cells_flagging(at_key(tally, key), tally.totals))

    @classmethod
    def crossing(cls, tally: Tally, per_tp: Numbers, per_fp: Numbers, level: Numbers) -> "Cut":
        """Returns the cut at which `per_tp * tp + per_fp * fp` last equals a level. It splits the entry there."""
        step = step_past(tally, per_tp, per_fp, level)
        part = step.part_below(per_tp, per_fp, level)
        return cls(step.key, part, cells_flagging(step.at(part), tally.totals))

    @property
    def last_key(self) -> int:
        """The last key that a whole cut of a tally of one group flags."""
        return int(self.key[0]) if self.part[0] else NOTHING

    def where(self, chosen: Numbers, other: "Cut") -> "Cut":
        """Returns this cut in the chosen groups, and the other cut elsewhere."""
        return Cut(*(np.where(chosen, own, theirs) for own, theirs in zip(self, other, strict=True)))

    def on(self, replicates: Tally) -> "Cut":
        """Returns the cut at the same keys on a tally that has these groups several times over."""
        key, part = np.resize(self.key, replicates.n_groups), np.resize(self.part, replicates.n_groups)
        keys, parts = replicates.for_each_piece(key), replicates.for_each_piece(part)

        def flagged_in(block: Block) -> Floats:
            share = np.clip(1 + block.for_each_entry(parts) - _side(block.keys, block.for_each_entry(keys)), 0, 1)
            return np.add.reduceat(block.weights * share[:, None], block.starts[:-1])

        flagged = replicates.by_group(np.concatenate(replicates.map(flagged_in)))
        return Cut(key, part, cells_flagging(flagged, replicates.totals))

    def squares(self, tally: Tally) -> Floats:
        """Returns the sum of the squared weights in each cell."""
        return _in_cells(squares_around(tally, self.key), self.part)


def _in_cells(around: Floats, part: Floats) -> Floats:
    """Turns sums before, at and after a key into sums by cell, where a part of the entry at the key is flagged."""
    flagged = part[:, None] * around[:, 1]
    return np.concatenate([around[:, 0] + flagged, around[:, 2] + (around[:, 1] - flagged)], axis=1).T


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


def _side(keys: Ints, cuts: Numbers) -> Array:
    """Returns 0, 1 or 2 for a key that lies before, at or after its cut."""
    return np.asarray((keys >= cuts).view(np.uint8) + (keys > cuts))


def _sides(keys: Ints, groups: Numbers, cuts: Ints) -> Ints:
    """Returns three times the group of each key, plus its side of that group's cut."""
    return np.asarray(3 * groups + _side(keys, cuts[groups]))


class CutFit(Fit):
    """A measure whose gradient at a row depends only on the cell of a confusion matrix that the row falls in."""

    def __init__(
        self,
        tally: Tally,
        value: Floats,
        linearize: Callable[[], tuple[Cut, Floats]],
        basis: Callable[[], Basis] | None = None,
    ) -> None:
        """`linearize` gives the cut, and the derivative of the measure in each of its cells.

        `basis` says what the interval is made from, if that is not this fit as it stands.
        """
        self.tally, self.value, self._linearize, self._basis = tally, value, linearize, basis

    def basis(self) -> Basis:
        """Returns what the default interval is made from."""
        return Basis(self, is_counted=True) if self._basis is None else self._basis()

    def as_limited(self, moved: Callable[[Floats], Floats]) -> Constrained:
        """Describes a threshold that was set by holding this measure to a limit."""
        least, factor, _ = added_row.row_weights(self.tally).T
        by_cell = abs(self._linearized[1])
        one_row = np.maximum(least, factor * least[::-1]) * np.maximum(by_cell[:2], by_cell[2:])
        return Constrained(self, np.fmax(*one_row), moved)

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
    def _squares(self) -> Floats:
        return squares_around(self.tally, self.cut.key)

    def sum_of_products(self, other: Fit) -> Floats:
        """Sums the products of the rows' influences, from the totals on each side if the other has the same cut."""
        if not (isinstance(other, CutFit) and (other is self or (other.cut.key == self.cut.key).all())):
            return super().sum_of_products(other)
        return np.asarray(np.einsum("gsc,gsc->gc", self._squares, self._by_side * other._by_side))

    @cached_property
    def pulls(self) -> Floats:
        """The pulls of one more row, for which each group has two entries: what is flagged, and what is not."""
        (cut, by_cell), added = self._linearized, added_row.row_weights(self.tally)
        weights, gradient = (np.ascontiguousarray(cells.T).reshape(-1, 2) for cells in (cut.cells, by_cell))
        squares = _in_cells(self._squares, cut.part).T.reshape(-1, 2) if added[..., 1].any() else weights
        block = Block(cut.key, weights, squares, np.arange(0, len(weights) + 1, 2), 0)
        return added_row.moments(sum_pulls(block, gradient, added), added)

    def influence_by_cluster(self, ranking: Ranking, units: Units) -> Floats:
        """Returns the influence of each unit and class, from its weight on each side of the cut."""

        def around(cuts: Ints) -> Floats:
            keys = self.tally.order.keys(ranking.require_sample("This").scores)
            places = 3 * units.inverse_index + _side(keys, cuts[0 if ranking.groups is None else ranking.groups])
            return sum_by_index(places, units.rows.mass, 3 * len(units.group)).reshape(-1, 2, 3)

        weights = units.around_cuts.get(self.cut.key, around)
        return np.asarray(np.einsum("ucs,usc->uc", weights, self._by_side[units.group]))

    def gradient(self, factor: Numbers = 1.0) -> OfBlock:
        """Returns the gradient at each entry and class, which is looked up by the entry's side of the cut."""
        table = (self._by_side * np.reshape(factor, (-1, 1, 1))).reshape(-1, 2)
        keys, groups = self.cut.key, self.tally.pieces.group
        return lambda block: table.take(_sides(block.keys, block.for_each_entry(groups), keys), axis=0)

    def gradient_by_row(self, ranking: Ranking) -> Floats:
        """Returns the gradient at each row, without the sort that would find the rows' entries."""
        return self.lookup()(ranking.require_sample("This"), ranking.groups)

    def lookup(self) -> Lookup:
        """Returns the function that finds the gradient at a row from its side of the cut."""
        return partial(_at_sides, self.tally.order, self.cut.key, self._by_side)


def _at_sides(order: Order, cuts: Ints, by_side: Floats, sample: Sample, groups: Ints | None) -> Floats:
    sides = _sides(order.keys(sample.scores), 0 if groups is None else groups, cuts)
    return np.asarray(by_side.take(2 * sides + sample.is_positive))


def _linearized(rate: Rate, cut: Cut, context: Context) -> tuple[Cut, Floats]:
    return cut, rate.gradient(cut.cells, context)


class RateFit(CutFit):
    """A rate at a cut that is held fixed."""

    def __init__(self, tally: Tally, rate: Rate, cut: Cut, context: Context, value: Floats | None = None) -> None:
        """The `value` is given if it is not that of the rate in the cut's cells."""
        value = np.asarray(rate.of(cut.cells, context)) if value is None else value
        super().__init__(tally, value, partial(_linearized, rate, cut, context))
        self.rate, self.context = rate, context

    def on_replicates(self, measure: Measure) -> Measure:
        """Returns the rate at this very cut, however the metric came by it."""
        return lambda replicates: RateFit(replicates, self.rate, self.cut.on(replicates), self.context)

    def basis(self) -> Basis:
        """Returns what the default interval is made from: the rate itself, or the share whose odds it is."""
        if not self.rate.is_ratio:
            return super().basis()
        share = RateFit(self.tally, self.rate.as_share(), self.cut, self.context)
        return Basis(share, (0.0, 1.0), is_counted=True, is_odds=True)
