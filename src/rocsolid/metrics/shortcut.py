"""The way around all steps in Python, for a small array of 0s and 1s with ordinary scores."""

import math
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array
from rocsolid.counting.terms import Term
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.tensors import is_on_device
from rocsolid.measures.curves import Curve

# From here on, a second thread gains more than the steps in Python lose.
MOST_ROWS = 150_000
_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)
_BITS_OF_ONE = int(np.float64(1).view(np.int64))


@cache
def _compiled(name: str, *arguments: Any) -> Any:
    return getattr(import_module("rocsolid.counting.kernels.small"), name)(*arguments)


def _plain(column: Column, beside: Column, takes_text: bool = False) -> Array | None:
    """A column's numbers, if it has no gaps and pairs up by position. Of two texts, where the greater one stands."""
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
    """Short, plain columns as arrays."""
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
    """The input as the compiled calls take it, then the type of its scores. None if it needs a closer look."""
    if not jit.in_use():
        return None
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


class Shortcut(NamedTuple):
    """A measure as its term, and a formula of the classes' weights and a setting that gives the term's parameters."""

    term: Term
    parameters: Callable[[float, float, float], tuple[float, ...]]
    setting: float = 0.0

    def value(self, labels: Any, scores: Any, weight: Any, takes_text: bool = False) -> float:
        """The measure, or NaN for any input that needs a closer look."""
        if (given := _arguments(labels, scores, weight, takes_text)) is None:
            return math.nan
        (labels, one, scores, weight, _), (term, parameters, setting) = given, self
        value: float = _compiled("measure_loop", term, parameters, weight is not None)(
            labels, one, scores, weight, setting
        )
        return value


def quick_curve(labels: Any, scores: Any, weight: Any) -> Curve | None:
    """Every point, with the scores in their own type. None for any input that needs a closer look."""
    if (given := _arguments(labels, scores, weight, takes_text=False)) is None:
        return None
    scores, tp, fp = _compiled("curve_loop", weight is not None)(*given[:-1])
    return Curve(scores.astype(given[-1], copy=False), tp, fp) if len(scores) else None
