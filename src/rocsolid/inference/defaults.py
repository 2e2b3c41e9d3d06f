"""The default interval of each figure: a score interval in closed form.

The constants were set by simulation: see docs/methods.md.
"""

from functools import partial
from typing import NamedTuple, cast

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import intervals
from rocsolid.inference.intervals import Ends
from rocsolid.inference.variance import Clusters
from rocsolid.measures import areas, rates
from rocsolid.measures.fit import Fit

# Until its errors show otherwise, a share varies as a rate out of this multiple of the smaller class does. An AUC
# varies at most as one out of that class itself (Birnbaum and Klose, 1957).
_MODEL_ROWS = 1.5
# That model counts for this many errors.
_DOUBT = 0.5
# KS is too large by about this multiple of `error * (error / KS) ** (1 / 3)`, where `error` is its standard error.
_KS_BIAS = 0.8
# Where many thresholds are equally good, as on a straight stretch of the curve, it is by this many standard errors.
_KS_BIAS_IF_FLAT = 0.55
# At a corner of the curve the EER is the larger of two noisy rates, and too large by this share of the corner's bulge.
_EER_BIAS = 0.3


class Evidence(NamedTuple):
    """What an interval rests on, with a value for each group."""

    ranking: Ranking
    clusters: Clusters | None
    fit: Fit
    variance: Floats
    sizes: Floats
    """For each group and class, the independent rows of equal weight that it is worth."""

    @property
    def value(self) -> Floats:
        """The share that the measure gives."""
        return self.fit.value

    @property
    def smaller_class(self) -> Floats:
        """For each group, the lesser of its `sizes`."""
        return np.minimum(self.sizes[:, NEGATIVE], self.sizes[:, POSITIVE])


class Part(NamedTuple):
    """A share of one class, `NEGATIVE` or `POSITIVE`."""

    of_class: int
    share: float


def share_interval(value: Numbers, variance: Numbers, smaller_class: Numbers, z: Numbers) -> Ends:
    """The default interval of an AUC, or of any share that rests on two classes."""
    implied = intervals.implied_size(value, variance, smaller_class, _MODEL_ROWS * smaller_class, _DOUBT)
    return intervals.skewed_wilson(value, implied, z)


def of_area(evidence: Evidence, z: Numbers) -> Ends:
    """`share_interval`, of an AUC."""
    return share_interval(evidence.value, evidence.variance, evidence.smaller_class, z)


def of_partial_area(evidence: Evidence, z: Numbers, within: areas.Range, part: Part) -> Ends:
    """Over the whole range this is the AUC's. Over a narrow one, the other class gives a plain rate."""
    cut, other = evidence.sizes[:, part.of_class] * part.share, evidence.sizes[:, 1 - part.of_class]
    model = np.minimum(_MODEL_ROWS * cut, (1 + (_MODEL_ROWS - 1) * within.width) * other)
    doubt = _DOUBT * (1 + within.width) / 2
    implied = intervals.implied_size(evidence.value, evidence.variance, np.minimum(cut, other), model, doubt)
    low, high = intervals.skewed_wilson(evidence.value, implied, z)
    # A sample may have missed two or so rows that come before all others, and each costs its share of the range.
    return np.minimum(low, evidence.value * np.maximum(1 - (1 - within.width) * z**2 / 2 / cut, 0)), high


def of_average_precision(evidence: Evidence, z: Numbers, prevalence: float | None) -> Ends:
    """One negative at the top costs much, and a sample that happens to lack it shows no sign of that in its variance.

    So the lower end also allows for such a negative, which takes up half of `z ** 2`.
    """
    tally, (negatives, positives) = evidence.ranking.tally, evidence.sizes.T
    implied = intervals.implied_size(evidence.value, evidence.variance, positives, _MODEL_ROWS * positives, _DOUBT)
    low, high = intervals.skewed_wilson(evidence.value, implied, z)
    lead = z * z / 4 * tally.totals[:, NEGATIVE] / negatives

    def guarded(behind: Floats) -> Floats:
        return np.minimum(low, intervals.skewed_limit(np.maximum(behind, 0), implied, -z / 2**0.5))

    # In a large sample it cannot matter, which spares a pass.
    if np.array_equal(guarded(evidence.value - areas.most_precision_lost(tally, prevalence, lead)), low):
        return low, high
    return guarded(areas.average_precision_behind(tally, prevalence, lead)), high


def of_ks(evidence: Evidence, z: Numbers) -> Ends:
    """That of the balanced accuracy `(1 + KS) / 2`, less the bias of having chosen the best threshold.

    The lower end allows for the most bias that is likely. The upper takes off less where ties leave less choice.
    """
    tally, value, error = evidence.ranking.tally, evidence.value, np.sqrt(evidence.variance)
    bias = _KS_BIAS * error * np.cbrt(np.fmin(error / value, 1))
    distinct = np.diff(tally.entry_starts[tally.group_starts]) / tally.rows.sum(axis=1)
    centres = np.maximum(1 + value - np.array([np.maximum(bias, _KS_BIAS_IF_FLAT * error), distinct * bias]), 0) / 2
    (low, _), (_, high) = share_interval(centres, error**2 / 4, evidence.smaller_class, z)
    per_row = (1 / evidence.sizes).sum(axis=1)
    # Classes that score alike reach this far by chance (Smirnov, 1939).
    by_chance = np.sqrt(intervals.most_unseen(z) / 2 * per_row)
    # Flagging nothing has no noise, so a KS of 0 takes that of the middle of the curve.
    least_high = np.where(value > 0, value, np.minimum(z * np.sqrt(per_row) / 2, 1))
    return np.clip(2 * low - 1, 0, value) * (value > by_chance), np.maximum(2 * high - 1, least_high)


def of_eer(evidence: Evidence, z: Numbers) -> Ends:
    """That of any share, whose lower end starts from the value less the bias that it has at a corner."""
    value, bias = evidence.value, _EER_BIAS * cast(rates.EqualErrors, evidence.fit).bulge
    centres = np.array([np.maximum(value - bias, 0), value])
    lows, (_, high) = share_interval(centres, evidence.variance, evidence.smaller_class, z)
    return lows.min(axis=0), high


def sizes_at_threshold(flagged: Floats, spread: Floats, row_sizes: Floats) -> Floats:
    """The rows that each class is worth for its rate `flagged`, since weights may be unlike the rest on one side."""
    return intervals.implied_size(flagged, spread, row_sizes, row_sizes, 4 * _DOUBT)


def of_recall(evidence: Evidence, z: Numbers, max_fpr: float) -> Ends:
    """The profile interval, with the sizes that the weights on each side of the threshold give."""
    tally, sizes = evidence.ranking.tally, evidence.sizes
    if evidence.ranking.is_weighted:
        fit, row_sizes = cast(rates.AtThreshold, evidence.fit), rates.effective_sizes(tally)
        sizes = sizes / row_sizes * sizes_at_threshold(fit.threshold.rates, fit.rate_spread, row_sizes)
    return intervals.recall_profile(partial(rates.recall_within, tally), max_fpr, sizes, z)
