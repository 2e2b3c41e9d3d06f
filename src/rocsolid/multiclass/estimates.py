"""An average over classes or labels with its interval. A row's influences on all columns are added before squaring."""

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.errors import InputError, option
from rocsolid.inference.estimates import Estimates, by_method
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.classes import Tasks
from rocsolid.measures.metric import Metric
from rocsolid.multiclass import remarks
from rocsolid.multiclass.averages import Fitted
from rocsolid.multiclass.averaging import Averaging, replicates
from rocsolid.multiclass.interval import tails_of_average
from rocsolid.multiclass.result import Averaged


def with_interval(
    averaging: Averaging, metric: Metric, fitted: Fitted, asked: IntervalOptions, drawn: Floats | None = None
) -> Estimates:
    """Gives an average its standard error and interval. A caller that has its replicates passes them."""
    tails = tails_of_average(averaging, metric, fitted) if asked.method == "auto" else None
    return by_method(
        metric,
        asked,
        np.array([fitted.mean.value]),
        np.array([averaging.units.variance(fitted.gradient)]) if tails is None else tails.variance,
        averaging.units.degrees_of_freedom,
        tails,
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
