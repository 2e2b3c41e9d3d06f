"""The charts, the report and the explainer's lesson of one model's evaluation."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.breakdown import Breakdown
from rocsolid.counting.ranking import Ranking
from rocsolid.display.explainer import MAX_ROWS, FullData, Lesson, write_explainer
from rocsolid.errors import InputError, option
from rocsolid.evaluation import Evaluation
from rocsolid.inference.band import roc_band
from rocsolid.inference.request import Request
from rocsolid.measures import areas, outlines, score_axis, selections
from rocsolid.measures.calibration import are_probabilities
from rocsolid.measures.thinning import Marks, coarsened
from rocsolid.monitor import Monitor
from rocsolid.outputs import check_output
from rocsolid.results.calibration import Calibration
from rocsolid.results.charts import (
    Band,
    Chart,
    Curves,
    Distributions,
    RatesByThreshold,
    Reliability,
    ScoreAxis,
    Spot,
    Trace,
)
from rocsolid.results.operating_point import OperatingPoint
from rocsolid.results.report import Report, Section
from rocsolid.views import breakdown as by_segment
from rocsolid.views import monitor as over_time
from rocsolid.views.curves import (
    CURVE_KINDS,
    PAGE_PIXELS,
    PRINT_PIXELS,
    Source,
    checked_kind,
    curves,
    explorer,
    reading,
)
from rocsolid.views.doors import check_result

KINDS = (*CURVE_KINDS, "scores", "thresholds", "reliability")
_RELIABILITY_DOTS = 20
_SAMPLE_ROWS = 40
# From this many negatives, the low false positive rates deserve a chart of their own.
_NEGATIVES_FOR_LOG = 1000


def _band(evaluation: Evaluation, level: float) -> Band | None:
    ranking = evaluation._ranking
    if not ranking.is_weighted and ranking.cluster is None and ranking.error_bound is None:
        # The band of plain rows rests only on the curve and the class sizes, so the thinned curve gives it as well.
        ranking = Ranking(coarsened(ranking.tally, Marks(tp=outlines.columns(PRINT_PIXELS) * evaluation.n_positive)))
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


def _check_parts(evaluation: Evaluation, breakdown: Breakdown | None, monitor: Monitor | None) -> None:
    """Refuses parts of a report that are not of the rows that it describes."""
    check_result("breakdown", breakdown, Breakdown, "by")
    check_result("monitor", monitor, Monitor, "monitor")
    subjects = {
        "breakdown": None if breakdown is None else breakdown._grouping.evaluation._subject,
        "monitor": None if monitor is None else monitor._subject,
    }
    for name, subject in subjects.items():
        if subject not in (None, evaluation._subject):
            raise InputError(f"{option(name)} comes from another evaluation. Write it with its own report().")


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


def _reliability(found: Calibration, pixels: int) -> Reliability:
    least, most, predicted, observed, share = (
        found.curve[column].to_numpy() for column in ("least", "most", "predicted", "observed", "share")
    )
    fit = Trace(None, *outlines.isotonic_fit(least, most, observed, pixels), reading(found.estimates["brier"]))
    return Reliability(fit, *outlines.pooled_steps(predicted, observed, share, _RELIABILITY_DOTS))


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
        return _reliability(evaluation.calibration(confidence_level=level), PRINT_PIXELS)
    if kind not in CURVE_KINDS:
        axis, rates = _along_scores(evaluation, PRINT_PIXELS, point)
        return rates if kind == "thresholds" else _distributions(evaluation, axis)
    source = Source.of(evaluation, evaluation._subject.scores if name is None else name, level)
    found = curves(checked, [source], level, log_fpr=log_fpr)
    around = _band(evaluation, level) if band and kind == "roc" else None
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


def calibration_section(calibration: Calibration) -> Section:
    """Calibration, as part of a report."""
    return Section(calibration, [_reliability(calibration, PAGE_PIXELS)])


def report(
    evaluation: Evaluation,
    point: OperatingPoint | None,
    breakdown: Breakdown | None,
    monitor: Monitor | None,
    level: float,
) -> Report:
    """The figures, the curves and, for probabilities, calibration; then whatever else is given."""
    _check_point(evaluation, point)
    _check_parts(evaluation, breakdown, monitor)
    summary, ranking = evaluation.summary(confidence_level=level), evaluation._ranking
    known = {"roc_auc": summary.roc_auc, "average_precision": summary.average_precision}
    source = Source.of(evaluation, None, level, **known)
    explored = explorer("model", [source], level, None, point, evaluation._counted.naming.narrow_type)
    explored = replace(explored, roc=replace(explored.roc, band=_band(evaluation, level)))
    more = [] if point is None else [Section(point)]
    if ranking.error_bound is None and ranking.tally.order.dtype.kind == "f" and are_probabilities(ranking.tally):
        more.append(calibration_section(evaluation.calibration(confidence_level=level)))
    more += [] if breakdown is None else [by_segment.section(breakdown)]
    more += [] if monitor is None else [over_time.section(monitor)]
    charts = _score_charts(evaluation, source, explored.roc, point)
    return Report(Section(summary), evaluation._subject, explored, charts, more)


def _lesson(evaluation: Evaluation) -> Lesson:
    """All the rows if they fit, and otherwise a sample that is always the same."""
    ranking, subject, stated = evaluation._ranking, evaluation._subject, evaluation._stated_prevalence
    n_rows = subject.n_positive + subject.n_negative
    is_positive, scores = (
        selections.all_rows(ranking) if n_rows <= MAX_ROWS else selections.sampled_rows(ranking.tally, _SAMPLE_ROWS)
    )
    full = None
    if len(scores) < n_rows or ranking.is_weighted or stated is not None:
        fits = areas.roc_auc(ranking.tally), areas.average_precision(ranking.tally, stated)
        full = FullData(subject.n_positive, subject.n_negative, *(float(fit.value[0]) for fit in fits))
    names = str(subject.positive), str(subject.negative), subject.scores or "score"
    return Lesson(is_positive.tolist(), list(scores), evaluation.direction, *names, full)


def explain(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """Writes the explainer, opening on this evaluation's rows."""
    check_output(path)
    write_explainer(path, _lesson(evaluation))
