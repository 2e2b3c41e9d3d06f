"""The page of a report, laid out from the record `Report`."""

import os
from importlib.metadata import version
from typing import NamedTuple

from rocsolid.display.chart_data import Chart, Forest, TimelineChart
from rocsolid.display.charts.inline import InlineSvg, inline_svg
from rocsolid.display.document import Document, Heading, Table
from rocsolid.display.pages import write_page
from rocsolid.display.report import slider, typesetting
from rocsolid.display.report.contents import Report, Section

_PAGE_INCHES, _PHONE_INCHES = 8.2, 4.2


class Picture(NamedTuple):
    """A chart in the page. A wide one is drawn again for a phone, since scaling it down would shrink its text."""

    title: str
    caption: str
    drawn: InlineSvg
    narrow: InlineSvg | None


class PageSection(NamedTuple):
    """A section of the page."""

    heading: str
    pictures: list[Picture]
    document: Document
    finding: str | None = None

    @property
    def fits_beside(self) -> bool:
        """Whether there is a text that has room beside the pictures."""
        is_narrow = all(typesetting.fits_beside_a_picture(own) for own in self.document if isinstance(own, Table))
        return bool(self.document and self.pictures and not self.pictures[0].narrow and is_narrow)


def _picture(chart: Chart) -> Picture:
    if isinstance(chart, Forest | TimelineChart):
        return Picture(*chart.caption(), inline_svg(chart, _PAGE_INCHES), inline_svg(chart, _PHONE_INCHES))
    return Picture(*chart.caption(), inline_svg(chart), None)


def _details(section: Section) -> Document:
    return [part for record in section.details for part in record.titled()]


def _part(section: Section) -> PageSection:
    document = section.record.titled()
    heading = first.text if isinstance(first := document[0], Heading) else "Further results"
    finding = section.record.lead()
    rest: Document = [part for part in document if part not in (Heading(heading), finding)]
    return PageSection(heading, list(map(_picture, section.record.charts())), [*rest, *_details(section)], finding)


def _methods(report: Report) -> str:
    """Returns the paragraph that says how the report's figures were made."""
    records = (record for section in (report.main, *report.more) for record in (section.record, *section.details))
    particular = dict.fromkeys(text for record in records for text in record.methods())
    return " ".join([*report.methods, *particular, f"Analyses used rocsolid {version('rocsolid')}."])


def write_report(path: str | os.PathLike[str], report: Report, title: str | None = None) -> None:
    """Writes a report as one HTML file."""
    start, explorer = report.main.record.opening(report.subject), report.explorer
    curves = [] if explorer is None else [_picture(explorer.roc), _picture(explorer.pr)]
    parts = [PageSection("The scores", list(map(_picture, report.score_charts)), [])] * bool(report.score_charts)
    write_page(
        path,
        "report/page.html",
        title=start.title if title is None else str(title),
        opening=start,
        figures=PageSection(
            "The figures", list(map(_picture, report.main.record.charts())), [*start.figures, *_details(report.main)]
        ),
        curves=curves,
        slider=explorer and slider.contents(explorer, curves[0].drawn, curves[1].drawn),
        parts=[*parts, *map(_part, report.more)],
        methods=_methods(report),
        prose=typesetting.prose,
        typesetting=typesetting,
        kind_of=lambda part: type(part).__name__,
    )
