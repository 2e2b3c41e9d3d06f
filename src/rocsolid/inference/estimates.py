"""A quantity of a ranking, with its standard error and interval."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import option
from rocsolid.inference import bootstrap, intervals
from rocsolid.inference.defaults import Evidence
from rocsolid.inference.intervals import FEW, Ends
from rocsolid.inference.quantities import KS, Quantity
from rocsolid.inference.request import Request
from rocsolid.inference.result import Estimate
from rocsolid.inference.variance import Clusters, degrees_of_freedom, evident_sizes, variance, variance_of_rows
from rocsolid.measures.rates import AtThreshold


class Estimates(NamedTuple):
    """A quantity in each group, with NaN for what cannot be estimated."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    method: str

    def scaled(self, quantity: Quantity) -> "Estimates":
        """These shares on a quantity's scale."""
        value, low, high = map(quantity.of_share, self[:3])
        return Estimates(value, low, high, quantity.factor * self.standard_error, self.method)

    def figures(self, confidence_level: float) -> tuple[Any, ...]:
        """What `Estimate.of` takes after the name, for the first group."""
        return self.value[0], self.low[0], self.high[0], self.standard_error[0], confidence_level, self.method


def by_method(
    request: Request,
    value: Floats,
    variance: Floats,
    degrees_of_freedom: Numbers,
    default: tuple[str, Callable[[Numbers], Ends]],
    redraw: Callable[[], Floats],
) -> Estimates:
    """Shares with the interval that was asked for, unless their variance is NaN.

    `default` is the name of the default interval, and its ends at a given `z`. `redraw` gives bootstrap replicates.
    """
    method: str = request.method
    z = intervals.quantile(request.confidence_level, None if method == "delong" else degrees_of_freedom)
    is_unknown = np.isnan(variance)
    with np.errstate(divide="ignore", invalid="ignore"):
        if method == "auto":
            method, ends = default[0], default[1](z)
        elif method == "delong" or is_unknown.all():
            ends = intervals.wald(value, variance, z)
        elif len(drawn := redraw()) > 1:
            ends, variance = intervals.percentile(drawn, value, z), drawn.var(axis=0, ddof=1)
        else:
            ends, is_unknown = (value, value), np.ones_like(is_unknown)
    low, high, error = np.where(is_unknown, np.nan, [*ends, np.sqrt(variance)])
    return Estimates(value, low, high, error, method)


def _shares(ranking: Ranking, quantity: Quantity, request: Request) -> tuple[Estimates, Evidence]:
    """The estimates before the quantity's scale is applied, and what they rest on."""
    fit, clusters = quantity.measure(ranking.tally), Clusters.of(ranking)
    if clusters is not None and isinstance(fit, AtThreshold):
        spread = variance_of_rows(ranking, fit.slopes_by_row(clusters.sample, ranking.groups), clusters)
    else:
        spread = variance(ranking, fit, clusters)
    evidence = Evidence(ranking, clusters, fit, spread, evident_sizes(ranking, clusters, fit, spread))

    def redraw() -> Floats:
        return bootstrap.replicates([bootstrap.shortened(ranking, quantity.merges)], quantity.measure, request)

    default = ("" if clusters is None else "clustered ") + quantity.method, partial(quantity.interval, evidence)
    return by_method(request, fit.value, spread, degrees_of_freedom(ranking, clusters), default, redraw), evidence


def estimates(ranking: Ranking, quantity: Quantity, request: Request) -> Estimates:
    """The quantity in each group of a ranking."""
    return _shares(ranking, quantity, request)[0].scaled(quantity)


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
    remarks = list(quantity.remarks(ranking.tally))
    if not np.isnan(shares.standard_error[0]):
        remarks += _doubts_of_sample(evidence, quantity)
        remarks += () if request.method == "auto" else _doubts_of_method(evidence, quantity, shares, request)
    bound = 0.0
    if ranking.error_bound is not None:
        bound = ranking.error_bound(quantity.measure)
        shares = shares._replace(low=np.maximum(shares.low - bound, 0), high=np.minimum(shares.high + bound, 1))
    figures = shares.figures(request.confidence_level)
    return rescaled(Estimate.of(quantity.name, *figures, error_bound=bound, remarks=tuple(remarks)), quantity)


def rescaled(share: Estimate, quantity: Quantity) -> Estimate:
    """The estimate of a quantity, given that of its share: the Gini, given the AUC."""
    share = replace(share, **quantity.scale)
    if (share.name, 1, 0) == (quantity.name, quantity.factor, quantity.offset):
        return share
    low, high = (None if end is None else quantity.of_share(end) for end in (share.low, share.high))
    error, bound = share.standard_error and quantity.factor * share.standard_error, quantity.factor * share.error_bound
    value = quantity.of_share(share.value)
    return replace(share, name=quantity.name, value=value, low=low, high=high, standard_error=error, error_bound=bound)
