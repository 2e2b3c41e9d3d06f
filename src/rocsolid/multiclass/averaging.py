"""One way to average a metric over classes or labels, checked against the metric and the rows."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.errors import InputError, option
from rocsolid.inference import bootstrap
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs import options
from rocsolid.inputs.classes import Tasks
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.softmax import probabilities
from rocsolid.inputs.tensors import fetched
from rocsolid.measures.metric import Metric
from rocsolid.multiclass import averages
from rocsolid.multiclass.averages import Average, Fitted, Strategy, Sum
from rocsolid.multiclass.kept_matrix import KeptMatrix
from rocsolid.multiclass.units import MatrixUnits
from rocsolid.runtime.caching import cached_property


def matrix_for(tasks: Tasks, metric: Metric) -> Matrix:
    """Returns the scores as a metric reads them. A softmax is held as log-odds, which serve only for ranking."""
    if not tasks.is_log_odds or metric.needs == "ranks":
        return tasks.matrix
    return as_probabilities(tasks.matrix)


def as_probabilities(matrix: Matrix) -> Matrix:
    """Returns the probabilities of a softmax, given their log-odds."""
    if isinstance(matrix, KeptMatrix):
        return matrix.as_probabilities()
    return replace(matrix, scores=probabilities(fetched(matrix.scores)))


def narrow_type_of(tasks: Tasks) -> str | None:
    """Returns the narrow float type that all the columns came in, if there is one."""
    first, *others = {naming.narrow_type for naming in tasks.namings}
    return None if others else first


@dataclass(frozen=True)
class Averaging:
    """One way to average over the columns of a matrix. The last three fields are those of a `Sum`."""

    matrix: Matrix
    strategy: Strategy
    average: Average
    narrow_type: str | None = None
    side_factors: Floats | None = None
    is_kept: bool = False

    @classmethod
    def of(cls, tasks: Tasks, metric: Metric, strategy: Strategy, average: Average) -> "Averaging":
        """Returns the averaging that a caller asked for, if it has a meaning for this metric and these columns."""
        options.one_of("average", average, get_args(Average))
        if options.one_of("strategy", strategy, get_args(Strategy)) == "ovo":
            if not tasks.matrix.is_exclusive:
                raise InputError(f"Labels overlap, so there is no one-vs-one. Leave out {option('strategy')}.")
            if not metric.is_mean_over_pairs:
                raise InputError(
                    f"{metric.title} has no one-vs-one average, since it is not a mean over pairs of rows as the AUC "
                    f"is. Leave out {option('strategy')} to take each class against the rest."
                )
            if average == "micro":
                raise InputError(f"One-vs-one has no micro average. Pass {option('average', 'weighted')}.")
        return cls(matrix_for(tasks.for_average(average), metric), strategy, average, narrow_type_of(tasks))

    def title_of(self, metric: Metric) -> str:
        """Returns what a reader calls this average of a metric."""
        strategy = "one-vs-one " if self.strategy == "ovo" else "one-vs-rest "
        return f"{metric.title}, {strategy * self.matrix.is_exclusive}{self.average}"

    @cached_property
    def sums(self) -> list[Sum]:
        """The sums that make up the average."""
        sums = averages.sums_of(self.matrix, self.strategy, self.average, self.narrow_type, self.side_factors)
        return [replace(part, kept={}) for part in sums] if self.is_kept else sums

    @cached_property
    def units(self) -> MatrixUnits:
        """The rows or clusters that the average rests on."""
        return MatrixUnits(self.matrix, self.average == "micro" and self.matrix.prevalence is None)

    def fit(self, metric: Metric) -> Fitted:
        """Returns the average of a metric with its gradient."""
        return averages.fitted(self.sums, metric, self.matrix.n_rows)

    def value_with(self, metric: Metric, count: Floats) -> float:
        """Returns the average if each row occurred so many times."""
        redrawn = replace(self, matrix=replace(self.matrix, rows=replace(self.matrix.rows, count=count)), is_kept=False)
        return averages.mean(redrawn.sums, metric).value


def replicates(of_models: list[Averaging], metric: Metric, asked: IntervalOptions) -> Floats:
    """Redraws the rows or clusters that some models share, and returns each model's average on each redraw.

    The result has a column for each model, and a row for each redraw on which all the averages are finite.
    """
    units = of_models[0].units
    if isinstance(units.matrix, KeptMatrix):
        raise InputError(f"A bootstrap of an average needs the rows in memory. Leave out {option('method')}.")
    batches = bootstrap.multiplicities(units.matrix.rows, units.rarest_sides, asked)
    with np.errstate(invalid="ignore"):
        found = np.array([[own.value_with(metric, count) for own in of_models] for batch in batches for count in batch])
    return np.asarray(found[np.isfinite(found).all(axis=1)])
