"""An evaluation over time."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import NEGATIVE, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.display.result import Result
from rocsolid.engines.job import Counted, Timeline
from rocsolid.errors import InputError, option, verb
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inputs import options
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.frames import looked_up
from rocsolid.inputs.periods import MOST_PERIODS, Length
from rocsolid.inputs.rows import Rows, flattened
from rocsolid.inputs.sample import Sample
from rocsolid.inputs.segments import rows_with_values
from rocsolid.inputs.times import read_times
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.fit import has_both_classes
from rocsolid.monitoring.alerts import History, alert_windows
from rocsolid.monitoring.drift import median_keys
from rocsolid.monitoring.references import Reference
from rocsolid.monitoring.result import OVER_TIME, MonitorSummary, timeline_chart
from rocsolid.segments.figures import Columns
from rocsolid.segments.grouping import Grouping, as_table, per_negative, rows_at
from rocsolid.subject import Subject, general_methods

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rocsolid.display.findings import Findings
    from rocsolid.display.report.contents import Report


_COUNTS = ("n_positive", "n_negative", "n_unlabelled", "flagged", "tp", "fp", "fn", "tn")
_FIRST_COLUMNS = ("n_positive", "n_negative", "roc_auc", "low", "high", "alert", "alert_window", "is_reference")


@dataclass(frozen=True, repr=False, eq=False)
class Monitor(Result):
    """How one model ranks in each period. Make one with `Evaluation.monitor`."""

    plot_kinds: ClassVar = ("timeline",)

    _summary: MonitorSummary
    subject: Subject

    @property
    def table(self) -> pl.DataFrame:
        """A row for each period from the first to the last, empty ones included; `period` is its start.

        Beside the columns of `Breakdown.table` it has `alert`; `alert_window`, the number of latest periods that showed
        the drop; `is_reference`; `median_score`; `score_drift`, the population stability index; and `n_unlabelled`, the
        rows that have a score and no label yet. Scores from 0 to 1 add `mean_probability`, `brier` and `log_loss`,
        and a threshold adds the columns of `Breakdown.at`.
        """
        return self._summary.periods.clone()

    @property
    def alerts(self) -> pl.DataFrame:
        """The rows of the table that have an alert."""
        return rows_at(self._summary.periods, self._summary.periods["alert"].arg_true())

    @property
    def reference(self) -> Estimate:
        """The AUC that each period is held to."""
        return self._summary.reference

    @property
    def n_dropped(self) -> int:
        """The rows that are in no period's AUC, because `missing="drop"` left them out for any missing value."""
        return self._summary.n_dropped

    def summary(self) -> MonitorSummary:
        """The table and what it rests on, as one record."""
        return replace(self._summary, periods=self.table)

    def plot(
        self,
        kind: Literal["timeline"] = "timeline",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        metric: str = "roc_auc",
    ) -> "Axes":
        """Draws the AUC of each period with the alerts, or another column of the table, such as `"score_drift"`.

        The other arguments are those of `Evaluation.plot`.
        """
        from rocsolid.display import show

        options.one_of("kind", kind, self.plot_kinds)
        options.one_of("metric", metric, [column for column in OVER_TIME if column in self._summary.periods.columns])
        return show.plot(timeline_chart(self._summary, metric), ax, title)

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Writes the alerts and the periods as one HTML file."""
        from rocsolid.display import show
        from rocsolid.display.findings import Findings

        show.write(path, title, lambda: self.report_on(Findings(self._summary)))

    def report_on(self, findings: "Findings[MonitorSummary]") -> "Report":
        """The contents of the report on what a command has found already."""
        from rocsolid.display.report.contents import Report, Section

        return Report(
            Section(findings.main), self.subject, general_methods([self.subject], findings.main.confidence_level)
        )


class _Scored(NamedTuple):
    """Every row that has a score and a time, counted by period, with the rows that have no label as the negatives."""

    ranking: Ranking
    periods: Ints


def monitor(
    counted: Counted,
    time: Any,
    every: str,
    time_zone: str | None,
    reference: Any,
    threshold: float | None,
    asked: IntervalOptions,
) -> Monitor:
    """Counts an evaluation's rows again by period, and holds the later ones to the reference."""
    length, n_reference = Length.of(every, time_zone), _reference_periods(counted, reference)
    threshold = None if threshold is None else options.number("threshold", threshold)
    timeline, scored = _timeline(counted, time, length)
    # Periods before the first label do not use up the reference.
    n_before = int(timeline.periods[0]) if n_reference else 0
    grouping, is_early = Grouping(counted, timeline.ranking, asked), timeline.periods < n_before + n_reference
    tally, is_usable, factor = timeline.ranking.tally, has_both_classes(timeline.ranking.tally), per_negative(counted)
    early, later = History.of(timeline.ranking, is_usable & is_early, is_usable & ~is_early)
    if n_reference:
        _require_an_auc(timeline.periods[is_usable] - n_before, n_reference)
        held_to = Reference.of_some(tally, is_early, factor, early, asked.confidence_level)
    else:
        auc = estimate(reference.ranking, ROC_AUC, asked)
        held_to = Reference.of_all(reference.ranking, per_negative(reference), auc)
    windows = np.zeros(len(is_usable), np.int64)
    windows[is_usable & ~is_early] = alert_windows(later, held_to.level, asked.confidence_level)

    figures = grouping.figures
    of_labelled = figures.sizes() | figures.areas() | {"alert": windows > 0}
    of_labelled["alert_window"] = windows
    if scored is None:
        of_scored, with_scores = _drift(timeline.ranking, held_to, factor), timeline.periods
        of_scored["n_unlabelled"] = np.zeros(len(with_scores), np.int64)
    else:
        # A row with no label has no class to be reweighted by, so no row is.
        held_to, with_scores = held_to._replace(per_negative=1.0), scored.periods
        if n_reference:
            held_to = held_to._replace(tally=scored.ranking.tally, groups=with_scores < n_before + n_reference)
        of_scored = _drift(scored.ranking, held_to, 1.0)
        of_scored["n_unlabelled"] = scored.ranking.tally.rows[:, NEGATIVE].astype(np.int64)
    further = figures.calibration() | ({} if threshold is None else grouping.outcomes(threshold))
    parts = (of_labelled, timeline.periods), (of_scored, with_scores), (further, timeline.periods)
    summary = MonitorSummary(
        time=timeline.times.column.name,
        every=str(length),
        clock=timeline.times.clock,
        periods=_with_every_period(parts, timeline.starts, n_before + n_reference),
        reference=held_to.auc,
        n_reference=min(n_before + n_reference, len(timeline.starts)),
        n_tested=len(later.sums.weight),
        n_alerts=int(np.count_nonzero(windows)),
        threshold=threshold,
        n_dropped=counted.n_dropped + grouping.n_dropped,
        n_unlabelled=int(of_scored["n_unlabelled"].sum()),
        confidence_level=asked.confidence_level,
        stated_prevalence=counted.ranking.prevalence,
    )
    return Monitor(summary, Subject.of(counted))


def _reference_periods(counted: Counted, reference: Any) -> int:
    """The first periods that are the reference, or 0 if that is an evaluation that can be."""
    if not isinstance(reference, Counted):
        if isinstance(reference, Result):
            raise InputError(f"{option('reference')} is a {type(reference).__name__}. Pass an evaluation or a number.")
        return options.whole_number("reference", reference, 1, MOST_PERIODS)
    theirs, own = reference.ranking.tally.order.direction, counted.ranking.tally.order.direction
    if theirs != own:
        raise InputError(
            f"In the reference {theirs} scores mean positive, and here {own} ones do. "
            f"Evaluate both with the same {option('direction')}."
        )
    reference.ranking.require_exact("A reference")
    return 0


def _drift(ranking: Ranking, held_to: Reference, per_negative: float) -> Columns:
    tally = ranking.tally
    median = tally.order.scores(median_keys(tally, per_negative))
    return {"median_score": median, "score_drift": held_to.score_drift(tally, per_negative)}


def _timeline(counted: Counted, time: Any, length: Length) -> tuple[Timeline, _Scored | None]:
    """Counts the labelled rows by period and, if some rows lack only a label, all the rows that have a score."""
    driver = counted.regroup
    if driver is not None and isinstance(time, str):
        return driver.by_period(time, length), None
    purpose = verb("monitor") if driver is None else "monitor() on anything but the name of a column"
    sample = counted.ranking.require_sample(purpose)
    name, given = looked_up(time, counted.data)
    times = read_times(given, name, length)
    (column,), chosen, _ = rows_with_values([times.column], sample.rows)
    sample, unlabelled, values = sample if chosen is None else sample.where(chosen), sample.unlabelled, column.values
    if unlabelled is not None:
        flat = flattened(times.column, sample.rows.shape, "the labels")
        if flat.gaps is not None:
            unlabelled = unlabelled.where(~flat.gaps[unlabelled.rows.kept])
        values = np.append(values, flat.values[unlabelled.rows.kept])
    periods, starts = times.periods(values)
    groups, occurring = numbered(periods[: len(sample.scores)])
    timeline = Timeline(Ranking.of(sample, groups), occurring, starts, times)
    if unlabelled is None or not len(unlabelled.scores):
        return timeline, None
    groups, occurring = numbered(periods)
    return timeline, _Scored(Ranking.of(_joined(sample, unlabelled), groups), occurring)


def _joined(labelled: Sample, unlabelled: Sample) -> Sample:
    """Puts two samples end to end, with the rows of the first as the positives."""
    first, second = labelled.rows, unlabelled.rows
    scores = np.append(labelled.scores, unlabelled.scores)
    weight = count = None
    if first.weight is not None and second.weight is not None:
        weight = np.append(first.weight, second.weight * (second.weight_unit / first.weight_unit))
    if first.count is not None and second.count is not None:
        count = np.append(first.count, second.count)
    is_labelled = np.arange(len(scores)) < len(labelled.scores)
    return Sample(is_labelled, scores, Rows(scores.shape, weight=weight, count=count), labelled.direction)


def _require_an_auc(usable: Ints, n_reference: int) -> None:
    """Refuses a reference that has none of the periods with both classes."""
    if len(usable) and usable[0] < n_reference:
        return
    fix = f"a longer {option('every')}"
    if len(usable):
        fix += f", or at least {option('reference', int(usable[0]) + 1)}"
    raise InputError(
        f"No period within {option('reference', n_reference)} has both a positive and a negative, so there is no AUC "
        f"to hold the others to. Pass {fix}."
    )


def _with_every_period(parts: Sequence[tuple[Columns, Ints]], starts: pl.Series, n_reference: int) -> pl.DataFrame:
    """Makes one table of some columns, each given with the periods that it has values for."""
    every_period = np.arange(len(starts))
    table = {"is_reference": pl.Series(every_period < n_reference)}
    for columns, periods in parts:
        absent = np.setdiff1d(every_period, periods)
        rows = pl.Series(np.searchsorted(periods, every_period)).scatter(absent, None)
        table |= rows_at(as_table(columns), rows).to_dict()
    table |= {name: table[name].fill_null(strategy="zero") for name in (*_COUNTS, "alert") if name in table}
    table["alert_window"].scatter(np.flatnonzero(~table["alert"].to_numpy()), None)
    if "flagged" in table:  # Outcomes are those of the labelled rows, and a 0 would read as if nothing was flagged.
        n_labelled = table["n_positive"].to_numpy() + table["n_negative"].to_numpy()
        table["flagged"].scatter(np.flatnonzero((n_labelled == 0) & (table["n_unlabelled"].to_numpy() > 0)), None)
    return pl.DataFrame({"period": starts, **{name: table.pop(name) for name in _FIRST_COLUMNS}, **table})
