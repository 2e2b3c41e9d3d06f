"""How far a measure on bins can be from its value on the scores that went into them."""

from dataclasses import dataclass

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Flags
from rocsolid.counting.tally import Entries, HeldTally
from rocsolid.measures.metric import Context, Metric
from rocsolid.measures.rounding import ROUNDING
from rocsolid.runtime.caching import cached_property


@dataclass(frozen=True)
class BinningError:
    """The guarantee for a tally of bins, as a function of the measure.

    Only the order within a bin of several scores is unknown. A measure of the ROC curve is at its extremes when the
    positives of each such bin all come first, or all come last.
    """

    tally: HeldTally
    first_scores: Array
    """The first score that each entry flags, as its key is the last."""
    shift: int
    max_bins: int

    @property
    def is_mixed(self) -> Flags:
        """Whether each entry holds several scores."""
        return np.not_equal(self.tally.order.keys(self.first_scores), self.tally.entries.keys)

    def __call__(self, metric: Metric, context: Context) -> float:
        """Returns the most that a metric of ranks can be off."""
        value, *extremes = (float(metric.measure(tally, context).value[0]) for tally in (self.tally, *self._extremes))
        if metric.least_in_bins is not None:
            extremes.append(metric.least_in_bins(self.tally, self.is_mixed, context))
        return max(abs(extreme - value) for extreme in extremes) + ROUNDING

    @cached_property
    def _extremes(self) -> tuple[HeldTally, HeldTally]:
        return self._with_first(POSITIVE), self._with_first(NEGATIVE)

    def _with_first(self, leader: int) -> HeldTally:
        """Returns the tally in which one class is flagged before the other within each bin of several scores."""
        whole = self.tally.entries.weights
        ahead = np.zeros_like(whole)
        ahead[:, leader] = whole[:, leader] * self.is_mixed
        weights = np.stack([ahead, whole - ahead], axis=1).reshape(-1, 2)
        weights = weights[weights.any(axis=1)]
        return HeldTally(self.tally.order, Entries(np.arange(len(weights)), weights, weights))
