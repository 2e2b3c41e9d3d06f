"""An average over classes or labels with its interval. A row's influences on all columns are added before squaring."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, SIDES, Floats, Ints, Numbers
from rocsolid.caching import cached_property
from rocsolid.counting.places import sum_by_place
from rocsolid.counting.tally import Tally
from rocsolid.counting.terms import Entry, Share
from rocsolid.inference import bootstrap, intervals
from rocsolid.inference.estimates import by_method
from rocsolid.inference.intervals import Ends
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.matrix import Matrix
from rocsolid.jit import portable
from rocsolid.measures.fit import Fit, TermFit, class_weights, ratio
from rocsolid.measures.metric import Context
from rocsolid.measures.names import metric_named
from rocsolid.multiclass import averages
from rocsolid.multiclass.averages import Average, ColumnMeasure, Strategy, Sum
from rocsolid.multiclass.result import Averaged


def units(matrix: Matrix) -> tuple[Floats, Floats]:
    """For each column and class, the independent rows or clusters, and how many of equal weight they are worth."""
    rows = matrix.rows
    if rows.cluster is None:
        counts = matrix.totals(rows.count)
        if rows.weight is None:
            return counts, counts
        worth = ratio(matrix.totals(rows.mass) ** 2, matrix.totals(rows.squares))
        return counts, np.fmin(worth, counts)
    places, n_clusters = 2 * rows.cluster, int(rows.cluster.max()) + 1

    def of_column(column: int) -> tuple[Floats, Floats]:
        cells = places + matrix.within(slice(column, column + 1)).is_positive()
        known = slice(None) if matrix.known is None else matrix.known[column]
        weights = sum_by_place(cells[known], None if rows.mass is None else rows.mass[known], n_clusters)
        return np.count_nonzero(weights, axis=0), weights.sum(axis=0) ** 2 / (weights**2).sum(axis=0)

    counts, worth = np.array([of_column(column) for column in range(matrix.n_columns)]).swapaxes(0, 1)
    return counts, worth


def _rarest(matrix: Matrix, counts: Floats) -> Ints:
    """Of the sides of columns that each row is on, the one with the fewest units, as an index of `counts` flattened."""
    if matrix.is_exclusive:
        return 2 * matrix.codes + POSITIVE
    by_size = np.argsort(counts.ravel(), kind="stable")
    ranks, least = np.argsort(by_size).reshape(-1, 2, 1), np.full(matrix.n_rows, counts.size)
    for columns in matrix.batches():
        is_positive = matrix.within(columns).is_positive().reshape(-1, matrix.n_rows)
        of_cells = np.where(is_positive, ranks[columns, POSITIVE], ranks[columns, NEGATIVE])
        if matrix.known is not None:
            of_cells[~matrix.known[columns]] = counts.size
        np.minimum(least, of_cells.min(0), out=least)
    return by_size.take(least)


@portable
def _precision_bias(entry: Entry, negative_weight: Numbers, positive: Numbers, negative: Numbers) -> Share:
    """The first-order bias of the precision at this entry, once for each of its positives, given what units weigh.

    A positive counts towards its own precision, and heavy negatives are more often missed than drawn.
    """
    tp, fp = entry.tp + entry.positives, (entry.fp + entry.negatives) * negative_weight
    flagged = tp + fp + (tp + fp == 0)
    unit = (fp * positive + tp * negative) / flagged
    others = unit + (flagged > 2 * unit) * (flagged - 2 * unit) + (unit == 0)
    nothing = 0.0 * fp
    return Share(entry.positives * fp / flagged * unit / others, entry.positives, nothing, nothing, nothing, nothing)


def _optimism(tally: Tally, columns: Matrix) -> Fit:
    """How far each column's average precision tends to lie above the truth."""
    negative, positive = (tally.totals / units(columns)[1]).T
    factor = Context(columns.prevalence).negative_weight(*class_weights(tally))
    return TermFit(tally, _precision_bias, factor, positive, negative * factor)


class Metric(NamedTuple):
    """What is averaged, and any upward bias of a column's value: averaging many columns narrows the noise, not that."""

    name: str
    measure: ColumnMeasure
    bias: ColumnMeasure | None = None


ROC_AUC = Metric("ROC AUC", averages.roc_auc)
AVERAGE_PRECISION = Metric("Average precision", averages.average_precision, _optimism)


@dataclass(frozen=True)
class Averaging:
    """One way to average over the columns of a matrix."""

    matrix: Matrix
    strategy: Strategy
    average: Average
    is_reused: bool = False
    """Whether it serves several metrics, and so keeps its counts."""

    @property
    def name(self) -> str:
        """How a result names it."""
        strategy = "one-vs-one" if self.strategy == "ovo" else "one-vs-rest"
        return f"{strategy} {self.average}" if self.matrix.is_exclusive else self.average

    @cached_property
    def sums(self) -> list[Sum]:
        """What it is made of."""
        sums = averages.sums_of(self.matrix, self.strategy, self.average)
        return [replace(part, counts={}) for part in sums] if self.is_reused else sums

    @cached_property
    def _counts(self) -> Floats:
        return units(self.matrix)[0]

    @cached_property
    def n_units(self) -> float:
        """The independent rows or clusters in all."""
        rows = self.matrix.rows
        if rows.cluster is not None:
            return float(rows.cluster.max() + 1)
        return float(self.matrix.n_rows if rows.count is None else rows.count.sum())

    def variance(self, slopes: Floats) -> float:
        """The variance, given each row's slope; NaN where a side of some column is a single row or cluster."""
        rows, is_pooled = self.matrix.rows, self.average == "micro" and self.matrix.prevalence is None
        counts = np.minimum(self._counts.sum(axis=0).min(), self.n_units) if is_pooled else self._counts
        if counts.min() < 2:
            return np.nan
        # A row is centred within its rarest side, and so loses a degree of freedom of that side.
        bessel = np.sqrt(counts / (counts - 1))
        psi = slopes * (bessel if is_pooled else bessel.ravel().take(_rarest(self.matrix, counts)))
        psi = psi if rows.weight is None else psi * rows.weight
        if rows.cluster is not None:
            psi = np.bincount(rows.cluster, psi if rows.count is None else psi * rows.count)
        return float(np.sum(psi**2 if rows.count is None or rows.cluster is not None else psi**2 * rows.count))

    def leverage(self) -> float:
        """The most that one unit can move the average by changing from the best rank to the worst."""
        of_parts = sum(part.weights / units(part.counted)[1].min(axis=1) for part in self.sums)
        # With two classes, a row ranked wrongly in its own column is as wrong in the other.
        return max(float(np.max(of_parts)) * (1 + (self.matrix.n_columns == 2)), 1 / self.n_units)

    def replicates(self, measure: ColumnMeasure, asked: IntervalOptions) -> Floats:
        """The average on each redraw of the rows or clusters in which it is defined."""
        matrix = self.matrix

        def value(count: Floats) -> float:
            redrawn = replace(matrix, rows=replace(matrix.rows, count=count))
            return averages.mean(averages.sums_of(redrawn, self.strategy, self.average), measure).value

        batches = bootstrap.multiplicities(matrix.rows, _rarest(matrix, self._counts), asked)
        with np.errstate(invalid="ignore"):
            values: Floats = np.array([value(count) for batch in batches for count in batch])
        return values[~np.isnan(values)]


def _score_ends(averaging: Averaging, metric: Metric, value: float, variance: float, z: Numbers) -> Ends:
    """The score interval, whose lower end starts from the value less its bias.

    The variance at another truth is Wilson's, or more if it would take unseen rows of the most leverage to get there.
    """
    bias = 0.0 if metric.bias is None else averages.mean(averaging.sums, metric.bias).value
    centres, z = np.array([[max(value - bias, 0.0)], [value]]), SIDES * z
    binomial = centres * (1 - centres)
    as_a_rate = intervals.wilson_limit(centres, np.where(binomial > 0, binomial / variance, np.inf), z)
    with_unseen = intervals.score_limit(centres, variance, averaging.leverage(), z)
    return np.minimum(as_a_rate, with_unseen)[0], np.maximum(as_a_rate, with_unseen)[1]


def estimate(averaging: Averaging, metric: Metric, asked: IntervalOptions) -> Averaged:
    """The average of a metric, with its standard error and interval."""
    mean, slopes = averages.mean_and_slopes(averaging.sums, metric.measure, averaging.matrix.n_rows)
    variance, is_clustered = averaging.variance(slopes), averaging.matrix.rows.cluster is not None
    found = by_method(
        metric_named("roc_auc"),
        asked,
        np.array([mean.value]),
        np.array([variance]),
        averaging.n_units - 1 if is_clustered else None,
        ("clustered " * is_clustered + "score", partial(_score_ends, averaging, metric, mean.value, variance)),
        lambda: averaging.replicates(metric.measure, asked)[:, None],
    )
    figures, name = found.figures(asked.confidence_level), f"{metric.name}, {averaging.name}"
    return Averaged.of(name, *figures, strategy=averaging.strategy, average=averaging.average)
