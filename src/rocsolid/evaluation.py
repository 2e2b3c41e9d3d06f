"""`evaluate`, and the methods of one model's evaluation."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import EllipsisType
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from rocsolid import engines
from rocsolid.arrays import Floats
from rocsolid.display.result import Result
from rocsolid.engines.job import Counted, Job
from rocsolid.inference.estimates import abridged, estimate
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inference.result import Estimate, Significance, with_remarks
from rocsolid.inputs import options
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction
from rocsolid.measures.metric import Metric
from rocsolid.measures.names import metric_named, metrics_named
from rocsolid.measures.partial_auc import Range
from rocsolid.runtime.caching import cached_property
from rocsolid.subject import Subject

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocsolid.calibration.result import Calibration
    from rocsolid.display.findings import Findings
    from rocsolid.display.report.contents import Report
    from rocsolid.monitoring.monitor import Monitor
    from rocsolid.overview.pairs import Pairs
    from rocsolid.overview.summary import Summary
    from rocsolid.segments.bins import Bins
    from rocsolid.segments.breakdown import Breakdown
    from rocsolid.segments.weak import WeakSegments
    from rocsolid.thresholds.result import BestPoint, OperatingPoint


def evaluate(
    labels: Any,
    scores: Any,
    *,
    data: Any = None,
    positive: Any = None,
    direction: Direction = "higher",
    predicted: Any = None,
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    amount: Any = None,
    prevalence: float | None = None,
    missing: Missing = "raise",
    ignore: Any = None,
    max_memory: int | str | None = None,
) -> "Evaluation":
    """Counts how a model ranks some rows, once. Every figure is then a method of the result.

    Args:
        labels: The true class of each row: a list, array, column or tensor, or with `data` a column's name.
        scores: The model's score for each row. Labels and scores of one shape with three or more axes are pixel
            maps, whose first axis is the cluster.
        data: A pandas, Polars or Arrow table, a dict of columns, a Polars LazyFrame, a Dask or Spark DataFrame, or
            any Arrow stream, such as a DuckDB relation.
        positive: The label of the positive class. It is implied only for 0/1, -1/1, booleans, true/false, yes/no
            and positive/negative.
        direction: Whether `"higher"` or `"lower"` scores mean positive. It is never inferred.
        predicted: The predicted class of each row, where the score is the confidence in it. The positive's
            probability is then the score, or 1 less it. `False` says that the scores are no such confidence.
        weight: Each row's sampling or importance weight. A row of weight 0 is as if absent.
        count: The number of identical rows that each row stands for.
        cluster: Rows that share a value, such as a patient or a card, are not independent. It changes only intervals.
        amount: What each row is worth, such as money. It adds the rate `amount_recall`, and changes nothing else.
        prevalence: The share of positives in the population, where the sample's differs.
        missing: `"raise"` refuses missing values, and `"drop"` leaves their rows out.
        ignore: A label, or a list of them, whose rows are left out and counted in `n_dropped`.
        max_memory: For a LazyFrame or a stream, the memory to stay within, in bytes or as text such as `"1GB"`.

    Raises:
        InputError: The input cannot be evaluated. The message names the cause and the fix.
    """
    stated = None if prevalence is None else options.share("prevalence", prevalence)
    job = Job(labels, scores, data, positive, direction, weight, count, cluster, missing, max_memory, predicted, ignore)
    return Evaluation(engines.count(replace(job, amount=amount)), stated)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Evaluation(Result):
    """How one model ranks one sample. Make one with `evaluate`, and print it for the main figures.

    Whatever gives an `Estimate` takes a `confidence_level` and a `method`: `"auto"` for an interval that holds in
    small samples too, `"delong"` for the textbook Wald interval, or `"bootstrap"` with `n_resamples` and `rng`.
    """

    plot_kinds: ClassVar = ("roc", "pr", "det", "gains", "scores", "thresholds", "reliability", "decision")

    counted: Counted

    def __init__(self, counted: Counted, prevalence: float | None = None) -> None:
        ranking = replace(counted.ranking, prevalence=prevalence, narrow_type=counted.naming.narrow_type)
        vars(self)["counted"] = replace(counted, ranking=ranking)

    @property
    def n_dropped(self) -> int:
        """The rows left out for a missing value or an ignored label."""
        return self.counted.n_dropped

    @property
    def n_positive(self) -> int:
        """The positive rows, with `count` expanded and those of weight 0 left out."""
        return self.counted.n_positive

    @property
    def n_negative(self) -> int:
        """The negative rows, likewise."""
        return self.counted.n_negative

    @property
    def prevalence(self) -> float:
        """The stated prevalence or, with none, the positives' share of the weight."""
        return self.counted.prevalence

    @property
    def positive(self) -> Any:
        """The label of the positive class."""
        return self.counted.naming.classes.positive

    @property
    def direction(self) -> Direction:
        """Whether higher or lower scores mean positive."""
        return self.counted.ranking.tally.order.direction

    @cached_property
    def subject(self) -> Subject:
        """What was evaluated."""
        return Subject.of(self.counted)

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each of the main figures: its `metric`, `value`, `low`, `high` and `standard_error`."""
        return self.summary().table

    def summary(
        self,
        *,
        metric: str | Sequence[str] | None = None,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> "Summary":
        """The main figures as one record, which `print` and `to_dict` show. `metric` names one or more to add."""
        from rocsolid.overview.summary import summarize

        return summarize(
            self.counted, metrics_named(metric), IntervalOptions(confidence_level, method, n_resamples, rng)
        )

    def estimate(
        self,
        metric: "str | Metric" = "roc_auc",
        *,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Estimate:
        """Any metric with its interval, by its name, such as `"eer"`, `"brier"` or `"recall@max_fpr=1%"`."""
        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        named = metric_named(metric)
        found = estimate(abridged(self.counted.ranking, named, asked), named, asked)
        return with_remarks(found, self.counted.range_remarks)

    def roc_auc(
        self, *, confidence_level: float = 0.95, method: Method = "auto", n_resamples: int = 2000, rng: Seed = None
    ) -> Estimate:
        """The area under the ROC curve: the chance that a positive outranks a negative, with ties counting half."""
        return self.estimate(
            "roc_auc", confidence_level=confidence_level, method=method, n_resamples=n_resamples, rng=rng
        )

    def average_precision(
        self, *, confidence_level: float = 0.95, method: Method = "auto", n_resamples: int = 2000, rng: Seed = None
    ) -> Estimate:
        """The area under the precision-recall curve as a sum of steps, at the stated prevalence if there is one."""
        return self.estimate(
            "average_precision", confidence_level=confidence_level, method=method, n_resamples=n_resamples, rng=rng
        )

    def partial_auc(
        self,
        *,
        fpr: tuple[float, float] | None = None,
        tpr: tuple[float, float] | None = None,
        standardize: bool = False,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Estimate:
        """The area of recall over a range of `fpr`, or of specificity over a range of `tpr`.

        `standardize` gives McClish's index, which is 0.5 by chance and 1 at best whatever the range.
        """
        from rocsolid.overview.areas import partial_area

        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        found = partial_area(self.counted.ranking, Range.of(fpr, tpr), standardize, asked)
        return with_remarks(found, self.counted.range_remarks)

    def gini(
        self, *, confidence_level: float = 0.95, method: Method = "auto", n_resamples: int = 2000, rng: Seed = None
    ) -> Estimate:
        """Twice the AUC less 1: the accuracy ratio, or Somers' D."""
        return self.estimate("gini", confidence_level=confidence_level, method=method, n_resamples=n_resamples, rng=rng)

    def ks(
        self, *, confidence_level: float = 0.95, method: Method = "auto", n_resamples: int = 2000, rng: Seed = None
    ) -> Estimate:
        """The largest `tpr - fpr` of any threshold."""
        return self.estimate("ks", confidence_level=confidence_level, method=method, n_resamples=n_resamples, rng=rng)

    def eer(
        self, *, confidence_level: float = 0.95, method: Method = "auto", n_resamples: int = 2000, rng: Seed = None
    ) -> Estimate:
        """The equal error rate: where the ROC curve crosses `fpr = fnr`."""
        return self.estimate("eer", confidence_level=confidence_level, method=method, n_resamples=n_resamples, rng=rng)

    def pairs(self) -> "Pairs":
        """The pairs behind the AUC: exact integers, or with `weight` the sums of the products of weights."""
        from rocsolid.overview.pairs import pairs

        return pairs(self.counted.ranking)

    def mann_whitney(self) -> Significance:
        """The two-sided Mann-Whitney test of whether the classes score alike, as SciPy's `mannwhitneyu` gives it."""
        from rocsolid.overview.rank_test import mann_whitney

        return mann_whitney(self.counted.ranking)

    def sweep(self) -> "pl.DataFrame":
        """Every threshold: a row for flagging nothing, then one for each distinct score. Any curve is two columns.

        The columns are `threshold`, `tp`, `fp`, `fn`, `tn`, `tpr`, `fpr`, `fnr` and `precision`.
        """
        return self._sweep.clone()

    @cached_property
    def _sweep(self) -> "pl.DataFrame":
        from rocsolid.thresholds.sweep import sweep

        return sweep(self.counted.ranking)

    def influence(self) -> Floats:
        """Each row's pull on the AUC, in the input's order and shape. It sums to 0, and is 0 for rows not used.

        The most negative rows cost the most AUC, and often have wrong labels.
        """
        from rocsolid.overview.areas import influence

        return influence(self.counted.ranking)

    def roc_band(self, *, simultaneous: bool = False, confidence_level: float = 0.95) -> "pl.DataFrame":
        """The ROC curve with a band: `fpr`, `tpr`, `low` and `high`.

        It holds at each FPR on its own or, if `simultaneous`, at all of them at once.
        """
        from rocsolid.curves.band import roc_band

        return roc_band(self.counted.ranking, simultaneous, IntervalOptions(confidence_level))

    def at(
        self,
        *,
        threshold: float | EllipsisType | None = ...,
        max_fpr: float | None = None,
        min_specificity: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        top: float | str | None = None,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> "OperatingPoint":
        """The counts and rates at a threshold, or at the best one within a constraint. Give exactly one.

        Within `max_fpr`, `min_specificity` or `min_precision`, the best has the most recall and then the fewest false
        positives. For `min_recall` it is the strictest, and `top` flags as many rows as fit. No tie is ever split, and
        `threshold=None` flags nothing.
        """
        from rocsolid.thresholds.at import at

        return at(
            self.counted.ranking,
            IntervalOptions(confidence_level, method, n_resamples, rng),
            threshold,
            max_fpr=max_fpr,
            min_specificity=min_specificity,
            min_precision=min_precision,
            min_recall=min_recall,
            top=top,
        )

    def best(
        self,
        criterion: Literal["youden", "f1", "f_beta", "mcc", "closest", "cost"] = "youden",
        *,
        beta: float | None = None,
        fp_cost: Any = None,
        fn_cost: Any = None,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> "BestPoint":
        """The threshold with the most `tpr - fpr`, the best F1, F-beta or MCC, or the least cost of the errors.

        `"closest"` is the nearest to the top left corner of the ROC plot. Each cost is a number, or a column with one
        for each row.

        Its rates flatter it, since it was chosen on these rows. `on_new_data` has them corrected for that.
        """
        from rocsolid.thresholds.best import best

        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        return best(self.counted, criterion, asked, beta=beta, fp_cost=fp_cost, fn_cost=fn_cost)

    def calibration(
        self, *, confidence_level: float = 0.95, method: Method = "auto", n_resamples: int = 2000, rng: Seed = None
    ) -> "Calibration":
        """Whether the scores are right as probabilities, which ranking does not tell. They must lie from 0 to 1."""
        from rocsolid.calibration.estimates import calibration

        return calibration(self.counted.ranking, IntervalOptions(confidence_level, method, n_resamples, rng))

    def decision_curve(
        self, thresholds: Sequence[float] | None = None, *, confidence_level: float = 0.95
    ) -> "pl.DataFrame":
        """The net benefit of acting from each of some probabilities on, which by default are 1% to 99%.

        The columns are `threshold`, `net_benefit` with its `low` and `high`, and `treat_all`.
        """
        from rocsolid.decisions.curve import decision_curve

        return decision_curve(self.counted, thresholds, confidence_level).table

    def gains(self, bins: int = 10) -> "pl.DataFrame":
        """The rows in bins of equal weight, first flagged first. With no more distinct scores, each is a bin.

        The columns are the `least` and the `most` score, `n_positive`, `n_negative`, `positive_rate`, `mean_score`,
        `lift`, the running `recall` and, where the rows have amounts, the running `amount_recall`.
        """
        from rocsolid.gains import gains

        return gains(self.counted, bins).table

    def by(
        self,
        segment: Any,
        *,
        metric: "str | Metric" = "roc_auc",
        bins: "Bins | None" = None,
        confidence_level: float = 0.95,
    ) -> "Breakdown[Evaluation]":
        """Gives a metric within each segment, and its mean over the segments.

        `segment` has a value for each input row, or names a column of `data`. A list of names, or a dict or table of
        columns, gives a segment for each combination. `bins` cuts numbers and times into so many bins of equally many
        rows, or at a list of edges. A dict of those cuts only the columns that it names.
        """
        from rocsolid.segments.breakdown import break_down

        asked = IntervalOptions(confidence_level)
        return break_down(self.counted, segment, bins, metric_named(metric), asked, Evaluation)

    def weak_segments(
        self, columns: Any, *, metric: "str | Metric" = "roc_auc", confidence_level: float = 0.95
    ) -> "WeakSegments":
        """Searches some columns, singly and in pairs, for segments in which the model does worse than elsewhere.

        `columns` is given as for `by`, and numbers and times are searched by ranges. Where no segment is weak, the
        chance that any is reported is at most `1 - confidence_level`.
        """
        from rocsolid.segments.search import weak_segments

        return weak_segments(self.counted, columns, metric_named(metric), IntervalOptions(confidence_level))

    def monitor(
        self,
        time: Any,
        *,
        metric: "str | Metric" = "roc_auc",
        every: str = "1w",
        time_zone: str | None = None,
        reference: "int | Evaluation" = 4,
        margin: float = 0.0,
        threshold: float | None = None,
        confidence_level: float = 0.95,
    ) -> "Monitor":
        """Gives a metric in each period, with an alert where it has got worse beyond its ordinary variation.

        Args:
            time: A date or time for each input row, or the name of such a column of `data`.
            metric: The name of the metric that raises the alerts, as `estimate` takes it.
            every: The length of a period, such as `"1d"`, `"1w"` or `"1mo"`.
            time_zone: Whose midnight starts a day, such as `"Europe/Paris"`. By default, that of the column's named
                zone, or of UTC for times that have only an offset.
            reference: What to compare with: this many first periods, or another evaluation.
            margin: Alerts only on a worsening of more than this, in the metric's own units.
            threshold: Adds the outcomes of flagging at this threshold, and marks drift in the share flagged.
            confidence_level: The level of the intervals, and of the tests over the whole run.
        """
        from rocsolid.monitoring.monitor import monitor

        held_to = reference.counted if isinstance(reference, Evaluation) else reference
        asked = IntervalOptions(confidence_level)
        return monitor(self.counted, time, every, time_zone, held_to, threshold, metric_named(metric), margin, asked)

    def plot(
        self,
        kind: Literal["roc", "pr", "det", "gains", "scores", "thresholds", "reliability", "decision"] = "roc",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        name: str | None = None,
        band: bool = True,
        log_fpr: bool = False,
        point: "OperatingPoint | None" = None,
        thresholds: Sequence[float] | None = None,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> "Axes":
        """Draws a chart, and gives its Matplotlib axes.

        Args:
            kind: The ROC, precision-recall, DET or gains curve; the scores of each class; the rates at each threshold;
                the reliability of probabilities; or their decision curve.
            ax: The axes to draw on, beside any curves already there. By default, those of a new pyplot figure.
            title: The title of the chart.
            name: The name of the curve in the legend. By default, it is that of the score column.
            band: Whether the ROC curve has its pointwise band.
            log_fpr: Gives the ROC curve a logarithmic axis of false positive rates.
            point: A result of `at` or `best` to mark.
            thresholds: The probabilities of a decision curve.
            confidence_level: The level of the band, and of the interval in the legend.
            method: The method of the interval in the legend.
            n_resamples: The number of replicates of a bootstrap.
            rng: The seed of a bootstrap.
        """
        from rocsolid.display import show
        from rocsolid.overview.plots import chart

        show.checked_kind(kind, self.plot_kinds, log_fpr)
        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        return show.plot(chart(self.counted, kind, name, band, log_fpr, point, thresholds, asked), ax, title)

    def report(
        self,
        path: str | os.PathLike[str],
        title: str | None = None,
        *,
        metric: str | Sequence[str] | None = None,
        point: "OperatingPoint | None" = None,
        breakdown: "Breakdown[Evaluation] | None" = None,
        weak_segments: "WeakSegments | None" = None,
        monitor: "Monitor | None" = None,
        gains: int | None = None,
        decision_curve: bool | Sequence[float] = False,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> None:
        """Writes one HTML file that opens offline: the finding, the figures, a threshold slider and the methods.

        Args:
            path: The file to write.
            title: The title of the page.
            metric: One or more metrics to show beside the main figures.
            point: A result of `at` or `best`. The slider starts there, and its rates get a section with intervals.
            breakdown: A result of `by`, for a section on the segments.
            weak_segments: A result of `weak_segments`, for a section on them.
            monitor: A result of `monitor`, for a section on the periods.
            gains: The number of bins of a gains table.
            decision_curve: Whether to add a decision curve, or its thresholds.
            confidence_level: The level of the evaluation's own intervals.
            method: The method of those intervals.
            n_resamples: The number of replicates of a bootstrap.
            rng: The seed of a bootstrap.
        """
        from rocsolid.display import show
        from rocsolid.overview.report import report

        metrics, asked = metrics_named(metric), IntervalOptions(confidence_level, method, n_resamples, rng)
        show.write(
            path,
            title,
            lambda: report(
                self.counted, metrics, point, breakdown, weak_segments, monitor, gains, decision_curve, asked
            ),
        )

    def report_on(self, findings: "Findings[Summary]") -> "Report":
        """The contents of the report on what a command has found already."""
        from rocsolid.overview.report import report_on

        return report_on(self.counted, findings)

    def explain(self, path: str | os.PathLike[str]) -> None:
        """Writes one HTML file that shows on these rows why the AUC is the share of pairs ranked rightly.

        Up to 60 rows are shown whole. Of more it shows a sample, always the same one, beside the full figures.
        """
        from rocsolid.overview.lesson import explain

        explain(self.counted, path)
