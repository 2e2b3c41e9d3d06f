"""The interval of a mean over groups."""

from collections.abc import Sequence

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import bootstrap, intervals
from rocsolid.inference.group_means import Design, Means, Weighting, group_means, group_weights
from rocsolid.inference.quantities import Quantity, share_interval
from rocsolid.inference.request import Request
from rocsolid.inputs.rows import Rows
from rocsolid.measures.fit import Measure, class_weights, ratio
from rocsolid.results.estimate import Estimate

# An AUC usually has about this many times less variance than a rate out of its smaller class.
_SPREAD_BELOW_A_RATE = 3


def mean_estimate(ranking: Ranking, quantity: Quantity, weighting: Weighting, request: Request) -> Estimate:
    """The weighted mean of a quantity over the groups that have both classes."""
    means = group_means([ranking], quantity.measure, weighting)
    variance, level = means.covariance[0], request.confidence_level
    z = intervals.quantile(level, None if request.method == "delong" else means.degrees_of_freedom)
    if np.isnan(variance[0]):
        method, ends = "score", (variance, variance)
    elif request.method == "bootstrap":
        drawn = mean_replicates([ranking], quantity.measure, means, request)
        method, ends, variance = "bootstrap", intervals.percentile(drawn, means.values, z), drawn.var(axis=0, ddof=1)
    elif request.method == "delong":
        method, ends = "delong", intervals.wald(means.values, variance, z)
    else:
        method, ends = "score", share_interval(means.values, variance, smaller_class(means), z)
    figures = (quantity.factor * share[0] + quantity.offset for share in (means.values, *ends))
    return Estimate.of(quantity.name, *figures, quantity.factor * np.sqrt(variance[0]), level, method)


def smaller_class(means: Means) -> Floats:
    """For each mean, the independent rows of the rarer class that it is worth.

    That is at least its clusters, and more as far as its errors show that the rows of a cluster are independent.
    """
    (least, most), errors = means.design.smaller_class, means.values * (1 - means.values)
    seen = np.clip(np.nan_to_num(ratio(errors, _SPREAD_BELOW_A_RATE * np.diag(means.covariance))), least, most)
    sizes: Floats = least * (seen / least) ** (seen * errors / (seen * errors + 1))
    return sizes


def mean_replicates(rankings: Sequence[Ranking], measure: Measure, means: Means, request: Request) -> Floats:
    """The means on one shared redraw of the whole groups, and of the rows of the others: a row for each replicate."""
    design = means.design
    values = np.nan_to_num([measure(ranking.tally).value for ranking in rankings]).T
    sums = np.zeros((request.n_resamples, len(rankings) + 1))
    if len(design.split):
        sums += _split_sums(rankings, measure, design, request)
    if (whole := np.flatnonzero(design.pull)).size:
        terms = design.share[whole, None] * np.column_stack([values[whole], np.ones(len(whole))])
        sums += _whole_sums(design, whole, terms, request)
    return np.clip(sums[:, :-1] / sums[:, -1:], 0, 1)


def _split_sums(rankings: Sequence[Ranking], measure: Measure, design: Design, request: Request) -> Floats:
    """For each replicate, the sum over the split groups of weight times each ranking's value, then of weight."""
    total, parts = group_weights(*class_weights(design.ranking.tally), design.weighting).sum(), []

    def of_split(of_groups: Floats) -> Floats:
        return of_groups.reshape(-1, len(design.share))[:, design.split]

    for tallies in bootstrap.redrawn(rankings, request):
        weights = of_split(group_weights(*class_weights(tallies[0]), design.weighting)) / total
        terms = [weights * of_split(measure(tally).value) for tally in tallies]
        parts.append(np.sum([*terms, weights], axis=2).T)
    return np.concatenate(parts)


def _whole_sums(design: Design, whole: Ints, terms: Floats, request: Request) -> Floats:
    """For each replicate, the sum of the whole groups' terms, each as often as it or its clusters were drawn."""
    base = np.zeros(terms.shape[1])
    if design.clusters is not None:
        of_groups = np.zeros((len(design.share), terms.shape[1]))
        of_groups[whole] = terms
        dealt = of_groups[design.clusters.group] * design.presence[:, None]
        of_clusters = np.column_stack([np.bincount(design.cluster_of, column) for column in dealt.T])
        base, terms = terms.sum(axis=0) - of_clusters.sum(axis=0), of_clusters[of_clusters[:, -1] > 0]
    # Another stream of random numbers than the rows get from the same seed.
    own = Request(n_resamples=request.n_resamples, rng=request.generator().spawn(1)[0])
    batches = bootstrap.multiplicities(Rows((len(terms),)), np.zeros(len(terms), np.int64), own)
    return base + np.concatenate([drawn @ terms for drawn in batches])
