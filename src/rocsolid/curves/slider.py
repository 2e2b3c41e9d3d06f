"""The stops of a report's threshold slider, on the curves of one or several rankings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.curves import outlines, selections
from rocsolid.curves.charts import CurveSource, curves
from rocsolid.display.chart_data import PAGE_PIXELS
from rocsolid.display.report.contents import Explorer, Stops
from rocsolid.measures.cuts import key_of
from rocsolid.measures.rates import FN, FP, TN, TP
from rocsolid.thresholds.result import OperatingPoint

_RATES = ("recall", "fpr", "specificity", "precision", "npv", "f1", "flagged_share")
# A stop takes about 550 bytes of a report.
_STOPS_A_CURVE, _STOPS_IN_ALL = 600, 1000
_PREVALENCES = (
    *(step / 10**power for power in (5, 4, 3) for step in (1, 2, 3, 5)),
    *(percent / 100 for percent in (1, 2, 3, 4, 5, 7.5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90)),
)


def _stops(source: CurveSource, most: int, point: OperatingPoint | None = None) -> Stops:
    """Returns the stops of a slider, which starts at `point`, or else where `tpr - fpr` is most."""
    ranking = source.ranking
    points = selections.stops(ranking.tally, most, source.group)
    start = int(outlines.rate_along(points, "youden")[1:].argmax()) + 1
    if point is not None:
        key = key_of(ranking.tally.order, point.threshold, ranking.narrow_type)
        points, start = selections.with_stop(points, ranking.tally, key)
    thresholds = [None, *map(str, points.scores)]
    if point is not None and start:
        thresholds[start] = str(point.threshold)
    cells = outlines.cells_along(points)
    return Stops(
        source.name,
        ranking.tally.order.direction,
        ranking.is_weighted,
        source.prevalence,
        source.is_restated,
        thresholds,
        selections.n_thresholds(ranking.tally, source.group),
        start,
        {
            name: list(map(ranking.amount, cells[cell]))
            for name, cell in {"tp": TP, "fp": FP, "fn": FN, "tn": TN}.items()
        },
        {name: outlines.rate_along(points, name, source.stated) for name in _RATES},
        {
            name: np.array([outlines.rate_along(points, name, prevalence) for prevalence in _PREVALENCES])
            for name in ("precision", "npv")
        },
    )


def _explorer(
    noun: str, sources: Sequence[CurveSource], stops: Sequence[Stops], level: float, note: str | None
) -> Explorer:
    roc, pr = (curves(kind, sources, level, note, pixels=PAGE_PIXELS) for kind in ("roc", "pr"))
    return Explorer(noun, roc, pr, stops, _PREVALENCES)


def explorer(noun: str, sources: Sequence[CurveSource], level: float, note: str | None = None) -> Explorer:
    """Returns the ROC and precision-recall curves of each source, with the stops of their sliders."""
    most = min(_STOPS_A_CURVE, _STOPS_IN_ALL // len(sources))
    return _explorer(noun, sources, [_stops(source, most) for source in sources], level, note)


def explorer_of_whole(
    whole: CurveSource,
    drawn: Ranking,
    point: OperatingPoint | None,
    segments: Sequence[CurveSource],
    level: float,
    note: str | None,
) -> Explorer:
    """Returns the same for all rows of one model, whose curve `drawn` has too, and then for any of its segments."""
    whole = replace(whole, name="All rows") if segments else whole
    stops = [_stops(whole, _STOPS_A_CURVE, point)]
    stops += [_stops(own, (_STOPS_IN_ALL - _STOPS_A_CURVE) // len(segments)) for own in segments]
    return _explorer("segment", [replace(whole, ranking=drawn), *segments], stops, level, note)
