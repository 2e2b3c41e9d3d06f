"""The differences between the averages of several models that scored the same rows."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from rocsolid.differences.contrasts import Estimator, covariance_of_replicates, naming_model
from rocsolid.differences.result import Compared
from rocsolid.differences.verdicts import compare_estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.classes import Tasks
from rocsolid.measures.metric import Metric, checked_margin
from rocsolid.multiclass.averages import Average, Strategy
from rocsolid.multiclass.averaging import Averaging, replicates
from rocsolid.multiclass.estimates import estimate
from rocsolid.multiclass.interval import tails_of_average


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
        covariance = first.units.gap_covariance([own.gradient for own in fits])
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
            partial(tails_of_average, averagings[at], metric, fits[at]),
        )
        for at, (name, tasks) in enumerate(models.items())
    }
    return compare_estimates(metric, estimators, covariance, margin, asked, remarks)
