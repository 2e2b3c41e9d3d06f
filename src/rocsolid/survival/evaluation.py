"""`evaluate_survival`, and the methods of one model's evaluation on times to an event."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.display import show
from rocsolid.display.chart_data import ByHorizon
from rocsolid.display.findings import Findings
from rocsolid.display.report.contents import Report, Section
from rocsolid.display.result import Result
from rocsolid.engines.job import Job
from rocsolid.evaluation import Evaluation
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inference.result import Estimate, as_frame
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction
from rocsolid.measures.metric import Metric
from rocsolid.measures.names import metric_named
from rocsolid.survival import horizon as horizons
from rocsolid.survival.concordance import Concordance, Weighting
from rocsolid.survival.reading import Followed, read_followed
from rocsolid.survival.result import Cohort, SurvivalSummary

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

_BY_HORIZON = (
    "The AUC for having the event by each horizon weights observations by the inverse probability of not being "
    "censored, and has pointwise intervals."
)


def evaluate_survival(
    time: Any,
    event: Any,
    scores: Any,
    *,
    data: Any = None,
    positive: Any = 1,
    censored: Any = 0,
    direction: Direction = "higher",
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    amount: Any = None,
    missing: Missing = "raise",
    ignore: Any = None,
) -> "SurvivalEvaluation":
    """Evaluates a model of the time to an event, on rows of which some are still waiting.

    Args:
        time: How long each row was followed, as a number in any unit, or with `data` a column's name.
        event: How each row's follow-up ended. Any value but `positive` and `censored` is a competing event.
        scores: The model's score for each row.
        data: A pandas, Polars or Arrow table, or a dict of columns.
        positive: The value of `event` for the event that the model predicts.
        censored: The value of `event` for a row that was still waiting, or None if there is no such row.
        direction: Whether `"higher"` or `"lower"` scores mean sooner. A predicted time needs `"lower"`.
        weight: Each row's sampling or importance weight.
        count: The number of identical rows that each row stands for.
        cluster: Rows that share a value are not independent.
        amount: What each row is worth, for `amount_recall` at a horizon.
        missing: `"raise"` refuses missing values, and `"drop"` leaves their rows out.
        ignore: A value of `event`, or a list of them, whose rows are left out and counted.

    Raises:
        InputError: The input cannot be evaluated. The message names the cause and the fix.
    """
    job = Job(event, scores, data, positive, direction, weight, count, cluster, missing, amount=amount, ignore=ignore)
    return SurvivalEvaluation(*read_followed(time, job, censored, [column_of(scores, "scores", data)], [direction]))


@dataclass(frozen=True, repr=False, eq=False)
class SurvivalEvaluation(Result):
    """How one model orders times to an event. Make one with `evaluate_survival`, and print it."""

    followed: Followed

    @property
    def subject(self) -> Cohort:
        """The rows that were followed."""
        return Cohort.of(self.followed)

    @property
    def table(self) -> "pl.DataFrame":
        """A row for Harrell's C: its `metric`, `value`, `low`, `high` and `standard_error`."""
        return as_frame({"concordance": self.concordance()})

    def summary(self, **keywords: Any) -> SurvivalSummary:
        """Returns the record that `print` and `to_dict` show. It takes the keywords of `concordance`."""
        direction = self.followed.counted.ranking.tally.order.direction
        return SurvivalSummary(**vars(self.subject), direction=direction, concordance=self.concordance(**keywords))

    def concordance(
        self,
        weighting: Weighting = "harrell",
        horizon: float | None = None,
        *,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Estimate:
        """The chance that of two rows, the one that has the event first has the higher score. Ties count half.

        Only events up to and including the `horizon` count. `"uno"` weights the pairs so that the figure does not
        depend on how much censoring there is.
        """
        kind, asked = Concordance(weighting, horizon), IntervalOptions(confidence_level, method, n_resamples, rng)
        return kind.estimate(self.followed, kind.fit(self.followed), asked)

    def at_horizon(self, horizon: float) -> Evaluation:
        """Evaluates the scores for having the event by a time, with weights that make up for the censored rows."""
        return Evaluation(next(horizons.at_horizon([self.followed], horizon)))

    def by_horizon(
        self,
        horizon: Sequence[float] | None = None,
        *,
        metric: "str | Metric" = "roc_auc",
        confidence_level: float = 0.95,
    ) -> "pl.DataFrame":
        """A metric at each of some horizons: `horizon`, `value`, `low`, `high` and `standard_error`.

        By default the horizons are those by which 10%, 15% and so on to 90% of the events have come.
        """
        import polars as pl

        times = horizons.usual_horizons(self.followed.follow_up) if horizon is None else np.ravel(horizon).tolist()
        found = (self.at_horizon(time).estimate(metric, confidence_level=confidence_level) for time in times)
        table = as_frame({str(at): own for at, own in enumerate(found)})
        return table.with_columns(metric=pl.Series(times, dtype=pl.Float64)).rename({"metric": "horizon"})

    def plot(
        self,
        horizon: Sequence[float] | None = None,
        *,
        metric: "str | Metric" = "roc_auc",
        confidence_level: float = 0.95,
        ax: "Axes | None" = None,
        title: str | None = None,
    ) -> "Axes":
        """Draws `by_horizon`: the AUC, or another metric, against the horizon."""
        return show.plot(self._chart(horizon, metric, confidence_level), ax, title)

    def _chart(self, horizon: Sequence[float] | None, metric: "str | Metric", level: float) -> ByHorizon:
        table = self.by_horizon(horizon, metric=metric, confidence_level=level).sort("horizon")
        times, value, low, high, _ = table.to_numpy().T
        return ByHorizon(metric_named(metric).title, self.followed.time, times, value, low, high, level)

    def report(self, path: str | os.PathLike[str], title: str | None = None, **keywords: Any) -> None:
        """Writes the concordance, whose keywords it takes, and the AUC against the horizon as one HTML file."""
        show.write(path, title, lambda: self.report_on(Findings(self.summary(**keywords))))

    def report_on(self, findings: Findings[SurvivalSummary]) -> Report:
        """Returns the contents of the report on what a command has found already."""
        chart = self._chart(None, "roc_auc", findings.main.concordance.confidence_level)
        methods = [*self.subject.general_methods(), _BY_HORIZON]
        return Report(Section(findings.main), self.subject, methods, score_charts=[chart])
