"""Variances from influence: DeLong (1988) for rows and Obuchowski (1997) for clusters. Nothing here knows a metric."""

from collections.abc import Sequence

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Numbers
from rocsolid.counting.clusters import Clusters as Clusters
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.sample import Sample
from rocsolid.measures import fit as fits
from rocsolid.measures.fit import Fit, ratio
from rocsolid.runtime import threads


def bessel(units: Floats) -> Floats:
    """Returns `I / (I - 1)`, and NaN for a single unit, which can show no variation."""
    return units / np.where(units == 1, np.nan, abs(units - 1))


def effective_sizes(ranking: Ranking, clusters: Clusters | None) -> Floats:
    """Returns, for each group and class, how many independent rows of equal weight are as informative (Kish, 1965).

    A cluster counts as one row of its whole weight, which is the least that it can be worth.
    """
    return fits.effective_sizes(ranking.tally) if clusters is None else ratio(ranking.tally.totals**2, clusters.squares)


def degrees_of_freedom(ranking: Ranking, clusters: Clusters | None) -> Floats | None:
    """Returns one less than the effective clusters of each group's class that has fewer, or None without clusters."""
    return None if clusters is None else np.fmax(np.fmin(*effective_sizes(ranking, clusters).T).round() - 1, 1)


def has_spread(ranking: Ranking, clusters: Clusters | None) -> Flags:
    """Tells in which groups both classes have more than one row, or cluster."""
    units = ranking.tally.rows if clusters is None else clusters.counts
    return (units[:, NEGATIVE] > 1) & (units[:, POSITIVE] > 1)


def _combined(within: Floats, counts: Floats, across: Floats | float = 0.0) -> Floats:
    """Returns a covariance from the sums of products of the units' influences: within each class, and across them."""
    factor = bessel(counts)
    of_classes = factor[..., NEGATIVE] * within[..., NEGATIVE] + factor[..., POSITIVE] * within[..., POSITIVE]
    return np.asarray(of_classes + factor[..., -1] * across)


def _between_clusters(clusters: Clusters, first: Floats, second: Floats, counts: Floats) -> Floats:
    """Returns the covariance in each group, from two influences by unit and class."""
    across = first[:, NEGATIVE] * second[:, POSITIVE] + first[:, POSITIVE] * second[:, NEGATIVE]
    return _combined(clusters.by_group(first * second), counts, clusters.by_group(across))


def row_variance(ranking: Ranking, fit: Fit) -> Floats:
    """Returns the variance that a measure would have in each group if all rows were independent."""
    return _combined(fit.sum_of_squares, ranking.tally.rows)


def variance(ranking: Ranking, fit: Fit, clusters: Clusters | None, matters: Flags | None = None) -> Floats:
    """Returns the variance of a measure in each group. It is NaN where a class has a single row or cluster.

    A rate of counts passes the classes that it depends on as `matters`. It then needs only two clusters of those.
    """
    counts = ranking.tally.rows if clusters is None else clusters.counts
    if matters is not None:
        counts = counts.copy()
        counts[:, :2][(counts[:, :2] == 1) & (~matters | (clusters is None))] = 2
    if clusters is None:
        return _combined(fit.sum_of_squares, counts)
    influence = fit.influence_by_cluster(ranking, clusters)
    return np.maximum(_between_clusters(clusters, influence, influence, counts), 0)


def covariance_by_group(ranking: Ranking, first: Fit, second: Fit, clusters: Clusters | None) -> Floats:
    """Returns the covariance of two measures of one ranking in each group."""
    if clusters is None:
        return _combined(first.sum_of_products(second), ranking.tally.rows)
    of_first, of_second = (fit.influence_by_cluster(ranking, clusters) for fit in (first, second))
    return _between_clusters(clusters, of_first, of_second, clusters.counts)


def variance_of_rows(ranking: Ranking, gradient: Floats, clusters: Clusters | None) -> Floats:
    """Returns the variance of any figure in each group, such as a difference, given its gradient by row."""
    if clusters is not None:
        influence = clusters.sums(gradient)
        return np.maximum(_between_clusters(clusters, influence, influence, clusters.counts), 0)
    sample, groups = ranking.require_sample("A paired comparison"), ranking.groups
    classes = sample.is_positive + (0 if groups is None else 2 * groups)
    squares = sum_by_index(classes, gradient**2 * squared_weights(sample), ranking.tally.n_groups)
    return _combined(squares, ranking.tally.rows)


def covariance(ranking: Ranking, gradients: Sequence[Floats], clusters: Clusters | None) -> Floats:
    """Returns the covariance matrix of some figures on one ungrouped ranking, given each one's gradient by row."""
    if clusters is not None:
        b, a = np.stack([clusters.sums(of_rows) for of_rows in gradients]).T
        return _combined(np.dstack([b.T @ b, a.T @ a]), clusters.counts[0], a.T @ b + b.T @ a)
    sample = ranking.require_sample("A paired comparison")
    by_class, squares = np.sqrt(bessel(ranking.tally.rows[0])), sample.rows.squares

    def products(own: slice) -> Floats:
        scaled = np.stack([of_rows[own] for of_rows in gradients])
        scaled *= by_class.take(sample.is_positive[own]) * (1.0 if squares is None else np.sqrt(squares[own]))
        return scaled @ scaled.T

    total: Floats = np.sum(threads.parallel_map(products, threads.stretches(len(sample.scores))), axis=0)
    return total


def squared_weights(sample: Sample) -> Numbers:
    """For each row, the sum of the squared weights of the rows that it stands for."""
    rows = sample.rows
    return 1.0 if rows.mass is None else rows.squares
