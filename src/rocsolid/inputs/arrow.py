"""Where the text of a Polars or Arrow column lies in memory, through Arrow's C stream interface. Nothing is copied."""

import ctypes
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, Structure, byref, c_char_p, c_int, c_int64, c_void_p
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array

T = TypeVar("T")

INLINE = 12
"""The longest text that a view holds itself, after its length and padded with zeros."""

_VIEWS = b"vu"
# The type and the bytes of a row's entry, in each format of text.
_ENTRIES = {b"u": ("i4", 4), b"U": ("i8", 8), _VIEWS: ("u8", 16)}
_Release, _Get = CFUNCTYPE(None, c_void_p), CFUNCTYPE(c_int, c_void_p, c_void_p)
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class _Stream(Structure):
    _fields_ = (("get_schema", _Get), ("get_next", _Get))


class _Schema(Structure):
    _fields_ = (("format", c_char_p), ("unread", c_int64 * 6), ("release", _Release), ("private", c_void_p))


class _Array(Structure):
    _fields_ = (
        *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
        *((name, c_void_p) for name in ("buffers", "children", "dictionary")),
        ("release", _Release),
        ("private", c_void_p),
    )


class Chunk(NamedTuple):
    """Some consecutive rows."""

    entries: Array
    """A view of two words for each row, or else an offset for each and one more."""
    buffers: int
    """The address of the list of buffers that hold the bytes."""
    size: int
    are_views: bool


class _Memory:
    """What NumPy takes for a read-only array."""

    def __init__(self, address: int, dtype: str, length: int) -> None:
        self.__array_interface__ = {"data": (address, True), "shape": (length,), "typestr": f"={dtype}"}


def _chunks(array: _Array, text_format: bytes) -> Iterator[Chunk]:
    (dtype, entry_size), are_views = _ENTRIES[text_format], text_format == _VIEWS
    entries = c_void_p.from_address(array.buffers + 8).value or 0
    for own in threads.stretches(array.length) if array.length else ():
        size = min(own.stop, array.length) - own.start
        memory = _Memory(entries + entry_size * (array.offset + own.start), dtype, 2 * size if are_views else size + 1)
        yield Chunk(np.asarray(memory), array.buffers + 16, size, are_views)


def read_text(column: Any, read: Callable[[list[Chunk]], T]) -> T:
    """`read` of a Series or a ChunkedArray of text, in chunks that fit the cache and last until it returns."""
    capsule, held = column.__arrow_c_stream__(), list[Any]()
    address = _pointer_in(capsule, b"arrow_array_stream")
    stream = _Stream.from_address(address)
    try:
        text_format, chunks = _received(stream.get_schema, address, _Schema(), held).format, list[Chunk]()
        while (array := _received(stream.get_next, address, _Array(), held)).release:
            chunks += _chunks(array, text_format)
        return read(chunks)
    finally:
        for structure in held:
            structure.release(byref(structure))


def _received(get: Any, stream: int, into: Any, held: list[Any]) -> Any:
    """A structure that a stream has filled in. It is `held`, to be released, unless it marks the end."""
    if status := get(stream, byref(into)):
        raise OSError(status, "A column could not be read as Arrow data")
    if into.release:
        held.append(into)
    return into
