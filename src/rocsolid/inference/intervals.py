"""Interval formulas for shares between 0 and 1. Each is elementwise, with a value for each group."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.measures.rounding import ROUNDING

FEW = 10
"""Large-sample reasoning falls short below about this many errors, clusters, or rows in a range."""

# The ways in which `recall_profile` shares a deviation between the classes. They come within 1% of the best one.
_ANGLES = np.radians([7.5, 22.5, 37.5, 52.5, 67.5, 82.5])


def student(tail: Numbers, degrees_of_freedom: Numbers) -> Floats:
    """The value that Student's distribution exceeds with this chance."""
    from scipy.special import stdtrit

    if np.ndim(tail):
        return -np.asarray(stdtrit(degrees_of_freedom, tail), np.float64)
    # Millions of groups share a few values, and each takes microseconds.
    distinct, which = np.unique(degrees_of_freedom, return_inverse=True)
    return -np.asarray(stdtrit(distinct, tail)[which], np.float64)


def quantile(confidence_level: float, degrees_of_freedom: Floats | None = None) -> Numbers:
    """The multiple of a standard error that a two-sided interval takes: normal, or Student's."""
    tail = (1 - confidence_level) / 2
    return -NormalDist().inv_cdf(tail) if degrees_of_freedom is None else student(tail, degrees_of_freedom)


def wald(value: Floats, variance: Floats, z: Numbers) -> tuple[Floats, Floats]:
    """The textbook interval, clipped to [0, 1]."""
    reach = z * np.sqrt(variance)
    return np.maximum(value - reach, 0), np.minimum(value + reach, 1)


def wilson(rate: Numbers, size: Numbers, z: Numbers) -> tuple[Floats, Floats]:
    """The score interval of a rate out of `size` rows (Wilson, 1927)."""
    pull = z * z / size
    centre, reach = rate + pull / 2, np.sqrt(pull * (rate * (1 - rate) + pull / 4))
    return np.clip((centre - reach) / (1 + pull), 0, rate), np.clip((centre + reach) / (1 + pull), rate, 1)


def _skew(z: Numbers) -> Numbers:
    """The rows by which skewness moves a quantile of a rare count: the Cornish-Fisher term."""
    return np.maximum(z * z - 1, 0) / 6


def most_unseen(z: Numbers) -> Numbers:
    """The most rows to expect where none was seen: `-log` of the tail at `z` (Wilson and Hilferty, 1931)."""
    return (8 / 9 + z / 3) ** 3


def skewed_wilson(rate: Numbers, size: Numbers, z: Numbers) -> tuple[Floats, Floats]:
    """Wilson's interval, with the end nearer to 0 or 1 moved out for skewness. Left as it is, that end misses often."""
    moved = np.clip(rate + _skew(z) * (2 * rate - 1) / size, 0, 1)
    return wilson(np.minimum(rate, moved), size, z)[0], wilson(np.maximum(rate, moved), size, z)[1]


def implied_size(share: Numbers, variance: Numbers, size: Numbers, model_size: Numbers, doubt: Numbers) -> Floats:
    """The rows out of which a plain rate would vary as this share does: `share * (1 - share) / variance`.

    With few errors among `size` rows that ratio is noise, and with none it is 0 / 0. So `doubt` errors are added that
    vary as a rate out of `model_size` rows does.
    """
    added = doubt / size
    implied: Floats = (share * (1 - share) + added) / (variance + added / model_size)
    return implied


def recall_profile(
    recall_at: Callable[[Floats], Floats], fpr: Numbers, sizes: Floats, z: Numbers, first_step: Numbers = 0.0
) -> tuple[Floats, Floats]:
    """The interval of the recall at a fixed FPR, given the sample's curve. It needs no slope, so ties do no harm.

    The true threshold has some other FPR in the sample, and some other recall than its true one. This is the range of
    recalls for which the two deviations together stay within `z`. `recall_at` takes FPRs stacked on two first axes.
    `first_step` is the least recall above 0 that a threshold can give.
    """
    negatives, positives = sizes[:, NEGATIVE], sizes[:, POSITIVE]
    of_negatives, of_positives = (turn(_ANGLES)[:, None] * z for turn in (np.cos, np.sin))
    centre = fpr + _skew(of_negatives) * (1 - 2 * fpr) / negatives
    reach = of_negatives * np.sqrt(fpr * (1 - fpr) / negatives)
    least, most = recall_at(np.stack([np.clip(centre - reach, 0, fpr), np.clip(centre + reach, fpr, 1)]))
    # The first negative may lie as far out as this FPR. Short of it the sample says nothing, and the bound falls to 0
    # along a parabola.
    first_negative = np.minimum(most_unseen(of_negatives) / negatives, 1)
    kept = np.minimum(fpr / first_negative, 1) ** 2
    low = skewed_wilson(least, positives, of_positives)[0] * kept * (least * kept >= first_step)
    return low.min(axis=0), skewed_wilson(most, positives, of_positives)[1].max(axis=0)


def percentile(replicates: Floats, value: Floats, z: Numbers) -> tuple[Floats, Floats]:
    """The bias-corrected percentile interval (Efron, 1981) of each column of replicates. It always holds `value`."""
    from scipy.special import ndtr, ndtri

    last = len(replicates) - 1
    below = ((replicates < value - ROUNDING).sum(axis=0) + (replicates <= value + ROUNDING).sum(axis=0)) / 2
    bias = ndtri((below + 0.5) / (last + 2))
    places = np.nan_to_num(ndtr(2 * bias + np.multiply.outer([-1, 1], z + 0 * value))) * last
    low, high = np.take_along_axis(np.sort(replicates, axis=0), places.round().astype(np.int64), axis=0)
    return np.minimum(low, value), np.maximum(high, value)


def score_interval(value: Floats, variance_at: Callable[[Floats], Floats], z: Numbers) -> tuple[Floats, Floats]:
    """Every share from which `value` lies within `z` of that share's own standard deviations."""
    inside, outside = np.stack([value, value]), np.stack([np.zeros_like(value), np.ones_like(value)])
    for _ in range(45):
        middle = (inside + outside) / 2
        is_inside = (middle - value) ** 2 <= z * z * variance_at(middle)
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return inside[0], inside[1]
