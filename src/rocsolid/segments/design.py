"""Works out how the groups of a ranking enter a mean: their weights, and the independent units that it rests on.

A group's variance can be read from its own rows, or from how it differs from the other groups. The first fails in a
small group, whose lone positive shows no spread, and the second fails when groups are few. So each group takes
whichever is more numerous: it is one *whole* unit if the groups outnumber the rows or clusters of its rarer class.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.errors import InputError, option
from rocsolid.inference.variance import Clusters, bessel
from rocsolid.inputs import options
from rocsolid.measures.fit import class_weights, ratio
from rocsolid.measures.metric import Metric
from rocsolid.runtime.caching import cached_property
from rocsolid.segments.wording import requirement

Weighting: TypeAlias = Literal["rows", "equal", "pairs", "positives"]

# A group's weight is `(P + N) ** a * P ** b * N ** c`, for the weights `P` and `N` of its classes.
_POWERS = {"rows": (1, 0, 0), "equal": (0, 0, 0), "pairs": (0, 1, 1), "positives": (0, 1, 0)}


class GroupWeights(NamedTuple):
    """The rule for what each group counts for in a mean."""

    weighting: Weighting
    per_negative: float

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


@dataclass(frozen=True)
class Crossings:
    """How clusters meet groups. A *unit* is the rows of one cluster in one group."""

    units: Clusters
    cluster: Ints
    """The cluster of each unit."""
    parts: Floats
    """For each class and unit, its part of that class in its group."""
    of_groups: Floats
    """The share of each group in the mean."""

    @classmethod
    def of(cls, ranking: Ranking, units: Clusters, share: Floats) -> "Crossings":
        """Returns the crossings of a ranking whose groups have these shares."""
        parts = np.nan_to_num(ratio(units.weights, ranking.tally.totals[units.group])).T
        return cls(units, cluster_of_each(units), parts, share)

    def by_cluster(self, of_units: Floats) -> Floats:
        """Sums each row of a table that has a column for each unit within clusters."""
        return np.array([np.bincount(self.cluster, row) for row in of_units], np.float64)

    @cached_property
    def shares(self) -> Floats:
        """For each class and cluster, its share in the mean."""
        return self.by_cluster(self.parts * self.of_groups[self.units.group])

    @property
    def n_clusters(self) -> int:
        """The number of clusters that have a row in the mean."""
        return int(np.count_nonzero(self.shares.sum(axis=0)))

    @cached_property
    def touched(self) -> Floats:
        """For each unit, the part of its group's pairs that have a row in it."""
        touched: Floats = 1 - (1 - self.parts[NEGATIVE]) * (1 - self.parts[POSITIVE])
        return touched


def cluster_of_each(units: Clusters) -> Ints:
    """Returns the cluster of each unit of a grouped ranking."""
    cluster = np.empty(len(units.group), np.int64)
    cluster.put(units.unit, np.asarray(units.sample.rows.cluster))
    return cluster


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
    """The share of each group in the mean."""
    crossings: Crossings | None

    @classmethod
    def of(cls, ranking: Ranking, metric: Metric, weighting: Weighting, is_defined: Flags) -> "Design":
        """Returns the design of a mean over the groups in which a metric is defined, and refuses a mean of nothing."""
        options.one_of("weighting", weighting, get_args(Weighting))
        # A mean loss equals the pooled one only if the rows count as they do in it, at any stated prevalence.
        weights = GroupWeights(weighting, 1.0 if metric.needs == "ranks" else ranking.per_negative)
        share = weights.of(ranking.tally, is_defined)
        if not is_defined.any():
            raise InputError(
                f"None of the {len(share):,} segments has {requirement(metric)}, so there is nothing to average. "
                "Pass coarser segments, which do not follow from the label, or another metric."
            )
        if not (total := share.sum()):
            raise InputError(f"The segments that have a value hold no {weighting}. Pass {option('weighting', 'rows')}.")
        share /= total
        clusters = Clusters.of(ranking)
        crossings = None if clusters is None else Crossings.of(ranking, clusters, share)
        return cls(ranking, weights, is_defined, share, crossings)

    @cached_property
    def units(self) -> Floats:
        """For each group and class, the number of rows or clusters."""
        return self.ranking.tally.rows if self.crossings is None else self.crossings.units.counts[:, :2]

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

    @cached_property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's (1946) degrees of freedom, from the variances that the groups' sizes lead one to expect."""
        per_unit = np.divide(1, self.units, out=np.zeros(self.units.shape), where=self.units > 0)
        expected = self.share**2 * (per_unit[:, NEGATIVE] + per_unit[:, POSITIVE])
        total = expected.sum()
        expected[self.split] = 0
        found = float(ratio(total**2, (expected**2 / np.maximum(1 - self.share, 1e-9)).sum()))
        return max(found if self.crossings is None else min(found, self.crossings.n_clusters - 1), 1.0)

    @cached_property
    def rows_per_cluster(self) -> float:
        """How many times more the rarer class is worth in the mean if each row counts than if each cluster does."""
        if self.crossings is None:
            return 1.0
        tally, totals = self.ranking.tally, self.ranking.tally.totals
        per_weight = np.divide(self.share[:, None], totals, out=np.zeros(totals.shape), where=totals > 0)
        of_rows = np.einsum("gc,gc,gc->c", per_weight, tally.squares, per_weight).max()
        return max(float((self.crossings.shares**2).sum(axis=1).max() / of_rows), 1.0)
