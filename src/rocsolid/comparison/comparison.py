"""`compare` and `compare_independent`, and the methods of a comparison of models."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from rocsolid.comparison.model_set import ModelSet
from rocsolid.comparison.result import ComparisonSummary, Models
from rocsolid.differences.result import Compared, model_forest
from rocsolid.display.result import Result
from rocsolid.engines import count_elsewhere
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.memory import count_together
from rocsolid.errors import InputError
from rocsolid.evaluation import Evaluation
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inputs import models, options
from rocsolid.inputs.frames import lazy_library
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.metric import Metric
from rocsolid.measures.names import metric_named, metric_with_options
from rocsolid.measures.partial_auc import Range, partial_auc
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rules import rule_of
from rocsolid.runtime.caching import cached_property

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocsolid.comparison.at_thresholds import ComparedPoints
    from rocsolid.comparison.markers import MarkerTable
    from rocsolid.comparison.within_segments import SegmentComparison
    from rocsolid.decisions.result import DecisionCurve
    from rocsolid.display.findings import Findings
    from rocsolid.display.report.contents import Report


def compare(
    labels: Any,
    scores: Any,
    *,
    baseline: Any = None,
    data: Any = None,
    positive: Any = None,
    direction: Direction | Mapping[Any, Direction] = "higher",
    predicted: Mapping[Any, Any] | Literal[False] | None = None,
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    amount: Any = None,
    prevalence: float | None = None,
    missing: Missing = "raise",
    ignore: Any = None,
    max_memory: int | str | None = None,
) -> "Comparison":
    """Counts how several models rank the same rows. Each method of the result tests them against the baseline.

    Args:
        labels: The true class of each row, or with `data` a column's name.
        scores: A dict of each model's scores, a table with a column a model, or with `data` a list of names.
        baseline: The name of the model that the others are compared with. By default, the first.
        data: A table or a stream, in memory or not, as for `evaluate`.
        positive: The label of the positive class, as for `evaluate`.
        direction: Whether `"higher"` or `"lower"` scores mean positive: for all models, or as a dict by model.
        predicted: A dict of the predicted classes of each model whose score is the confidence in them, as for
            `evaluate`. `False` says of one model, or of all, that scores from 0.5 to 1 are no such confidence.
        weight: Each row's sampling or importance weight.
        count: The number of identical rows that each row stands for.
        cluster: Rows that share a value are not independent.
        amount: What each row is worth, for the rate `amount_recall`.
        prevalence: The share of positives in the population, where the sample's differs.
        missing: `"raise"` refuses missing values, and `"drop"` leaves their rows out for all models.
        ignore: A label, or a list of them, whose rows are left out and counted in `n_dropped`.
        max_memory: For a LazyFrame or an Arrow stream, the memory to stay within, as for `evaluate`.

    Raises:
        InputError: The input cannot be evaluated. The message names the cause and the fix.
    """
    stated = None if prevalence is None else options.share("prevalence", prevalence)
    is_elsewhere = lazy_library(data) is not None
    columns = models.columns_named(scores, data) if is_elsewhere else models.read_models(scores, data)
    names = models.baseline_first(list(columns), baseline)
    shared = Job(
        labels,
        scores,
        data,
        positive,
        weight=weight,
        count=count,
        cluster=cluster,
        amount=amount,
        missing=missing,
        ignore=ignore,
        max_memory=max_memory,
    )
    own_settings = zip(models.directions_of(names, direction), models.predicted_of(names, predicted), strict=True)
    jobs = [replace(shared, direction=way, predicted=classes) for way, classes in own_settings]
    counted: Iterable[Counted]
    if is_elsewhere:
        counted = count_elsewhere([replace(job, scores=columns[name]) for name, job in zip(names, jobs, strict=True)])
    else:
        counted = count_together(jobs, [columns[name] for name in names])
    return Comparison({name: Evaluation(own, stated) for name, own in zip(names, counted, strict=True)}, paired=True)


def compare_independent(evaluations: Mapping[Any, Evaluation], *, baseline: Any = None) -> "Comparison":
    """Compares evaluations of samples that share no rows or clusters, such as two sites or two years.

    Args:
        evaluations: Each sample's result of `evaluate`, by name.
        baseline: The name of the one that the others are compared with. By default, the first.
    """
    if not isinstance(evaluations, Mapping) or not all(isinstance(own, Evaluation) for own in evaluations.values()):
        raise InputError(
            'Expected a dict of evaluations. Pass one such as {"site A": evaluate(...), "site B": evaluate(...)}, or '
            "use compare for models that scored the same rows."
        )
    models.check_names(list(evaluations))
    names = models.baseline_first(list(evaluations), baseline)
    return Comparison({name: evaluations[name] for name in names}, paired=False)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Several models and a baseline among them. Make one with `compare` or `compare_independent`, and print it.

    `comparison[name]` is one model's `Evaluation`. A comparison on a metric takes a `margin`, which is the loss in that
    metric that is still "not worse". It also takes a `method`: `"auto"` for a test that holds in small samples too,
    `"delong"` for the textbook normal one, or `"bootstrap"` with `n_resamples` and `rng`.
    """

    plot_kinds: ClassVar = ("roc", "pr", "det", "gains", "forest", "decision")

    _evaluations: Mapping[Any, Evaluation]
    paired: bool
    """Whether the models scored the same rows."""

    @property
    def names(self) -> list[Any]:
        """The names of the models, with the baseline first."""
        return list(self._evaluations)

    @property
    def baseline(self) -> Any:
        """The name of the model that the others are compared with."""
        return self.names[0]

    def __getitem__(self, name: Any) -> Evaluation:
        models.require_model(name, self.names, "")
        return self._evaluations[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._evaluations)

    def __len__(self) -> int:
        return len(self._evaluations)

    @cached_property
    def _models(self) -> ModelSet:
        return ModelSet({name: own.counted for name, own in self._evaluations.items()}, self.paired)

    @property
    def subject(self) -> Models:
        """The record of which models were compared, and on which rows."""
        return self._models.subject

    @property
    def table(self) -> "pl.DataFrame":
        """The table of `roc_auc()`, which has a row for each model."""
        return self.roc_auc().table

    def summary(self, **keywords: Any) -> ComparisonSummary:
        """Returns the record that `print` and `to_dict` show, on both areas. It takes the keywords of `roc_auc`."""
        return ComparisonSummary(
            **vars(self.subject),
            gaps=dict(self._models.counted[self.baseline].dropped_by) if self.paired else {},
            roc_auc=self.roc_auc(**keywords),
            average_precision=self.average_precision(**keywords),
        )

    def estimate(
        self,
        metric: "str | Metric" = "roc_auc",
        *,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """Compares the models on any metric by its name, such as `"eer"`, `"brier"` or `"fpr@min_recall=95%"`.

        A difference is the candidate less the baseline, and its verdict follows the metric's better direction.
        """
        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        return self._models.compare_on(metric_named(metric), margin, asked)

    def roc_auc(
        self,
        *,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """Compares the models on the area under the ROC curve."""
        return self._models.compare_on(ROC_AUC, margin, IntervalOptions(confidence_level, method, n_resamples, rng))

    def average_precision(
        self,
        *,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """Compares the models on average precision, at the stated prevalence if there is one."""
        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        return self._models.compare_on(AVERAGE_PRECISION, margin, asked)

    def partial_auc(
        self,
        *,
        fpr: tuple[float, float] | None = None,
        tpr: tuple[float, float] | None = None,
        standardize: bool = False,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """Compares the models on the area over a range of `fpr` or `tpr`, plain or as McClish's index."""
        metric = partial_auc(Range.of(fpr, tpr), standardize)
        return self._models.compare_on(metric, margin, IntervalOptions(confidence_level, method, n_resamples, rng))

    def recall(
        self,
        *,
        max_fpr: float,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """Compares the models on their recall within an FPR. Each has its own threshold, whose noise is allowed for."""
        metric = rate_at("recall", rule_of("max_fpr", max_fpr))
        return self._models.compare_on(metric, margin, IntervalOptions(confidence_level, method, n_resamples, rng))

    def at(
        self,
        *,
        threshold: float | Mapping[Any, float | None],
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> "ComparedPoints":
        """Compares the models' recall and specificity at one threshold, or at each one's own in a dict by model."""
        from rocsolid.comparison.at_thresholds import compare_points

        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        return compare_points(self._models, threshold, margin, asked)

    def decision_curve(
        self, thresholds: Sequence[float] | None = None, *, confidence_level: float = 0.95
    ) -> "pl.DataFrame":
        """Tabulates each `model` as `Evaluation.decision_curve` does, with its difference from the baseline.

        The further columns are `difference`, `difference_low` and `difference_high`, which are null for the baseline.
        """
        return self.decisions(thresholds, confidence_level).table

    def decisions(self, thresholds: Any, confidence_level: float) -> "DecisionCurve":
        """Returns the decision curves as the record that a command prints."""
        from rocsolid.comparison.at_thresholds import decision_curves

        return decision_curves(self._models, thresholds, confidence_level)

    def by(
        self,
        segment: Any,
        *,
        metric: "str | Metric" = "roc_auc",
        max_fpr: float | None = None,
        standardize: bool = False,
        confidence_level: float = 0.95,
    ) -> "SegmentComparison":
        """Compares the models within each segment and on average. For cross-validated ones, use `leaderboard`.

        `segment` is as for `Evaluation.by`, and `metric` is as for `estimate`. The names `"recall"` and
        `"partial_auc"` take their limit from `max_fpr`, and the latter also takes `standardize`.
        """
        from rocsolid.comparison.within_segments import compare_within

        if not self.paired:
            raise InputError(
                "Only models that scored the same rows can be compared within segments. Use by() on each evaluation, "
                "or evaluate one segment of each sample and compare those."
            )
        return compare_within(
            self._models, segment, metric_with_options(metric, max_fpr, standardize), IntervalOptions(confidence_level)
        )

    def plot(
        self,
        kind: Literal["roc", "pr", "det", "gains", "forest", "decision"] = "roc",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        metric: "str | Metric" = "roc_auc",
        margin: float = 0.0,
        log_fpr: bool = False,
        thresholds: Sequence[float] | None = None,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> "Axes":
        """Draws the models' curves or, as a `"forest"`, their differences from the baseline.

        `metric` and `margin` are those of the forest. The other arguments are as for `estimate` and `Evaluation.plot`.
        """
        from rocsolid.comparison.report import sources_of
        from rocsolid.curves.charts import curves
        from rocsolid.display import show

        checked, chosen = show.checked_kind(kind, self.plot_kinds, log_fpr), metric_named(metric)
        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        if kind == "forest":
            return show.plot(model_forest(self._models.compare_on(chosen, margin, asked)), ax, title)
        if kind == "decision":
            return show.plot(self.decisions(thresholds, confidence_level).chart(), ax, title)
        sources, note = sources_of(self._models, asked)
        return show.plot(curves(checked, sources, confidence_level, note, log_fpr=log_fpr), ax, title)

    def report(
        self,
        path: str | os.PathLike[str],
        title: str | None = None,
        *,
        metric: "str | Metric | None" = None,
        breakdown: "SegmentComparison | None" = None,
        markers: "MarkerTable | None" = None,
        point: "ComparedPoints | None" = None,
        decision_curve: bool | Sequence[float] = False,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> None:
        """Writes the verdicts and the curves as one HTML file.

        The verdicts are on `metric` or, with none, on the ROC AUC and on average precision. `breakdown`, which is a
        result of `by`, adds the segments; `markers` a result of `marker_table`; `point` one of `at`; and
        `decision_curve` those curves, if it is true or their thresholds. The other arguments are as for `estimate`.
        """
        from rocsolid.comparison.report import further_parts
        from rocsolid.display import show

        keywords = vars(IntervalOptions(confidence_level, method, n_resamples, rng))

        def contents() -> "Report":
            more = further_parts(self._models, markers, point, decision_curve, confidence_level)
            return self.report_on(self._findings(metric, breakdown, more, margin, keywords))

        show.write(path, title, contents)

    def report_on(self, findings: "Findings[Models]") -> "Report":
        """Returns the contents of the report on what a command has found already."""
        from rocsolid.comparison.report import report_on

        return report_on(self._models, findings)

    def _findings(
        self, metric: Any, breakdown: Any, more: dict[str, Result], margin: float, keywords: dict[str, Any]
    ) -> "Findings[Models]":
        from rocsolid.comparison.within_segments import SegmentComparison
        from rocsolid.display import show
        from rocsolid.display.findings import Findings

        show.check_part("breakdown", breakdown, SegmentComparison, "by", lambda own: own.subject == self.subject)
        if breakdown is not None:
            # The margin is in the units of the report's metric, which the segments need not share.
            more["breakdown"] = breakdown.summary(**keywords | {"confidence_level": None})
        if metric is None:
            return Findings(self.summary(margin=margin, **keywords), more)
        return Findings(self.subject, {"compared": self.estimate(metric, margin=margin, **keywords), **more})
