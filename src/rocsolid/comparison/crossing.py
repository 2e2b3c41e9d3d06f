"""Whether two ROC curves cross: each is above the other somewhere, by more than noise."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, SIDES, Floats
from rocsolid.counting.tally import Tally
from rocsolid.errors import option, quoted
from rocsolid.inference.intervals import wilson_limit
from rocsolid.measures.fit import ratio
from rocsolid.measures.steps import heights

_FPR = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])
# This many standard errors share a one-sided 5% among the rates above.
_Z = 2.576


class BandedCurve(NamedTuple):
    """A curve's recall at a few false positive rates, and how far below and above that the true curve may run."""

    recall: Floats
    below: Floats
    above: Floats

    @classmethod
    def of(cls, tally: Tally, sizes: Floats) -> "BandedCurve":
        """Outlines a tally's curve, given the effective size of each class. Noise in either rate moves the curve."""
        at_three = heights(tally, np.concatenate([[_FPR], wilson_limit(_FPR, sizes[NEGATIVE], SIDES * _Z)]))
        recall, moved = at_three[0], at_three[1:]
        return cls(recall, *np.hypot(wilson_limit(recall, sizes[POSITIVE], SIDES * _Z) - recall, moved - recall))

    def lead_over(self, other: "BandedCurve") -> Floats:
        """Returns how far this curve is above another, as a multiple of the noise.

        The noise is that of unrelated samples. Models on the same rows have less, so this errs towards silence.
        """
        return np.fmax(ratio(self.recall - other.recall, np.hypot(self.below, other.above)), 0)


def crossing_remarks(name: object, outline: BandedCurve, baseline_name: object, baseline: BandedCurve) -> list[str]:
    """Says that a model's curve crosses the baseline's, if it does, and where each one's lead is clearest."""
    ahead, behind = outline.lead_over(baseline), baseline.lead_over(outline)
    if min(ahead.max(), behind.max()) <= 1:
        return []
    first, second = (
        f"{word} at FPR {_FPR[at]:g} ({outline.recall[at]:.3f} against {baseline.recall[at]:.3f})"
        for at, word in sorted([(int(ahead.argmax()), "higher"), (int(behind.argmax()), "lower")])
    )
    return [
        f"The ROC curves of {quoted(name)} and {quoted(baseline_name)} cross: the recall of {quoted(name)} is {first} "
        f"and {second}. The model that is better overall may be the worse one for you, so compare the recall at your "
        f"own {option('max_fpr')}."
    ]
