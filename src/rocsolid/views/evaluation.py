"""The charts and the report of one model's evaluation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.breakdown import Breakdown
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option
from rocsolid.evaluation import Evaluation
from rocsolid.inference.band import roc_band
from rocsolid.inference.request import Request
from rocsolid.measures.calibration import are_probabilities
from rocsolid.measures.drawing import outlines, score_axis
from rocsolid.measures.drawing.thinning import Marks, coarsened
from rocsolid.monitor import Monitor
from rocsolid.results.breakdown import SEGMENTS_SHOWN
from rocsolid.results.charts import (
    PAGE_PIXELS,
    PRINT_PIXELS,
    Band,
    Chart,
    Curves,
    Distributions,
    RatesByThreshold,
    ScoreAxis,
    Spot,
)
from rocsolid.results.evaluation import Summary
from rocsolid.results.findings import Findings
from rocsolid.results.operating_point import OperatingPoint
from rocsolid.results.record import Record
from rocsolid.results.report import Report, Section
from rocsolid.views.curves import CURVE_KINDS, Source, curves, explorer, figures_of, stops
from rocsolid.views.doors import check_part, checked_kind
from rocsolid.views.records import reliability, section

KINDS = (*CURVE_KINDS, "scores", "thresholds", "reliability")
# From this many negatives, the low false positive rates deserve a chart of their own.
_NEGATIVES_FOR_LOG = 1000


def _thinned(evaluation: Evaluation) -> Ranking:
    """For plain rows, a small ranking with the same curves and class sizes, and so with the same band too."""
    ranking = evaluation._ranking
    if ranking.is_weighted or ranking.cluster is not None or ranking.error_bound is not None:
        return ranking
    recalls = np.union1d(outlines.columns(PRINT_PIXELS), outlines.columns(PAGE_PIXELS))
    return Ranking(coarsened(ranking.tally, Marks(tp=recalls * evaluation.n_positive, keeps_precision=True)))


def _band(ranking: Ranking, level: float) -> Band | None:
    table = roc_band(ranking, False, Request(level))
    return None if table["low"].has_nulls() else Band(*(table[column].to_numpy() for column in ("fpr", "low", "high")))


def _is_own(evaluation: Evaluation, point: OperatingPoint) -> bool:
    if point.direction != evaluation.direction:
        return False
    ranking = evaluation._ranking
    found = [point.prevalence, point.fp + point.tn, point.tp + point.fn]
    own = [evaluation.prevalence, *map(ranking.amount, ranking.tally.totals[0])]
    if ranking.error_bound is None:
        again = evaluation.at(threshold=point.threshold)
        found, own = [*found, point.fp, point.tp], [*own, again.fp, again.tp]
    return np.allclose(found, own, rtol=1e-9, atol=0)


def _check_point(evaluation: Evaluation, point: Any) -> None:
    """Refuses a point that is not one of this evaluation, whose counts would contradict the curves."""
    if point is not None and not (isinstance(point, OperatingPoint) and _is_own(evaluation, point)):
        raise InputError(f"{option('point')} must come from this evaluation. Pass the result of its at() or best().")


def _spot(kind: str, point: OperatingPoint | None) -> Spot | None:
    if point is None:
        return None
    x, y = {
        "roc": (point.fpr, point.recall),
        "pr": (point.recall, point.precision),
        "det": (point.fpr, point.fnr),
        "gains": (point.flagged_share, point.recall),
    }[kind]
    return None if x is None or y is None else Spot(point.threshold, x.value, y.value)


def _along_scores(
    evaluation: Evaluation, pixels: int, point: OperatingPoint | None
) -> tuple[ScoreAxis, RatesByThreshold]:
    tally = evaluation._ranking.tally
    shown = score_axis.window(tally)
    points, threshold = score_axis.by_score(tally, shown, pixels), None if point is None else point.threshold
    outside, is_binned = score_axis.share_outside(points, shown), bool(evaluation._ranking.error_bound)
    axis = ScoreAxis(evaluation._subject.scores, evaluation.direction, *shown, outside, is_binned, threshold)
    rates: list[Floats] = [
        outlines.rate_along(points, name, evaluation._stated_prevalence) for name in ("recall", "fpr", "precision")
    ]
    return axis, RatesByThreshold(axis, *score_axis.steps(points, rates, shown, evaluation.direction))


def _distributions(evaluation: Evaluation, axis: ScoreAxis) -> Distributions:
    subject, shown = evaluation._subject, score_axis.Window(axis.low, axis.high)
    return Distributions(
        axis, (subject.negative, subject.positive), *score_axis.histogram(evaluation._ranking.tally, shown)
    )


def chart(
    evaluation: Evaluation,
    kind: str,
    name: str | None,
    band: bool,
    log_fpr: bool,
    point: OperatingPoint | None,
    level: float,
) -> Chart:
    """The chart of one kind."""
    checked = checked_kind(kind, KINDS, log_fpr)
    _check_point(evaluation, point)
    if kind == "reliability":
        return reliability(evaluation.calibration(confidence_level=level), PRINT_PIXELS)
    if kind not in CURVE_KINDS:
        axis, rates = _along_scores(evaluation, PRINT_PIXELS, point)
        return rates if kind == "thresholds" else _distributions(evaluation, axis)
    source = Source.of(evaluation, evaluation._subject.scores if name is None else name, figures_of(evaluation, level))
    found = curves(checked, [source], level, log_fpr=log_fpr)
    around = _band(_thinned(evaluation), level) if band and kind == "roc" else None
    return replace(found, band=around, spot=_spot(kind, point))


def _score_charts(evaluation: Evaluation, source: Source, roc: Curves, point: OperatingPoint | None) -> list[Chart]:
    axis, rates = _along_scores(evaluation, PAGE_PIXELS, point)
    charts: list[Chart] = [_distributions(evaluation, axis), rates]
    if evaluation.n_negative >= _NEGATIVES_FOR_LOG:
        low_rates = curves("roc", [source], roc.confidence_level, pixels=PAGE_PIXELS, log_fpr=True)
        gains = curves("gains", [source], roc.confidence_level, pixels=PAGE_PIXELS)
        charts += [
            replace(low_rates, band=roc.band, spot=_spot("roc", point)),
            replace(gains, spot=_spot("gains", point)),
        ]
    return charts


def _has_probabilities(ranking: Ranking) -> bool:
    return ranking.error_bound is None and ranking.tally.order.dtype.kind == "f" and are_probabilities(ranking.tally)


def _further(evaluation: Evaluation, findings: Findings[Summary]) -> Iterator[Section]:
    """A section for each further result. Probabilities have their calibration unasked."""
    found, level = findings.records, findings.main.roc_auc.confidence_level
    for index, point in enumerate(found("operating_points")):
        yield section(point, found("segment_outcomes")[index : index + 1])
    yield from map(section, found("calibration"))
    if not found("calibration") and _has_probabilities(evaluation._ranking):
        yield section(evaluation.calibration(confidence_level=level))
    yield from (section(segments, found("cross")) for segments in found("breakdown"))
    yield from map(section, found("monitor"))


def report(
    evaluation: Evaluation,
    point: OperatingPoint | None,
    breakdown: Breakdown | None,
    monitor: Monitor | None,
    level: float,
) -> Report:
    """The figures, the curves and, for probabilities, calibration; then whatever else is given."""
    _check_point(evaluation, point)
    subject = evaluation._subject
    check_part("breakdown", breakdown, Breakdown, "by", lambda own: own._grouping.evaluation._subject == subject)
    check_part("monitor", monitor, Monitor, "monitor", lambda own: own._subject == subject)
    more: dict[str, Sequence[Record]] = {
        "operating_points": [] if point is None else [point],
        "breakdown": [] if breakdown is None else [breakdown.summary(most_segments=SEGMENTS_SHOWN)],
        "monitor": [] if monitor is None else [monitor.summary()],
    }
    return report_on(evaluation, Findings(evaluation.summary(confidence_level=level), more))


def report_on(evaluation: Evaluation, findings: Findings[Summary]) -> Report:
    """The same, from the summary and any further results. The charts mark the first operating point."""
    summary, level, point = findings.main, findings.main.roc_auc.confidence_level, findings.first("operating_points")
    known = {"roc_auc": summary.roc_auc, "average_precision": summary.average_precision}
    source = Source.of(evaluation, None, figures_of(evaluation, level, **known))
    thinned = replace(source, ranking=_thinned(evaluation))
    explored = explorer("model", [thinned], level)
    explored = replace(
        explored,
        roc=replace(explored.roc, band=_band(thinned.ranking, level)),
        stops=[stops(source, point=point, narrow_type=evaluation._counted.naming.narrow_type)],
    )
    return Report(
        section(summary, findings.records("partial_auc")),
        evaluation._subject,
        level,
        explored,
        _score_charts(evaluation, thinned, explored.roc, point),
        list(_further(evaluation, findings)),
    )
