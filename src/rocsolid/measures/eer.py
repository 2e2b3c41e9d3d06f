"""The equal error rate: the error rate where the ROC curve crosses `fpr = fnr`, with ties as straight lines."""

from functools import partial

import numpy as np

from rocsolid.arrays import BOTH_CLASSES, SIDES, Floats, Numbers
from rocsolid.counting.tally import Tally
from rocsolid.measures.cuts import Cut, CutFit, RateFit, chord_reach
from rocsolid.measures.fit import Basis, Fit, class_weights, effective_sizes, has_both_classes, ratio
from rocsolid.measures.metric import AS_SAMPLED, Context, Metric
from rocsolid.measures.rates import FNR, FPR, RATES, Rate, cells_flagging
from rocsolid.measures.steps import Step, step_past

_MEAN_ERROR = Rate("Mean error rate", lambda cells: (FPR(cells) + FNR(cells)) / 2, "lower", mixes_classes=False)
_GAP = Rate("Gap between the error rates", lambda cells: FPR(cells) - FNR(cells), None, -1.0, mixes_classes=False)


def crossing(tally: Tally, total: Numbers) -> tuple[Step, Floats]:
    """Returns the step on which `tpr + fpr` last equals `total`, and the part of that step that comes before."""
    positives, negatives = class_weights(tally)
    line = (negatives, positives, total * positives * negatives)
    step = step_past(tally, *line)
    return step, step.part_below(*line)


def _linearized(tally: Tally, step: Step, cut: Cut, value: Floats) -> tuple[Cut, Floats]:
    """Each of the two error rates counts as far as the curve runs along the other's axis."""
    reach = chord_reach(value[:, None], effective_sizes(tally)).sum(axis=1)
    ends, parts = crossing(tally, np.clip(1 + SIDES * reach, 0, 2))
    chord, tie = (ratio(last - first, tally.totals) for first, last in (ends.at(parts), (step.start, step.end)))
    # On a long tie the slope is known, and a chord would run on around the tie's corner.
    run, rise = np.where((tie.all(axis=1) & (tie.sum(axis=1) > reach))[:, None], tie, chord).T
    return cut, ratio(rise * RATES["fpr"].gradient(cut.cells) + run * RATES["fnr"].gradient(cut.cells), rise + run)


def _basis(tally: Tally, cut: Cut, value: Floats) -> Basis:
    """The EER is the mean of the two error rates, at the threshold that holds the gap between them to 0."""

    def moved(shifts: Floats) -> Floats:
        step, part = crossing(tally, 1 + shifts)
        return np.asarray(_MEAN_ERROR.of(cells_flagging(step.at(part), tally.totals)))

    held, gap = RateFit(tally, _MEAN_ERROR, cut, AS_SAMPLED, value), RateFit(tally, _GAP, cut, AS_SAMPLED)
    return Basis(held, is_counted=True, rule=gap.as_limited(moved))


def _measure(tally: Tally, _: Context) -> Fit:
    step, part = crossing(tally, 1.0)
    cut = Cut(step.key, part, cells_flagging(step.at(part), tally.totals))
    value = np.where(has_both_classes(tally), RATES["fpr"].of(cut.cells), np.nan)
    return CutFit(tally, value, partial(_linearized, tally, step, cut, value), partial(_basis, tally, cut, value))


EER = Metric("eer", "Equal error rate", _measure, "lower", chance=0.5, merges=BOTH_CLASSES)
