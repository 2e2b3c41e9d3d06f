"""An evaluation by segment in words."""

from collections.abc import Iterator
from typing import Any

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Heading, Table
from rocsolid.display.summaries import describes
from rocsolid.display.summaries.estimate import remarks, sentence
from rocsolid.errors import quoted, verb
from rocsolid.results.breakdown import BreakdownSummary, Cross, GroupedEstimate, SegmentOutcomes, largest

_WEIGHTINGS = {"equal": "each counting equally"} | {by: f"weighted by {by}" for by in ("rows", "pairs", "positives")}
_LONGEST_NAME = 40
# A square of more segments than this is wider than a terminal.
_CROSSED_SHOWN = 8
_ROUNDING = 1e-12


def segment_name(key: Any) -> str:
    """A segment's key as a table shows it."""
    text = str(key) or '""'
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 3] + "..."


def area_header(confidence_level: float) -> list[str]:
    """The titles of `area_cells`."""
    return ["Positives", "Negatives", "Prevalence", "ROC AUC", numbers.interval(confidence_level), "Avg. precision"]


def area_cells(row: dict[str, Any]) -> list[str]:
    """The main figures of a segment or a period."""
    return [
        f"{row['n_positive']:,}",
        f"{row['n_negative']:,}",
        numbers.percent(row["prevalence"]),
        numbers.figure(row["roc_auc"]),
        numbers.span(row["low"], row["high"]),
        numbers.figure(row["average_precision"]),
    ]


def on_rows(noun: str, lacking: str, n_dropped: int, stated_prevalence: float | None) -> Iterator[str]:
    """Remarks on the rows behind a table of segments or periods."""
    if n_dropped:
        yield f"Left out for having no {lacking}: {numbers.counted(n_dropped, 'row')}."
    if stated_prevalence is not None:
        yield (
            f"The stated prevalence, {numbers.percent(stated_prevalence)}, is that of all {noun}s together. Every "
            f"negative is reweighted alike to reach it, so each {noun} keeps a prevalence of its own."
        )


def _coverage(mean: GroupedEstimate) -> str:
    """What a grouped AUC is the mean of."""
    weighting = _WEIGHTINGS[mean.weighting]
    if mean.n_groups_used == mean.n_groups:
        return f"the mean over {numbers.counted(mean.n_groups, 'segment')} and {mean.n_rows:,} rows, {weighting}."
    return (
        f"the mean over the {mean.n_groups_used:,} of {mean.n_groups:,} segments that have both classes, "
        f"{weighting}. They hold {mean.n_rows_used:,} of {mean.n_rows:,} rows."
    )


def _cautions(summary: BreakdownSummary) -> Document:
    """What could make the figures mislead."""
    found = [] if summary.mean is None else list(summary.mean.remarks)
    pooled, lowest, highest = summary.pooled, summary.lowest, summary.highest
    if lowest is None or highest is None:
        found.append("No segment has both classes, so none has an AUC.")
    elif pooled is not None and not lowest - _ROUNDING <= pooled.value <= highest + _ROUNDING:
        side, cause = ("above", "owes some of it to") if pooled.value > highest else ("below", "loses some of it in")
        found.append(
            f"The pooled AUC lies outside the range of the segments ({numbers.span(lowest, highest)}), {side} every "
            f"one: the model {cause} the way it ranks rows of different segments. {verb('cross')} shows where."
        )
    return remarks([*found, *on_rows("segment", "segment", summary.n_dropped, summary.stated_prevalence)])


def _segment_table(summary: BreakdownSummary) -> Document:
    """The segments or, of many, the largest."""
    rows = [[segment_name(row["segment"]), *area_cells(row)] for row in largest(summary.segments).to_dicts()]
    table = Table([segment_name(" / ".join(summary.by)), *area_header(summary.confidence_level)], rows)
    if len(rows) == summary.n_groups:
        return [table]
    return [table, f"These are the {len(rows)} largest of {summary.n_groups:,} segments. {verb('table')} has them all."]


@describes.register
def _summary(summary: BreakdownSummary) -> Document:
    overall = {"Pooled AUC": summary.pooled, "Grouped AUC": summary.mean}
    facts = [(name, numbers.with_interval(found)) for name, found in overall.items() if found is not None]
    title = "By segment" if summary.by == ("segment",) else f"By {' and '.join(map(quoted, summary.by))}"
    return [
        Heading(title),
        *_segment_table(summary),
        *([Facts(facts)] if facts else []),
        *([] if summary.mean is None else [f"The grouped AUC is {_coverage(summary.mean)}"]),
        *_cautions(summary),
    ]


@describes.register
def _mean(mean: GroupedEstimate) -> Document:
    return [sentence(mean), f"It is {_coverage(mean)}", *remarks(mean.remarks)]


def _outcome_cells(row: dict[str, Any]) -> list[str]:
    recall = numbers.figure(row["recall"]), numbers.span(row["recall_low"], row["recall_high"])
    counts = (numbers.amount(row[name]) for name in ("flagged", "tp"))
    return [*counts, *recall, numbers.figure(row["fpr"]), numbers.figure(row["precision"])]


@describes.register
def _outcomes(outcomes: SegmentOutcomes) -> Document:
    header = ["Flagged", "True positives", "Recall", numbers.interval(outcomes.confidence_level), "FPR", "Precision"]
    rows = [[segment_name(row["segment"]), *_outcome_cells(row)] for row in largest(outcomes.segments).to_dicts()]
    rule = "Flagging nothing" if outcomes.threshold is None else f"The threshold {outcomes.threshold}"
    which = "each segment" if len(rows) == len(outcomes.segments) else f"the {len(rows)} largest segments"
    return [Heading(f"{rule} in {which}"), Table([segment_name(" / ".join(outcomes.by)), *header], rows)]


@describes.register
def _cross(cross: Cross) -> Document:
    parts = [
        ["Within segments", numbers.figure(cross.within), numbers.percent(cross.within_share)],
        ["Between segments", numbers.figure(cross.between), numbers.percent(max(1 - cross.within_share, 0))],
        ["Pooled", numbers.figure(cross.pooled), numbers.percent(1)],
    ]
    split, size = Table(["", "ROC AUC", "Share of pairs"], parts), round(len(cross.table) ** 0.5)
    if size > _CROSSED_SHOWN:
        return [split, f"{verb('table')} has the AUC for each of the {size} by {size} pairs of segments."]
    names, areas = list(map(segment_name, cross.table["negatives_from"][:size])), cross.table["roc_auc"]
    rows = [[name, *map(numbers.figure, areas.slice(row * size, size))] for row, name in enumerate(names)]
    return [split, "The AUC of each row's positives against each column's negatives:", Table(["", *names], rows)]
