"""The `Breakdown`, which holds one model's metric within each segment of an evaluation."""

import os
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from rocsolid.arrays import Array, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.regroup import regrouped
from rocsolid.curves.readings import figure_in, note_on
from rocsolid.differences.result import Compared
from rocsolid.display.document import Document
from rocsolid.display.keys import SEGMENTS_SHOWN, segment_name
from rocsolid.display.result import Result
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, did_you_mean, listed, method_name, option, quoted
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inference.result import Estimate
from rocsolid.inputs import options
from rocsolid.inputs.sample import Sample
from rocsolid.inputs.segments import look_alikes, read_segments
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.fit import has_both_classes
from rocsolid.measures.metric import Context, Metric, checked_margin
from rocsolid.measures.names import metric_named
from rocsolid.runtime.caching import cached_property
from rocsolid.segments.censoring import known_within
from rocsolid.segments.columns import metric_columns, size_columns, threshold_columns
from rocsolid.segments.cross import Cross, cross
from rocsolid.segments.design import Weighting
from rocsolid.segments.gaps import gaps
from rocsolid.segments.grouping import with_context_of
from rocsolid.segments.means import Means, Totals
from rocsolid.segments.rankings import MOST_APART, SegmentRankings
from rocsolid.segments.result import BreakdownSummary, GroupedEstimate, largest, segment_forest
from rocsolid.segments.segmented import Segmented, Tabled, counted_again
from rocsolid.segments.tables import in_order, keyed, named, rows_at
from rocsolid.segments.whole_groups import Groups
from rocsolid.segments.wording import noun, requirement
from rocsolid.subject import Subject, general_methods

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocsolid.curves.charts import CurveSource
    from rocsolid.display.report.contents import Report
    from rocsolid.segments.bins import Bins


E = TypeVar("E")


class _AtHorizon(NamedTuple):
    """The rows that have a segment, with the censored ones, and the segments that were followed long enough."""

    followed: Sample
    groups: Ints
    kept_groups: Ints
    n_short: int
    n_dropped: int


def break_down(
    counted: Counted,
    segment: Any,
    bins: "Bins | None",
    metric: Metric,
    asked: IntervalOptions,
    evaluation_of: Callable[[Counted, float | None], E],
) -> "Breakdown[E]":
    """Counts an evaluation's rows again within segments, in memory or by the engine that has them."""
    whole, at_horizon = counted.ranking, None
    keys: Callable[[], pl.DataFrame]
    metric.measure_for(whole)  # Scores that do not suit the metric are refused before the rows are read again.
    if (found := counted_again([counted], segment, may_be_apart=bins is None)) is not None:
        if bins is None:
            return Breakdown(counted, found, metric, asked, evaluation_of)
        (grouped,) = found.tabled.rankings
        merged, keys = _binned(found.tabled.keys(), grouped.tally.rows.sum(axis=1), bins)
        grouped = regrouped(grouped, merged)
    else:
        sample = counted.sample_to_split(method_name("by"))
        segments = read_segments(segment, sample.rows, counted.data)
        sample, of_rows, keys = segments.of(sample), segments.groups, partial(getattr, segments, "keys")
        if bins is not None:
            merged, keys = _binned(segments.keys, np.bincount(of_rows, sample.rows.count), bins)
            of_rows = merged[of_rows]
        if sample.stages is not None:
            known = known_within(sample, of_rows)
            keys = rows_at(keys(), known.kept_groups).clone
            at_horizon = _AtHorizon(sample, of_rows, known.kept_groups, known.n_short, segments.n_dropped)
            sample, of_rows = known.sample, known.groups
        grouped = Ranking.of(sample, of_rows)
    return Breakdown(counted, Tabled([with_context_of(whole, grouped)], keys), metric, asked, evaluation_of, at_horizon)


def _binned(keys: "pl.DataFrame", sizes: Array, bins: "Bins") -> "tuple[Ints, partial[pl.DataFrame]]":
    """Returns each segment's bin, and the function that gives the bins' keys."""
    from rocsolid.segments.bins import binned

    merged, of_bins = binned(keys, sizes, bins)
    return merged, partial(type(of_bins).clone, of_bins)


@dataclass(frozen=True, repr=False, eq=False)
class Breakdown(Result, Generic[E]):
    """One model's metric within each segment. Make one with `Evaluation.by`.

    `breakdown["DE"]` is the `Evaluation` of one segment, and iterating gives the segments' keys.
    """

    plot_kinds: ClassVar = ("roc", "pr", "det", "gains", "forest")

    _counted: Counted
    _segmented: Segmented
    _metric: Metric
    _asked: IntervalOptions
    _evaluation_of: Callable[[Counted, float | None], E]
    """Makes an evaluation of some counted rows at a prevalence."""
    _at_horizon: _AtHorizon | None = None
    _has_all_segments: bool = True
    """False for the largest segments alone, which are not set against the other class for what the rest may hold."""

    @property
    def _ranking(self) -> Ranking:
        """The ranking that has a group for each segment."""
        return self._segmented.tabled.rankings[0]

    def _keys(self) -> "pl.DataFrame":
        return self._segmented.tabled.keys()

    @property
    def _against_all(self) -> bool:
        return isinstance(self._segmented, Tabled) and self._rankings.against_all

    @cached_property
    def _rankings(self) -> SegmentRankings:
        whole = self._counted.ranking
        return (
            SegmentRankings.of(whole, self._ranking, self._metric)
            if self._has_all_segments
            else SegmentRankings(whole, self._ranking)
        )

    @cached_property
    def _fitted(self) -> Groups:
        return self._segmented.groups(self._metric)

    @cached_property
    def _totals(self) -> Totals:
        return Totals.of(self._fitted)

    @cached_property
    def _groups(self) -> dict[Any, int]:
        """The group of each segment by its name in the table, in the table's order."""
        order = in_order(*self._keys())
        return dict(zip(named(self._keys()).gather(order), order.tolist(), strict=True))

    def _key(self, given: Any) -> Any:
        """Finds a segment by its name in the table, by that name as text, or by a tuple of its keys."""
        if isinstance(given, tuple) and given in (rows := self._keys().rows()):
            return named(self._keys())[rows.index(given)]
        if isinstance(given, Hashable) and given in self._groups:
            return next(key for key in self._groups if key == given)
        if (found := next((key for key in self._groups if str(key) == given), None)) is not None:
            return found
        keys = list(self._groups)
        raise InputError(f"There is no segment {quoted(given)}. They are {listed(keys)}.{did_you_mean(given, keys)}")

    def __iter__(self) -> Iterator[Any]:
        return iter(self._groups)

    def __getitem__(self, key: Any) -> E:
        """Returns the evaluation of one segment. A stated prevalence becomes the segment's own, as in `table`."""
        ranking = self._rankings.ranking(group := self._groups[self._key(key)])
        if not has_both_classes(ranking.tally)[0]:
            raise InputError(f"The segment {quoted(key)} has only one class, so it has no evaluation. Pass another.")
        is_stated = self._counted.ranking.prevalence is not None
        prevalence = float(Context.of(ranking).prevalence_of(ranking.tally)[0]) if is_stated else None
        counted = replace(self._counted, ranking=replace(ranking, per_negative=1.0), n_dropped=0, regroup=None)
        if (own := self._at_horizon) is not None:
            followed = None if self._rankings.against_all else own.followed.where(own.groups == own.kept_groups[group])
            counted = replace(counted, followed=followed, remarks=())
        return self._evaluation_of(counted, prevalence)

    @property
    def subject(self) -> Subject:
        """What was evaluated."""
        return Subject.of(self._counted)

    @property
    def metric(self) -> str:
        """The name of the metric, which is also that of its column in `table`."""
        return self._metric.name

    @property
    def n_groups(self) -> int:
        """The number of segments."""
        return self._ranking.tally.n_groups if isinstance(self._segmented, Tabled) else self._totals.n_groups

    @property
    def n_groups_used(self) -> int:
        """The number of segments in which the metric is defined. For the AUC, those are the ones with both classes."""
        return self._totals.n_groups_used

    @property
    def n_dropped(self) -> int:
        """The number of the evaluation's rows that have no segment, and were left out under `missing="drop"`."""
        if self._at_horizon is not None:
            return self._at_horizon.n_dropped
        return self._counted.n_positive + self._counted.n_negative - self._segmented.n_rows

    @property
    def table(self) -> "pl.DataFrame":
        """A table with a row for each segment, in order of key. A metric is null where it is not defined.

        The columns are `segment`, `n_positive`, `n_negative`, the metric under its name, and its `low`, `high` and
        `standard_error`. Then come `roc_auc` and `average_precision`, each with a `_low` and a `_high` unless it is
        the metric; `prevalence`; and each key, if there are several. Where no segment has both classes, as with kinds
        of attack or defect, a metric that compares the classes sets each against all rows of the other class.
        """
        return self._table.clone()

    @cached_property
    def _table(self) -> "pl.DataFrame":
        ranking = self._ranking
        columns = size_columns(ranking) | metric_columns(ranking, self._metric, self._asked)
        if self._rankings.against_all:
            each = [
                metric_columns(self._rankings.ranking(at), self._metric, self._asked) for at in range(self.n_groups)
            ]
            columns |= {name: np.concatenate([own[name] for own in each]) for name in each[0] if name != "prevalence"}
        return keyed(self._keys(), columns)

    def mean(
        self,
        weighting: Weighting = "rows",
        *,
        confidence_level: float | None = None,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> GroupedEstimate:
        """Averages the metric over the segments in which it is defined. For the AUC, that is the grouped AUC (GAUC).

        Each segment counts by its `"rows"`, `"pairs"` or `"positives"`, as sums of `weight` if there is one, or all
        count as `"equal"`. `confidence_level` is that of `by` unless it is given.
        """
        level = self._asked.confidence_level if confidence_level is None else confidence_level
        asked, means = IntervalOptions(level, method, n_resamples, rng), Means.of(self._fitted, weighting)
        return GroupedEstimate(
            **vars(replace(means.estimate(0, asked), name=f"Grouped {noun(self._metric)}")),
            weighting=weighting,
            n_groups=means.totals.n_groups,
            n_groups_used=means.totals.n_groups_used,
            n_rows=means.totals.n_rows,
            n_rows_used=means.totals.n_rows_used,
            requirement=requirement(self._metric),
        )

    def at(self, *, threshold: float | None) -> "pl.DataFrame":
        """Tabulates what one threshold does in each segment. Take it from `Evaluation.at` or `Evaluation.best`.

        The columns are `segment`, `n_positive`, `n_negative`, `flagged`, `tp`, `fp`, `fn`, `tn`, and `recall`, `fpr`
        and `precision`, each with its `_low` and `_high`. `threshold=None` flags nothing.
        """
        ranking = self._ranking
        return keyed(self._keys(), size_columns(ranking) | threshold_columns(ranking, threshold, self._asked))

    def compare(self, baseline: Any = None, *, margin: float = 0.0, confidence_level: float | None = None) -> Compared:
        """Gives each segment's gap from a baseline segment, with intervals that hold together and a verdict.

        The baseline is the segment with the most rows unless it is named. A gap within `margin` is "not worse". The
        intervals allow for clusters that cross segments.
        """
        if self.n_groups > MOST_APART:
            raise InputError(
                f"A comparison takes at most {MOST_APART} segments, and there are {self.n_groups:,}. "
                f"Pass coarser ones, or {option('bins')}."
            )
        asked, groups = self._asked if confidence_level is None else IntervalOptions(confidence_level), self._groups
        if baseline is None:
            fit = self._metric.fit(self._ranking)
            has_value = self._metric.is_defined(fit.tally, fit.value) | self._against_all
            sizes = self._ranking.tally.rows.sum(axis=1) * has_value
            baseline = max(groups, key=lambda key: sizes[groups[key]])
        first = self._key(baseline)
        return gaps(
            self._rankings, {first: groups[first]} | groups, self._metric, checked_margin(margin, self._metric), asked
        )

    def cross(self) -> Cross:
        """Gives the AUC of each segment's positives against each one's negatives, whatever the breakdown's metric."""
        return cross(self._ranking, self._keys(), self._asked)

    def summary(self, *, most_segments: int | None = None) -> BreakdownSummary:
        """Returns the table beside the pooled value and the mean. `most_segments` keeps only so many of the largest."""
        totals, is_tabled = self._totals, isinstance(self._segmented, Tabled)
        return BreakdownSummary(
            by=self._segmented.by,
            metric=self.metric,
            definition=self._metric,
            segments=self.table if most_segments is None else self._largest_rows(most_segments),
            n_groups=self.n_groups,
            n_groups_used=self.n_groups_used,
            n_dropped=self.n_dropped,
            against_all=self._against_all,
            pooled=self._pooled(),
            mean=self.mean() if totals.n_groups_used else None,
            lowest=totals.lowest if totals.n_groups_used else None,
            highest=totals.highest if totals.n_groups_used else None,
            confidence_level=self._asked.confidence_level,
            stated_prevalence=self._counted.ranking.prevalence,
            look_alikes=look_alikes(self._keys()) if is_tabled else [],
            n_short=0 if self._at_horizon is None else self._at_horizon.n_short,
        )

    def describe(self) -> Document:
        """Describes the largest segments."""
        return self.summary(most_segments=SEGMENTS_SHOWN).describe()

    def plot(
        self,
        kind: Literal["forest", "roc", "pr", "det", "gains"] = "forest",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        metric: str | None = None,
        log_fpr: bool = False,
    ) -> "Axes":
        """Draws each segment's metric with its interval, or its curve. Of many segments, it draws the largest.

        `metric` names another metric for the forest plot than that of `by`. The other arguments are those of
        `Evaluation.plot`.
        """
        from rocsolid.curves.charts import curves
        from rocsolid.display import show

        checked = show.checked_kind(kind, self.plot_kinds, log_fpr)
        shown = self if metric is None else replace(self, _metric=metric_named(metric))
        if kind == "forest":
            return show.plot(segment_forest(shown.summary(most_segments=SEGMENTS_SHOWN)), ax, title)
        sources, note = self.curve_sources()
        if not sources:
            raise InputError(
                "None of the largest segments has both classes, so there is no curve. Pass coarser segments."
            )
        return show.plot(curves(checked, sources, self._asked.confidence_level, note, log_fpr=log_fpr), ax, title)

    def report(
        self, path: str | os.PathLike[str], title: str | None = None, *, baseline: Any = None, margin: float = 0.0
    ) -> None:
        """Writes the segments and their curves as one HTML file. A `baseline` adds the gaps that `compare` gives."""
        from rocsolid.display import show

        show.write(path, title, partial(self._report, baseline, margin))

    def _pooled(self) -> Estimate | None:
        """Estimates the metric on the rows of all segments together, if it is defined there."""
        pooled = self._counted.ranking
        if self.n_dropped:
            pooled = self._segmented.pooled()
        fit = self._metric.fit(pooled)
        is_defined = self._metric.is_defined(pooled.tally, fit.value)[0]
        return estimate(pooled, self._metric, self._asked, fit) if is_defined else None

    def _largest_rows(self, number: int) -> "pl.DataFrame":
        """Returns the table of the largest segments, without computing that of the others unless it rests on them."""
        number = options.whole_number("most_segments", number, 1, 2**53)
        return largest(self._table, number) if self._against_all else self._largest(number).table

    def _largest(self, number: int) -> "Breakdown[E]":
        """Keeps the segments with the most rows and, among equals, the first keys."""
        found = self._segmented.largest(number)
        return self if found is self._segmented else replace(self, _segmented=found, _has_all_segments=False)

    def curve_sources(self, n_others: int = 0) -> "tuple[list[CurveSource], str | None]":
        """Returns the largest segments that have both classes, for a chart of so many other curves, and its note."""
        from rocsolid.curves.charts import MOST_CURVES, CurveSource

        against_all = self._against_all
        shown = self if against_all else self._largest(SEGMENTS_SHOWN)
        is_restated = self._counted.ranking.prevalence is not None
        table = shown.table.with_columns(group=in_order(*shown._keys())).drop_nulls("roc_auc")
        sources = []
        for row in largest(table, MOST_CURVES - n_others).to_dicts():
            ranking, group = (
                (self._rankings.ranking(row["group"]), 0) if against_all else (shown._ranking, row["group"])
            )
            prevalence = float(Context.of(ranking).prevalence_of(ranking.tally)[group])
            figure = partial(figure_in, row, main=self.metric)
            sources.append(CurveSource(segment_name(row["segment"]), ranking, prevalence, is_restated, figure, group))
        if against_all:
            return sources, note_on("The largest {} segments", len(sources), self.n_groups)
        n_curves = Totals.of(self._segmented.groups(ROC_AUC)).n_groups_used
        return sources, note_on("The largest {} segments with both classes", len(sources), n_curves)

    def _report(self, baseline: Any, margin: float) -> "Report":
        from rocsolid.curves.slider import explorer
        from rocsolid.display.report.contents import Report, Section

        summary, (sources, note) = self.summary(most_segments=SEGMENTS_SHOWN), self.curve_sources()
        subject, level = self.subject, summary.confidence_level
        explored = explorer("segment", sources, level, note) if sources else None
        more = [] if baseline is None else [Section(self.compare(baseline, margin=margin))]
        return Report(Section(summary), subject, general_methods([subject]), explored, more=more)
