"""A multiclass or multilabel evaluation by segment, with its record, text and chart."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from rocsolid.curves.readings import note_on, reading
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest, LegendFigure
from rocsolid.display.document import Document, Table, mid_sentence, remarks
from rocsolid.display.keys import SEGMENTS_SHOWN, segment_name
from rocsolid.display.result import Result
from rocsolid.errors import InputError, method_name
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import methods_by_default, methods_on
from rocsolid.inputs import options
from rocsolid.inputs.segments import column_names_in, read_segments
from rocsolid.measures.metric import Metric
from rocsolid.multiclass.averaging import Averaging
from rocsolid.multiclass.kept_matrix import KeptMatrix
from rocsolid.multiclass.segments import AllRows, Weighting, Within, mean_over, with_fixed_factors, within_each
from rocsolid.segments.result import GroupedEstimate
from rocsolid.segments.tables import keyed

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


MOST_SEGMENTS = 20_000
"""The most segments that `by` takes, since each is evaluated on its own in a millisecond or two."""
MOST_KEPT_SEGMENTS = 200
"""The same where the rows are not in memory, and each segment takes several passes over them."""


def break_down(
    averaging: Averaging, metric: Metric, segment: Any, data: Any, asked: IntervalOptions
) -> "MulticlassBreakdown":
    """Averages a metric within each segment."""
    fixed, most, n_dropped, shards = with_fixed_factors(averaging), MOST_SEGMENTS, 0, None
    if isinstance(matrix := fixed.matrix, KeptMatrix):
        kinds = matrix.source.divided_by(segment := column_names_in(segment, "by"))
        n_dropped, matrix = kinds.stats[0].n_dropped - matrix.rows.n_dropped, matrix.divided(kinds)
        fixed, most, data, shards = replace(fixed, matrix=matrix), MOST_KEPT_SEGMENTS, kinds.keys, matrix.shards
    segments = read_segments(segment, matrix.rows, data)
    if len(segments.keys) > most:
        where = "" if shards is None else " of rows that are not in memory"
        raise InputError(
            f"An average over classes takes at most {most:,} segments{where}, and there are {len(segments.keys):,}. "
            "Pass coarser ones, or evaluate one class at a time and break that down, which has no limit."
        )
    found = list(within_each(fixed, segments.groups, segments.chosen, metric, asked))
    count, unknown = matrix.rows.count, (np.nan,) * 4
    n_rows = np.array([len(own.rows) if count is None else count[own.rows].sum() for own in found], np.int64)
    figures = np.array([unknown if own.estimate is None else np.ravel(own.estimate[:4]) for own in found])
    columns = {"n_rows": n_rows, "n_classes": np.array([own.n_classes for own in found])}
    table = keyed(
        segments.keys, columns | dict(zip((metric.name, "low", "high", "standard_error"), figures.T, strict=True))
    )
    used = [own for own in found if own.estimate is not None]
    name, level = averaging.title_of(metric), asked.confidence_level
    is_pooled = averaging.average == "micro"
    n_partial = 0 if is_pooled else sum(own.n_classes < matrix.n_columns for own in used)
    rows = AllRows(matrix.rows, shards)
    return MulticlassBreakdown(name, metric, table, used, rows, n_dropped + segments.n_dropped, n_partial, level)


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassBreakdownSummary(Result):
    """An average over classes or labels within each segment, and the mean of those."""

    title = "Within segments"

    name: str
    """The title of the average."""
    metric: str
    """The name of its column in `segments`."""
    segments: "pl.DataFrame"
    n_groups: int
    n_groups_used: int
    """The segments in which the average is defined."""
    n_dropped: int
    """The rows of the evaluation that were left out for having no segment."""
    mean: GroupedEstimate | None
    """The mean over the segments, or None if no segment has an average."""
    confidence_level: float
    remarks: tuple[str, ...]

    def _largest(self) -> tuple[list[dict[str, Any]], str | None]:
        at = np.sort(np.argsort(-self.segments["n_rows"].to_numpy(), kind="stable")[:SEGMENTS_SHOWN])
        rows = [self.segments.row(int(index), named=True) for index in at]
        return rows, note_on("The largest {} segments", len(rows), self.n_groups)

    def describe(self) -> Document:
        """Returns the largest segments and the mean."""
        shown, note = self._largest()
        rows = [
            [
                segment_name(row["segment"]),
                *(f"{row[column]:,}" for column in ("n_rows", "n_classes")),
                numbers.figure(row[self.metric]),
                numbers.span(row["low"], row["high"]),
            ]
            for row in shown
        ]
        return [
            Table(["Segment", "Rows", "Classes", "Value", numbers.interval(self.confidence_level)], rows),
            *([] if note is None else [f"{note} are shown. {method_name('table')} has all."]),
            *(
                [f"No segment has a value of the {mid_sentence(self.name)}."]
                if self.mean is None
                else self.mean.describe()
            ),
            *remarks(self.remarks),
        ]

    def charts(self) -> list[Chart]:
        """Returns the largest segments beside their mean."""
        shown, note = self._largest()
        rows = [LegendFigure(segment_name(row["segment"]), row[self.metric], row["low"], row["high"]) for row in shown]
        overall = None if self.mean is None else reading(self.mean, "Mean")
        return [Forest(self.name, rows, self.confidence_level, overall, note=note)]

    def methods(self) -> list[str]:
        """Names the intervals of the table and of the mean."""
        of_table = methods_by_default(f"the {mid_sentence(self.name)} of each segment", self.confidence_level)
        return [*of_table, *methods_on([self.mean], "its mean over the segments")]


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassBreakdown(Result):
    """An average over classes or labels within each segment. Make one with `MulticlassEvaluation.by`."""

    _name: str
    _metric: Metric
    _table: "pl.DataFrame"
    _used: list[Within]
    _rows: AllRows
    n_dropped: int
    """The number of rows of the evaluation that have no segment, and were left out under `missing="drop"`."""
    _n_partial: int
    _confidence_level: float

    @property
    def n_groups(self) -> int:
        """The number of segments."""
        return len(self._table)

    @property
    def n_groups_used(self) -> int:
        """The number of segments in which the average is defined."""
        return len(self._used)

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each segment, in order of key.

        The columns are `segment`, `n_rows`, `n_classes`, the metric's name, `low`, `high` and `standard_error`, and
        then each key if there are several. A segment's average is over the `n_classes` that have a positive and a
        negative in it, and is null if there are none.
        """
        return self._table.clone()

    def mean(
        self, weighting: Weighting = "rows", *, confidence_level: float | None = None, **keywords: Any
    ) -> GroupedEstimate:
        """Estimates the mean over the segments that have an average.

        Each counts by its `"rows"`, as a sum of `weight` if there is one, or all count `"equal"`. `confidence_level` is
        that of `by` unless it is given, and `method` is `"auto"` or `"delong"`.
        """
        options.one_of("weighting", weighting, get_args(Weighting))
        asked = IntervalOptions(self._confidence_level if confidence_level is None else confidence_level, **keywords)
        options.one_of("method", asked.method, ("auto", "delong"))
        if not self._used:
            raise InputError(
                f"None of the {self.n_groups:,} segments has a value of the {mid_sentence(self._name)}, so there is "
                "nothing to average. Pass coarser segments, which do not follow from the label."
            )
        found, sizes = mean_over(self._used, self._rows, self._metric, weighting, asked), self._table["n_rows"]
        return GroupedEstimate.of(
            f"{self._name}, mean over segments",
            *found.figures(asked.confidence_level),
            weighting=weighting,
            requirement="a value",
            n_groups=self.n_groups,
            n_groups_used=self.n_groups_used,
            n_rows=int(sizes.sum()),
            n_rows_used=int(sizes.to_numpy()[self._table[self._metric.name].is_not_null().to_numpy()].sum()),
            **self._metric.scale,
        )

    def _remarks(self) -> Iterator[str]:
        if self._n_partial:
            yield (
                f"In {self._n_partial:,} of the {self.n_groups:,} segments, some class or label has no positive or no "
                "negative rows. Their averages are over the others, so compare them with care."
            )
        if self.n_dropped:
            yield f"The table leaves out {numbers.counted(self.n_dropped, 'row')} with no segment."

    def summary(self, *, weighting: Weighting = "rows") -> MulticlassBreakdownSummary:
        """Returns the table and the mean as one record, which is what `print` and `to_dict` show."""
        return MulticlassBreakdownSummary(
            self._name,
            self._metric.name,
            self.table,
            self.n_groups,
            self.n_groups_used,
            self.n_dropped,
            self.mean(weighting) if self._used else None,
            self._confidence_level,
            tuple(self._remarks()),
        )

    def plot(self, kind: str = "forest", ax: "Axes | None" = None, *, title: str | None = None) -> "Axes":
        """Draws each segment's average with its interval, as a `"forest"`. Of many segments, the largest show."""
        from rocsolid.display import show

        options.one_of("kind", kind, ("forest",))
        return show.plot(self.summary().charts()[0], ax, title)
