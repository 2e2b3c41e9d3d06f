"""The figure that models are judged on, where an option names it."""

from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from rocsolid.errors import InputError, option
from rocsolid.inputs import options

MetricName: TypeAlias = Literal["roc_auc", "average_precision", "partial_auc", "recall"]


class MetricChoice(NamedTuple):
    """A verb of a comparison, and its own arguments."""

    name: MetricName
    keywords: dict[str, Any]


def read_metric(
    metric: MetricName = "roc_auc", max_fpr: float | None = None, standardize: bool = False
) -> MetricChoice:
    """The metric, if it has an FPR just where it needs one."""
    options.one_of("metric", metric, get_args(MetricName))
    partial_auc, recall = option("metric", "partial_auc"), option("metric", "recall")
    if standardize and metric != "partial_auc":
        raise InputError(f"{option('standardize')} is for a partial AUC. Add {partial_auc}.")
    if metric not in ("partial_auc", "recall"):
        if max_fpr is not None:
            raise InputError(f"{option('max_fpr')} is for part of the curve. Add {recall} or {partial_auc}.")
        return MetricChoice(metric, {})
    if max_fpr is None:
        raise InputError(f"{option('metric', metric)} needs a false positive rate. Pass it with {option('max_fpr')}.")
    limit = options.share("max_fpr", max_fpr, ends=True)
    if metric == "recall":
        return MetricChoice(metric, {"max_fpr": limit})
    if limit == 0:
        raise InputError(f"{option('max_fpr', 0)} leaves no area. Pass a rate above 0.")
    return MetricChoice(metric, {"fpr": (0.0, limit), "standardize": standardize})
