"""The findings of a command in words."""

from rocsolid.display.document import Document, Heading, Remark
from rocsolid.display.summaries import describe, describes
from rocsolid.display.summaries.estimate import remarks
from rocsolid.results.breakdown import Cross
from rocsolid.results.calibration import Calibration
from rocsolid.results.comparison import Models, SegmentComparisonSummary
from rocsolid.results.evaluation import Subject
from rocsolid.results.findings import Findings
from rocsolid.results.monitor import MonitorSummary
from rocsolid.results.operating_point import OperatingPoint
from rocsolid.results.record import Record

# For the results that do not start with a heading of their own.
_TITLES: dict[type[Record], str] = {
    OperatingPoint: "Operating point",
    Calibration: "Calibration",
    Subject: "Evaluated",
    Models: "Evaluated",
    SegmentComparisonSummary: "Within segments",
    Cross: "Within and between segments",
    MonitorSummary: "Over time",
}


def titled(record: Record) -> Document:
    """A result that follows another, under a heading if it needs one."""
    return [*(Heading(title) for kind, title in _TITLES.items() if isinstance(record, kind)), *describe(record)]


@describes.register(Findings)
def _findings(findings: Findings[Record]) -> Document:
    main, further = describe(findings.main), (part for record in findings.further for part in titled(record))
    said = {part for part in main if isinstance(part, Remark)}
    unsaid = (part for part in further if not (isinstance(part, Remark) and part in said))
    return [*main, *unsaid, *remarks(findings.remarks)]
