"""The chart and the report of an evaluation over time."""

from rocsolid.inputs import options
from rocsolid.monitor import Monitor
from rocsolid.results.charts import Timeline
from rocsolid.results.findings import Findings
from rocsolid.results.monitor import MonitorSummary
from rocsolid.results.report import Report
from rocsolid.views import records

KINDS = ("timeline",)


def chart(monitor: Monitor, kind: str, metric: str) -> Timeline:
    """One column of the table."""
    options.one_of("kind", kind, KINDS)
    summary = monitor.summary()
    options.one_of("metric", metric, [column for column in records.OVER_TIME if column in summary.periods.columns])
    return records.timeline(summary, metric)


def report(monitor: Monitor) -> Report:
    """The alerts and the periods."""
    return report_on(monitor, Findings(monitor.summary()))


def report_on(monitor: Monitor, findings: Findings[MonitorSummary]) -> Report:
    """The same, from its summary."""
    return Report(records.section(findings.main), monitor._subject, findings.main.confidence_level)
