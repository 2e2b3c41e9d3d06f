"""`AUROC` and `AveragePrecision`: the forms of `Score` that take the arguments of torchmetrics' classes."""

from typing import Any

from rocsolid.errors import InputError
from rocsolid.metrics.scores import roc_metric
from rocsolid.torch.batches import Task
from rocsolid.torch.score import Average, Score


def _refuse_thresholds(thresholds: Any) -> None:
    if thresholds is not None:
        raise InputError(
            "Scores are never binned here, so leave out thresholds=. For bounded memory, use "
            "rocsolid.Accumulator(max_bins=...), which states its error."
        )


class AUROC(Score):
    """The area under the ROC curve, with the arguments of `torchmetrics.AUROC`. Those not listed are as in `Score`.

    Args:
        thresholds: Must be None, since nothing is binned.
        max_fpr: Gives the standardized partial area up to this false positive rate.
        validate_args: Has no effect. Values are always checked, once, by `compute`.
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
        _refuse_thresholds(thresholds)
        kwargs.update(num_classes=num_classes, num_labels=num_labels, average=average, ignore_index=ignore_index)
        super().__init__(roc_metric(max_fpr), task, **kwargs)
        self._title = type(self).__name__


class AveragePrecision(Score):
    """The area under the precision-recall curve as a sum of steps. It has the arguments of `AUROC` but `max_fpr`."""

    def __init__(
        self,
        task: Task = "binary",
        thresholds: None = None,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: Average = "macro",
        ignore_index: int | None = None,
        validate_args: bool = True,
        **kwargs: Any,
    ) -> None:
        _refuse_thresholds(thresholds)
        kwargs.update(num_classes=num_classes, num_labels=num_labels, average=average, ignore_index=ignore_index)
        super().__init__("average_precision", task, **kwargs)
        self._title = type(self).__name__
