"""The table in which a later verb may name columns, kept from whatever the caller does to `data` meanwhile.

A frame may share its numbers with a NumPy array that can still be written to, and no library tells whether it does.
Copying a wide frame would cost many times the evaluation, so only a small one is copied whole. Of a large one, the
likeliest keys are copied, and the other columns are refused if a glimpse of them has changed.
"""

import copy
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Ints
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.columns import is_instance
from rocsolid.inputs.frames import column_names

MOST_CELLS_COPIED, MOST_KEYS_COPIED, ROWS_GLIMPSED = 100_000, 3, 128
_BATCHES_GLIMPSED = 4
_KINDS = {"M": "M", "m": "M", "i": "i", "u": "i", "f": "f"}


def snapshot(data: Any, *evaluated: Any) -> Any:
    """`data` as it is now. The arguments that were `evaluated` name columns that are unlikely to be keys."""
    if is_instance(data, "polars", "DataFrame"):
        # Column by column, since Polars gives a whole frame to its threads, and so hangs in a forked process.
        if _is_small(data):
            return {column.name: _copied(column) for column in data.get_columns()}
        return _Guarded.of(data.clone(), evaluated)
    if is_instance(data, "pandas", "DataFrame"):
        is_copied = _is_small(data) or not _copies_on_write()
        return data.copy() if is_copied else _Guarded.of(data.copy(deep=False), evaluated)
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        if _is_small(data):
            return data.from_arrays(list(map(_copied, data.columns)), schema=data.schema)
        return _Guarded.of(sys.modules["pyarrow"].table(data), evaluated)
    if isinstance(data, Mapping):
        return {name: _copied(column) for name, column in data.items()}
    return data.copy() if isinstance(data, np.ndarray) else data


def _is_small(table: Any) -> bool:
    return math.prod(table.shape) <= MOST_CELLS_COPIED


def _copies_on_write() -> bool:
    return int(sys.modules["pandas"].__version__.partition(".")[0]) >= 3


def _copied(column: Any) -> Any:
    """A column of any library, whose numbers are in memory of its own."""
    if is_instance(column, "polars", "Series"):
        # Joining two chunks is Polars' one plain copy.
        return column.slice(0, 1).append(column.slice(1)).rechunk() if _polars_kind(column.dtype) else column.clone()
    if is_instance(column, "pyarrow", "Array", "ChunkedArray"):
        pa, chunks = sys.modules["pyarrow"], getattr(column, "chunks", [column])
        return pa.concat_arrays(chunks) if chunks and pa.types.is_primitive(column.type) else column
    return column.copy() if is_instance(column, "pandas", "Series", "Index") else copy.copy(column)


@dataclass(frozen=True, eq=False)
class _Guarded(Mapping[Any, Any]):
    """The columns of a large table, whose cells can change only through memory that it shares."""

    table: Any
    copies: dict[Any, Any]
    glimpse: Any

    @classmethod
    def of(cls, table: Any, evaluated: Sequence[Any]) -> "_Guarded":
        names, kinds = column_names(table), _kinds(table)
        unlikely = [name for name in evaluated if isinstance(name, str | int)]
        likeliest = (name for wanted in "Mi" for name, kind in zip(names, kinds, strict=True) if kind == wanted)
        keys = [key for key in likeliest if isinstance(key, str | int) and key not in unlikely][:MOST_KEYS_COPIED]
        keys = [key for key in keys if names.count(key) == 1]
        copies = threads.spread(_copied, [table[key] for key in keys])
        return cls(table, dict(zip(keys, copies, strict=True)), _glimpse(table))

    def __getitem__(self, name: Any) -> Any:
        if name in self.copies:
            return self.copies[name]
        if name in column_names(self.glimpse) and _spelt(self.glimpse[name]) != _spelt(_glimpse(self.table)[name]):
            raise InputError(
                f"Column {quoted(name)} has changed since the evaluation, through an array that it shares its memory "
                "with. Evaluate again, or pass the column's values in place of its name."
            )
        return self.table[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(column_names(self.table))

    def __len__(self) -> int:
        return int(self.table.shape[1])


def _kinds(table: Any) -> list[str]:
    """For each column, `M` for times, `i` for integers, `f` for floats, or else nothing."""
    if is_instance(table, "pandas", "DataFrame"):
        return [_KINDS.get(dtype.kind, "") for dtype in table.dtypes.tolist()]
    if is_instance(table, "polars", "DataFrame"):
        return [_polars_kind(dtype) for dtype in table.dtypes]
    types = sys.modules["pyarrow"].types
    return [
        "M" * types.is_temporal(t) + "i" * types.is_integer(t) + "f" * types.is_floating(t) for t in table.schema.types
    ]


def _polars_kind(dtype: Any) -> str:
    return "f" if dtype.is_float() else "i" if dtype.is_integer() else "M" if dtype.is_temporal() else ""


def _glimpse(table: Any) -> Any:
    """A copy of a few rows from all over a table, in the columns that can be shared."""
    if is_instance(table, "polars", "DataFrame"):
        rows = sys.modules["polars"].Series(_spaced(len(table), ROWS_GLIMPSED).astype(np.uint32))
        return {column.name: column[rows] for column in table.get_columns() if _polars_kind(column.dtype)}
    # Arrow, which also holds pandas' text, joins all of a column's chunks before it takes from them.
    if is_instance(table, "pandas", "DataFrame"):
        sharable = table.select_dtypes(["number", "bool", "datetime", "datetimetz"])
        # A slice, since `take` fails on numbers of the other byte order.
        return sharable.iloc[:: max(len(table) // ROWS_GLIMPSED, 1)].copy()
    table = table.select([at for at, kind in enumerate(_kinds(table)) if kind])
    batches = [batch for batch in table.to_batches() if len(batch)]
    chosen = [batches[at] for at in _spaced(len(batches), _BATCHES_GLIMPSED)]
    return table.from_batches([b.take(_spaced(len(b), ROWS_GLIMPSED // len(chosen))) for b in chosen], table.schema)


def _spaced(size: int, most: int) -> Ints:
    """Places from the first to the last, evenly apart."""
    count = min(size, most)
    return np.arange(count) * (size - 1) // max(count - 1, 1)


def _spelt(column: Any) -> str:
    """A column's values in a form in which NaN equals itself."""
    return repr(
        column.to_physical().to_list() if is_instance(column, "polars", "Series") else np.asarray(column).tolist()
    )
