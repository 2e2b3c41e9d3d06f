"""scikit-learn's averages over classes, labels and rows, and its rules for values that are not defined."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from rocsolid.arrays import Array, Floats
from rocsolid.inputs.matrix import Matrix
from rocsolid.measures import averages
from rocsolid.measures.averages import Mean, Strategy
from rocsolid.measures.fit import Measure

Average: TypeAlias = Literal["macro", "weighted", "micro", "samples"] | None
AVERAGES = ("macro", "weighted", "micro", "samples", None)


class Metric(NamedTuple):
    """A measure, and what turns its values into scikit-learn's, warning of those that are not defined."""

    measure: Measure
    settle: Callable[[Floats], Floats]


def averaged(metric: Metric, matrix: Matrix, average: Average, strategy: Strategy = "ovr") -> float | Array:
    """A metric of several columns: their average, or with no `average` the value of each."""
    counted = matrix.transposed() if average == "samples" else matrix
    sums = averages.sums_of(counted, strategy, "macro" if average is None or average == "samples" else average)
    values, weights = averages.mean(sums, lambda tally, _: metric.measure(tally))
    if not weights.any():
        return 0.0
    if average == "samples" and matrix.rows.weight is not None:
        weights = matrix.rows.weight
    values = metric.settle(values)
    return values if average is None else Mean(values, weights).value
