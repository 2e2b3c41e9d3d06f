"""The differences of candidates from a baseline, on the same rows or on different ones, for any metric."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Floats
from rocsolid.comparison.differences import ANCHOR, Anchor, Differences, Support
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, quoted
from rocsolid.inference import bootstrap
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.variance import Clusters, covariance, variance_of_rows
from rocsolid.measures.fit import Fit
from rocsolid.measures.metric import Metric

# Subtracting equal variances can leave this share of a model's own variance, by rounding.
_CANCELLED = 1e-12


class Estimator(NamedTuple):
    """One model's side of a comparison."""

    estimate: Callable[[IntervalOptions], Estimate]
    """Gives the model's own estimate. A test reads its default interval as well as the one that was asked for."""
    support: Support
    """How much independent evidence that estimate rests on."""


class Contrasts(NamedTuple):
    """Each model's estimate, with the baseline first, and each candidate's difference from the baseline."""

    estimates: Sequence[Estimate]
    differences: Differences
    covariance: Floats


@contextmanager
def naming_model(name: Any) -> Iterator[None]:
    """Adds a model's name to an error about its scores."""
    try:
        yield
    except InputError as error:
        raise InputError(f"For {quoted(name)}: {error}") from None


def fit_each(rankings: Mapping[Any, Ranking], metric: Metric) -> list[Fit]:
    """Fits a metric on each model's ranking."""
    fits = []
    for name, ranking in rankings.items():
        with naming_model(name):
            fits.append(metric.fit(ranking))
    return fits


def paired_covariance(
    rankings: Sequence[Ranking], fits: Sequence[Fit], metric: Metric, asked: IntervalOptions
) -> Floats:
    """Returns the covariance of the differences between rankings of the same rows."""
    if asked.method == "bootstrap":
        return covariance_of_replicates(bootstrap.replicates(rankings, metric.measure_for(rankings[0]), asked))
    with np.errstate(invalid="ignore"):
        return covariance(rankings[0], _gradient_differences(rankings, fits), Clusters.of(rankings[0]))


def covariance_of_replicates(replicates: Floats) -> Floats:
    """Returns the covariance of the differences, from bootstrap replicates that have a column for each model."""
    with np.errstate(invalid="ignore"):
        return np.atleast_2d(np.cov(replicates[:, 1:] - replicates[:, :1], rowvar=False))


def covariance_of_differences(of_models: Floats) -> Floats:
    """Returns the covariance of the differences from the first model, from the covariance of the models."""
    found = of_models[1:, 1:] - of_models[1:, :1] - of_models[:1, 1:] + of_models[0, 0]
    has_cancelled = np.diag(found) <= _CANCELLED * of_models[0, 0]
    return np.where(has_cancelled | has_cancelled[:, None], 0, found)


def _bias(metric: Metric) -> float:
    """How far a small sample may flatter one model more than another, in standard errors times the root of its size."""
    return 2.0 * (metric.least_in_bins is not None)


def contrasts(
    metric: Metric, models: Mapping[Any, Estimator], paired: Floats | None, asked: IntervalOptions, n_groups: int
) -> Contrasts:
    """Estimates each model and each difference. `paired` is the covariance of the differences on shared rows.

    The textbook test would be certain of a difference that shows no variation, so that one is always guarded.
    """
    own = []
    for name, model in models.items():
        with naming_model(name):
            own.append(model.estimate(asked))
    values, errors, bounds = np.array([(e.value, e.standard_error, e.error_bound) for e in own], np.float64).T
    of_differences = errors[0] ** 2 + np.diag(errors[1:] ** 2) if paired is None else paired
    variance = np.where(np.isnan(errors[0] + errors[1:]), np.nan, np.diag(of_differences))
    with np.errstate(invalid="ignore"):
        found = Differences.textbook(values[1:] - values[0], variance, bounds[1:] + bounds[0])
        is_textbook = (found.variance != 0) & (asked.method == "delong")
        if not is_textbook.all():
            is_anchor = (asked.method, asked.confidence_level) == (ANCHOR.method, ANCHOR.confidence_level)
            baseline, *candidates = (
                Anchor.of(estimate if is_anchor else model.estimate(ANCHOR), model.support)
                for model, estimate in zip(models.values(), own, strict=True)
            )
            # Averaging over groups takes away noise and leaves the bias of each.
            bias = _bias(metric) * n_groups**0.5
            guarded = _guarded(found, baseline, Anchor.side_by_side(candidates), bias, paired=paired is not None)
            found = found.where(is_textbook, guarded) if is_textbook.any() else guarded
    return Contrasts(own, found, of_differences)


def within_groups(
    rankings: Sequence[Ranking], fits: Sequence[Fit], metric: Metric
) -> tuple[list[Floats], list[Differences]]:
    """Returns each model's value and each candidate's difference in each group of rankings of the same rows."""
    own = [estimates(ranking, metric, ANCHOR, fit) for ranking, fit in zip(rankings, fits, strict=True)]
    support, clusters, differences = Support.of(rankings[0]), Clusters.of(rankings[0]), []
    with np.errstate(invalid="ignore"):
        baseline = Anchor.of(own[0], support)
        for found, gradient in zip(own[1:], _gradient_differences(rankings, fits), strict=True):
            variance = variance_of_rows(rankings[0], gradient, clusters)
            textbook = Differences.textbook(found.value - own[0].value, variance)
            differences.append(_guarded(textbook, baseline, Anchor.of(found, support), _bias(metric), paired=True))
    return [found.value for found in own], differences


def _guarded(textbook: Differences, baseline: Anchor, candidate: Anchor, bias: float, *, paired: bool) -> Differences:
    """Guards differences for a small sample. A model whose own interval has no width leaves its noise unknown."""
    is_known = (baseline.below + baseline.above > 0) & (candidate.below + candidate.above > 0)
    known = textbook._replace(variance=np.where(is_known, textbook.variance, np.nan))
    return known.guarded(baseline, candidate, bias, paired=paired)


def _gradient_differences(rankings: Sequence[Ranking], fits: Sequence[Fit]) -> list[Floats]:
    """Returns each candidate's gradient by row less the baseline's.

    Subtracting the models' covariances instead would lose a small difference to rounding.
    """

    def gradient(model: int) -> Floats:
        return fits[model].gradient_by_row(rankings[model])

    is_long = len(threads.shares(len(rankings[0].require_sample("A paired comparison").scores))) > 1
    baseline, *candidates = (threads.spread if is_long else map)(gradient, range(len(fits)))
    for of_rows in candidates:
        of_rows -= baseline
    return candidates
