"""The test and the interval of a difference between two models. Each formula is elementwise, and knows no metric.

The default combines the two models' own intervals by the formula of Zou and Donner (2008), in two ways. The *near*
reach decides whether the models differ, and gives the p-value. A sample that lacks the rare rows shows too small a gap,
so the ends otherwise take the *far* reach, which allows for a whole such row. docs/methods.md has the steps.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import SIDES, Flags, Floats, Ints, Numbers
from rocsolid.inference import intervals
from rocsolid.inference.beta import Tails
from rocsolid.measures.fit import ratio
from rocsolid.measures.rounding import ROUNDING
from rocsolid.runtime.caching import cached_property

# The search for a statistic doubles it at most so many times, and then narrows it down in at most so many steps.
_MOST_DOUBLINGS, _MOST_STEPS = 20, 60
# This statistic stands for a difference that no interval would miss. Its p-value is 0 in floating point.
_BEYOND_DOUBT = 40.0
# An end leaves the far reach by this power, so only just before it meets 0. A straight line would let a slightly worse
# model pass a narrow margin too often.
_HANDOVER = 8


class Side(NamedTuple):
    """One model's side of some differences, with an element for each."""

    tails: Tails
    variance: Floats
    """The variance that the textbook test takes."""

    @classmethod
    def joined(cls, parts: Sequence["Side"]) -> "Side":
        """Returns several sides as one."""
        return cls(Tails.joined([part.tails for part in parts]), np.concatenate([part.variance for part in parts]))

    def take(self, chosen: Flags | Ints) -> "Side":
        """Returns some of the elements."""
        return Side(self.tails.take(chosen), self.variance[chosen])


class Pair(NamedTuple):
    """The two models of each of some differences."""

    baseline: Side
    candidate: Side
    variance: Floats
    """The variance of the difference."""
    paired: bool

    def take(self, chosen: Flags | Ints) -> "Pair":
        """Returns some of the pairs."""
        return Pair(self.baseline.take(chosen), self.candidate.take(chosen), self.variance[chosen], self.paired)

    def reach(self, z: Floats, *, near: bool) -> Floats:
        """Returns how far the difference may lie below and above its estimate, given a quantile for each end."""
        # A difference that shows no variation at all rests on the whole row alone.
        is_halved, found = near & self.paired & (self.variance > 0), []
        # The lower end takes the candidate's lower end and the baseline's upper one.
        for (tails, variance), ends in ((self.candidate, slice(None)), (self.baseline, slice(None, None, -1))):
            # Each model's threshold drifts in a way of its own, as far as the models differ.
            unseen = np.minimum((tails.drift * tails.scale) ** 2, self.variance)
            unseen = (unseen + ~is_halved * tails.pulls[1] * tails.scale**2)[ends]
            # Two models on the same rows are flattered alike.
            own = tails.with_half_a_row(is_halved)._replace(optimism=0.0) if self.paired else tails
            found.append((own.reach(z[ends])[ends], np.sqrt(variance + unseen), unseen))
        (a, error_a, unseen_a), (b, error_b, unseen_b) = found
        # This is twice 1 less the correlation, in a form that loses no small difference to rounding.
        apart = (self.variance + unseen_a + unseen_b - (error_a - error_b) ** 2) / (error_a * error_b)
        apart = np.where(self.paired & (np.minimum(error_a, error_b) > ROUNDING), np.clip(apart, 0, 4), 2)
        return np.where(a + b == np.inf, np.inf, np.sqrt((a - b) ** 2 + apart * a * b))


def _first_root(excess_at: Callable[[Floats, Ints], Floats], size: int) -> Floats:
    """Finds where each of some rising functions first reaches 0, by doubling and then by the Illinois method.

    `excess_at` takes arguments from 0 up, and the numbers of the functions that they are for.
    """
    everyone, low, high = np.arange(size), np.zeros(size), np.zeros(size)
    at_low, at_high = np.zeros(size), excess_at(high, everyone)
    for doubling in range(_MOST_DOUBLINGS):
        if not len(own := np.flatnonzero(at_high < 0)):
            break
        low[own], at_low[own], high[own] = high[own], at_high[own], 2.0**doubling
        at_high[own] = excess_at(high[own], own)
    high[at_high < 0], own = _BEYOND_DOUBT, np.flatnonzero((at_low < 0) & (at_high > 0))
    for _ in range(_MOST_STEPS):
        if not len(own):
            break
        share = at_high[own] / (at_high[own] - at_low[own])
        step = (low[own] - high[own]) * np.where((share > 0) & (share < 1), share, 0.5)
        found = excess_at(high[own] + step, own)
        has_passed = found * at_high[own] < 0
        low[own], at_low[own] = np.where(has_passed, [high[own], at_high[own]], [low[own], at_low[own] / 2])
        high[own], at_high[own] = high[own] + step, found
        own = own[(abs(step) > 1e-11 * high[own]) & (found != 0)]
    return high


@dataclass(frozen=True)
class Differences:
    """Candidates less their baseline, with NaN for what cannot be estimated."""

    value: Floats
    variance: Floats
    error_bound: Numbers = 0.0
    degrees_of_freedom: Numbers = np.inf
    models: Pair | None = None
    """What the default interval is made from, unless all differences take the textbook's."""
    is_textbook: Numbers = True

    @classmethod
    def textbook(cls, value: Floats, variance: Floats, error_bound: Numbers = 0.0) -> "Differences":
        """Returns normal differences of a known variance (DeLong, DeLong and Clarke-Pearson, 1988)."""
        # Two equal rankings may have been summed in different blocks.
        value, variance = np.where(abs(value) < ROUNDING, 0, value), np.where(variance < ROUNDING**2, 0, variance)
        return cls(value, variance, error_bound + np.zeros(len(value)), np.full(len(value), np.inf))

    def by_default(self, baseline: Side, candidate: Side, *, paired: bool, keeps: Numbers = False) -> "Differences":
        """Returns these differences with the default interval, but for those that it `keeps` as they are."""
        freedom = np.minimum(baseline.tails.degrees_of_freedom, candidate.tails.degrees_of_freedom)
        freedom = np.where(keeps, self.degrees_of_freedom, freedom)
        models = Pair(baseline, candidate, self.variance, paired)
        return replace(self, degrees_of_freedom=freedom, models=models, is_textbook=keeps)

    @property
    def excess(self) -> Floats:
        """As much of each difference as binning cannot explain."""
        excess: Floats = np.sign(self.value) * np.maximum(abs(self.value) - self.error_bound, 0)
        return excess

    @cached_property
    def statistic(self) -> Floats:
        """The quantile at which each interval would just reach a difference of 0."""
        distance, models = abs(self.excess), self.models
        found = ratio(distance, np.sqrt(self.variance))
        if models is None:
            return found
        tested = np.flatnonzero((distance > 0) & np.isfinite(self.variance) & ~np.asarray(self.is_textbook))

        def excess_at(z: Floats, own: Ints) -> Floats:
            below, above = models.take(at := tested[own]).reach(np.array([z, z]), near=True)
            return np.asarray(np.where(self.value[at] > 0, below, above) - distance[at])

        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            found[tested] = _first_root(excess_at, len(tested))
        return found

    @property
    def unseen_variance(self) -> Floats:
        """What the variance would have to gain for the textbook test to give the same statistic."""
        implied = (self.excess / np.maximum(self.statistic, 1e-6)) ** 2
        return np.where(self.is_textbook | (self.excess == 0), 0, np.maximum(implied - self.variance, 0))

    def pvalue(self) -> Floats:
        """Returns the two-sided p-value of no difference."""
        return np.where(self.excess == 0, 1.0, 2 * intervals.tail_of(self.statistic, self.degrees_of_freedom))

    def ends(self, tail_below: Numbers, tail_above: Numbers) -> tuple[Floats, Floats]:
        """Returns the interval that may miss with these chances on its two sides."""
        quantiles = [intervals.student(tail, self.degrees_of_freedom) for tail in (tail_below, tail_above)]
        z = np.array(np.broadcast_arrays(*quantiles, self.value)[:2])
        reach = z * np.sqrt(self.variance)
        if self.models is not None:
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                near, lead = self.models.reach(z, near=True), -SIDES * self.value - self.error_bound
                far = np.maximum(self.models.reach(z, near=False), near)
                # An end that passes 0 goes over from the near reach to the far one. One that does not stays short of 0.
                passing = np.where(lead > 0, far - (far - near) * (lead / near) ** _HANDOVER, far)
                default = np.where(
                    lead > near, np.minimum(far, (lead + near) / 2), np.where(far < np.inf, passing, far)
                )
            reach = np.where(self.is_textbook | np.isnan(reach), reach, default)
        low, high = self.value + SIDES * (reach + self.error_bound)
        return low, high

    @classmethod
    def of_chosen(cls, parts: Sequence["Differences"], chosen: Flags) -> "Differences":
        """Returns the chosen elements of some default differences, one part after the other."""
        pairs = [part.models.take(own) for part, own in zip(parts, chosen, strict=True) if part.models is not None]
        values, variances = (
            np.array([getattr(part, name) for part in parts])[chosen] for name in ("value", "variance")
        )
        baseline, candidate = (
            Side.joined([pair.baseline for pair in pairs]),
            Side.joined([pair.candidate for pair in pairs]),
        )
        return cls.textbook(values, variances).by_default(baseline, candidate, paired=pairs[0].paired)
