"""An average over classes or labels with its interval. A row's influences on all columns are added before squaring."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.errors import InputError, listed, option
from rocsolid.inference.estimates import Estimates, by_method
from rocsolid.inference.intervals import FEW, Ends
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.classes import Tasks
from rocsolid.inputs.softmax import probabilities
from rocsolid.inputs.tensors import fetched
from rocsolid.measures.metric import Metric
from rocsolid.multiclass.averaging import Averaging, Fitted, replicates
from rocsolid.multiclass.interval import Allowance, default_ends, method_of
from rocsolid.multiclass.result import Averaged


def rounding_remarks(log_odds: Floats) -> Iterator[str]:
    """Says so if a softmax gives different rows of a column the same probability of 0 or 1."""
    rounded = probabilities(log_odds)
    for odds, own in zip(np.atleast_2d(log_odds), np.atleast_2d(rounded), strict=True):
        if any(len(np.unique(odds[own == end])) > 1 for end in (0, 1)):
            yield (
                "Some probabilities round to exactly 0 or 1, and tie here. The areas in the averages and the table of "
                "classes rank their log-odds, which do not."
            )
            return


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


def _named(names: list[Any], is_chosen: Any) -> str:
    return listed([names[at] for at in np.flatnonzero(is_chosen)])


def _remarks(tasks: Tasks, averaging: Averaging, metric: Metric, found: Estimates) -> Iterator[str]:
    """Says why there is no interval, or why the estimate is not to be trusted fully."""
    units, names, unit = averaging.units, tasks.names, "row" if tasks.matrix.rows.cluster is None else "cluster"
    fewest = units.sizes.counts.min(axis=1)
    if np.isinf(found.value[0]):
        yield "There is no interval, since the value is infinite."
    elif units.fewest < 2:
        yield f"There is no interval, since a single {unit} stands for or against {_named(names, fewest < 2)}."
    elif unit == "cluster" and fewest.min() < FEW:
        yield f"Fewer than {FEW} clusters stand for or against {_named(names, fewest < FEW)}, so the interval is rough."
    if found.low[0] == found.high[0]:
        advice = f" Use {option('method', 'auto')}." * (found.method in ("delong", "bootstrap"))
        yield f"The interval has no width because this sample shows no variation.{advice}"
    part = None if averaging.average == "micro" else metric.rests_on
    if part is not None and (is_few := units.sizes.effective[:, part.of_class] * part.share < FEW).any():
        yield (
            f"For {_named(names, is_few)}, this part of the curve rests on fewer than {FEW} independent rows, so the "
            "figure tends to flatter the model and its interval is a rough guide."
        )
    if tasks.is_log_odds and metric.needs != "ranks":
        yield from rounding_remarks(fetched(tasks.matrix.scores))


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
        raise InputError(
            f"{metric.title} is not defined for {_named(tasks.names, is_undefined[: len(tasks.names)])}, where it is a "
            f"rate of no rows. Choose another threshold or limit, another metric, or {option('average', 'micro')}."
        )
    metric.require_defined(fitted.mean.value)
    found = with_interval(averaging, metric, fitted, asked, drawn)
    return Averaged.of(
        averaging.title_of(metric),
        *found.figures(asked.confidence_level),
        remarks=tuple(_remarks(tasks, averaging, metric, found)),
        strategy=averaging.strategy,
        average=averaging.average,
        **metric.scale,
    )
