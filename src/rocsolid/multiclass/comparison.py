"""`compare_multiclass` and `compare_multilabel`, and the methods of their result."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from rocsolid.differences.result import Compared
from rocsolid.display.chart_data import Chart
from rocsolid.display.document import Document
from rocsolid.display.findings import Findings
from rocsolid.display.result import Result
from rocsolid.engines.job import Job
from rocsolid.errors import InputError, quoted
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inputs import models, options
from rocsolid.inputs.classes import Tasks
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.metric import Metric
from rocsolid.measures.names import metric_named
from rocsolid.multiclass import averages, remarks
from rocsolid.multiclass.averages import Average, Strategy
from rocsolid.multiclass.classes import class_table
from rocsolid.multiclass.differences import compare_averages
from rocsolid.multiclass.evaluation import MulticlassEvaluation, Shares
from rocsolid.multiclass.reading import read_models, read_multilabel_models
from rocsolid.multiclass.subject import MulticlassSubject
from rocsolid.runtime.caching import cached_property

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocsolid.display.report.contents import Report


def compare_multiclass(
    labels: Any,
    scores: Mapping[Any, Any],
    classes: Any = None,
    softmax: bool = False,
    *,
    baseline: Any = None,
    data: Any = None,
    direction: Direction = "higher",
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    prevalence: Shares = None,
    missing: Missing = "raise",
    ignore: Any = None,
    max_memory: int | str | None = None,
) -> "MulticlassComparison":
    """Checks the rows of several models that score the same exclusive classes. The result tests them on any average.

    `scores` is a dict of each model's scores, in any form that `evaluate_multiclass` takes and with the classes in the
    same order. `baseline` names the model that the others are compared with, which is by default the first.
    `missing="drop"` leaves a row out for all models. The other keywords are those of `evaluate_multiclass`.
    """
    names, by_role = _named_models(scores, baseline)
    job = Job(labels, scores, data, None, direction, weight, count, cluster, missing, max_memory, ignore=ignore)
    tasks, table = read_models(job, by_role, classes, softmax, prevalence)
    return MulticlassComparison(dict(zip(names, tasks, strict=True)), table)


def compare_multilabel(
    labels: Any,
    scores: Mapping[Any, Any],
    *,
    names: Any = None,
    positive: Any = None,
    baseline: Any = None,
    data: Any = None,
    direction: Direction = "higher",
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    prevalence: Shares = None,
    missing: Missing = "raise",
    ignore: Any = None,
    max_memory: int | str | None = None,
) -> "MulticlassComparison":
    """Checks the rows of several models that score the same labels, as `compare_multiclass` does for classes.

    `missing="drop"` leaves a cell out for all models. The other keywords are those of `evaluate_multilabel`.
    """
    of_models, by_role = _named_models(scores, baseline)
    job = Job(labels, scores, data, positive, direction, weight, count, cluster, missing, max_memory, ignore=ignore)
    tasks, table = read_multilabel_models(job, by_role, names, prevalence)
    return MulticlassComparison(dict(zip(of_models, tasks, strict=True)), table)


def _named_models(scores: Any, baseline: Any) -> tuple[list[Any], list[tuple[str, Any]]]:
    """Returns the models' names with the baseline first, and what a message calls their scores, with those."""
    if not isinstance(scores, Mapping):
        raise InputError(
            'Found no named models in the scores. Pass a dict of two or more, as in {"old": old_scores, "new": '
            "new_scores}, in which each has a column for every class or label."
        )
    models.check_names(list(scores))
    names = models.baseline_first(list(scores), baseline)
    return names, [(f"scores of {quoted(name)}", scores[name]) for name in names]


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassComparisonSummary(MulticlassSubject):
    """Some models compared on the averages of the ROC AUC and of average precision."""

    roc_auc: Compared
    average_precision: Compared

    def describe(self) -> Document:
        """Returns what was evaluated, and the verdicts on both areas."""
        both = Findings(self.roc_auc, {"average_precision": self.average_precision})
        return [*super().describe(), *both.describe()]

    def charts(self) -> list[Chart]:
        """Returns the differences in both areas."""
        return [*self.roc_auc.charts(), *self.average_precision.charts()]


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassComparison(Result):
    """Several models of the same classes or labels, and a baseline among them.

    `comparison[name]` is one model's `MulticlassEvaluation`, on the rows that all the models share.
    """

    plot_kinds: ClassVar = ("forest",)

    _tasks: Mapping[Any, Tasks]
    _data: Any = None

    @property
    def names(self) -> list[Any]:
        """The names of the models, with the baseline first."""
        return list(self._tasks)

    @property
    def baseline(self) -> Any:
        """The name of the model that the others are compared with."""
        return self.names[0]

    @cached_property
    def subject(self) -> MulticlassSubject:
        """What was evaluated."""
        return self[self.baseline].subject

    def __getitem__(self, name: Any) -> MulticlassEvaluation:
        models.require_model(name, self.names, "")
        return MulticlassEvaluation(self._tasks[name], self._data)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._tasks)

    def __len__(self) -> int:
        return len(self._tasks)

    @cached_property
    def _remarks(self) -> list[str]:
        """Says which models seem to be read wrongly, since any model beats such a baseline."""
        found = []
        for name, tasks in self._tasks.items():
            own = list(remarks.on_sums(tasks.for_average("micro")))
            if averages.mean(averages.sums_of(tasks.matrix, "ovr", "macro"), ROC_AUC).values.min() < 0.5:
                own += remarks.on_backward_classes(class_table(tasks, [ROC_AUC], IntervalOptions()))
            found += [f"{quoted(name)}: {text}" for text in own]
        return found

    def estimate(
        self,
        metric: str | Metric = "roc_auc",
        average: Average = "macro",
        strategy: Strategy = "ovr",
        *,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """Compares the models on an average of any metric, as `MulticlassEvaluation.estimate` gives it.

        A difference is the candidate less the baseline, and its verdict follows the metric's better direction. `margin`
        is the loss that is still "not worse". The other keywords are those of `Comparison.estimate`.
        """
        asked = IntervalOptions(confidence_level, method, n_resamples, rng)
        return compare_averages(self._tasks, metric_named(metric), strategy, average, margin, asked, self._remarks)

    def roc_auc(self, **keywords: Any) -> Compared:
        """Compares the models on an average of the AUC. It takes the keywords of `estimate`."""
        return self.estimate(ROC_AUC, **keywords)

    def average_precision(self, **keywords: Any) -> Compared:
        """Compares the models on an average of average precision. It takes the keywords of `estimate`."""
        return self.estimate(AVERAGE_PRECISION, **keywords)

    @property
    def table(self) -> "pl.DataFrame":
        """The table of `roc_auc()`, which has a row for each model."""
        return self.roc_auc().table

    def summary(self, *, strategy: Strategy = "ovr", **keywords: Any) -> MulticlassComparisonSummary:
        """Returns the verdicts on both areas as one record, which is what `print` and `to_dict` show.

        It takes the keywords of `estimate`, of which `strategy` is for the AUC alone.
        """
        auc, precision = self.roc_auc(strategy=strategy, **keywords), self.average_precision(**keywords)
        return MulticlassComparisonSummary(**vars(self.subject), roc_auc=auc, average_precision=precision)

    def plot(
        self,
        kind: Literal["forest"] = "forest",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        metric: str | Metric = "roc_auc",
        **keywords: Any,
    ) -> "Axes":
        """Draws the differences from the baseline in `metric`. It takes the keywords of `estimate`."""
        from rocsolid.display import show

        options.one_of("kind", kind, self.plot_kinds)
        return show.plot(self.estimate(metric, **keywords).charts()[0], ax, title)

    def report(
        self,
        path: str | os.PathLike[str],
        title: str | None = None,
        *,
        metric: str | Metric | None = None,
        **keywords: Any,
    ) -> None:
        """Writes the verdicts on `metric`, or else on both areas, as one HTML file with the keywords of `estimate`."""
        from rocsolid.display import show

        def gather() -> "Report":
            if metric is None:
                return self.report_on(Findings(self.summary(**keywords)))
            return self.report_on(Findings(self.subject, {"compared": self.estimate(metric, **keywords)}))

        show.write(path, title, gather)

    def report_on(self, findings: Findings[MulticlassSubject]) -> "Report":
        """Returns the contents of the report on what a command has found already."""
        from rocsolid.display.report.contents import Report, Section

        first, *others = (
            own for own in (*findings.further, *vars(findings.main).values()) if isinstance(own, Compared)
        )
        methods = list(self.subject.general_methods())
        return Report(Section(first), self.subject, methods, more=list(map(Section, others)))
