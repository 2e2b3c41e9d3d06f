"""How the groups of a ranking enter a mean: their weights, and the independent units that it rests on.

A group's variance can be read from its own rows, or from how it differs from the other groups. The first fails in a
small group, whose lone positive shows no spread, and the second fails when groups are few. So each group takes
whichever is more numerous: it is one *whole* unit if the groups outnumber the rows or clusters of its rarer class.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints
from rocsolid.caching import cached_property
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError
from rocsolid.inference.variance import Clusters, bessel
from rocsolid.inputs import options
from rocsolid.measures.fit import class_weights, ratio

Weighting: TypeAlias = Literal["rows", "equal", "pairs", "positives"]

# A group's weight is `(P + N) ** a * P ** b * N ** c`, for the weights `P` and `N` of its classes.
_POWERS = {"rows": (1, 0, 0), "equal": (0, 0, 0), "pairs": (0, 1, 1), "positives": (0, 1, 0)}


def group_weights(positives: Floats, negatives: Floats, weighting: Weighting) -> Floats:
    """What each group counts for, given the weights of its classes: nothing unless it has both."""
    weights: Floats = ((positives > 0) & (negatives > 0)).astype(np.float64)
    of_rows, of_positives, of_negatives = _POWERS[weighting]
    if of_rows:
        weights *= positives + negatives
    if of_positives:
        weights *= positives
    if of_negatives:
        weights *= negatives
    return weights


@dataclass(frozen=True)
class Crossings:
    """How clusters meet groups. A *unit* is the rows of one cluster in one group."""

    units: Clusters
    cluster: Ints
    """Of each unit."""
    parts: Floats
    """For each class and unit, its part of that class in its group."""
    of_groups: Floats
    """The share of each group in the mean."""

    @classmethod
    def of(cls, ranking: Ranking, units: Clusters, share: Floats) -> "Crossings":
        """The crossings of a ranking whose groups have these shares."""
        parts = np.nan_to_num(ratio(units.weights, ranking.tally.totals[units.group])).T
        return cls(units, cluster_of_each(units), parts, share)

    def by_cluster(self, of_units: Floats) -> Floats:
        """Each row of a table that has a column for each unit, summed within clusters."""
        return np.array([np.bincount(self.cluster, row) for row in of_units], np.float64)

    @cached_property
    def shares(self) -> Floats:
        """For each class and cluster, its share in the mean."""
        return self.by_cluster(self.parts * self.of_groups[self.units.group])

    @property
    def n_clusters(self) -> int:
        """The clusters that have a row in the mean."""
        return int(np.count_nonzero(self.shares.sum(axis=0)))

    @cached_property
    def touched(self) -> Floats:
        """For each unit, the part of its group's pairs that have a row in it."""
        touched: Floats = 1 - (1 - self.parts[NEGATIVE]) * (1 - self.parts[POSITIVE])
        return touched


def cluster_of_each(units: Clusters) -> Ints:
    """The cluster of each unit of a grouped ranking."""
    cluster = np.empty(len(units.group), np.int64)
    cluster.put(units.unit, np.asarray(units.sample.rows.cluster))
    return cluster


def undrawn(share: Floats) -> Floats:
    """The factor that makes up for a part having drawn the mean towards itself (MacKinnon and White's HC2, 1985)."""
    return ratio(1.0, np.sqrt(np.where(share < 1 - 1e-12, 1 - share, np.nan)))


@dataclass(frozen=True)
class Design:
    """How the groups of a ranking enter a mean. It depends on the rows alone, and not on their scores."""

    ranking: Ranking
    weighting: Weighting
    share: Floats
    """Of each group in the mean."""
    crossings: Crossings | None

    @classmethod
    def of(cls, ranking: Ranking, weighting: Weighting) -> "Design":
        """The design, if there is anything to average."""
        options.one_of("weighting", weighting, get_args(Weighting))
        weights = group_weights(*class_weights(ranking.tally), weighting)
        if not (total := weights.sum()):
            raise InputError(
                f"None of the {len(weights):,} segments has both a positive and a negative, so there is nothing to "
                "average. Pass coarser segments, which do not follow from the label."
            )
        weights /= total
        clusters = Clusters.of(ranking)
        return cls(ranking, weighting, weights, None if clusters is None else Crossings.of(ranking, clusters, weights))

    @cached_property
    def units(self) -> Floats:
        """For each group and class, the rows or clusters."""
        return self.ranking.tally.rows if self.crossings is None else self.crossings.units.counts[:, :2]

    @cached_property
    def split(self) -> Ints:
        """The groups whose variance is read from their own rows or clusters. All others are whole units."""
        rarer = np.minimum(self.units[:, NEGATIVE], self.units[:, POSITIVE])
        # With the margin, rounding cannot decide between k equal groups of k positives.
        return np.flatnonzero(rarer * self.share > 1 + 1e-9)

    @cached_property
    def pull(self) -> Floats:
        """What a whole group's distance from the mean is multiplied by to give its influence; 0 for the others."""
        pull = self.share * undrawn(self.share)
        pull[self.split] = 0
        return pull

    @cached_property
    def growth(self) -> Floats:
        """For each split group and class, the derivative of the logarithm of the group's weight in that of a row."""
        totals, (of_rows, of_positives, of_negatives) = self.ranking.tally.totals[self.split], _POWERS[self.weighting]
        growth: Floats = of_rows / totals.sum(axis=1, keepdims=True) + np.array([of_negatives, of_positives]) / totals
        return growth

    @cached_property
    def bessel(self) -> Floats:
        """For each split group and class, `I / (I - 1)`."""
        return bessel(self.units[self.split])

    @cached_property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's (1946), from the variances that the groups' sizes lead one to expect."""
        negatives, positives = self.units.T
        expected = self.share**2 * (positives + negatives) / np.maximum(positives * negatives, 1)
        total = expected.sum()
        expected[self.split] = 0
        found = float(ratio(total**2, (expected**2 / np.maximum(1 - self.share, 1e-9)).sum()))
        return max(found if self.crossings is None else min(found, self.crossings.n_clusters - 1), 1.0)

    @cached_property
    def smaller_class(self) -> tuple[float, float]:
        """The rarer class of a single sample as informative as the mean: if a cluster is one row, and if none is."""
        tally, used = self.ranking.tally, self.share > 0
        per_weight = np.divide(self.share[:, None], tally.totals, out=np.zeros(tally.totals.shape), where=used[:, None])
        in_rows = float(1 / np.einsum("gc,gc,gc->c", per_weight, tally.squares, per_weight).max())
        if self.crossings is None:
            return in_rows, in_rows
        return min(in_rows, float(1 / (self.crossings.shares**2).sum(axis=1).max())), in_rows
