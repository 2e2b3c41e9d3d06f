"""Measures that choose a point on the ROC curve: recall at a fixed FPR, the KS distance and the equal error rate.

None has a derivative in a finite sample. Each one's influence is that of its large-sample approximation, a weighted sum
of the two rates at the chosen threshold, in which the slope of the curve stands for the movement of that threshold.
"""

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.folds import Entry, Share
from rocsolid.counting.tally import Tally
from rocsolid.jit import portable
from rocsolid.measures.areas import reached
from rocsolid.measures.curves import crossing, peak
from rocsolid.measures.fit import Approximated, Fit, class_weights, outside, ratio
from rocsolid.measures.rounding import SLACK

# The slope of the curve is that of a chord over this many standard errors to each side.
_CHORD = 1.5


@portable
def flagged_share(entry: Entry, cut: Numbers, per_tp: Numbers, per_fp: Numbers) -> Share:
    """`(per_tp * tp + per_fp * fp)` over all positives, on flagging the first `cut` of the weight."""
    at, size = entry.tp + entry.fp, entry.positives + entry.negatives
    flagged = reached(cut, at, size)
    gain = flagged * (per_tp * entry.positives + per_fp * entry.negatives)
    return Share(gain, entry.positives, flagged * per_fp, flagged * per_tp, 0.0 * at, 0.0 * at)


def linear_in_rates(tally: Tally, tpr: Floats, fpr: Floats, per_tpr: Numbers, per_fpr: Numbers, value: Floats) -> Fit:
    """A measure that moves as `per_tpr * tpr + per_fpr * fpr` does at the threshold that has these rates."""
    positives, negatives = class_weights(tally)
    cut, per_fp = tpr * positives + fpr * negatives, per_fpr * ratio(positives, negatives)
    flat = outside(tally, [NEGATIVE, POSITIVE], cut, cut)
    return Fit(tally, flagged_share, cut, per_tpr, per_fp, value=value, flat=flat)


def effective_sizes(tally: Tally) -> Floats:
    """For each group and class, how many rows of equal weight would be as informative (Kish, 1965)."""
    return ratio(tally.totals**2, tally.squares)


def rates_where(tally: Tally, per_tpr: Numbers, per_fpr: Numbers, level: Numbers) -> tuple[Floats, Floats]:
    """The last `tpr` and `fpr` at which `per_tpr * tpr + per_fpr * fpr` equals `level`, with ties as straight lines."""
    positives, negatives = class_weights(tally)
    per_tp, per_fp, level = per_tpr * negatives, per_fpr * positives, level * positives * negatives
    start, end = crossing(tally, per_tp, per_fp, level)
    at_start, at_end = (per_tp * point.tp + per_fp * point.fp for point in (start, end))
    along = np.clip(np.nan_to_num(ratio(level - at_start, at_end - at_start)), 0, 1)
    tp, fp = start.tp + along * (end.tp - start.tp), start.fp + along * (end.fp - start.fp)
    return ratio(tp, positives), ratio(fp, negatives)


def _reach(rate: Numbers, size: Numbers) -> Floats:
    """How far a chord goes to each side of a rate from this many rows."""
    return _CHORD * np.sqrt(ratio(rate * (1 - rate), size)) + ratio(1.0, size)


def rates_within(tally: Tally, max_fpr: Numbers) -> tuple[Floats, Floats]:
    """The `tpr` and `fpr` of the last threshold whose FPR is at most `max_fpr`. It splits no tie."""
    positives, negatives = class_weights(tally)
    point, _ = crossing(tally, 0.0, 1.0, max_fpr * negatives * SLACK)
    return ratio(point.tp, np.where(negatives > 0, positives, np.nan)), ratio(point.fp, negatives)


def recall_at_fpr(tally: Tally, max_fpr: float) -> Fit:
    """The most recall of any threshold whose FPR is at most `max_fpr`."""
    tpr, fpr = rates_within(tally, max_fpr)

    def linear() -> Fit:
        reach = _reach(max_fpr, effective_sizes(tally)[:, NEGATIVE])
        low, high = (np.clip(max_fpr + side * reach, 0, 1) for side in (-1, 1))
        rise = rates_within(tally, high)[0] - rates_within(tally, low)[0]
        return linear_in_rates(tally, tpr, fpr, 1.0, -ratio(rise, high - low), tpr)

    return Approximated(tally, tpr, linear)


def youden(tp: Numbers, fp: Numbers, positives: Numbers, negatives: Numbers) -> Numbers:
    """`tpr - fpr`, over one denominator so that equal values come out equal."""
    return (tp * negatives - fp * positives) / (positives * negatives)


def ks(tally: Tally) -> Fit:
    """The largest `tpr - fpr`: the one-sided Kolmogorov-Smirnov distance between the classes."""
    positives, negatives = class_weights(tally)
    tp, fp, _ = peak(tally, youden, positives, negatives)
    with np.errstate(invalid="ignore"):
        value = youden(tp, fp, positives, negatives)
    return linear_in_rates(tally, ratio(tp, positives), ratio(fp, negatives), 1.0, -1.0, value)


def eer(tally: Tally) -> Fit:
    """The error rate where the ROC curve crosses `fpr = fnr`."""
    tpr, fpr = rates_where(tally, 1.0, 1.0, 1.0)
    value = np.where(np.isnan(tpr), np.nan, fpr)

    def linear() -> Fit:
        reach = _reach(fpr[:, None], effective_sizes(tally)).sum(axis=1)
        low, high = (rates_where(tally, 1.0, 1.0, np.clip(1 + side * reach, 0, 2)) for side in (-1, 1))
        rise, run = high[0] - low[0], high[1] - low[1]
        return linear_in_rates(tally, tpr, fpr, -ratio(run, rise + run), ratio(rise, rise + run), value)

    return Approximated(tally, value, linear)
