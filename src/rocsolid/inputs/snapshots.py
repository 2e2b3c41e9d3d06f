"""Keeps the table in which a later method may name columns from whatever the caller does to `data` meanwhile.

A frame may share its numbers with a NumPy array that can still be written to, and no library tells whether it does.
Copying a large frame would cost many times the evaluation, so its numbers get a checksum instead, and a column whose
checksum has changed is refused.
"""

import copy
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xxhash

from rocsolid.arrays import Array
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.frames import Unpickled, column_names
from rocsolid.inputs.libraries import is_frame, is_instance
from rocsolid.runtime import threads

MOST_CELLS_COPIED = 100_000


def snapshot(data: Any, *evaluated: Any) -> "Snapshot | None":
    """Keeps `data` as it is now. `evaluated` are the arguments that may have named its columns."""
    if data is None:
        return None
    names = column_names(data)
    if is_instance(data, "pandas", "DataFrame"):
        # Before pandas 3, a change to the frame itself reaches a shallow copy.
        is_copied = _is_small(data) or int(sys.modules["pandas"].__version__.partition(".")[0]) < 3
        columns = [column for _, column in data.copy(deep=False).items()]
    elif is_frame(data):
        is_copied, columns = _is_small(data), list(data.itercolumns() if hasattr(data, "itercolumns") else data)
    else:
        is_copied, columns = True, [data[name] for name in names]
    columns = [_copied(column) if is_copied or _holds_objects(column) else column for column in columns]
    checksums = list(map(_checksum, columns)) if is_copied else threads.parallel_map(_checksum, columns)
    used = [name for given in evaluated for name in _names_in(given) if name in names]
    return Snapshot(names, columns, checksums, used)


@dataclass(frozen=True, eq=False)
class Snapshot(Mapping[Any, Any]):
    """This holds the columns of a table as they were evaluated. A pickle of it keeps only those that were `used`."""

    names: Sequence[Any]
    columns: Sequence[Any]
    checksums: Sequence[int]
    used: Sequence[Any]

    def __getitem__(self, name: Any) -> Any:
        at = self.names.index(name)
        if _checksum(self.columns[at]) != self.checksums[at]:
            raise InputError(
                f"Column {quoted(name)} has changed since the evaluation, through an array that it shares its memory "
                "with. Evaluate again, or pass the column's values in place of its name."
            )
        return self.columns[at]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        kept = {}
        for name in self.used:
            with suppress(InputError):
                kept[name] = _for_pickle(self[name])
        return Unpickled, (kept,)


def _names_in(given: Any) -> list[Any]:
    """Lists the names that an argument holds: it may be one, or a list or dict of them."""
    items = list(given.values()) if isinstance(given, Mapping) else given
    if isinstance(items, list | tuple) and items and isinstance(items[0], str):
        return [item for item in items[:1000] if isinstance(item, str)]
    return [given] if isinstance(given, str | int) else []


def _is_small(table: Any) -> bool:
    return math.prod(table.shape) <= MOST_CELLS_COPIED


def _holds_objects(column: Any) -> bool:
    """Says whether a pandas column holds Python's objects, which have no bytes to take a checksum of."""
    dtype = column.dtype if is_instance(column, "pandas", "Series") else None
    return dtype is not None and dtype.kind == "O" and getattr(dtype, "storage", None) != "pyarrow"


def _copied(column: Any) -> Any:
    """Copies a column of any library into memory of its own."""
    if is_instance(column, "polars", "Series"):
        # Joining two chunks is Polars' one plain copy.
        return column.slice(0, 1).append(column.slice(1)).rechunk() if _may_share(column.dtype) else column.clone()
    if is_instance(column, "pyarrow", "Array", "ChunkedArray"):
        pa, chunks = sys.modules["pyarrow"], getattr(column, "chunks", [column])
        return pa.concat_arrays(chunks) if chunks and pa.types.is_primitive(column.type) else column
    if is_instance(column, "torch", "Tensor"):
        return column.detach().clone()
    if isinstance(column, list | tuple):
        is_nested = column and not isinstance(column[0], str | bytes) and hasattr(column[0], "__len__")
        return list(map(_copied, column) if is_nested else column)
    if isinstance(column, memoryview):
        return np.array(column)
    return column.copy() if hasattr(column, "copy") else copy.copy(column)


def _may_share(dtype: Any) -> bool:
    """Says whether a Polars column of this type can be a view of a NumPy array."""
    if (inner := getattr(dtype, "inner", None)) is not None:
        return hasattr(dtype, "shape") and _may_share(inner)
    return bool(dtype.is_float() or dtype.is_temporal() or (dtype.is_integer() and "128" not in str(dtype)))


def _shared_numbers(column: Any) -> list[Array]:
    """Lists the arrays through which a column of a frame could still be changed."""
    if is_instance(column, "polars", "Series"):
        # Polars would read a name such as "*" as a pattern.
        chunks = column.alias("").get_chunks() if _may_share(column.dtype) else []
        return [chunk.drop_nulls().to_physical().to_numpy() for chunk in chunks]
    if is_instance(column, "pyarrow", "Array", "ChunkedArray"):
        chunks = [getattr(chunk, "indices", chunk) for chunk in getattr(column, "chunks", [column])]
        is_primitive = sys.modules["pyarrow"].types.is_primitive
        return [
            np.frombuffer(chunk.buffers()[1], np.uint8)[chunk.offset * size :][: len(chunk) * size]
            for chunk in chunks
            if len(chunk) and chunk.type != "null" and is_primitive(chunk.type) and (size := chunk.type.bit_width // 8)
        ]
    if not is_instance(column, "pandas", "Series") or _holds_objects(column):
        return []
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return _shared_numbers(column.array.__arrow_array__())
    if hasattr(column.dtype, "numpy_dtype"):
        return [column.to_numpy(column.dtype.numpy_dtype, na_value=False), np.asarray(column.isna())]
    if getattr(column.dtype, "tz", None) is not None:
        return [np.asarray(column.array.view("int64"))]
    return [np.asarray(column.values)]


def _checksum(column: Any) -> int:
    checksum = xxhash.xxh3_64()
    for numbers in _shared_numbers(column):
        for rows in threads.stretches(len(numbers)):
            checksum.update(np.ascontiguousarray(numbers[rows]).view(np.uint8))  # type: ignore[arg-type]
    return checksum.intdigest()


def _for_pickle(column: Any) -> Any:
    """Strips a column of a pandas index, which may be personal too, and of a Polars type that cannot be pickled."""
    if is_instance(column, "pandas", "Series"):
        return column.reset_index(drop=True)
    is_object = is_instance(column, "polars", "Series") and column.dtype == sys.modules["polars"].Object
    return column.to_list() if is_object else column
