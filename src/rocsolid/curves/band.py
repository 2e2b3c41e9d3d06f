"""A confidence band around the ROC curve, on a grid of bounded size."""

import math
from functools import partial
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import NEGATIVE, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.inference import intervals
from rocsolid.inference.defaults import sizes_at_threshold
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.variance import Clusters, degrees_of_freedom, evident_sizes, has_spread, variance
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.fit import effective_sizes
from rocsolid.measures.steps import flagged_shares, heights

if TYPE_CHECKING:
    import polars as pl

# Enough points for a smooth line on a linear axis, and on a logarithmic one.
_EVEN_STEPS, _POINTS_A_DECADE, _MOST_DECADES = 500, 40, 12


def _grid(tally: Tally) -> Floats:
    """Even steps from 0 to 1, and finer ones down to the FPR of a single negative."""
    decades = min(math.log10(tally.rows[0, NEGATIVE]), _MOST_DECADES)
    fine = 10 ** -(np.arange(_POINTS_A_DECADE, decades * _POINTS_A_DECADE + 1) / _POINTS_A_DECADE)
    return np.union1d(np.arange(_EVEN_STEPS + 1) / _EVEN_STEPS, fine.round(_MOST_DECADES + 3))


def _sizes(ranking: Ranking, clusters: Clusters | None, fpr: Floats) -> Floats:
    """At each FPR, the independent rows of equal weight that each class is worth."""
    sizes = row_sizes = effective_sizes(ranking.tally)
    if ranking.is_weighted:
        flagged, squares = np.hsplit(flagged_shares(ranking.tally, fpr, squares=True), 2)
        spread = (squares * (1 - flagged) ** 2 + (1 - squares) * flagged**2) / row_sizes
        sizes = sizes_at_threshold(flagged, spread, row_sizes)
    if clusters is None:
        return sizes
    fit = ROC_AUC.fit(ranking)
    return sizes * evident_sizes(ranking, clusters, fit, fit.value, variance(ranking, fit, clusters)) / row_sizes


def _pointwise_level(confidence_level: float, size: float) -> float:
    """The level at each point that holds for the whole curve, by the formula of Miller and Siegmund (1982).

    It gives the chance that a standardized empirical process passes `z` anywhere between its two ends. Within
    ten rows of an end the pointwise interval errs on the safe side already.
    """
    normal, span, z = NormalDist(), 2 * math.log(max(size / 10, 3)), 3.0
    for _ in range(20):
        crossings = (z - 1 / z) * span + 4 / z
        z = math.sqrt(max(2 * math.log(crossings / (1 - confidence_level) / math.sqrt(math.tau)), 1))
    return min(1 - 2 * normal.cdf(-z), 1 - 1e-15)


def roc_band(ranking: Ranking, simultaneous: bool, asked: IntervalOptions) -> "pl.DataFrame":
    """The curve, and the interval of the recall at each FPR: null if a class has a single row or cluster."""
    import polars as pl

    tally, clusters, level = ranking.tally, Clusters.of(ranking), asked.confidence_level
    fpr = _grid(tally)
    sizes = _sizes(ranking, clusters, fpr)
    level = _pointwise_level(level, float(sizes.mean(axis=0).max())) if simultaneous else level
    z = intervals.quantile(level, degrees_of_freedom(ranking, clusters))
    # Inside a bin of several scores, the curve may run anywhere between the corners.
    lean = 0.0 if ranking.error_bound is None else np.array([-1.0, 1.0])[:, None, None]
    low, high = intervals.recall_profile(partial(heights, tally, lean=lean), fpr, sizes, z)
    tpr = np.maximum.accumulate(heights(tally, fpr))
    tpr[-1] = low[-1] = high[-1] = 1
    bounds = np.minimum.accumulate(np.minimum(low, tpr)[::-1])[::-1], np.maximum.accumulate(np.maximum(high, tpr))
    low, high = np.where(has_spread(ranking, clusters), bounds, np.nan)
    return pl.DataFrame({"fpr": fpr, "tpr": tpr, "low": low, "high": high}, nan_to_null=True)
