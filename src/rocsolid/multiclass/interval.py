"""What the default interval of an average over classes or labels rests on."""

from dataclasses import replace
from functools import partial

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.inference.beta import Tails
from rocsolid.inference.tails import Clustering, Parts
from rocsolid.inputs.matrix import Matrix
from rocsolid.measures.metric import Context, Metric
from rocsolid.multiclass.averages import ClassMean, Fitted
from rocsolid.multiclass.averaging import Averaging
from rocsolid.multiclass.units import MatrixUnits, sizes_of


def _without_clusters(matrix: Matrix) -> Matrix:
    return replace(matrix, rows=replace(matrix.rows, cluster=None))


def _optimism(metric: Metric, ranking: Ranking, columns: Matrix) -> Floats:
    assert metric.optimism is not None
    return metric.optimism(ranking.tally, Context.of(ranking), ranking.tally.totals / sizes_of(columns).effective)


def _leverages(averaging: Averaging, *, of_clusters: bool) -> tuple[float, float]:
    """Returns the largest share of the average that one row or cluster has: through one column, and through all."""

    def matrix(own: Matrix) -> Matrix:
        return own if of_clusters else _without_clusters(own)

    of_sums = (part.weights / sizes_of(matrix(part.counted)).effective.min(axis=1) for part in averaging.sums)
    in_one, units = float(np.max(sum(of_sums))), MatrixUnits(matrix(averaging.matrix), is_pooled=False).total
    # With two classes, a row ranked wrongly in its own column is as wrong in the other.
    return in_one, max(in_one * (1 + (averaging.matrix.n_columns == 2)), 1 / units)


def as_one_part(averaging: Averaging, metric: Metric, fitted: Fitted) -> Parts:
    """Returns the added row and the optimism of an average, whose columns share their rows."""
    in_one, in_all = _leverages(averaging, of_clusters=False)
    weights = fitted.mean.weights
    found = fitted.parts.averaged(weights / weights.sum(), in_all / in_one)
    if metric.optimism is not None:
        biases = [part.of_columns(partial(_optimism, metric), may_reduce=True) for part in averaging.sums]
        found.optimism[0] += ClassMean(np.concatenate(biases), weights).value
    return found


def rows_per_cluster(averaging: Averaging) -> float:
    """Returns how many rows a whole cluster counts for in an average."""
    return max(_leverages(averaging, of_clusters=True)[1] / _leverages(averaging, of_clusters=False)[1], 1.0)


def tails_of_average(averaging: Averaging, metric: Metric, fitted: Fitted) -> Tails:
    """Returns the tails of an average."""
    units, clustering = averaging.units, None
    if averaging.matrix.rows.cluster is not None:
        of_rows = replace(units, matrix=_without_clusters(units.matrix)).variance(fitted.gradient)
        clustering = Clustering(rows_per_cluster(averaging), of_rows)
    part, variance = as_one_part(averaging, metric, fitted), units.variance(fitted.gradient)
    return part.tails(metric, fitted.mean.value, variance, units.degrees_of_freedom, clustering)
