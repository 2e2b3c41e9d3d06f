"""`AUROC` and `AveragePrecision`."""

import math
import warnings
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import torch
from torch import Tensor

from rocsolid.arrays import POSITIVE, Numbers
from rocsolid.counting.targets import tally_of_target
from rocsolid.errors import InputError, option
from rocsolid.evaluation import Evaluation, evaluate
from rocsolid.inputs import options
from rocsolid.inputs.columns import to_column
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.targets import Target, read_target
from rocsolid.inputs.tensors import widened
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.metric import AS_SAMPLED, Metric
from rocsolid.metrics.averages import mean_of
from rocsolid.metrics.scores import roc_metric
from rocsolid.metrics.shortcut import quick_value
from rocsolid.multiclass.averages import Mean
from rocsolid.multiclass.evaluation import MulticlassEvaluation, evaluate_multiclass, evaluate_multilabel
from rocsolid.torch.batches import Batches, Kept, Task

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


class _Area(Batches):
    """An area under a curve, for any task."""

    _area: Metric
    # TorchScript cannot name the type of an area, and would refuse any model that holds this metric.
    __jit_ignored_attributes__: ClassVar[list[str]] = [*Batches.__jit_ignored_attributes__, "_area"]

    def __init__(
        self,
        task: Task = "binary",
        thresholds: None = None,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: Average = "macro",
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        missing: Missing = "raise",
        **kwargs: Any,
    ) -> None:
        task = options.one_of("task", getattr(task, "value", task), ("binary", "multiclass", "multilabel"))
        super().__init__(task, _n_columns(task, num_classes, num_labels), **kwargs)
        if thresholds is not None:
            raise InputError(
                "Scores are never binned here, so leave out thresholds=. For bounded memory, use "
                "rocsolid.Accumulator(max_bins=...), which states its error."
            )
        self.average = options.one_of("average", "none" if average is None else average, _AVERAGES)
        self.ignore_index = None if ignore_index is None else options.number("ignore_index", ignore_index)
        self.missing = options.missing(missing)

    def _is_counted(self, target: Tensor) -> Tensor:
        # torch would wrap -1 around to 255 for uint8.
        is_counted: Tensor = widened(target).ne(self.ignore_index)
        return is_counted

    def _counted(self, rows: Kept | None) -> Kept | None:
        """The rows whose target is not to be ignored, if there are any. Cells of labels are left for later."""
        if rows is None or self.ignore_index is None or rows.target.ndim > 1:
            return rows
        rows = rows.where(self._is_counted(rows.target))
        return rows if len(rows.target) else None

    def _weighing(self, rows: Kept | None) -> Kept | None:
        """The same less any that are dropped for a NaN, if any of them has weight."""
        if (rows := self._counted(rows)) is None:
            return None
        if self.missing == "drop" and rows.target.ndim == 1:
            rows = rows.where(~rows.gaps())
        return rows if len(rows.target) and (rows.weight is None or rows.weight.any()) else None

    def _ignores_cells(self, rows: Kept) -> bool:
        return self.ignore_index is not None and not self._is_counted(rows.target).all()

    def _leaves_out_cells(self, rows: Kept) -> bool:
        return self._ignores_cells(rows) or (self.missing == "drop" and bool(rows.gaps().any()))

    def _pooled(self, rows: Kept) -> Kept:
        """Every cell of a multilabel task as a row."""
        weight = None if rows.weight is None else rows.weight.repeat_interleave(self.n_columns)
        return Kept(rows.preds.ravel(), rows.target.ravel(), weight)

    def _checked(self, rows: Kept) -> Target:
        target = read_target(rows.target, rows.preds, rows.weight)
        n_classes = self.n_columns if self.task == "multiclass" else 2
        if target.classes[0] < 0 or target.classes[-1] >= n_classes:
            raise InputError(
                f"{target.found()}, but must lie from 0 to {n_classes - 1}. Correct them, or name one that marks rows "
                f"to leave out as {option('ignore_index')}."
            )
        return target

    def _value(self, rows: Kept | None) -> tuple[float, float]:
        """The area of one column, and its weight in an average. NaN if no row of it counts."""
        is_weighted = self.average == "weighted"
        if (rows := self._weighing(rows)) is None:
            return math.nan, float(not is_weighted)
        if not is_weighted and not math.isnan(value := quick_value(self._area, rows.target, rows.preds, rows.weight)):
            return value, 1.0
        tally = tally_of_target(self._checked(rows), 1, areas_only=True)
        return self._area.measure(tally, AS_SAMPLED).value_alone()[0], tally.totals[0, POSITIVE] if is_weighted else 1.0

    def _one_by_one(self, columns: list[Kept | None]) -> Mean:
        """The mean of binary tasks that share no rows."""
        return Mean(*np.array(list(map(self._value, columns))).T)

    def _mean(self) -> Mean:
        rows = self._rows()
        if (rows := self._weighing(rows)) is None:
            return self._one_by_one([None] * self.n_columns)
        if self.task == "multilabel" and (self.n_columns == 1 or self._leaves_out_cells(rows)):
            if self.average == "micro":
                return self._one_by_one([self._pooled(rows)])
            return self._one_by_one([Kept(*own, rows.weight) for own in zip(rows.preds.T, rows.target.T, strict=True)])
        target = self._checked(rows)
        matrix = target.multiclass(list(range(self.n_columns))) if self.task == "multiclass" else target.multilabel(1)
        return mean_of(self._area, matrix, "macro" if self.average == "none" else self.average)

    def compute(self) -> Tensor:
        """The metric of all rows since the last reset, on all ranks, in float64.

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
        return values if self.average == "none" else Mean(values, weights).value if weights.any() else np.nan

    def _warn(self, *, everywhere: bool) -> None:
        # The text names no class, so that Python shows it once and not for every batch.
        outcome = "is NaN" if everywhere else "is NaN for some classes, which averages leave out"
        warnings.warn(f"{type(self).__name__} {outcome}: it needs both positive and negative rows.", stacklevel=5)

    def evaluation(self) -> Evaluation | MulticlassEvaluation:
        """The full evaluation of the same rows, with intervals, curves and thresholds. Call it on every rank."""
        with self.sync_context(self.dist_sync_fn, self.process_group, should_sync=self.sync_on_compute):
            rows = self._counted(self._rows(with_samples=True))
        if rows is None:
            raise InputError("There are no rows to evaluate. Call update first, and evaluation before reset.")
        shared: dict[str, Any] = {"weight": rows.weight, "cluster": rows.sample, "missing": self.missing}
        if self.task == "binary":
            return evaluate(rows.target, rows.preds, positive=1, **shared)
        if self.task == "multiclass":
            return evaluate_multiclass(rows.target, rows.preds, classes=range(self.n_columns), **shared)
        if not self._ignores_cells(rows):
            return evaluate_multilabel(rows.target, rows.preds, positive=1, **shared)
        # Ignored cells are passed as missing ones, so a NaN elsewhere has to be refused first.
        if (cells := self._weighing(self._pooled(rows))) is not None:
            self._checked(cells)
        is_ignored = ~self._is_counted(rows.target).numpy(force=True)
        labels = np.ma.masked_array(to_column(rows.target, "labels").values, is_ignored)
        shared["missing"] = "drop"
        return evaluate_multilabel(labels, rows.preds, positive=1, **shared)


class AUROC(_Area):
    """The area under the ROC curve, with the keywords of `torchmetrics.AUROC`.

    Args:
        task: `"binary"`, `"multiclass"` or `"multilabel"`.
        thresholds: Must be None, since nothing is binned.
        num_classes: The score columns of a multiclass task.
        num_labels: The score columns of a multilabel task.
        average: `"macro"`, `"weighted"`, `"micro"`, or `"none"` for the value of each column.
        max_fpr: Gives the standardized partial area up to this false positive rate.
        ignore_index: A target that marks a row, or a cell of a multilabel task, to leave out.
        validate_args: Has no effect. Values are always checked, once, by `compute`.
        **kwargs: Those of any `torchmetrics.Metric`, and `missing`: `"raise"` refuses a NaN, and `"drop"` leaves out
            its row, or its cell of a multilabel task.
    """

    def __init__(
        self,
        task: Task = "binary",
        thresholds: None = None,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: Average = "macro",
        max_fpr: float | None = None,
        ignore_index: int | None = None,
        validate_args: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(task, thresholds, num_classes, num_labels, average, ignore_index, validate_args, **kwargs)
        self._area = roc_metric(max_fpr)


class AveragePrecision(_Area):
    """The area under the precision-recall curve as a sum of steps. It has the keywords of `AUROC` but `max_fpr`."""

    _area = AVERAGE_PRECISION
