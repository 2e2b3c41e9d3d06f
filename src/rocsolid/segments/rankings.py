"""Takes one segment at a time out of a ranking in groups, alone or against all rows of the other class."""

from dataclasses import dataclass, replace

import numpy as np

from rocsolid.arrays import POSITIVE, Flags, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.regroup import LEFT_OUT, regrouped
from rocsolid.measures.fit import has_both_classes
from rocsolid.measures.metric import Metric
from rocsolid.runtime.caching import cached_property

MOST_APART = 300
"""The most segments that are each counted on their own, which is more than there are countries."""


@dataclass(frozen=True)
class SegmentRankings:
    """The ranking of all rows, and that of the rows in segments."""

    whole: Ranking
    grouped: Ranking
    against_all: bool = False
    """Whether each segment has one class, and is set against all rows of the other."""

    @classmethod
    def of(cls, whole: Ranking, grouped: Ranking, metric: Metric) -> "SegmentRankings":
        """Sets each segment against the other class if none has both, and the metric compares the classes."""
        tally = grouped.tally
        has_others = whole.sample is not None or bool(tally.totals.sum(axis=0).all())
        lacks_pairs = metric.needs == "ranks" and not has_both_classes(tally).any()
        return cls(whole, grouped, lacks_pairs and has_others and tally.n_groups <= MOST_APART)

    @cached_property
    def _groups(self) -> Ints:
        """The group of each row of the whole, or `LEFT_OUT` for one that has no segment."""
        whole, rows = self.whole.require_sample("This").rows, self.grouped.require_sample("This").rows
        groups = np.full(np.prod(whole.shape), LEFT_OUT)
        groups[slice(None) if rows.kept is None else rows.kept] = self.grouped.groups
        return groups if whole.kept is None else groups[whole.kept]

    def rows(self, group: int) -> Flags:
        """Flags the rows of the whole on which a segment is measured."""
        is_other = self.whole.require_sample("This").is_positive != bool(self.grouped.tally.rows[group, POSITIVE])
        return np.asarray((self._groups == group) | (is_other & self.against_all))

    def ranking(self, group: int) -> Ranking:
        """Returns the ranking, in one group, of the rows on which a segment is measured."""
        if self.whole.sample is not None:
            if self.against_all:
                found = Ranking.of(self.whole.sample.where(self.rows(group)))
            else:  # At a horizon, a segment's rows have weights of their own.
                found = Ranking.of(self.grouped.require_sample("This").where(np.asarray(self.grouped.groups == group)))
            return replace(found, per_negative=self.grouped.per_negative, narrow_type=self.grouped.narrow_type)
        is_positive = self.grouped.tally.rows[:, POSITIVE] > 0
        is_taken = (np.arange(len(is_positive)) == group) | ((is_positive != is_positive[group]) & self.against_all)
        return regrouped(self.grouped, np.where(is_taken, 0, LEFT_OUT))
