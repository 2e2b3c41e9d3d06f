"""The charts that a record holds all the numbers for, so that nothing is computed again to draw them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rocsolid.measures.drawing import outlines
from rocsolid.results.breakdown import SEGMENTS_SHOWN, BreakdownSummary, largest
from rocsolid.results.calibration import Calibration
from rocsolid.results.charts import PAGE_PIXELS, Chart, Forest, Reading, Reliability, Timeline, Trace
from rocsolid.results.comparison import Compared, ComparisonSummary, SegmentComparisonSummary
from rocsolid.results.estimate import Estimate
from rocsolid.results.findings import Findings
from rocsolid.results.monitor import MonitorSummary
from rocsolid.results.multiclass import MulticlassSummary, weakest
from rocsolid.results.record import Record
from rocsolid.results.report import Section
from rocsolid.views.readings import METRICS, note_on, reading, reading_in

if TYPE_CHECKING:
    import polars as pl

OVER_TIME = METRICS | {
    "prevalence": "Prevalence",
    "median_score": "Median score",
    "score_drift": "Score drift (PSI)",
    "mean_probability": "Mean probability",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "flagged": "Flagged",
    "recall": "Recall",
    "fpr": "False positive rate",
    "precision": "Precision",
}
"""The columns that a timeline can show."""
_MOST_PERIODS = 1000
_RELIABILITY_DOTS = 20


def segment_forest(summary: BreakdownSummary, metric: str = "roc_auc") -> Forest:
    """The largest segments, beside the pooled AUC."""
    rows = [reading_in(row, metric, row["segment"]) for row in largest(summary.segments).to_dicts()]
    pooled = reading(summary.pooled, "Pooled") if summary.pooled is not None and metric == "roc_auc" else None
    note = note_on("The largest {} segments", len(rows), summary.n_groups)
    return Forest(METRICS[metric], rows, summary.confidence_level, pooled, note=note)


def class_forest(table: "pl.DataFrame", mean: Estimate, metric: str = "roc_auc") -> Forest:
    """The weakest classes, beside their mean."""
    rows = [reading_in(row, metric, row["class"]) for row in weakest(table, SEGMENTS_SHOWN).to_dicts()]
    note = note_on("The {} with the lowest AUC", len(rows), len(table))
    return Forest(METRICS[metric], rows, mean.confidence_level, reading(mean, "Macro average"), note=note)


def model_forest(compared: Compared) -> Forest:
    """The differences from the baseline."""
    rows = [reading(difference, name) for name, difference in compared.differences.items()][:SEGMENTS_SHOWN]
    note = note_on("The first {} candidates", len(rows), len(compared.differences))
    return Forest(compared.name, rows, compared.confidence_level, None, str(compared.baseline), note, compared.margin)


def _within_forest(summary: SegmentComparisonSummary, mean: Compared) -> Forest:
    names = ["segment", *["model"] * (len(mean.differences) > 1)]
    rows = [
        Reading(" / ".join(str(row[column]) for column in names), row["difference"], row["low"], row["high"])
        for row in summary.segments.head(SEGMENTS_SHOWN).to_dicts()
    ]
    note = note_on("The first {} rows", len(rows), len(summary.segments))
    return Forest(summary.name, rows, summary.confidence_level, None, str(mean.baseline), note)


def reliability(found: Calibration, pixels: int) -> Reliability:
    """The isotonic fit, and a few pools of its steps."""
    least, most, predicted, observed, share = (
        found.curve[column].to_numpy() for column in ("least", "most", "predicted", "observed", "share")
    )
    fit = Trace(None, *outlines.isotonic_fit(least, most, observed, pixels), reading(found.estimates["brier"]))
    return Reliability(fit, *outlines.pooled_steps(predicted, observed, share, _RELIABILITY_DOTS))


def timeline(summary: MonitorSummary, metric: str = "roc_auc") -> Timeline:
    """One column of a monitor's table. Alerts and the reference are about the AUC, and are shown only with it."""
    table, is_auc = summary.periods.tail(_MOST_PERIODS), metric == "roc_auc"
    starts = table["period"]
    is_waiting = (table["n_unlabelled"] > 0) & (table["n_positive"] + table["n_negative"] == 0)
    value, low, high = np.array([reading_in(row, metric, "")[1:] for row in table.to_dicts()], np.float64).T
    return Timeline(
        OVER_TIME[metric],
        summary.clock,
        (starts.dt.replace_time_zone(None) if getattr(starts.dtype, "time_zone", None) else starts).to_numpy(),
        value,
        low,
        high,
        is_alert=table["alert"].to_numpy() & is_auc,
        reference=summary.reference.value if is_auc else None,
        n_reference=int(table["is_reference"].sum()),
        confidence_level=summary.confidence_level,
        note=note_on("The last {} periods", len(table), len(summary.periods))
        or note_on("Labels have come for {} periods", len(table) - int(is_waiting.sum()), len(table)),
    )


def _charts(record: Record) -> list[Chart]:
    match record:
        case BreakdownSummary():
            return [segment_forest(record)]
        case MulticlassSummary():
            return [class_forest(record.table, record.roc_auc)]
        case Compared():
            return [model_forest(record)]
        case ComparisonSummary():
            return [model_forest(record.roc_auc), model_forest(record.average_precision)]
        case SegmentComparisonSummary(mean=Compared() as mean):
            return [_within_forest(record, mean)]
        case Calibration():
            return [reliability(record, PAGE_PIXELS)]
        case MonitorSummary():
            return [timeline(record), *([timeline(record, "score_drift")] if record.n_unlabelled else [])]
    return []


def section(record: Record, details: Sequence[Record] = ()) -> Section:
    """A record and its charts, as part of any report."""
    return Section(record, _charts(record), details)


def forest_of(findings: Findings[Record]) -> Forest:
    """The forest plot of some findings: that of their segments, or else the first that a report would show."""
    ordered = (*findings.records("breakdown"), findings.main, *findings.further)
    charts = (chart for record in ordered for chart in _charts(record))
    return next(chart for chart in charts if isinstance(chart, Forest))
