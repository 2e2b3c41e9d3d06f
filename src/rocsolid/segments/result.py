"""The records of an evaluation by segment, with their text and chart."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rocsolid.curves.readings import METRICS, note_on, reading, reading_in
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest
from rocsolid.display.document import Document, Facts, Heading, Table, remarks
from rocsolid.display.result import UNEXPORTED, Opening, Result
from rocsolid.errors import quoted, verb
from rocsolid.inference.result import Estimate, sentence, with_interval

if TYPE_CHECKING:
    import polars as pl


SEGMENTS_SHOWN = 30
"""The most segments that a text or a forest plot shows."""
_WEIGHTINGS = {"equal": "each counting equally"} | {by: f"weighted by {by}" for by in ("rows", "pairs", "positives")}
_LONGEST_NAME = 40
# A square of more segments than this is wider than a terminal.
_CROSSED_SHOWN = 8
_ROUNDING = 1e-12


def largest(segments: "pl.DataFrame", most: int = SEGMENTS_SHOWN) -> "pl.DataFrame":
    """The rows of a table of segments that have the most positives and negatives, in the table's order."""
    sizes = segments["n_positive"].to_numpy() + segments["n_negative"].to_numpy()
    rows = sorted((-sizes).argsort(kind="stable")[:most].tolist())
    # Column by column, since Polars' `filter` hangs in a forked process.
    return type(segments)({column.name: column.alias("").gather(rows) for column in segments})


@dataclass(frozen=True, repr=False)
class GroupedEstimate(Estimate):
    """A mean over the segments that have both classes, and how much of the sample those are."""

    weighting: str = "rows"
    n_groups: int = 0
    n_groups_used: int = 0
    n_rows: int = 0
    n_rows_used: int = 0

    def describe(self) -> Document:
        """The mean, and what it is the mean of."""
        return [sentence(self), f"It is {_coverage(self)}", *remarks(self.remarks)]


@dataclass(frozen=True, repr=False, eq=False)
class BreakdownSummary(Result):
    """The figures of each segment, beside those of all rows together."""

    by: tuple[str, ...]
    """The names of the columns that make the segments."""
    segments: "pl.DataFrame"
    """The rows of `Breakdown.table`: all `n_groups` of them, unless fewer were asked for."""
    n_groups: int
    n_groups_used: int
    """The segments that have both classes."""
    n_dropped: int
    """The rows of the evaluation that were left out for having no segment."""
    pooled: Estimate | None
    """The AUC of the rows of all segments together. None if dropping rows left one class."""
    mean: GroupedEstimate | None
    """Weighted by rows. None if no segment has both classes; likewise `lowest` and `highest`."""
    lowest: float | None
    """The least AUC of any segment."""
    highest: float | None
    confidence_level: float
    stated_prevalence: float | None = field(default=None, metadata=UNEXPORTED)

    def describe(self) -> Document:
        """The largest segments, beside the pooled and the grouped AUC."""
        overall = {"Pooled AUC": self.pooled, "Grouped AUC": self.mean}
        facts = [(name, with_interval(found)) for name, found in overall.items() if found is not None]
        title = "By segment" if self.by == ("segment",) else f"By {' and '.join(map(quoted, self.by))}"
        return [
            Heading(title),
            *_segment_table(self),
            *([Facts(facts)] if facts else []),
            *([] if self.mean is None else [f"The grouped AUC is {_coverage(self.mean)}"]),
            *_cautions(self),
        ]

    def charts(self) -> list[Chart]:
        """The AUCs of the largest segments."""
        return [segment_forest(self)]

    def methods(self) -> list[str]:
        """What the grouped AUC is, if there is one."""
        if self.mean is None:
            return []
        weighted = "unweighted" if self.mean.weighting == "equal" else f"weighted by their {self.mean.weighting}"
        return [f"The grouped AUC is the mean of the AUCs of the segments that have both classes, {weighted}."]

    def opening(self, subject: Result) -> Opening:
        """The first screen of a report on this result."""
        finding, support = "No segment has both classes, so none can be judged.", ""
        if (mean := self.mean) is not None:
            average, least, most = map(numbers.percent, (mean.value, self.lowest, self.highest))
            finding = (
                f"Within a segment, the model ranks a positive ahead of a negative in {average} of pairs on average, "
                f"from {least} in the weakest to {most} in the strongest."
            )
            support = f"That average is the grouped AUC, {with_interval(mean)}."
        rest: Document = [part for part in self.describe() if not isinstance(part, Heading)]
        return Opening.of("Evaluation by segment", finding, support, subject.describe(), rest)


@dataclass(frozen=True, repr=False, eq=False)
class SegmentOutcomes(Result):
    """What one threshold does in each segment."""

    by: tuple[str, ...]
    threshold: float | None
    confidence_level: float
    segments: "pl.DataFrame"
    """The rows of `Breakdown.at`."""

    def describe(self) -> Document:
        """The outcomes in the largest segments."""
        header = ["Flagged", "True positives", "Recall", numbers.interval(self.confidence_level), "FPR", "Precision"]
        rows = [[segment_name(row["segment"]), *_outcome_cells(row)] for row in largest(self.segments).to_dicts()]
        rule = "Flagging nothing" if self.threshold is None else f"The threshold {self.threshold}"
        which = "each segment" if len(rows) == len(self.segments) else f"the {len(rows)} largest segments"
        return [Heading(f"{rule} in {which}"), Table([segment_name(" / ".join(self.by)), *header], rows)]


@dataclass(frozen=True, repr=False, eq=False)
class Cross(Result):
    """The pooled AUC split by segment: `pooled = within_share * within + (1 - within_share) * between`."""

    title = "Within and between segments"

    table: "pl.DataFrame"
    """A row for each `positives_from` and `negatives_from`: `roc_auc`, `low`, `high` and its `share` of all pairs."""
    pooled: float
    within: float | None
    """The AUC over the pairs whose rows are in one segment; None if there are no such pairs. Likewise `between`."""
    between: float | None
    within_share: float
    confidence_level: float

    def describe(self) -> Document:
        """The split of the AUC and, for a few segments, the square behind it."""
        parts = [
            ["Within segments", numbers.figure(self.within), numbers.percent(self.within_share)],
            ["Between segments", numbers.figure(self.between), numbers.percent(max(1 - self.within_share, 0))],
            ["Pooled", numbers.figure(self.pooled), numbers.percent(1)],
        ]
        split, size = Table(["", "ROC AUC", "Share of pairs"], parts), round(len(self.table) ** 0.5)
        if size > _CROSSED_SHOWN:
            return [split, f"{verb('table')} has the AUC for each of the {size} by {size} pairs of segments."]
        names, areas = list(map(segment_name, self.table["negatives_from"][:size])), self.table["roc_auc"]
        rows = [[name, *map(numbers.figure, areas.slice(row * size, size))] for row, name in enumerate(names)]
        return [split, "The AUC of each row's positives against each column's negatives:", Table(["", *names], rows)]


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


def _outcome_cells(row: dict[str, Any]) -> list[str]:
    recall = numbers.figure(row["recall"]), numbers.span(row["recall_low"], row["recall_high"])
    counts = (numbers.amount(row[name]) for name in ("flagged", "tp"))
    return [*counts, *recall, numbers.figure(row["fpr"]), numbers.figure(row["precision"])]


def segment_forest(summary: BreakdownSummary, metric: str = "roc_auc") -> Forest:
    """The largest segments, beside the pooled AUC."""
    rows = [reading_in(row, metric, row["segment"]) for row in largest(summary.segments).to_dicts()]
    pooled = reading(summary.pooled, "Pooled") if summary.pooled is not None and metric == "roc_auc" else None
    note = note_on("The largest {} segments", len(rows), summary.n_groups)
    return Forest(METRICS[metric], rows, summary.confidence_level, pooled, note=note)
