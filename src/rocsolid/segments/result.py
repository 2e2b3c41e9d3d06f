"""The records of an evaluation by segment, with their text and chart."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rocsolid.curves.readings import note_on, reading, reading_in
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest
from rocsolid.display.document import Document, Facts, Heading, Table, remarks
from rocsolid.display.keys import SEGMENTS_SHOWN, segment_name
from rocsolid.display.result import UNEXPORTED, Opening, Result
from rocsolid.errors import listed, method_name, option, quoted
from rocsolid.inference.result import Estimate, methods_by_default, sentence, with_interval
from rocsolid.measures.metric import Metric
from rocsolid.segments.censoring import on_short_segments
from rocsolid.segments.tables import rows_at
from rocsolid.segments.wording import metric_cells, metric_header, noun, on_stated_prevalence, requirement

if TYPE_CHECKING:
    import polars as pl


_WEIGHTINGS = {"equal": "each counting equally"} | {by: f"weighted by {by}" for by in ("rows", "pairs", "positives")}
_ROUNDING = 1e-12
_AGAINST_ALL = "No segment has both classes, so each is set against all rows of the other class."


def largest(segments: "pl.DataFrame", most: int = SEGMENTS_SHOWN) -> "pl.DataFrame":
    """Returns the rows of a table of segments that have the most positives and negatives, in the table's order."""
    sizes = segments["n_positive"].to_numpy() + segments["n_negative"].to_numpy()
    return rows_at(segments, sorted((-sizes).argsort(kind="stable")[:most].tolist()))


@dataclass(frozen=True, repr=False)
class GroupedEstimate(Estimate):
    """The mean of a metric over the segments in which it is defined, and how much of the sample those hold."""

    weighting: str = "rows"
    n_groups: int = 0
    n_groups_used: int = 0
    n_rows: int = 0
    n_rows_used: int = 0
    requirement: str = field(default="both classes", metadata=UNEXPORTED)
    """What a segment must have to be in the mean, in words."""

    def describe(self) -> Document:
        """States the mean, and which segments are in it."""
        return [sentence(self), f"It is {_coverage(self)}", *remarks(self.remarks)]


@dataclass(frozen=True, repr=False, eq=False)
class BreakdownSummary(Result):
    """A metric in each segment, beside its value on all rows together and its mean over the segments."""

    by: tuple[str, ...]
    """The names of the columns that make the segments."""
    metric: str
    """The name of the metric, and of its column in `segments`."""
    definition: Metric = field(metadata=UNEXPORTED)
    segments: "pl.DataFrame"
    """The rows of `Breakdown.table`. All `n_groups` of them are here, unless fewer were asked for."""
    n_groups: int
    n_groups_used: int
    """The number of segments in which the metric is defined."""
    n_dropped: int
    """The number of the evaluation's rows that were left out for having no segment."""
    against_all: bool
    """Whether no segment has both classes, so that each is set against all rows of the other class."""
    pooled: Estimate | None
    """The metric on the rows of all segments together, or None if it is not defined there."""
    mean: GroupedEstimate | None
    """The mean weighted by rows. It is None if no segment has a value, and so are `lowest` and `highest`."""
    lowest: float | None
    """The least value in any segment."""
    highest: float | None
    confidence_level: float
    stated_prevalence: float | None = field(default=None, metadata=UNEXPORTED)
    look_alikes: Sequence[Sequence[str]] = ()
    """The sets of segments whose names differ only in letter case or punctuation."""
    n_short: int = 0
    """The number of segments that were left out for having no row that is followed past a horizon."""

    def describe(self) -> Document:
        """Shows the largest segments, beside the pooled value and the mean."""
        name = noun(self.definition)
        overall = {f"Pooled {name}": self.pooled, f"Grouped {name}": self.mean}
        facts = [(label, with_interval(found)) for label, found in overall.items() if found is not None]
        title = "By segment" if self.by == ("segment",) else f"By {' and '.join(map(quoted, self.by))}"
        return [
            Heading(title),
            *_segment_table(self),
            *[_AGAINST_ALL] * self.against_all,
            *([Facts(facts)] if facts else []),
            *([] if self.mean is None else [f"The grouped {name} is {_coverage(self.mean)}"]),
            *remarks(list(_cautions(self))),
        ]

    def charts(self) -> list[Chart]:
        """Returns the forest plot of the largest segments."""
        return [segment_forest(self)]

    def methods(self) -> list[str]:
        """Names the intervals of the table, and defines the mean if there is one."""
        of_table = methods_by_default(f"the {noun(self.definition)} of each segment", self.confidence_level)
        if self.mean is None:
            return [
                *of_table,
                *["Each segment was set against all observations of the other class."] * self.against_all,
            ]
        weighted = "unweighted" if self.mean.weighting == "equal" else f"weighted by their {self.mean.weighting}"
        name, needed = noun(self.definition), self.mean.requirement
        defined = f"The grouped {name} is the mean of the {name} over the segments that have {needed}, {weighted}."
        return [*of_table, defined, *self.mean.methods()]

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        finding, support = f"No segment has {requirement(self.definition)}, so none can be judged.", ""
        if self.against_all:
            finding = _AGAINST_ALL
        elif self.mean is not None:
            finding = _finding(self, self.mean)
            support = f"That average is the grouped {noun(self.definition)}, {with_interval(self.mean)}."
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
        """Shows the outcomes in the largest segments."""
        header = ["Flagged", "True positives", "Recall", numbers.interval(self.confidence_level), "FPR", "Precision"]
        rows = [[segment_name(row["segment"]), *_outcome_cells(row)] for row in largest(self.segments).to_dicts()]
        rule = "Flagging nothing" if self.threshold is None else f"The threshold {self.threshold}"
        which = "each segment" if len(rows) == len(self.segments) else f"the {len(rows)} largest segments"
        return [Heading(f"{rule} in {which}"), Table([segment_name(" / ".join(self.by)), *header], rows)]

    def methods(self) -> list[str]:
        """Names the intervals of the table."""
        return methods_by_default("the recall of each segment at the threshold", self.confidence_level)


def _finding(summary: BreakdownSummary, mean: GroupedEstimate) -> str:
    """States the mean and the range of the segments. The AUC has a reading that needs no knowledge of metrics."""
    metric = summary.definition
    form: Callable[[float | None], str] = numbers.figure
    average = f"the {noun(metric)} is {form(mean.value)}"
    if summary.metric == "roc_auc":
        form = numbers.percent
        average = f"the model ranks a positive ahead of a negative in {form(mean.value)} of pairs"
    lowest, highest = form(summary.lowest), form(summary.highest)
    if metric.better is None:
        return f"Within a segment, {average} on average, from {lowest} to {highest}."
    weakest, strongest = (lowest, highest) if metric.better == "higher" else (highest, lowest)
    return f"Within a segment, {average} on average, from {weakest} in the weakest to {strongest} in the strongest."


def _coverage(mean: GroupedEstimate) -> str:
    """Says which segments and rows a mean is taken over."""
    weighting = _WEIGHTINGS[mean.weighting]
    if mean.n_groups_used == mean.n_groups:
        return f"the mean over {numbers.counted(mean.n_groups, 'segment')} and {mean.n_rows:,} rows, {weighting}."
    return (
        f"the mean over the {mean.n_groups_used:,} of {mean.n_groups:,} segments that have {mean.requirement}, "
        f"{weighting}. They hold {mean.n_rows_used:,} of {mean.n_rows:,} rows."
    )


def _cautions(summary: BreakdownSummary) -> Iterator[str]:
    """Says what could make the figures mislead."""
    pooled, lowest, highest, name = summary.pooled, summary.lowest, summary.highest, noun(summary.definition)
    yield from () if summary.mean is None else summary.mean.remarks
    if lowest is None or highest is None:
        if not summary.against_all:
            yield f"No segment has {requirement(summary.definition)}, so there is no grouped {name}."
    elif pooled is not None and not lowest - _ROUNDING <= pooled.value <= highest + _ROUNDING:
        side, cause = ("above", "owes some of it to") if pooled.value > highest else ("below", "loses some of it in")
        reason = f": the model {cause} the way it ranks rows of different segments. {method_name('cross')} shows where."
        yield (
            f"The pooled {name} lies outside the range of the segments ({numbers.span(lowest, highest)}), {side} every "
            f"one{reason if summary.metric == 'roc_auc' else ', so it describes none of them.'}"
        )
    if summary.look_alikes:
        first, *others = summary.look_alikes
        more = f", as do {numbers.counted(len(others), 'other set')}" if others else ""
        yield (
            f"The segments {listed(first)} differ only in letter case or punctuation{more}. They are kept apart: if "
            "they are one, spell them alike."
        )
    # Whole numbers are often ids, so they are remarked on only where they leave most segments without a value.
    keys, is_sparse = summary.segments["segment"].dtype, 2 * summary.n_groups_used < summary.n_groups
    if summary.n_groups > SEGMENTS_SHOWN and (keys.is_float() or (keys.is_numeric() and is_sparse)):
        yield f"Each distinct number is a segment. If they are amounts, cut them into ranges with {option('bins', 5)}."
    if summary.n_dropped:
        yield f"Left out for having no segment: {numbers.counted(summary.n_dropped, 'row')}."
    yield from on_short_segments(summary.n_short)
    yield from on_stated_prevalence("segment", summary.stated_prevalence)


def _segment_table(summary: BreakdownSummary) -> Document:
    """Shows the segments or, of many, the largest."""
    metric, shown = summary.definition, largest(summary.segments).to_dicts()
    rows = [[segment_name(row["segment"]), *metric_cells(row, metric)] for row in shown]
    table = Table([segment_name(" / ".join(summary.by)), *metric_header(metric, summary.confidence_level)], rows)
    if len(rows) == summary.n_groups:
        return [table]
    return [
        table,
        f"These are the {len(rows)} largest of {summary.n_groups:,} segments. {method_name('table')} has them all.",
    ]


def _outcome_cells(row: dict[str, Any]) -> list[str]:
    recall = numbers.figure(row["recall"]), numbers.span(row["recall_low"], row["recall_high"])
    counts = (numbers.amount(row[name]) for name in ("flagged", "tp"))
    return [*counts, *recall, numbers.figure(row["fpr"]), numbers.figure(row["precision"])]


def segment_forest(summary: BreakdownSummary) -> Forest:
    """Returns the chart of the largest segments, beside the pooled value."""
    metric = summary.metric
    rows = [
        reading_in(row, metric, segment_name(row["segment"]), metric) for row in largest(summary.segments).to_dicts()
    ]
    pooled = None if summary.pooled is None else reading(summary.pooled, "Pooled")
    note = note_on("The largest {} segments", len(rows), summary.n_groups)
    return Forest(summary.definition.title, rows, summary.confidence_level, pooled, note=note)
