"""The findings of a command in words."""

from dataclasses import replace
from typing import Any

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Heading, Table
from rocsolid.display.summaries import describe, describes
from rocsolid.display.summaries.estimate import remarks
from rocsolid.display.summaries.evaluation import facts
from rocsolid.results.findings import Findings, Models, SegmentOutcomes

# For the results that do not start with a heading of their own.
_TITLES = {
    "operating_points": "Operating point",
    "calibration": "Calibration",
    "subject": "Evaluated",
    "cross": "Within and between segments",
}


@describes.register
def _findings(findings: Findings) -> Document:
    document = describe(findings.main)
    for name in findings.more:
        for record in findings.records(name):
            document += [*([Heading(_TITLES[name])] if name in _TITLES else []), *describe(record)]
    return [*document, *remarks(findings.remarks)]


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
    from rocsolid.display.summaries.breakdown import _name
    from rocsolid.results.breakdown import SEGMENTS_SHOWN

    sizes = outcomes.segments["n_positive"] + outcomes.segments["n_negative"]
    largest = outcomes.segments.filter((-sizes).rank("ordinal") <= SEGMENTS_SHOWN)
    interval = f"{numbers.level(outcomes.confidence_level)} interval"
    header = [_name(" / ".join(outcomes.by)), "Flagged", "True positives", "Recall", interval, "FPR", "Precision"]
    rows = [[_name(row["segment"]), *_outcome_cells(row)] for row in largest.iter_rows(named=True)]
    rule = "Flagging nothing" if outcomes.threshold is None else f"The threshold {outcomes.threshold}"
    which = "each segment" if len(largest) == len(sizes) else f"the {len(largest)} largest segments"
    return [Heading(f"{rule} in {which}"), Table(header, rows)]
