"""A fit is a measure taken on a tally: its value in each group, and its gradient.

The *gradient* is the derivative of the value in the weight of a row, and depends only on the row's class and score.
A row's *influence* is its weight times that. Every standard error, interval and test is made from influences.
What only those need is imported on use, so that a bare value does not wait for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Numbers
from rocsolid.counting import folds
from rocsolid.counting.tally import Block, OfBlock, Tally
from rocsolid.counting.terms import Term
from rocsolid.runtime.caching import cached_property

if TYPE_CHECKING:
    from rocsolid.counting.knots import Knots, Lookup
    from rocsolid.counting.ranking import Ranking
    from rocsolid.counting.units import Units


def ratio(numerator: Numbers, denominator: Numbers) -> Floats:
    """Returns the quotient, which is NaN for 0 / 0, without a warning."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        quotient: Floats = np.divide(numerator, denominator)
    return quotient


def class_weights(tally: Tally) -> tuple[Floats, Floats]:
    """Returns the weight of the positives and of the negatives in each group."""
    return tally.totals[:, POSITIVE], tally.totals[:, NEGATIVE]


def has_both_classes(tally: Tally) -> Flags:
    """Tells which groups have a positive and a negative."""
    positives, negatives = class_weights(tally)
    return (positives > 0) & (negatives > 0)


def effective_sizes(tally: Tally) -> Floats:
    """Returns, for each group and class, how many rows of equal weight would be as informative (Kish, 1965)."""
    return ratio(tally.totals**2, tally.squares)


class Constrained(NamedTuple):
    """A threshold that was set by holding one rate to a limit."""

    fit: "Fit"
    """The limited rate, at the place where it meets the limit."""
    one_row: Floats
    """The most that one heavy row moves that rate."""
    moved: Callable[[Floats], Floats]
    """Gives the measure on moving the limit by some amounts, which are stacked on a first axis."""


class Basis(NamedTuple):
    """What the default interval of a measure is made from. Only one that reads a threshold needs more than its fit."""

    fit: "Fit"
    """The measure, with its threshold held fixed."""
    bounds: tuple[Numbers, Numbers] | None = None
    """The range of that, if it is not the metric's own."""
    is_counted: bool = False
    """Whether it is a function of the counts in a confusion matrix."""
    is_odds: bool = False
    """Whether it is a share, whose odds are the measure."""
    rule: Constrained | None = None
    gain: Floats | None = None
    """For the best value at any threshold, how far that lies from the best that takes no model."""


class Fit(ABC):
    """A measure taken on a tally. The value is NaN in a group where it is not defined."""

    tally: Tally
    value: Floats
    """The measure in each group."""
    between_clusters: Floats | None = None
    """The sums of products of the clusters' influences in each group, once a pass has found them."""
    _by_cluster: Floats | None = None
    _is_sharp = False

    @abstractmethod
    def gradient(self, factor: Numbers = 1.0) -> OfBlock:
        """Returns the gradient at each entry and class, times a `factor` that is a number or one for each group."""

    @cached_property
    def sum_of_squares(self) -> Floats:
        """The sum of the rows' squared influences in each group and class."""
        return self.sum_of_products(self)

    def sum_of_products(self, other: "Fit") -> Floats:
        """Sums the products of the rows' influences on this measure and on another, in each group and class."""
        first, second = self.gradient(), other.gradient()
        of_blocks = self.tally.map(
            lambda block: np.add.reduceat(block.squares * first(block) * second(block), block.starts[:-1])
        )
        return self.tally.by_group(np.concatenate(of_blocks))

    @cached_property
    def pulls(self) -> Floats:
        """How far one more row would move the measure, as `added_row.moments` gives that."""
        from rocsolid.measures import added_row

        added = added_row.row_weights(self.tally)
        of_pieces = self._sum_pulls(self.tally.for_each_piece(added))
        return added_row.moments(added_row.sums_by_group(self.tally, of_pieces), added)

    def _sum_pulls(self, added: Floats) -> Floats:
        sums = self._second_pass(added)
        self.sum_of_squares = self.tally.by_group(sums[..., 0].copy())
        return sums[..., 1:]

    def _second_pass(self, added: Floats) -> Floats:
        """Sums, for each piece and class, the squared influences and then what `sum_pulls` does."""
        from rocsolid.counting.pulls import sum_pulls

        gradient = self.gradient()

        def sums(block: Block) -> Floats:
            own = gradient(block)
            # An infinite loss has no gradient, and gets NaN.
            with np.errstate(invalid="ignore"):
                squares = np.add.reduceat(block.squares * own * own, block.starts[:-1])
                return np.concatenate([squares[..., None], sum_pulls(block, own, added)], axis=2)

        return np.concatenate(self.tally.map(sums))

    def basis(self) -> Basis:
        """Returns what the default interval is made from."""
        return Basis(self)

    def on_replicates(self, measure: "Measure") -> "Measure":
        """Returns what the bootstrap takes on each replicate, given the measure that made this fit."""
        return measure

    def influence_by_cluster(self, ranking: "Ranking", units: "Units") -> Floats:
        """Returns the influence of each unit and class of the ranking that the tally belongs to."""
        if self._by_cluster is None:
            self._by_cluster = units.sums(self.gradient_by_row(ranking))
        return self._by_cluster

    def gradient_by_row(self, ranking: "Ranking") -> Floats:
        """Returns the gradient at each row of the ranking that the tally belongs to."""
        return ranking.for_each_row(self.gradient())

    def extreme_gradients(self) -> Floats:
        """Returns the greatest gradient and the greatest negated one, for each group, end and class."""
        gradient = self.gradient()

        def extremes(block: Block) -> Floats:
            of_entries = gradient(block)
            return np.fmax.reduceat(np.stack([of_entries, -of_entries], axis=1), block.starts[:-1])

        return np.asarray(np.fmax.reduceat(np.concatenate(self.tally.map(extremes)), self.tally.group_starts[:-1]))

    def lookup(self) -> "Lookup":
        """Returns the function that gives the gradient at any rows, in any process."""
        return self._knots

    @cached_property
    def _knots(self) -> "Knots":
        from rocsolid.counting.knots import Knots

        return Knots.of(self.tally, self.gradient())

    def sharpen_lookup(self, n_sharing: int) -> bool:
        """Gives `lookup` as many knots as each of so many fits has room for. Says whether it has more than before."""
        from rocsolid.counting.knots import Knots

        if self._is_sharp or not isinstance(before := self.lookup(), Knots):
            return False
        self._is_sharp, n_entries = True, int(self.tally.entry_starts[-1])
        room = self.tally.room_for_knots() // n_sharing
        if len(before.keys) == n_entries or room < min(4 * len(before.keys), n_entries):
            return False
        self._knots = Knots.of(self.tally, self.gradient(), room)
        return True

    def value_alone(self) -> Floats:
        """Returns `value`, and sooner if it helps to know that the gradient will not be asked for."""
        return self.value


Measure: TypeAlias = Callable[[Tally], Fit]


class TermFit(Fit):
    """A measure that is a sum of one term for each entry. It takes one pass for the value and one for the gradient."""

    def __init__(
        self,
        tally: Tally,
        term: Term,
        *parameters: Numbers,
        by_class: bool = True,
        flat: Flags | None = None,
        merges: tuple[int, ...] = (),
    ) -> None:
        """Each parameter is a number, or one for each group.

        A measure is `by_class` if scaling the weights of one class leaves it as it is. The `flat` pieces are those in
        which it treats all entries alike, so their totals will do and their blocks are not read.
        `merges` is as in `Metric`, and lets the first pass read fewer entries.
        """
        self.tally, self._term, self._by_class, self._flat = tally, term, by_class, flat
        self._merges = merges
        self._given = np.concatenate([tally.above, tally.table_of(parameters)], axis=1)

    def _of_pieces(self, work: Callable[[Block], Floats], *, reads_all: bool = False) -> Floats:
        """Returns the table about pieces that `work` makes of each block."""
        tally, flat, pieces = self.tally, self._flat, self.tally.pieces
        if flat is None or reads_all or flat.all() or not flat.any():
            return np.concatenate(tally.fold(work, None, self._merges))
        table = work(Block(pieces.first_key, pieces.weights, pieces.squares, np.arange(len(flat) + 1), 0))
        blocks = tally.blocks_of(np.flatnonzero(~flat))
        for index, found in zip(blocks, tally.fold(work, blocks, self._merges), strict=True):
            table[tally.pieces_of(index)] = found
        return table

    @cached_property
    def _sums(self) -> Floats:
        return self._of_pieces(partial(folds.sum_terms, term=self._term, given=self._given))

    @cached_property
    def value(self) -> Floats:  # type: ignore[override]
        """The measure in each group, a share from 0 to 1; NaN where it is not defined."""
        return self._share(self._sums)

    def value_alone(self) -> Floats:
        """Returns `value` by a pass that leaves out the sums which only the gradient needs."""
        if "value" in vars(self):
            return self.value
        return self._share(self._of_pieces(partial(folds.sum_terms, term=self._term, given=self._given, n_sums=2)))

    def _share(self, of_pieces: Floats) -> Floats:
        sums = self.tally.by_group(of_pieces)
        return np.minimum(ratio(sums[:, folds.GAIN], sums[:, folds.OUT_OF]), 1.0)

    @cached_property
    def _frame(self) -> Floats:
        tally, sums = self.tally, self.tally.by_group(self._sums)
        if self._by_class:
            centre = ratio(sums[:, folds.WEIGHTED_GRADIENTS], tally.totals)
        else:
            centre = np.zeros((tally.n_groups, 2))
            centre[:, POSITIVE] = self.value
        scale = ratio(1.0, np.where(sums[:, folds.OUT_OF] > 0, sums[:, folds.OUT_OF], np.nan))
        frame = tally.for_each_piece(np.column_stack([sums[:, folds.PER_ROW_ABOVE] - centre, scale]))
        frame[:, :2] -= tally.before(self._sums[:, folds.PER_ROW_ABOVE])
        return frame

    @cached_property
    def sum_of_squares(self) -> Floats:
        """The sum of the rows' squared influences in each group and class."""
        return self.tally.by_group(self._second_pass(None)[..., 0])

    def _second_pass(self, added: Floats | None) -> Floats:
        from rocsolid.counting.second_pass import sum_of_squares

        work = partial(sum_of_squares, term=self._term, given=self._given, frame=self._frame, added=added)
        return self._of_pieces(work, reads_all=added is not None and bool(added[..., 1].any()))

    def gradient(self, factor: Numbers = 1.0) -> OfBlock:
        """Returns the second pass, which gives the gradient of any block."""
        from rocsolid.counting.second_pass import gradients

        term, given, frame = self._term, self._given, self._frame * self.tally.table_of((1.0, 1.0, factor))
        return lambda block: gradients(block, term, given, frame)[0]


class Rescaled(Fit):
    """Another measure, times a positive factor and plus an offset."""

    def __init__(self, fit: Fit, factor: float, offset: float = 0.0) -> None:
        self.tally, self._fit, self._factor, self._offset = fit.tally, fit, factor, offset

    @cached_property
    def value(self) -> Floats:  # type: ignore[override]
        """The measure in each group."""
        return self._factor * self._fit.value + self._offset

    def value_alone(self) -> Floats:
        """Returns `value` by the other measure's quickest way."""
        return self._factor * self._fit.value_alone() + self._offset

    @cached_property
    def sum_of_squares(self) -> Floats:
        """The sum of the rows' squared influences in each group and class."""
        return self._factor**2 * self._fit.sum_of_squares

    @cached_property
    def pulls(self) -> Floats:
        """The other measure's pulls on this scale."""
        from rocsolid.measures import added_row

        return added_row.scaled(self._fit.pulls, self._factor, self._factor)

    def gradient(self, factor: Numbers = 1.0) -> OfBlock:
        """Returns the other measure's gradient on this scale."""
        return self._fit.gradient(self._factor * factor)
