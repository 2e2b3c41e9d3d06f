"""The level of a metric over some periods, and how many standard errors one level is worse than another."""

import math
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.measures.metric import Metric


class Level(NamedTuple):
    """A weighted mean of a metric, and the size of a plain sample that would be as precise.

    That sample is binomial for a metric with two bounds, Poisson for one with one bound, and normal for one with none.
    """

    metric: Metric
    value: Floats
    size: Floats
    weight: Floats
    """The sum of the periods' weights, which grows with their rows."""
    bias: Floats
    """How far a biased metric may be off in periods of this size, as a multiple of the root of `unit_variance`."""
    n_periods: Floats
    """The number of periods of equal weight that the mean is worth."""

    @property
    def variance(self) -> Floats:
        """The variance of `value`."""
        return unit_variance(self.metric, self.value) / self.size

    @property
    def _counts(self) -> list[Floats]:
        """The plain sample's count of each outcome plus one half, so that a perfect sample has a finite logit."""
        return [self.size * distance + 0.5 for distance in distances(self.metric, self.value)]

    @property
    def logit(self) -> Floats:
        """The value on a scale without bounds: its logit, its logarithm if it has one bound, and itself if none."""
        counts = self._counts
        return np.log(counts[0] / (counts[1] if len(counts) == 2 else self.size)) if counts else self.value

    @property
    def logit_variance(self) -> Floats:
        """The variance of `logit`."""
        return np.asarray(sum(1 / count for count in self._counts or [self.size]))

    @property
    def per_logit(self) -> Floats:
        """The derivative of the value in its logit."""
        return unit_variance(self.metric, self.value) / unit_of(self.metric)

    def at(self, index: Any) -> "Level":
        """Returns some of an array of levels."""
        return Level(self.metric, *(np.asarray(field)[index] for field in self[1:]))

    def worsened(self, loss: Numbers) -> "Level":
        """Returns this level with a value that is worse by so much, as far as the metric's range allows."""
        return self._replace(value=np.clip(self.value - self.metric.sign * loss, self.metric.least, self.metric.most))

    def loss_against(self, reference: "Level") -> Floats:
        """Returns by how much this level is worse than another. It is negative if this one is better."""
        return self.metric.sign * (reference.value - self.value)


def unit_of(metric: Metric) -> float:
    """Returns the width of a metric's range, or 1 if that is unbounded."""
    return metric.width if math.isfinite(metric.width) else 1.0


def distances(metric: Metric, value: Floats) -> list[Floats]:
    """Returns how far a value lies from each bound that its metric has, in units of `unit_of`."""
    return [abs(value - bound) / unit_of(metric) for bound in (metric.least, metric.most) if math.isfinite(bound)]


def unit_variance(metric: Metric, value: Floats) -> Floats:
    """Returns the variance of a level of size 1, which for a share `p` is `p * (1 - p)`."""
    return np.asarray(unit_of(metric) ** 2 * np.prod(distances(metric, value), axis=0))


def _with_benefit_of_doubt(level: Level, reference: Level) -> Level:
    """Returns a level without what small samples of a biased metric could have made it seem.

    Periods of like size have a like bias, so only the gap that unlike sizes could explain is taken off. A threshold
    that is chosen on few rows can also hide its noise, so row for row the level is no more precise than the reference.
    """
    midway = unit_variance(level.metric, (level.value + reference.value) / 2)
    allowance = abs(level.bias - reference.bias) * np.sqrt(midway)
    return level._replace(
        value=level.value + np.clip(reference.value - level.value, -allowance, allowance),
        size=np.minimum(level.size, reference.size * level.weight / reference.weight),
    )


def shortfall(level: Level, reference: Level) -> Floats:
    """Returns by how many standard errors a level is worse than the reference: the signed root of their deviance.

    Unlike a difference over its standard error, this follows the skew of a value near its bound far into the tail.
    """
    from scipy.special import rel_entr

    metric, loss = level.metric, level.loss_against(reference)
    level = level if metric.is_unbiased else _with_benefit_of_doubt(level, reference)
    pooled = (level.value * level.size + reference.value * reference.size) / (level.size + reference.size)
    of_pooled, deviance = distances(metric, pooled), np.zeros_like(pooled)
    for side in (level, reference):
        terms = map(rel_entr, distances(metric, side.value), of_pooled)
        deviance += side.size * (2 * sum(terms) if of_pooled else (side.value - pooled) ** 2)
    return np.asarray(np.sign(loss) * np.sqrt(np.maximum(deviance, 0)))
