"""Quantiles, and the intervals from textbooks. Each formula is elementwise, with a value for each group."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.measures.rounding import ROUNDING

Ends: TypeAlias = tuple[Floats, Floats]

FEW = 10
"""Large-sample reasoning falls short below about this many errors, clusters, or rows in a range."""
_MANY = 100


def _are_few_and_normal(values: Numbers, degrees_of_freedom: Numbers) -> bool:
    """Says whether the standard library will do. Importing SciPy takes several times as long as a small comparison."""
    return np.broadcast(values, degrees_of_freedom).size < _MANY and bool(np.all(degrees_of_freedom == np.inf))


def tail_of(statistic: Numbers, degrees_of_freedom: Numbers) -> Floats:
    """Returns the chance that Student's distribution exceeds a value."""
    if _are_few_and_normal(statistic, degrees_of_freedom):
        return _each(math.erfc, statistic / math.sqrt(2), degrees_of_freedom) / 2
    from scipy.special import stdtr

    return np.asarray(stdtr(degrees_of_freedom, -statistic), np.float64)


def _each(function: Callable[[float], float], values: Numbers, beside: Numbers) -> Floats:
    """Applies a function to each of some values, which are first broadcast against others."""
    pairs = np.broadcast(values, beside)
    return np.array([function(value) for value, _ in pairs], np.float64).reshape(pairs.shape)


def student(tail: Numbers, degrees_of_freedom: Numbers) -> Floats:
    """Returns the value that Student's distribution exceeds with this chance."""
    if _are_few_and_normal(tail, degrees_of_freedom) and np.all((tail > 0) & (tail < 1)):
        return -_each(NormalDist().inv_cdf, tail, degrees_of_freedom)
    from scipy.special import stdtrit

    if np.ndim(tail) or np.size(degrees_of_freedom) < FEW:
        return -np.asarray(stdtrit(degrees_of_freedom, tail), np.float64)
    # Millions of groups share a few values, and each takes microseconds.
    distinct, which = np.unique(degrees_of_freedom, return_inverse=True)
    return -np.asarray(stdtrit(distinct, tail)[which], np.float64)


def quantile(confidence_level: float, degrees_of_freedom: Numbers = None) -> Numbers:
    """Returns the multiple of a standard error that a two-sided interval takes: normal, or Student's."""
    tail = (1 - confidence_level) / 2
    is_normal = degrees_of_freedom is None or (isinstance(degrees_of_freedom, float) and degrees_of_freedom == np.inf)
    return -NormalDist().inv_cdf(tail) if is_normal else student(tail, degrees_of_freedom)


def wald(value: Floats, variance: Floats, z: Numbers) -> Ends:
    """Returns the textbook interval."""
    reach = z * np.sqrt(variance)
    return value - reach, value + reach


def wilson_limit(rate: Numbers, size: Numbers, z: Numbers) -> Floats:
    """Returns an end of the score interval of a rate out of `size` rows (Wilson, 1927), the lower if `z < 0`."""
    added = z * z / size
    limit: Floats = (rate + added / 2 + z * np.sqrt((rate * (1 - rate) + added / 4) / size)) / (1 + added)
    return np.minimum(np.maximum(limit, 0), 1)


def percentile(replicates: Floats, value: Floats, z: Numbers) -> Ends:
    """Returns the bias-corrected percentile interval (Efron, 1981) of each column of replicates. It holds `value`."""
    from scipy.special import ndtr, ndtri

    replicates = np.where(np.isnan(replicates), value, replicates)
    last = len(replicates) - 1
    below = ((replicates < value - ROUNDING).sum(axis=0) + (replicates <= value + ROUNDING).sum(axis=0)) / 2
    bias = ndtri((below + 0.5) / (last + 2))
    places = np.nan_to_num(ndtr(2 * bias + np.multiply.outer([-1, 1], z + 0 * value))) * last
    low, high = np.take_along_axis(np.sort(replicates, axis=0), places.round().astype(np.int64), axis=0)
    return np.minimum(low, value), np.maximum(high, value)
