"""The charts and the report of an evaluation by segment."""

from functools import partial

from rocsolid.breakdown import Breakdown, in_order
from rocsolid.errors import InputError
from rocsolid.inputs import options
from rocsolid.results.breakdown import BreakdownSummary
from rocsolid.results.charts import Chart, Forest
from rocsolid.results.report import Report, Section
from rocsolid.views.curves import (
    MOST_CURVES,
    Source,
    checked_kind,
    curves,
    explorer,
    reading,
)
from rocsolid.views.tables import KINDS, METRICS, MOST_ROWS, figure_in, note_on, reading_in


def _segments(breakdown: Breakdown) -> tuple[list[Source], str | None]:
    """The largest segments that have both classes, in order of key."""
    largest = breakdown._largest(MOST_ROWS)
    is_restated = breakdown._grouping.evaluation._stated_prevalence is not None
    table = largest.table.with_columns(**{"": in_order(*largest._keys())}).drop_nulls("roc_auc")
    table = table.filter((-table["n_positive"] - table["n_negative"]).rank("ordinal") <= MOST_CURVES)
    sources = [
        Source(str(row["segment"]), largest._ranking, row["prevalence"], is_restated, partial(figure_in, row), row[""])
        for row in table.iter_rows(named=True)
    ]
    return sources, note_on("The largest {} segments with both classes", len(sources), breakdown.n_groups_used)


def _forest(summary: BreakdownSummary, metric: str) -> Forest:
    rows = [reading_in(row, metric, row["segment"]) for row in summary.segments.iter_rows(named=True)]
    pooled = reading(summary.pooled, "Pooled") if summary.pooled is not None and metric == "roc_auc" else None
    note = note_on("The largest {} segments", len(rows), summary.n_groups)
    return Forest(METRICS[metric], rows, summary.confidence_level, pooled, note=note)


def chart(breakdown: Breakdown, kind: str, metric: str, log_fpr: bool) -> Chart:
    """The segments' figures, or their curves."""
    checked, metric = checked_kind(kind, KINDS, log_fpr), options.one_of("metric", metric, METRICS)
    if kind == "forest":
        return _forest(breakdown.summary(most_segments=MOST_ROWS), metric)
    sources, note = _segments(breakdown)
    if not sources:
        raise InputError("None of the largest segments has both classes, so there is no curve. Pass coarser segments.")
    return curves(checked, sources, breakdown._grouping.request.confidence_level, note, log_fpr=log_fpr)


def section(breakdown: Breakdown) -> Section:
    """The segments, as part of any report."""
    summary = breakdown.summary(most_segments=MOST_ROWS)
    return Section(summary, [_forest(summary, "roc_auc")])


def report(breakdown: Breakdown) -> Report:
    """The segments and their curves."""
    (sources, note), grouping = _segments(breakdown), breakdown._grouping
    explored = explorer("segment", sources, grouping.request.confidence_level, note) if sources else None
    return Report(section(breakdown), grouping.evaluation._subject, explored)
