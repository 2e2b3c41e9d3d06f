"""Reads the columns that are given after the evaluation, to divide its rows into segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.arrays import Flags, Ints
from rocsolid.caching import cached_property
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.frames import Unpickled, column_names, is_table, looked_up
from rocsolid.inputs.key_columns import key_column, key_series
from rocsolid.inputs.libraries import is_instance
from rocsolid.inputs.rows import Rows, aligned_index, flattened, missing_rows
from rocsolid.inputs.sample import Sample

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Segments:
    """This holds the group of each row that is still in use, and what each group is called."""

    groups: Ints
    """Numbered from 0, leaving no number out. The numbers do not follow the order of the keys."""
    of_groups: Sequence[Column]
    """Each column that was given, with a value for each group."""
    chosen: Flags | None = None
    """Of the rows that were in use, those that have a key. None for all."""
    n_dropped: int = 0
    """The rows dropped for having no key, with `count` expanded."""

    def __getstate__(self) -> dict[str, Any]:
        # The levels of a categorical column may be those of other columns too.
        return vars(self) | {"of_groups": (), "keys": self.keys}

    def of(self, sample: Sample) -> Sample:
        """Keeps the rows of a sample that `groups` goes with."""
        return sample if self.chosen is None else sample.where(self.chosen)

    @cached_property
    def keys(self) -> "pl.DataFrame":
        """Gives a table with a row for each group, and a column for each one that was given."""
        import polars as pl

        return pl.DataFrame({column.name or "segment": key_series(column) for column in self.of_groups})


def read_segments(given: Any, rows: Rows, data: Any = None) -> Segments:
    """Reads the segments of some rows from values, names in `data`, a list of either, a dict or a table."""
    columns = [key_column(values, name) for name, values in _listed(given, rows, data)]
    in_use, chosen, n_dropped = rows_with_values(columns, rows)
    return Segments(*_combined(in_use), chosen, n_dropped)


def column_names_in(given: Any, method: str) -> list[str]:
    """Lists the columns to count again by, where the rows are not in memory and so can only be named."""
    names = [given] if isinstance(given, str) else given
    if not (isinstance(names, list | tuple) and names and all(isinstance(name, str) for name in names)):
        raise InputError(f"The rows of this evaluation are not in memory. Pass {method} the name of a column of data=.")
    _require_distinct(names)
    return list(names)


def rows_with_values(columns: Sequence[Column], rows: Rows) -> tuple[list[Column], Flags | None, int]:
    """Checks later columns and keeps their rows in use. It also gives the `chosen` and `n_dropped` of `Segments`."""
    columns = [flattened(column, rows.shape, "the labels") for column in columns]
    aligned_index([Column("the rows evaluated", np.empty(0), index=rows.index), *columns])
    gaps = [found for column in columns if (found := missing_rows(column, rows.missing)) is not None]
    kept, chosen, n_dropped = rows.kept, None, 0
    if gaps:
        present = ~np.logical_or.reduce(gaps)
        kept, chosen = (present, present) if kept is None else (kept & present, present[kept])
        n_dropped = int(np.count_nonzero(~chosen) if rows.count is None else rows.count[~chosen].sum())
        if not chosen.any():
            titles = " or ".join(column.title for column in columns)
            raise InputError(f"Every row has a missing value in {titles}. Fill them in, or pass another column.")
    return [column.where(kept) for column in columns], chosen if n_dropped else None, n_dropped


def _combined(columns: Sequence[Column]) -> tuple[Ints, list[Column]]:
    *earlier, last = columns
    groups, values = last.ids()
    if not earlier:
        return groups, [last.with_values(values)]
    outer, of_outer = _combined(earlier)
    groups, pairs = numbered(outer * len(values) + groups, rising=False)
    in_outer, in_last = np.divmod(pairs, len(values))
    of_groups = [column.with_values(column.values[in_outer]) for column in of_outer]
    return groups, [*of_groups, last.with_values(values[in_last])]


def _listed(given: Any, rows: Rows, data: Any) -> list[tuple[str | None, Any]]:
    """Lists the name, where one is known, and the values of each column that `given` stands for."""
    if is_instance(given, "polars", "LazyFrame"):
        given = given.collect()
    elif is_instance(given, "pandas", "MultiIndex"):
        given = given.to_frame(index=False)
    if is_table(given):
        found = [
            looked_up(name, given) if isinstance(name, str) else (name, given[name]) for name in column_names(given)
        ]
        found = [(name, looked_up(values, data)[1]) for name, values in found]
    elif isinstance(given, list | tuple) and _lists_columns(given, rows, data):
        found = [looked_up(item, data) for item in given]
    else:
        return [looked_up(given, data)]
    if not found:
        raise InputError("There is no column to take the segments from. Pass at least one.")
    own = [getattr(values, "name", None) if name is None else name for name, values in found]
    names = [f"segment_{number}" if name in (None, "") else str(name) for number, name in enumerate(own, 1)]
    _require_distinct(names)
    return [(name, values) for name, (_, values) in zip(names, found, strict=True)]


def _lists_columns(items: Sequence[Any], rows: Rows, data: Any) -> bool:
    """Tells whether a list holds columns or their names, and not a value for each row."""
    names = [] if data is None else column_names(data)
    if len(items) == rows.shape[0]:
        return len(items) <= len(names) and all(isinstance(item, str) and item in names for item in items)
    may_name = len(items) <= len(names) or isinstance(data, Unpickled)
    return all(may_name if isinstance(item, str | int) else hasattr(item, "__len__") for item in items)


def _require_distinct(names: Sequence[str]) -> None:
    if repeated := next((name for at, name in enumerate(names) if name in names[:at]), None):
        raise InputError(f"Column {quoted(repeated)} is given twice. Pass each once, under a name of its own.")
