"""Measures that choose a point on the ROC curve: recall at a fixed FPR, the KS distance and the equal error rate.

None has a derivative in a finite sample. Each one's influence is that of its large-sample approximation, a weighted sum
of the two rates at the chosen threshold, in which the slope of the curve stands for the movement of that threshold.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints, Numbers
from rocsolid.caching import cached_property
from rocsolid.counting.keys import FIRST_KEY
from rocsolid.counting.tally import OfBlock, Tally
from rocsolid.inputs.sample import Sample
from rocsolid.measures.curves import peak
from rocsolid.measures.fit import Fit, class_weights, ratio
from rocsolid.measures.steps import Step, step_past, step_past_fpr
from rocsolid.measures.thresholds import squares_around

# The slope of the curve is that of a chord over this many standard errors to each side.
_CHORD = 1.5
# A threshold that leaves this share of its limit unused is well short of it.
_WELL_SHORT = 0.1
_SIDES = np.array([[-1.0], [1.0]])


class Threshold(NamedTuple):
    """For each group, a point on its ROC curve: it flags the entries before a key, and a part of the one at it."""

    key: Ints
    part: Floats
    rates: Floats
    """For each class, the share that is flagged."""


def _sides(keys: Ints, groups: Numbers, thresholds: Ints) -> Ints:
    """Three times the group of each key, plus 0, 1 or 2 for lying before, at or after that group's threshold."""
    own = thresholds[groups]
    return np.asarray(3 * groups + ((keys >= own).view(np.uint8) + (keys > own)))


class AtThreshold(Fit):
    """A measure that moves as a weighted sum of the two rates at a threshold does."""

    def __init__(self, tally: Tally, value: Floats, threshold: Threshold) -> None:
        self.tally, self.value, self.threshold = tally, value, threshold

    @cached_property
    def factors(self) -> Floats:
        """For each group, the weights of the FPR and of the recall in that sum."""
        raise NotImplementedError

    @cached_property
    def _rate_slopes(self) -> Floats:
        """For each group, side of its key (before, at, after) and class, the derivative of that class's rate."""
        _, part, rates = self.threshold
        flagged = np.column_stack([np.ones(len(part)), part, np.zeros(len(part))])
        return ratio(flagged[:, :, None] - rates[:, None], self.tally.totals[:, None])

    @cached_property
    def rate_spread(self) -> Floats:
        """`spread`, of each class's own rate."""
        return np.asarray((squares_around(self.tally, self.threshold.key) * self._rate_slopes**2).sum(axis=1))

    @cached_property
    def spread(self) -> Floats:
        """For each group and class, the sum of `psi ** 2` over its rows."""
        return self.rate_spread * self.factors**2

    @cached_property
    def _slopes(self) -> Floats:
        return self._rate_slopes * self.factors[:, None]

    def slopes(self, factor: Numbers = 1.0) -> OfBlock:
        """As `Fit.slopes`. An entry's depend only on its side of the threshold."""
        table = (self._slopes * np.reshape(factor, (-1, 1, 1))).reshape(-1, 2)
        keys, groups = self.threshold.key, self.tally.pieces.group
        return lambda block: table.take(_sides(block.keys, block.for_each_entry(groups), keys), axis=0)

    def slopes_by_row(self, sample: Sample, groups: Ints | None) -> Floats:
        """Those of the rows that were counted, without the sort that would find their places."""
        sides = _sides(self.tally.order.keys(sample.scores), 0 if groups is None else groups, self.threshold.key)
        return np.asarray(self._slopes.take(2 * sides + sample.is_positive))


def effective_sizes(tally: Tally) -> Floats:
    """For each group and class, how many rows of equal weight would be as informative (Kish, 1965)."""
    return ratio(tally.totals**2, tally.squares)


def _reach(rate: Numbers, size: Numbers) -> Floats:
    """How far a chord goes to each side of a rate from this many rows."""
    return _CHORD * np.sqrt(ratio(rate * (1 - rate), size)) + ratio(1.0, size)


def recall_within(tally: Tally, max_fpr: Numbers) -> Floats:
    """The recall of the last threshold whose FPR is at most `max_fpr`, whose last axis is the group."""
    return ratio(step_past_fpr(tally, max_fpr).start[..., POSITIVE], tally.totals[:, POSITIVE])


class RecallAtFpr(AtThreshold):
    """The most recall of any threshold whose FPR is at most `max_fpr`. It splits no tie."""

    def __init__(self, tally: Tally, max_fpr: float) -> None:
        key, start, end = step_past_fpr(tally, max_fpr)
        rates, flags_all, self._max_fpr = ratio(start, tally.totals), (start == end).all(axis=1), max_fpr
        value = np.where(tally.totals[:, NEGATIVE] > 0, rates[:, POSITIVE], np.nan)
        super().__init__(tally, value, Threshold(key, 1.0 * flags_all, rates))

    @cached_property
    def factors(self) -> Floats:
        """More false positives move the threshold up, which costs recall by the slope of the curve."""
        reach = _reach(self._max_fpr, effective_sizes(self.tally)[:, NEGATIVE])
        ends = np.clip(self._max_fpr + _SIDES * reach, 0, 1)
        low, high = recall_within(self.tally, ends)
        return np.column_stack([-ratio(high - low, ends[1] - ends[0]), np.ones(len(low))])


def held_by_ties(tally: Tally, max_fpr: float) -> Iterator[str]:
    """A remark where a tie that holds positives keeps the threshold well short of the FPR allowed."""
    _, start, end = step_past_fpr(tally, max_fpr)
    reached, tied = ratio(start, tally.totals)[:, NEGATIVE], end - start
    has_room = max_fpr - reached >= np.maximum(_WELL_SHORT * max_fpr, ratio(1.0, effective_sizes(tally)[:, NEGATIVE]))
    if (is_held := has_room & (tied > 0).all(axis=1)).any():
        where = "" if tally.n_groups == 1 else f" on average in {is_held.sum():,} of {tally.n_groups:,} segments"
        yield (
            f"A tie cannot be split, and holds the FPR to {reached[is_held].mean():.3g}{where}, where {max_fpr:g} is "
            "allowed. That costs recall against a model whose scores are finer."
        )


def youden(tp: Numbers, fp: Numbers, positives: Numbers, negatives: Numbers) -> Numbers:
    """`tpr - fpr`, over one denominator so that equal values come out equal."""
    return ratio(tp * negatives - fp * positives, positives * negatives)


class LargestGap(AtThreshold):
    """The largest `tpr - fpr`: the one-sided Kolmogorov-Smirnov distance between the classes."""

    def __init__(self, tally: Tally) -> None:
        tp, fp, key = peak(tally, youden, *class_weights(tally))
        rates = ratio(np.column_stack([fp, tp]), tally.totals)
        best = Threshold(np.where(tp > 0, key, FIRST_KEY), np.sign(tp), rates)
        super().__init__(tally, youden(tp, fp, *class_weights(tally)), best)

    @cached_property
    def factors(self) -> Floats:
        """At a peak, a small move of the threshold changes nothing."""
        return np.tile([-1.0, 1.0], (self.tally.n_groups, 1))


def _where_rates_add_up_to(tally: Tally, total: Numbers) -> tuple[Threshold, Step]:
    """The last point at which `tpr + fpr` is `total`, with ties as straight lines, and the step that it lies on."""
    positives, negatives = class_weights(tally)
    line = (negatives, positives, total * positives * negatives)
    step = step_past(tally, *line)
    part = step.part_below(*line)
    return Threshold(step.key, part, ratio(step.at(part), tally.totals)), step


class EqualErrors(AtThreshold):
    """The error rate where the ROC curve crosses `fpr = fnr`."""

    def __init__(self, tally: Tally) -> None:
        point, self._step = _where_rates_add_up_to(tally, 1.0)
        fpr, tpr = point.rates.T
        super().__init__(tally, np.where(np.isnan(tpr), np.nan, fpr), point)

    @cached_property
    def _reach(self) -> Floats:
        return np.asarray(_reach(self.value[:, None], effective_sizes(self.tally)).sum(axis=1))

    @cached_property
    def _chord(self) -> Floats:
        """The rates at its two ends."""
        return _where_rates_add_up_to(self.tally, np.clip(1 + _SIDES * self._reach, 0, 2))[0].rates

    @cached_property
    def factors(self) -> Floats:
        """Each rate counts as far as the curve runs along the other's axis."""
        # On a long tie the slope is known, and a chord would run on around the tie's corner.
        tie = ratio(self._step.end - self._step.start, self.tally.totals)
        is_long = tie.all(axis=1) & (tie.sum(axis=1) > self._reach)
        run, rise = np.where(is_long[:, None], tie, self._chord[1] - self._chord[0]).T
        return ratio(np.column_stack([rise, -run]), (rise + run)[:, None])

    @property
    def bulge(self) -> Floats:
        """How much more error the middle of the chord has than the curve: much at a corner, and none on a line."""
        fpr, tpr = self._chord.mean(axis=0).T
        return np.asarray(np.maximum((fpr + 1 - tpr) / 2 - self.value, 0))
