"""A measure on a tally: its value in each group, and its influence."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Numbers
from rocsolid.caching import cached_property
from rocsolid.counting import folds
from rocsolid.counting.tally import Block, OfBlock, Tally
from rocsolid.counting.terms import Term


def ratio(numerator: Numbers, denominator: Numbers) -> Floats:
    """The quotient, which is NaN for 0 / 0, without a warning."""
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient: Floats = np.divide(numerator, denominator)
    return quotient


class Fit:
    """The first pass of a term over a tally, and the second on demand.

    A row's influence, `psi`, is its weight times the slope at its place.
    """

    def __init__(
        self,
        tally: Tally,
        term: Term,
        *parameters: Numbers,
        by_class: bool = True,
        value: Floats | None = None,
        flat: Flags | None = None,
    ) -> None:
        """Each parameter is a number, or one for each group.

        A measure is `by_class` if scaling the weights of one class leaves it as it is. One that is no sum of terms
        gives its `value`, and as its term that of its linear approximation. The `flat` pieces are those in which
        it treats all entries alike, so their totals will do and their blocks are not read.
        """
        self.tally, self._term, self._by_class, self._flat = tally, term, by_class, flat
        self._given = np.concatenate([tally.above, tally.table_of(parameters)], axis=1)
        if value is not None:
            self.value = value

    def _of_pieces(self, work: Callable[[Block], Floats]) -> Floats:
        """The table about pieces that `work` makes of each block."""
        tally, flat, pieces = self.tally, self._flat, self.tally.pieces
        if flat is None or flat.all() or not flat.any():
            return np.concatenate(tally.fold(work))
        table = work(Block(pieces.first_key, pieces.weights, pieces.squares, np.arange(len(flat) + 1), 0))
        blocks = tally.blocks_of(np.flatnonzero(~flat))
        for index, found in zip(blocks, tally.fold(work, blocks), strict=True):
            table[tally.pieces_of(index)] = found
        return table

    @cached_property
    def _sums(self) -> Floats:
        return self._of_pieces(partial(folds.sum_terms, term=self._term, given=self._given))

    @cached_property
    def value(self) -> Floats:
        """The measure in each group, a share from 0 to 1; NaN where it is not defined."""
        return self._share(self._sums)

    def value_alone(self) -> Floats:
        """`value`, sooner, where the influence will not be asked for."""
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
            centre = ratio(sums[:, folds.WEIGHTED_SLOPES], tally.totals)
        else:
            centre = np.zeros((tally.n_groups, 2))
            centre[:, POSITIVE] = self.value
        scale = ratio(1.0, np.where(sums[:, folds.OUT_OF] > 0, sums[:, folds.OUT_OF], np.nan))
        frame = tally.for_each_piece(np.column_stack([sums[:, folds.PER_ROW_ABOVE] - centre, scale]))
        frame[:, :2] -= tally.before(self._sums[:, folds.PER_ROW_ABOVE])
        return frame

    @cached_property
    def spread(self) -> Floats:
        """For each group and class, the sum of `psi ** 2` over its rows."""
        second_pass = partial(folds.find_spread, term=self._term, given=self._given, frame=self._frame)
        return self.tally.by_group(self._of_pieces(second_pass))

    def slopes(self, factor: Numbers = 1.0) -> OfBlock:
        """For each entry and class, the derivative of its group's measure in the weight of a row there.

        They are multiplied by a `factor`, which is a number or one for each group.
        """
        term, given, frame = self._term, self._given, self._frame * self.tally.table_of((1.0, 1.0, factor))
        return lambda block: folds.find_slopes(block, term, given, frame)[0]


Measure: TypeAlias = Callable[[Tally], Fit]


def outside(tally: Tally, classes: list[int], low: Numbers, high: Numbers) -> Flags:
    """The pieces that lie wholly before `low` or after `high`, in the flagged weight of these classes."""
    (low, high), start = tally.table_of((low, high)).T, tally.above[:, classes].sum(axis=1)
    is_outside: Flags = (start + tally.pieces.weights[:, classes].sum(axis=1) < low) | (start > high)
    return is_outside


def class_weights(tally: Tally) -> tuple[Floats, Floats]:
    """The weight of the positives and of the negatives, in each group."""
    return tally.totals[:, POSITIVE], tally.totals[:, NEGATIVE]
