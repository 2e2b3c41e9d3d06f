"""The report on one model's evaluation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from rocsolid.calibration.estimates import calibration
from rocsolid.counting.ranking import Ranking
from rocsolid.curves.charts import CurveSource, curves
from rocsolid.curves.readings import reading
from rocsolid.curves.scores import along_scores, distributions
from rocsolid.curves.slider import explorer_of_whole
from rocsolid.decisions.curve import decision_curve
from rocsolid.display.chart_data import PAGE_PIXELS, Chart, Curves
from rocsolid.display.findings import Findings
from rocsolid.display.keys import SEGMENTS_SHOWN
from rocsolid.display.report.contents import Report, Section
from rocsolid.display.result import Result
from rocsolid.display.show import check_part
from rocsolid.engines.job import Counted
from rocsolid.gains import gains
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.metric import Metric, are_probabilities
from rocsolid.monitoring.monitor import Monitor
from rocsolid.overview.plots import band_of, check_point, spot_of, thinned_ranking
from rocsolid.overview.summary import Summary, summarize
from rocsolid.segments.breakdown import Breakdown
from rocsolid.segments.weak import WeakSegments
from rocsolid.subject import Subject, general_methods
from rocsolid.thresholds.result import OperatingPoint

# From this many negatives, the low false positive rates deserve a chart of their own.
_NEGATIVES_FOR_LOG = 1000


def _score_charts(counted: Counted, source: CurveSource, roc: Curves, point: OperatingPoint | None) -> list[Chart]:
    axis, rates = along_scores(counted, PAGE_PIXELS, point)
    charts: list[Chart] = [distributions(counted, axis), rates]
    if counted.n_negative >= _NEGATIVES_FOR_LOG:
        low_rates = curves("roc", [source], roc.confidence_level, pixels=PAGE_PIXELS, log_fpr=True)
        gains = curves("gains", [source], roc.confidence_level, pixels=PAGE_PIXELS)
        charts += [
            replace(low_rates, band=roc.band, spot=spot_of("roc", point)),
            replace(gains, spot=spot_of("gains", point)),
        ]
    return charts


def _has_probabilities(ranking: Ranking) -> bool:
    return ranking.error_bound is None and ranking.tally.order.dtype.kind == "f" and are_probabilities(ranking.tally)


def _further(counted: Counted, findings: Findings[Summary]) -> Iterator[Section]:
    """Gives a section for each further result. Probabilities have their calibration unasked."""
    found, level = findings.records, findings.main.roc_auc.confidence_level
    for index, point in enumerate(found("operating_points")):
        yield Section(point, found("segment_outcomes")[index : index + 1])
    yield from map(Section, found("calibration"))
    if not found("calibration") and _has_probabilities(counted.ranking):
        yield Section(calibration(counted.ranking, IntervalOptions(level)))
    yield from map(Section, (*found("decision_curve"), *found("gains")))
    yield from (Section(segments, found("cross")) for segments in found("breakdown"))
    yield from map(Section, [*found("gaps"), *found("weak_segments")])
    yield from map(Section, found("monitor"))


def report(
    counted: Counted,
    metrics: Sequence[Metric],
    point: OperatingPoint | None,
    breakdown: Breakdown[Any] | None,
    weak_segments: WeakSegments | None,
    monitor: Monitor | None,
    n_bins: int | None,
    thresholds: bool | Sequence[float],
    asked: IntervalOptions,
) -> Report:
    """Gathers the figures, the curves, the calibration of probabilities, and whatever else is given."""
    check_point(counted, point)
    subject = Subject.of(counted)
    check_part("breakdown", breakdown, Breakdown, "by", lambda own: own.subject == subject)
    check_part("weak_segments", weak_segments, WeakSegments, "weak_segments", lambda own: own.subject == subject)
    check_part("monitor", monitor, Monitor, "monitor", lambda own: own.subject == subject)
    more: dict[str, Sequence[Result]] = {
        "operating_points": [] if point is None else [point],
        "breakdown": [] if breakdown is None else [breakdown.summary(most_segments=SEGMENTS_SHOWN)],
        "weak_segments": [] if weak_segments is None else [weak_segments],
        "monitor": [] if monitor is None else [monitor.summary()],
        "gains": [] if n_bins is None else [gains(counted, n_bins)],
        "decision_curve": [] if thresholds is False else [decision_curve(counted, thresholds, asked.confidence_level)],
    }
    return report_on(counted, Findings(summarize(counted, metrics, asked), more, breakdown=breakdown))


def report_on(counted: Counted, findings: Findings[Summary]) -> Report:
    """Gathers the report on a summary and any further results. The charts mark the first operating point."""
    summary, level, point = findings.main, findings.main.roc_auc.confidence_level, findings.first("operating_points")
    source = CurveSource.of(counted, None, lambda name: reading(summary.estimates[name]))
    thinned = replace(source, ranking=thinned_ranking(counted))
    segments, note = ([], None) if findings.breakdown is None else findings.breakdown.curve_sources(n_others=1)
    explored = explorer_of_whole(source, thinned.ranking, point, segments, level, note)
    explored = replace(explored, roc=replace(explored.roc, band=band_of(thinned.ranking, level)))
    return Report(
        Section(summary, findings.records("partial_auc")),
        summary,
        general_methods([summary]),
        explored,
        _score_charts(counted, thinned, explored.roc, point),
        list(_further(counted, findings)),
    )
