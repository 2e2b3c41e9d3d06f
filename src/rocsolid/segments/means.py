"""Averages a metric over the groups in which it is defined, and gives that mean its covariance and its interval."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Flags, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.inference import bootstrap
from rocsolid.inference.beta import Tails
from rocsolid.inference.estimates import by_method, remarks_on
from rocsolid.inference.intervals import FEW
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.tails import Clustering, Parts
from rocsolid.inference.variance import row_variance, squared_weights
from rocsolid.inputs.rows import Rows
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Metric
from rocsolid.segments.design import Design, Weighting, hc2_factor


class Means(NamedTuple):
    """The mean of a metric for each of some rankings, and what their uncertainty rests on."""

    rankings: Sequence[Ranking]
    fits: Sequence[Fit]
    metric: Metric
    design: Design
    values: Floats
    covariance: Floats
    """The covariance matrix of the means, with NaN where it cannot be estimated."""
    of_whole: Floats
    """For each ranking, the influence that each independent group or cluster has through the whole groups."""

    @property
    def degrees_of_freedom(self) -> Numbers:
        """The degrees of freedom of Student's quantile, or None where the normal one serves."""
        found = self.design.degrees_of_freedom
        return None if math.isinf(found) else found


def group_means(
    rankings: Sequence[Ranking],
    metric: Metric,
    weighting: Weighting = "rows",
    among: Flags | None = None,
    fits: Sequence[Fit] | None = None,
) -> Means:
    """Averages a metric over the groups where it is defined for all of some rankings of the same rows and groups.

    `among` leaves out further groups, and a caller that has the `fits` already passes them.
    One ranking without clusters needs only its tally.
    """
    first, fits = rankings[0], [metric.fit(ranking) for ranking in rankings] if fits is None else fits
    values = np.stack([fit.value for fit in fits])
    is_defined = _is_defined_for_all(metric, first.tally, values)
    design = Design.of(first, metric, weighting, is_defined if among is None else is_defined & among)
    values = np.where(design.share > 0, values, 0.0)
    find = _between_rows if design.crossings is None else _between_clusters
    # A mean that is infinite has no variance.
    with np.errstate(invalid="ignore", over="ignore"):
        means = np.clip((values * design.share).sum(axis=1), metric.least, metric.most)
        values -= means[:, None]
        return Means(rankings, fits, metric, design, means, *find(design, rankings, fits, values))


def _is_defined_for_all(metric: Metric, tally: Tally, values: Floats) -> Flags:
    """Tells in which groups a metric is defined for every ranking. `values` has a row for each ranking."""
    return np.asarray(metric.is_defined(tally, values).all(axis=0))


def _products(influences: Floats) -> Floats:
    """Returns the sums of the products of each two rows of influences."""
    # After a call, BLAS's threads spin for a tenth of a second on the cores that the next count needs.
    return (influences**2).sum(keepdims=True) if len(influences) == 1 else influences @ influences.T


def _on_split(design: Design, of_split: Floats) -> Floats:
    """Widens a table about the split groups and the classes with a row of 0 for each other group."""
    table = np.zeros((len(design.share), 2))
    table[design.split] = of_split
    return table


def _gradients(ranking: Ranking, fit: Fit) -> Floats:
    """Returns the gradient at each row, with 0 in the groups that have none."""
    return np.nan_to_num(fit.gradient_by_row(ranking), copy=False, posinf=0, neginf=0)


def _between_rows(
    design: Design, rankings: Sequence[Ranking], fits: Sequence[Fit], distances: Floats
) -> tuple[Floats, Floats]:
    """Sums the covariance from the whole groups, from the sizes of the split ones, and from the rows within those."""
    whole, split = distances * design.whole_factor, design.split
    if not len(split):
        return _products(whole), whole
    share, squares = design.share[split], design.ranking.tally.squares[split]
    of_sizes = distances[:, split] * share * np.sqrt((squares * design.log_gradient**2).sum(axis=1))
    covariance = _products(whole) + _products(of_sizes)
    if len(fits) == 1:
        return covariance + float((share**2 * row_variance(design.ranking, fits[0])[split]).sum()), whole
    sample = design.ranking.require_sample("A paired comparison")
    factors = share[:, None] ** 2 * design.bessel
    of_rows = _on_split(design, factors)[design.ranking.groups, sample.is_positive.view(np.uint8)]
    of_rows *= squared_weights(sample)
    return covariance + _products(np.stack(list(map(_gradients, rankings, fits))) * np.sqrt(of_rows)), whole


def _between_clusters(
    design: Design, rankings: Sequence[Ranking], fits: Sequence[Fit], distances: Floats
) -> tuple[Floats, Floats]:
    """Gives the covariance from each cluster's influence, summed over all the groups that it has rows in.

    In a whole group, a cluster answers for how far the pairs that it touches are from the mean. That gives the
    covariance between groups, and each group's own variance is then put back as that of one unit: the two-way
    clustering of Cameron, Gelbach and Miller (2011).
    """
    crossings, share = design.crossings, design.share[design.split, None]
    assert crossings is not None
    units, group = crossings.units, crossings.units.group
    influences = np.stack([units.sums(_gradients(ranking, fit)) for ranking, fit in zip(rankings, fits, strict=True)])
    in_split = (influences * _on_split(design, share * np.sqrt(design.bessel))[group]).sum(axis=2)
    in_split += distances[:, group] * (units.weights * _on_split(design, share * design.log_gradient)[group]).sum(
        axis=1
    )
    gaps = influences.sum(axis=2) + distances[:, group] * crossings.touched
    in_whole = crossings.by_cluster(gaps * np.where(design.whole_factor != 0, design.share, 0)[group])
    in_whole *= hc2_factor(crossings.shares.mean(axis=0))
    by_cluster, own = _products(in_whole + crossings.by_cluster(in_split)), distances * design.whole_factor
    covariance = by_cluster + _products(own) - _products(gaps * design.whole_factor[group])
    # With few clusters, the subtraction can take most of it by chance. Without that, it errs on the large side.
    if np.isfinite(covariance).all() and np.linalg.eigvalsh(covariance - by_cluster / 4)[0] < -1e-9 * by_cluster.max():
        covariance = by_cluster
    untouched = np.sqrt(np.maximum(1 - units.by_group(crossings.touched**2), 0))
    return covariance, np.hstack([in_whole, own * untouched])


def estimate_of(means: Means, asked: IntervalOptions) -> Estimate:
    """Gives the mean of a single ranking its interval and its remarks."""
    metric, redraw = means.metric, partial(mean_replicates, means, asked)
    tails = tails_of_mean(means) if asked.method == "auto" else None
    found = by_method(metric, asked, means.values, means.covariance[0], means.degrees_of_freedom, tails, redraw)
    remarks = (*remarks_on(means.rankings[0], metric), *_doubts(means))
    return Estimate.of(metric.title, *found.figures(asked.confidence_level), remarks=remarks, **metric.scale)


def tails_of_mean(means: Means) -> Tails:
    """Returns what the default interval of the mean of a single ranking rests on."""
    design, ranking, fit, clustering = means.design, means.rankings[0], means.fits[0], None
    parts = Parts.of(ranking, means.metric, fit)
    # A whole group stands for groups of its size, whose values flatter the model as its own does.
    parts.optimism[:, design.whole_factor != 0] = 0
    if design.crossings is not None:
        with np.errstate(invalid="ignore"):
            clustering = Clustering(design.rows_per_cluster, np.nansum(design.share**2 * row_variance(ranking, fit)))
    value, found = means.values[0], means.covariance[0, 0]
    return parts.averaged(design.share).tails(means.metric, value, found, means.degrees_of_freedom, clustering)


def _doubts(means: Means) -> Iterator[str]:
    """Says why a mean or its interval is not to be trusted fully."""
    crossings = means.design.crossings
    if np.isinf(means.values[0]):
        yield "The mean is infinite because the value in at least one segment is."
    elif crossings is not None and 1 < crossings.n_clusters < FEW:
        yield f"The mean rests on {crossings.n_clusters} clusters. With fewer than {FEW}, an interval is a rough guide."


def mean_replicates(means: Means, asked: IntervalOptions) -> Floats:
    """Redraws the whole groups, and the rows of the others, and returns a row of the means for each replicate."""
    moves = np.zeros((asked.n_resamples, len(means.rankings)))
    if len(means.design.split):
        moves += _split_moves(means, asked)
    if len(influences := means.of_whole.T[means.of_whole.any(axis=0)]):
        # The groups take another stream of random numbers than the rows get from the same seed.
        own = IntervalOptions(n_resamples=asked.n_resamples, rng=asked.generator().integers(2**63))
        batches = bootstrap.multiplicities(Rows((len(influences),)), np.zeros(len(influences), np.int64), own)
        moves += np.concatenate([(drawn - 1) @ influences for drawn in batches])
    return means.values + moves


def _split_moves(means: Means, asked: IntervalOptions) -> Floats:
    """Returns how far each mean moves when the rows of the split groups are redrawn."""
    design, metric, parts = means.design, means.metric, []
    measure, shape = metric.measure_for(design.ranking), (len(means.rankings), -1, len(design.share))
    of_whole = design.weights.of(design.ranking.tally, design.is_defined)
    of_whole[design.split] = 0
    kept = np.where(of_whole > 0, [fit.value for fit in means.fits], 0) @ of_whole
    for tallies in bootstrap.redrawn(means.rankings, asked):
        values = np.stack([measure(tally).value for tally in tallies])
        weights = design.weights.of(tallies[0], _is_defined_for_all(metric, tallies[0], values))
        weights, values = weights.reshape(shape[1:])[:, design.split], values.reshape(shape)[..., design.split]
        sums = (weights * np.where(weights > 0, values, 0)).sum(axis=2).T
        parts.append(ratio(sums + kept, weights.sum(axis=1, keepdims=True) + of_whole.sum()) - means.values)
    return np.concatenate(parts)
