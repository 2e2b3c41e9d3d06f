"""scikit-learn's averages over classes, labels and rows."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rocsolid import threads
from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Flags, Floats
from rocsolid.counting.count import tally_of
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample, countable
from rocsolid.inputs.targets import Target
from rocsolid.measures import areas

Average: TypeAlias = Literal["macro", "weighted", "micro", "samples"] | None
AVERAGES = ("macro", "weighted", "micro", "samples", None)


class Metric(NamedTuple):
    """A value for each group of a tally, and what to make of those that are not defined."""

    measure: Callable[[Tally], Floats]
    settle: Callable[[Floats], Floats]


def averaged(
    metric: Metric, target: Target, is_positive: Callable[[int], Flags], scores: Array, average: Average
) -> float | Array:
    """A metric of several columns, given where each one's label is positive."""
    columns = range(scores.shape[1])
    if average in ("micro", "samples"):
        return _over_cells(metric, target.rows, np.column_stack([is_positive(c) for c in columns]), scores, average)

    def of_column(column: int) -> tuple[float, float]:
        tally = tally_of(target.sample(is_positive(column), scores[:, column]))
        return metric.measure(tally)[0], tally.totals[0, POSITIVE]

    values, positives = np.array(threads.spread(of_column, columns)).T
    if average == "weighted" and not positives.any():
        return 0.0
    values = metric.settle(values)
    if average == "weighted":
        return float(np.average(values[positives > 0], weights=positives[positives > 0]))
    return values.copy() if average is None else float(values.mean())


def _over_cells(metric: Metric, rows: Rows, is_positive: Flags, scores: Array, average: Average) -> float:
    if rows.kept is not None:
        is_positive, scores = is_positive[rows.kept], scores[rows.kept]
    size, width = scores.shape
    weight = None if rows.weight is None or average == "samples" else np.repeat(rows.weight, width)
    cells = Sample(is_positive.ravel(), countable(scores.ravel()), Rows((scores.size,), weight=weight))
    if average == "micro":
        return float(metric.settle(metric.measure(tally_of(cells)))[0])
    values = metric.settle(metric.measure(tally_of(cells, np.repeat(np.arange(size), width))))
    return float(np.average(values, weights=rows.weight))


def one_vs_one(target: Target, scores: Array, average: Average) -> Floats:
    """The mean AUC over the ordered pairs of classes (Hand and Till, 2001), as an array of one value."""
    codes = target.codes.astype(np.int64, copy=False)
    sizes = np.bincount(codes) if len(target.classes) > 1 else np.zeros(0)
    if not len(sizes):
        return np.array([np.nan])

    def against_each(column: int) -> Floats:
        ranking = Ranking.of(target.sample(codes == column, scores[:, column]))
        fit = areas.roc_auc(ranking.tally)
        outranked = ranking.for_each_row(fit.slopes()) * ranking.tally.totals[0, NEGATIVE] + fit.value[0]
        return np.bincount(codes, outranked) / sizes

    table = np.array(threads.spread(against_each, range(len(sizes))))
    weights = (sizes[:, None] + sizes if average == "weighted" else 1) * (1 - np.eye(len(sizes)))
    return np.array([np.average(table, weights=weights)])
