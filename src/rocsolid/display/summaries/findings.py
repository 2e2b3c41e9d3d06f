"""The findings of a command in words."""

from dataclasses import replace
from typing import Any

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Heading, Table
from rocsolid.display.summaries import describe, describes
from rocsolid.display.summaries.breakdown import segment_name
from rocsolid.display.summaries.estimate import remarks
from rocsolid.display.summaries.evaluation import facts
from rocsolid.results.breakdown import SEGMENTS_SHOWN, Cross
from rocsolid.results.calibration import Calibration
from rocsolid.results.comparison import SegmentComparisonSummary
from rocsolid.results.evaluation import Subject
from rocsolid.results.findings import Findings, Models, SegmentOutcomes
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


@describes.register
def _findings(findings: Findings) -> Document:
    further = (part for name in findings.more for record in findings.records(name) for part in titled(record))
    return [*describe(findings.main), *further, *remarks(findings.remarks)]


@describes.register
def _models(compared: Models) -> Document:
    """The rows as the baseline has them, and the direction of each model that differs."""
    baseline = compared.models[compared.baseline]
    others = [own for own in compared.models.values() if own.direction != baseline.direction]
    subjects = [baseline, *others] if others else [replace(baseline, scores=None)]
    return [Facts(list(dict.fromkeys(item for subject in subjects for item in facts(subject).items)))]


def _outcome_cells(row: dict[str, Any]) -> list[str]:
    recall = numbers.figure(row["recall"]), numbers.span(row["recall_low"], row["recall_high"])
    counts = (numbers.amount(row[name]) for name in ("flagged", "tp"))
    return [*counts, *recall, numbers.figure(row["fpr"]), numbers.figure(row["precision"])]


@describes.register
def _outcomes(outcomes: SegmentOutcomes) -> Document:
    sizes = outcomes.segments["n_positive"] + outcomes.segments["n_negative"]
    largest = outcomes.segments.filter((-sizes).rank("ordinal") <= SEGMENTS_SHOWN)
    interval = f"{numbers.level(outcomes.confidence_level)} interval"
    header = [
        segment_name(" / ".join(outcomes.by)),
        "Flagged",
        "True positives",
        "Recall",
        interval,
        "FPR",
        "Precision",
    ]
    rows = [[segment_name(row["segment"]), *_outcome_cells(row)] for row in largest.iter_rows(named=True)]
    rule = "Flagging nothing" if outcomes.threshold is None else f"The threshold {outcomes.threshold}"
    which = "each segment" if len(largest) == len(sizes) else f"the {len(largest)} largest segments"
    return [Heading(f"{rule} in {which}"), Table(header, rows)]
