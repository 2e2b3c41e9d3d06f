"""The plot and the report of all that one run of a command found."""

from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace
from typing import Any

from rocsolid.comparison import Comparison
from rocsolid.display.saving import save_plot
from rocsolid.evaluation import Evaluation
from rocsolid.monitor import Monitor
from rocsolid.results.charts import Chart
from rocsolid.results.extended import ComparisonAndMore, SummaryAndMore
from rocsolid.results.findings import Findings
from rocsolid.results.record import Record
from rocsolid.results.report import Report, Section
from rocsolid.views import breakdown, comparison, doors, evaluation, monitor, multiclass, tables


def plot_kinds(subject: str, by_segment: bool) -> tuple[str, ...]:
    """The kinds of plot of an `evaluation`, a `monitor`, or several models or classes. The first is the default."""
    if subject == "evaluation":
        return (*evaluation.KINDS, *["forest"] * by_segment)
    return ("timeline",) if subject == "monitor" else tables.KINDS


@dataclass(frozen=True)
class Run:
    """Some findings, the result with verbs that they came from, and its breakdown if it has one."""

    findings: Findings
    level: float
    result: Any
    within: Any = None

    def save_plot(self, path: str, kind: str | None, log_fpr: bool) -> None:
        """Writes a plot of this kind, or of the usual one."""
        chart = monitor.chart(self.result) if isinstance(self.result, Monitor) else self._chart(kind or "roc", log_fpr)
        save_plot(SimpleNamespace(plot=partial(doors.plot, chart, title=None)), path)

    def write_report(self, path: str) -> None:
        """Writes the report."""
        doors.write(path, None, self._report)

    @property
    def _point(self) -> Any:
        """The operating point that the charts mark."""
        return next(iter(self.findings.records("operating_points")), None)

    def _chart(self, kind: str, log_fpr: bool) -> Chart:
        result, level = self.result, self.level
        if isinstance(result, Comparison):
            return self._comparison_chart(kind, log_fpr)
        if not isinstance(result, Evaluation):
            return multiclass.chart(result, kind, "roc_auc", log_fpr, level)
        if kind == "forest":
            return breakdown.chart(self.within, kind, "roc_auc", log_fpr)
        return evaluation.chart(result, kind, None, True, log_fpr, self._point, level)

    def _comparison_chart(self, kind: str, log_fpr: bool) -> Chart:
        if kind == "forest" and self._compared is not None:
            return comparison._differences(self._compared)
        return comparison.chart(self.result, kind, "roc_auc", log_fpr, self.level)

    @property
    def _compared(self) -> Any:
        """The comparison on the one metric that was asked for, if one was."""
        return next((found for name, found in self.findings.more.items() if name != "breakdown"), None)

    def _report(self) -> Report:
        if isinstance(self.result, Evaluation):
            return self._evaluation_report()
        if isinstance(self.result, Comparison):
            return self._comparison_report()
        if isinstance(self.result, Monitor):
            return replace(monitor.report(self.result), subject=self.findings.records("subject")[0])
        return multiclass.report(self.result, self.level)

    def _evaluation_report(self) -> Report:
        report = evaluation.report(self.result, self._point, self.within, None, self.level)
        later_points = map(Section, self.findings.records("operating_points")[1:])
        report = replace(report, more=[*report.more[:1], *later_points, *report.more[1:]])
        more = {name: self.findings.records(name) for name in ("partial_auc", "segment_outcomes", "cross")}
        means = [summary.mean for summary in self.findings.records("breakdown") if summary.mean is not None]
        more["grouped_auc"] = [mean for mean in means if mean.weighting != "rows"]
        return _with_main(report, SummaryAndMore(**vars(report.main.record), more=more))

    def _comparison_report(self) -> Report:
        compared: Any = self._compared or self.findings.main.roc_auc  # type: ignore[attr-defined]
        is_usual = self._compared is None or not self.findings.more.keys().isdisjoint(tables.METRICS)
        report = comparison.report(self.result, None, compared.margin * is_usual, self.level)
        report = replace(report, more=list(map(comparison._differences_within, self.findings.records("breakdown"))))
        more = {} if is_usual else {"metric": [compared]}
        return _with_main(report, ComparisonAndMore(**vars(report.main.record), more=more))


def _with_main(report: Report, record: Record) -> Report:
    return replace(report, main=replace(report.main, record=record))
