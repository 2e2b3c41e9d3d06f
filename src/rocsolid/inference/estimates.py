"""A quantity of a ranking, with its standard error and interval."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import option
from rocsolid.inference import bootstrap, intervals
from rocsolid.inference.intervals import FEW
from rocsolid.inference.quantities import KS, Evidence, Quantity
from rocsolid.inference.request import Request
from rocsolid.inference.variance import Clusters, degrees_of_freedom, evident_sizes, has_spread, variance
from rocsolid.results.estimate import Estimate


class Estimates(NamedTuple):
    """A quantity in each group, with NaN for what cannot be estimated."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    method: str


def _shares(ranking: Ranking, quantity: Quantity, request: Request) -> tuple[Estimates, Evidence]:
    """The estimates before the quantity's scale is applied, and what they rest on."""
    fit, clusters, level = quantity.measure(ranking.tally), Clusters.of(ranking), request.confidence_level
    z = intervals.quantile(level, None if request.method == "delong" else degrees_of_freedom(ranking, clusters))
    if request.method == "bootstrap":
        redrawn = bootstrap.replicates([bootstrap.shortened(ranking, quantity.merges)], quantity.measure, request)
        spread = np.where(has_spread(ranking, clusters), redrawn.var(axis=0, ddof=1), np.nan)
    else:
        spread = variance(ranking, fit, clusters)
    method: str = request.method
    with np.errstate(divide="ignore", invalid="ignore"):
        evidence = Evidence(ranking, clusters, fit, spread, evident_sizes(ranking, clusters, fit, spread), z)
        if method == "auto":
            method, ends = ("" if clusters is None else "clustered ") + quantity.method, quantity.interval(evidence)
        elif method == "delong":
            ends = intervals.wald(fit.value, spread, z)
        else:
            ends = intervals.percentile(redrawn, fit.value, z)
    return Estimates(fit.value, *ends, np.sqrt(spread), method), evidence


def _scaled(shares: Estimates, quantity: Quantity) -> Estimates:
    factor, offset, is_unknown = quantity.factor, quantity.offset, np.isnan(shares.standard_error)
    low, high = (np.where(is_unknown, np.nan, factor * end + offset) for end in (shares.low, shares.high))
    return Estimates(factor * shares.value + offset, low, high, factor * shares.standard_error, shares.method)


def estimates(ranking: Ranking, quantity: Quantity, request: Request) -> Estimates:
    """The quantity in each group of a ranking."""
    return _scaled(_shares(ranking, quantity, request)[0], quantity)


def _doubts_of_sample(evidence: Evidence, quantity: Quantity) -> Iterator[str]:
    """Why no interval of this quantity is to be trusted fully."""
    if evidence.clusters is not None and (fewest := int(evidence.clusters.counts[0].min())) < FEW:
        yield f"One class occurs in only {fewest} clusters. With fewer than {FEW}, an interval is a rough guide."
    if (part := quantity.rests_on) is not None:
        rows = round(float(evidence.sizes[0, part.of_class]) * part.share, 1)
        if rows < FEW:
            kind = ("negatives", "positives")[part.of_class]
            yield (
                f"This part of the curve rests on about {rows:g} independent {kind}. "
                f"With fewer than {FEW}, the figure tends to flatter the model and its interval is a rough guide."
            )


def _doubts_of_method(evidence: Evidence, quantity: Quantity, shares: Estimates, request: Request) -> Iterator[str]:
    """Why this Wald or bootstrap interval is not to be trusted, where the default is."""
    value, default = shares.value[0], f"The default, {option('method', 'auto')}, allows for that."
    if shares.high[0] - shares.low[0] < 1e-14:
        yield f"The interval has no width because this sample shows no variation, though another would. {default}"
    elif evidence.smaller_class[0] * min(value, 1 - value) < FEW:
        yield f"With so few rows, or a figure so near its limit, this interval is often too narrow. {default}"
    elif quantity is KS and request.method == "delong":
        yield f"KS is biased upward, so this interval tends to lie too high. {default}"
    if request.method == "bootstrap" and request.n_resamples * (1 - request.confidence_level) < FEW - 1e-9:
        yield f"Each end rests on fewer than {FEW // 2} replicates. Raise {option('n_resamples')} to steady them."


def estimate(ranking: Ranking, quantity: Quantity, request: Request) -> Estimate:
    """The quantity of a ranking of one group."""
    shares, evidence = _shares(ranking, quantity, request)
    remarks: list[str] = []
    if not np.isnan(shares.standard_error[0]):
        remarks += _doubts_of_sample(evidence, quantity)
        remarks += () if request.method == "auto" else _doubts_of_method(evidence, quantity, shares, request)
    bound = 0.0 if ranking.error_bound is None else ranking.error_bound(quantity.measure)
    widened = shares._replace(low=np.maximum(shares.low - bound, 0), high=np.minimum(shares.high + bound, 1))
    value, low, high, error, method = _scaled(widened, quantity)
    figures = (value[0], low[0], high[0], error[0], request.confidence_level, method)
    return Estimate.of(quantity.name, *figures, error_bound=quantity.factor * bound, remarks=tuple(remarks))
