"""The weighted mean of a measure over the groups that have both classes: its covariance and its interval."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import bootstrap
from rocsolid.inference.defaults import share_interval
from rocsolid.inference.estimates import by_method, remarks_on
from rocsolid.inference.intervals import FEW, Ends
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.variance import as_far_as_shown, squared_weights
from rocsolid.inputs.rows import Rows
from rocsolid.measures.fit import Fit, Measure, class_weights, ratio
from rocsolid.measures.metric import Metric
from rocsolid.segments.design import Design, Weighting, group_weights, undrawn

# An AUC usually has about this many times less variance than a rate out of its smaller class.
_SPREAD_BELOW_A_RATE = 3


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
    # After a call, BLAS's threads spin for a tenth of a second on the cores that the next count needs.
    return (influences**2).sum(keepdims=True) if len(influences) == 1 else influences @ influences.T


def _on_split(design: Design, of_split: Floats) -> Floats:
    """A table about the split groups and the classes, with a row of 0 for each other group."""
    table = np.zeros((len(design.share), 2))
    table[design.split] = of_split
    return table


def _slopes(ranking: Ranking, fit: Fit) -> Floats:
    return np.nan_to_num(ranking.for_each_row(fit.gradient()), copy=False)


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
        return covariance + float((factors * fits[0].sum_of_squares[split]).sum()), whole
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
    in_whole *= undrawn(crossings.shares.mean(axis=0))
    by_cluster, own = _products(in_whole + crossings.by_cluster(in_split)), distances * design.pull
    covariance = by_cluster + _products(own) - _products(gaps * design.pull[group])
    # With few clusters, the subtraction can take most of it by chance. Without that, it errs on the large side.
    if np.isfinite(covariance).all() and np.linalg.eigvalsh(covariance - by_cluster / 4)[0] < -1e-9 * by_cluster.max():
        covariance = by_cluster
    untouched = np.sqrt(np.maximum(1 - units.by_group(crossings.touched**2), 0))
    return covariance, np.hstack([in_whole, own * untouched])


def mean_estimate(ranking: Ranking, metric: Metric, weighting: Weighting, asked: IntervalOptions) -> Estimate:
    """The weighted mean of a metric over the groups that have both classes."""
    measure = metric.measure_for(ranking)
    means = group_means([ranking], measure, weighting)
    variance, least, width = means.covariance[0], metric.least, metric.width
    share = (means.values - least) / width

    def ends(z: Numbers) -> Ends:
        low, high = share_interval(share, variance / width**2, _smaller_class(means, share, variance / width**2), z)
        return width * low + least, width * high + least

    redraw = partial(mean_replicates, [ranking], measure, means, asked)
    found = by_method(metric, asked, means.values, variance, means.degrees_of_freedom, ("score", ends), redraw)
    remarks = (*remarks_on(ranking, metric), *_doubts(means))
    return Estimate.of(metric.title, *found.figures(asked.confidence_level), remarks=remarks, **metric.scale)


def _doubts(means: Means) -> tuple[str, ...]:
    crossings = means.design.crossings
    if crossings is None or not 1 < crossings.n_clusters < FEW:
        return ()
    return (f"The mean rests on {crossings.n_clusters} clusters. With fewer than {FEW}, an interval is a rough guide.",)


def _smaller_class(means: Means, share: Floats, variance: Floats) -> Floats:
    """For each mean, the independent rows of the rarer class that it is worth.

    That is at least its clusters, and more as far as its errors show that the rows of a cluster are independent.
    """
    (least, most), errors = means.design.smaller_class, share * (1 - share)
    seen = np.clip(np.nan_to_num(ratio(errors, _SPREAD_BELOW_A_RATE * variance)), least, most)
    return as_far_as_shown(least, seen, seen * errors)


def mean_replicates(rankings: Sequence[Ranking], measure: Measure, means: Means, asked: IntervalOptions) -> Floats:
    """The means on one shared redraw of the whole groups, and of the rows of the others: a row for each replicate."""
    moves = np.zeros((asked.n_resamples, len(rankings)))
    if len(means.design.split):
        moves += _split_moves(rankings, measure, means, asked)
    if len(influences := means.of_whole.T[means.of_whole.any(axis=0)]):
        # Another stream of random numbers than the rows get from the same seed.
        own = IntervalOptions(n_resamples=asked.n_resamples, rng=asked.generator().integers(2**63))
        batches = bootstrap.multiplicities(Rows((len(influences),)), np.zeros(len(influences), np.int64), own)
        moves += np.concatenate([(drawn - 1) @ influences for drawn in batches])
    return means.values + moves


def _split_moves(rankings: Sequence[Ranking], measure: Measure, means: Means, asked: IntervalOptions) -> Floats:
    """How far each mean moves on redrawing the rows of the split groups."""
    design, parts = means.design, []
    weights = group_weights(*class_weights(design.ranking.tally), design.weighting)
    of_whole = np.delete(weights, design.split)
    kept = np.array([np.delete(np.nan_to_num(measure(each.tally).value), design.split) @ of_whole for each in rankings])

    def of_split(of_groups: Floats) -> Floats:
        return of_groups.reshape(-1, len(weights))[:, design.split]

    for tallies in bootstrap.redrawn(rankings, asked):
        drawn = of_split(group_weights(*class_weights(tallies[0]), design.weighting))
        sums = np.column_stack([(drawn * of_split(measure(tally).value)).sum(axis=1) for tally in tallies])
        parts.append((sums + kept) / (drawn.sum(axis=1, keepdims=True) + of_whole.sum()) - means.values)
    return np.concatenate(parts)
