"""Reads NumPy's `.npy` and `.npz` files. Nothing is ever unpickled."""

import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from tokenize import TokenError

import numpy as np
import polars as pl

from rocsolid.arrays import Array
from rocsolid.errors import InputError, quoted
from rocsolid.files.formats.parallel import parallel
from rocsolid.files.formats.table import FrameTable, check_unpacked_size, check_width, reading
from rocsolid.files.names import behind
from rocsolid.files.sources import Source
from rocsolid.inputs.key_columns import polars_series

_KIND = "a NumPy file"
# A header may promise more than any memory holds, and an archive may be locked or packed by an unknown method.
_FAULTS = ValueError, EOFError, MemoryError, OverflowError, TokenError, RuntimeError, zipfile.BadZipFile, zlib.error


def open_array(source: Source, expected: Sequence[str]) -> FrameTable:
    """Opens an `.npy` file. A vector is named after the file, and the columns of a matrix are `name[0]` and so on."""
    with reading(source, _KIND, *_FAULTS), source.path.open("rb") as file:
        array = _loaded(partial(np.load, file, allow_pickle=False))
        if isinstance(array, str):
            raise InputError(f"{source.name} {array}")
        if file.read(1):
            raise InputError(
                f"{source.name} goes on after its first array, as when np.save is called for each batch. "
                "Join the arrays with np.concatenate, and save them once."
            )
        if array.ndim == 1:
            return _table(source, _fields(array) or {source.stem: array})
        check_width(source, array.shape[1])
        return _table(source, {f"{source.stem}[{at}]": column for at, column in enumerate(array.T)})


def open_arrays(source: Source, expected: Sequence[str]) -> FrameTable:
    """Opens an `.npz` file, in which each vector is a column, and each matrix a column of vectors."""
    arrays: dict[str, Array] = {}
    with reading(source, _KIND, *_FAULTS), np.load(source.path, allow_pickle=False) as archive:
        check_unpacked_size(source, sum(member.file_size for member in archive.zip.infolist()))
        check_width(source, len(archive))
        for name in archive:
            if not isinstance(array := _loaded(partial(archive.get, name)), str):
                arrays |= _fields(array) or {name: array}
            elif len(archive) == 1 or any(not wanted.isdecimal() and behind(wanted, [name]) for wanted in expected):
                raise InputError(f"The array {quoted(name)} of {source.name} {array}")
        names = parallel(source, {name: len(array) for name, array in arrays.items()}, expected)
        return _table(source, {name: arrays[name] for name in names})


def _loaded(load: Callable[[], object]) -> Array | str:
    """Loads a vector or a matrix, or else says why the array is no column."""
    try:
        array = np.asarray(load())
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        return "holds Python objects, and unpickling them could run any code. Save it with a type of numbers or text."
    array = np.atleast_1d(array.squeeze()) if array.ndim > 1 else array
    if array.ndim not in (1, 2) or not array.nbytes:
        return f"has the shape {array.shape}. Save one value for each row, or pass pixel maps to rocsolid.evaluate."
    if not (_is_plain(array) or _fields(array)):
        return f"has the type {array.dtype}. Save it as real numbers of up to 64 bits, or as text."
    return array


def _is_plain(array: Array) -> bool:
    return array.dtype.kind in "USM" or (array.dtype.kind in "biuf" and array.itemsize <= 8)


def _fields(array: Array) -> dict[str, Array]:
    """Gives the columns of a record array."""
    names = array.dtype.names if array.ndim == 1 else None
    return {name: array[name] for name in names or () if _is_plain(array[name]) and array[name].ndim <= 2}


def _table(source: Source, arrays: dict[str, Array]) -> FrameTable:
    def series(array: Array) -> pl.Series:
        dtype = np.float32 if array.dtype.name == "float16" else array.dtype.newbyteorder("=")
        cells = polars_series(array.astype(dtype, copy=False).ravel())
        return cells if array.ndim == 1 else cells.reshape(array.shape)

    return FrameTable(source, _KIND, pl.LazyFrame({name: series(array) for name, array in arrays.items()}))
