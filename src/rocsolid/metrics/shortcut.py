"""The way around all steps in Python, for a small array of 0s and 1s with ordinary scores."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from rocsolid import jit
from rocsolid.counting.folds import Term
from rocsolid.inputs.columns import to_column

# From here on, a second thread gains more than the steps in Python lose.
_MOST_ROWS = 150_000
_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)
_BITS_OF_ONE = int(np.float64(1).view(np.int64))


@cache
def _compiled(term: Term, parameters: tuple[float, ...], is_weighted: bool) -> Callable[..., float]:
    from rocsolid.counting.kernels.small import in_one_call

    return in_one_call(term, parameters, is_weighted)


def _is_coded_in_order(levels: Any) -> bool:
    """Whether these are two texts of which the greater, which is the positive one, has the code 1."""
    return levels is not None and len(levels) == 2 and set(map(type, levels)) == {str} and levels[0] < levels[1]


def _unwrapped(takes_text: bool, **given: Any) -> list[Any] | None:
    """Short columns of numbers as arrays, if they have no gaps and pair up by position."""
    if given["scores"] is None or not hasattr(given["labels"], "__len__") or getattr(given["labels"], "ndim", 1) != 1:
        return None
    if len(given["labels"]) > _MOST_ROWS or getattr(given["scores"], "is_cuda", False):
        return None
    columns = {role: to_column(values, role) for role, values in given.items() if values is not None}
    if takes_text and _is_coded_in_order(columns["labels"].levels):
        columns["labels"] = replace(columns["labels"], levels=None)
    if any(c.levels is not None or (c.gaps is not None and c.gaps.any()) for c in columns.values()):
        return None
    indexes = [column.index for column in columns.values() if column.index is not None]
    if not all(indexes[0].equals(index) for index in indexes[1:]):
        return None
    return [columns[role].values if role in columns else None for role in given]


def shortcut(
    term: Term, parameters: tuple[float, ...], labels: Any, scores: Any, weight: Any, takes_text: bool = False
) -> float:
    """The measure, or NaN for any input that needs a closer look."""
    if not jit.in_use():
        return math.nan
    if not (type(labels) is type(scores) is np.ndarray and (weight is None or type(weight) is np.ndarray)):
        arrays = _unwrapped(takes_text, labels=labels, scores=scores, weights=weight)
        if arrays is None:
            return math.nan
        labels, scores, weight = arrays
    if labels.ndim != 1 or labels.shape != scores.shape or len(labels) > _MOST_ROWS:
        return math.nan
    label_type, score_type, one = labels.dtype, scores.dtype, 1
    if not (score_type is _FLOAT64 or score_type.char in "dfeibhBH"):
        return math.nan
    if label_type is _FLOAT64:
        labels, one = labels.view(_INT64), _BITS_OF_ONE
    elif label_type is not _INT64 and label_type.kind not in "biu":
        return math.nan
    if weight is not None:
        if weight.shape != labels.shape or weight.dtype.char not in "dfli":
            return math.nan
        weight = np.ascontiguousarray(weight, _FLOAT64)
    labels, scores = np.ascontiguousarray(labels, _INT64), np.ascontiguousarray(scores, _FLOAT64)
    if not (labels.flags.aligned and scores.flags.aligned and (weight is None or weight.flags.aligned)):
        return math.nan
    return _compiled(term, parameters, weight is not None)(labels, one, scores, weight)
