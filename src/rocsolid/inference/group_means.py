"""The weighted mean of a measure over the groups that have both classes, and its covariance between rankings.

A group's variance can be read from its own rows, or from how it differs from the other groups. The first fails in a
small group, whose lone positive shows no spread, and the second fails when groups are few. So each group takes
whichever is more numerous: it is one *whole* unit if the groups outnumber the rows or clusters of its rarer class.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Ints, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError
from rocsolid.inference.variance import Clusters, bessel, squared_weights
from rocsolid.inputs import options
from rocsolid.measures.fit import Fit, Measure, class_weights, ratio

Weighting: TypeAlias = Literal["rows", "equal", "pairs", "positives"]

# A group's weight is `(P + N) ** a * P ** b * N ** c`, for the weights `P` and `N` of its classes.
_POWERS = {"rows": (1, 0, 0), "equal": (0, 0, 0), "pairs": (0, 1, 1), "positives": (0, 1, 0)}


def has_both_classes(ranking: Ranking) -> Flags:
    """The groups in which a ranking measure is defined."""
    positives, negatives = class_weights(ranking.tally)
    return (positives > 0) & (negatives > 0)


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


def _undrawn(share: Floats) -> Floats:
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
        pull = self.share * _undrawn(self.share)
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
        found = float(ratio(total**2, expected @ (expected / np.maximum(1 - self.share, 1e-9))))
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


class Means(NamedTuple):
    """The mean of each of some rankings, and what their uncertainty rests on."""

    values: Floats
    covariance: Floats
    """NaN where it cannot be estimated."""
    of_whole: Floats
    """For each ranking, the influence through the whole groups of each independent part: a group or a cluster."""
    design: Design

    @property
    def degrees_of_freedom(self) -> Numbers:
        """For Student's quantile, or None where the normal one serves."""
        found = self.design.degrees_of_freedom
        return None if math.isinf(found) else found


def group_means(rankings: Sequence[Ranking], measure: Measure, weighting: Weighting = "rows") -> Means:
    """The means of rankings that have the same rows and groups. One ranking without clusters needs only its tally."""
    design = Design.of(rankings[0], weighting)
    fits = [measure(ranking.tally) for ranking in rankings]
    needs_slopes = design.crossings is not None or len(design.split) > 0
    values = (fit.value if needs_slopes else fit.value_alone() for fit in fits)
    distances = np.stack([np.where(design.share > 0, own, 0.0) for own in values])
    means = np.array([min(float((own * design.share).sum()), 1.0) for own in distances])
    distances -= means[:, None]
    find = _between_rows if design.crossings is None else _between_clusters
    return Means(means, *find(design, rankings, fits, distances), design)


def _products(influences: Floats) -> Floats:
    return influences @ influences.T


def _on_split(design: Design, of_split: Floats) -> Floats:
    """A table about the split groups and the classes, with a row of 0 for each other group."""
    table = np.zeros((len(design.share), 2))
    table[design.split] = of_split
    return table


def _slopes(ranking: Ranking, fit: Fit) -> Floats:
    return np.nan_to_num(ranking.for_each_row(fit.slopes()), copy=False)


def _between_rows(
    design: Design, rankings: Sequence[Ranking], fits: Sequence[Fit], distances: Floats
) -> tuple[Floats, Floats]:
    """The covariance from the whole groups, from the sizes of the split ones, and from the order within those."""
    whole, split = distances * design.pull, design.split
    if not len(split):
        return _products(whole), whole
    share, squares = design.share[split], design.ranking.tally.squares[split]
    of_sizes = distances[:, split] * share * np.sqrt((squares * design.growth**2).sum(axis=1))
    covariance, factors = _products(whole) + _products(of_sizes), share[:, None] ** 2 * design.bessel
    if len(fits) == 1:
        return covariance + float((factors * fits[0].spread[split]).sum()), whole
    sample = design.ranking.require_sample("A paired comparison")
    of_rows = _on_split(design, factors)[design.ranking.groups, sample.is_positive.view(np.uint8)]
    of_rows *= squared_weights(sample)
    return covariance + _products(np.stack(list(map(_slopes, rankings, fits))) * np.sqrt(of_rows)), whole


def _between_clusters(
    design: Design, rankings: Sequence[Ranking], fits: Sequence[Fit], distances: Floats
) -> tuple[Floats, Floats]:
    """The covariance from each cluster's influence, summed over all the groups that it has rows in.

    In a whole group, a cluster answers for how far the pairs that it touches are from the mean. That gives the
    covariance between groups, and each group's own variance is then put back as that of one unit: the two-way
    clustering of Cameron, Gelbach and Miller (2011).
    """
    crossings, share = design.crossings, design.share[design.split, None]
    assert crossings is not None
    units, group = crossings.units, crossings.units.group
    psi = np.stack([units.sums(_slopes(ranking, fit)) for ranking, fit in zip(rankings, fits, strict=True)])
    in_split = (psi * _on_split(design, share * np.sqrt(design.bessel))[group]).sum(axis=2)
    in_split += distances[:, group] * (units.weights * _on_split(design, share * design.growth)[group]).sum(axis=1)
    gaps = psi.sum(axis=2) + distances[:, group] * crossings.touched
    in_whole = crossings.by_cluster(gaps * np.where(design.pull != 0, design.share, 0)[group])
    in_whole *= _undrawn(crossings.shares.mean(axis=0))
    by_cluster, own = _products(in_whole + crossings.by_cluster(in_split)), distances * design.pull
    covariance = by_cluster + _products(own) - _products(gaps * design.pull[group])
    # With few clusters, the subtraction can take most of it by chance. Without that, it errs on the large side.
    if np.isfinite(covariance).all() and np.linalg.eigvalsh(covariance - by_cluster / 4)[0] < -1e-9 * by_cluster.max():
        covariance = by_cluster
    untouched = np.sqrt(np.maximum(1 - units.by_group(crossings.touched**2), 0))
    return covariance, np.hstack([in_whole, own * untouched])
