"""Candidates set against a baseline, on the same rows or on different ones, for any quantity."""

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
from rocsolid.inference.quantities import Quantity
from rocsolid.inference.request import Request
from rocsolid.inference.result import Estimate
from rocsolid.inference.variance import Clusters, covariance, variance_of_rows
from rocsolid.measures.fit import Measure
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

    estimate: Callable[[Request], Estimate]
    support: Callable[[], Support]


def paired(rankings: Sequence[Ranking], quantity: Quantity, request: Request) -> Contrasts:
    """The contrasts of rankings that have the same rows."""
    fitted, support = _fitted_once(quantity, rankings), cache(lambda: Support.of(rankings[0]))
    models = [Model(partial(estimate, ranking, fitted), support) for ranking in rankings]
    if request.method == "bootstrap":
        of_shares = _between_replicates(bootstrap.replicates(rankings, quantity.measure, request))
    else:
        of_shares = covariance(rankings[0], _slope_gaps(rankings, fitted.measure), Clusters.of(rankings[0]))
    return _contrasts(models, quantity.factor**2 * of_shares, quantity.bias, request)


def independent(rankings: Sequence[Ranking], quantities: Sequence[Quantity], request: Request) -> Contrasts:
    """The contrasts of rankings of unrelated samples. Their quantities differ at most in a stated prevalence."""
    models = [
        Model(partial(estimate, ranking, quantity), partial(Support.of, ranking))
        for ranking, quantity in zip(rankings, quantities, strict=True)
    ]
    return _contrasts(models, None, quantities[0].bias, request)


def of_means(rankings: Sequence[Ranking], quantity: Quantity, weighting: Weighting, request: Request) -> Contrasts:
    """The contrasts of the means over groups, of rankings that have the same rows and groups."""
    fitted = _fitted_once(quantity, rankings)
    means = group_means(rankings, fitted.measure, weighting)
    clusters, rows = np.array(means.design.smaller_class)[:, None]
    support = Support.between(rows, clusters, means.design.degrees_of_freedom)
    models = [Model(partial(mean_estimate, ranking, fitted, weighting), lambda: support) for ranking in rankings]
    if request.method == "bootstrap":
        of_shares = _between_replicates(mean_replicates(rankings, fitted.measure, means, request))
    else:
        of_shares = _between_candidates(means.covariance)
    # Averaging over groups takes away noise and leaves the bias of each.
    bias = quantity.bias * max(len(means.design.split), 1) ** 0.5
    return _contrasts(models, quantity.factor**2 * of_shares, bias, request)


def _between_replicates(drawn: Floats) -> Floats:
    return np.atleast_2d(np.cov(drawn[:, 1:] - drawn[:, :1], rowvar=False))


def _between_candidates(of_models: Floats) -> Floats:
    """The covariance of the differences from the first model, given that of the models."""
    found = of_models[1:, 1:] - of_models[1:, :1] - of_models[:1, 1:] + of_models[0, 0]
    has_cancelled = np.diag(found) <= _CANCELLED * of_models[0, 0]
    return np.where(has_cancelled | has_cancelled[:, None], 0, found)


def _contrasts(models: Sequence[Model], of_paired: Floats | None, bias: float, request: Request) -> Contrasts:
    """The contrasts, given the covariance of the differences if the models have the same rows.

    The textbook test would be certain of a difference that shows no spread, so that one is always guarded.
    """
    own = [model.estimate(request) for model in models]
    values, errors, bounds = np.array([(e.value, e.standard_error, e.error_bound) for e in own], np.float64).T
    if of_paired is None:
        of_differences = errors[0] ** 2 + np.diag(errors[1:] ** 2)
    else:
        of_differences = np.where(np.isnan(errors[0]), np.nan, of_paired)
    found = Differences.textbook(values[1:] - values[0], np.diag(of_differences), bounds[1:] + bounds[0])
    is_textbook = (found.variance != 0) & (request.method == "delong")
    if not is_textbook.all():
        is_anchor = (request.method, request.confidence_level) == (ANCHOR.method, ANCHOR.confidence_level)
        baseline, *candidates = (
            Anchor.of(asked if is_anchor else model.estimate(ANCHOR), model.support())
            for model, asked in zip(models, own, strict=True)
        )
        guarded = found.guarded(baseline, Anchor.side_by_side(candidates), bias, paired=of_paired is not None)
        found = found.where(is_textbook, guarded) if is_textbook.any() else guarded
    return Contrasts(own, found, of_differences, paired=of_paired is not None)


def within_groups(rankings: Sequence[Ranking], quantity: Quantity) -> tuple[list[Floats], list[Differences]]:
    """Each model's value in each group, and each candidate's differences, on the same rows and groups."""
    fitted = _fitted_once(quantity, rankings)
    own = [estimates(ranking, fitted, ANCHOR) for ranking in rankings]
    support, clusters = Support.of(rankings[0]), Clusters.of(rankings[0])
    baseline, *candidates = (Anchor.of(found, support) for found in own)
    differences = [
        Differences.textbook(
            found.value - own[0].value, quantity.factor**2 * variance_of_rows(rankings[0], gaps, clusters)
        ).guarded(baseline, candidate, quantity.bias, paired=True)
        for found, candidate, gaps in zip(own[1:], candidates, _slope_gaps(rankings, fitted.measure), strict=True)
    ]
    return [found.value for found in own], differences


def _fitted_once(quantity: Quantity, rankings: Sequence[Ranking]) -> Quantity:
    """The quantity, with one fit of each of these rankings for both its own interval and the differences."""
    fits = {ranking.tally: quantity.measure(ranking.tally) for ranking in rankings}
    return replace(quantity, measure=lambda tally: fits.get(tally) or quantity.measure(tally))


def _slope_gaps(rankings: Sequence[Ranking], measure: Measure) -> list[Floats]:
    """Each candidate's slopes by row less the baseline's. Subtracting covariances would lose a small difference."""

    def slopes(ranking: Ranking) -> Floats:
        return ranking.for_each_row(measure(ranking.tally).slopes())

    is_long = len(threads.shares(len(rankings[0].require_sample("A paired comparison").scores))) > 1
    baseline, *gaps = threads.spread(slopes, rankings) if is_long else map(slopes, rankings)
    for of_rows in gaps:
        of_rows -= baseline
    return gaps
