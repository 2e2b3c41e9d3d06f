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
from rocsolid.inference.variance import Clusters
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
class Design:
    """How the groups of a ranking enter a mean. It depends on the rows alone, and not on their scores."""

    ranking: Ranking
    weighting: Weighting
    share: Floats
    """Of each group in the mean."""
    clusters: Clusters | None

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
        return cls(ranking, weighting, weights, Clusters.of(ranking))

    @cached_property
    def units(self) -> Floats:
        """For each group and class, the rows or clusters."""
        return self.ranking.tally.rows if self.clusters is None else self.clusters.counts[:, :2]

    @cached_property
    def split(self) -> Ints:
        """The groups whose variance is read from their own rows or clusters. All others are whole units."""
        rarer = np.minimum(self.units[:, NEGATIVE], self.units[:, POSITIVE])
        # With the margin, rounding cannot decide between k equal groups of k positives.
        return np.flatnonzero(rarer * self.share > 1 + 1e-9)

    @cached_property
    def pull(self) -> Floats:
        """What a whole group's distance from the mean is multiplied by to give its influence; 0 for the others.

        The divisor makes up for the group having drawn the mean towards itself (MacKinnon and White's HC2, 1985).
        """
        pull = ratio(self.share, np.sqrt(1 - self.share))
        pull[self.split] = 0
        return np.where(np.isinf(pull), np.nan, pull) if self.share.max() == 1 else pull

    @cached_property
    def growth(self) -> Floats:
        """For each split group and class, the derivative of the logarithm of the group's weight in that of a row."""
        totals, (of_rows, of_positives, of_negatives) = self.ranking.tally.totals[self.split], _POWERS[self.weighting]
        growth: Floats = of_rows / totals.sum(axis=1, keepdims=True) + np.array([of_negatives, of_positives]) / totals
        return growth

    @cached_property
    def bessel(self) -> Floats:
        """For each split group and class, `I / (I - 1)`."""
        return self.units[self.split] / (self.units[self.split] - 1)

    @cached_property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's (1946), from the variances that the groups' sizes lead one to expect."""
        negatives, positives = self.units.T
        expected = self.share**2 * (positives + negatives) / np.maximum(positives * negatives, 1)
        total = expected.sum()
        expected[self.split] = 0
        found = float(ratio(total**2, expected @ (expected / np.maximum(1 - self.share, 1e-9))))
        return max(found if self.clusters is None else min(found, self.n_clusters - 1), 1.0)

    @cached_property
    def smaller_class(self) -> tuple[float, float]:
        """The rarer class of a single sample as informative as the mean: if a cluster is one row, and if none is."""
        tally, used = self.ranking.tally, self.share > 0
        per_weight = np.divide(self.share[:, None], tally.totals, out=np.zeros(tally.totals.shape), where=used[:, None])
        in_rows = float(1 / np.einsum("gc,gc,gc->c", per_weight, tally.squares, per_weight).max())
        if self.clusters is None:
            return in_rows, in_rows
        parts = self.clusters.weights * per_weight[self.clusters.group]
        return min(in_rows, *(1 / (np.bincount(self.cluster_of, part) ** 2).sum() for part in parts.T)), in_rows

    @cached_property
    def cluster_of(self) -> Ints:
        """The cluster of each of the clusters' units."""
        assert self.clusters is not None
        cluster_of = np.empty(len(self.clusters.group), np.int64)
        cluster_of[self.clusters.unit] = self.ranking.cluster
        return cluster_of

    @cached_property
    def n_clusters(self) -> int:
        """The clusters that have a row in the mean."""
        assert self.clusters is not None
        return int(np.count_nonzero(np.bincount(self.cluster_of, self.share[self.clusters.group])))

    @cached_property
    def presence(self) -> Floats:
        """For each of the clusters' units, its part of a whole group's influence. The squares add up to 1.

        So two whole groups covary in full if they have the same clusters, and not at all if they share none.
        """
        assert self.clusters is not None
        group = self.clusters.group
        parts = np.nan_to_num(ratio(self.clusters.weights, self.ranking.tally.totals[group])).max(axis=1)
        presence: Floats = parts / np.sqrt(self.clusters.by_group(parts**2))[group]
        return presence


class Means(NamedTuple):
    """The mean of each of some rankings, and what their uncertainty rests on."""

    values: Floats
    covariance: Floats
    """NaN where it cannot be estimated."""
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
    distances = np.stack([np.where(design.share > 0, fit.value, 0.0) for fit in fits])
    means = np.array([min(float((values * design.share).sum()), 1.0) for values in distances])
    distances -= means[:, None]
    find = _between_rows if design.clusters is None else _between_clusters
    return Means(means, find(design, rankings, fits, distances), design)


def _products(influences: Floats) -> Floats:
    return influences @ influences.T


def _on_split(design: Design, of_split: Floats) -> Floats:
    """A table about the split groups and the classes, with a row of 0 for each other group."""
    table = np.zeros((len(design.share), 2))
    table[design.split] = of_split
    return table


def _slopes(ranking: Ranking, fit: Fit) -> Floats:
    return np.nan_to_num(ranking.for_each_row(fit.slopes()), copy=False)


def _between_rows(design: Design, rankings: Sequence[Ranking], fits: Sequence[Fit], distances: Floats) -> Floats:
    """The covariance from the whole groups, from the sizes of the split ones, and from the order within those."""
    covariance, split = _products(distances * design.pull), design.split
    if not len(split):
        return covariance
    share, squares = design.share[split], design.ranking.tally.squares[split]
    covariance += _products(distances[:, split] * share * np.sqrt((squares * design.growth**2).sum(axis=1)))
    factors = share[:, None] ** 2 * design.bessel
    if len(fits) == 1:
        return covariance + float((factors * fits[0].spread[split]).sum())
    sample = design.ranking.require_sample("A paired comparison")
    of_rows = _on_split(design, factors)[design.ranking.groups, sample.is_positive.view(np.uint8)]
    if (mass := sample.rows.mass) is not None:
        of_rows *= mass if sample.rows.weight is None else mass * sample.rows.weight
    return covariance + _products(np.stack(list(map(_slopes, rankings, fits))) * np.sqrt(of_rows))


def _between_clusters(design: Design, rankings: Sequence[Ranking], fits: Sequence[Fit], distances: Floats) -> Floats:
    """The covariance from each cluster's influence, summed over all the groups that it has rows in."""
    clusters = design.clusters
    assert clusters is not None
    group, share = clusters.group, design.share[design.split, None]
    per_distance = design.pull[group] * design.presence
    per_distance += (clusters.weights * _on_split(design, share * design.growth)[group]).sum(axis=1)
    influences = distances[:, group] * per_distance
    if len(design.split):
        per_psi = _on_split(design, share * np.sqrt(design.bessel))[group]
        for of_units, ranking, fit in zip(influences, rankings, fits, strict=True):
            of_units += (clusters.sums(_slopes(ranking, fit)) * per_psi).sum(axis=1)
    by_cluster = np.stack([np.bincount(design.cluster_of, of_units) for of_units in influences])
    return _products(by_cluster) * (1.0 if design.n_clusters > 1 else np.nan)
