"""Variances from influence: DeLong (1988) for rows and Obuchowski (1997) for clusters. Nothing here knows a metric."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Numbers
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.parts import sum_parts
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.units import Part, Units
from rocsolid.inputs.sample import Sample
from rocsolid.measures import fit as fits
from rocsolid.measures.fit import Fit, ratio
from rocsolid.runtime import threads

# A gap's variance that is below this share of a model's own may be off by more than a thousandth with the usual knots.
_BLURRED_BY_KNOTS = 1e-4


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


def _combined(products: Floats, counts: Floats) -> Floats:
    """Returns a covariance from the sums of products of the units' influences: in each class, and any across them."""
    factor = bessel(counts)
    of_classes = factor[..., NEGATIVE] * products[..., NEGATIVE] + factor[..., POSITIVE] * products[..., POSITIVE]
    return np.asarray(of_classes if products.shape[-1] == 2 else of_classes + factor[..., -1] * products[..., -1])


def _products(units: Units, first: Floats, second: Floats) -> Floats:
    """Sums the products of two influences by unit and class in each group: within each class, and across them."""
    across = first[:, NEGATIVE] * second[:, POSITIVE] + first[:, POSITIVE] * second[:, NEGATIVE]
    return np.column_stack([units.by_group(first * second), units.by_group(across)])


@np.errstate(invalid="ignore", over="ignore")
def _between_clusters(part: Part) -> list[Floats]:
    """Returns the `_products` of the first and the last figure."""
    influences = part.influences()
    return [_products(part.units, influences[0], influences[-1])]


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
    if fit.between_clusters is None:
        (fit.between_clusters,) = sum_parts([ranking], [fit], _between_clusters)
    return np.maximum(_combined(fit.between_clusters, counts), 0)


def covariance_by_group(ranking: Ranking, first: Fit, second: Fit, clusters: Clusters | None) -> Floats:
    """Returns the covariance of two measures of one ranking in each group."""
    if clusters is None:
        return _combined(first.sum_of_products(second), ranking.tally.rows)
    return _combined(sum_parts([ranking, ranking], [first, second], _between_clusters)[0], clusters.counts)


def gap_variances(rankings: Sequence[Ranking], fits: Sequence[Fit]) -> list[Floats]:
    """Returns the variance, in each group, of each later fit less the first. The rankings share their rows."""
    if (clusters := Clusters.of(rankings[0])) is None:
        found = [_combined(own, rankings[0].tally.rows) for own in sum_parts(rankings, fits, _gap_squares_of_rows)]
    else:
        products = _with_own_products(rankings, fits, _gap_squares_of_clusters)
        found = [np.maximum(_combined(own, clusters.counts), 0) for own in products]
    return gap_variances(rankings, fits) if _sharpened(rankings, fits, np.array(found)) else found


def gap_covariance(rankings: Sequence[Ranking], fits: Sequence[Fit]) -> Floats:
    """Returns the covariance matrix of each later fit less the first. The rankings share their rows, in one group."""
    if (clusters := Clusters.of(rankings[0])) is None:
        found = sum_parts(rankings, fits, partial(_gap_products_of_rows, bessel(rankings[0].tally.rows[0])))[0]
    else:
        found = _combined(_with_own_products(rankings, fits, _gap_products_of_clusters)[0], clusters.counts[0])
    return gap_covariance(rankings, fits) if _sharpened(rankings, fits, np.diag(found)[:, None]) else found


def _sharpened(rankings: Sequence[Ranking], fits: Sequence[Fit], of_gaps: Floats) -> bool:
    """Gives the fits of kept rows more knots if a gap is so small that those may blur it. Says whether any has more."""
    if rankings[0].kept is None:
        return False
    if not ((of_gaps > 0) & (of_gaps < _BLURRED_BY_KNOTS * row_variance(rankings[0], fits[0]))).any():
        return False
    return sum(fit.sharpen_lookup(len(fits)) for fit in fits) > 0


def _gap_gradients(part: Part) -> list[Floats]:
    """Subtracts the first figure's gradient from the others. Subtracting covariances would lose a small gap."""
    first, *others = part.gradients()
    for gradient in others:
        gradient -= first
    return others


@np.errstate(invalid="ignore", over="ignore")
def _gap_squares_of_rows(part: Part) -> list[Floats]:
    classes, squares = part.is_positive + (0 if part.groups is None else 2 * part.groups), squared_weights(part)
    return [sum_by_index(classes, gap**2 * squares, part.n_groups) for gap in _gap_gradients(part)]


@np.errstate(invalid="ignore", over="ignore")
def _gap_products_of_rows(factors: Floats, part: Part) -> list[Floats]:
    gaps, by_class, squares = _gap_gradients(part), np.sqrt(factors), part.rows.squares

    def products(own: slice) -> Floats:
        scaled = np.stack([of_rows[own] for of_rows in gaps])
        scaled *= by_class.take(part.is_positive[own]) * (1.0 if squares is None else np.sqrt(squares[own]))
        return scaled @ scaled.T

    return [np.sum(threads.parallel_map(products, threads.stretches(len(part.is_positive))), axis=0)]


def _gap_squares_of_clusters(units: Units, gaps: list[Floats]) -> list[Floats]:
    return [_products(units, gap, gap) for gap in gaps]


def _gap_products_of_clusters(_: Units, gaps: list[Floats]) -> list[Floats]:
    b, a = np.stack(gaps).T
    return [np.dstack([b.T @ b, a.T @ a, a.T @ b + b.T @ a])]


@np.errstate(invalid="ignore", over="ignore")
def _own_and_gaps(of_gaps: Callable[[Units, list[Floats]], list[Floats]], part: Part) -> list[Floats]:
    first, *others = influences = part.influences()
    own = [_products(part.units, influence, influence) for influence in influences]
    return own + of_gaps(part.units, [influence - first for influence in others])


def _with_own_products(
    rankings: Sequence[Ranking], fits: Sequence[Fit], of_gaps: Callable[[Units, list[Floats]], list[Floats]]
) -> list[Floats]:
    """Sums some work on the gaps between the clusters' influences, in a pass that serves each fit's variance too."""
    found = sum_parts(rankings, fits, partial(_own_and_gaps, of_gaps))
    for fit in fits:
        fit.between_clusters = found.pop(0)
    return found


@np.errstate(invalid="ignore", over="ignore")
def unit_products(factors: Floats, part: Part) -> list[Floats]:
    """Sums each two figures' products over the rows or clusters, given a factor on the gradient by group and class."""
    scaled = np.stack(part.gradients()) * factors[0 if part.groups is None else part.groups, part.is_positive * 1]
    if (cluster := part.rows.cluster) is None:
        scaled *= np.sqrt(squared_weights(part))
    else:
        mass = 1.0 if part.rows.mass is None else part.rows.mass
        scaled = np.array([np.bincount(cluster, gradient * mass) for gradient in scaled])
    return [scaled @ scaled.T]


def squared_weights(sample: Sample | Part) -> Numbers:
    """For each row, the sum of the squared weights of the rows that it stands for."""
    rows = sample.rows
    return 1.0 if rows.mass is None else rows.squares
