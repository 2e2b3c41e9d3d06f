"""The charts and the report of a multiclass or multilabel evaluation."""

from functools import partial
from typing import TYPE_CHECKING

from rocsolid.inference.request import Request
from rocsolid.inputs import options
from rocsolid.multiclass import MulticlassEvaluation
from rocsolid.results.charts import Chart
from rocsolid.results.findings import Findings
from rocsolid.results.multiclass import MulticlassSummary, weakest
from rocsolid.results.report import Report
from rocsolid.views import records
from rocsolid.views.curves import KINDS_OF_SEVERAL, MOST_CURVES, Source, curves, explorer
from rocsolid.views.doors import checked_kind
from rocsolid.views.readings import METRICS, figure_in, note_on

if TYPE_CHECKING:
    import polars as pl

KINDS = KINDS_OF_SEVERAL


def _classes(result: MulticlassEvaluation, table: "pl.DataFrame") -> tuple[list[Source], str | None]:
    sources = [
        Source.of(result[result.classes[row["index"]]], str(row["class"]), partial(figure_in, row))
        for row in weakest(table.with_row_index(), MOST_CURVES).to_dicts()
    ]
    return sources, note_on("The {} with the lowest AUC", len(sources), len(table))


def chart(result: MulticlassEvaluation, kind: str, metric: str, log_fpr: bool, level: float) -> Chart:
    """Each class against the rest."""
    checked, metric = checked_kind(kind, KINDS, log_fpr), options.one_of("metric", metric, METRICS)
    table = result.table if Request(level) == Request() else result.summary(confidence_level=level).table
    if kind == "forest":
        return records.class_forest(table, getattr(result, metric)(confidence_level=level), metric)
    sources, note = _classes(result, table)
    return curves(checked, sources, level, note, log_fpr=log_fpr)


def report(result: MulticlassEvaluation, level: float) -> Report:
    """The averages, the classes and their curves."""
    return report_on(result, Findings(result.summary(confidence_level=level)))


def report_on(result: MulticlassEvaluation, findings: Findings[MulticlassSummary]) -> Report:
    """The same, from the summary."""
    summary, level = findings.main, findings.main.roc_auc.confidence_level
    sources, note = _classes(result, summary.table)
    noun = "class" if summary.task == "multiclass" else "label"
    return Report(records.section(summary), summary, level, explorer(noun, sources, level, note))
