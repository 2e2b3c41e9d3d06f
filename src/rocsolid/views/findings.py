"""The plot and the report of all that one run of a command found."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rocsolid.comparison import Comparison
from rocsolid.evaluation import Evaluation
from rocsolid.monitor import Monitor
from rocsolid.results.calibration import Calibration
from rocsolid.results.charts import Chart
from rocsolid.results.findings import Findings
from rocsolid.results.report import Report, Section
from rocsolid.views import breakdown, comparison, doors, evaluation, monitor, multiclass, tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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

    def plot(self, ax: "Axes", kind: str = "roc", log_fpr: bool = False) -> "Axes":
        """Draws a plot of this kind. A monitor has only one."""
        return doors.plot(self._chart(kind, log_fpr), ax, None)

    def report(self, path: str) -> None:
        """Writes the report."""
        doors.write(path, None, self._report)

    @property
    def _point(self) -> Any:
        """The operating point that the charts mark."""
        return next(iter(self.findings.records("operating_points")), None)

    @property
    def _compared(self) -> Any:
        """The comparison on the one metric that was asked for, if one was."""
        return next((found for name, found in self.findings.more.items() if name != "breakdown"), None)

    def _chart(self, kind: str, log_fpr: bool) -> Chart:
        result, level = self.result, self.level
        match result:
            case Monitor():
                return monitor.chart(result)
            case Comparison() if kind == "forest" and self._compared is not None:
                return comparison.forest(self._compared)
            case Comparison():
                return comparison.chart(result, kind, "roc_auc", log_fpr, level)
            case Evaluation() if kind == "forest":
                return breakdown.chart(self.within, kind, "roc_auc", log_fpr)
            case Evaluation():
                return evaluation.chart(result, kind, None, True, log_fpr, self._point, level)
        return multiclass.chart(result, kind, "roc_auc", log_fpr, level)

    def _report(self) -> Report:
        match self.result:
            case Monitor():
                return monitor.report(self.result)
            case Comparison():
                return self._comparison_report()
            case Evaluation():
                return self._evaluation_report()
        return multiclass.report(self.result, self.level)

    def _evaluation_report(self) -> Report:
        report, records = evaluation.report(self.result, self._point, None, None, self.level), self.findings.records
        points = [
            Section(point, details=records("segment_outcomes")[index : index + 1])
            for index, point in enumerate(records("operating_points"))
        ]
        calibration = [section for section in report.more if isinstance(section.record, Calibration)]
        calibration = calibration or list(map(evaluation.calibration_section, records("calibration")))
        segments = [
            replace(breakdown.section(self.within), record=summary, details=records("cross"))
            for summary in records("breakdown")
        ]
        main = replace(report.main, details=records("partial_auc"))
        return replace(report, main=main, more=[*points, *calibration, *segments])

    def _comparison_report(self) -> Report:
        judged: Any = self._compared or self.findings.main.roc_auc  # type: ignore[attr-defined]
        is_usual = self._compared is None or not self.findings.more.keys().isdisjoint(tables.METRICS)
        report = comparison.report(self.result, None, judged.margin * is_usual, self.level)
        main = report.main
        if not is_usual:
            main = replace(main, charts=[comparison.forest(judged), *main.charts], details=[judged])
        within = list(map(comparison.section, self.findings.records("breakdown")))
        return replace(report, main=main, more=within, judged_on=self._compared)
