"""Candidates set against a baseline, on the same rows or on different ones, for any metric."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Floats
from rocsolid.comparison.differences import ANCHOR, Anchor, Differences, Support
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import bootstrap
from rocsolid.inference.estimates import estimate, estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.variance import Clusters, covariance, variance_of_rows
from rocsolid.measures.fit import Measure
from rocsolid.measures.metric import Metric
from rocsolid.segments.design import Weighting
from rocsolid.segments.means import group_means, mean_estimate, mean_replicates

# Of a model's own variance, the share that rounding can leave when equal variances are subtracted.
_CANCELLED = 1e-12


class Contrasts(NamedTuple):
    """Each model's estimate, the baseline first; and each candidate's difference, with their covariance."""

    estimates: Sequence[Estimate]
    differences: Differences
    covariance: Floats
    paired: bool


class Model(NamedTuple):
    """How to get one model's estimate, and what that rests on."""

    estimate: Callable[[IntervalOptions], Estimate]
    support: Callable[[], Support]


def paired(rankings: Sequence[Ranking], metric: Metric, asked: IntervalOptions) -> Contrasts:
    """The contrasts of rankings that have the same rows."""
    fitted, support = _fitted_once(metric, rankings), cache(lambda: Support.of(rankings[0]))
    models = [Model(partial(estimate, ranking, fitted), support) for ranking in rankings]
    if asked.method == "bootstrap":
        of_shares = _between_replicates(bootstrap.replicates(rankings, metric.measure_for(rankings[0]), asked))
    else:
        of_shares = covariance(
            rankings[0], _slope_gaps(rankings, fitted.measure_for(rankings[0])), Clusters.of(rankings[0])
        )
    return _contrasts(models, of_shares, _bias(metric), asked)


def independent(rankings: Sequence[Ranking], metrics: Sequence[Metric], asked: IntervalOptions) -> Contrasts:
    """The contrasts of rankings of unrelated samples. Their metrics differ at most in a stated prevalence."""
    models = [
        Model(partial(estimate, ranking, metric), partial(Support.of, ranking))
        for ranking, metric in zip(rankings, metrics, strict=True)
    ]
    return _contrasts(models, None, _bias(metrics[0]), asked)


def of_means(rankings: Sequence[Ranking], metric: Metric, weighting: Weighting, asked: IntervalOptions) -> Contrasts:
    """The contrasts of the means over groups, of rankings that have the same rows and groups."""
    fitted = _fitted_once(metric, rankings)
    means = group_means(rankings, fitted.measure_for(rankings[0]), weighting)
    clusters, rows = np.array(means.design.smaller_class)[:, None]
    support = Support.between(rows, clusters, means.design.degrees_of_freedom)
    models = [Model(partial(mean_estimate, ranking, fitted, weighting), lambda: support) for ranking in rankings]
    if asked.method == "bootstrap":
        of_shares = _between_replicates(mean_replicates(rankings, fitted.measure_for(rankings[0]), means, asked))
    else:
        of_shares = _between_candidates(means.covariance)
    # Averaging over groups takes away noise and leaves the bias of each.
    bias = _bias(metric) * max(len(means.design.split), 1) ** 0.5
    return _contrasts(models, of_shares, bias, asked)


def _bias(metric: Metric) -> float:
    """How far a small sample may flatter one model more than another, in standard errors times the root of its size."""
    return 2.0 * (metric.least_in_bins is not None)


def _between_replicates(drawn: Floats) -> Floats:
    return np.atleast_2d(np.cov(drawn[:, 1:] - drawn[:, :1], rowvar=False))


def _between_candidates(of_models: Floats) -> Floats:
    """The covariance of the differences from the first model, given that of the models."""
    found = of_models[1:, 1:] - of_models[1:, :1] - of_models[:1, 1:] + of_models[0, 0]
    has_cancelled = np.diag(found) <= _CANCELLED * of_models[0, 0]
    return np.where(has_cancelled | has_cancelled[:, None], 0, found)


def _contrasts(models: Sequence[Model], of_paired: Floats | None, bias: float, asked: IntervalOptions) -> Contrasts:
    """The contrasts, given the covariance of the differences if the models have the same rows.

    The textbook test would be certain of a difference that shows no spread, so that one is always guarded.
    """
    own = [model.estimate(asked) for model in models]
    values, errors, bounds = np.array([(e.value, e.standard_error, e.error_bound) for e in own], np.float64).T
    if of_paired is None:
        of_differences = errors[0] ** 2 + np.diag(errors[1:] ** 2)
    else:
        of_differences = np.where(np.isnan(errors[0]), np.nan, of_paired)
    found = Differences.textbook(values[1:] - values[0], np.diag(of_differences), bounds[1:] + bounds[0])
    is_textbook = (found.variance != 0) & (asked.method == "delong")
    if not is_textbook.all():
        is_anchor = (asked.method, asked.confidence_level) == (ANCHOR.method, ANCHOR.confidence_level)
        baseline, *candidates = (
            Anchor.of(asked if is_anchor else model.estimate(ANCHOR), model.support())
            for model, asked in zip(models, own, strict=True)
        )
        guarded = found.guarded(baseline, Anchor.side_by_side(candidates), bias, paired=of_paired is not None)
        found = found.where(is_textbook, guarded) if is_textbook.any() else guarded
    return Contrasts(own, found, of_differences, paired=of_paired is not None)


def within_groups(rankings: Sequence[Ranking], metric: Metric) -> tuple[list[Floats], list[Differences]]:
    """Each model's value in each group, and each candidate's differences, on the same rows and groups."""
    fitted = _fitted_once(metric, rankings)
    own = [estimates(ranking, fitted, ANCHOR) for ranking in rankings]
    support, clusters = Support.of(rankings[0]), Clusters.of(rankings[0])
    baseline, *candidates = (Anchor.of(found, support) for found in own)
    differences = [
        Differences.textbook(found.value - own[0].value, variance_of_rows(rankings[0], gaps, clusters)).guarded(
            baseline, candidate, _bias(metric), paired=True
        )
        for found, candidate, gaps in zip(
            own[1:], candidates, _slope_gaps(rankings, fitted.measure_for(rankings[0])), strict=True
        )
    ]
    return [found.value for found in own], differences


def _fitted_once(metric: Metric, rankings: Sequence[Ranking]) -> Metric:
    """The metric, with one fit of each of these rankings for both its own interval and the differences."""
    fits = {ranking.tally: metric.fit(ranking) for ranking in rankings}
    return replace(metric, measure=lambda tally, context: fits.get(tally) or metric.measure(tally, context))


def _slope_gaps(rankings: Sequence[Ranking], measure: Measure) -> list[Floats]:
    """Each candidate's slopes by row less the baseline's. Subtracting covariances would lose a small difference."""

    def slopes(ranking: Ranking) -> Floats:
        return measure(ranking.tally).gradient_by_row(ranking)

    is_long = len(threads.shares(len(rankings[0].require_sample("A paired comparison").scores))) > 1
    baseline, *gaps = threads.spread(slopes, rankings) if is_long else map(slopes, rankings)
    for of_rows in gaps:
        of_rows -= baseline
    return gaps
