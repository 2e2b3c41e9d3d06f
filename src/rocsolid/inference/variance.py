"""Variances from influence: DeLong (1988) for rows and Obuchowski (1997) for clusters. Nothing here knows a metric."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocsolid import threads
from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Flags, Floats, Ints, Numbers
from rocsolid.caching import cached_property
from rocsolid.counting.places import sum_by_place
from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.sample import Sample
from rocsolid.measures import fit as fits
from rocsolid.measures.fit import Fit, ratio


def bessel(units: Floats) -> Floats:
    """`I / (I - 1)`, and NaN for a single unit, which can show no variation."""
    return ratio(units, np.where(units == 1, np.nan, abs(units - 1)))


@dataclass(frozen=True)
class Clusters:
    """The independent units of a clustered sample. A cluster that spans groups is a unit in each."""

    sample: Sample
    unit: Ints
    """Of each row."""
    group: Ints
    """Of each unit."""

    @classmethod
    def of(cls, ranking: Ranking) -> "Clusters | None":
        """The clusters of a ranking, if it has any."""
        if ranking.sample is None or ranking.cluster is None:
            return None
        n_clusters = int(ranking.cluster.max()) + 1
        if ranking.groups is None:
            return cls(ranking.sample, ranking.cluster, np.zeros(n_clusters, np.int64))
        unit, pairs = numbered(ranking.groups * n_clusters + ranking.cluster)
        return cls(ranking.sample, unit, pairs // n_clusters)

    @cached_property
    def _places(self) -> Ints:
        return 2 * self.unit + self.sample.is_positive

    @cached_property
    def weights(self) -> Floats:
        """For each unit and class, the weight of its rows."""
        return sum_by_place(self._places, self.sample.rows.mass, len(self.group))

    def sums(self, slopes: Floats) -> Floats:
        """For each unit and class, the sum of `psi`, given the slope of each row."""
        mass = self.sample.rows.mass
        return sum_by_place(self._places, slopes if mass is None else slopes * mass, len(self.group))

    def by_group(self, of_units: Array) -> Floats:
        """A table about units, summed within each group."""
        return np.add.reduceat(of_units, self._first_units, dtype=np.float64)

    @cached_property
    def _first_units(self) -> Ints:
        return np.searchsorted(self.group, np.arange(self.group[-1] + 1))

    @cached_property
    def counts(self) -> Floats:
        """For each group, the units with a negative, with a positive, and in all."""
        return np.column_stack([self.by_group(self.weights > 0), np.diff(self._first_units, append=len(self.group))])


def effective_sizes(ranking: Ranking, clusters: Clusters | None) -> Floats:
    """For each group and class, how many independent rows of equal weight would be as informative (Kish, 1965).

    A cluster counts as one row of its whole weight, which is the least that it can be worth.
    """
    if clusters is None:
        return fits.effective_sizes(ranking.tally)
    return ratio(ranking.tally.totals**2, clusters.by_group(clusters.weights**2))


def degrees_of_freedom(ranking: Ranking, clusters: Clusters | None) -> Floats | None:
    """For each group, one less than the effective clusters of the class that has fewer. None for independent rows."""
    return None if clusters is None else np.fmax(effective_sizes(ranking, clusters).min(axis=1).round() - 1, 1)


def evident_sizes(ranking: Ranking, clusters: Clusters | None, fit: Fit, share: Floats, variance: Floats) -> Floats:
    """`effective_sizes`, raised as far as a measure's errors show that the rows of a cluster are independent."""
    least = effective_sizes(ranking, clusters)
    if clusters is None:
        return least
    most, design_effect = fits.effective_sizes(ranking.tally), ratio(variance, fit.sum_of_squares.sum(axis=1))
    seen = np.fmax(np.minimum(ratio(most, design_effect[:, None]), most), least)
    return as_far_as_shown(least, seen, (seen.min(axis=1) * share * (1 - share))[:, None])


def as_far_as_shown(least: Numbers, seen: Floats, errors: Floats) -> Floats:
    """A size between the least possible and the one that a variance suggests: the more errors, the nearer to that."""
    sizes: Floats = least * ratio(seen, least) ** (errors / (errors + 1))
    return sizes


def has_spread(ranking: Ranking, clusters: Clusters | None) -> Flags:
    """For each group, whether both classes have more than one row, or cluster."""
    units = ranking.tally.rows if clusters is None else clusters.counts
    return (units[:, NEGATIVE] > 1) & (units[:, POSITIVE] > 1)


def _combined(negatives: Floats, positives: Floats, across: Floats | float, counts: Floats) -> Floats:
    """The variance, from the sums over units of `b * b`, `a * a` and `2 * a * b`, and the counts of units."""
    factor = bessel(counts)
    variance: Floats = factor[..., NEGATIVE] * negatives + factor[..., POSITIVE] * positives + factor[..., -1] * across
    return variance


def variance(ranking: Ranking, fit: Fit, clusters: Clusters | None) -> Floats:
    """The variance of a measure in each group; NaN where a class has a single row or cluster."""
    if clusters is None:
        return _combined(fit.sum_of_squares[:, NEGATIVE], fit.sum_of_squares[:, POSITIVE], 0.0, ranking.tally.rows)
    return variance_of_rows(ranking, fit.gradient_by_row(ranking), clusters)


def variance_of_rows(ranking: Ranking, slopes: Floats, clusters: Clusters | None) -> Floats:
    """The same for any figure, such as a difference, given its slope by row."""
    if clusters is None:
        sample, groups = ranking.require_sample("A paired comparison"), ranking.groups
        classes = sample.is_positive + (0 if groups is None else 2 * groups)
        spread = sum_by_place(classes, slopes**2 * squared_weights(sample), ranking.tally.n_groups)
        return _combined(spread[:, NEGATIVE], spread[:, POSITIVE], 0.0, ranking.tally.rows)
    b, a = clusters.sums(slopes).T
    negatives, positives, across = (clusters.by_group(x * y) for x, y in ((b, b), (a, a), (a, b)))
    return np.maximum(_combined(negatives, positives, 2 * across, clusters.counts), 0)


def covariance(ranking: Ranking, slopes: Sequence[Floats], clusters: Clusters | None) -> Floats:
    """The covariance matrix of some measures on the rows of one ungrouped ranking, given each one's slope by row."""
    if clusters is not None:
        b, a = np.stack([clusters.sums(of_rows) for of_rows in slopes]).T
        return _combined(b.T @ b, a.T @ a, a.T @ b + b.T @ a, clusters.counts[0])
    sample = ranking.require_sample("A paired comparison")
    by_class, squares = np.sqrt(bessel(ranking.tally.rows[0])), sample.rows.squares

    def products(own: slice) -> Floats:
        scaled = np.stack([of_rows[own] for of_rows in slopes])
        scaled *= by_class.take(sample.is_positive[own]) * (1.0 if squares is None else np.sqrt(squares[own]))
        return scaled @ scaled.T

    total: Floats = np.sum(threads.spread(products, threads.stretches(len(sample.scores))), axis=0)
    return total


def squared_weights(sample: Sample) -> Numbers:
    """For each row, the sum of the squared weights of the rows that it stands for."""
    rows = sample.rows
    return 1.0 if rows.mass is None else rows.squares
