"""`evaluate_multiclass` and `evaluate_multilabel`, and the verbs of their result."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np

from rocsolid.caching import cached_property
from rocsolid.counting.ranking import Ranking
from rocsolid.curves.readings import METRICS, figure_in, note_on
from rocsolid.display.result import Result
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.evaluation import Evaluation
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inputs import options
from rocsolid.inputs.classes import Tasks, read_multiclass, read_multilabel
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction
from rocsolid.inputs.snapshots import snapshot
from rocsolid.inputs.softmax import probabilities
from rocsolid.multiclass import estimates
from rocsolid.multiclass.averages import Average, Strategy
from rocsolid.multiclass.classes import against_the_rest, class_table
from rocsolid.multiclass.result import Averaged, MulticlassSummary, class_forest, weakest

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocsolid.curves.charts import Source
    from rocsolid.display.findings import Findings
    from rocsolid.display.report.contents import Report


Shares: TypeAlias = Mapping[Any, float] | Sequence[float] | None

# Probabilities that were rounded to two decimals, or to half precision, may miss a sum of 1 by this much.
_ROUNDING = 0.021
_FEW_CLUSTERS = 10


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
) -> "MulticlassEvaluation":
    """Checks the rows of a model that scores each of several exclusive classes. Every figure is a verb of the result.

    Args:
        labels: The true class of each row, or with `data` a column's name. Pixel maps have the shape `(n, ...)`.
        scores: A column for each class: an `(n, k)` array or tensor, a table, a dict of columns, or with `data` a list
            of names. Pixel maps have the shape `(n, k, ...)`, and their first axis is the cluster.
        classes: The class of each column, in column order. It may be left out only where the columns are named after
            the classes or the labels are 0 to k - 1.
        softmax: Ranks the softmax of each row, where the scores are logits. Otherwise columns are ranked as given.
        data: A pandas, Polars or Arrow table, or a dict of columns.
        direction: Whether `"higher"` or `"lower"` scores favour a class.
        weight: Each row's sampling or importance weight.
        count: The number of identical rows that each row stands for.
        cluster: Rows that share a value are not independent. It changes only intervals.
        prevalence: Each class's share of the population, by class or in column order. The classes are reweighted to it.
        missing: `"raise"` refuses missing values, and `"drop"` leaves their rows out of every column.

    Raises:
        InputError: The input cannot be evaluated, as when a class has no rows.
    """
    shared = {"weight": weight, "count": count, "cluster": cluster}
    tasks = read_multiclass(labels, scores, classes, softmax, data, direction, prevalence, missing, shared)
    return MulticlassEvaluation(tasks, snapshot(data, labels, scores, weight, count, cluster))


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
) -> "MulticlassEvaluation":
    """Checks the rows of a model that scores several labels, of which a row may have any number.

    `labels` and `scores` each have a column for each label, in any form that the scores of `evaluate_multiclass` may
    have. `names` names the labels, which otherwise go by their columns' names or numbers. `positive` is the value that
    means that a row has a label, and `prevalence` each label's share of the population. `missing="drop"` leaves out
    each cell whose label or score is missing, so every label is ranked on its own known rows. The other keywords are
    those of `evaluate_multiclass`.
    """
    shared = {"weight": weight, "count": count, "cluster": cluster}
    tasks = read_multilabel(labels, scores, names, positive, data, direction, prevalence, missing, shared)
    return MulticlassEvaluation(tasks, snapshot(data, labels, scores, weight, count, cluster))


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassEvaluation(Result):
    """How a model ranks each of several classes or labels. Index it by a class for that one's `Evaluation`.

    Intervals allow for every column sharing the same rows, and take the keywords that those of an `Evaluation` do.
    """

    plot_kinds: ClassVar = ("roc", "pr", "det", "gains", "forest")

    _tasks: Tasks
    _data: Any = None

    @property
    def classes(self) -> list[Any]:
        """The classes or labels, in column order."""
        return list(self._tasks.names)

    @property
    def n_rows(self) -> int:
        """The rows, with `count` expanded and those of weight 0 left out."""
        matrix = self._tasks.matrix
        return matrix.n_rows if matrix.rows.count is None else int(matrix.rows.count.sum())

    @property
    def n_dropped(self) -> int:
        """The rows left out of every column for a missing value."""
        return self._tasks.matrix.rows.n_dropped

    @property
    def n_dropped_cells(self) -> int:
        """The cells left out for a missing value, those of the dropped rows among them, with `count` expanded."""
        return sum(self._dropped_by_column)

    @cached_property
    def _dropped_by_column(self) -> list[int]:
        matrix = self._tasks.matrix
        n_known = matrix.totals(matrix.rows.count).sum(axis=1)
        return [self.n_dropped + self.n_rows - int(size) for size in n_known]

    @property
    def direction(self) -> Direction:
        """Whether higher or lower scores favour a class."""
        return self._tasks.matrix.direction

    def __len__(self) -> int:
        return len(self._tasks.names)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._tasks.names)

    def __getitem__(self, name: Any) -> Evaluation:
        """One class against the rest, or one label. After a softmax, its scores are the probabilities."""
        tasks, remarks = self._tasks, list[str]()
        if getattr(name, "ndim", 0) or name not in tasks.names:
            raise InputError(f"There is no column for {quoted(name)}. Choose from {listed(tasks.names)}.")
        index = tasks.names.index(name)
        column = against_the_rest(tasks.matrix, index)
        sample, _ = column.sample()
        if tasks.is_log_odds:
            odds, sample = sample.scores, replace(sample, scores=probabilities(sample.scores))
            if any(len(np.unique(odds[sample.scores == end])) > 1 for end in (0, 1)):
                remarks.append(
                    "Some probabilities round to exactly 0 or 1, and tie here. The averages and the table of classes "
                    "rank their log-odds, which do not."
                )
        n_dropped = self._dropped_by_column[index]
        counted = Counted(Ranking.of(sample), tasks.namings[index], n_dropped, tuple(remarks), self._data)
        return Evaluation(counted, None if column.prevalence is None else float(column.prevalence[0]))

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
        """The AUC of each class against the rest (`"ovr"`) or against each other class (`"ovo"`), averaged.

        `"macro"` counts all classes alike, `"weighted"` by their positives, and `"micro"` ranks all cells as one.
        """
        return self._average(
            estimates.ROC_AUC, strategy, average, IntervalOptions(confidence_level, method, n_resamples, rng)
        )

    def average_precision(
        self,
        *,
        average: Average = "macro",
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Averaged:
        """The average precision of each class against the rest, averaged. The macro average is known as mAP."""
        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        return self._average(estimates.AVERAGE_PRECISION, "ovr", average, asked)

    def _average(
        self, metric: estimates.Metric, strategy: Strategy, average: Average, asked: IntervalOptions
    ) -> Averaged:
        matrix = self._tasks.matrix
        options.one_of("average", average, ("macro", "weighted", "micro"))
        if options.one_of("strategy", strategy, ("ovr", "ovo")) == "ovo":
            if not matrix.is_exclusive:
                raise InputError(f"Labels overlap, so there is no one-vs-one. Leave out {option('strategy')}.")
            if average == "micro":
                raise InputError(f"One-vs-one has no micro average. Pass {option('average', 'weighted')}.")
        return self._estimate(estimates.Averaging(matrix, strategy, average), metric, asked)

    def _estimate(self, averaging: estimates.Averaging, metric: estimates.Metric, asked: IntervalOptions) -> Averaged:
        found = estimates.estimate(averaging, metric, asked)
        return replace(found, remarks=tuple(self._doubts(found)))

    def _both_areas(self, average: Average, asked: IntervalOptions) -> list[Averaged]:
        averaging = estimates.Averaging(self._tasks.matrix, "ovr", average, is_reused=True)
        return [self._estimate(averaging, metric, asked) for metric in (estimates.ROC_AUC, estimates.AVERAGE_PRECISION)]

    def _doubts(self, found: Averaged) -> Iterator[str]:
        """Why there is no interval, or why it is not to be trusted fully."""
        matrix, names = self._tasks.matrix, self._tasks.names
        fewest, is_clustered = estimates.units(matrix)[0].min(axis=1), matrix.rows.cluster is not None
        if found.low is None and (lone := [names[at] for at in np.flatnonzero(fewest < 2)]):
            unit = "cluster" if is_clustered else "row"
            yield f"There is no interval, since a single {unit} stands for or against {listed(lone)}."
        elif is_clustered and (few := [names[at] for at in np.flatnonzero(fewest < _FEW_CLUSTERS)]):
            yield f"Fewer than {_FEW_CLUSTERS} clusters stand for or against {listed(few)}, so the interval is rough."
        if found.low is not None and found.low == found.high:
            yield f"The interval has no width because this sample shows no variation. Use {option('method', 'auto')}."

    @property
    def table(self) -> "pl.DataFrame":
        """Each class against the rest, with 95% intervals.

        The columns are `class`, `n_positive`, `n_negative`, `prevalence`, `sample_prevalence`, `roc_auc`, `low`,
        `high`, `average_precision`, `average_precision_low` and `average_precision_high`.
        """
        return self._table.clone()

    @cached_property
    def _table(self) -> "pl.DataFrame":
        return class_table(self._tasks.matrix, self._tasks.names, IntervalOptions())

    def _remarks(self) -> Iterator[str]:
        tasks, matrix = self._tasks, self._tasks.matrix
        if matrix.is_exclusive and not tasks.is_log_odds and matrix.direction == "higher":
            with np.errstate(invalid="ignore", over="ignore"):
                are_shares = bool((abs(matrix.scores.sum(0) - 1) <= _ROUNDING).all())
            if not are_shares:
                yield (
                    "The scores of a row do not sum to 1, and were ranked as given. Logits and their softmax rank "
                    f"differently: for the softmax, pass {option('softmax', True)}."
                )

    def summary(self, *, confidence_level: float = 0.95) -> MulticlassSummary:
        """The averages and the table of classes as one record: what `print` and `to_dict` show."""
        tasks, matrix, asked = self._tasks, self._tasks.matrix, IntervalOptions(confidence_level)
        (auc, *other_aucs), (precision, *other_precisions) = zip(
            *(self._both_areas(average, asked) for average in get_args(Average)), strict=True
        )
        if matrix.is_exclusive:
            other_aucs.append(self._average(estimates.ROC_AUC, "ovo", "macro", asked))
        return MulticlassSummary(
            "multiclass" if matrix.is_exclusive else "multilabel",
            tasks.namings[0].labels if matrix.is_exclusive else None,
            self.direction,
            tasks.is_log_odds,
            self.n_rows,
            self.n_dropped,
            self.n_dropped_cells,
            None if matrix.rows.cluster is None else int(matrix.rows.cluster.max()) + 1,
            matrix.rows.weight is not None,
            matrix.prevalence is not None,
            auc,
            precision,
            (*other_aucs, *other_precisions),
            self.table if asked == IntervalOptions() else class_table(matrix, tasks.names, asked),
            tuple(self._remarks()),
        )

    def plot(
        self,
        kind: Literal["roc", "pr", "det", "gains", "forest"] = "roc",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        metric: Literal["roc_auc", "average_precision"] = "roc_auc",
        log_fpr: bool = False,
        confidence_level: float = 0.95,
    ) -> "Axes":
        """Draws the curve of each class against the rest or, as a `"forest"`, its `metric`. Of many, the weakest.

        The other arguments are those of `Evaluation.plot`.
        """
        from rocsolid.curves.charts import curves
        from rocsolid.display import show

        checked, metric = show.checked_kind(kind, self.plot_kinds, log_fpr), options.one_of("metric", metric, METRICS)
        level = confidence_level
        table = (
            self.table if IntervalOptions(level) == IntervalOptions() else self.summary(confidence_level=level).table
        )
        if kind == "forest":
            return show.plot(class_forest(table, getattr(self, metric)(confidence_level=level), metric), ax, title)
        sources, note = self._sources(table)
        return show.plot(curves(checked, sources, level, note, log_fpr=log_fpr), ax, title)

    def report(self, path: str | os.PathLike[str], title: str | None = None, *, confidence_level: float = 0.95) -> None:
        """Writes the averages, the classes and their curves as one HTML file."""
        from rocsolid.display import show
        from rocsolid.display.findings import Findings

        show.write(path, title, lambda: self.report_on(Findings(self.summary(confidence_level=confidence_level))))

    def report_on(self, findings: "Findings[MulticlassSummary]") -> "Report":
        """The contents of the report on what a command has found already."""
        from rocsolid.curves.slider import explorer
        from rocsolid.display.report.contents import Report, Section

        summary, level = findings.main, findings.main.roc_auc.confidence_level
        sources, note = self._sources(summary.table)
        noun = "class" if summary.task == "multiclass" else "label"
        return Report(Section(summary), summary, list(summary.general_methods()), explorer(noun, sources, level, note))

    def _sources(self, table: "pl.DataFrame") -> "tuple[list[Source], str | None]":
        """The weakest classes, each against the rest."""
        from rocsolid.curves.charts import MOST_CURVES, Source

        sources = [
            Source.of(self[self.classes[row["index"]]].counted, str(row["class"]), partial(figure_in, row))
            for row in weakest(table.with_row_index(), MOST_CURVES).to_dicts()
        ]
        return sources, note_on("The {} with the lowest AUC", len(sources), len(table))
