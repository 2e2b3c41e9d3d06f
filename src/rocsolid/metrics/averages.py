"""scikit-learn's averages over classes, labels and rows, and its rules for values that are not defined."""

import math
from typing import Literal, TypeAlias

import numpy as np

from rocsolid.arrays import Array, Floats
from rocsolid.inputs.matrix import Matrix
from rocsolid.metrics.areas import Area
from rocsolid.metrics.shortcut import MOST_ROWS
from rocsolid.multiclass import averages
from rocsolid.multiclass.averages import Mean, Strategy

Average: TypeAlias = Literal["macro", "weighted", "micro", "samples"] | None
AVERAGES = ("macro", "weighted", "micro", "samples", None)


def _in_short_calls(area: Area, matrix: Matrix) -> Floats | None:
    """The value of each column, if the matrix is small and all of them are plain."""
    if matrix.is_on_device or matrix.n_columns > matrix.n_rows or matrix.n_columns * matrix.n_rows > MOST_ROWS:
        return None
    columns = zip(matrix.is_positive().reshape(matrix.scores.shape), matrix.scores, strict=True)
    values = [area.shortcut.value(labels, scores, matrix.rows.mass) for labels, scores in columns]
    return None if math.isnan(sum(values)) else np.array(values)


def mean_of(area: Area, matrix: Matrix, average: averages.Average, strategy: Strategy = "ovr") -> Mean:
    """The area of each column, and its weight in an average."""
    sums = averages.sums_of(matrix, strategy, average)
    if strategy == "ovr" and (values := _in_short_calls(area, sums[0].matrix)) is not None:
        return Mean(values, sums[0].weights)
    return averages.mean(sums, lambda tally, _: area.measure(tally))


def averaged(area: Area, matrix: Matrix, average: Average, strategy: Strategy = "ovr") -> float | Array:
    """An area of several columns: their average, or with no `average` the value of each."""
    counted = matrix.transposed() if average == "samples" else matrix
    values, weights = mean_of(area, counted, "macro" if average is None or average == "samples" else average, strategy)
    if not weights.any():
        return 0.0
    if average == "samples" and matrix.rows.weight is not None:
        weights = matrix.rows.weight
    values = area.settled(values)
    return values if average is None else Mean(values, weights).value
