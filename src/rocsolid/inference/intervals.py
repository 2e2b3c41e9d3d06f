"""Interval formulas for shares between 0 and 1. Each is elementwise, with a value for each group."""

from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.measures.rounding import ROUNDING

Ends: TypeAlias = tuple[Floats, Floats]

FEW = 10
"""Large-sample reasoning falls short below about this many errors, clusters, or rows in a range."""


def student(tail: Numbers, degrees_of_freedom: Numbers) -> Floats:
    """The value that Student's distribution exceeds with this chance."""
    from scipy.special import stdtrit

    if np.ndim(tail) or np.size(degrees_of_freedom) < FEW:
        return -np.asarray(stdtrit(degrees_of_freedom, tail), np.float64)
    # Millions of groups share a few values, and each takes microseconds.
    distinct, which = np.unique(degrees_of_freedom, return_inverse=True)
    return -np.asarray(stdtrit(distinct, tail)[which], np.float64)


def quantile(confidence_level: float, degrees_of_freedom: Floats | None = None) -> Numbers:
    """The multiple of a standard error that a two-sided interval takes: normal, or Student's."""
    tail = (1 - confidence_level) / 2
    return -NormalDist().inv_cdf(tail) if degrees_of_freedom is None else student(tail, degrees_of_freedom)


def wald(value: Floats, variance: Floats, z: Numbers) -> Ends:
    """The textbook interval."""
    reach = z * np.sqrt(variance)
    return value - reach, value + reach


def score_limit(share: Numbers, variance: Numbers, leverage: Numbers, z: Numbers) -> Floats:
    """The furthest truth from which `share` lies within `z` of that truth's own standard deviations.

    It is the lower end for a negative `z`. The variance at a truth `t` moves by `leverage` times `t * (1 - t)`.
    """
    pull = z * z * leverage
    tilt = pull * (0.5 - share)
    shift = (tilt + np.copysign(np.sqrt(tilt * tilt + (1 + pull) * (z * z) * variance), z)) / (1 + pull)
    limit: Floats = np.minimum(np.maximum(share + shift, 0), 1)
    return limit


def wilson_limit(rate: Numbers, size: Numbers, z: Numbers) -> Floats:
    """An end of the score interval of a rate out of `size` rows (Wilson, 1927)."""
    return score_limit(rate, rate * (1 - rate) / size, 1 / size, z)


def _skew(z: Numbers) -> Numbers:
    """The rows by which skewness moves a quantile of a rare count: the Cornish-Fisher term."""
    return np.maximum(z * z - 1, 0) / 6


def most_unseen(z: Numbers) -> Numbers:
    """The most rows to expect where none was seen: `-log` of the tail at `z` (Wilson and Hilferty, 1931)."""
    return (8 / 9 + z / 3) ** 3


def skewed_limit(rate: Numbers, size: Numbers, z: Numbers) -> Floats:
    """An end of Wilson's interval, moved out for skewness if it is the one nearer to 0 or 1, which misses often."""
    move = _skew(z) * (2 * rate - 1) / size
    return wilson_limit(np.minimum(np.maximum(rate + move * (move * z > 0), 0), 1), size, z)


def skewed_wilson(rate: Numbers, size: Numbers, z: Numbers) -> Ends:
    """Both ends."""
    return skewed_limit(rate, size, -z), skewed_limit(rate, size, z)


def implied_size(share: Numbers, variance: Numbers, size: Numbers, model_size: Numbers, doubt: Numbers) -> Floats:
    """The rows out of which a plain rate would vary as this share does: `share * (1 - share) / variance`.

    With few errors among `size` rows that ratio is noise, and with none it is 0 / 0. So `doubt` errors are added that
    vary as a rate out of `model_size` rows does.
    """
    added = doubt / size
    implied: Floats = (share * (1 - share) + added) / (variance + added / model_size)
    return implied


def percentile(replicates: Floats, value: Floats, z: Numbers) -> Ends:
    """The bias-corrected percentile interval (Efron, 1981) of each column of replicates. It always holds `value`."""
    from scipy.special import ndtr, ndtri

    replicates = np.where(np.isnan(replicates), value, replicates)
    last = len(replicates) - 1
    below = ((replicates < value - ROUNDING).sum(axis=0) + (replicates <= value + ROUNDING).sum(axis=0)) / 2
    bias = ndtri((below + 0.5) / (last + 2))
    places = np.nan_to_num(ndtr(2 * bias + np.multiply.outer([-1, 1], z + 0 * value))) * last
    low, high = np.take_along_axis(np.sort(replicates, axis=0), places.round().astype(np.int64), axis=0)
    return np.minimum(low, value), np.maximum(high, value)
