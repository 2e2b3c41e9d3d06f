"""`Score`, which takes any metric of the batches that a PyTorch loop has seen."""

import math
import warnings
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torchmetrics.utilities.plot import plot_single_or_multi_val

from rocsolid.arrays import NEGATIVE, POSITIVE, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.targets import tally_of_target
from rocsolid.errors import InputError, option
from rocsolid.evaluation import Evaluation, evaluate
from rocsolid.inputs import options
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.targets import Target, read_target
from rocsolid.inputs.tensors import widened
from rocsolid.measures.metric import Metric
from rocsolid.measures.names import metric_named
from rocsolid.metrics.averages import mean_of
from rocsolid.metrics.shortcut import quick_value
from rocsolid.multiclass.averages import ClassMean
from rocsolid.multiclass.evaluation import MulticlassEvaluation, evaluate_multiclass, evaluate_multilabel
from rocsolid.torch.batches import Batches, KeptRows, Task

Average: TypeAlias = Literal["macro", "weighted", "micro", "none"] | None

_AVERAGES = ("macro", "weighted", "micro", "none")
_MOST_COLUMNS = 10_000_000


def _n_columns(task: Task, num_classes: int | None, num_labels: int | None) -> int:
    if task == "binary":
        return 1
    name, given, least = ("num_classes", num_classes, 2) if task == "multiclass" else ("num_labels", num_labels, 1)
    if given is None:
        raise InputError(f"{option('task', task)} needs {option(name)}, the number of score columns.")
    return options.whole_number(name, given, least, _MOST_COLUMNS)


class Score(Batches):
    """Any metric by its name, as a `torchmetrics.Metric`. Scores are taken as given, with no sigmoid or softmax.

    Args:
        metric: Its name, such as `"eer"`, `"brier"` or `"recall@max_fpr=1%"`.
        task: `"binary"`, `"multiclass"` or `"multilabel"`.
        num_classes: The number of score columns of a multiclass task.
        num_labels: The number of score columns of a multilabel task.
        average: `"macro"`, `"weighted"`, `"micro"`, or `"none"` for the value of each column.
        ignore_index: A target that marks a row, or a cell of a multilabel task, to leave out.
        missing: `"raise"` refuses a NaN, and `"drop"` leaves out its row, or its cell of a multilabel task.
        **kwargs: Those of any `torchmetrics.Metric`.
    """

    # TorchScript cannot name the type of a `Metric`, and would refuse any model that holds this one.
    __jit_ignored_attributes__: ClassVar[list[str]] = [*Batches.__jit_ignored_attributes__, "_metric"]

    def __init__(
        self,
        metric: str | Metric,
        task: Task = "binary",
        *,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: Average = "macro",
        ignore_index: int | None = None,
        missing: Missing = "raise",
        **kwargs: Any,
    ) -> None:
        task = options.one_of("task", getattr(task, "value", task), ("binary", "multiclass", "multilabel"))
        super().__init__(task, _n_columns(task, num_classes, num_labels), **kwargs)
        self._metric = metric_named(metric)
        self._title = self._metric.title
        self.average = options.one_of("average", "none" if average is None else average, _AVERAGES)
        self.ignore_index = None if ignore_index is None else options.number("ignore_index", ignore_index)
        self.missing = options.missing(missing)

    # torchmetrics refuses to set these three on an instance, so they are properties.
    @property
    def higher_is_better(self) -> bool | None:  # type: ignore[override]
        """Whether higher values are better, or None if neither higher nor lower ones are."""
        return None if self._metric.better is None else self._metric.better == "higher"

    @property
    def plot_lower_bound(self) -> float | None:  # type: ignore[override]
        """The least value that the metric can take, or None if it has no least."""
        return self._metric.least if math.isfinite(self._metric.least) else None

    @property
    def plot_upper_bound(self) -> float | None:  # type: ignore[override]
        """The greatest value that the metric can take, or None if it has no greatest."""
        return self._metric.most if math.isfinite(self._metric.most) else None

    def _is_counted(self, target: Tensor) -> Tensor:
        # torch would wrap -1 around to 255 for uint8.
        is_counted: Tensor = widened(target).ne(self.ignore_index)
        return is_counted

    def _not_ignored(self, rows: KeptRows | None) -> KeptRows | None:
        """Returns the rows whose target is not `ignore_index`, if there are any. Multilabel rows are all kept."""
        if rows is None or self.ignore_index is None or rows.target.ndim > 1:
            return rows
        rows = rows.where(self._is_counted(rows.target))
        return rows if len(rows.target) else None

    def _in_use(self, rows: KeptRows | None) -> KeptRows | None:
        """Returns the rows that are neither ignored nor dropped for a NaN, if any of them has weight."""
        if (rows := self._not_ignored(rows)) is None:
            return None
        if self.missing == "drop" and rows.target.ndim == 1:
            rows = rows.where(~rows.gaps())
        return rows if len(rows.target) and (rows.weight is None or rows.weight.any()) else None

    def _ignores_cells(self, rows: KeptRows) -> bool:
        return self.ignore_index is not None and not self._is_counted(rows.target).all()

    def _leaves_out_cells(self, rows: KeptRows) -> bool:
        return self._ignores_cells(rows) or (self.missing == "drop" and bool(rows.gaps().any()))

    def _pooled(self, rows: KeptRows) -> KeptRows:
        """Returns every cell of a multilabel task as a row."""
        weight = None if rows.weight is None else rows.weight.repeat_interleave(self.n_columns)
        return KeptRows(rows.preds.ravel(), rows.target.ravel(), weight)

    def _checked(self, rows: KeptRows) -> Target:
        target = read_target(rows.target, rows.preds, rows.weight)
        n_classes = self.n_columns if self.task == "multiclass" else 2
        if target.classes[0] < 0 or target.classes[-1] >= n_classes:
            raise InputError(
                f"{target.found()}, but must lie from 0 to {n_classes - 1}. Correct them, or name one that marks rows "
                f"to leave out as {option('ignore_index')}."
            )
        return target

    def _value(self, rows: KeptRows | None) -> tuple[float, float]:
        """Returns the metric of one column, which is NaN if no row of it counts, and its weight in an average."""
        is_weighted = self.average == "weighted"
        if (rows := self._in_use(rows)) is None:
            return math.nan, float(not is_weighted)
        value = math.nan if is_weighted else quick_value(self._metric, rows.target, rows.preds, rows.weight)
        if not math.isnan(value):
            return value, 1.0
        target = self._checked(rows)
        tally, unit = tally_of_target(target, 1, areas_only=NEGATIVE in self._metric.merges), target.rows.weight_unit
        fit = self._metric.fit(Ranking(tally, weight_unit=unit, narrow_type=target.scores.narrow_type))
        return fit.value_alone()[0], tally.totals[0, POSITIVE] * unit if is_weighted else 1.0

    def _one_by_one(self, columns: list[KeptRows | None]) -> ClassMean:
        """Returns the mean over columns, each of which is taken on its own rows."""
        return ClassMean(*np.array(list(map(self._value, columns))).T)

    def _mean(self) -> ClassMean:
        rows = self._rows()
        if (rows := self._in_use(rows)) is None:
            return self._one_by_one([None] * self.n_columns)
        if self.task == "multilabel" and (self.n_columns == 1 or self._leaves_out_cells(rows)):
            if self.average == "micro":
                return self._one_by_one([self._pooled(rows)])
            return self._one_by_one(
                [KeptRows(*own, rows.weight) for own in zip(rows.preds.T, rows.target.T, strict=True)]
            )
        target = self._checked(rows)
        matrix = target.multiclass(list(range(self.n_columns))) if self.task == "multiclass" else target.multilabel(1)
        average = "macro" if self.average == "none" else self.average
        return mean_of(self._metric, matrix, average, narrow_type=target.scores.narrow_type)

    def compute(self) -> Tensor:
        """Returns the metric of all rows since the last reset, on all ranks, in float64.

        What the rows do not define is NaN, with a warning, and an average is that of the classes that are defined.
        """
        found = self._of_binary() if self.task == "binary" else self._of_columns()
        device = self.preds[0].device if len(self.preds) and not self.compute_on_cpu else self.device
        return torch.tensor(found, dtype=torch.float32 if device.type == "mps" else torch.float64, device=device)

    def _of_binary(self) -> float:
        value, _ = self._value(self._rows())
        if math.isnan(value):
            self._warn(everywhere=True)
        return value

    def _of_columns(self) -> Numbers:
        values, weights = self._mean()
        if (is_undefined := np.isnan(values)).any():
            self._warn(everywhere=bool(is_undefined.all()))
        weights = np.where(is_undefined, 0.0, weights)
        return values if self.average == "none" else ClassMean(values, weights).value if weights.any() else np.nan

    def _warn(self, *, everywhere: bool) -> None:
        # The text names no class, so that Python shows it once and not for every batch.
        outcome = "is NaN" if everywhere else "is NaN for some classes, which averages leave out"
        rate = "" if self._metric.needs == "ranks" else ", and a threshold that leaves rows on both sides"
        warnings.warn(f"{self._title} {outcome}: it needs both positive and negative rows{rate}.", stacklevel=5)

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Draws a result, a list of results or by default that of `compute`, and returns the figure and the axes."""
        return plot_single_or_multi_val(
            self.compute() if val is None else val,
            ax=ax,
            higher_is_better=self.higher_is_better,
            lower_bound=self.plot_lower_bound,
            upper_bound=self.plot_upper_bound,
            legend_name={"multiclass": "Class", "multilabel": "Label"}.get(self.task),
            name=self._title,
        )

    def evaluation(self) -> Evaluation | MulticlassEvaluation:
        """Returns the evaluation of the same rows, with intervals, curves and thresholds. Call it on every rank."""
        with self.sync_context(self.dist_sync_fn, self.process_group, should_sync=self.sync_on_compute):
            rows = self._not_ignored(self._rows(with_samples=True))
        if rows is None:
            raise InputError("There are no rows to evaluate. Call update first, and evaluation before reset.")
        shared: dict[str, Any] = {"weight": rows.weight, "cluster": rows.sample, "missing": self.missing}
        if self.task == "binary":
            return evaluate(rows.target, rows.preds, positive=1, **shared)
        if self.task == "multiclass":
            return evaluate_multiclass(rows.target, rows.preds, classes=range(self.n_columns), **shared)
        return evaluate_multilabel(rows.target, rows.preds, positive=1, ignore=self.ignore_index, **shared)
