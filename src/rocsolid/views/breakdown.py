"""The charts and the report of an evaluation by segment."""

from functools import partial

from rocsolid.breakdown import Breakdown, in_order
from rocsolid.errors import InputError
from rocsolid.inputs import options
from rocsolid.results.breakdown import SEGMENTS_SHOWN, largest
from rocsolid.results.charts import Chart
from rocsolid.results.report import Report
from rocsolid.views import records
from rocsolid.views.curves import KINDS_OF_SEVERAL, MOST_CURVES, Source, curves, explorer
from rocsolid.views.doors import checked_kind
from rocsolid.views.readings import METRICS, figure_in, note_on

KINDS = KINDS_OF_SEVERAL


def _segments(breakdown: Breakdown) -> tuple[list[Source], str | None]:
    """The largest segments that have both classes, in order of key."""
    shown = breakdown._largest(SEGMENTS_SHOWN)
    is_restated = breakdown._grouping.evaluation._stated_prevalence is not None
    # No key's column is without a name, so that one is free for the number of the group.
    table = shown.table.with_columns(**{"": in_order(*shown._keys())}).drop_nulls("roc_auc")
    sources = [
        Source(str(row["segment"]), shown._ranking, row["prevalence"], is_restated, partial(figure_in, row), row[""])
        for row in largest(table, MOST_CURVES).to_dicts()
    ]
    return sources, note_on("The largest {} segments with both classes", len(sources), breakdown.n_groups_used)


def chart(breakdown: Breakdown, kind: str, metric: str, log_fpr: bool) -> Chart:
    """The segments' figures, or their curves."""
    checked, metric = checked_kind(kind, KINDS, log_fpr), options.one_of("metric", metric, METRICS)
    if kind == "forest":
        return records.segment_forest(breakdown.summary(most_segments=SEGMENTS_SHOWN), metric)
    sources, note = _segments(breakdown)
    if not sources:
        raise InputError("None of the largest segments has both classes, so there is no curve. Pass coarser segments.")
    return curves(checked, sources, breakdown._grouping.request.confidence_level, note, log_fpr=log_fpr)


def report(breakdown: Breakdown) -> Report:
    """The segments and their curves."""
    summary, (sources, note) = breakdown.summary(most_segments=SEGMENTS_SHOWN), _segments(breakdown)
    subject, level = breakdown._grouping.evaluation._subject, summary.confidence_level
    explored = explorer("segment", sources, level, note) if sources else None
    return Report(records.section(summary), subject, level, explored)
