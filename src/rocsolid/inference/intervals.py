"""Interval formulas for shares between 0 and 1. Each is elementwise, with a value for each group."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from rocsolid.arrays import Floats, Numbers


def quantile(confidence_level: float, degrees_of_freedom: Floats | None = None) -> Numbers:
    """The multiple of a standard error that a two-sided interval takes: normal, or Student's."""
    if degrees_of_freedom is None:
        return -NormalDist().inv_cdf((1 - confidence_level) / 2)
    from scipy.special import stdtrit

    return -stdtrit(degrees_of_freedom, (1 - confidence_level) / 2)


def wald(value: Floats, variance: Floats, z: Numbers) -> tuple[Floats, Floats]:
    """The textbook interval, clipped to [0, 1]."""
    reach = z * np.sqrt(variance)
    return np.maximum(value - reach, 0), np.minimum(value + reach, 1)


def wilson(rate: Numbers, size: Numbers, z: Numbers) -> tuple[Floats, Floats]:
    """The score interval of a rate out of `size` rows (Wilson, 1927)."""
    pull = z * z / size
    centre, reach = rate + pull / 2, np.sqrt(pull * (rate * (1 - rate) + pull / 4))
    return np.clip((centre - reach) / (1 + pull), 0, rate), np.clip((centre + reach) / (1 + pull), rate, 1)


def score_interval(value: Floats, variance_at: Callable[[Floats], Floats], z: Numbers) -> tuple[Floats, Floats]:
    """Every share from which `value` lies within `z` of that share's own standard deviations."""
    inside, outside = np.stack([value, value]), np.stack([np.zeros_like(value), np.ones_like(value)])
    for _ in range(45):
        middle = (inside + outside) / 2
        is_inside = (middle - value) ** 2 <= z * z * variance_at(middle)
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return inside[0], inside[1]


def newcombe_variance(area: Floats, positives: Floats, negatives: Floats) -> Floats:
    """The variance that an AUC has, by Newcombe's (2006) model, if this is the true area."""
    pairs_sharing_a_row = ((positives + negatives) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
    return area * (1 - area) * (1 + pairs_sharing_a_row) / (positives * negatives)
