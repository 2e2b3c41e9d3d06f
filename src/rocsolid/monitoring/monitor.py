"""The `Monitor`, which holds one model's metric in each period of an evaluation, and its alerts."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import Flags, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.display.result import Result
from rocsolid.engines.job import Counted, Timeline
from rocsolid.errors import InputError, option
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inputs import options
from rocsolid.inputs.periods import PeriodLength
from rocsolid.measures.metric import Metric, checked_margin
from rocsolid.monitoring.alerts import Alerts
from rocsolid.monitoring.history import History
from rocsolid.monitoring.references import Reference, infinite_reference, n_reference_periods
from rocsolid.monitoring.result import LASTING, MonitorSummary, chart_titles, timeline_chart
from rocsolid.monitoring.table import calibration_columns, score_columns, with_every_period
from rocsolid.monitoring.timeline import count_by_period
from rocsolid.segments.columns import metric_columns, size_columns, threshold_columns
from rocsolid.segments.grouping import with_context_of
from rocsolid.segments.tables import rows_at
from rocsolid.segments.wording import noun, requirement
from rocsolid.subject import Subject, general_methods

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rocsolid.display.findings import Findings
    from rocsolid.display.report.contents import Report


@dataclass(frozen=True, repr=False, eq=False)
class Monitor(Result):
    """One model's metric in each period, with an alert where it has got worse. Make one with `Evaluation.monitor`."""

    plot_kinds: ClassVar = ("timeline",)

    _summary: MonitorSummary
    subject: Subject

    @property
    def table(self) -> pl.DataFrame:
        """A table with a row for each period from the first to the last, empty ones included. `period` is its start.

        Beside the columns of `Breakdown.table` it has `alert`; `alert_window`, the number of latest periods that showed
        the drop; `is_reference`; `median_score`; `score_drift`, the population stability index; `scores_drifted`; and
        `n_unlabelled`, the rows that have a score and no label yet. Scores from 0 to 1 add `mean_probability`, `brier`
        and `log_loss`. A threshold adds `flagged_share`, `flagged_drifted` and the columns of `Breakdown.at`.
        """
        return self._summary.periods.clone()

    @property
    def alerts(self) -> pl.DataFrame:
        """The rows of the table that have an alert."""
        return rows_at(self._summary.periods, self._summary.periods["alert"].arg_true())

    @property
    def metric(self) -> str:
        """The name of the metric, which is also that of its column in `table`."""
        return self._summary.metric

    @property
    def reference(self) -> Estimate:
        """The value of the metric that each period is held to."""
        return self._summary.reference

    @property
    def variation(self) -> float | None:
        """The standard deviation of the metric between quiet periods, beyond the noise of their rows.

        It is None until there are two periods to compare.
        """
        return self._summary.variation

    @property
    def smallest_drop(self) -> float | None:
        """The least worsening that would alert if the next four periods showed it, or None if none would."""
        return self._summary.smallest_drop

    @property
    def is_alerting(self) -> bool:
        """Whether the newest period that could be tested has an alert."""
        return self._summary.is_alerting

    @property
    def is_drifting(self) -> bool:
        """Whether the scores or the share flagged have drifted in the newest period."""
        return self._summary.is_drifting

    @property
    def n_dropped(self) -> int:
        """The number of rows in no period's metric, because `missing="drop"` left them out for any missing value."""
        return self._summary.n_dropped

    def summary(self) -> MonitorSummary:
        """Returns the table and what it rests on, as one record."""
        return replace(self._summary, periods=self.table)

    def plot(
        self,
        kind: Literal["timeline"] = "timeline",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        metric: str | None = None,
    ) -> "Axes":
        """Draws the metric of each period with the alerts, or another column of the table, such as `"score_drift"`.

        The other arguments are those of `Evaluation.plot`.
        """
        from rocsolid.display import show

        options.one_of("kind", kind, self.plot_kinds)
        column = options.one_of("metric", self.metric if metric is None else metric, chart_titles(self._summary))
        return show.plot(timeline_chart(self._summary, column), ax, title)

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Writes the alerts and the periods as one HTML file."""
        from rocsolid.display import show
        from rocsolid.display.findings import Findings

        show.write(path, title, lambda: self.report_on(Findings(self._summary)))

    def report_on(self, findings: "Findings[MonitorSummary]") -> "Report":
        """Returns the contents of the report on what a command has found already."""
        from rocsolid.display.report.contents import Report, Section

        return Report(Section(findings.main), self.subject, general_methods([self.subject]))


def monitor(
    counted: Counted,
    time: Any,
    every: str,
    time_zone: str | None,
    reference: Any,
    threshold: float | None,
    metric: Metric,
    margin: float,
    asked: IntervalOptions,
) -> Monitor:
    """Counts an evaluation's rows again by period, and holds the later periods to the reference."""
    length, n_labelled = PeriodLength.of(every, time_zone), n_reference_periods(counted, reference)
    threshold = None if threshold is None else options.number("threshold", threshold)
    margin = checked_margin(margin, metric.sides[0])
    metric.measure_for(counted.ranking)  # Scores that do not suit the metric are refused before any row is read again.
    timeline, scored = count_by_period(counted, time, length)
    ranking = with_context_of(counted.ranking, timeline.ranking)
    timeline = timeline._replace(ranking=ranking)
    # Periods before the first label do not use up the reference.
    other, n_reference = (None, int(timeline.periods[0]) + n_labelled) if n_labelled else (reference.ranking, 0)
    held_to, later, alerts, windows, is_tested = _tested(timeline, metric, other, n_reference, margin, asked)
    # The periods to come are taken to be like the latest ones, and another evaluation is no period.
    latest = later if later.n_periods or other is not None else held_to.history

    of_metric = size_columns(ranking) | metric_columns(ranking, metric, asked)
    of_metric |= {"alert": windows > 0, "alert_window": windows}
    of_scores, with_scores = score_columns(timeline, scored, other, n_reference, threshold, asked.confidence_level)
    further = calibration_columns(ranking) | ({} if threshold is None else threshold_columns(ranking, threshold, asked))
    parts = (of_metric, timeline.periods), (of_scores, with_scores), (further, timeline.periods)
    n_without_time = int(counted.ranking.tally.rows.sum() - ranking.tally.rows.sum())
    summary = MonitorSummary(
        time=timeline.times.column.name,
        every=str(length),
        clock=timeline.times.clock,
        metric=metric.name,
        definition=metric,
        periods=with_every_period(parts, metric.name, timeline.starts, n_reference),
        reference=held_to.estimate,
        n_reference=min(n_reference, len(timeline.starts)),
        n_reference_used=held_to.history.n_periods * (other is None),
        n_tested=int(np.count_nonzero(is_tested)),
        n_alerts=int(np.count_nonzero(windows)),
        is_alerting=bool(windows[is_tested][-1:].any()),
        is_drifting=any(of_scores[mark][-1] for mark in ("scores_drifted", "flagged_drifted") if mark in of_scores),
        margin=margin,
        variation=alerts.variation if max(held_to.history.n_periods, later.n_periods) > 1 else None,
        smallest_drop=alerts.smallest_drop(latest, LASTING),
        smallest_sudden_drop=alerts.smallest_drop(latest, 1),
        threshold=threshold,
        n_dropped=counted.n_dropped + counted.n_censored + n_without_time,
        n_unlabelled=int(of_scores["n_unlabelled"].sum()),
        confidence_level=asked.confidence_level,
        stated_prevalence=counted.ranking.prevalence,
    )
    return Monitor(summary, Subject.of(counted))


class _Tested(NamedTuple):
    """The tests of a timeline. `windows` and `is_tested` have a value for each of its groups."""

    reference: Reference
    later: History
    alerts: Alerts
    windows: Ints
    is_tested: Flags


def _tested(
    timeline: Timeline, metric: Metric, other: Ranking | None, n_reference: int, margin: float, asked: IntervalOptions
) -> _Tested:
    """Tests each group that comes after the reference.

    An infinite value cannot enter a mean. If it is infinitely bad it is an alert by itself, and else it is passed over.
    """
    ranking, fit, is_early = timeline.ranking, metric.fit(timeline.ranking), timeline.periods < n_reference
    is_defined = metric.is_defined(ranking.tally, fit.value)
    is_usable = is_defined & np.isfinite(fit.value)
    is_worst = is_defined & np.isin(fit.value, [-side.sign * np.inf for side in metric.sides])
    early, later = History.of(ranking, metric, fit, is_usable & is_early, is_usable & ~is_early)
    if other is not None:
        held_to = Reference.of_evaluation(other, metric, asked)
    elif (is_worst if early.n_periods else is_defined)[is_early].any():
        raise infinite_reference(metric)
    elif not early.n_periods:
        first = int(timeline.periods[0])
        raise _empty_reference(metric, timeline.periods[is_usable] - first, n_reference - first)
    else:
        held_to = Reference.of_periods(early, asked.confidence_level)
    alerts, windows = Alerts.of(held_to.history, later, margin, asked.confidence_level), is_worst.astype(np.int64)
    windows[is_usable & ~is_early] = alerts.windows
    return _Tested(held_to, later, alerts, windows, is_worst | (is_usable & ~is_early))


def _empty_reference(metric: Metric, usable: Ints, n_reference: int) -> InputError:
    """Returns the error for a reference that ends before the first of the `usable` periods."""
    fix = f"a longer {option('every')}"
    if len(usable):
        fix += f", or at least {option('reference', int(usable[0]) + 1)}"
    return InputError(
        f"No period within {option('reference', n_reference)} has {requirement(metric)}, so there is no {noun(metric)} "
        f"to hold the others to. Pass {fix}."
    )
