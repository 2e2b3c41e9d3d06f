"""Compares segments with one of them, allowing for the clusters or rows that they share."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.parts import sum_parts
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.units import Part
from rocsolid.differences.contrasts import Estimator, covariance_of_differences
from rocsolid.differences.result import Compared
from rocsolid.differences.verdicts import compare_estimates
from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.tails import tails_of
from rocsolid.inference.variance import squared_weights, variance
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Metric
from rocsolid.segments.rankings import SegmentRankings
from rocsolid.segments.wording import noun


def gaps(
    each: SegmentRankings, groups: Mapping[Any, int], metric: Metric, margin: float, asked: IntervalOptions
) -> Compared:
    """Compares some segments, given by key with the baseline first, with that baseline."""
    rankings = {key: each.ranking(group) for key, group in groups.items()}
    fits = {key: metric.fit(ranking) for key, ranking in rankings.items()}
    used = [key for key, fit in fits.items() if metric.is_defined(fit.tally, fit.value)[0]]
    if (baseline := next(iter(groups))) not in used:
        raise InputError(f"The segment {quoted(baseline)} has no {noun(metric)}. Pass another {option('baseline')}.")
    if len(used) < 2:
        raise InputError(f"Only the segment {quoted(baseline)} has a value, so there is no gap. Pass other segments.")
    estimators = {
        key: Estimator(
            partial(estimate, rankings[key], metric, fit=fits[key]),
            partial(tails_of, rankings[key], metric, fits[key].basis()),
        )
        for key in used
    }
    shared = None
    if each.against_all or each.whole.is_clustered:
        segments = [(groups[key], rankings[key], fits[key]) for key in used]
        products = _of_shared_rows(each, segments) if each.against_all else _of_clusters(each, metric, segments)
        shared = _covariance(products, segments)
    unused = [key for key in groups if key not in used]
    remarks = [f"Left out for having no {noun(metric)}: {listed(unused)}."] * bool(unused)
    remarks += ["Each segment has one class, and is set against all rows of the other."] * each.against_all
    return compare_estimates(metric, estimators, shared, margin, asked, remarks, noun="segment")


def _of_clusters(each: SegmentRankings, metric: Metric, segments: list[tuple[int, Ranking, Fit]]) -> Floats:
    """Sums, over the clusters, the products of their influences on each two segments."""
    chosen = [group for group, _, _ in segments]
    return sum_parts([each.grouped], [metric.fit(each.grouped)], _cluster_products)[0][np.ix_(chosen, chosen)]


def _cluster_products(part: Part) -> list[Floats]:
    from scipy.sparse import coo_array

    units = part.units
    with np.errstate(invalid="ignore"):
        influences = np.nan_to_num(part.influences()[0].sum(axis=1), posinf=0, neginf=0)
    table = coo_array((influences, (units.group, units.cluster)), (part.n_groups, units.cluster.max() + 1)).tocsr()
    return [(table @ table.T).toarray()]


def _of_shared_rows(each: SegmentRankings, segments: list[tuple[int, Ranking, Fit]]) -> Floats:
    """Does as `_of_clusters` for segments that are each set against all rows of the other class."""
    from scipy.sparse import coo_array, vstack

    sample = each.whole.require_sample("A comparison of segments that share rows")
    cluster, mass = sample.rows.cluster, 1.0 if sample.rows.mass is None else sample.rows.mass
    units: Ints = np.arange(len(sample.scores)) if cluster is None else cluster
    # A row with a count is that many units, unless it is in a cluster.
    weights = np.broadcast_to(np.sqrt(squared_weights(sample)) if cluster is None else mass, units.shape)
    influences = []
    for group, ranking, fit in segments:
        rows = each.rows(group)
        places = np.zeros(np.count_nonzero(rows), np.int64), units[rows]
        with np.errstate(invalid="ignore"):
            of_rows = np.nan_to_num(fit.gradient_by_row(ranking) * weights[rows], posinf=0, neginf=0)
        influences.append(coo_array((of_rows, places), (1, units.max() + 1)).tocsr())
    table = vstack(influences)
    return np.asarray((table @ table.T).toarray())


def _covariance(products: Floats, segments: list[tuple[int, Ranking, Fit]]) -> Floats | None:
    """Returns the covariance of the gaps from the first segment, or None if no two segments share a cluster or a row.

    Two segments are correlated as their influences are over the independent units, and each keeps its own variance.
    """
    if not (products - np.diag(np.diag(products))).any():
        return None
    with np.errstate(invalid="ignore"):
        variances = [variance(ranking, fit, Clusters.of(ranking))[0] for _, ranking, fit in segments]
    scale = np.nan_to_num(np.sqrt(ratio(np.array(variances), np.diag(products))), posinf=0)
    return covariance_of_differences(products * np.outer(scale, scale))
