"""Candidates set against a baseline, on the same rows or on different ones, for any quantity."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.count import sum_by_place
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import bootstrap
from rocsolid.inference.differences import ANCHOR, Anchor, Differences, Support
from rocsolid.inference.estimates import Estimates, estimate, estimates
from rocsolid.inference.quantities import Quantity
from rocsolid.inference.request import Request
from rocsolid.inference.variance import Clusters, _combined, covariance
from rocsolid.results.estimate import Estimate


class Contrasts(NamedTuple):
    """Each model's estimate, the baseline first; and each candidate's difference, with their covariance."""

    estimates: Sequence[Estimate]
    differences: Differences
    covariance: Floats
    paired: bool


def paired(rankings: Sequence[Ranking], quantity: Quantity, request: Request) -> Contrasts:
    """The contrasts of rankings that have the same rows."""
    own = [estimate(ranking, quantity, request) for ranking in rankings]
    if request.method == "bootstrap":
        drawn = bootstrap.replicates(rankings, quantity.measure, request)
        of_shares = np.atleast_2d(np.cov(drawn[:, 1:] - drawn[:, :1], rowvar=False))
        # Every replicate holds a class's only row or cluster, so they hide that it has no known spread.
        of_shares *= np.nan if own[0].standard_error is None else 1.0
    else:
        of_shares = covariance(rankings[0], _slope_gaps(rankings, quantity), Clusters.of(rankings[0]))

    def anchors() -> list[Anchor]:
        support = Support.of(rankings[0])
        return [_anchor(*model, quantity, request, support) for model in zip(rankings, own, strict=True)]

    return contrasts(own, quantity.factor**2 * of_shares, anchors, request, paired=True)


def independent(rankings: Sequence[Ranking], quantities: Sequence[Quantity], request: Request) -> Contrasts:
    """The contrasts of rankings of unrelated samples. Their quantities differ at most in a stated prevalence."""
    models = list(zip(rankings, quantities, strict=True))
    own = [estimate(ranking, quantity, request) for ranking, quantity in models]
    variances = np.array([found.standard_error for found in own], np.float64) ** 2

    def anchors() -> list[Anchor]:
        return [
            _anchor(ranking, found, quantity, request, Support.of(ranking))
            for (ranking, quantity), found in zip(models, own, strict=True)
        ]

    return contrasts(own, variances[0] + np.diag(variances[1:]), anchors, request, paired=False)


def contrasts(
    own: Sequence[Estimate], of_differences: Floats, anchors: Callable[[], list[Anchor]], request: Request, paired: bool
) -> Contrasts:
    """The contrasts, given the covariance of the differences.

    The textbook test would be certain of a difference that shows no spread, so that one is always guarded.
    """
    values, bounds = np.array([(found.value, found.error_bound) for found in own]).T
    found = Differences.textbook(values[1:] - values[0], np.diag(of_differences), bounds[1:] + bounds[0])
    is_textbook = (found.variance != 0) & (request.method == "delong")
    if not is_textbook.all():
        baseline, *candidates = anchors()
        found = found.where(is_textbook, found.guarded(baseline, Anchor.side_by_side(candidates), paired=paired))
    return Contrasts(own, found, of_differences, paired)


def within_groups(rankings: Sequence[Ranking], quantity: Quantity) -> tuple[list[Floats], list[Differences]]:
    """Each model's value in each group, and each candidate's differences, for rankings with the same rows and groups."""
    own = [estimates(ranking, quantity, ANCHOR) for ranking in rankings]
    support, clusters = Support.of(rankings[0]), Clusters.of(rankings[0])
    baseline, *candidates = (Anchor.of(found, quantity, support) for found in own)
    differences = [
        Differences.textbook(
            found.value - own[0].value, quantity.factor**2 * _variance_by_group(rankings[0], gaps, clusters)
        ).guarded(baseline, candidate, paired=True)
        for found, candidate, gaps in zip(own[1:], candidates, _slope_gaps(rankings, quantity), strict=True)
    ]
    return [found.value for found in own], differences


def _slope_gaps(rankings: Sequence[Ranking], quantity: Quantity) -> list[Floats]:
    """Each candidate's slopes by row less the baseline's. Subtracting covariances would lose a small difference."""
    baseline, *gaps = (ranking.for_each_row(quantity.measure(ranking.tally).slopes()) for ranking in rankings)
    for of_rows in gaps:
        of_rows -= baseline
    return gaps


def _variance_by_group(ranking: Ranking, slopes: Floats, clusters: Clusters | None) -> Floats:
    if clusters is not None:
        b, a = clusters.sums(slopes).T
        sums = clusters.by_group(np.column_stack([b * b, a * a, 2 * a * b]))
        return _combined(sums[:, 0], sums[:, 1], sums[:, 2], clusters.counts)
    sample = ranking.require_sample("A paired comparison")
    squares = slopes**2 * (1 if sample.rows.mass is None else sample.rows.mass)
    squares *= 1 if sample.rows.weight is None else sample.rows.weight
    assert ranking.groups is not None
    sums = sum_by_place(2 * ranking.groups + sample.is_positive, squares, ranking.tally.n_groups)
    return _combined(sums[:, 0], sums[:, 1], 0.0, ranking.tally.rows)


def _anchor(ranking: Ranking, found: Estimate, quantity: Quantity, request: Request, support: Support) -> Anchor:
    if (request.method, request.confidence_level) != (ANCHOR.method, ANCHOR.confidence_level):
        found = estimate(ranking, quantity, ANCHOR)
    return Anchor.of(as_arrays(found), quantity, support)


def as_arrays(found: Estimate) -> Estimates:
    """An estimate as that of a single group."""
    value, low, high, error = np.array([[found.value], [found.low], [found.high], [found.standard_error]], np.float64)
    return Estimates(value, low, high, error, found.method)
