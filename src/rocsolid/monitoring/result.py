"""The record of an evaluation over time, with its text and chart."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.curves.readings import METRICS, note_on, reading_in
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, TimelineChart
from rocsolid.display.document import Document, Facts, Table, remarks
from rocsolid.display.result import UNEXPORTED, Opening, Result
from rocsolid.errors import method_name, option, quoted
from rocsolid.inference.result import Estimate, methods_by_default, with_interval
from rocsolid.measures.metric import Metric
from rocsolid.segments.tables import rows_at
from rocsolid.segments.wording import metric_cells, metric_header, noun, on_stated_prevalence, requirement

if TYPE_CHECKING:
    import polars as pl


LASTING = 4
"""The number of periods over which a result states the smallest lasting drop that it could find."""
_CHANGES = {"higher": ("drop", "dropped"), "lower": ("rise", "risen"), None: ("change", "changed")}

# By the least number of reference periods, the most runs with a false alert in benchmarks/monitoring.py.
_FALSE_ALERTS = {8: "5%", 4: "8%"}
_PERIODS_SHOWN, _MOST_MARKED = 60, 400
# The column that marks the drift of each column that needs no labels, and its name in a sentence.
_DRIFTS = {"score_drift": ("scores_drifted", "scores"), "flagged_share": ("flagged_drifted", "share flagged")}
_OUTCOMES = {"flagged_share": ("Flagged", numbers.percent), "recall": ("Recall", numbers.percent)}
_OUTCOMES |= {"fpr": ("FPR", numbers.percent), "precision": ("Precision", numbers.percent)}
_CALIBRATION = {"mean_probability": ("Mean probability", numbers.percent), "brier": ("Brier", numbers.figure)}
_TITLES = METRICS | {
    "prevalence": "Prevalence",
    "median_score": "Median score",
    "score_drift": "Score drift (PSI)",
    "mean_probability": "Mean probability",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "flagged": "Flagged",
    "flagged_share": "Share flagged",
    "recall": "Recall",
    "fpr": "False positive rate",
    "precision": "Precision",
}
_MOST_PERIODS = 1000


@dataclass(frozen=True, repr=False, eq=False)
class MonitorSummary(Result):
    """The figures of each period, and whether the metric has got worse."""

    title = "Over time"

    time: str | None
    """The name of the column, if it has one."""
    every: str
    clock: str | None
    """The time zone whose days and hours the periods follow, if the times have one."""
    metric: str
    """The name of the metric, and of its column in `periods`."""
    definition: Metric = field(metadata=UNEXPORTED)
    periods: "pl.DataFrame"
    """The rows of `Monitor.table`."""
    reference: Estimate
    """The value of the metric that each period is held to."""
    n_reference: int
    """The number of first periods that are the reference, or 0 if that is another evaluation."""
    n_reference_used: int
    """The number of those in which the metric has a value."""
    n_tested: int
    """The number of later periods in which the metric could be tested."""
    n_alerts: int
    is_alerting: bool
    """Whether the newest period that could be tested has an alert."""
    is_drifting: bool
    """Whether the scores or the share flagged have drifted in the newest period."""
    margin: float
    """The worsening that raises no alert, in the metric's own units."""
    variation: float | None
    """The standard deviation of the metric between quiet periods, beyond the noise of their rows."""
    smallest_drop: float | None
    """The least worsening that would alert if the next four periods showed it, or None if none would."""
    smallest_sudden_drop: float | None
    """The same for the next period alone."""
    threshold: float | None
    n_dropped: int
    """The number of rows that are in no period's metric, for having any missing value."""
    n_unlabelled: int
    """Those among them that lack only a label, and so count in the median score and the drift of their period."""
    confidence_level: float
    stated_prevalence: float | None

    def describe(self) -> Document:
        """Shows the periods, and says whether the metric has got worse."""
        return [_facts(self), *_period_tables(self), self.lead(), *_cautions(self)]

    def lead(self) -> str:
        """Says whether the metric has got worse, and whether the scores have drifted."""
        return " ".join([_alerts(self), *_awaiting_labels(self), *_drifts(self)])

    def charts(self) -> list[Chart]:
        """Returns the timelines of the metric and of what needs no labels."""
        return [timeline_chart(self, column) for column in (self.metric, *_DRIFTS) if column in self.periods.columns]

    def methods(self) -> list[str]:
        """Says how the periods were tested."""
        margin = f" with a margin of {self.margin:g}" * (self.margin > 0)
        threshold = f"a threshold of {self.threshold}"
        sided = "one-sidedly" if self.definition.better else "two-sidedly"
        return [
            *methods_by_default(f"the {noun(self.definition)} of each period", self.confidence_level),
            f"After each period, the {noun(self.definition)} of the latest periods was tested {sided} against the "
            f"reference{margin}, spending a level of {numbers.level(1 - self.confidence_level)} over the whole run. "
            "The test allowed for a random effect of each period on the logit scale, and its p-value was averaged "
            "over the posterior of their variance.",
            "Drift in the scores was measured by the population stability index (PSI) against the reference.",
            *[f"The share flagged, the recall, the false positive rate and the precision are at {threshold}."]
            * (self.threshold is not None),
        ]

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        whole = self.lead()
        finding, _stop, support = whole.partition(". ")
        parts = [part for part in (*subject.describe(), *self.describe()) if part != whole]
        evaluated = Facts([item for part in parts if isinstance(part, Facts) for item in part.items])
        rest: Document = [part for part in parts if not isinstance(part, Facts)]
        return Opening.of("Evaluation over time", finding.removesuffix(".") + ".", support, [evaluated], rest)


def _period_name(start: Any, every: str) -> str:
    """Writes the start of a period, as precisely as its length calls for."""
    if not isinstance(start, datetime):
        return str(start)
    if every[-1] not in "smh":
        return start.date().isoformat()
    return start.isoformat(" ", "seconds" if every[-1] == "s" else "minutes")


def _score(score: float | None) -> str:
    return f"{score:,}" if isinstance(score, int) else numbers.figure(score)


def _facts(summary: MonitorSummary) -> Facts:
    """Lists the periods, and what they are held to."""
    of = "" if summary.time is None else f" in {quoted(summary.time)}"
    clock = "" if summary.clock is None else f", by the clock of {summary.clock}"
    source = f"the first {numbers.counted(summary.n_reference, 'period')}" if summary.n_reference else "another sample"
    source += f", of which {summary.n_reference_used:,} could be used" * (
        summary.n_reference_used < summary.n_reference
    )
    items = [
        ("Periods", f"{len(summary.periods):,} of {summary.every}{of}{clock}"),
        ("Reference", f"{noun(summary.definition)} {with_interval(summary.reference)} in {source}"),
    ]
    if summary.variation is not None:
        spread = f"standard deviation {summary.variation:.2g} between quiet periods, beyond their rows' noise"
        items.append(("Variation", spread))
    if summary.n_reference or summary.n_tested:
        items.append((f"Least {_change(summary.definition)}", _sensitivity(summary)))
    items += [("Margin", f"{summary.margin:g}")] * (summary.margin > 0)
    return Facts(items + [("Threshold", str(summary.threshold))] * (summary.threshold is not None))


def _change(metric: Metric) -> str:
    return _CHANGES[metric.better][0]


def _sensitivity(summary: MonitorSummary) -> str:
    """Says how large a change would now raise an alert."""
    if summary.smallest_drop is None:
        return f"none would alert within {LASTING} periods: there are too few rows, or they vary too much"
    sudden = "" if summary.smallest_sudden_drop is None else f", or {summary.smallest_sudden_drop:.2g} in one"
    return f"{summary.smallest_drop:.2g} over the next {LASTING} periods would alert{sudden}"


def _when(summary: MonitorSummary, mark: str) -> str:
    """Says which periods have a mark."""
    starts = summary.periods["period"].filter(summary.periods[mark])
    first, last = (_period_name(starts[at], summary.every) for at in (0, -1))
    return f"at {first}" if len(starts) == 1 else f"first at {first} and last at {last}"


def _drifts(summary: MonitorSummary) -> Iterator[str]:
    """Says which of the figures that need no labels have drifted."""
    table = summary.periods
    found = [
        f"in the {name} in {numbers.counted(int(table[mark].sum()), 'period')}, {_when(summary, mark)}"
        for mark, name in _DRIFTS.values()
        if mark in table.columns and table[mark].any()
    ]
    if found:
        yield f"There is drift {'; and '.join(found)}. Drift is no alert, since the model may do as well as before."


def _awaits_labels(row: dict[str, Any]) -> bool:
    """Tells whether a period has scores and no label yet."""
    return bool(row["n_unlabelled"]) and not row["n_positive"] + row["n_negative"]


def _awaiting_labels(summary: MonitorSummary) -> Iterator[str]:
    """Says how many periods could not be tested yet, and how far their scores have moved."""
    rows = summary.periods.iter_rows(named=True) if summary.n_unlabelled else ()
    if waiting := list(filter(_awaits_labels, rows)):
        worst = max(waiting, key=lambda row: row["score_drift"])
        yield (
            f"No labels have come for {numbers.counted(len(waiting), 'period')}, so a drop there would not show. The "
            f"score drift (PSI) there reaches {numbers.figure(worst['score_drift'])}, at "
            f"{_period_name(worst['period'], summary.every)}."
        )


def _alerts(summary: MonitorSummary) -> str:
    """Says whether and when the metric has got worse."""
    metric, name = summary.definition, noun(summary.definition)
    change, changed = _CHANGES[metric.better]
    if not summary.n_tested:
        return (
            f"Nothing was tested, since no period after the reference has {_testable(metric)}. "
            f"Pass a smaller {option('reference')} or another {option('every')}."
        )
    tested = f"{numbers.counted(summary.n_tested, 'period')} tested"
    beyond = "beyond " + f"the margin of {summary.margin:g} and " * (summary.margin > 0) + "ordinary variation"
    if not summary.n_alerts:
        return f"No alert in the {tested}: none shows a {change} in {name} {beyond}."
    return (
        f"The {name} has {changed} {beyond} in {summary.n_alerts:,} of the {tested}, "
        f"{_when(summary, 'alert')}. The newest period tested has {'an' if summary.is_alerting else 'no'} alert."
    )


def _false_alerts(summary: MonitorSummary) -> str:
    """States how often an unchanged model alerted in the benchmark, if that has runs like this one."""
    rate = next((rate for least, rate in _FALSE_ALERTS.items() if summary.n_reference_used >= least), None)
    if rate is None:
        reference = f"A reference of fewer than {min(_FALSE_ALERTS)} periods" if summary.n_reference else "One sample"
        return (
            f"{reference} shows little of the ordinary variation between periods, so the first alerts rest on what is "
            "usual for other models, and no rate of false alerts is promised."
        )
    if summary.confidence_level < 0.95:
        return "The rate of false alerts has been measured only at a confidence level of 95%, and is higher here."
    return (
        f"In tests on 52 real or simulated weeks with such a reference, an unchanged model's AUC alerted in at most "
        f"{rate} of runs. It does so more often where good or bad periods come in spells, as with seasons."
    )


def _testable(metric: Metric) -> str:
    """Says what a period must have to be tested."""
    return requirement(metric) if metric.width < np.inf else "a finite value"


def _mark(row: dict[str, Any]) -> str:
    if _awaits_labels(row):
        return "no labels"
    return "ALERT" if row["alert"] else "reference" if row["is_reference"] else ""


def _drift_mark(row: dict[str, Any]) -> str:
    return ", ".join(name.removeprefix("share ") for mark, name in _DRIFTS.values() if row.get(mark))


def _shown_periods(table: "pl.DataFrame") -> tuple[list[dict[str, Any]], str]:
    """Returns the latest periods and the earlier ones with an alert or drift, and the words for those earlier ones."""
    columns = ("alert", *(mark for mark, _ in _DRIFTS.values() if mark in table.columns))
    marks = np.array([table[column].to_list() for column in columns], np.bool_)
    is_early, earlier = np.arange(len(table)) < len(table) - _PERIODS_SHOWN, "every earlier one with an alert or drift"
    if (is_long := (marks & is_early).sum(axis=1) > _MOST_MARKED).any():
        beside = np.pad(marks, [(0, 0), (1, 1)])
        marks &= ~(is_long[:, None] & beside[:, :-2] & beside[:, 2:])
        earlier = "at least the first and last of every earlier unbroken run of alerts or drift"
    kept = marks.any(axis=0) & is_early
    return rows_at(table, np.flatnonzero(kept | ~is_early)).to_dicts(), f", and {earlier}" * bool(kept.any())


def _period_tables(summary: MonitorSummary) -> Document:
    """Shows the metric in each period, then its scores and outcomes. Of many, it shows the latest and the marked."""
    (rows, earlier), metric = _shown_periods(summary.periods), summary.definition
    names = [_period_name(row["period"], summary.every) for row in rows]
    ranking = [[name, _mark(row), *metric_cells(row, metric)] for name, row in zip(names, rows, strict=True)]
    forms: dict[str, Any] = {"n_unlabelled": ("Unlabelled", "{:,}".format)} if summary.n_unlabelled else {}
    forms |= {"median_score": ("Median score", _score)}
    forms |= {"score_drift": ("Drift (PSI)", numbers.figure), **_CALIBRATION, **_OUTCOMES}
    forms = {column: form for column, form in forms.items() if column in rows[0] and column != metric.name}
    has_drift = any(map(_drift_mark, rows))
    scores = [
        [name, *[_drift_mark(row)] * has_drift]
        + [numbers.UNKNOWN if row[column] is None else form(row[column]) for column, (_, form) in forms.items()]
        for name, row in zip(names, rows, strict=True)
    ]
    alerts, drifts = ({at for at, row in enumerate(rows) if has(row)} for has in (itemgetter("alert"), _drift_mark))
    header = ["Period", *["Drift in"] * has_drift, *(title for title, _ in forms.values())]
    tables: Document = [
        Table(["Period", "", *metric_header(metric, summary.confidence_level)], ranking, 2, marked=alerts),
        Table(header, scores, 1 + has_drift, marked=drifts),
    ]
    if len(rows) < len(summary.periods):
        tables.append(
            f"These are the last {_PERIODS_SHOWN} of {len(summary.periods):,} periods{earlier}. "
            f"{method_name('table')} has all."
        )
    return tables


def _cautions(summary: MonitorSummary) -> Document:
    """Says what could make the figures mislead."""
    found, untested = [], len(summary.periods) - summary.n_reference - summary.n_tested
    if untested and summary.n_tested:
        lack = "one class" if summary.definition.needs == "ranks" else "no finite value"
        found.append(f"Not tested, for having no labelled rows or {lack}: {numbers.counted(untested, 'period')}.")
    if summary.n_unlabelled:
        rows = numbers.counted(summary.n_unlabelled, "row")
        found.append(f"In the median score and the drift alone, for having no label: {rows}.")
    if n_absent := summary.n_dropped - summary.n_unlabelled:
        found.append(
            f"In no period, for a missing value or an ignored label: {numbers.counted(n_absent, 'row')}. A first or "
            "last period that has only such rows is not shown."
        )
    found += [_false_alerts(summary)] * (summary.n_tested > 0)
    return remarks([*found, *on_stated_prevalence("period", summary.stated_prevalence)])


def chart_titles(summary: MonitorSummary) -> dict[str, str]:
    """Returns the title of each column that a timeline can show."""
    titles = _TITLES | {summary.metric: summary.definition.title}
    return {column: title for column, title in titles.items() if column in summary.periods.columns}


def timeline_chart(summary: MonitorSummary, column: str) -> TimelineChart:
    """Returns the chart of one column. Alerts, drift and the reference are shown only with their own columns."""
    table, is_metric = summary.periods.tail(_MOST_PERIODS), column == summary.metric
    starts, is_drift = table["period"], column in _DRIFTS and not is_metric
    rows = table.to_dicts()
    n_waiting = sum(_awaits_labels(row) and row[column] is None for row in rows)
    readings = [reading_in(row, column, "", summary.metric)[1:] for row in rows]
    value, low, high = np.array(readings, np.float64).T
    return TimelineChart(
        chart_titles(summary)[column],
        summary.clock,
        (starts.dt.replace_time_zone(None) if getattr(starts.dtype, "time_zone", None) else starts).to_numpy(),
        value,
        low,
        high,
        is_alert=table[_DRIFTS[column][0]].to_numpy() if is_drift else table["alert"].to_numpy() & is_metric,
        mark="Drift" if is_drift else "Alert",
        reference=summary.reference.value if is_metric else None,
        n_reference=int(table["is_reference"].sum()),
        confidence_level=summary.confidence_level,
        note=note_on("The last {} periods", len(table), len(summary.periods))
        or note_on("Labels have come for {} periods", len(table) - n_waiting, len(table)),
    )
