"""Average precision: the area under the precision-recall curve as a sum of steps, with no interpolation."""

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Numbers
from rocsolid.counting.tally import Tally, sums_before
from rocsolid.counting.terms import Entry, Share
from rocsolid.measures.fit import Fit, TermFit, class_weights, ratio
from rocsolid.measures.metric import Context, Metric
from rocsolid.runtime.jit import portable


@portable
def precision_gained(entry: Entry, negative_weight: Numbers) -> Share:
    """Counts the precision on reaching this entry, once for each of its positives."""
    tp, fp = entry.tp + entry.positives, (entry.fp + entry.negatives) * negative_weight
    flagged = tp + fp + (tp + fp == 0)
    precision, leverage = tp / flagged, entry.positives / flagged
    per_negative, per_positive = -leverage * precision * negative_weight, leverage * (1 - precision)
    gain = entry.positives * precision
    return Share(gain, entry.positives, per_negative, precision + per_positive, per_negative, per_positive)


def _measure(tally: Tally, context: Context) -> Fit:
    per_negative = context.negative_weight(*class_weights(tally))
    return TermFit(tally, precision_gained, per_negative, by_class=context.prevalence is not None, merges=(NEGATIVE,))


@portable
def _precision_bias(entry: Entry, negative_weight: Numbers, positive: Numbers, negative: Numbers) -> Share:
    """Counts the first-order bias of the precision at this entry once for each of its positives.

    A positive counts towards its own precision, and heavy negatives are more often missed than drawn. `positive` and
    `negative` are the weights of one unit of each class.
    """
    tp, fp = entry.tp + entry.positives, (entry.fp + entry.negatives) * negative_weight
    flagged = tp + fp + (tp + fp == 0)
    unit = (fp * positive + tp * negative) / flagged
    others = unit + (flagged > 2 * unit) * (flagged - 2 * unit) + (unit == 0)
    nothing = 0.0 * fp
    return Share(entry.positives * fp / flagged * unit / others, entry.positives, nothing, nothing, nothing, nothing)


def _optimism(tally: Tally, context: Context, units: Floats) -> Floats:
    factor = context.negative_weight(*class_weights(tally))
    return TermFit(tally, _precision_bias, factor, units[:, POSITIVE], units[:, NEGATIVE] * factor).value_alone()


def _by_chance(prevalence: float) -> float:
    return prevalence


def _least_in_bins(tally: Tally, is_mixed: Flags, context: Context) -> float:
    """Tied positives all get the precision of the last, so the worst order has them last and one at a time."""
    weights = tally.whole().weights
    above, positives = sums_before(weights, np.array([0, len(weights)])), weights[:, POSITIVE]
    fp = (above[:, NEGATIVE] + weights[:, NEGATIVE]) * context.negative_weight(*class_weights(tally))
    growth = np.where(fp > 0, ratio(positives, above[:, POSITIVE] + fp), 0)
    lost = fp * np.where(is_mixed, np.log1p(growth), growth / (1 + growth))
    return float(1 - lost.sum() / positives.sum())


AVERAGE_PRECISION = Metric(
    "average_precision",
    "Average precision",
    _measure,
    chance=_by_chance,
    merges=(NEGATIVE,),
    optimism=_optimism,
    least_in_bins=_least_in_bins,
    depends_on_prevalence=True,
    is_even_in_runs=True,
)
"""The mean, over the positives, of the precision at each one's score."""
