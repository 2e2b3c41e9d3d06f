"""A confidence band around the ROC curve, on a grid of bounded size."""

import math
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Entries, HeldTally, Tally
from rocsolid.inference import intervals
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.tails import cluster_factors, tails_of
from rocsolid.inference.variance import has_spread, variance
from rocsolid.measures import added_row
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.cuts import Cut, CutFit, RateFit
from rocsolid.measures.fit import Basis, effective_sizes
from rocsolid.measures.metric import AS_SAMPLED
from rocsolid.measures.rates import RATES, cells_flagging
from rocsolid.measures.rounding import SLACK
from rocsolid.measures.steps import heights, step_past_fpr

if TYPE_CHECKING:
    import polars as pl

# Enough points for a smooth line on a linear axis, and on a logarithmic one.
_EVEN_STEPS, _POINTS_A_DECADE, _MOST_DECADES = 500, 40, 12


def _grid(tally: Tally) -> Floats:
    """Returns even steps from 0 to 1, and finer ones down to the FPR of a single negative."""
    decades = min(math.log10(tally.rows[0, NEGATIVE]), _MOST_DECADES)
    fine = 10 ** -(np.arange(_POINTS_A_DECADE, decades * _POINTS_A_DECADE + 1) / _POINTS_A_DECADE)
    return np.union1d(np.arange(_EVEN_STEPS + 1) / _EVEN_STEPS, fine.round(_MOST_DECADES + 3))


def _cluster_factors(ranking: Ranking, clusters: Clusters | None) -> Floats:
    """Returns the `cluster_factors` of each class. Those of the AUC serve the whole curve."""
    if clusters is None:
        return np.ones((2, 2))
    fit = ROC_AUC.fit(ranking)
    return np.array(cluster_factors(ranking, clusters, fit, variance(ranking, fit, clusters)))[..., 0]


def _ends(tally: Tally, fpr: Floats, factors: Floats, lean: float, z: Numbers) -> Floats:
    """Returns the default interval of the recall at each FPR, with ties as in `heights`.

    Each FPR is a group of a small tally, whose three entries are what lies before, at and after its threshold.
    """
    step, size, (rows, effects) = step_past_fpr(tally, fpr, squares=True), len(fpr), factors
    rest = np.maximum(np.hstack([tally.totals, tally.squares]) - step.end, 0)
    weights, squares = np.hsplit(np.stack([step.start, step.end - step.start, rest], axis=1).reshape(-1, 4), 2)
    entries = Entries(np.tile(np.arange(3), size), np.ascontiguousarray(weights), squares * effects)
    small = HeldTally(tally.order, entries, tally.rows.repeat(size, axis=0), np.arange(0, 3 * size + 1, 3))
    added = added_row.row_weights(tally) * np.column_stack([rows, rows / effects[::-1], [1, 1]])
    added_row.set_row_weights(small, added.repeat(size, axis=0))

    def fit(rate: str, part: Floats) -> CutFit:
        cut = Cut(np.ones(size, np.int64), part, cells_flagging(step.at(part)[:, :2], tally.totals))
        return RateFit(small, RATES[rate], cut, AS_SAMPLED)

    part = step.part_below(0.0, 1.0, fpr * tally.totals[:, NEGATIVE] * SLACK)
    rule = fit("fpr", part).as_limited(lambda shifts: heights(tally, fpr + shifts, lean))
    is_tie = step.end[:, POSITIVE] > step.start[:, POSITIVE]
    basis = Basis(fit("recall", np.clip(part + lean, 0, 1) * is_tie), is_counted=True, rule=rule)
    return tails_of(Ranking(small), ROC_AUC, basis).ends(z)


def _pointwise_level(confidence_level: float, size: float) -> float:
    """Returns the level at each point that holds for the whole curve, by the formula of Miller and Siegmund (1982).

    It gives the chance that a standardized empirical process passes `z` anywhere between its two ends. Within
    ten rows of an end the pointwise interval errs on the safe side already.
    """
    normal, span, z = NormalDist(), 2 * math.log(max(size / 10, 3)), 3.0
    for _ in range(20):
        crossings = (z - 1 / z) * span + 4 / z
        z = math.sqrt(max(2 * math.log(crossings / (1 - confidence_level) / math.sqrt(math.tau)), 1))
    return min(1 - 2 * normal.cdf(-z), 1 - 1e-15)


def roc_band(ranking: Ranking, simultaneous: bool, asked: IntervalOptions) -> "pl.DataFrame":
    """Returns the curve, and the recall's interval at each FPR. That is null if a class has one row or cluster."""
    import polars as pl

    tally, clusters, level = ranking.tally, Clusters.of(ranking), asked.confidence_level
    fpr, factors = _grid(tally), _cluster_factors(ranking, clusters)
    level = _pointwise_level(level, float((effective_sizes(tally) / factors[1]).max())) if simultaneous else level
    z = intervals.quantile(level, None if clusters is None else np.fmax(clusters.counts[:, :2].min() - 1, 1))
    if ranking.error_bound is None:
        low, high = _ends(tally, fpr, factors, 0.0, z)
    else:
        # Inside a bin of several scores, the curve may run anywhere between the corners.
        low, high = _ends(tally, fpr, factors, -1.0, z)[0], _ends(tally, fpr, factors, 1.0, z)[1]
    tpr = np.maximum.accumulate(heights(tally, fpr))
    tpr[-1] = low[-1] = high[-1] = 1
    bounds = np.minimum.accumulate(np.minimum(low, tpr)[::-1])[::-1], np.maximum.accumulate(np.maximum(high, tpr))
    low, high = np.where(has_spread(ranking, clusters), bounds, np.nan)
    return pl.DataFrame({"fpr": fpr, "tpr": tpr, "low": low, "high": high}, nan_to_null=True)
