"""The interval of a mean over groups."""

from collections.abc import Sequence

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import bootstrap, intervals
from rocsolid.inference.group_means import Means, Weighting, group_means, group_weights
from rocsolid.inference.intervals import FEW
from rocsolid.inference.quantities import Quantity, share_interval
from rocsolid.inference.request import Request
from rocsolid.inference.variance import as_far_as_shown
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
    value, low, high = (quantity.factor * share[0] + quantity.offset for share in (means.values, *ends))
    return Estimate.of(
        quantity.name, value, low, high, quantity.factor * np.sqrt(variance[0]), level, method, remarks=_doubts(means)
    )


def _doubts(means: Means) -> tuple[str, ...]:
    crossings = means.design.crossings
    if crossings is None or not 1 < crossings.n_clusters < FEW:
        return ()
    return (f"The mean rests on {crossings.n_clusters} clusters. With fewer than {FEW}, an interval is a rough guide.",)


def smaller_class(means: Means) -> Floats:
    """For each mean, the independent rows of the rarer class that it is worth.

    That is at least its clusters, and more as far as its errors show that the rows of a cluster are independent.
    """
    (least, most), errors = means.design.smaller_class, means.values * (1 - means.values)
    seen = np.clip(np.nan_to_num(ratio(errors, _SPREAD_BELOW_A_RATE * np.diag(means.covariance))), least, most)
    return as_far_as_shown(least, seen, seen * errors)


def mean_replicates(rankings: Sequence[Ranking], measure: Measure, means: Means, request: Request) -> Floats:
    """The means on one shared redraw of the whole groups, and of the rows of the others: a row for each replicate."""
    moves = np.zeros((request.n_resamples, len(rankings)))
    if len(means.design.split):
        moves += _split_moves(rankings, measure, means, request)
    if len(influences := means.of_whole.T[means.of_whole.any(axis=0)]):
        # Another stream of random numbers than the rows get from the same seed.
        own = Request(n_resamples=request.n_resamples, rng=request.generator().integers(2**63))
        batches = bootstrap.multiplicities(Rows((len(influences),)), np.zeros(len(influences), np.int64), own)
        moves += np.concatenate([(drawn - 1) @ influences for drawn in batches])
    return np.clip(means.values + moves, 0, 1)


def _split_moves(rankings: Sequence[Ranking], measure: Measure, means: Means, request: Request) -> Floats:
    """How far each mean moves on redrawing the rows of the split groups."""
    design, parts = means.design, []
    weights = group_weights(*class_weights(design.ranking.tally), design.weighting)
    of_whole = np.delete(weights, design.split)
    kept = np.array([np.delete(np.nan_to_num(measure(each.tally).value), design.split) @ of_whole for each in rankings])

    def of_split(of_groups: Floats) -> Floats:
        return of_groups.reshape(-1, len(weights))[:, design.split]

    for tallies in bootstrap.redrawn(rankings, request):
        drawn = of_split(group_weights(*class_weights(tallies[0]), design.weighting))
        sums = np.column_stack([(drawn * of_split(measure(tally).value)).sum(axis=1) for tally in tallies])
        parts.append((sums + kept) / (drawn.sum(axis=1, keepdims=True) + of_whole.sum()) - means.values)
    return np.concatenate(parts)
