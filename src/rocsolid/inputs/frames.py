"""Finds columns by name in `data=`, which is a pandas, Polars or Arrow table, a dict or a record array."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rocsolid.errors import InputError, did_you_mean, listed, quoted
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.libraries import is_frame, is_instance, is_series

NAMES_SHOWN = 20
_LAZY_TABLES = (
    ("lazy", "polars", "LazyFrame"),
    ("dask", "dask.dataframe", "DataFrame"),
    ("spark", "pyspark.sql", "DataFrame"),
    ("spark", "pyspark.sql.connect.dataframe", "DataFrame"),
)


class Batched:
    """This marks a table that is read in batches, as a `BatchSource` of `engines.out_of_core`."""


class Unpickled(dict[Any, Any]):
    """This holds the columns that an evaluation used, which are all of its table that a pickle keeps."""


def lazy_library(data: Any) -> str | None:
    """Names the engine for a table whose rows are not in this process's memory, or gives None for any other."""
    if data is None or is_frame(data):
        return None
    if isinstance(data, Batched):
        return "out_of_core"
    found = next((engine for engine, *kind in _LAZY_TABLES if is_instance(data, *kind)), None)
    return found or ("stream" if hasattr(type(data), "__arrow_c_stream__") and not is_series(data) else None)


def require_in_memory(data: Any, purpose: str, alternative: str) -> None:
    """Refuses a table whose rows are elsewhere, for a purpose that needs them here."""
    if lazy_library(data):
        raise InputError(f"{purpose} needs the rows in memory. Collect the columns that it uses, or {alternative}.")


def batches_of(query: Any, n_rows: int) -> Iterator[Any]:
    """Runs a Polars LazyFrame, and gives its rows so many at a time."""
    batches = query.collect_batches(chunk_size=n_rows)
    yield from batches
    # Polars 1.35 ends the batches of a query that fails as if they were all, and keeps the error in a future.
    if future := getattr(batches, "_fut", None):
        batches._fut = None
        future.result()


def is_table(given: Any) -> bool:
    """Tells whether something has named columns, as a dict, a data frame and a record array do."""
    return (
        isinstance(given, Mapping) or hasattr(given, "columns") or bool(getattr(getattr(given, "dtype", 0), "names", 0))
    )


def column_names(data: Any) -> list[Any]:
    """Lists the names of a table's columns."""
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
        known = listed(names, NAMES_SHOWN)
        raise InputError(f"There is no column {quoted(name)}. The columns are {known}.{did_you_mean(name, names)}")


def resolve_column(given: Any, data: Any) -> tuple[str | None, Any]:
    """Gives the name and the values of the column of `data` that `given` names, or else no name and `given` itself."""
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
    """Reads the input for `role`, which is a column of `data` if it is a name, and otherwise itself."""
    name, values = resolve_column(given, data)
    return to_column(values, role, name)
