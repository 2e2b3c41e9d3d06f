"""The two areas follow scikit-learn's rules for each kind of target."""

from typing import Any

import numpy as np

from rocsolid.arrays import Array
from rocsolid.counting.targets import tally_of_target
from rocsolid.errors import InputError, option, quoted
from rocsolid.inputs import options
from rocsolid.inputs.distinct import extremes
from rocsolid.inputs.targets import Target, read_target
from rocsolid.inputs.tensors import fetched, widened
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.metric import AS_SAMPLED, Metric
from rocsolid.metrics.averages import AVERAGES, Average, averaged
from rocsolid.metrics.undefined import fill_undefined


def _binary(metric: Metric, target: Target, positive: Any) -> float:
    if len(target.classes) == 2 and positive not in target.classes:
        raise InputError(f"{option('pos_label', positive)} is not a valid label. {target.found()}: pass one of those.")
    fit = metric.measure(tally_of_target(target, positive, areas_only=True), AS_SAMPLED)
    return float(fill_undefined(metric, fit.value_alone())[0])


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
    """Tells whether the scores of every row sum to 1."""
    if isinstance(scores, np.ndarray):
        sums = np.einsum("ij->i", scores, dtype=np.result_type(scores, np.float32))
    else:
        sums = fetched(widened(scores).sum(dim=1))
    return np.allclose(1, extremes(sums))


def _multiclass_roc(metric: Metric, target: Target, average: Average, strategy: str, labels: Any) -> float | Array:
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
        return averaged(metric, target.multiclass(classes), average)
    if average is None:
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'.")
    if target.rows.weight is not None:
        raise InputError(
            'sample_weight is not supported for multi_class="ovo". Use evaluate_multiclass, which takes it.'
        )
    if len(target.classes) == 1:
        return float(fill_undefined(metric, np.array([np.nan]))[0])
    return averaged(metric, target.multiclass(classes, only_present=True), average, "ovo")


def roc_auc_of(
    metric: Metric,
    y_true: Any,
    y_score: Any,
    *,
    average: Average,
    sample_weight: Any,
    multi_class: str,
    labels: Any,
    pos_label: Any,
) -> Any:
    """Does `roc_auc_score` for any input."""
    options.one_of("average", average, AVERAGES)
    options.one_of("multi_class", multi_class, ("raise", "ovr", "ovo"))
    target = read_target(y_true, y_score, sample_weight)
    if target.kind == "binary" and target.scores.values.shape[1:] <= (2,):
        return _binary(metric, target, target.classes[-1] if pos_label is None else pos_label)
    if pos_label is not None:
        _refuse_pos_label(target)
    if target.kind == "multilabel":
        return averaged(metric, target.multilabel(target.implied_positive()), average)
    if metric is not ROC_AUC:
        raise InputError("Partial AUC is not available for multiclass targets. Leave out max_fpr.")
    return _multiclass_roc(metric, target, average, multi_class, labels)


def average_precision_of(y_true: Any, y_score: Any, *, average: Average, pos_label: Any, sample_weight: Any) -> Any:
    """Does `average_precision_score` for any input."""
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
