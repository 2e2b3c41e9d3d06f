"""Reads a column of segment keys, and gives keys back in a type that Polars can sort and JSON can hold."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.errors import quoted
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.libraries import is_instance

if TYPE_CHECKING:
    import polars as pl


def key_column(given: Any, name: str | None) -> Column:
    """Reads a column of keys. Categories that have an order of their own keep it, as an Enum."""
    column = to_column(given, "segments", name)
    return replace(column, levels=_as_enum(polars_series(column.levels))) if column.is_ordered else column


def _as_enum(levels: "pl.Series") -> "pl.Series":
    import polars as pl

    return levels.cast(pl.Enum(levels)) if levels.dtype == pl.String else levels


def key_series(column: Column) -> "pl.Series":
    """Gives the keys that a column's values stand for."""
    if is_instance(column.levels, "polars", "Series"):
        series: pl.Series = column.levels.gather(column.values)
        return series
    return polars_series(column.values if column.levels is None else column.levels[column.values])


def polars_series(values: Any) -> "pl.Series":
    """Converts keys to a Polars Series of their own type where that can be sorted, and otherwise of text."""
    import polars as pl

    if isinstance(values, pl.Series):
        return values
    if values.dtype.kind == "M":
        return pl.Series(values.astype(_polars_time_type(values.dtype)))
    if values.dtype.kind == "S":
        return pl.Series(np.strings.decode(values, "utf-8", "backslashreplace"))
    if values.dtype.kind in "biufU" and values.dtype.type is not np.longdouble:
        return pl.Series(values)
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in values.tolist()]
    kinds = set(map(type, cells))
    if kinds == {int, float} and all(float(cell) == cell for cell in cells):
        return pl.Series(cells, dtype=pl.Float64)
    if len(kinds) > 1:
        return pl.Series([quoted(cell) for cell in cells])
    is_plain = isinstance(cells[0], str | int | float) or hasattr(cells[0], "isoformat")
    series = pl.Series(cells, strict=False) if is_plain else None
    if series is None or series.has_nulls() or series.dtype == pl.Object:
        return pl.Series([str(cell) for cell in cells])
    return series


def _polars_time_type(dtype: np.dtype[Any]) -> str:
    """Names the nearest `datetime64` that Polars takes."""
    unit = np.datetime_data(dtype)[0]
    return f"datetime64[{'D' if unit in 'YMWD' else unit if unit in ('ms', 'ns') else 'us'}]"
