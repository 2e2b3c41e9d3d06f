"""`evaluate_multiclass` and `evaluate_multilabel`, and the methods of their result."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias, get_args

from rocsolid.curves.readings import figure_in
from rocsolid.display.result import Result
from rocsolid.engines.job import Counted, Job
from rocsolid.errors import InputError, listed, quoted
from rocsolid.evaluation import Evaluation
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inputs.classes import Tasks
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.metric import Metric
from rocsolid.measures.names import metric_named, metrics_named
from rocsolid.multiclass import remarks
from rocsolid.multiclass.averages import Average, Strategy
from rocsolid.multiclass.averaging import Averaging, as_probabilities
from rocsolid.multiclass.classes import against_the_rest, class_table
from rocsolid.multiclass.estimates import estimate
from rocsolid.multiclass.kept_matrix import ranking_of
from rocsolid.multiclass.reading import read_models, read_multilabel_models
from rocsolid.multiclass.result import Averaged, ByClass, MulticlassSummary, weakest
from rocsolid.multiclass.subject import MulticlassSubject
from rocsolid.runtime.caching import cached_property

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocsolid.curves.charts import CurveSource
    from rocsolid.display.findings import Findings
    from rocsolid.display.report.contents import Report
    from rocsolid.multiclass.breakdown import MulticlassBreakdown


Shares: TypeAlias = Mapping[Any, float] | Sequence[float] | None

_AREAS = (ROC_AUC, AVERAGE_PRECISION)


def evaluate_multiclass(
    labels: Any,
    scores: Any,
    *,
    classes: Any = None,
    softmax: bool = False,
    data: Any = None,
    direction: Direction = "higher",
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    prevalence: Shares = None,
    missing: Missing = "raise",
    ignore: Any = None,
    max_memory: int | str | None = None,
) -> "MulticlassEvaluation":
    """Checks the rows of a model that scores each of several exclusive classes. The result gives every figure.

    Args:
        labels: The true class of each row, or with `data` a column's name. Pixel maps have the shape `(n, ...)`.
        scores: A column for each class: an `(n, k)` array or tensor, a table, a dict of columns, or with `data` a list
            of names. Pixel maps have the shape `(n, k, ...)`, and their first axis is the cluster.
        classes: The class of each column, in column order. It may be left out only where the columns are named after
            the classes or the labels are 0 to k - 1.
        softmax: Ranks the softmax of each row, where the scores are logits. Otherwise columns are ranked as given.
        data: A table or a stream, in memory or not, as for `evaluate`.
        direction: Whether `"higher"` or `"lower"` scores favour a class.
        weight: Each row's sampling or importance weight.
        count: The number of identical rows that each row stands for.
        cluster: Rows that share a value are not independent. It changes only intervals.
        prevalence: Each class's share of the population, by class or in column order. The classes are reweighted to it.
        missing: `"raise"` refuses missing values, and `"drop"` leaves their rows out of every column.
        ignore: A label, or a list of them, whose rows are left out and counted, such as the void of a mask.
        max_memory: For a LazyFrame or an Arrow stream, the memory to stay within, as for `evaluate`.

    Raises:
        InputError: The input cannot be evaluated, as when all rows are of one class.
    """
    job = Job(labels, scores, data, None, direction, weight, count, cluster, missing, max_memory, ignore=ignore)
    (tasks,), table = read_models(job, [("scores", scores)], classes, softmax, prevalence)
    return MulticlassEvaluation(tasks, table)


def evaluate_multilabel(
    labels: Any,
    scores: Any,
    *,
    names: Any = None,
    positive: Any = None,
    data: Any = None,
    direction: Direction = "higher",
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    prevalence: Shares = None,
    missing: Missing = "raise",
    ignore: Any = None,
    max_memory: int | str | None = None,
) -> "MulticlassEvaluation":
    """Checks the rows of a model that scores several labels, of which a row may have any number.

    `labels` and `scores` each have a column for each label, in any form that the scores of `evaluate_multiclass` may
    have. `names` names the labels, which otherwise go by their columns' names or numbers. `positive` is the value that
    means that a row has a label, and `prevalence` each label's share of the population. `missing="drop"` leaves out
    each cell whose label or score is missing, so every label is ranked on its own known rows, and `ignore` leaves
    out each cell with that value. `labels` may be sparse, and `scores` the list that a multi-output `predict_proba`
    gives. The other keywords are those of `evaluate_multiclass`.
    """
    job = Job(labels, scores, data, positive, direction, weight, count, cluster, missing, max_memory, ignore=ignore)
    (tasks,), table = read_multilabel_models(job, [("scores", scores)], names, prevalence)
    return MulticlassEvaluation(tasks, table)


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassEvaluation(Result):
    """How a model ranks each of several classes or labels. Index it by a class for that one's `Evaluation`.

    Intervals allow for every column sharing the same rows, and take the keywords that those of an `Evaluation` do.
    """

    plot_kinds: ClassVar = ("roc", "pr", "det", "gains", "forest")

    _tasks: Tasks
    _data: Any = None

    @cached_property
    def subject(self) -> MulticlassSubject:
        """What was evaluated."""
        return MulticlassSubject.of(self._tasks)

    @property
    def classes(self) -> list[Any]:
        """The classes or labels in column order, less any that have no positive or no negative rows."""
        return list(self._tasks.names)

    @property
    def n_rows(self) -> int:
        """The number of rows, with `count` expanded and those of weight 0 left out."""
        return self.subject.n_rows

    @property
    def n_dropped(self) -> int:
        """The number of rows left out of every column for a missing value or an ignored label."""
        return self.subject.n_dropped

    @property
    def n_dropped_cells(self) -> int:
        """The number of cells left out for a missing value or an ignored label, including those of the dropped rows."""
        return self.subject.n_dropped_cells

    @property
    def direction(self) -> Direction:
        """Whether higher or lower scores favour a class."""
        return self._tasks.matrix.direction

    def __len__(self) -> int:
        return len(self._tasks.names)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._tasks.names)

    def __getitem__(self, name: Any) -> Evaluation:
        """Evaluates one class against the rest, or one label. After a softmax, its scores are the probabilities."""
        tasks, found = self._tasks, list[str]()
        if getattr(name, "ndim", 0) or name not in tasks.names:
            raise InputError(
                f"There is no column with both classes for {quoted(name)}. Choose from {listed(tasks.names)}."
            )
        index = tasks.names.index(name)
        column = against_the_rest(tasks.matrix, index)
        if tasks.is_log_odds:
            found += remarks.on_rounding(column)
            column = as_probabilities(column)
        n_dropped = self.n_dropped + self.n_rows - int(column.totals(column.rows.count).sum())
        naming = tasks.namings[index]
        counted = Counted(ranking_of(column), naming, n_dropped, tuple(found), self._data, may_be_confidence=False)
        return Evaluation(counted, None if column.prevalence is None else float(column.prevalence[0]))

    def estimate(
        self,
        metric: str | Metric = "roc_auc",
        average: Average = "macro",
        strategy: Strategy = "ovr",
        *,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Averaged:
        """Averages any metric over the classes or labels, such as `"eer"` or `"f1@threshold=0.5"`.

        `"macro"` counts all classes alike, `"weighted"` counts them by their positives, and `"micro"` takes all cells
        as one sample. `"ovr"` sets each class against the rest. `"ovo"` sets it against each other class, and is for
        the AUC and the Gini.
        """
        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        return self._estimate(metric_named(metric), strategy, average, asked)

    def _estimate(self, metric: Metric, strategy: Strategy, average: Average, asked: IntervalOptions) -> Averaged:
        return estimate(self._tasks, Averaging.of(self._tasks, metric, strategy, average), metric, asked)

    def roc_auc(
        self,
        *,
        strategy: Strategy = "ovr",
        average: Average = "macro",
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Averaged:
        """Averages the AUC of each class against the rest or against each other class, as `estimate` does."""
        return self._estimate(ROC_AUC, strategy, average, IntervalOptions(confidence_level, method, n_resamples, rng))

    def average_precision(
        self,
        *,
        average: Average = "macro",
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Averaged:
        """Averages the average precision of each class against the rest. The macro average is known as mAP."""
        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        return self._estimate(AVERAGE_PRECISION, "ovr", average, asked)

    @property
    def table(self) -> "pl.DataFrame":
        """Each class against the rest, with 95% intervals.

        The columns are `class`, `n_positive`, `n_negative`, `prevalence`, `sample_prevalence`, `roc_auc`, `low`,
        `high`, `average_precision`, `average_precision_low` and `average_precision_high`.
        """
        return self._table.clone()

    @cached_property
    def _table(self) -> "pl.DataFrame":
        return class_table(self._tasks, _AREAS, IntervalOptions())

    def by_class(
        self, metric: str | Metric = "roc_auc", average: Average = "macro", strategy: Strategy = "ovr", **keywords: Any
    ) -> ByClass:
        """Gives a table of any metric for each class against the rest, beside the average that `estimate` gives.

        The keywords are those of `estimate`.
        """
        chosen, asked = metric_named(metric), IntervalOptions(**keywords)
        mean = self._estimate(chosen, strategy, average, asked)
        return ByClass(chosen.title, self.subject.noun, mean, class_table(self._tasks, [chosen], asked))

    def by(
        self,
        segment: Any,
        *,
        metric: str | Metric = "roc_auc",
        average: Average = "macro",
        strategy: Strategy = "ovr",
        confidence_level: float = 0.95,
    ) -> "MulticlassBreakdown":
        """Averages a metric over the classes within each segment. `segment` is as for `Evaluation.by`."""
        from rocsolid.multiclass.breakdown import break_down

        chosen, asked = metric_named(metric), IntervalOptions(confidence_level)
        return break_down(Averaging.of(self._tasks, chosen, strategy, average), chosen, segment, self._data, asked)

    def _both_areas(self, average: Average, asked: IntervalOptions) -> list[Averaged]:
        averaging = Averaging(self._tasks.for_average(average).matrix, "ovr", average, is_kept=True)
        return [estimate(self._tasks, averaging, metric, asked) for metric in _AREAS]

    def _areas_by_class(self, asked: IntervalOptions) -> "pl.DataFrame":
        return self.table if asked == IntervalOptions() else class_table(self._tasks, _AREAS, asked)

    def summary(self, **keywords: Any) -> MulticlassSummary:
        """Returns the averages and the table of classes as one record, which is what `print` and `to_dict` show.

        It takes `confidence_level`, `method`, `n_resamples` and `rng`.
        """
        asked = IntervalOptions(**keywords)
        (auc, *other_aucs), (precision, *other_precisions) = zip(
            *(self._both_areas(average, asked) for average in get_args(Average)), strict=True
        )
        if self._tasks.matrix.is_exclusive:
            other_aucs.append(self._estimate(ROC_AUC, "ovo", "macro", asked))
        return MulticlassSummary(
            **vars(self.subject),
            roc_auc=auc,
            average_precision=precision,
            other_averages=(*other_aucs, *other_precisions),
            table=self._areas_by_class(asked),
            remarks=tuple(remarks.on_sums(self._tasks.for_average("micro"))),
        )

    def plot(
        self,
        kind: Literal["roc", "pr", "det", "gains", "forest"] = "roc",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        metric: str | Metric = "roc_auc",
        log_fpr: bool = False,
        **keywords: Any,
    ) -> "Axes":
        """Draws the curve of each class against the rest or, as a `"forest"`, any `metric`. Of many, the weakest show.

        The keywords are `confidence_level`, `method`, `n_resamples` and `rng`. The other arguments are those of
        `Evaluation.plot`.
        """
        from rocsolid.curves.charts import curves
        from rocsolid.display import show

        checked, chosen = show.checked_kind(kind, self.plot_kinds, log_fpr), metric_named(metric)
        asked = IntervalOptions(**keywords)
        if kind == "forest":
            return show.plot(self.by_class(chosen, **vars(asked)).charts()[0], ax, title)
        sources, note = self._sources(self._areas_by_class(asked))
        return show.plot(curves(checked, sources, asked.confidence_level, note, log_fpr=log_fpr), ax, title)

    def report(
        self,
        path: str | os.PathLike[str],
        title: str | None = None,
        *,
        metric: str | Metric | Sequence[str | Metric] | None = None,
        **keywords: Any,
    ) -> None:
        """Writes the averages, the classes and their curves as one HTML file.

        `metric` adds a section for one or more metrics. The keywords are `confidence_level`, `method`, `n_resamples`
        and `rng`.
        """
        from rocsolid.display import show
        from rocsolid.display.findings import Findings

        metrics = metrics_named(metric)

        def gather() -> "Report":
            more = {"metrics": [self.by_class(own, **keywords) for own in metrics]}
            return self.report_on(Findings(self.summary(**keywords), more))

        show.write(path, title, gather)

    def report_on(self, findings: "Findings[MulticlassSummary]") -> "Report":
        """Returns the contents of the report on what a command has found already."""
        from rocsolid.curves.slider import explorer
        from rocsolid.display.report.contents import Report, Section

        summary, level = findings.main, findings.main.roc_auc.confidence_level
        sources, note = self._sources(summary.table)
        return Report(
            Section(summary),
            self.subject,
            list(self.subject.general_methods()),
            explorer(self.subject.noun, sources, level, note),
            more=list(map(Section, findings.further)),
        )

    def _sources(self, table: "pl.DataFrame") -> "tuple[list[CurveSource], str | None]":
        """Returns what the curves of the classes with the lowest AUC are drawn from, and a note if there are more."""
        from rocsolid.curves.charts import MOST_CURVES, CurveSource

        rows, note = weakest(table, ROC_AUC.name, ROC_AUC.title, ROC_AUC.better, MOST_CURVES)
        return [
            CurveSource.of(self[self.classes[row["index"]]].counted, str(row["class"]), partial(figure_in, row))
            for row in rows
        ], note
