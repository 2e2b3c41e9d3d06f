"""A shortcut for short arrays with labels of 0 and 1: one compiled call that checks, sorts and measures them."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.tensors import is_on_device
from rocsolid.measures.auc import GINI, ROC_AUC, pairs_won
from rocsolid.measures.average_precision import AVERAGE_PRECISION, precision_gained
from rocsolid.measures.curves import Curve
from rocsolid.measures.fit import Fit
from rocsolid.measures.metric import Metric
from rocsolid.measures.partial_auc import Range, recall_between

# From here on, a second thread gains more than the steps in Python lose.
MOST_ROWS = 150_000
_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)
_BITS_OF_ONE = int(np.float64(1).view(np.int64))


@cache
def _compiled(name: str, *arguments: Any) -> Any:
    return getattr(import_module("rocsolid.counting.kernels.small"), name)(*arguments)


def _plain(column: Column, beside: Column, takes_text: bool = False) -> Array | None:
    """Returns a column's numbers, if none is missing and its rows pair up by position. Two texts become booleans."""
    if column.gaps is not None and np.count_nonzero(column.gaps):
        return None
    if not (column.index is beside.index or column.index is None or column.index.equals(beside.index)):
        return None
    if column.levels is None:
        return column.values.astype(np.float16) if column.narrow_type == "float16" else column.values
    if not takes_text or len(column.levels) != 2:
        return None
    first, second = column.value_of(0), column.value_of(1)
    return column.values == int(second > first) if type(first) is type(second) is str else None


def _unwrapped(labels: Any, scores: Any, weight: Any, takes_text: bool) -> list[Any] | None:
    """Returns the three inputs as arrays, if they are short and plain columns."""
    if scores is None or not hasattr(labels, "__len__") or len(getattr(labels, "shape", [0])) != 1:
        return None
    if len(labels) > MOST_ROWS or is_on_device(scores):
        return None
    columns = [to_column(labels, "labels"), to_column(scores, "scores")]
    if weight is not None:
        columns.append(to_column(weight, "weights"))
    arrays, indexed = list[Any](), columns[0]
    for column in columns:
        indexed = column if indexed.index is None else indexed
        if (values := _plain(column, indexed, takes_text and not arrays)) is None:
            return None
        arrays.append(values)
    return [*arrays, None][:3]


def _arguments(labels: Any, scores: Any, weight: Any, takes_text: bool) -> tuple[Any, ...] | None:
    """Returns the arguments of a compiled loop and the type of the scores, if the input is short and plain."""
    is_plain = type(labels) is type(scores) is np.ndarray and (weight is None or type(weight) is np.ndarray)
    if not is_plain or (takes_text and labels.dtype.kind in "UO"):
        arrays = _unwrapped(labels, scores, weight, takes_text)
        if arrays is None:
            return None
        labels, scores, weight = arrays
    if labels.ndim != 1 or labels.shape != scores.shape or len(labels) > MOST_ROWS:
        return None
    if not (labels.flags.aligned and scores.flags.aligned):
        return None
    label_type, score_type, one = labels.dtype, scores.dtype, 1
    if not (score_type is _FLOAT64 or (score_type.char in "dfeibhBH" and score_type.isnative)):
        return None
    if label_type is _FLOAT64:
        labels, one = labels.view(_INT64), _BITS_OF_ONE
    elif label_type is not _INT64 and label_type.kind not in "biu":
        return None
    if weight is not None:
        if weight.shape != labels.shape or weight.dtype.char not in "dfli" or not weight.flags.aligned:
            return None
        weight = np.ascontiguousarray(weight, _FLOAT64)
    return np.ascontiguousarray(labels, _INT64), one, np.ascontiguousarray(scores, _FLOAT64), weight, score_type


@jit.portable
def _no_parameters(positives: float, negatives: float, setting: float) -> tuple[float, ...]:
    return ()


@jit.portable
def _setting_alone(positives: float, negatives: float, setting: float) -> tuple[float, ...]:
    return (setting,)


@jit.portable
def _up_to_fpr(positives: float, negatives: float, max_fpr: float) -> tuple[float, ...]:
    return 0.0, max_fpr * negatives, positives


@lru_cache(256)
def _loop_for(measure: Callable[..., Fit], is_weighted: bool) -> tuple[Callable[..., float], float] | None:
    """Returns the compiled loop that takes a measure as a share of its range, and the loop's setting, if it has one."""
    if measure in (ROC_AUC.measure, GINI.measure):
        return _compiled("measure_loop", pairs_won, _no_parameters, is_weighted), 0.0
    if measure is AVERAGE_PRECISION.measure:
        return _compiled("measure_loop", precision_gained, _setting_alone, is_weighted), 1.0
    match getattr(measure, "args", None):
        case (Range("fpr", 0.0, max_fpr), bool()):
            return _compiled("measure_loop", recall_between, _up_to_fpr, is_weighted), max_fpr
    return None


def quick_value(metric: Metric, labels: Any, scores: Any, weight: Any, takes_text: bool = False) -> float:
    """Returns the value of a metric, or NaN if it has no compiled loop or the input is not short and plain.

    With `takes_text`, labels may be two texts, of which the greater is the positive one.
    """
    if not jit.in_use() or (given := _arguments(labels, scores, weight, takes_text)) is None:
        return math.nan
    if (found := _loop_for(metric.measure, weight is not None)) is None:
        return math.nan
    (loop, setting), (labels, one, scores, weight, _) = found, given
    return metric.least + (metric.most - metric.least) * loop(labels, one, scores, weight, setting)


def quick_curve(labels: Any, scores: Any, weight: Any) -> Curve | None:
    """Returns every point of the curve, with the scores in their own type, if the input is short and plain."""
    if not jit.in_use() or (given := _arguments(labels, scores, weight, takes_text=False)) is None:
        return None
    scores, tp, fp = _compiled("curve_loop", weight is not None)(*given[:-1])
    return Curve(scores.astype(given[-1], copy=False), tp, fp) if len(scores) else None
