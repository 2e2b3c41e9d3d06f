"""The charts and the report of a comparison of models."""

from typing import Any

from rocsolid.comparison import Comparison
from rocsolid.inputs import options
from rocsolid.results.charts import Chart, Forest, Reading
from rocsolid.results.comparison import Compared, ComparisonSummary, SegmentComparisonSummary
from rocsolid.results.report import Report, Section
from rocsolid.segment_comparison import SegmentComparison
from rocsolid.views.curves import (
    MOST_CURVES,
    Source,
    checked_kind,
    curves,
    explorer,
    reading,
)
from rocsolid.views.doors import check_result
from rocsolid.views.tables import KINDS, METRICS, MOST_ROWS, note_on


def _models(comparison: Comparison, level: float, summary: ComparisonSummary | None) -> tuple[list[Source], str | None]:
    def source(name: Any) -> Source:
        known = {} if summary is None else {metric: getattr(summary, metric).estimates[name] for metric in METRICS}
        return Source.of(comparison[name], str(name), level, **known)

    return list(map(source, comparison.names[:MOST_CURVES])), note_on(
        "The first {} models", MOST_CURVES, len(comparison)
    )


def forest(compared: Compared) -> Forest:
    """The differences from the baseline."""
    rows = [reading(difference, name) for name, difference in compared.differences.items()]
    note = note_on("The first {} candidates", MOST_ROWS, len(rows))
    baseline = str(compared.baseline)
    return Forest(compared.name, rows[:MOST_ROWS], compared.confidence_level, None, baseline, note, compared.margin)


def chart(comparison: Comparison, kind: str, metric: str, log_fpr: bool, level: float) -> Chart:
    """The models' curves, or their differences from the baseline."""
    checked, metric = checked_kind(kind, KINDS, log_fpr), options.one_of("metric", metric, METRICS)
    if kind == "forest":
        return forest(getattr(comparison, metric)(confidence_level=level))
    sources, note = _models(comparison, level, None)
    return curves(checked, sources, level, note, log_fpr=log_fpr)


def section(summary: SegmentComparisonSummary) -> Section:
    """The differences within segments, as part of a report."""
    if summary.mean is None:
        return Section(summary)
    has_several = len(summary.mean.differences) > 1
    names = ["segment", *["model"] * has_several]
    rows = [
        Reading(" / ".join(str(row[column]) for column in names), row["difference"], row["low"], row["high"])
        for row in summary.segments.head(MOST_ROWS).iter_rows(named=True)
    ]
    note = note_on("The first {} rows", MOST_ROWS, len(summary.segments))
    return Section(summary, [Forest("ROC AUC", rows, summary.confidence_level, None, str(summary.mean.baseline), note)])


def report(comparison: Comparison, breakdown: Any, margin: float, level: float) -> Report:
    """The verdicts and the curves, then the comparison within segments if one is given."""
    check_result("breakdown", breakdown, SegmentComparison, "by")
    summary = comparison.summary(margin=margin, confidence_level=level)
    sources, note = _models(comparison, level, summary)
    return Report(
        Section(summary, [forest(summary.roc_auc), forest(summary.average_precision)]),
        summary.models[summary.baseline] if summary.paired else None,
        explorer("model" if summary.paired else "sample", sources, level, note),
        more=[] if breakdown is None else [section(breakdown.summary())],
    )
