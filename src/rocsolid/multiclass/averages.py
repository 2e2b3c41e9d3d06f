"""A metric averaged over the columns of a matrix, and the gradient of that average in each row's weight.

Every average is a weighted sum of one-vs-rest values. One-vs-one (Hand and Till, 2001) is one-vs-rest with all classes
reweighted to the same size, since a mean over pairs of rows is then the plain mean of its values against each class.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.count import tally_of
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.reduced import Placement, in_shares, place, tally_by_column, with_squares
from rocsolid.counting.tally import Tally
from rocsolid.inference.tails import Parts
from rocsolid.inputs.matrix import Matrix
from rocsolid.measures.cuts import CutFit
from rocsolid.measures.metric import Metric
from rocsolid.multiclass.kept_matrix import Gradient, KeptMatrix, RowGradient
from rocsolid.multiclass.mix import Mix, cell_mix, class_mix
from rocsolid.runtime.caching import cached_property

Strategy: TypeAlias = Literal["ovr", "ovo"]
Average: TypeAlias = Literal["macro", "weighted", "micro"]


@dataclass(frozen=True)
class Sum:
    """A sum over columns, in which one that holds a share `q` of the positives weighs `each + per_share * q`.

    Columns are counted into a reduced tally, in which each run of negatives is one entry, where the metric allows it.
    """

    matrix: Matrix
    mix: Mix | None
    each: float
    per_share: float
    narrow_type: str | None = None
    """The narrow float type that the scores came in, in which a threshold is read."""
    side_factors: Floats | None = None
    """A fixed factor on the weights of each column's negatives and positives, if there is any."""
    kept: dict[int, Placement] | None = None
    """The batches of columns that have been counted, by their first column, if the sum serves several metrics."""

    @cached_property
    def _per_positive(self) -> Floats | float:
        return 1.0 if self.side_factors is None else self.side_factors[:, POSITIVE]

    @cached_property
    def _positives(self) -> Floats:
        if self.matrix.prevalence is not None:
            return self.matrix.prevalence
        return self.matrix.totals(self.matrix.rows.mass)[:, POSITIVE] * self._per_positive

    @cached_property
    def weights(self) -> Floats:
        """The weight of each column."""
        return self.each + self.per_share * self._positives / (self._positives.sum() or 1)

    @cached_property
    def _factors(self) -> Floats | None:
        return None if self.mix is None else self.mix.factors(self.matrix.rows.mass)

    @cached_property
    def counted(self) -> Matrix:
        """The matrix with its rows weighted as they are counted."""
        return self.matrix if self._factors is None else replace(self.matrix.reweighted(self._factors), prevalence=None)

    def _ranking(self, tally: Tally, columns: slice) -> Ranking:
        """Returns the tally of some columns with all that a metric may need to know beside it."""
        stated, factors = self.counted.prevalence, self.side_factors
        per_negative: Numbers = 1.0 if factors is None else factors[columns, NEGATIVE] / factors[columns, POSITIVE]
        return Ranking(
            tally,
            weight_unit=self.matrix.rows.weight_unit,
            prevalence=None if stated is None else stated[columns],
            per_negative=per_negative,
            narrow_type=self.narrow_type,
        )

    def _reduced(self, columns: slice) -> Placement:
        kept = {} if self.kept is None else self.kept
        if columns.start not in kept:
            kept[columns.start] = place(self.counted.within(columns))
        return kept[columns.start]

    def of_columns(self, work: Callable[[Ranking, Matrix], Floats], *, may_reduce: bool) -> Floats:
        """Returns a number for each column. `work` finds those of a batch, from its ranking and the batch itself."""

        def of_batch(columns: slice) -> Floats:
            batch = self.counted.within(columns)
            if isinstance(batch, KeptMatrix):
                tally = batch.ranking().tally
            elif not may_reduce:
                tally = tally_of(*batch.sample())
            else:
                tally = tally_by_column(batch) if self.kept is None else self._reduced(columns).tally
            return work(self._ranking(tally, columns), batch)

        return np.concatenate(in_shares(self.counted, lambda batches: np.concatenate(list(map(of_batch, batches)))))

    def values(self, metric: Metric) -> Floats:
        """Returns the metric of each column."""
        return self.of_columns(
            lambda ranking, _: metric.fit(ranking).value_alone(), may_reduce=NEGATIVE in metric.merges
        )

    def _add_gradient(self, metric: Metric, columns: slice, sums: Floats) -> tuple[Floats, Parts]:
        """Adds the weighted gradients of some columns to each row's sum, and returns their values and their parts."""
        batch = self.counted.within(columns)
        if NEGATIVE in metric.merges:
            placed = self._reduced(columns)
            ranking = self._ranking(placed.tally, columns)
            fit = metric.fit(ranking)
            # A threshold may fall within a run of negatives, and the gradient then differs between its two sides.
            if not isinstance(fit, CutFit):
                placed.add_by_row(fit.gradient(self.weights[columns]), sums)
                ranking = replace(ranking, tally=with_squares(placed.tally, batch))
                return fit.value, Parts.of(ranking, metric, fit if ranking.tally is fit.tally else metric.fit(ranking))
        ranking = Ranking.of(*batch.sample())
        fit = metric.fit(self._ranking(ranking.tally, columns))
        cells = np.zeros((batch.n_columns, batch.n_rows))
        cells.ravel()[slice(None) if batch.known is None else batch.known.ravel()] = fit.gradient_by_row(ranking)
        sums += np.einsum("c,cr->r", self.weights[columns], cells)
        return fit.value, Parts.of(ranking, metric, fit)

    def fit(self, metric: Metric) -> tuple[Floats, Floats, Parts]:
        """Returns the metric of each column, the derivative of the sum in each row's weight, and the columns' parts."""
        values, parts = np.empty(self.matrix.n_columns), dict[int, Parts]()

        # An infinite value has no gradient, and gets NaN.
        @np.errstate(invalid="ignore")
        def gradient_of(batches: list[slice]) -> Floats:
            sums = np.zeros(self.matrix.n_rows)
            for columns in batches:
                values[columns], parts[columns.start] = self._add_gradient(metric, columns, sums)
            return sums

        gradient = reduce(np.add, in_shares(self.counted, gradient_of))
        with np.errstate(invalid="ignore"):
            return values, self._through_weights(gradient, values), Parts.joined([parts[at] for at in sorted(parts)])

    def fit_kept(self, metric: Metric) -> tuple[Floats, RowGradient, Parts]:
        """Does as `fit` where the rows are kept. What a row does through the weights depends only on its kind."""
        matrix, counted = self.matrix, self.counted
        assert isinstance(matrix, KeptMatrix)
        assert isinstance(counted, KeptMatrix)
        fit = metric.fit(ranking := self._ranking(counted.ranking().tally, slice(None)))
        none = np.zeros(matrix.n_rows).reshape(-1, matrix.cells.n_kinds)
        direct = RowGradient(counted.cells, fit.lookup(), self.weights, none + 1, none[0])
        means = none if self.mix is None else matrix.kind_means(direct)
        scale = none + 1 if self._factors is None else self._factors.reshape(none.shape)
        with np.errstate(invalid="ignore"):
            at_means = self._through_weights(means.flatten(), fit.value).reshape(none.shape)
            offset = (at_means - means * scale).sum(axis=0)
        return fit.value, direct._replace(scale=scale, offset=offset), Parts.of(ranking, metric, fit)

    def _through_weights(self, gradient: Floats, values: Floats) -> Floats:
        """Adds what a row does through the mix and through the weights of the columns."""
        matrix, positives = self.matrix, self._positives
        if self.mix is not None and self._factors is not None:
            gradient = self.mix.centred(gradient, matrix.rows.mass) * self._factors
        if self.per_share and matrix.prevalence is None:
            above_mean = values - np.average(values, weights=positives)
            of_columns = self.per_share * above_mean * self._per_positive / positives.sum()
            gradient += np.bincount(matrix.positives.rows, of_columns[matrix.positives.columns], matrix.n_rows)
        return gradient


def sums_of(
    matrix: Matrix,
    strategy: Strategy,
    average: Average,
    narrow_type: str | None = None,
    side_factors: Floats | None = None,
) -> list[Sum]:
    """Returns the sums that make up an average. One-vs-one has no micro average."""
    if average == "micro":
        pooled = matrix.pooled()
        pooled = replace(pooled, rows=replace(pooled.rows, weight_unit=matrix.rows.weight_unit))
        return [Sum(pooled, cell_mix(matrix, side_factors), 1.0, 0.0, narrow_type)]
    width, part = matrix.n_columns, partial(Sum, matrix, narrow_type=narrow_type, side_factors=side_factors)
    mix = class_mix(matrix) if strategy == "ovr" else Mix(matrix.codes, np.full(width, 1 / width))
    if average == "macro":
        return [part(mix, 1 / width, 0.0)]
    if strategy == "ovr":
        return [part(mix, 0.0, 1.0)]
    # A pair weighs as its two classes together: the first's share gives one sum, and the second's the other.
    each = 1 / (2 * (width - 1))
    return [part(mix, 0.0, 0.5), part(class_mix(matrix), each, -each)]


class ClassMean(NamedTuple):
    """Values with their weights in an average."""

    values: Floats
    weights: Floats

    @property
    def value(self) -> float:
        """The weighted mean. A value of no weight may be NaN."""
        counts = self.weights > 0
        weights = self.weights[counts]
        return float((self.values[counts] * weights).sum() / weights.sum())


def weights_of(sums: list[Sum]) -> Floats:
    """Returns the weight of each column of each sum."""
    return np.concatenate([part.weights for part in sums])


def mean(sums: list[Sum], metric: Metric) -> ClassMean:
    """Returns the average of a metric."""
    return ClassMean(np.concatenate([part.values(metric) for part in sums]), weights_of(sums))


class Fitted(NamedTuple):
    """The average of a metric, and what its uncertainty rests on."""

    mean: ClassMean
    gradient: Gradient
    """The derivative of the average in the weight of each row."""
    parts: Parts


def fitted(sums: list[Sum], metric: Metric, n_rows: int) -> Fitted:
    """Fits an average. The gradients of a row's cells are added up if they were pooled."""
    is_kept = isinstance(sums[0].matrix, KeptMatrix)
    values, gradients, parts = zip(*((part.fit_kept if is_kept else part.fit)(metric) for part in sums), strict=True)
    gradient = list(gradients) if is_kept else reduce(np.add, reduce(np.add, gradients).reshape(-1, n_rows))
    return Fitted(ClassMean(np.concatenate(values), weights_of(sums)), gradient, Parts.joined(list(parts)))
