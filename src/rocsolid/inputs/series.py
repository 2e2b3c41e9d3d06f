"""Reads a column of pandas, Polars or Arrow.

Narwhals gives them all the methods of a Polars Series, so one reader serves. It costs more than a small evaluation, so
numbers, categories and Arrow's text, which NumPy or Polars can take as they stand, go around it.
"""

import sys
from typing import Any

import numpy as np

from rocsolid.arrays import Array
from rocsolid.inputs.cells import Contents, from_anything, from_numpy
from rocsolid.inputs.distinct import numbered, numbered_by_first_row, split_in_two
from rocsolid.inputs.libraries import is_instance

# These are the names that Polars and Arrow give to the types of numbers that NumPy has too, with its kind for each.
_KINDS = {"bool": "b", "boolean": "b", "halffloat": "f", "float": "f", "double": "f"} | {
    f"{name}{bits}": name[0] for name in ("int", "uint", "float") for bits in (8, 16, 32, 64)
}


def from_series(given: Any, title: str) -> Contents:
    """Reads one column of a data frame library."""
    if is_instance(given, "pandas", "Series", "Index"):
        if isinstance(given.dtype, np.dtype):
            return from_numpy(given.to_numpy(), title)
        given = given.array
    if is_instance(given, "pandas.arrays", "ArrowExtensionArray"):
        given = given.__arrow_array__()
    if (numbers := _as_numbers(given)) is not None:
        return from_numpy(numbers, title)
    if is_instance(given, "pandas", "Categorical"):
        return Contents(
            given.codes, np.asarray(given.categories, dtype=object), given.codes < 0, is_ordered=given.ordered
        )
    series = _with_polars_methods(given)
    if not series.null_count():
        return _without_nulls(series, title)
    is_null = series.is_null().to_numpy()
    cells = Contents(np.empty(0)) if is_null.all() else _without_nulls(series.drop_nulls(), title)
    values = np.zeros((len(series), *cells.values.shape[1:]), cells.values.dtype)
    gaps = np.ones(values.shape, np.bool_)
    values[~is_null], gaps[~is_null] = cells.values, False if cells.gaps is None else cells.gaps
    return cells._replace(values=values, gaps=gaps)


def _as_numbers(given: Any) -> Array | None:
    """Converts a column of numbers, unless nulls would turn its integers into floats or objects."""
    if is_arrow := is_instance(given, "pyarrow", "Array", "ChunkedArray"):
        kind = _KINDS.get(str(given.type))
    else:
        kind = getattr(dtype := given.dtype, "kind", None) or _KINDS.get(type(dtype).__name__.lower())
    if kind not in ("b", "i", "u", "f"):
        return None
    numbers: Array = np.asarray(given) if is_arrow else given.to_numpy()
    return numbers if numbers.dtype.kind == kind else None


def _with_polars_methods(given: Any) -> Any:
    if is_instance(given, "polars", "Series"):
        return given.alias("")  # Polars would read a name such as "*" as a pattern.
    if not is_instance(given, "pyarrow", "Array", "ChunkedArray"):
        given = sys.modules["pandas"].Series(given)
    elif str(given.type).startswith(("string", "large_string", "dictionary")):
        import polars as pl

        if getattr(given.type, "ordered", False) and len(given):
            order = (given.combine_chunks() if hasattr(given, "chunks") else given).dictionary.drop_null()
            if "string" in str(order.type):
                return pl.Series(given).cast(pl.String).cast(pl.Enum(order.to_pylist()))
        return pl.Series(given)
    elif str(given.type).startswith("run_end_encoded"):  # Arrow's own functions do not take this type.
        return _with_polars_methods(sys.modules["pyarrow"].array(given.to_pylist()))
    elif not hasattr(given, "chunks"):
        given = sys.modules["pyarrow"].chunked_array([given])
    import narwhals

    return narwhals.from_native(given, series_only=True)


def _without_nulls(series: Any, title: str) -> Contents:
    dtype, is_polars = series.dtype, is_instance(series, "polars", "Series")
    name = type(dtype).__name__
    if is_polars and name in ("Categorical", "Enum") and len(series):
        return _from_categories(series)
    if is_polars and name == "String":
        codes, rows = numbered_by_first_row(series)
        # Labels are faster to get one by one.
        levels = series.gather(rows) if len(rows) > 2 else np.array([series[row] for row in rows.tolist()], object)
        return Contents(codes, levels, is_numbered=True)
    is_for_numpy = dtype.is_temporal() or name.lower() in _KINDS
    cells = from_numpy(series.to_numpy(), title) if is_for_numpy else from_anything(series.to_list(), title)
    if cells.levels is None or not (dtype.is_temporal() or name in ("Decimal", "Binary")):
        return cells
    import polars as pl

    # The levels are taken from the series itself, so that they keep their type and their time zone.
    rows = np.empty(len(cells.levels), np.int64)
    rows[cells.values] = np.arange(len(series))
    return cells._replace(levels=series[rows] if is_polars else pl.Series(series[rows].to_list()))


def _from_categories(series: Any) -> Contents:
    """Reads only the categories that occur, since those of a Polars Series may be shared with every other column."""
    pl, physical = sys.modules["polars"], series.to_physical()
    if series.dtype == pl.Enum:
        return Contents(physical.to_numpy(), series.dtype.categories, is_ordered=True)
    if (split := split_in_two(physical.to_numpy())) and len(split[0]) == 2:
        levels = np.array([series.dtype.categories[int(code)] for code in split[0]], object)
        return Contents(split[1].view(np.uint8), levels, is_numbered=True)
    codes, occurring = numbered(physical.to_numpy())
    rows = np.empty(len(occurring), np.int64)
    rows[codes] = np.arange(len(codes))
    return Contents(codes, series.gather(rows).cast(pl.String), is_numbered=True)
