"""The test and the interval of a difference between two models. Each formula is elementwise, and knows no metric.

Both come from one score statistic, `x / sqrt(variance + growth * x)` at a distance `x` from the estimate, so they
agree. With no growth it is the textbook statistic. The growth stands for the rows that a small sample has not shown.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Flags, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import intervals
from rocsolid.inference.estimates import Estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.variance import Clusters, effective_sizes
from rocsolid.measures.fit import ratio
from rocsolid.measures.rounding import ROUNDING

ANCHOR = IntervalOptions(0.95)
"""The models' own intervals from which the growth is read, so that no p-value depends on the level asked for."""

# The next three are set by the simulation in benchmarks/comparison.py.
# The correlation of two models is that of the sample with this many more units that are unrelated.
_UNSEEN = 2.0
# Two models that agree are lucky in the same samples, which takes this share off the lopsidedness of their difference.
_SHARED_LUCK = 0.75
# A small sample flatters the weaker model's average precision more: by this times the gap over the units.
_UNDERSTATED = 4.0


class Support(NamedTuple):
    """How much independent evidence an estimate rests on, in its rarer class."""

    units: Floats
    degrees_of_freedom: Floats

    @classmethod
    def of(cls, ranking: Ranking) -> "Support":
        """That of each group of a ranking."""
        of_rows, of_clusters = (effective_sizes(ranking, found).min(axis=1) for found in (None, Clusters.of(ranking)))
        return cls.between(of_rows, of_clusters)

    @classmethod
    def between(cls, rows: Floats, clusters: Floats, most_freedom: float = np.inf) -> "Support":
        """That of so many effective rows. A cluster gives one degree of freedom, and is worth the root of its rows."""
        return cls(np.sqrt(rows * clusters), np.fmax(np.minimum(clusters - 1, most_freedom), 1))


class Anchor(NamedTuple):
    """One side of a difference: how far below and above its estimate the truth may lie, at the level of `ANCHOR`."""

    below: Floats
    above: Floats
    standard_error: Floats
    units: Floats
    degrees_of_freedom: Floats

    @classmethod
    def of(cls, own: Estimate | Estimates, support: Support) -> "Anchor":
        """That of a model's own interval, or of one in each group."""
        figures = (own.value, own.low, own.high, own.standard_error)
        value, low, high, error = (np.array(figure, np.float64, ndmin=1) for figure in figures)
        return cls(value - low, high - value, error, *support)

    @classmethod
    def side_by_side(cls, anchors: Sequence["Anchor"]) -> "Anchor":
        """Several anchors as one, with an element for each."""
        return cls(*map(np.concatenate, zip(*anchors, strict=True)))


class Differences(NamedTuple):
    """Candidates less their baseline, with NaN for what cannot be estimated."""

    value: Floats
    variance: Floats
    degrees_of_freedom: Numbers = np.inf
    growth_below: Numbers = 0.0
    growth_above: Numbers = 0.0
    error_bound: Numbers = 0.0

    @classmethod
    def textbook(cls, value: Floats, variance: Floats, error_bound: Numbers = 0.0) -> "Differences":
        """Normal differences of a known variance (DeLong, DeLong and Clarke-Pearson, 1988)."""
        # Two equal rankings may have been summed in different blocks.
        value, variance = np.where(abs(value) < ROUNDING, 0, value), np.where(variance < ROUNDING**2, 0, variance)
        return cls(value, variance, np.full(len(value), np.inf), error_bound=error_bound + np.zeros(len(value)))

    def guarded(self, baseline: Anchor, candidate: Anchor, bias: float, *, paired: bool) -> "Differences":
        """These differences with the growth and the degrees of freedom that a small sample calls for.

        At the level of `ANCHOR` each end is the farther of Student's and of one that squares and adds the models' own
        intervals (after Zou and Donner, 2008), which are lopsided near 1 and have a width even for a perfect sample.
        It also allows for the two models' biases differing by `bias / sqrt(units)` standard errors.
        """
        units = np.minimum(baseline.units, candidate.units)
        degrees_of_freedom = np.minimum(baseline.degrees_of_freedom, candidate.degrees_of_freedom)
        quantile = intervals.quantile(ANCHOR.confidence_level, degrees_of_freedom)
        seen = self._correlation(baseline, candidate) if paired else 0.0
        trusted = seen * (1 - _UNSEEN / (units + _UNSEEN))

        flattery = bias * np.sqrt(ratio(self.variance, units))

        def growth(a: Floats, b: Floats, side: int) -> Floats:
            added = (1 - _SHARED_LUCK * seen**2) * (a - b) ** 2 + 2 * (1 - trusted) * a * b
            reach = np.sqrt(np.maximum(np.maximum(added, (a - b) ** 2), quantile**2 * self.variance))
            reach += flattery + np.maximum(side * self.value, 0) * ratio(_UNDERSTATED, units)
            return np.where(reach == 0, 0, ratio(np.maximum((reach / quantile) ** 2 - self.variance, 0), reach))

        return self._replace(
            degrees_of_freedom=degrees_of_freedom,
            growth_below=growth(candidate.below, baseline.above, -1),
            growth_above=growth(candidate.above, baseline.below, 1),
        )

    def _correlation(self, baseline: Anchor, candidate: Anchor) -> Floats:
        a, b = baseline.standard_error, candidate.standard_error
        has_spread = np.minimum(a, b) > ROUNDING
        return np.where(has_spread, np.clip(ratio(a * a + b * b - self.variance, 2 * a * b), -1, 1), 0)

    def where(self, chosen: Numbers, other: "Differences") -> "Differences":
        """These differences where `chosen`, and elsewhere the others."""
        return Differences(*(np.where(chosen, own, theirs) for own, theirs in zip(self, other, strict=True)))

    @classmethod
    def of_chosen(cls, parts: Sequence["Differences"], chosen: Flags) -> "Differences":
        """The chosen elements of each part, one part after the other. `chosen` has a row for each part."""
        fields = zip(*parts, strict=True)
        return cls(*(np.stack([np.broadcast_to(part, chosen.shape[1]) for part in field])[chosen] for field in fields))

    @property
    def excess(self) -> Floats:
        """As much of each difference as binning cannot explain."""
        excess: Floats = np.sign(self.value) * np.maximum(abs(self.value) - self.error_bound, 0)
        return excess

    @property
    def growth_to_zero(self) -> Floats:
        """What the variance gains between the estimate and a difference of 0."""
        gain: Floats = np.where(self.value > 0, self.growth_below, self.growth_above) * abs(self.excess)
        return gain

    def statistic(self) -> Floats:
        """How many of its own standard deviations a difference of 0 lies from the estimate."""
        return ratio(abs(self.excess), np.sqrt(self.variance + self.growth_to_zero))

    def pvalue(self) -> Floats:
        """Two-sided, of no difference."""
        from scipy.special import stdtr

        return np.where(self.excess == 0, 1.0, 2 * stdtr(self.degrees_of_freedom, -self.statistic()))

    def ends(self, tail_below: Numbers, tail_above: Numbers) -> tuple[Floats, Floats]:
        """The interval that may miss with these chances on its two sides."""

        def reach(tail: Numbers, growth: Numbers) -> Floats:
            square = intervals.student(tail, self.degrees_of_freedom) ** 2
            half = square * growth / 2
            distance: Floats = half + np.sqrt(half * half + square * self.variance) + self.error_bound
            return distance

        return self.value - reach(tail_below, self.growth_below), self.value + reach(tail_above, self.growth_above)
