"""An evaluation over time in words."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Table
from rocsolid.display.summaries import describes
from rocsolid.display.summaries.breakdown import area_cells, area_header, on_rows
from rocsolid.display.summaries.estimate import remarks
from rocsolid.errors import option, quoted, verb
from rocsolid.results.monitor import MonitorSummary

_PERIODS_SHOWN = 60
_OUTCOMES = {"flagged": ("Flagged", numbers.amount), "recall": ("Recall", numbers.percent)}
_OUTCOMES |= {"fpr": ("FPR", numbers.percent), "precision": ("Precision", numbers.percent)}
_CALIBRATION = {"mean_probability": ("Mean probability", numbers.percent), "brier": ("Brier", numbers.figure)}


def _period_name(start: Any, every: str) -> str:
    """The start of a period, as precisely as its length calls for."""
    if not isinstance(start, datetime):
        return str(start)
    if every[-1] not in "smh":
        return start.date().isoformat()
    return start.isoformat(" ", "seconds" if every[-1] == "s" else "minutes")


def _score(score: float | None) -> str:
    return f"{score:,}" if isinstance(score, int) else numbers.figure(score)


def _facts(summary: MonitorSummary) -> Facts:
    """The periods, and what they are held to."""
    of = "" if summary.time is None else f" in {quoted(summary.time)}"
    clock = "" if summary.clock is None else f", by the clock of {summary.clock}"
    source = f"the first {numbers.counted(summary.n_reference, 'period')}" if summary.n_reference else "another sample"
    items = [
        ("Periods", f"{len(summary.periods):,} of {summary.every}{of}{clock}"),
        ("Reference", f"AUC {numbers.with_interval(summary.reference)} in {source}"),
    ]
    return Facts(items if summary.threshold is None else [*items, ("Threshold", str(summary.threshold))])


def finding(summary: MonitorSummary) -> str:
    """Says whether the AUC has dropped, and which periods cannot tell yet."""
    return " ".join([_alerts(summary), *_awaiting_labels(summary)])


def _awaiting_labels(summary: MonitorSummary) -> Iterator[str]:
    rows = summary.periods.iter_rows(named=True) if summary.n_unlabelled else ()
    if waiting := [row for row in rows if row["n_unlabelled"] and not row["n_positive"] + row["n_negative"]]:
        worst = max(waiting, key=lambda row: row["score_drift"])
        yield (
            f"No labels have come for {numbers.counted(len(waiting), 'period')}, so a drop there would not show. The "
            f"score drift (PSI) there reaches {numbers.figure(worst['score_drift'])}, at "
            f"{_period_name(worst['period'], summary.every)}."
        )


def _alerts(summary: MonitorSummary) -> str:
    if not summary.n_tested:
        return (
            "Nothing was tested, since no period after the reference has both classes. "
            f"Pass a smaller {option('reference')} or another {option('every')}."
        )
    tested = f"{numbers.counted(summary.n_tested, 'period')} tested"
    chance = f"An unchanged model raises any alert in at most {numbers.level(1 - summary.confidence_level)} of runs."
    if not summary.n_alerts:
        return f"No alert in the {tested}: none shows a drop in AUC beyond noise. {chance}"
    starts = summary.periods["period"].filter(summary.periods["alert"])
    first, last = (_period_name(starts[at], summary.every) for at in (0, -1))
    when = f"at {first}" if len(starts) == 1 else f"first at {first} and last at {last}"
    return f"The AUC has dropped beyond noise in {summary.n_alerts:,} of the {tested}, {when}. {chance}"


def _mark(row: dict[str, Any]) -> str:
    if row["n_unlabelled"] and not row["n_positive"] + row["n_negative"]:
        return "no labels"
    return "ALERT" if row["alert"] else "reference" if row["is_reference"] else ""


def _period_tables(summary: MonitorSummary) -> Document:
    """The ranking in each period, then its scores and outcomes. Of many periods, the latest."""
    rows = summary.periods.tail(_PERIODS_SHOWN).to_dicts()
    names = [_period_name(row["period"], summary.every) for row in rows]
    ranking = [[name, _mark(row), *area_cells(row)] for name, row in zip(names, rows, strict=True)]
    forms: dict[str, Any] = {"n_unlabelled": ("Unlabelled", "{:,}".format)} if summary.n_unlabelled else {}
    forms |= {"median_score": ("Median score", _score)}
    forms |= {"score_drift": ("Drift (PSI)", numbers.figure), **_CALIBRATION, **_OUTCOMES}
    forms = {column: form for column, form in forms.items() if column in summary.periods.columns}
    scores = [
        [name, *(numbers.UNKNOWN if row[column] is None else form(row[column]) for column, (_, form) in forms.items())]
        for name, row in zip(names, rows, strict=True)
    ]
    tables: Document = [
        Table(["Period", "", *area_header(summary.confidence_level)], ranking, text_columns=2),
        Table(["Period", *(title for title, _ in forms.values())], scores),
    ]
    if len(rows) < len(summary.periods):
        tables.append(f"These are the last {len(rows)} of {len(summary.periods):,} periods. {verb('table')} has all.")
    return tables


def _cautions(summary: MonitorSummary) -> Document:
    """What could make the figures mislead."""
    found, untested = [], len(summary.periods) - summary.n_reference - summary.n_tested
    if untested and summary.n_tested:
        found.append(f"Not tested, for having no labels or one class: {numbers.counted(untested, 'period')}.")
    if summary.n_unlabelled:
        rows = numbers.counted(summary.n_unlabelled, "row")
        found.append(f"In the median score and the drift alone, for having no label: {rows}.")
    if n_absent := summary.n_dropped - summary.n_unlabelled:
        found.append(
            f"In no period, for having a missing value: {numbers.counted(n_absent, 'row')}. A first or last period "
            "that has only such rows is not shown."
        )
    return remarks([*found, *on_rows("period", "time", 0, summary.stated_prevalence)])


@describes.register
def _summary(summary: MonitorSummary) -> Document:
    return [_facts(summary), *_period_tables(summary), finding(summary), *_cautions(summary)]
