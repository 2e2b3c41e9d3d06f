"""Unwraps short columns that need no message, for the shortcut of `rocsolid.metrics`."""

from typing import Any

import numpy as np

from rocsolid.arrays import Array
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.tensors import is_on_device


def _plain(column: Column, beside: Column, takes_text: bool) -> Array | None:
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


def plain_arrays(labels: Any, scores: Any, weight: Any, takes_text: bool) -> list[Any] | None:
    """Returns the three inputs as arrays, if they are on the host, miss no cell and pair up by position."""
    if is_on_device(scores):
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
