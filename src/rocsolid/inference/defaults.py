"""The default interval of each figure: a score interval in closed form.

The constants were set by simulation: see docs/methods.md.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, SIDES, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.counting.terms import Entry, Share
from rocsolid.inference import intervals
from rocsolid.inference.intervals import Ends
from rocsolid.inference.variance import Clusters
from rocsolid.jit import portable
from rocsolid.measures.average_precision import AVERAGE_PRECISION, precision_gained
from rocsolid.measures.cuts import CutFit, chord_reach
from rocsolid.measures.eer import EER, crossing
from rocsolid.measures.fit import Fit, TermFit, class_weights, effective_sizes, ratio
from rocsolid.measures.metric import Context, Metric, Part
from rocsolid.measures.peaks import KS
from rocsolid.measures.rates import RATES
from rocsolid.measures.steps import step_past_fpr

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
    metric: Metric
    fit: Fit
    scaled_variance: Floats
    sizes: Floats
    """For each group and class, the independent rows of equal weight that it is worth."""

    @property
    def value(self) -> Floats:
        """The share that the measure gives."""
        return ratio(self.fit.value - self.metric.least, self.metric.width)

    @property
    def variance(self) -> Floats:
        """The variance of that share."""
        return self.scaled_variance / self.metric.width**2

    @property
    def smaller_class(self) -> Floats:
        """For each group, the lesser of its `sizes`."""
        return np.minimum(self.sizes[:, NEGATIVE], self.sizes[:, POSITIVE])


def share_interval(value: Numbers, variance: Numbers, smaller_class: Numbers, z: Numbers) -> Ends:
    """The default interval of an AUC, or of any share that rests on two classes."""
    implied = intervals.implied_size(value, variance, smaller_class, _MODEL_ROWS * smaller_class, _DOUBT)
    return intervals.skewed_wilson(value, implied, z)


def of_area(evidence: Evidence, z: Numbers) -> Ends:
    """`share_interval`, of an AUC."""
    return share_interval(evidence.value, evidence.variance, evidence.smaller_class, z)


def of_partial_area(evidence: Evidence, z: Numbers) -> Ends:
    """Over the whole range this is the AUC's. Over a narrow one, the other class gives a plain rate."""
    metric, part = evidence.metric, cast(Part, evidence.metric.rests_on)
    first, last = map(float, metric.title.split(",")[1].split()[1:4:2])
    width = last - first
    cut, other = evidence.sizes[:, part.of_class] * part.share, evidence.sizes[:, 1 - part.of_class]
    model = np.minimum(_MODEL_ROWS * cut, (1 + (_MODEL_ROWS - 1) * width) * other)
    doubt = _DOUBT * (1 + width) / 2
    implied = intervals.implied_size(evidence.value, evidence.variance, np.minimum(cut, other), model, doubt)
    low, high = intervals.skewed_wilson(evidence.value, implied, z)
    # A sample may have missed two or so rows that come before all others, and each costs its share of the range.
    return np.minimum(low, evidence.value * np.maximum(1 - (1 - width) * z**2 / 2 / cut, 0)), high


@portable
def _precision_behind(entry: Entry, negative_weight: Numbers, lead: Numbers) -> Share:
    return precision_gained(Entry(entry.tp, entry.fp + lead, entry.positives, entry.negatives), negative_weight)


def of_average_precision(evidence: Evidence, z: Numbers) -> Ends:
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
    factor = Context.of(evidence.ranking).negative_weight(*class_weights(tally))
    share = ratio(lead * factor, tally.totals[:, POSITIVE])
    if np.array_equal(guarded(evidence.value - share * np.log1p(ratio(1.0, share))), low):
        return low, high
    return guarded(TermFit(tally, _precision_behind, factor, lead).value), high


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
    value, tally = evidence.value, evidence.ranking.tally
    reach = chord_reach(value[:, None], effective_sizes(tally)).sum(axis=1)
    steps, parts = crossing(tally, np.clip(1 + SIDES * reach, 0, 2))
    fpr, tpr = ratio(steps.at(parts).mean(axis=0), tally.totals).T
    bias = _EER_BIAS * np.maximum((fpr + 1 - tpr) / 2 - value, 0)
    centres = np.array([np.maximum(value - bias, 0), value])
    lows, (_, high) = share_interval(centres, evidence.variance, evidence.smaller_class, z)
    return lows.min(axis=0), high


def sizes_at_threshold(flagged: Floats, spread: Floats, row_sizes: Floats) -> Floats:
    """The rows that each class is worth for its rate `flagged`, since weights may be unlike the rest on one side."""
    return intervals.implied_size(flagged, spread, row_sizes, row_sizes, 4 * _DOUBT)


def _recall_within(tally: Tally, max_fpr: Numbers) -> Floats:
    return ratio(step_past_fpr(tally, max_fpr).start[..., POSITIVE], tally.totals[:, POSITIVE])


def of_recall(evidence: Evidence, z: Numbers) -> Ends:
    """The profile interval, with the sizes that the weights on each side of the threshold give."""
    tally, sizes, max_fpr = evidence.ranking.tally, evidence.sizes, cast(Part, evidence.metric.rests_on).share
    if evidence.ranking.is_weighted:
        cut, row_sizes, both = cast(CutFit, evidence.fit).cut, effective_sizes(tally), (RATES["fpr"], RATES["recall"])
        gradient = both[0].gradient(cut.cells) + both[1].gradient(cut.cells)
        spread = CutFit(tally, evidence.value, lambda: (cut, gradient)).sum_of_squares
        sizes = sizes / row_sizes * sizes_at_threshold(np.array([r.of(cut.cells) for r in both]).T, spread, row_sizes)
    return intervals.recall_profile(partial(_recall_within, tally), max_fpr, sizes, z)


def _on_log_scale(evidence: Evidence, z: Numbers) -> Ends:
    value, least = evidence.fit.value, evidence.metric.least
    reach = SIDES * z * np.sqrt(evidence.scaled_variance)
    low, high = (
        value + reach if least == -np.inf else least + (value - least) * np.exp(reach / (value - least + 1e-300))
    )
    return low, high


def default_interval(metric: Metric) -> tuple[str, Callable[[Evidence, Numbers], Ends]]:
    """The name of a metric's default interval, and its ends at a quantile `z`."""
    if metric.width == np.inf:
        return "log", _on_log_scale
    name, of_share = {
        AVERAGE_PRECISION.title: ("guarded score", of_average_precision),
        KS.title: ("bias-adjusted score", of_ks),
        EER.title: ("score", of_eer),
    }.get(metric.title, ("score", of_partial_area if "artial AUC, " in metric.title else of_area))
    if metric.title.startswith(("Recall at FPR", "Recall at specificity")):
        name, of_share = "profile score", of_recall

    def ends(evidence: Evidence, z: Numbers) -> Ends:
        low, high = of_share(evidence, z)
        return metric.width * low + metric.least, metric.width * high + metric.least

    return name, ends
