"""`roc_auc_score` and `average_precision_score` try the shortcut, and import the rules for other input only on use."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.metric import Metric
from rocsolid.metrics.shortcut import quick_value

if TYPE_CHECKING:
    from rocsolid.metrics.averages import Average


def roc_metric(max_fpr: Any) -> Metric:
    """Returns the AUC or, given a false positive rate below 1, the standardized partial AUC up to it."""
    if max_fpr is None:
        return ROC_AUC
    return _auc_up_to(max_fpr) if type(max_fpr) is float else _auc_up_to.__wrapped__(max_fpr)


@lru_cache(64)
def _auc_up_to(max_fpr: Any) -> Metric:
    from rocsolid.inputs import options
    from rocsolid.measures.partial_auc import Range, partial_auc

    if (max_fpr := options.number("max_fpr", max_fpr)) == 1:
        return ROC_AUC
    return partial_auc(Range("fpr", 0.0, options.share("max_fpr", max_fpr)), standardize=True)


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: "Average" = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
    pos_label: Any = None,
) -> Any:
    """Returns the area under the ROC curve: a float, or with `average=None` one for each class.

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
    metric = roc_metric(max_fpr)
    if pos_label is None and average == "macro" and multi_class == "raise":
        value = quick_value(metric, y_true, y_score, sample_weight, True)
        if value == value:
            return value
    from rocsolid.metrics.targets import roc_auc_of

    return roc_auc_of(
        metric,
        y_true,
        y_score,
        average=average,
        sample_weight=sample_weight,
        multi_class=multi_class,
        labels=labels,
        pos_label=pos_label,
    )


def average_precision_score(
    y_true: Any, y_score: Any, *, average: "Average" = "macro", pos_label: Any = 1, sample_weight: Any = None
) -> Any:
    """Returns the precision-recall curve's area as a sum of steps: a float, or with `average=None` one for each class.

    Args:
        y_true: Binary or multiclass labels, or a matrix of 0 and 1 with a column for each label.
        y_score: A score for each row, or a column of them for each class or label.
        average: `"macro"`, `"weighted"`, `"micro"`, `"samples"` or None. Binary targets ignore it.
        pos_label: The positive class of a binary target.
        sample_weight: Each row's weight, finite and not negative.

    With no positive, it warns and gives 0.
    """
    if pos_label == 1 and average == "macro":
        value = quick_value(AVERAGE_PRECISION, y_true, y_score, sample_weight)
        if value == value:
            return value
    from rocsolid.metrics.targets import average_precision_of

    return average_precision_of(y_true, y_score, average=average, pos_label=pos_label, sample_weight=sample_weight)
