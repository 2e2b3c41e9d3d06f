"""scikit-learn's averages over classes, labels and rows."""

import math
from typing import Literal, TypeAlias

import numpy as np

from rocsolid.arrays import Array, Floats
from rocsolid.inputs.matrix import Matrix
from rocsolid.measures.metric import Metric
from rocsolid.metrics.shortcut import MOST_ROWS, quick_value
from rocsolid.metrics.undefined import fill_undefined
from rocsolid.multiclass import averages
from rocsolid.multiclass.averages import ClassMean, Strategy

Average: TypeAlias = Literal["macro", "weighted", "micro", "samples"] | None
AVERAGES = ("macro", "weighted", "micro", "samples", None)


def _quick_values(metric: Metric, matrix: Matrix) -> Floats | None:
    """Returns the value of each column, if the matrix is small and the shortcut serves all of them."""
    if matrix.is_on_device or matrix.n_columns > matrix.n_rows or matrix.n_columns * matrix.n_rows > MOST_ROWS:
        return None
    columns = zip(matrix.is_positive().reshape(matrix.scores.shape), matrix.scores, strict=True)
    values = [quick_value(metric, labels, scores, matrix.rows.mass, counts=False) for labels, scores in columns]
    return None if math.isnan(sum(values)) else np.array(values)


def mean_of(
    metric: Metric,
    matrix: Matrix,
    average: averages.Average,
    strategy: Strategy = "ovr",
    narrow_type: str | None = None,
) -> ClassMean:
    """Returns the metric of each column, with its weight in the average."""
    sums = averages.sums_of(matrix, strategy, average, narrow_type)
    if strategy == "ovr" and (values := _quick_values(metric, sums[0].matrix)) is not None:
        return ClassMean(values, sums[0].weights)
    return averages.mean(sums, metric)


def averaged(metric: Metric, matrix: Matrix, average: Average, strategy: Strategy = "ovr") -> float | Array:
    """Returns the average of a metric over the columns or, with no `average`, the value of each."""
    counted = matrix.transposed() if average == "samples" else matrix
    values, weights = mean_of(
        metric, counted, "macro" if average is None or average == "samples" else average, strategy
    )
    if not weights.any():
        return 0.0
    if average == "samples" and matrix.rows.weight is not None:
        weights = matrix.rows.weight
    values = fill_undefined(metric, values)
    return values if average is None else ClassMean(values, weights).value
