"""Works out how the groups of a ranking enter a mean: their weights, and the independent units that it rests on.

A group's variance can be read from its own rows, or from how it differs from the other groups. The first fails in a
small group, whose lone positive shows no spread, and the second fails when groups are few. So each group takes
whichever is more numerous: it is one *whole* unit if the groups outnumber the rows or clusters of its rarer class.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Ints
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.inference.variance import bessel
from rocsolid.measures.fit import class_weights, ratio
from rocsolid.measures.metric import Metric
from rocsolid.runtime.caching import cached_property

Weighting: TypeAlias = Literal["rows", "equal", "pairs", "positives"]

# A group's weight is `(P + N) ** a * P ** b * N ** c`, for the weights `P` and `N` of its classes.
_POWERS = {"rows": (1, 0, 0), "equal": (0, 0, 0), "pairs": (0, 1, 1), "positives": (0, 1, 0)}


class GroupWeights(NamedTuple):
    """The rule for what each group counts for in a mean."""

    weighting: Weighting
    per_negative: float

    @classmethod
    def for_metric(cls, weighting: Weighting, metric: Metric, ranking: Ranking) -> "GroupWeights":
        """Returns a rule. A mean loss equals the pooled one only if the rows count as they do in it."""
        return cls(weighting, 1.0 if metric.needs == "ranks" else ranking.per_negative)

    def of(self, tally: Tally, is_defined: Flags) -> Floats:
        """Returns the weight of each group, which is 0 where the metric is not defined."""
        (positives, negatives), weights = class_weights(tally), is_defined.astype(np.float64)
        of_rows, of_positives, of_negatives = _POWERS[self.weighting]
        if of_rows:
            weights *= positives + self.per_negative * negatives
        if of_positives:
            weights *= positives
        if of_negatives:
            weights *= negatives
        return weights

    def log_gradient(self, totals: Floats) -> Floats:
        """Returns, for each group and class, the derivative of the log of the group's weight in a row's weight."""
        of_rows, of_positives, of_negatives = _POWERS[self.weighting]
        factors = np.array([self.per_negative, 1])
        of_classes = np.array([of_negatives, of_positives]) / np.where(totals > 0, totals, np.inf)
        return np.asarray(of_rows * factors / (totals * factors).sum(axis=1, keepdims=True) + of_classes)


class Sizes(NamedTuple):
    """The sums over the groups and the clusters of a mean that say how much it is worth."""

    expected: Floats
    """The variance that the groups' sizes lead one to expect, and Satterthwaite's sum of squares of its parts."""
    of_rows: Floats
    """For each class, the sum of the rows' squared shares in the mean."""
    of_clusters: Floats
    """The same for the clusters, and then their number. All are 0 without clusters."""

    @property
    def n_clusters(self) -> int:
        """The number of clusters that have a row in the mean."""
        return int(self.of_clusters[-1])

    @property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's (1946) degrees of freedom."""
        found = float(ratio(self.expected[0] ** 2, self.expected[1]))
        return max(min(found, self.n_clusters - 1) if self.n_clusters else found, 1.0)

    @property
    def rows_per_cluster(self) -> float:
        """How many times more the rarer class is worth in the mean if each row counts than if each cluster does."""
        return max(float(self.of_clusters[:-1].max() / self.of_rows.max()), 1.0)


def hc2_factor(share: Floats) -> Floats:
    """Returns the factor that makes up for a unit having drawn the mean towards itself (MacKinnon and White, 1985)."""
    return ratio(1.0, np.sqrt(np.where(share < 1 - 1e-12, 1 - share, np.nan)))


@dataclass(frozen=True)
class Design:
    """How the groups of a ranking enter a mean. Given where the metric is defined, it ignores the scores."""

    ranking: Ranking
    weights: GroupWeights
    is_defined: Flags
    """The groups in which the metric is defined."""
    share: Floats
    """The share of each group in the mean, of which these groups may be only some."""

    @cached_property
    def units(self) -> Floats:
        """For each group and class, the number of rows or clusters."""
        clusters = Clusters.of(self.ranking)
        return self.ranking.tally.rows if clusters is None else clusters.counts[:, :2]

    @cached_property
    def split(self) -> Ints:
        """The groups whose variance is read from their own rows or clusters. All others are whole units."""
        negatives, positives = self.units.T
        rarer = np.minimum(negatives, positives)
        rarer = np.where(rarer > 0, rarer, negatives + positives)
        # With the margin, rounding cannot decide between k equal groups of k positives.
        return np.flatnonzero(rarer * self.share > 1 + 1e-9)

    @cached_property
    def whole_factor(self) -> Floats:
        """The factor that turns a whole group's distance from the mean into its influence. It is 0 for the others."""
        factor = self.share * hc2_factor(self.share)
        factor[self.split] = 0
        return factor

    @cached_property
    def log_gradient(self) -> Floats:
        """For each split group and class, the derivative of the log of the group's weight in the weight of a row."""
        return self.weights.log_gradient(self.ranking.tally.totals[self.split])

    @cached_property
    def bessel(self) -> Floats:
        """For each split group and class, Bessel's correction for its number of units."""
        return bessel(self.units[self.split])

    def on_split(self, of_split: Floats) -> Floats:
        """Widens a table about the split groups and the classes with a row of 0 for each other group."""
        table = np.zeros((len(self.share), 2))
        table[self.split] = of_split
        return table

    def sizes(self, of_clusters: Floats | None) -> Sizes:
        """Returns what these groups add to the sizes of the mean, given what their clusters do if they have any."""
        per_unit = np.divide(1, self.units, out=np.zeros(self.units.shape), where=self.units > 0)
        expected = self.share**2 * (per_unit[:, NEGATIVE] + per_unit[:, POSITIVE])
        total = expected.sum()
        expected[self.split] = 0
        sums = np.array([total, (expected**2 / np.maximum(1 - self.share, 1e-9)).sum()])
        if of_clusters is None:
            return Sizes(sums, np.zeros(2), np.zeros(3))
        tally, totals = self.ranking.tally, self.ranking.tally.totals
        per_weight = np.divide(self.share[:, None], totals, out=np.zeros(totals.shape), where=totals > 0)
        return Sizes(sums, np.einsum("gc,gc,gc->c", per_weight, tally.squares, per_weight), of_clusters)
