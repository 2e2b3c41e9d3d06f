"""Measures that choose a point on the ROC curve: recall at a fixed FPR, the KS distance and the equal error rate.

None has a derivative in a finite sample. Each one's influence is that of its large-sample approximation, a weighted sum
of the two rates at the chosen threshold, in which the slope of the curve stands for the movement of that threshold.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints, Numbers
from rocsolid.caching import cached_property
from rocsolid.counting.keys import FIRST_KEY
from rocsolid.counting.tally import Block, OfBlock, Tally
from rocsolid.measures.curves import peak
from rocsolid.measures.fit import Fit, class_weights, ratio
from rocsolid.measures.steps import Step, step_past, step_past_fpr
from rocsolid.measures.thresholds import squares_around

# The slope of the curve is that of a chord over this many standard errors to each side.
_CHORD = 1.5
_SIDES = np.array([[-1.0], [1.0]])


class Threshold(NamedTuple):
    """For each group, a point on its ROC curve: it flags the entries before a key, and a part of the one at it."""

    key: Ints
    part: Floats
    rates: Floats
    """For each class, the share that is flagged."""


class AtThreshold(Fit):
    """A measure that moves as a weighted sum of the two rates at a threshold does.

    `factors` gives those weights by group and class, and is called only if the influence is asked for.
    """

    def __init__(self, tally: Tally, value: Floats, threshold: Threshold, factors: Callable[[], Numbers]) -> None:
        self.tally, self.value, self.threshold, self._factors = tally, value, threshold, factors

    @cached_property
    def _rate_slopes(self) -> Floats:
        """For each group, side of its key (before, at, after) and class, the derivative of that class's rate."""
        _, part, rates = self.threshold
        flagged = np.column_stack([np.ones(len(part)), part, np.zeros(len(part))])
        return ratio(flagged[:, :, None] - rates[:, None], self.tally.totals[:, None])

    @cached_property
    def _factor_table(self) -> Floats:
        return np.asarray(self._factors() + np.zeros((self.tally.n_groups, 2)))

    @cached_property
    def rate_spread(self) -> Floats:
        """`spread`, of each class's own rate."""
        return np.asarray((squares_around(self.tally, self.threshold.key) * self._rate_slopes**2).sum(axis=1))

    @cached_property
    def spread(self) -> Floats:
        """For each group and class, the sum of `psi ** 2` over its rows."""
        return self.rate_spread * self._factor_table**2

    def slopes(self, factor: Numbers = 1.0) -> OfBlock:
        """As `Fit.slopes`. An entry's depend only on its side of the threshold."""
        table = self._rate_slopes * (self._factor_table * np.reshape(factor, (-1, 1)))[:, None]
        keys, groups = self.tally.for_each_piece(self.threshold.key), self.tally.pieces.group

        def of_block(block: Block) -> Floats:
            key = block.for_each_entry(keys)
            sides = (block.keys >= key).view(np.uint8) + (block.keys > key)
            return np.asarray(table.reshape(-1, 2).take(3 * block.for_each_entry(groups) + sides, axis=0))

        return of_block


def effective_sizes(tally: Tally) -> Floats:
    """For each group and class, how many rows of equal weight would be as informative (Kish, 1965)."""
    return ratio(tally.totals**2, tally.squares)


def _reach(rate: Numbers, size: Numbers) -> Floats:
    """How far a chord goes to each side of a rate from this many rows."""
    return _CHORD * np.sqrt(ratio(rate * (1 - rate), size)) + ratio(1.0, size)


def recall_within(tally: Tally, max_fpr: Numbers) -> Floats:
    """The recall of the last threshold whose FPR is at most `max_fpr`, whose last axis is the group."""
    return ratio(step_past_fpr(tally, max_fpr).start[..., POSITIVE], tally.totals[:, POSITIVE])


def recall_at_fpr(tally: Tally, max_fpr: float) -> AtThreshold:
    """The most recall of any threshold whose FPR is at most `max_fpr`. It splits no tie."""
    key, start, end = step_past_fpr(tally, max_fpr)
    rates, flags_all = ratio(start, tally.totals), (start == end).all(axis=1)

    def factors() -> Floats:
        ends = np.clip(max_fpr + _SIDES * _reach(max_fpr, effective_sizes(tally)[:, NEGATIVE]), 0, 1)
        low, high = recall_within(tally, ends)
        return np.column_stack([-ratio(high - low, ends[1] - ends[0]), np.ones(len(key))])

    value = np.where(tally.totals[:, NEGATIVE] > 0, rates[:, POSITIVE], np.nan)
    return AtThreshold(tally, value, Threshold(key, 1.0 * flags_all, rates), factors)


def youden(tp: Numbers, fp: Numbers, positives: Numbers, negatives: Numbers) -> Numbers:
    """`tpr - fpr`, over one denominator so that equal values come out equal."""
    return ratio(tp * negatives - fp * positives, positives * negatives)


def ks(tally: Tally) -> AtThreshold:
    """The largest `tpr - fpr`: the one-sided Kolmogorov-Smirnov distance between the classes."""
    tp, fp, key = peak(tally, youden, *class_weights(tally))
    best = Threshold(np.where(tp > 0, key, FIRST_KEY), 1.0 * (tp > 0), ratio(np.column_stack([fp, tp]), tally.totals))
    return AtThreshold(tally, youden(tp, fp, *class_weights(tally)), best, lambda: np.array([-1.0, 1.0]))


def _where_rates_add_up_to(tally: Tally, total: Numbers) -> tuple[Threshold, Step]:
    """The last point at which `tpr + fpr` is `total`, with ties as straight lines, and the step that it lies on."""
    positives, negatives = class_weights(tally)
    line = (negatives, positives, total * positives * negatives)
    step = step_past(tally, *line)
    part = step.part_below(*line)
    return Threshold(step.key, part, ratio(step.at(part), tally.totals)), step


def eer(tally: Tally) -> AtThreshold:
    """The error rate where the ROC curve crosses `fpr = fnr`."""
    point, step = _where_rates_add_up_to(tally, 1.0)
    fpr, tpr = point.rates.T

    def factors() -> Floats:
        reach = _reach(fpr[:, None], effective_sizes(tally)).sum(axis=1)
        low, high = _where_rates_add_up_to(tally, np.clip(1 + _SIDES * reach, 0, 2))[0].rates
        # On a long tie the slope is known, and a chord would run on around the tie's corner.
        tie = ratio(step.end - step.start, tally.totals)
        run, rise = np.where((tie.all(axis=1) & (tie.sum(axis=1) > reach))[:, None], tie, high - low).T
        return ratio(np.column_stack([rise, -run]), (rise + run)[:, None])

    return AtThreshold(tally, np.where(np.isnan(tpr), np.nan, fpr), point, factors)
