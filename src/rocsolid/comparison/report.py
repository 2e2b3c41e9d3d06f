"""The curves and the report of a comparison of models."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from rocsolid.comparison.at_thresholds import ComparedPoints, decision_curves
from rocsolid.comparison.markers import MarkerTable
from rocsolid.comparison.model_set import ModelSet
from rocsolid.comparison.result import Models
from rocsolid.curves.charts import MOST_CURVES, CurveSource
from rocsolid.curves.readings import note_on, reading
from rocsolid.curves.slider import explorer
from rocsolid.differences.result import Compared
from rocsolid.display.chart_data import LegendFigure
from rocsolid.display.findings import Findings
from rocsolid.display.report.contents import Report, Section
from rocsolid.display.result import Result
from rocsolid.display.show import check_part
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.names import metric_named
from rocsolid.subject import general_methods

_SECTIONS = ("markers", "operating_point", "decision_curve", "breakdown")


def further_parts(models: ModelSet, markers: Any, point: Any, thresholds: Any, level: float) -> dict[str, Result]:
    """Returns the results that a report was asked to add, under their names, if they are those of these models."""
    subjects = models.subject.models

    def is_of_these_models(table: MarkerTable) -> bool:
        return all(subjects.get(name) == own.subject for name, own in table.markers.items())

    check_part("markers", markers, MarkerTable, "marker_table", is_of_these_models)
    check_part("point", point, ComparedPoints, "at", lambda own: own.subject == models.subject)
    curves = None if thresholds is False else decision_curves(models, thresholds, level)
    parts = {"markers": markers, "operating_point": point, "decision_curve": curves}
    return {name: part for name, part in parts.items() if part is not None}


def sources_of(
    models: ModelSet, asked: IntervalOptions, known: Sequence[Compared] = ()
) -> tuple[list[CurveSource], str | None]:
    """Returns the curves of the first models, and a note if there are more. A legend reuses the `known` estimates."""
    by_metric = {compared.metric: compared.estimates for compared in known}

    def legend(name: Any, metric: str) -> LegendFigure:
        if metric in by_metric:
            return reading(by_metric[metric][name])
        return reading(estimate(models.counted[name].ranking, metric_named(metric), asked))

    sources = [
        CurveSource.of(models.counted[name], str(name), partial(legend, name)) for name in models.names[:MOST_CURVES]
    ]
    return sources, note_on("The first {} models", len(sources), len(models.names))


def report_on(models: ModelSet, findings: Findings[Models]) -> Report:
    """Returns the report on the one metric among the further findings or, with none there, on the summary."""
    summary = findings.main
    chosen = [record for record in findings.further if isinstance(record, Compared)]
    shown = chosen or [record for record in vars(summary).values() if isinstance(record, Compared)]
    asked = shown[0].interval_options
    sources, note = sources_of(models, asked, shown)
    return Report(
        Section(chosen[0] if chosen else summary),
        models.subject,
        general_methods(models.subject.samples),
        explorer("model" if summary.paired else "sample", sources, asked.confidence_level, note),
        more=[Section(record) for name in _SECTIONS for record in findings.records(name)],
    )
