"""Reads a key that may have several columns, as segments and clusters may, and numbers their combinations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rocsolid.arrays import Ints
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.frames import Unpickled, column_names, is_table, resolve_column
from rocsolid.inputs.images import Images
from rocsolid.inputs.libraries import is_instance


def combined(columns: Sequence[Column]) -> tuple[Ints, list[Column]]:
    """Numbers the rows from 0 by their values in all the columns, and gives the columns with a row for each number."""
    *earlier, last = columns
    groups, values = last.ids()
    if not earlier:
        return groups, [last.with_values(values)]
    outer, of_outer = combined(earlier)
    groups, pairs = numbered(outer * len(values) + groups, rising=False)
    in_outer, in_last = np.divmod(pairs, len(values))
    of_groups = [column.with_values(column.values[in_outer]) for column in of_outer]
    return groups, [*of_groups, last.with_values(values[in_last])]


def listed_columns(given: Any, noun: str, shape: tuple[int, ...], data: Any) -> list[tuple[str | None, Any]]:
    """Lists the name, where one is known, and the values of each column that `given` stands for."""
    if is_instance(given, "polars", "LazyFrame"):
        given = given.collect()
    elif is_instance(given, "pandas", "MultiIndex"):
        given = given.to_frame(index=False)
    if is_table(given):
        found = [
            resolve_column(name, given) if isinstance(name, str) else (name, given[name])
            for name in column_names(given)
        ]
        found = [(name, resolve_column(values, data)[1]) for name, values in found]
    elif isinstance(given, list | tuple) and _lists_columns(given, shape, data):
        found = [resolve_column(item, data) for item in given]
    else:
        return [resolve_column(given, data)]
    if not found:
        raise InputError(f"There is no column to take the {noun}s from. Pass at least one.")
    own = [getattr(values, "name", None) if name is None else name for name, values in found]
    names = [f"{noun}_{number}" if name in (None, "") else str(name) for number, name in enumerate(own, 1)]
    require_distinct(names)
    return [(name, values) for name, (_, values) in zip(names, found, strict=True)]


def _lists_columns(items: Sequence[Any], shape: tuple[int, ...], data: Any) -> bool:
    """Tells whether a list holds columns or their names, and not a value for each row."""
    names = [] if data is None else column_names(data)
    if len(items) == shape[0] or (isinstance(shape, Images) and len(items) == len(shape.shapes)):
        return len(items) <= len(names) and all(isinstance(item, str) and item in names for item in items)
    may_name = len(items) <= len(names) or isinstance(data, Unpickled)
    return all(may_name if isinstance(item, str | int) else hasattr(item, "__len__") for item in items)


def require_distinct(names: Sequence[str]) -> None:
    """Refuses a column that is named twice."""
    if repeated := next((name for at, name in enumerate(names) if name in names[:at]), None):
        raise InputError(f"Column {quoted(repeated)} is given twice. Pass each once, under a name of its own.")
