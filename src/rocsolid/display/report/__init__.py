"""The report: one HTML file, laid out from the record `Report`."""

import os
from typing import NamedTuple

from rocsolid.display.charts.inline import Inline, inline
from rocsolid.display.document import Document, Heading
from rocsolid.display.pages import write_page
from rocsolid.display.report import captions, slider
from rocsolid.display.report.methods import methods
from rocsolid.display.report.opening import opening
from rocsolid.display.summaries import monitor
from rocsolid.display.summaries.findings import titled
from rocsolid.results.charts import Chart, Forest, Timeline
from rocsolid.results.monitor import MonitorSummary
from rocsolid.results.report import Report, Section

_PAGE_INCHES, _PHONE_INCHES = 8.2, 4.2


class Picture(NamedTuple):
    """A chart in the page. A wide one is drawn again for a phone, since scaling it down would shrink its text."""

    title: str
    caption: str
    drawn: Inline
    narrow: Inline | None


class Part(NamedTuple):
    """A section of the page."""

    heading: str
    pictures: list[Picture]
    document: Document
    finding: str | None = None


def _picture(chart: Chart) -> Picture:
    if isinstance(chart, Forest | Timeline):
        return Picture(*captions.caption(chart), inline(chart, _PAGE_INCHES), inline(chart, _PHONE_INCHES))
    return Picture(*captions.caption(chart), inline(chart), None)


def _details(section: Section) -> Document:
    return [part for record in section.details for part in titled(record)]


def _part(section: Section) -> Part:
    document = titled(section.record)
    heading = first.text if isinstance(first := document[0], Heading) else "Further results"
    finding = monitor.finding(section.record) if isinstance(section.record, MonitorSummary) else None
    rest: Document = [part for part in document if part not in (Heading(heading), finding)]
    return Part(heading, list(map(_picture, section.charts)), [*rest, *_details(section)], finding)


def write_report(path: str | os.PathLike[str], report: Report, title: str | None = None) -> None:
    """Write a report as one HTML file."""
    start, explorer = opening(report.main.record, report), report.explorer
    curves = [] if explorer is None else [_picture(explorer.roc), _picture(explorer.pr)]
    parts = [Part("The scores", list(map(_picture, report.score_charts)), [])] * bool(report.score_charts)
    write_page(
        path,
        "report/page.html",
        title=start.title if title is None else str(title),
        opening=start,
        figures=Part("The figures", list(map(_picture, report.main.charts)), [*start.figures, *_details(report.main)]),
        curves=curves,
        slider=explorer and slider.contents(explorer, curves[0].drawn, curves[1].drawn),
        parts=[*parts, *map(_part, report.more)],
        methods=methods(report),
        kind_of=lambda part: type(part).__name__,
    )
