"""Recognises another library's objects without importing that library."""

import sys
from functools import lru_cache

_SERIES = {
    "pandas": ("Series", "Index"),
    "pandas.api.extensions": ("ExtensionArray",),
    "polars": ("Series",),
    "pyarrow": ("Array", "ChunkedArray"),
}


def is_instance(value: object, library: str, *names: str) -> bool:
    """Tells whether `value` is of one of a library's types. It cannot be unless the library is loaded."""
    return _is_subclass(type(value), library, names)  # type: ignore[arg-type]


@lru_cache(1024)
def _is_subclass(kind: type, library: str, names: tuple[str, ...]) -> bool:
    module = sys.modules.get(library)
    return module is not None and issubclass(kind, tuple(getattr(module, name, ()) for name in names))


def is_series(value: object) -> bool:
    """Tells whether `value` is one column of a data frame library."""
    return _is_series_type(type(value))  # type: ignore[arg-type]


@lru_cache(256)
def _is_series_type(kind: type) -> bool:
    return any(_is_subclass(kind, library, names) for library, names in _SERIES.items())


def is_frame(value: object) -> bool:
    """Tells whether `value` is a data frame whose rows are in memory."""
    return (
        is_instance(value, "polars", "DataFrame")
        or is_instance(value, "pandas", "DataFrame")
        or is_instance(value, "pyarrow", "Table", "RecordBatch")
    )
