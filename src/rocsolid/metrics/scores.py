"""The two areas, with scikit-learn's rules for binary, multiclass and multilabel targets."""

from typing import Any

import numpy as np

from rocsolid.arrays import Array
from rocsolid.counting.targets import tally_of_target
from rocsolid.errors import InputError, option, quoted
from rocsolid.inputs import options
from rocsolid.inputs.distinct import extremes
from rocsolid.inputs.targets import Target, read_target
from rocsolid.inputs.tensors import fetched, widened
from rocsolid.metrics.areas import AVERAGE_PRECISION, ROC_AUC, Area, roc_area
from rocsolid.metrics.averages import AVERAGES, Average, averaged


def _binary(area: Area, target: Target, positive: Any) -> float:
    if len(target.classes) == 2 and positive not in target.classes:
        raise InputError(f"{option('pos_label', positive)} is not a valid label. {target.found()}: pass one of those.")
    return float(area.settled(area.measure(tally_of_target(target, positive, areas_only=True)).value_alone())[0])


def _refuse_pos_label(target: Target) -> None:
    raise InputError(
        f"pos_label is fixed for {target.kind} y_true, where each class is positive in turn. Leave it out."
    )


def _class_of_each_column(target: Target, labels: Any) -> list[Any]:
    if labels is None:
        return target.classes
    listed: list[Any] = np.ravel(labels).tolist()
    if listed != sorted(set(listed)):
        raise InputError("Parameter 'labels' must be unique and ordered, as the columns of y_score are. Sort both.")
    if unlisted := [label for label in target.classes if label not in set(listed)]:
        raise InputError(f"y_true contains labels not in parameter 'labels', such as {quoted(unlisted[0])}. Add them.")
    return listed


def _sum_to_one(scores: Any) -> bool:
    """Whether each row does, which the least and the largest sum settle."""
    if isinstance(scores, np.ndarray):
        sums = np.einsum("ij->i", scores, dtype=np.result_type(scores, np.float32))
    else:
        sums = fetched(widened(scores).sum(dim=1))
    return np.allclose(1, extremes(sums))


def _multiclass_roc(area: Area, target: Target, average: Average, strategy: str, labels: Any) -> float | Array:
    classes = _class_of_each_column(target, labels)
    target.require_columns(len(classes), "classes")
    if strategy == "raise":
        raise InputError(f'{target.found()}, with a score for each class. Pass multi_class="ovr" or multi_class="ovo".')
    if not _sum_to_one(target.scores.values):
        raise InputError(
            "Multiclass scores must be probabilities that sum to 1 in each row. Apply a softmax, or use "
            "evaluate_multiclass, which ranks them as given."
        )
    options.one_of("average", average, ("macro", "weighted", None, *["micro"] * (strategy == "ovr")))
    if strategy == "ovr":
        return averaged(area, target.multiclass(classes), average)
    if average is None:
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'.")
    if target.rows.weight is not None:
        raise InputError(
            'sample_weight is not supported for multi_class="ovo". Use evaluate_multiclass, which takes it.'
        )
    if len(target.classes) == 1:
        return float(area.settled(np.array([np.nan]))[0])
    return averaged(area, target.multiclass(classes, only_present=True), average, "ovo")


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: Average = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
    pos_label: Any = None,
) -> Any:
    """The area under the ROC curve: a float, or with `average=None` one for each class.

    Args:
        y_true: Binary or multiclass labels, or a matrix of 0 and 1 with a column for each label.
        y_score: A score for each row, or a column of them for each class or label.
        average: `"macro"`, `"weighted"`, `"micro"`, `"samples"` or None. Binary targets ignore it.
        sample_weight: Each row's weight, finite and not negative.
        max_fpr: Gives the standardized partial area up to this false positive rate.
        multi_class: `"ovr"` for each class against the rest, `"ovo"` for each pair; multiclass targets need one.
        labels: The sorted classes of the score columns, where some do not occur in `y_true`.
        pos_label: The positive class of a binary target. By default it is the greater label.

    With only one class present, it warns and gives NaN.
    """
    area = roc_area(max_fpr)
    if pos_label is None and average == "macro" and multi_class == "raise":
        value = area.shortcut.value(y_true, y_score, sample_weight, True)
        if value == value:
            return value if area is ROC_AUC else area.standardized(value)
    options.one_of("average", average, AVERAGES)
    options.one_of("multi_class", multi_class, ("raise", "ovr", "ovo"))
    target = read_target(y_true, y_score, sample_weight)
    if target.kind == "binary" and target.scores.values.shape[1:] <= (2,):
        return _binary(area, target, target.classes[-1] if pos_label is None else pos_label)
    if pos_label is not None:
        _refuse_pos_label(target)
    if target.kind == "multilabel":
        return averaged(area, target.multilabel(target.implied_positive()), average)
    if area is not ROC_AUC:
        raise InputError("Partial AUC is not available for multiclass targets. Leave out max_fpr.")
    return _multiclass_roc(area, target, average, multi_class, labels)


def average_precision_score(
    y_true: Any, y_score: Any, *, average: Average = "macro", pos_label: Any = 1, sample_weight: Any = None
) -> Any:
    """The area under the precision-recall curve as a sum of steps: a float, or with `average=None` one for each class.

    Args:
        y_true: Binary or multiclass labels, or a matrix of 0 and 1 with a column for each label.
        y_score: A score for each row, or a column of them for each class or label.
        average: `"macro"`, `"weighted"`, `"micro"`, `"samples"` or None. Binary targets ignore it.
        pos_label: The positive class of a binary target.
        sample_weight: Each row's weight, finite and not negative.

    With no positive, it warns and gives 0.
    """
    if pos_label == 1 and average == "macro":
        value = AVERAGE_PRECISION.shortcut.value(y_true, y_score, sample_weight)
        if value == value:
            return value
    options.one_of("average", average, AVERAGES)
    if pos_label is None:
        raise InputError("pos_label=None is not a label. Pass the label of the positive class, or leave it out for 1.")
    target = read_target(y_true, y_score, sample_weight)
    if target.kind == "binary":
        return _binary(AVERAGE_PRECISION, target, pos_label)
    if pos_label != 1:
        _refuse_pos_label(target)
    matrix = target.multilabel(1) if target.kind == "multilabel" else target.multiclass(target.classes)
    return averaged(AVERAGE_PRECISION, matrix, average)
