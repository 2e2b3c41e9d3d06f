"""An average over classes or labels with its interval. A row's influences on all columns are added before squaring."""

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.errors import InputError, option
from rocsolid.inference.estimates import Estimates, by_method
from rocsolid.inference.intervals import Ends
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.classes import Tasks
from rocsolid.measures.metric import Metric
from rocsolid.multiclass import remarks
from rocsolid.multiclass.averaging import Averaging, Fitted, replicates
from rocsolid.multiclass.interval import Allowance, default_ends, method_of
from rocsolid.multiclass.result import Averaged


def with_interval(
    averaging: Averaging,
    metric: Metric,
    fitted: Fitted,
    asked: IntervalOptions,
    drawn: Floats | None = None,
    allowance: Allowance | None = None,
) -> Estimates:
    """Gives an average its standard error and interval. A caller that has its replicates or allowance passes them."""
    units, value = averaging.units, fitted.mean.value
    variance = float(np.sum(units.influences(fitted.gradient) ** 2))

    def ends(z: Numbers) -> Ends:
        return default_ends(metric, value, variance, allowance or Allowance.of(averaging, metric), z)

    return by_method(
        metric,
        asked,
        np.array([value]),
        np.array([variance]),
        units.degrees_of_freedom,
        (method_of(metric, is_clustered=units.degrees_of_freedom is not None), ends),
        lambda: replicates([averaging], metric, asked) if drawn is None else drawn,
    )


def estimate(
    tasks: Tasks,
    averaging: Averaging,
    metric: Metric,
    asked: IntervalOptions,
    fitted: Fitted | None = None,
    drawn: Floats | None = None,
) -> Averaged:
    """Estimates the average of a metric. A caller that has its fit or its bootstrap replicates passes them."""
    fitted = averaging.fit(metric) if fitted is None else fitted
    if (is_undefined := np.isnan(fitted.mean.values)).any() and averaging.average != "micro":
        undefined = remarks.named(tasks.names, is_undefined[: len(tasks.names)])
        raise InputError(
            f"{metric.title} is not defined for {undefined}, where it is a rate of no rows. Choose another threshold "
            f"or limit, another metric, or {option('average', 'micro')}."
        )
    metric.require_defined(fitted.mean.value)
    found = with_interval(averaging, metric, fitted, asked, drawn)
    return Averaged.of(
        averaging.title_of(metric),
        *found.figures(asked.confidence_level),
        remarks=tuple(remarks.on_estimate(tasks, averaging, metric, found)),
        strategy=averaging.strategy,
        average=averaging.average,
        **metric.scale,
    )
