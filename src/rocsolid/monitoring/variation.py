"""Learns how much a metric ordinarily varies between periods, beyond the noise of their rows.

Each period has a normal random effect on the scale of `Level.logit`. A few periods cannot pin down the standard
deviation of those effects, so a p-value is averaged over its posterior, on a grid (Gelman et al., 2013, chapter 5).
"""

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.measures.fit import ratio
from rocsolid.monitoring.levels import Level, shortfall

_DEVIATIONS = np.geomspace(0.01, 4, 48)
# The prior falls off quickly past a scale of at least this, which is 0.025 in an AUC of 0.85.
_LEAST_SCALE = 0.2
# Rows that come in bunches vary in proportion to their noise, so the scale grows with a period's standard error.
_PER_ERROR = 2.25
# The effects of neighbouring periods are taken to have this correlation, since a few periods cannot show it.
_CORRELATION = 0.4


def likelihood_terms(periods: Level) -> Floats:
    """Returns what each period adds to three sums at each standard deviation, from which `log_likelihood` follows."""
    logit, precision = periods.logit[:, None], 1 / (periods.logit_variance[:, None] + _DEVIATIONS**2)
    return np.stack([precision, precision * logit, precision * logit**2 - np.log(precision)], axis=1)


def log_likelihood(sums: Floats) -> Floats:
    """Returns the restricted log likelihood of some periods that share an unknown mean. One period or none gives 0."""
    precision, weighted, squares = np.moveaxis(sums, -2, 0)
    precision = np.where(precision > 0, precision, 1)
    return np.asarray((weighted**2 / precision - squares - np.log(precision)) / 2)


def posterior(log_likelihoods: Floats, noise: float) -> Floats:
    """Returns the probability of each standard deviation, along the last axis, given a period's `logit_variance`."""
    squared_scale = _LEAST_SCALE**2 + _PER_ERROR**2 * noise
    logs = log_likelihoods + np.log(_DEVIATIONS) / 2 - 4 * np.log1p(_DEVIATIONS**2 / squared_scale)
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def median_deviation(probabilities: Floats) -> float:
    """Returns the median of a posterior."""
    return float(_DEVIATIONS[np.searchsorted(np.cumsum(probabilities), 0.5)])


def _share_left(n_periods: Floats) -> Floats:
    """Returns the share of one effect's variance that is left in the mean of so many periods in a row."""
    unpaired = (1 - _CORRELATION**n_periods) / (n_periods * (1 - _CORRELATION))
    return np.asarray((1 + 2 * _CORRELATION / (1 - _CORRELATION) * (1 - unpaired)) / n_periods)


def pvalues_by_deviation(windows: Level, reference: Level) -> Floats:
    """Returns the one-sided p-value of each window's being worse than the reference, at each standard deviation.

    The squared standard errors of the rows' noise and of the random effects add up, each as a share of the gap.
    """
    from scipy.special import ndtr

    of_rows = shortfall(windows, reference)[:, None]
    left = _share_left(windows.n_periods) + _share_left(reference.n_periods)
    of_effects = ratio(left, (windows.logit - reference.logit) ** 2)[:, None] * _DEVIATIONS**2
    return np.asarray(ndtr(-np.sign(of_rows) / np.sqrt(ratio(1.0, of_rows**2) + of_effects)))
