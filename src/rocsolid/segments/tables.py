"""Builds tables that have a row for each segment, by the operations of Polars that also work in a forked process."""

from functools import reduce
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from rocsolid.arrays import Array, Ints

if TYPE_CHECKING:
    import polars as pl

Columns: TypeAlias = dict[str, Array]


def as_table(columns: Columns) -> "pl.DataFrame":
    """Returns columns as a table, with null in place of NaN."""
    import polars as pl

    return pl.DataFrame(columns, nan_to_null=True)


def rows_at(table: "pl.DataFrame", rows: Any) -> "pl.DataFrame":
    """Takes some rows of a table column by column, since `table[rows]` hangs in a forked process."""
    import polars as pl

    # Polars would read a name such as "^a.*$" as a pattern.
    return pl.DataFrame({column.name: column.alias("").gather(rows) for column in table})


def named(keys: "pl.DataFrame") -> "pl.Series":
    """Returns one name for each segment, which is its key or, with several columns, their values joined."""
    if keys.width == 1:
        return keys.to_series().alias("segment")
    return reduce(lambda left, right: left + " / " + right, (column.alias("").cast(str) for column in keys)).alias(
        "segment"
    )


def in_order(*keys: "pl.Series", first: int | None = None) -> Ints:
    """Returns the positions of some keys in sorted order, or only so many of the `first`.

    NumPy sorts them, because Polars' `arg_sort` hangs in a forked process.
    """
    # Renamed, since Polars would read a name such as "*" as a pattern.
    columns = [part for column in keys for part in _sortable(column.alias(""))]
    return (np.argsort(columns[0]) if len(columns) == 1 else np.lexsort(columns[::-1]))[:first]


def _sortable(keys: "pl.Series") -> list[Array]:
    """Gives numbers that sort as some keys do. Text that is all numbers, such as folds, has 2 before 10."""
    import polars as pl

    if keys.dtype not in (pl.String, pl.Categorical):
        return [
            np.array(keys.to_list(), object)
            if "128" in str(keys.to_physical().dtype)
            else keys.to_physical().to_numpy()
        ]
    keys = keys.cast(pl.String)
    ranks = keys.cast(pl.Enum(keys.gather(keys.arg_unique()).sort(multithreaded=False))).to_physical().to_numpy()
    numbers = keys.cast(pl.Float64, strict=False)
    return [ranks] if numbers.has_nulls() else [numbers.to_numpy(), ranks]


def keyed(keys: "pl.DataFrame", columns: Columns) -> "pl.DataFrame":
    """Returns a table in order of key: `segment`, then the columns, and then each key if there are several."""
    table = as_table(columns).insert_column(0, named(keys))
    for column in keys if keys.width > 1 else ():
        name = column.name
        while name in table.columns or (name != column.name and name in keys.columns):
            name = f"segment_{name}"
        table = table.hstack([column.alias(name)])
    return rows_at(table, in_order(*keys))
