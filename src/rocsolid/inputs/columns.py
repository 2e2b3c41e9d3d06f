"""Any column that a caller may hold, as a NumPy array. A library is recognised without being imported."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import countOf
from typing import Any, NamedTuple

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Flags, Ints
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.distinct import LONG, distinct, has_nan, numbered, split_in_two, two_texts

_EXACT_IN_FLOAT = 2**53
_ARROW_TEXT = ("string", "large_string", "string_view")
_POLARS_NUMBERS = {"Boolean", *(f"{kind}{bits}" for kind in ("Int", "UInt", "Float") for bits in (8, 16, 32, 64))}


@dataclass(frozen=True)
class Column:
    """One input. Its values are numbers or, where there are `levels`, indices of those."""

    title: str
    """How a message names it, such as `column "risk"` or `the scores`."""
    values: Array
    levels: Any = None
    """The distinct values of text and the like, as an array or a Polars Series."""
    gaps: Flags | None = None
    """The cells that are marked as missing. NaN among the values is missing too."""
    narrow_type: str | None = None
    """`float16` or `bfloat16`, for values that came as such and are held as float32."""
    is_numbered: bool = False
    """Whether every level is known to occur, and the values are not the caller's memory."""
    name: str | None = None
    index: Any = None
    """The pandas index that it came with."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"index": None}

    def missing(self) -> Flags | None:
        """The missing cells, or None if there are none."""
        if self.values.dtype.kind == "f" and has_nan(self.values):
            return np.isnan(self.values) if self.gaps is None else np.isnan(self.values) | self.gaps
        return self.gaps if self.gaps is not None and self.gaps.any() else None

    def value_of(self, code: Any) -> Any:
        """One of the values as the caller gave it, in plain Python."""
        value = code if self.levels is None else self.levels[int(code)]
        return value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value

    def where(self, kept: Flags | None) -> "Column":
        """The rows that are kept, of which none is missing."""
        return self if kept is None else self.with_values(self.values[kept])

    def with_values(self, values: Array) -> "Column":
        """The column in other rows, of which none is missing."""
        return replace(self, values=values, gaps=None, index=None, is_numbered=False)

    def ids(self) -> tuple[Ints, Array]:
        """As `numbered`, with the numbers in any order."""
        if self.is_numbered:
            return self.values.astype(np.int64, copy=False), np.arange(len(self.levels))
        return numbered(self.values, rising=False)


class _Cells(NamedTuple):
    """What a container holds: the fields of a `Column` that follow its title."""

    values: Array
    levels: Any = None
    gaps: Flags | None = None
    narrow_type: str | None = None
    is_numbered: bool = False

    def with_gaps(self, gaps: Flags | None) -> "_Cells":
        return self if gaps is None else self._replace(gaps=gaps if self.gaps is None else gaps | self.gaps)


def is_instance(value: object, library: str, *names: str) -> bool:
    """Whether `value` is of one of a library's types. It cannot be unless the library is loaded."""
    return _is_subclass(type(value), library, names)  # type: ignore[arg-type]


@lru_cache(1024)
def _is_subclass(kind: type, library: str, names: tuple[str, ...]) -> bool:
    module = sys.modules.get(library)
    return module is not None and issubclass(kind, tuple(getattr(module, name, ()) for name in names))


def to_column(given: Any, role: str, name: str | None = None) -> Column:
    """What the caller gave for `role`, of any shape. Nothing is copied that need not be."""
    title, name, index = heading(given, role, name)
    cells = _reader(type(given))(given, title)  # type: ignore[arg-type]
    if not cells.values.ndim:
        raise InputError(f"For {title}, got a single value and not one for each row. Pass an array or a column.")
    return Column(title, *cells, name, index)


def heading(given: Any, role: str, name: str | None) -> tuple[str, str | None, Any]:
    """The `title`, the `name` and the `index` of an input's column."""
    name = getattr(given, "name", None) if name is None else name
    index = given.index if is_instance(given, "pandas", "Series", "DataFrame") else None
    return (_title(name), name, index) if isinstance(name, str) and name else (f"the {role}", None, index)


@lru_cache(256)
def _title(name: str) -> str:
    return f"column {quoted(name)}"


@lru_cache(256)
def _reader(kind: type) -> Callable[[Any, str], _Cells]:
    if kind is np.ndarray:
        return _from_numpy
    readers = (
        ("pandas", ("MultiIndex",), lambda index, title: _from_numpy(index.to_numpy(), title)),
        ("pandas", ("Series", "Index"), lambda series, title: _from_pandas(series.array, series.dtype, title)),
        ("pandas.api.extensions", ("ExtensionArray",), lambda array, title: _from_pandas(array, array.dtype, title)),
        ("pyarrow", ("Array", "ChunkedArray"), _from_arrow),
        ("polars", ("Series",), _from_polars),
        ("torch", ("Tensor",), _from_torch),
        ("numpy.ma", ("MaskedArray",), _from_masked),
    )
    return next((read for library, names, read in readers if _is_subclass(kind, library, names)), _from_anything)


def _from_anything(given: Any, title: str) -> _Cells:
    if isinstance(given, list | tuple) and given and all(is_instance(cell, "torch", "Tensor") for cell in given):
        if len({cell.shape for cell in given}) > 1:
            raise InputError(f"The tensors in {title} differ in shape. Join them first with torch.cat.")
        return _from_torch(sys.modules["torch"].stack(given), title)
    return _from_numpy(_as_array(given, title), title)


def _as_array(given: Any, title: str) -> Array:
    is_sequence = isinstance(given, list | tuple)
    if is_sequence and given and isinstance(given[0], str):
        return np.array(given, dtype=object)
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(f"The rows of {title} differ in length. Pass one value for each row.") from None
    if array.ndim == 0:
        found = f"the text {quoted(given)}" if isinstance(given, str) else f"a value of type {type(given).__name__}"
        fix = (
            "To name a column, pass data= as well." if isinstance(given, str) else "Pass a list, an array or a column."
        )
        raise InputError(f"For {title}, got {found} and not one for each row. {fix}")
    # NumPy would turn a NaN among texts into "nan", and round large integers that stand among floats.
    is_mixed = is_sequence or hasattr(given, "columns")
    if is_mixed and array.size and (array.dtype.kind in "US" or (array.dtype == float and _has_rounded(array))):
        return np.array(given.astype(object) if is_instance(given, "pandas", "DataFrame") else given, dtype=object)
    return array


def _has_rounded(array: Array) -> bool:
    sizes = np.abs(array)
    return bool(((sizes >= _EXACT_IN_FLOAT) & (sizes < np.inf)).any())


def _from_masked(array: Any, title: str) -> _Cells:
    return _from_numpy(np.asarray(array.data), title).with_gaps(np.ma.getmaskarray(array))


def _from_numpy(array: Array, title: str) -> _Cells:
    kind = array.dtype.kind
    if array.dtype.name == "bfloat16" if kind == "V" else kind == "f" and array.itemsize == 2:
        return _Cells(array.astype(np.float32), narrow_type=array.dtype.name)
    if kind in "biuf" and array.itemsize <= 8:
        return _Cells(array if array.dtype.isnative else array.astype(array.dtype.newbyteorder()))
    if kind == "O" and array.size > 2 and (two := _of_two_objects(array, title)):
        return two
    if kind in "OT" and array.size and (plain := _plain_numbers(array)) is not None:
        return _Cells(plain)
    cells = array.reshape(-1)
    if kind in "US":
        codes, rows = distinct(cells)
        return _Cells(codes.reshape(array.shape), cells[rows], is_numbered=True)
    levels, codes, is_missing = _objects(cells, title) if kind in "OT" else _sorted(cells)
    codes = codes.reshape(array.shape)
    return _Cells(codes, levels, is_missing[codes] if is_missing.any() else None, is_numbered=True)


def _of_two_objects(array: Array, title: str) -> _Cells | None:
    """Labels are usually the same two objects over and over, which their addresses show with no call to Python."""
    if (split := split_in_two(np.frombuffer(array.tobytes(), np.intp))) is None:
        return None
    is_last = split[1].reshape(array.shape)
    two = _from_numpy(array.flat[[is_last.argmin(), is_last.argmax()]], title)
    values, gaps = (None if own is None else np.where(is_last, own[1], own[0]) for own in (two.values, two.gaps))
    return two._replace(values=np.asarray(values), gaps=gaps)


def _plain_numbers(array: Array) -> Array | None:
    """Objects that are all floats, all booleans or all integers of 64 bits, as such."""
    kind = type(array.flat[0])
    if kind in (float, bool, int) and countOf(map(type, array.flat), kind) == array.size:
        with suppress(OverflowError):
            return array.astype(np.int64 if kind is int else kind)
    return None


def _sorted(cells: Array) -> tuple[Array, Array, Flags]:
    """The levels, the codes, and which levels are missing."""
    levels, codes = np.unique(cells, return_inverse=True)
    return levels, codes, levels != levels


def _objects(cells: Array, title: str) -> tuple[Any, Array, Flags]:
    """Likewise, for Python's objects."""
    with suppress(TypeError, ValueError):  # pandas' NA and arrays do not compare to a plain truth value.
        if len(cells) and (two := two_texts(cells)):
            return cells[two[1]].astype(object), two[0], np.zeros(2, np.bool_)
    if (text := _long_text(cells)) is not None:
        codes, rows = distinct(text)
        return text.gather(rows), codes, np.zeros(len(rows), np.bool_)
    listed = cells.tolist()
    try:
        code_of = {cell: code for code, cell in enumerate(dict.fromkeys(listed))}
    except TypeError:
        raise InputError(f"The cells of {title} hold lists or the like. Pass one value for each row.") from None
    codes = np.fromiter(map(code_of.__getitem__, listed), np.int64, len(listed))
    return np.fromiter(code_of, object, len(code_of)), codes, np.fromiter(map(_is_missing, code_of), np.bool_)


def _long_text(cells: Array) -> Any:
    """Many of Python's strings and nothing else as a Polars Series, which is faster to hash; otherwise None."""
    if len(cells) < LONG or cells.dtype != object or type(cells[0]) is not str:
        return None
    import polars as pl

    try:
        series = pl.Series(cells, dtype=pl.String)
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        return None
    return series if series.dtype == pl.String and not series.has_nulls() else None


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant") or bool(value != value)


def _from_pandas(array: Any, dtype: Any, title: str) -> _Cells:
    if isinstance(dtype, np.dtype):
        return _from_numpy(np.asarray(array), title)
    is_in_arrow = getattr(dtype, "storage", None) == "pyarrow"
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        if is_in_arrow and not (chunks := array.__arrow_array__()).null_count:
            return _from_arrow(chunks, title)
        if not (gaps := np.asarray(array.isna())).any():
            return _from_numpy(array.to_numpy(dtype.numpy_dtype), title)
        return _from_numpy(array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)), title).with_gaps(gaps)
    if is_in_arrow:
        # Neither Polars nor Numba is worth loading for a short column.
        if jit.in_use() and _is_whole_text(chunks := array.__arrow_array__()):
            return _from_text(chunks)
        if len(array) >= LONG or dtype.type in (list, dict):
            return _from_arrow(array.__arrow_array__(), title)
    codes, levels = (array.codes, array.categories) if dtype.name == "category" else array.factorize()
    return _Cells(codes, np.asarray(levels, dtype=object), codes < 0)


def _is_whole_text(array: Any) -> bool:
    return not array.null_count and str(array.type) in _ARROW_TEXT


def _from_arrow(array: Any, title: str) -> _Cells:
    kind = str(array.type)
    if not array.null_count and kind.startswith(("int", "uint", "float", "double", "bool")):
        return _from_numpy(np.asarray(array), title)
    if kind.startswith("run_end_encoded"):  # Polars has no such type.
        return _from_numpy(np.array(array.to_pylist(), object), title)
    if _is_whole_text(array):
        return _from_text(array if hasattr(array, "chunks") else sys.modules["pyarrow"].chunked_array([array]))
    import polars as pl

    return _from_polars(pl.Series(array), title)


def _from_text(text: Any) -> _Cells:
    """A Polars Series or an Arrow ChunkedArray of text without nulls."""
    codes, rows = distinct(text)
    if len(rows) <= 2:  # Labels are faster to get one by one.
        return _Cells(codes, np.array([str(text[row]) for row in rows.tolist()], object), is_numbered=True)
    import polars as pl

    return _Cells(codes, pl.Series(text).gather(rows), is_numbered=True)


def _from_polars(series: Any, title: str) -> _Cells:
    pl, dtype = sys.modules["polars"], series.dtype
    kind, series = type(dtype), series.alias("")
    gaps = series.is_null().to_numpy() if series.has_nulls() else None
    if kind.__name__ in _POLARS_NUMBERS:
        filled = series if gaps is None else series.fill_null(strategy="zero")
        return _from_numpy(filled.to_numpy(), title).with_gaps(gaps)
    if kind is pl.String:
        return _from_text(series if gaps is None else series.set(series.is_null(), "")).with_gaps(gaps)
    if dtype.is_nested() or kind in (pl.Object, pl.Null):
        return _from_numpy(_as_array(series.to_list(), title), title)
    if kind in (pl.Enum, pl.Categorical):
        return _from_categories(series, gaps)
    return _Cells((series.rank("dense") - 1).fill_null(0).to_numpy(), series.drop_nulls().unique().sort(), gaps)


def _from_categories(series: Any, gaps: Flags | None) -> _Cells:
    pl, dtype, physical = sys.modules["polars"], series.dtype, series.to_physical()
    codes = (physical if gaps is None else physical.fill_null(0)).to_numpy()
    if type(dtype) is pl.Enum:
        return _Cells(codes, dtype.categories, gaps)
    # The categories may be those of every column in the process, so no more are read than need be.
    if gaps is None and len(codes) and (split := split_in_two(codes)) and len(split[0]) == 2:
        levels = np.array([dtype.categories[int(code)] for code in split[0]], object)
        return _Cells(split[1].view(np.uint8), levels, is_numbered=True)
    in_use = pl.int_range(0 if (last := physical.max()) is None else last + 1, dtype=physical.dtype, eager=True)
    return _Cells(codes, in_use.cat.to(dtype).cast(pl.String), gaps)


def _from_torch(tensor: Any, title: str) -> _Cells:
    tensor = tensor.detach().cpu().to_dense()
    if str(tensor.dtype) == "torch.bfloat16":
        return _Cells(tensor.float().numpy(), narrow_type="bfloat16")
    is_float8 = tensor.is_floating_point() and tensor.element_size() == 1
    return _from_numpy((tensor.float() if is_float8 else tensor).numpy(force=True), title)
