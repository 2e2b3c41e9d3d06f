"""The chart of one model that `plot` is asked for."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocsolid.calibration.estimates import calibration
from rocsolid.counting.ranking import Ranking
from rocsolid.curves import outlines
from rocsolid.curves.band import roc_band
from rocsolid.curves.charts import CURVE_KINDS, CurveSource, curves
from rocsolid.curves.readings import reading
from rocsolid.curves.scores import along_scores, distributions
from rocsolid.curves.thinning import Marks, coarsened
from rocsolid.decisions.curve import decision_curve
from rocsolid.display.chart_data import PAGE_PIXELS, PRINT_PIXELS, Band, Chart, LegendFigure, Spot
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, option
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.names import metric_named
from rocsolid.measures.rules import rule_of
from rocsolid.thresholds.rates import PointEstimates
from rocsolid.thresholds.result import OperatingPoint


def thinned_ranking(counted: Counted) -> Ranking:
    """Returns a small ranking with the same curves, class sizes and band, if the rows are plain."""
    ranking = counted.ranking
    if ranking.is_weighted or ranking.is_clustered or ranking.error_bound is not None:
        return ranking
    recalls = np.union1d(outlines.columns(PRINT_PIXELS), outlines.columns(PAGE_PIXELS))
    return Ranking(coarsened(ranking.tally, Marks(tp=recalls * counted.n_positive, keeps_precision=True)))


def band_of(ranking: Ranking, level: float) -> Band | None:
    """Returns the pointwise band of the ROC curve, if the rows allow one."""
    table = roc_band(ranking, False, IntervalOptions(level))
    return None if table["low"].has_nulls() else Band(*(table[column].to_numpy() for column in ("fpr", "low", "high")))


def _is_own(counted: Counted, point: OperatingPoint) -> bool:
    if point.direction != counted.ranking.tally.order.direction:
        return False
    ranking = counted.ranking
    found = [point.prevalence, point.fp + point.tn, point.tp + point.fn]
    own = [counted.prevalence, *map(ranking.amount, ranking.tally.totals[0])]
    if ranking.error_bound is None:
        again = PointEstimates(ranking, rule_of("threshold", point.threshold), IntervalOptions()).counts()
        found, own = [*found, point.fp, point.tp], [*own, again["fp"], again["tp"]]
    return np.allclose(found, own, rtol=1e-9, atol=0)


def check_point(counted: Counted, point: Any) -> None:
    """Refuses a point that is not one of this evaluation, whose counts would contradict the curves."""
    if point is not None and not (isinstance(point, OperatingPoint) and _is_own(counted, point)):
        raise InputError(f"{option('point')} must come from this evaluation. Pass the result of its at() or best().")


def spot_of(kind: str, point: OperatingPoint | None) -> Spot | None:
    """Returns an operating point on the axes of one kind of curve."""
    if point is None:
        return None
    x, y = {
        "roc": (point.fpr, point.recall),
        "pr": (point.recall, point.precision),
        "det": (point.fpr, point.fnr),
        "gains": (point.flagged_share, point.recall),
    }[kind]
    return None if x is None or y is None else Spot(point.threshold, x.value, y.value)


def _figure(ranking: Ranking, asked: IntervalOptions, metric: str) -> LegendFigure:
    return reading(estimate(ranking, metric_named(metric), asked))


def chart(
    counted: Counted,
    kind: Any,
    name: str | None,
    band: bool,
    log_fpr: bool,
    point: OperatingPoint | None,
    thresholds: Any,
    asked: IntervalOptions,
) -> Chart:
    """Returns the chart of one kind, which has been checked."""
    check_point(counted, point)
    level = asked.confidence_level
    if kind == "decision":
        return decision_curve(counted, thresholds, level).chart(counted.naming.scores if name is None else name)
    if kind == "reliability":
        return calibration(counted.ranking, IntervalOptions(level)).reliability(PRINT_PIXELS)
    if kind not in CURVE_KINDS:
        axis, rates = along_scores(counted, PRINT_PIXELS, point)
        return rates if kind == "thresholds" else distributions(counted, axis)
    source = CurveSource.of(
        counted, counted.naming.scores if name is None else name, partial(_figure, counted.ranking, asked)
    )
    found = curves(kind, [source], level, log_fpr=log_fpr)
    around = band_of(thinned_ranking(counted), level) if band and kind == "roc" else None
    return replace(found, band=around, spot=spot_of(kind, point))
