"""A quantity of a ranking, with its standard error and interval."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import intervals
from rocsolid.inference.quantities import Evidence, Quantity
from rocsolid.inference.request import Request
from rocsolid.inference.variance import Clusters, variance
from rocsolid.results.estimate import Estimate


class Estimates(NamedTuple):
    """A quantity in each group, with NaN for what cannot be estimated."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    method: str


def estimates(ranking: Ranking, quantity: Quantity, request: Request) -> Estimates:
    """The quantity in each group of a ranking."""
    fit, clusters = quantity.measure(ranking.tally), Clusters.of(ranking)
    spread = variance(ranking, fit, clusters)
    if request.method == "delong":
        method, ends = "delong", intervals.wald(fit.value, spread, intervals.quantile(request.confidence_level))
    else:
        z = intervals.quantile(request.confidence_level, None if clusters is None else clusters.counts[:, -1] - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            method, ends = "score", quantity.interval(Evidence(ranking, clusters, fit.value, spread, z))
    low, high = (np.where(np.isnan(spread), np.nan, quantity.factor * end + quantity.offset) for end in ends)
    return Estimates(
        quantity.factor * fit.value + quantity.offset, low, high, quantity.factor * np.sqrt(spread), method
    )


def estimate(ranking: Ranking, quantity: Quantity, request: Request) -> Estimate:
    """The quantity of a ranking of one group."""
    found = estimates(ranking, quantity, request)
    bound = 0.0 if ranking.error_bound is None else quantity.factor * ranking.error_bound(quantity.measure)
    low, high = np.clip(
        [found.low[0] - bound, found.high[0] + bound], quantity.offset, quantity.factor + quantity.offset
    )
    figures = (found.value[0], low, high, found.standard_error[0])
    return Estimate.of(quantity.name, *figures, request.confidence_level, found.method, error_bound=bound)
