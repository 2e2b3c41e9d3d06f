"""A measure averaged over the columns of a matrix, and each row's influence on that average.

Every average is a weighted sum of one-vs-rest values. One-vs-one (Hand and Till, 2001) is one-vs-rest with all classes
reweighted to the same size, since a column's AUC is then the plain mean of its AUCs against each other class.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rocsolid.arrays import POSITIVE, Floats, Ints
from rocsolid.caching import cached_property
from rocsolid.counting.reduced import Placement, in_shares, place, tally_by_column
from rocsolid.counting.tally import Tally
from rocsolid.inputs.matrix import Matrix
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Context

Strategy: TypeAlias = Literal["ovr", "ovo"]
Average: TypeAlias = Literal["macro", "weighted", "micro"]
ColumnMeasure: TypeAlias = Callable[[Tally, Matrix], Fit]
"""A measure of some columns, given their tally and the columns themselves."""


def roc_auc(tally: Tally, columns: Matrix) -> Fit:
    """Each column's AUC."""
    return ROC_AUC.measure(tally, Context())


def average_precision(tally: Tally, columns: Matrix) -> Fit:
    """Each column's average precision, at its stated prevalence if it has one."""
    return AVERAGE_PRECISION.measure(tally, Context(columns.prevalence))


class Mix(NamedTuple):
    """Strata of rows, each of which is to have a fixed share of the weight."""

    strata: Ints
    shares: Floats

    def factors(self, mass: Floats | None) -> Floats:
        """What to multiply each row's weight by."""
        sizes = np.bincount(self.strata, mass, len(self.shares))
        return ratio(self.shares * sizes.sum(), sizes).take(self.strata)

    def centred(self, slopes: Floats, mass: Floats | None) -> Floats:
        """Slopes less the mean of their stratum, since weight that one row gains is taken from the others."""
        sums = np.bincount(self.strata, slopes if mass is None else slopes * mass)
        return slopes - ratio(sums, np.bincount(self.strata, mass)).take(self.strata)


def class_mix(matrix: Matrix) -> Mix | None:
    """The stated shares of exclusive classes, which say what each one's rest is made of."""
    return Mix(matrix.codes, matrix.prevalence) if matrix.is_exclusive and matrix.prevalence is not None else None


def _mix_of_cells(matrix: Matrix) -> Mix | None:
    if matrix.prevalence is None:
        return None
    if matrix.is_exclusive:
        return Mix(np.tile(matrix.codes, matrix.n_columns), matrix.prevalence)
    strata = 2 * np.repeat(np.arange(matrix.n_columns), matrix.n_rows) + matrix.is_positive()
    shares = np.column_stack([1 - matrix.prevalence, matrix.prevalence]).ravel()
    if matrix.known is None:
        return Mix(strata, shares)
    # Dropped cells make a stratum of their own, which has no share.
    return Mix(np.where(matrix.known.ravel(), strata, len(shares)), np.append(shares, 0.0))


@dataclass(frozen=True)
class Sum:
    """A sum over columns, in which one that holds a share `q` of the positives weighs `each + per_share * q`."""

    matrix: Matrix
    mix: Mix | None
    each: float
    per_share: float
    counts: dict[int, Placement] | None = None
    """If it is to serve several measures, where it keeps each batch of columns once that is counted."""

    @cached_property
    def _positives(self) -> Floats:
        stated = self.matrix.prevalence
        return self.matrix.totals(self.matrix.rows.mass)[:, POSITIVE] if stated is None else stated

    @cached_property
    def weights(self) -> Floats:
        """Of each column."""
        return self.each + self.per_share * self._positives / (self._positives.sum() or 1)

    @cached_property
    def _factors(self) -> Floats | None:
        return None if self.mix is None else self.mix.factors(self.matrix.rows.mass)

    @cached_property
    def counted(self) -> Matrix:
        """The matrix with its rows weighted as they are counted."""
        return self.matrix if self._factors is None else replace(self.matrix.reweighted(self._factors), prevalence=None)

    def _placed(self, columns: slice) -> Placement:
        kept = {} if self.counts is None else self.counts
        if columns.start not in kept:
            kept[columns.start] = place(self.counted.within(columns))
        return kept[columns.start]

    def values(self, measure: ColumnMeasure) -> Floats:
        """The measure of each column."""
        matrix = self.counted

        def values_of(columns: slice) -> Floats:
            batch = matrix.within(columns)
            tally = tally_by_column(batch) if self.counts is None else self._placed(columns).tally
            return measure(tally, batch).value_alone()

        return np.concatenate(in_shares(matrix, lambda batches: np.concatenate(list(map(values_of, batches)))))

    def values_and_slopes(self, measure: ColumnMeasure) -> tuple[Floats, Floats]:
        """The measure of each column, and the derivative of the sum in each row's weight."""
        matrix, weights, values = self.counted, self.weights, np.empty(self.matrix.n_columns)

        def slopes_of(batches: list[slice]) -> Floats:
            sums = np.zeros(matrix.n_rows)
            for columns in batches:
                placed = self._placed(columns)
                fit = measure(placed.tally, matrix.within(columns))
                values[columns] = fit.value
                placed.add_by_row(fit.gradient(weights[columns]), sums)
            return sums

        slopes = reduce(np.add, in_shares(matrix, slopes_of))
        return values, self._through_weights(slopes, values)

    def _through_weights(self, slopes: Floats, values: Floats) -> Floats:
        """Adds what a row does through the mix and through the weights of the columns."""
        matrix, positives = self.matrix, self._positives
        if self.mix is not None and self._factors is not None:
            slopes = self.mix.centred(slopes, matrix.rows.mass) * self._factors
        if self.per_share and matrix.prevalence is None:
            of_columns = self.per_share * (values - np.average(values, weights=positives)) / positives.sum()
            slopes += np.bincount(matrix.positives.rows, of_columns[matrix.positives.columns], matrix.n_rows)
        return slopes


def sums_of(matrix: Matrix, strategy: Strategy, average: Average) -> list[Sum]:
    """The sums that make up an average. One-vs-one has no micro average."""
    width = matrix.n_columns
    if average == "micro":
        return [Sum(matrix.pooled(), _mix_of_cells(matrix), 1.0, 0.0)]
    mix = class_mix(matrix) if strategy == "ovr" else Mix(matrix.codes, np.full(width, 1 / width))
    if average == "macro":
        return [Sum(matrix, mix, 1 / width, 0.0)]
    if strategy == "ovr":
        return [Sum(matrix, mix, 0.0, 1.0)]
    # A pair weighs as its two classes together: the first's share gives one sum, and the second's the other.
    each = 1 / (2 * (width - 1))
    return [Sum(matrix, mix, 0.0, 0.5), Sum(matrix, class_mix(matrix), each, -each)]


class Mean(NamedTuple):
    """Values with their weights."""

    values: Floats
    weights: Floats

    @property
    def value(self) -> float:
        """The weighted mean. A value of no weight may be NaN."""
        counts = self.weights > 0
        weights = self.weights[counts]
        return float((self.values[counts] * weights).sum() / weights.sum())


def mean(sums: list[Sum], measure: ColumnMeasure) -> Mean:
    """An average of a measure."""
    return Mean(
        np.concatenate([part.values(measure) for part in sums]), np.concatenate([part.weights for part in sums])
    )


def mean_and_slopes(sums: list[Sum], measure: ColumnMeasure, n_rows: int) -> tuple[Mean, Floats]:
    """An average, and its derivative in the weight of each row, whose cells are added up where they were pooled."""
    values, slopes = zip(*(part.values_and_slopes(measure) for part in sums), strict=True)
    found = Mean(np.concatenate(values), np.concatenate([part.weights for part in sums]))
    return found, reduce(np.add, reduce(np.add, slopes).reshape(-1, n_rows))
