"""The differences of candidates from a baseline, on the same rows or on different ones, for any metric."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.ranking import Ranking
from rocsolid.differences.intervals import Differences, Side
from rocsolid.errors import InputError, quoted
from rocsolid.inference import bootstrap
from rocsolid.inference.beta import Tails
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.tails import tails_of
from rocsolid.inference.variance import gap_covariance, gap_variances, variance
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Metric

# Subtracting equal variances can leave this share of a model's own variance, by rounding.
_CANCELLED = 1e-12


class Estimator(NamedTuple):
    """One model's side of a comparison."""

    estimate: Callable[[IntervalOptions], Estimate]
    """Gives the model's own estimate."""
    tails: Callable[[], Tails]
    """Gives what its default interval rests on."""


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
        return gap_covariance(rankings, fits)


def covariance_of_replicates(replicates: Floats) -> Floats:
    """Returns the covariance of the differences, from bootstrap replicates that have a column for each model."""
    with np.errstate(invalid="ignore"):
        return np.atleast_2d(np.cov(replicates[:, 1:] - replicates[:, :1], rowvar=False))


def covariance_of_differences(of_models: Floats) -> Floats:
    """Returns the covariance of the differences from the first model, from the covariance of the models."""
    found = of_models[1:, 1:] - of_models[1:, :1] - of_models[:1, 1:] + of_models[0, 0]
    has_cancelled = np.diag(found) <= _CANCELLED * of_models[0, 0]
    return np.where(has_cancelled | has_cancelled[:, None], 0, found)


def contrasts(models: Mapping[Any, Estimator], paired: Floats | None, asked: IntervalOptions) -> Contrasts:
    """Estimates each model and each difference. `paired` is the covariance of the differences on shared rows.

    The textbook test would be certain of a difference that shows no variation, so that one takes the default interval.
    """
    own = []
    for name, model in models.items():
        with naming_model(name):
            own.append(model.estimate(asked))
    values, errors, bounds = np.array([(e.value, e.standard_error, e.error_bound) for e in own], np.float64).T
    of_differences = errors[0] ** 2 + np.diag(errors[1:] ** 2) if paired is None else paired
    variances = np.where(np.isnan(errors[0] + errors[1:]), np.nan, np.diag(of_differences))
    with np.errstate(invalid="ignore"):
        found = Differences.textbook(values[1:] - values[0], variances, bounds[1:] + bounds[0])
        is_textbook = (found.variance != 0) & (asked.method == "delong")
        if not is_textbook.all():
            sides = Side(Tails.joined([model.tails() for model in models.values()]), errors**2)
            if asked.method == "bootstrap":
                # The replicates' variance already holds the movement of a threshold.
                redrawn = sides.tails._replace(variance=ratio(sides.variance, sides.tails.scale**2), drift=0.0)
                sides = sides._replace(tails=redrawn)
            candidates = np.arange(1, len(own))
            baseline = sides.take(np.zeros_like(candidates))
            found = found.by_default(baseline, sides.take(candidates), paired=paired is not None, keeps=is_textbook)
    return Contrasts(own, found, of_differences)


def within_groups(
    rankings: Sequence[Ranking], fits: Sequence[Fit], metric: Metric
) -> tuple[list[Floats], list[Differences]]:
    """Returns each model's value and each candidate's difference in each group of rankings of the same rows."""
    values = [np.where(metric.is_defined(fit.tally, fit.value), fit.value, np.nan) for fit in fits]
    differences = []
    with np.errstate(invalid="ignore"):
        of_gaps = gap_variances(rankings, fits)
        baseline, *candidates = (
            Side(tails_of(ranking, metric, fit.basis()), variance(ranking, fit, Clusters.of(ranking)))
            for ranking, fit in zip(rankings, fits, strict=True)
        )
        for value, side, of_gap in zip(values[1:], candidates, of_gaps, strict=True):
            is_known = np.isfinite(value + values[0] + side.variance + baseline.variance)
            found = np.where(is_known, of_gap, np.nan)
            differences.append(Differences.textbook(value - values[0], found).by_default(baseline, side, paired=True))
    return values, differences
