"""The charts and the report of a multiclass or multilabel evaluation."""

from functools import partial
from typing import TYPE_CHECKING, Any

from rocsolid.inference.request import Request
from rocsolid.inputs import options
from rocsolid.multiclass import MulticlassEvaluation
from rocsolid.results.charts import Chart, Forest
from rocsolid.results.estimate import Estimate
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

if TYPE_CHECKING:
    import polars as pl


def _weakest(table: "pl.DataFrame", most: int) -> tuple[list[dict[str, Any]], str | None]:
    """The rows of all classes or, of more than `most`, those with the lowest AUC."""
    chosen = table if len(table) <= most else table.sort("roc_auc", maintain_order=True).head(most)
    return chosen.to_dicts(), note_on("The {} with the lowest AUC", most, len(table))


def _classes(result: MulticlassEvaluation, table: "pl.DataFrame") -> tuple[list[Source], str | None]:
    rows, note = _weakest(table.with_row_index(), MOST_CURVES)
    evaluations = [result[result.classes[row["index"]]] for row in rows]
    sources = [
        Source(
            str(row["class"]), own._ranking, own.prevalence, own._stated_prevalence is not None, partial(figure_in, row)
        )
        for row, own in zip(rows, evaluations, strict=True)
    ]
    return sources, note


def _class_forest(table: "pl.DataFrame", metric: str, mean: Estimate) -> Forest:
    rows, note = _weakest(table, MOST_ROWS)
    readings = [reading_in(row, metric, row["class"]) for row in rows]
    return Forest(METRICS[metric], readings, mean.confidence_level, reading(mean, "Macro average"), note=note)


def chart(result: MulticlassEvaluation, kind: str, metric: str, log_fpr: bool, level: float) -> Chart:
    """Each class against the rest."""
    checked, metric = checked_kind(kind, KINDS, log_fpr), options.one_of("metric", metric, METRICS)
    table = result.table if Request(level) == Request() else result.summary(confidence_level=level).table
    if kind == "forest":
        return _class_forest(table, metric, getattr(result, metric)(confidence_level=level))
    sources, note = _classes(result, table)
    return curves(checked, sources, level, note, log_fpr=log_fpr)


def report(result: MulticlassEvaluation, level: float) -> Report:
    """The averages, the classes and their curves."""
    summary = result.summary(confidence_level=level)
    sources, note = _classes(result, summary.table)
    main = Section(summary, [_class_forest(summary.table, "roc_auc", summary.roc_auc)])
    return Report(main, None, explorer("class" if summary.task == "multiclass" else "label", sources, level, note))
