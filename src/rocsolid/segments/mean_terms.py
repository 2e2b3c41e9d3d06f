"""The terms that some whole groups add to the covariance of a mean over groups."""

from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.parts import map_parts, sum_parts
from rocsolid.counting.units import Part
from rocsolid.inference.variance import row_variance, squared_weights
from rocsolid.measures.fit import ratio
from rocsolid.segments.design import Design, Sizes, hc2_factor
from rocsolid.segments.whole_groups import WholeGroups


class Terms(NamedTuple):
    """What some groups add to the covariance matrix of the models' means."""

    covariance: Floats
    by_cluster: Floats
    """The same without the subtraction of two-way clustering, by which it errs on the large side."""
    sizes: Sizes


def _products(influences: Floats) -> Floats:
    """Returns the sums of the products of each two rows of influences."""
    # After a call, BLAS's threads spin for a tenth of a second on the cores that the next count needs.
    return (influences**2).sum(keepdims=True) if len(influences) == 1 else influences @ influences.T


def _finite(values: Floats) -> Floats:
    """Puts 0 for the gradients in the groups that have none."""
    return np.nan_to_num(values, posinf=0, neginf=0)


def terms_of(groups: WholeGroups, design: Design, distances: Floats) -> Terms:
    """Returns the terms of some groups, given how far each model's value in each lies from its mean."""
    own = _products(distances * design.whole_factor)
    if not design.ranking.is_clustered:
        covariance = own + _of_split_rows(groups, design, distances)
        return Terms(covariance, covariance, design.sizes(None))
    work = partial(_between_clusters, _Factors.of(design, distances))
    by_cluster, counted_twice, of_clusters = sum_parts(groups.rankings, groups.fits, work)
    return Terms(by_cluster + own - counted_twice, by_cluster, design.sizes(of_clusters))


def _of_split_rows(groups: WholeGroups, design: Design, distances: Floats) -> Floats | float:
    """Sums the covariance from the sizes of the split groups, and from the rows within them."""
    if not len(split := design.split):
        return 0.0
    share, squares = design.share[split], design.ranking.tally.squares[split]
    of_sizes = _products(distances[:, split] * share * np.sqrt((squares * design.log_gradient**2).sum(axis=1)))
    if len(groups.fits) == 1:
        return of_sizes + float((share**2 * row_variance(design.ranking, groups.fits[0])[split]).sum())
    factors = design.on_split(share[:, None] ** 2 * design.bessel)
    return of_sizes + sum_parts(groups.rankings, groups.fits, partial(_between_rows, factors))[0]


@np.errstate(invalid="ignore", over="ignore")
def _between_rows(factors: Floats, part: Part) -> list[Floats]:
    of_rows = factors[part.groups, part.is_positive.view(np.uint8)] * squared_weights(part)
    return [_products(_finite(np.stack(part.gradients())) * np.sqrt(of_rows))]


class _Factors(NamedTuple):
    """What the clusters need to know of each group."""

    distances: Floats
    totals: Floats
    share: Floats
    whole_factor: Floats
    of_influence: Floats
    of_weight: Floats

    @classmethod
    def of(cls, design: Design, distances: Floats) -> "_Factors":
        share = design.share[design.split, None]
        of_split = design.on_split(share * np.sqrt(design.bessel)), design.on_split(share * design.log_gradient)
        return cls(distances, design.ranking.tally.totals, design.share, design.whole_factor, *of_split)


class _Crossings(NamedTuple):
    """How clusters meet groups. A *unit* is the rows of one cluster in one group."""

    in_whole: Floats
    """For each model and cluster, its influence through the whole groups."""
    in_split: Floats
    gaps: Floats
    """For each model and unit, how far the pairs that it touches are from the mean."""
    touched: Floats
    """For each unit, the part of its group's pairs that have a row in it."""
    shares: Floats
    """For each class and cluster, its share in the mean."""

    @classmethod
    @np.errstate(invalid="ignore", over="ignore")
    def of(cls, factors: _Factors, part: Part) -> "_Crossings":
        units, group = part.units, part.units.group

        def by_cluster(of_units: Floats) -> Floats:
            return np.array([np.bincount(units.cluster, row) for row in of_units], np.float64)

        parts = np.nan_to_num(ratio(units.weights, factors.totals[group])).T
        touched, shares = 1 - (1 - parts[NEGATIVE]) * (1 - parts[POSITIVE]), by_cluster(parts * factors.share[group])
        influences, distances = _finite(np.stack(part.influences())), factors.distances[:, group]
        in_split = (influences * factors.of_influence[group]).sum(axis=2)
        in_split += distances * (units.weights * factors.of_weight[group]).sum(axis=1)
        gaps = influences.sum(axis=2) + distances * touched
        in_whole = by_cluster(gaps * np.where(factors.whole_factor != 0, factors.share, 0)[group])
        return cls(in_whole * hc2_factor(shares.mean(axis=0)), by_cluster(in_split), gaps, touched, shares)


@np.errstate(invalid="ignore", over="ignore")
def _between_clusters(factors: _Factors, part: Part) -> list[Floats]:
    """Sums the products of each cluster's influence over all the groups that it has rows in, and `Sizes.of_clusters`.

    In a whole group, a cluster answers for how far the pairs that it touches are from the mean. That gives the
    covariance between groups, and each group's own variance is then put back as that of one unit: the two-way
    clustering of Cameron, Gelbach and Miller (2011).
    """
    found = _Crossings.of(factors, part)
    sizes = np.append((found.shares**2).sum(axis=1), np.count_nonzero(found.shares.sum(axis=0)))
    counted_twice = _products(found.gaps * factors.whole_factor[part.units.group])
    return [_products(found.in_whole + found.in_split), counted_twice, sizes]


def whole_influences(groups: WholeGroups, design: Design, distances: Floats) -> Floats:
    """Returns, for each model, the influence that each independent group or cluster has through the whole groups."""
    own = distances * design.whole_factor
    if not design.ranking.is_clustered:
        return own
    design.ranking.require_sample("A bootstrap of clusters")
    (found,) = map_parts(groups.rankings, groups.fits, partial(_Crossings.of, _Factors.of(design, distances)))
    untouched = np.sqrt(np.maximum(1 - design.ranking.units.by_group(found.touched**2), 0))
    return np.hstack([found.in_whole, own * untouched])
