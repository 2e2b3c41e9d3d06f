"""A measure on a tally: its value in each group, and its influence."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting import folds
from rocsolid.counting.tally import Block, Tally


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
        term: folds.Term,
        *parameters: Numbers,
        by_class: bool = True,
        value: Floats | None = None,
    ) -> None:
        """Each parameter is a number, or one for each group.

        A measure is `by_class` if scaling the weights of one class leaves it as it is. One that is no sum of terms
        gives its `value`, and as its term that of its linear approximation.
        """
        self.tally, self._term, self._by_class = tally, term, by_class
        self._given = np.concatenate([tally.above, tally.table_of(parameters)], axis=1)
        if value is not None:
            self.value = value

    @cached_property
    def _sums(self) -> Floats:
        return np.concatenate(self.tally.map(partial(folds.sum_terms, term=self._term, given=self._given)))

    @cached_property
    def value(self) -> Floats:
        """The measure in each group, a share from 0 to 1; NaN where it is not defined."""
        sums = self.tally.by_group(self._sums)
        return np.minimum(ratio(sums[:, folds.GAIN], sums[:, folds.OUT_OF]), 1.0)

    @cached_property
    def _second_pass(self) -> Callable[[Block], tuple[Floats, Floats]]:
        tally, sums = self.tally, self.tally.by_group(self._sums)
        if self._by_class:
            centre = ratio(sums[:, folds.WEIGHTED_SLOPES], tally.totals)
        else:
            centre = np.zeros((tally.n_groups, 2))
            centre[:, POSITIVE] = self.value
        scale = ratio(1.0, np.where(sums[:, folds.OUT_OF] > 0, sums[:, folds.OUT_OF], np.nan))
        frame = tally.for_each_piece(np.column_stack([sums[:, folds.PER_ROW_ABOVE] - centre, scale]))
        frame[:, :2] -= tally.before(self._sums[:, folds.PER_ROW_ABOVE])
        return partial(folds.find_slopes, term=self._term, given=self._given, frame=frame)

    @cached_property
    def spread(self) -> Floats:
        """For each group and class, the sum of `psi ** 2` over its rows."""
        second_pass = self._second_pass
        return self.tally.by_group(np.concatenate(self.tally.map(lambda block: second_pass(block)[1])))

    def slopes(self) -> Floats:
        """For each entry and class, the derivative of its group's measure in the weight of a row there."""
        second_pass = self._second_pass
        return np.concatenate(self.tally.map(lambda block: second_pass(block)[0]))


class Approximated(Fit):
    """A measure whose influence is that of another fit, which is made only if the influence is asked for."""

    def __init__(self, tally: Tally, value: Floats, approximation: Callable[[], Fit]) -> None:
        self.tally, self.value, self._approximation = tally, value, approximation

    @cached_property
    def _second_pass(self) -> Callable[[Block], tuple[Floats, Floats]]:
        return self._approximation()._second_pass


Measure: TypeAlias = Callable[[Tally], Fit]


def class_weights(tally: Tally) -> tuple[Floats, Floats]:
    """The weight of the positives and of the negatives, in each group."""
    return tally.totals[:, POSITIVE], tally.totals[:, NEGATIVE]
