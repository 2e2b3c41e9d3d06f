"""The differences between the averages of several models that scored the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.comparison.contrasts import Estimator, covariance_of_replicates, naming_model
from rocsolid.comparison.differences import Support
from rocsolid.comparison.result import Compared
from rocsolid.comparison.verdicts import checked_margin, compare_estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.classes import Tasks
from rocsolid.inputs.matrix import Matrix
from rocsolid.measures.metric import Metric
from rocsolid.multiclass.averages import Average, Strategy
from rocsolid.multiclass.averaging import Averaging, replicates
from rocsolid.multiclass.estimates import estimate
from rocsolid.multiclass.units import sizes_of


def _support(averaging: Averaging) -> Support:
    """Returns the size of the rarer class of a single sample that would be as informative as an average."""

    def units(matrix: Matrix, weights: Floats) -> Floats:
        return np.array([1 / np.sum(weights**2 / sizes_of(matrix).effective.min(axis=1))])

    matrix, weights = averaging.sums[0].counted, sum(part.weights for part in averaging.sums) + np.zeros(1)
    rows = units(replace(matrix, rows=replace(matrix.rows, cluster=None)), weights)
    clusters = rows if matrix.rows.cluster is None else units(matrix, weights)
    return Support.between(rows, np.minimum(clusters, averaging.units.total))


def compare_averages(
    models: Mapping[Any, Tasks],
    metric: Metric,
    strategy: Strategy,
    average: Average,
    margin: float,
    asked: IntervalOptions,
    remarks: Sequence[str],
) -> Compared:
    """Compares each model's average of a metric with that of the first model."""
    margin, fits = checked_margin(margin, metric), []
    averagings = [Averaging.of(tasks, metric, strategy, average) for tasks in models.values()]
    for name, averaging in zip(models, averagings, strict=True):
        with naming_model(name):
            fits.append(averaging.fit(metric))
    first, drawn = averagings[0], replicates(averagings, metric, asked) if asked.method == "bootstrap" else None
    if drawn is not None and len(drawn) > 1:
        covariance = covariance_of_replicates(drawn)
    else:
        # Subtracting the models' covariances instead would lose a small difference to rounding.
        influences = np.array([first.units.influences(own.gradient - fits[0].gradient) for own in fits[1:]])
        covariance = influences @ influences.T
    support, n_columns = _support(first), first.sums[0].matrix.n_columns
    estimators = {
        name: Estimator(
            partial(
                estimate,
                tasks,
                averagings[at],
                metric,
                fitted=fits[at],
                drawn=None if drawn is None else drawn[:, [at]],
            ),
            support,
        )
        for at, (name, tasks) in enumerate(models.items())
    }
    return compare_estimates(metric, estimators, covariance, margin, asked, remarks, n_columns)
