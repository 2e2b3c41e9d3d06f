"""An evaluation over time."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from rocsolid.arrays import Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Timeline
from rocsolid.errors import InputError, option, verb
from rocsolid.evaluation import Evaluation
from rocsolid.grouping import Grouping, as_table, per_negative
from rocsolid.inference.groups.alerts import History, alert_windows
from rocsolid.inference.groups.design import has_both_classes
from rocsolid.inference.groups.references import Reference
from rocsolid.inference.request import Request
from rocsolid.inputs import options
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.frames import looked_up
from rocsolid.inputs.periods import MOST_PERIODS, Length
from rocsolid.inputs.segments import rows_with_values
from rocsolid.inputs.times import read_times
from rocsolid.measures.drift import median_keys
from rocsolid.results.estimate import Estimate
from rocsolid.results.evaluation import Subject
from rocsolid.results.monitor import MonitorSummary
from rocsolid.results.record import Summarized

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COUNTS = ("n_positive", "n_negative", "flagged", "tp", "fp", "fn", "tn")


@dataclass(frozen=True, repr=False, eq=False)
class Monitor(Summarized):
    """How one model ranks in each period. Make one with `Evaluation.monitor`."""

    _summary: MonitorSummary
    _subject: Subject

    @property
    def table(self) -> pl.DataFrame:
        """A row for each period from the first to the last, empty ones included; `period` is its start.

        Beside the columns of `Breakdown.table` it has `alert`; `alert_window`, the number of latest periods that showed
        the drop; `is_reference`; `median_score`; and `score_drift`, the population stability index. Scores from 0 to 1
        add `mean_probability`, `brier` and `log_loss`, and a threshold adds the columns of `Breakdown.at`.
        """
        return self._summary.periods.clone()

    @property
    def alerts(self) -> pl.DataFrame:
        """The rows of the table that have an alert."""
        return self._summary.periods.filter("alert")

    @property
    def reference(self) -> Estimate:
        """The AUC that each period is held to."""
        return self._summary.reference

    @property
    def n_dropped(self) -> int:
        """The rows of the evaluation that have no time, and were left out under `missing="drop"`."""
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
        from rocsolid.views import doors, monitor

        return doors.plot(monitor.chart(self, kind, metric), ax, title)

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Writes the alerts and the periods as one HTML file."""
        from rocsolid.views import doors, monitor

        doors.write(path, title, lambda: monitor.report(self))


def monitor(
    evaluation: Evaluation, time: Any, every: str, reference: Any, threshold: float | None, request: Request
) -> Monitor:
    """Counts an evaluation's rows again by period, and holds the later ones to the reference."""
    length, n_reference = Length.of(every), _reference_periods(evaluation, reference)
    threshold = None if threshold is None else options.number("threshold", threshold)
    timeline = _timeline(evaluation, time, length)
    grouping, is_early = Grouping(evaluation, timeline.ranking, request), timeline.periods < n_reference
    tally, is_usable, factor = timeline.ranking.tally, has_both_classes(timeline.ranking), per_negative(evaluation)
    early, later = History.of(timeline.ranking, is_usable & is_early, is_usable & ~is_early)
    if n_reference:
        _require_an_auc(timeline.periods[is_usable], n_reference)
        held_to = Reference.of_some(tally, is_early, factor, early, request.confidence_level)
    else:
        auc = reference.roc_auc(confidence_level=request.confidence_level)
        held_to = Reference.of_all(reference._ranking, per_negative(reference), auc)
    windows = np.zeros(len(is_usable), np.int64)
    windows[is_usable & ~is_early] = alert_windows(later, held_to.level, request.confidence_level)

    figures = grouping.figures
    columns = figures.sizes() | figures.areas() | {"alert_window": windows}
    columns["median_score"] = tally.order.scores(median_keys(tally, factor))
    columns |= {"score_drift": held_to.score_drift(tally, factor)} | figures.calibration()
    columns |= {} if threshold is None else grouping.outcomes(threshold)
    summary = MonitorSummary(
        time=timeline.times.column.name,
        every=str(length),
        clock=timeline.times.clock,
        periods=_with_every_period(as_table(columns), timeline, n_reference),
        reference=held_to.auc,
        n_reference=min(n_reference, len(timeline.starts)),
        n_tested=len(later.sums.weight),
        n_alerts=int(np.count_nonzero(windows)),
        threshold=threshold,
        n_dropped=grouping.n_dropped,
        confidence_level=request.confidence_level,
        stated_prevalence=evaluation._stated_prevalence,
    )
    return Monitor(summary, evaluation._subject)


def _reference_periods(evaluation: Evaluation, reference: Any) -> int:
    """The first periods that are the reference, or 0 if that is an evaluation that can be."""
    if not isinstance(reference, Evaluation):
        if isinstance(reference, Summarized):
            raise InputError(f"{option('reference')} is a {type(reference).__name__}. Pass an evaluation or a number.")
        return options.whole_number("reference", reference, 1, MOST_PERIODS)
    if reference.direction != evaluation.direction:
        raise InputError(
            f"In the reference {reference.direction} scores mean positive, and here {evaluation.direction} ones do. "
            f"Evaluate both with the same {option('direction')}."
        )
    reference._ranking.require_exact("A reference")
    return 0


def _timeline(evaluation: Evaluation, time: Any, length: Length) -> Timeline:
    driver = evaluation._counted.regroup
    if driver is not None and isinstance(time, str):
        return driver.by_period(time, length)
    purpose = verb("monitor") if driver is None else "monitor() on anything but the name of a column"
    sample = evaluation._ranking.require_sample(purpose)
    name, given = looked_up(time, evaluation._counted.data)
    times = read_times(given, name, length)
    (column,), chosen, _ = rows_with_values([times.column], sample.rows)
    periods, starts = times.periods(column.values)
    groups, occurring = numbered(periods)
    return Timeline(Ranking.of(sample if chosen is None else sample.where(chosen), groups), occurring, starts, times)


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


def _with_every_period(of_groups: pl.DataFrame, timeline: Timeline, n_reference: int) -> pl.DataFrame:
    """The table of the periods that have rows, with the empty ones put in."""
    groups = pl.Series(dtype=pl.Int64).clear(len(timeline.starts)).scatter(timeline.periods, np.arange(len(of_groups)))
    table = of_groups.select(pl.all().gather(groups)).insert_column(0, timeline.starts)
    window = pl.col("alert_window").replace(0, None)
    table = table.with_columns(
        pl.col([name for name in _COUNTS if name in table.columns]).fill_null(0),
        window,
        alert=window.is_not_null(),
        is_reference=pl.int_range(pl.len()) < n_reference,
    )
    first = ["period", "n_positive", "n_negative", "roc_auc", "low", "high", "alert", "alert_window", "is_reference"]
    return table.select(*first, pl.exclude(first))
