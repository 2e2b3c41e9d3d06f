"""The `data=` argument: columns by name, from a pandas, Polars or Arrow table, a dict or a record array."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rocsolid.errors import InputError, listed, quoted
from rocsolid.inputs.columns import Column, is_instance, to_column

NAMES_SHOWN = 20
_LAZY_TABLES = {
    "polars": ("polars", "LazyFrame"),
    "dask": ("dask.dataframe", "DataFrame"),
    "spark": ("pyspark.sql", "DataFrame"),
}


class Unpickled(dict[Any, Any]):
    """The columns that an evaluation used, which are all of its table that a pickle holds."""


def lazy_library(data: Any) -> str | None:
    """The library of a table whose rows are not in this process's memory, or None for any other."""
    return next((name for name, kind in _LAZY_TABLES.items() if is_instance(data, *kind)), None)


def is_table(given: Any) -> bool:
    """Whether this has named columns: a dict, a data frame or a record array."""
    return (
        isinstance(given, Mapping) or hasattr(given, "columns") or bool(getattr(getattr(given, "dtype", 0), "names", 0))
    )


def column_names(data: Any) -> list[Any]:
    """The names of a table's columns."""
    if is_instance(data, "polars", "DataFrame"):  # Asking Polars for an attribute that it lacks is slow.
        return list(data.columns)
    if is_instance(data, "pandas", "DataFrame"):
        missing = sys.modules["pandas"].NA  # It cannot be compared with another name.
        return [None if name is missing else name for name in data.columns.tolist()]
    if isinstance(data, Mapping):
        return list(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names)
    for attribute in ("column_names", "columns"):
        if hasattr(data, attribute):
            return list(getattr(data, attribute))
    fix = "rocsolid.read(path)" if isinstance(data, str | os.PathLike) else "a data frame or a dict"
    raise InputError(f"data= is a {type(data).__name__}, which has no named columns. Pass {fix}.")


def require_column(name: Any, names: Sequence[Any]) -> None:
    """Refuses a name that is not that of exactly one column."""
    if names.count(name) > 1:
        raise InputError(f"There are {names.count(name)} columns named {quoted(name)}. Rename all but one.")
    if name not in names:
        from difflib import get_close_matches

        spelt = {str(known).casefold(): known for known in names}
        nearest = get_close_matches(str(name).casefold(), spelt, n=1, cutoff=0.5)
        hint = f" Did you mean {quoted(spelt[nearest[0]])}?" if nearest else ""
        raise InputError(f"There is no column {quoted(name)}. The columns are {listed(names, NAMES_SHOWN)}.{hint}")


def looked_up(given: Any, data: Any) -> tuple[str | None, Any]:
    """The name and the values of a column of `data`, if `given` is a name; otherwise no name, and itself."""
    if data is None or not isinstance(given, str | int | np.integer):
        return None, given
    if isinstance(data, Unpickled) and given not in data:
        raise InputError(
            f"Column {quoted(given)} is not here, because a pickled result keeps only the columns that it used, so "
            "that no other data travels with it. Pass the column's values in place of its name."
        )
    require_column(given, column_names(data))
    return str(given), data[given]


def column_of(given: Any, role: str, data: Any) -> Column:
    """The input for `role`: a column of `data` if it is a name, and otherwise itself."""
    name, values = looked_up(given, data)
    return to_column(values, role, name)
