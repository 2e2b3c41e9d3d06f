"""Metrics that are the best value of a rate at any threshold: the KS distance and the least detection cost."""

from functools import partial

import numpy as np

from rocsolid.arrays import BOTH_CLASSES, Numbers
from rocsolid.counting.tally import Tally
from rocsolid.inputs import options
from rocsolid.measures.curves import peak
from rocsolid.measures.cuts import Cut, RateFit
from rocsolid.measures.fit import Basis, Fit, class_weights
from rocsolid.measures.metric import Context, Metric
from rocsolid.measures.rates import FNR, FPR, RATES, Rate, cells_of

# The recall and the FPR of flagging nothing, everything, only the positives and only the negatives.
_RECALLS, _FPRS = np.array([[0.0, 1.0, 1.0, 0.0], [0.0, 1.0, 0.0, 1.0]])[..., None]


def merit(rate: Rate, context: Context, tp: Numbers, fp: Numbers, positives: Numbers, negatives: Numbers) -> Numbers:
    """Returns a rate, turned so that greater is better and scaled so that rounding means the same for all rates."""
    value = rate.of((fp, tp, negatives - fp, positives - tp), context)
    return value if rate.better == "higher" else value / -rate.most


def best_cut(rate: Rate, tally: Tally, context: Context) -> Cut:
    """Returns each group's strictest cut at which a rate is best. More `tp` or less `fp` must never make it worse."""
    return Cut.at_point(tally, peak(tally, partial(merit, rate, context), *class_weights(tally)))


class BestFit(RateFit):
    """A rate at the cut where it is best. At a peak, a small move of the threshold changes nothing."""

    def basis(self) -> Basis:
        """Returns what the default interval is made from, with the rate's range and its gain over having no model."""
        nothing, everything, *ends = self.rate.of(cells_of(_RECALLS, _FPRS, *class_weights(self.tally)), self.context)
        gain = np.fmin(abs(self.value - nothing), abs(self.value - everything))
        return Basis(self, (np.minimum(*ends), np.maximum(*ends)), is_counted=True, gain=gain)


def best_of(rate: Rate, tally: Tally, context: Context) -> Fit:
    """Fits the best value of a rate at any threshold."""
    return BestFit(tally, rate, best_cut(rate, tally, context), context)


KS = Metric("ks", "KS", partial(best_of, RATES["youden"]), chance=0.0, merges=BOTH_CLASSES)
"""The largest `tpr - fpr`, which is the one-sided Kolmogorov-Smirnov distance between the classes."""


def _detection_cost(prior: float, cells: Numbers) -> Numbers:
    return (prior * FNR(cells) + (1 - prior) * FPR(cells)) / min(prior, 1 - prior)


def min_dcf(prevalence: float) -> Metric:
    """Returns the metric of the least detection cost at a prior, as a share of the cost of the better fixed answer."""
    prior = options.share("prevalence", prevalence)
    cost = Rate("Detection cost", partial(_detection_cost, prior), "lower", mixes_classes=False)
    return Metric(
        f"min_dcf@prevalence={prior!r}",
        f"Least detection cost at prevalence {prior:g}",
        partial(best_of, cost),
        "lower",
        chance=1.0,
        merges=BOTH_CLASSES,
    )
