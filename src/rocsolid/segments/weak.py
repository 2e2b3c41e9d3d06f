"""The record of a search for weak segments, with its text and chart."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from rocsolid.curves.readings import reading
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest, LegendFigure
from rocsolid.display.document import Document, Table, remarks
from rocsolid.display.result import UNEXPORTED, Opening, Result, plain
from rocsolid.errors import listed
from rocsolid.inference.result import Estimate, with_interval
from rocsolid.measures.metric import Metric
from rocsolid.segments.conditions import MOST_CATEGORIES
from rocsolid.segments.screen import LEAST_ROWS
from rocsolid.segments.wording import noun
from rocsolid.subject import Subject, general_methods

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_STAR = " A star marks a segment that does about as well as that: it is hard, but not misjudged."


class WeakSegment(NamedTuple):
    """One row of `WeakSegments.table`, with NaN for what is not known."""

    segment: str
    n_rows: int
    value: float
    low: float
    high: float
    elsewhere: float
    expected: float
    n_positive: int
    n_negative: int


@dataclass(frozen=True, repr=False, eq=False)
class WeakSegments(Result):
    """The segments in which a model does worse than elsewhere. Make one with `Evaluation.weak_segments`."""

    title = "Weak segments"

    columns: tuple[str, ...]
    """The names of the columns that were searched."""
    metric: str
    """The name of the metric."""
    definition: Metric = field(metadata=UNEXPORTED)
    segments: tuple[WeakSegment, ...] = field(metadata=UNEXPORTED)
    overall: Estimate
    """The metric on all rows."""
    n_searched: int
    """The number of segments that the search allows for."""
    has_enough_rows: bool
    """Whether the rows are enough for any segment to be tested against the rest."""
    cut_short: tuple[str, ...]
    """The columns of which only the commonest categories were searched."""
    is_complete: bool
    """Whether the search ended for want of another weak segment, and not at its limit."""
    confidence_level: float
    subject: Subject = field(metadata=UNEXPORTED)

    @property
    def table(self) -> pl.DataFrame:
        """A table with a row for each weak segment, worst first.

        The columns are `segment`, in words; `n_rows`; the metric's `value`, `low` and `high`; its value `elsewhere`;
        the value that is `expected` of the segment's scores if they meant what they do in all rows; `n_positive`;
        `n_negative`; and `is_expected`, which says that the interval reaches the expected value.
        """
        columns = [
            pl.Series(name, np.array([own[at] for own in self.segments], kind), nan_to_null=True)
            for at, (name, kind) in enumerate(WeakSegment.__annotations__.items())
        ]
        return pl.DataFrame(
            [*columns, pl.Series("is_expected", list(map(self._is_expected, self.segments)), pl.Boolean)]
        )

    def _is_expected(self, own: WeakSegment) -> bool:
        return own.high >= own.expected if self.definition.better == "higher" else own.low <= own.expected

    def to_dict(self) -> dict[str, Any]:
        """Returns the result as strict JSON, with the rows of `table` as `segments`."""
        return super().to_dict() | {"segments": plain(self.table)}

    def describe(self) -> Document:
        """Lists the weak segments, and says how to read them."""
        interval = numbers.interval(self.confidence_level)
        rows = [
            [
                *(own.segment, f"{own.n_rows:,}", numbers.figure(own.value), numbers.span(own.low, own.high)),
                *(numbers.figure(own.elsewhere), numbers.figure(own.expected) + "*" * self._is_expected(own)),
            ]
            for own in self.segments
        ]
        table = Table(["Segment", "Rows", self.definition.title, interval, "Elsewhere", "Expected"], rows)
        return [*[table] * bool(rows), self.lead(), *remarks(self._cautions())]

    def lead(self) -> str:
        """Says what the search found, and among how many segments."""
        name, pairs = noun(self.definition), ", singly and in pairs" * (len(self.columns) > 1)
        overall = f"Over all rows the {name} is {with_interval(self.overall)}."
        if not self.has_enough_rows:
            return (
                f"There are too few rows to search. A segment and the rest must each be worth {LEAST_ROWS} rows of "
                f"each class that the {name} compares. {overall}"
            )
        n_searched = numbers.counted(self.n_searched, "segment")
        searched = f"The search covered {n_searched} of {listed(self.columns)}{pairs}. {overall}"
        if not self.segments:
            return f"No segment has a worse {name} than the rest, beyond the luck of the search. {searched}"
        found = numbers.counted(len(self.segments), "segment")
        return f"The {name} is worse than elsewhere in {found}, beyond the luck of the search. {searched}"

    def _cautions(self) -> Iterator[str]:
        """Says what could make the findings mislead."""
        name = noun(self.definition)
        if self.segments:
            yield (
                f"A segment that is defined by a feature that the model uses can have a worse {name} for that reason "
                f'alone, since its rows are more alike. "Expected" is the {name} that its scores would give if they '
                "meant there what they do in all rows."
            ) + _STAR * any(map(self._is_expected, self.segments))
            yield "A segment was chosen for looking bad, so on new rows expect it to do a little better."
        if not self.is_complete:
            yield f"The search stopped at its limit of {len(self.segments)} segments. There may be more."
        if self.cut_short:
            yield f"Only the {MOST_CATEGORIES} commonest values were searched in {listed(self.cut_short)}."

    def charts(self) -> list[Chart]:
        """Returns the forest plot of the weak segments, if there are any."""
        return [self._forest()] * bool(self.segments)

    def _forest(self) -> Forest:
        rows = [LegendFigure(own.segment, own.value, own.low, own.high) for own in self.segments]
        return Forest(self.definition.title, rows, self.confidence_level, reading(self.overall, "All rows"))

    def methods(self) -> list[str]:
        """Says how the segments were searched."""
        screened, level = numbers.counted(self.n_searched, "segment"), numbers.level(1 - self.confidence_level)
        return [
            f"We screened {screened} for a worse {noun(self.definition)} than in the other observations, and tested "
            f"the best one-sidedly at a level of {level} with a weighted Bonferroni adjustment for all of them. Their "
            "intervals do not allow for that selection."
        ]

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        finding, _stop, support = self.lead().partition(". ")
        rest: Document = [part for part in self.describe() if part != self.lead()]
        return Opening.of("Weak segments", f"{finding}.", support, subject.describe(), rest)

    def plot(self, ax: "Axes | None" = None, *, title: str | None = None) -> "Axes":
        """Draws each weak segment's metric with its interval, beside that of all rows."""
        from rocsolid.display import show

        return show.plot(self._forest(), ax, title)

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Writes the weak segments as one HTML file."""
        from rocsolid.display import show
        from rocsolid.display.report.contents import Report, Section

        show.write(path, title, lambda: Report(Section(self), self.subject, general_methods([self.subject])))
