"""What a monitor holds its periods to: an AUC, and a spread of scores."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY, Order
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.inference import intervals
from rocsolid.inference.result import Estimate
from rocsolid.monitoring import drift
from rocsolid.monitoring.alerts import History, Level


class Reference(NamedTuple):
    """Some groups of a tally, and their AUC."""

    tally: Tally
    groups: Flags
    per_negative: float
    level: Level
    auc: Estimate

    @classmethod
    def of_all(cls, ranking: Ranking, per_negative: float, auc: Estimate) -> "Reference":
        """A ranking of one group, whose AUC is known."""
        groups = np.ones(1, np.bool_)
        return cls(ranking.tally, groups, per_negative, History.of(ranking, groups)[0].overall(), auc)

    @classmethod
    def of_some(
        cls, tally: Tally, groups: Flags, per_negative: float, history: History, confidence_level: float
    ) -> "Reference":
        """Some groups, given the history of those among them that have both classes."""
        level = history.overall()
        ends = intervals.skewed_wilson(level.auc, level.size, intervals.quantile(confidence_level))
        auc = Estimate.of("ROC AUC", level.auc, *ends, np.sqrt(level.variance) or None, confidence_level, "score")
        return cls(tally, groups, per_negative, level, auc)

    def score_drift(self, tally: Tally, per_negative: float) -> Floats:
        """Each group's stability index, over the tenths of the reference."""
        cuts = drift.deciles(self.tally, self.groups, self.per_negative)
        weights = drift.weights_between(tally, _translated(cuts, self.tally.order, tally.order), per_negative)
        own = weights if self.tally is tally else drift.weights_between(self.tally, cuts, self.per_negative)
        usual = drift.smoothed_shares(own[self.groups].sum(axis=0), np.array(self.tally.rows[self.groups].sum()))
        return drift.stability_index(drift.smoothed_shares(weights, tally.rows.sum(axis=1)), usual)


def _translated(keys: Ints, order: Order, other: Order) -> Ints:
    """Keys of one type of score as the keys that flag the same scores in another."""
    return np.array([min(max(other.last_flagged(score), FIRST_KEY), LAST_KEY) for score in order.scores(keys).tolist()])
