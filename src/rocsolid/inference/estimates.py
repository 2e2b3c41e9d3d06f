"""A metric of a ranking, with its standard error and its interval."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import option
from rocsolid.inference import bootstrap, intervals
from rocsolid.inference.beta import Tails
from rocsolid.inference.intervals import FEW, Ends
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.tails import tails_of
from rocsolid.inference.variance import degrees_of_freedom, effective_sizes, row_variance, variance
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Context, Metric

Replicates: TypeAlias = Callable[[], Floats]
"""Gives bootstrap replicates, with a row for each replicate and a column for each group."""


class Estimates(NamedTuple):
    """A metric in each group, with NaN for what cannot be estimated."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    method: str
    allows_for: frozenset[str] = frozenset()

    def figures(self, confidence_level: float) -> tuple[Any, ...]:
        """Returns what `Estimate.of` takes after the name, for the first group."""
        return (
            self.value[0],
            self.low[0],
            self.high[0],
            self.standard_error[0],
            confidence_level,
            self.method,
            self.allows_for,
        )


def by_method(
    metric: Metric,
    asked: IntervalOptions,
    value: Floats,
    variance: Floats,
    degrees_of_freedom: Numbers,
    tails: Tails | None,
    redraw: Replicates,
) -> Estimates:
    """Gives values of a metric the interval that was asked for, unless their variance is NaN.

    The default interval is made from the `tails`, the bootstrap's by `redraw`, and the textbook's from the variance.
    """
    method: str = asked.method
    allows_for = tails.allows_for if tails is not None and method == "auto" else frozenset()
    level, is_unknown = asked.confidence_level, np.isnan(variance) | ~np.isfinite(value)
    ends: Ends | Floats
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if method == "auto" and tails is not None:
            method, ends = tails.method, tails.ends(intervals.quantile(level, tails.degrees_of_freedom))
        elif method == "delong" or is_unknown.all():
            ends = intervals.wald(value, variance, intervals.quantile(level))
        elif len(drawn := redraw()) > 1:
            ends = intervals.percentile(drawn, value, intervals.quantile(level, degrees_of_freedom))
            variance = drawn.var(axis=0, ddof=1)
        else:
            ends, is_unknown = (value, value), np.ones_like(is_unknown)
    low, high = np.minimum(np.maximum(ends, metric.least), metric.most)
    # The default interval knows its own limits: an infinite ratio has a lower end, though it has no standard error.
    low, high = np.where(
        is_unknown & (asked.method != "auto"), np.nan, [np.minimum(low, value), np.maximum(high, value)]
    )
    return Estimates(value, low, high, np.where(is_unknown, np.nan, np.sqrt(variance)), method, allows_for)


def estimates(
    ranking: Ranking,
    metric: Metric,
    asked: IntervalOptions,
    fit: Fit | None = None,
    replicates: Replicates | None = None,
) -> Estimates:
    """Estimates a metric in each group of a ranking. A caller that has its `fit` or its `replicates` passes them."""
    fit, clusters = metric.fit(ranking) if fit is None else fit, Clusters.of(ranking)
    value = np.where(metric.is_defined(ranking.tally, fit.value), fit.value, np.nan)
    # The pass that finds the tails finds the variance too, so it comes first.
    tails = tails_of(ranking, metric, fit.basis()) if asked.method == "auto" else None
    with np.errstate(invalid="ignore"):
        found = variance(ranking, fit, clusters)

    def redraw() -> Floats:
        measure = fit.on_replicates(metric.measure_for(ranking))
        return bootstrap.replicates([bootstrap.shortened(ranking, metric.merges)], measure, asked)

    return by_method(metric, asked, value, found, degrees_of_freedom(ranking, clusters), tails, replicates or redraw)


def _independent_rows(ranking: Ranking, fit: Fit, standard_error: float) -> Floats:
    """Returns how many independent rows each class of a ranking of one group is worth, for this measure."""
    sizes: Floats = effective_sizes(ranking, None)[0]
    if (clusters := Clusters.of(ranking)) is None:
        return sizes
    design_effect = np.maximum(ratio(standard_error**2, row_variance(ranking, fit)), 1)
    return np.asarray(np.fmax(sizes / design_effect, effective_sizes(ranking, clusters)[0]))


def _doubts_of_sample(ranking: Ranking, metric: Metric, fit: Fit, found: Estimates) -> Iterator[str]:
    """Says why no interval of this metric is to be trusted fully."""
    if (clusters := Clusters.of(ranking)) is not None and (fewest := int(clusters.counts[0].min())) < FEW:
        yield f"One class occurs in only {fewest} clusters. With fewer than {FEW}, an interval is a rough guide."
    if (part := metric.rests_on) is not None:
        rows = round(float(_independent_rows(ranking, fit, found.standard_error[0])[part.of_class]) * part.share, 1)
        if rows < FEW:
            kind = ("negatives", "positives")[part.of_class]
            yield (
                f"This part of the curve rests on about {rows:g} independent {kind}. "
                f"With fewer than {FEW}, the figure tends to flatter the model and its interval is a rough guide."
            )


def _doubts_of_method(
    ranking: Ranking, metric: Metric, fit: Fit, found: Estimates, asked: IntervalOptions
) -> Iterator[str]:
    """Says why this Wald or bootstrap interval is not to be trusted, where the default is."""
    default = f"The default, {option('method', 'auto')}, allows for that."
    share = (found.value[0] - metric.least) / metric.width if metric.width < np.inf else 0.5
    if found.high[0] - found.low[0] < 1e-14:
        yield f"The interval has no width because this sample shows no variation, though another would. {default}"
    elif _independent_rows(ranking, fit, found.standard_error[0]).min() * min(share, 1 - share) < FEW:
        yield f"With so few rows, or a figure so near its limit, this interval is often too narrow. {default}"
    elif asked.method == "delong" and fit.basis().gain is not None:
        bias, side = ("upward", "high") if metric.sign > 0 else ("downward", "low")
        yield f"{metric.title} is biased {bias}, so this interval tends to lie too {side}. {default}"
    if asked.method == "bootstrap" and asked.n_resamples * (1 - asked.confidence_level) < FEW - 1e-9:
        yield f"Each end rests on fewer than {FEW // 2} replicates. Raise {option('n_resamples')} to steady them."


def remarks_on(ranking: Ranking, metric: Metric) -> list[str]:
    """Returns what the metric itself has to say about its values on a ranking."""
    return [] if metric.remarks is None else list(metric.remarks(ranking.tally, Context.of(ranking)))


def abridged(ranking: Ranking, metric: Metric, asked: IntervalOptions) -> Ranking:
    """Returns a ranking that gives the same estimate of this one metric, from fewer sorted rows if it can.

    The bootstrap redraws every entry. The default interval adds a positive where any negative lies, and so reads
    which negatives tie, which a reduced tally does not know.
    """
    if metric.last_fpr is not None and asked.method != "bootstrap":
        return ranking.abridged(metric.last_fpr)
    return ranking.abridged(None) if metric.is_even_in_runs and asked.method == "delong" else ranking


def estimate(
    ranking: Ranking,
    metric: Metric,
    asked: IntervalOptions,
    fit: Fit | None = None,
    replicates: Replicates | None = None,
) -> Estimate:
    """Estimates a metric on a ranking of one group. A caller that has its `fit` or its `replicates` passes them."""
    fit = metric.fit(ranking) if fit is None else fit
    found = estimates(ranking, metric, asked, fit, replicates)
    metric.require_defined(found.value[0])
    remarks = remarks_on(ranking, metric)
    if not np.isnan(found.standard_error[0]):
        remarks += _doubts_of_sample(ranking, metric, fit, found)
        remarks += () if asked.method == "auto" else _doubts_of_method(ranking, metric, fit, found, asked)
    bound = 0.0
    if ranking.error_bound is not None:
        bound = ranking.error_bound(metric, Context.of(ranking))
        low, high = np.maximum(found.low - bound, metric.least), np.minimum(found.high + bound, metric.most)
        found = found._replace(low=low, high=high)
    figures = found.figures(asked.confidence_level)
    return Estimate.of(metric.title, *figures, error_bound=bound, remarks=tuple(remarks), **metric.scale)


def rescaled(found: Estimate, metric: Metric) -> Estimate:
    """Turns an estimate into that of a metric which is the same but for its range."""
    factor = metric.width / (found.most - found.least)
    value, low, high = (
        None if figure is None else factor * (figure - found.least) + metric.least
        for figure in (found.value, found.low, found.high)
    )
    error, bound = found.standard_error and factor * found.standard_error, factor * found.error_bound
    changes: dict[str, Any] = {"value": value, "low": low, "high": high, "standard_error": error, "error_bound": bound}
    return replace(found, name=metric.title, **changes, **metric.scale)
