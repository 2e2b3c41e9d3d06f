"""An evaluation by segment."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Flags, Ints
from rocsolid.caching import cached_property
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.regroup import LEFT_OUT, regrouped
from rocsolid.curves.readings import METRICS, figure_in, note_on
from rocsolid.display.document import Document
from rocsolid.display.result import Result
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, option, verb
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inputs import options
from rocsolid.inputs.segments import read_segments
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.fit import has_both_classes
from rocsolid.segments.cross import crossed
from rocsolid.segments.design import Weighting
from rocsolid.segments.figures import Columns
from rocsolid.segments.grouping import Grouping, as_table, counted_again, rows_at
from rocsolid.segments.means import mean_estimate
from rocsolid.segments.result import SEGMENTS_SHOWN, BreakdownSummary, Cross, GroupedEstimate, largest, segment_forest
from rocsolid.subject import Subject, general_methods

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocsolid.curves.charts import Source
    from rocsolid.display.report.contents import Report


MOST_CROSSED = 300
"""The most segments that `cross` takes: more than there are countries. It counts the rows once for each."""


def break_down(counted: Counted, segment: Any, asked: IntervalOptions) -> "Breakdown":
    """Counts an evaluation's rows again, within segments."""
    sample = counted.ranking.sample
    if sample is None:
        groups = counted_again(counted, segment, verb("by"))
        return Breakdown(Grouping(counted, groups.ranking, asked), partial(getattr, groups, "keys"))
    segments = read_segments(segment, sample.rows, counted.data)
    ranking = Ranking.of(segments.of(sample), segments.groups)
    return Breakdown(Grouping(counted, ranking, asked), partial(getattr, segments, "keys"))


def named(keys: "pl.DataFrame") -> "pl.Series":
    """One name for each segment: its key or, with several columns, their values joined."""
    if keys.width == 1:
        return keys.to_series().alias("segment")
    return reduce(lambda left, right: left + " / " + right, (column.alias("").cast(str) for column in keys)).alias(
        "segment"
    )


def in_order(*keys: "pl.Series", first: int | None = None) -> Ints:
    """The positions of some keys from the first to the last, or only so many of the `first`.

    NumPy sorts them, because Polars' `arg_sort` hangs in a forked process.
    """
    # Renamed, since Polars would read a name such as "*" as a pattern.
    columns = [part for column in keys for part in _sortable(column.alias(""))]
    return (np.argsort(columns[0]) if len(columns) == 1 else np.lexsort(columns[::-1]))[:first]


def _sortable(keys: "pl.Series") -> list[Array]:
    """Gives numbers that sort as some keys do. Text that is all numbers, such as folds, has 2 before 10."""
    import polars as pl

    if keys.dtype not in (pl.String, pl.Categorical):
        return [
            np.array(keys.to_list(), object)
            if "128" in str(keys.to_physical().dtype)
            else keys.to_physical().to_numpy()
        ]
    keys = keys.cast(pl.String)
    ranks = keys.cast(pl.Enum(keys.gather(keys.arg_unique()).sort(multithreaded=False))).to_physical().to_numpy()
    numbers = keys.cast(pl.Float64, strict=False)
    return [ranks] if numbers.has_nulls() else [numbers.to_numpy(), ranks]


def keyed(keys: "pl.DataFrame", columns: Columns) -> "pl.DataFrame":
    """Figures by group as a table in order of key: `segment`, the figures, and with several columns each of those."""
    table = as_table(columns).insert_column(0, named(keys))
    for column in keys if keys.width > 1 else ():
        name = column.name
        while name in table.columns or (name != column.name and name in keys.columns):
            name = f"segment_{name}"
        table = table.hstack([column.alias(name)])
    return rows_at(table, in_order(*keys))


@dataclass(frozen=True, repr=False, eq=False)
class Breakdown(Result):
    """How one model ranks within each segment. Make one with `Evaluation.by`."""

    plot_kinds: ClassVar = ("roc", "pr", "det", "gains", "forest")

    _grouping: Grouping
    _keys: Callable[[], "pl.DataFrame"]
    """Made on demand, since a mean has no use for them."""

    @property
    def _ranking(self) -> Ranking:
        return self._grouping.ranking

    @cached_property
    def _is_used(self) -> Flags:
        return has_both_classes(self._ranking.tally)

    @property
    def subject(self) -> Subject:
        """What was evaluated."""
        return Subject.of(self._grouping.counted)

    @property
    def n_groups(self) -> int:
        """The segments."""
        return self._ranking.tally.n_groups

    @property
    def n_groups_used(self) -> int:
        """The segments that have both classes, and so an AUC."""
        return int(np.count_nonzero(self._is_used))

    @property
    def n_dropped(self) -> int:
        """The rows of the evaluation that have no segment, and were left out under `missing="drop"`."""
        return self._grouping.n_dropped

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each segment, in order of key. One that has a single class has nulls for its areas.

        The columns are `segment`, `n_positive`, `n_negative`, `roc_auc`, `low`, `high`, `standard_error`,
        `average_precision` with its `_low` and `_high`, and `prevalence`; then each key, if there are several.
        """
        return self._table.clone()

    @cached_property
    def _table(self) -> "pl.DataFrame":
        figures = self._grouping.figures
        return keyed(self._keys(), figures.sizes() | figures.areas())

    def mean(
        self,
        weighting: Weighting = "rows",
        *,
        confidence_level: float | None = None,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> GroupedEstimate:
        """The grouped AUC (GAUC): the mean of the AUCs of the segments that have both classes.

        Each counts by its `"rows"`, `"pairs"` or `"positives"`, as sums of `weight` if there is one, or all count
        `"equal"`. `confidence_level` is that of `by` unless given.
        """
        level = self._grouping.asked.confidence_level if confidence_level is None else confidence_level
        found = mean_estimate(self._ranking, ROC_AUC, weighting, IntervalOptions(level, method, n_resamples, rng))
        rows = self._ranking.tally.rows
        return GroupedEstimate(
            **vars(replace(found, name="Grouped AUC")),
            weighting=weighting,
            n_groups=self.n_groups,
            n_groups_used=self.n_groups_used,
            n_rows=int(rows.sum()),
            n_rows_used=int((rows[:, NEGATIVE] + rows[:, POSITIVE]).sum(where=self._is_used)),
        )

    def at(self, *, threshold: float | None) -> "pl.DataFrame":
        """What one threshold does in each segment. Take it from `Evaluation.at` or `Evaluation.best`.

        The columns are `segment`, `n_positive`, `n_negative`, `flagged`, `tp`, `fp`, `fn`, `tn`, and `recall`, `fpr`
        and `precision`, each with its `_low` and `_high`. `threshold=None` flags nothing.
        """
        return keyed(self._keys(), self._grouping.figures.sizes() | self._grouping.outcomes(threshold))

    def cross(self) -> Cross:
        """The AUC of each segment's positives against each one's negatives, which splits the pooled AUC exactly."""
        if self.n_groups > MOST_CROSSED:
            raise InputError(
                f"{verb('cross')} takes at most {MOST_CROSSED} segments, and there are {self.n_groups:,}. Pass coarser "
                f"ones, or take the mean with {option('weighting', 'pairs')}, which is the AUC within segments."
            )
        order, totals = in_order(*self._keys()), self._ranking.tally.totals
        if not totals.sum(axis=0).all():
            raise InputError("The rows that have a segment hold only one class. Fill in the missing segments.")
        found = crossed(self._ranking, self._grouping.asked)[:, order[:, None], order]
        shares = np.outer(*(totals[order, side] / totals[:, side].sum() for side in (POSITIVE, NEGATIVE)))
        names, is_within = named(self._keys()).gather(order), np.eye(len(order), dtype=np.bool_)
        sides = dict(zip(("positives_from", "negatives_from"), np.indices(shares.shape).reshape(2, -1), strict=True))
        table = as_table(
            sides | dict(zip(("roc_auc", "low", "high"), found.reshape(3, -1), strict=True)) | {"share": shares.ravel()}
        )
        table = type(table)(table.to_dict() | {side: names.gather(indices) for side, indices in sides.items()})
        won = shares * np.nan_to_num(found[0])
        within, between = (
            float(won[cells].sum() / shares[cells].sum()) if shares[cells].any() else None
            for cells in (is_within, ~is_within)
        )
        level = self._grouping.asked.confidence_level
        return Cross(table, min(float(won.sum()), 1.0), within, between, float(np.trace(shares)), level)

    def summary(self, *, most_segments: int | None = None) -> BreakdownSummary:
        """The table beside the pooled and the grouped AUC. `most_segments` keeps only so many of the largest."""
        grouping, areas = self._grouping, ROC_AUC.fit(self._ranking).value[self._is_used]
        pooled = grouping.counted.ranking
        if self.n_dropped:
            pooled = regrouped(self._ranking, np.zeros(self.n_groups, np.int64))
        return BreakdownSummary(
            by=tuple(self._keys().columns),
            segments=self.table if most_segments is None else self._largest(most_segments).table,
            n_groups=self.n_groups,
            n_groups_used=self.n_groups_used,
            n_dropped=self.n_dropped,
            pooled=estimate(pooled, ROC_AUC, grouping.asked) if has_both_classes(pooled.tally)[0] else None,
            mean=self.mean() if len(areas) else None,
            lowest=float(areas.min()) if len(areas) else None,
            highest=float(areas.max()) if len(areas) else None,
            confidence_level=grouping.asked.confidence_level,
            stated_prevalence=grouping.counted.ranking.prevalence,
        )

    def describe(self) -> Document:
        """The summary of the largest segments."""
        return self.summary(most_segments=SEGMENTS_SHOWN).describe()

    def plot(
        self,
        kind: Literal["forest", "roc", "pr", "det", "gains"] = "forest",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        metric: Literal["roc_auc", "average_precision"] = "roc_auc",
        log_fpr: bool = False,
    ) -> "Axes":
        """Draws each segment's `metric` with its interval, or its curve. Of many segments, the largest.

        The other arguments are those of `Evaluation.plot`.
        """
        from rocsolid.curves.charts import curves
        from rocsolid.display import show

        checked, metric = show.checked_kind(kind, self.plot_kinds, log_fpr), options.one_of("metric", metric, METRICS)
        if kind == "forest":
            return show.plot(segment_forest(self.summary(most_segments=SEGMENTS_SHOWN), metric), ax, title)
        sources, note = self._sources()
        if not sources:
            raise InputError(
                "None of the largest segments has both classes, so there is no curve. Pass coarser segments."
            )
        return show.plot(
            curves(checked, sources, self._grouping.asked.confidence_level, note, log_fpr=log_fpr), ax, title
        )

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Writes the segments and their curves as one HTML file."""
        from rocsolid.display import show

        show.write(path, title, self._report)

    def _largest(self, number: int) -> "Breakdown":
        """The segments with the most rows and, among equals, the first keys."""
        import polars as pl

        if options.whole_number("most_segments", number, 1, 2**53) >= self.n_groups:
            return self
        keys, rows = self._keys(), self._ranking.tally.rows
        sizes = rows[:, NEGATIVE] + rows[:, POSITIVE]
        candidates = np.flatnonzero(sizes >= np.partition(sizes, -number)[-number])
        first = in_order(pl.Series(-sizes[candidates]), *rows_at(keys, candidates), first=number)
        new_groups = np.full(self.n_groups, LEFT_OUT)
        new_groups[candidates[first]] = np.arange(number)
        grouping = replace(self._grouping, ranking=regrouped(self._ranking, new_groups))
        return Breakdown(grouping, partial(pl.DataFrame.clone, rows_at(keys, candidates[first])))

    def _sources(self) -> "tuple[list[Source], str | None]":
        """The largest segments that have both classes, in order of key."""
        from rocsolid.curves.charts import MOST_CURVES, Source

        shown = self._largest(SEGMENTS_SHOWN)
        is_restated = self._grouping.counted.ranking.prevalence is not None
        table = shown.table.with_columns(group=in_order(*shown._keys())).drop_nulls("roc_auc")
        sources = [
            Source(
                str(row["segment"]),
                shown._ranking,
                row["prevalence"],
                is_restated,
                partial(figure_in, row),
                row["group"],
            )
            for row in largest(table, MOST_CURVES).to_dicts()
        ]
        return sources, note_on("The largest {} segments with both classes", len(sources), self.n_groups_used)

    def _report(self) -> "Report":
        from rocsolid.curves.slider import explorer
        from rocsolid.display.report.contents import Report, Section

        summary, (sources, note) = self.summary(most_segments=SEGMENTS_SHOWN), self._sources()
        subject, level = self.subject, summary.confidence_level
        explored = explorer("segment", sources, level, note) if sources else None
        return Report(Section(summary), subject, general_methods([subject], level), explored)
