"""Any column that a caller may hold, as a NumPy array. A library is recognised without being imported."""

import re
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Flags, Ints
from rocsolid.errors import InputError, position, quoted
from rocsolid.inputs.distinct import distinct

_EXACT_IN_FLOAT = 2**53
# The rows that a first look takes in.
_GLANCE = 20_000
_SPELT_NUMBER = re.compile(r"[-+]?[.,\d]*\d(?:[eE][-+]?\d+)?%?")


@dataclass(frozen=True)
class Column:
    """One input. Its values are numbers or, where there are `levels`, indices of those."""

    title: str
    """How a message names it, such as `column "risk"` or `the scores`."""
    values: Array
    levels: Any = None
    """The distinct values of text and the like, as an array or a Polars Series. Some may not occur."""
    gaps: Flags | None = None
    """The cells that are marked as missing. NaN among the values is missing too."""
    index: Any = None
    """The pandas index that it came with."""
    name: str | None = None
    narrow_type: str | None = None
    """`float16` or `bfloat16`, for values that came as such and are held as float32."""

    def missing(self) -> Flags | None:
        """The missing cells, or None if there are none."""
        values = self.values
        if values.dtype.kind == "f" and values.size:
            least = threads.spread(lambda share: values[share].min(), threads.shares(len(values)))
            if any(value != value for value in least):
                return np.isnan(values) if self.gaps is None else np.isnan(values) | self.gaps
        return self.gaps if self.gaps is not None and self.gaps.any() else None

    def value_of(self, code: Any) -> Any:
        """One of the values as the caller gave it, in plain Python."""
        value = code if self.levels is None else self.levels[int(code)]
        return value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value

    def where(self, kept: Flags | None) -> "Column":
        """The rows that are kept, of which none is missing."""
        return self if kept is None else replace(self, values=self.values[kept], gaps=None, index=None)


def is_instance(value: object, library: str, *names: str) -> bool:
    """Whether `value` is of one of a library's types. It cannot be unless the library is loaded."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name, ()) for name in names))


def to_column(given: Any, role: str, name: str | None = None) -> Column:
    """What the caller gave for `role`, of any shape. Nothing is copied that need not be."""
    own_name = name if name is not None else getattr(given, "name", None)
    name = own_name if isinstance(own_name, str) and own_name else None
    title = f"the {role}" if name is None else f"column {quoted(name)}"
    if type(given) is np.ndarray:
        return _from_numpy(given, title, name)
    if is_instance(given, "pandas", "MultiIndex"):
        return _from_numpy(given.to_numpy(), title, name)
    if is_instance(given, "pandas", "Series", "Index", "Categorical") or is_instance(
        given, "pandas.api.extensions", "ExtensionArray"
    ):
        return _from_pandas(given, title, name)
    if is_instance(given, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(given, title, name)
    if is_instance(given, "polars", "Series"):
        return _from_polars(given, title, name)
    if is_instance(given, "torch", "Tensor"):
        return _from_torch(given, title, name)
    if is_instance(given, "numpy.ma", "MaskedArray"):
        return _with_gaps(_from_numpy(np.asarray(given.data), title, name), np.ma.getmaskarray(given))
    if isinstance(given, list | tuple) and given and all(is_instance(cell, "torch", "Tensor") for cell in given):
        if len({cell.shape for cell in given}) > 1:
            raise InputError(f"The tensors in {title} differ in shape. Join them first with torch.cat.")
        return _from_torch(sys.modules["torch"].stack(given), title, name)
    column = _from_numpy(_as_array(given, title), title, name)
    return replace(column, index=given.index) if is_instance(given, "pandas", "DataFrame") else column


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


def _with_gaps(column: Column, gaps: Flags | None) -> Column:
    return column if gaps is None else replace(column, gaps=gaps if column.gaps is None else gaps | column.gaps)


def _from_numpy(array: Array, title: str, name: str | None) -> Column:
    kind = array.dtype.kind
    if array.dtype.name == "bfloat16" if kind == "V" else kind == "f" and array.itemsize == 2:
        return Column(title, array.astype(np.float32), name=name, narrow_type=array.dtype.name)
    if kind in "biuf" and array.itemsize <= 8:
        return Column(title, array if array.dtype.isnative else array.astype(array.dtype.newbyteorder()), name=name)
    if kind in "OT" and array.size and (plain := _plain_numbers(array)) is not None:
        return Column(title, plain, name=name)
    if kind in "OT":
        levels, codes = _objects(array.ravel(), title)
        is_missing = np.fromiter(map(_is_missing, levels), np.bool_, len(levels))
    else:
        levels, codes = _texts(array.ravel()) if kind in "US" else np.unique(array.ravel(), return_inverse=True)
        is_missing = levels != levels
    codes = codes.reshape(array.shape)
    return Column(title, codes, levels, is_missing[codes] if is_missing.any() else None, name=name)


def _plain_numbers(array: Array) -> Array | None:
    """Objects that are all floats or all booleans, as such."""
    kind = type(array.flat[0])
    return array.astype(kind) if kind in (float, bool) and set(map(type, array.flat)) == {kind} else None


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant") or bool(value != value)


def _objects(array: Array, title: str) -> tuple[Array, Array]:
    with suppress(TypeError, ValueError):  # pandas' NA and arrays do not compare to a plain truth value.
        if two := _two_texts(array):
            return two
    cells = array.tolist()
    try:
        code_of = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:
        raise InputError(f"The cells of {title} hold lists or the like. Pass one value for each row.") from None
    return np.fromiter(code_of, object, len(code_of)), np.fromiter(
        map(code_of.__getitem__, cells), np.int64, len(cells)
    )


def _texts(cells: Any) -> tuple[Any, Array]:
    """The levels and codes of a flat array of text, or of a Polars Series of it without nulls."""
    if not len(cells):
        return cells, np.empty(0, np.int64)
    if two := _two_texts(cells):
        return two
    codes, rows = distinct(cells)
    return cells[rows], codes


def _two_texts(cells: Any) -> tuple[Array, Array] | None:
    """The levels and codes of a flat array or Polars Series that holds two texts and nothing else, as labels do.

    Two comparisons find those several times faster than hashing or sorting.
    """
    first = cells[0] if len(cells) else None
    if not isinstance(first, str):
        return None
    second = cells[int(np.asarray(cells[:_GLANCE] != first).argmax())]
    if not isinstance(second, str) or second == first:
        return None
    levels = sorted([str(first), str(second)])

    def codes_of(share: slice) -> Array | None:
        is_low, is_high = (np.asarray(cells[share] == level) for level in levels)
        return is_high.view(np.uint8) if (is_low | is_high).all() else None

    if len(cells) > _GLANCE and codes_of(slice(_GLANCE)) is None:
        return None
    parts: list[Any] = threads.spread(codes_of, threads.shares(len(cells)))
    return None if any(part is None for part in parts) else (np.array(levels, object), np.concatenate(parts))


def _from_pandas(given: Any, title: str, name: str | None) -> Column:
    array, dtype = getattr(given, "array", given), given.dtype
    if isinstance(dtype, np.dtype):
        column = _from_numpy(np.asarray(array), title, name)
    elif dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        gaps = np.asarray(array.isna())
        filler = {"na_value": dtype.numpy_dtype.type(0)} if gaps.any() else {}
        column = _with_gaps(_from_numpy(array.to_numpy(dtype.numpy_dtype, **filler), title, name), gaps)
    elif getattr(dtype, "storage", None) == "pyarrow" and len(array) > 10 * _GLANCE:
        column = _from_arrow(sys.modules["pyarrow"].array(array), title, name)
    else:
        codes, levels = (array.codes, array.categories) if dtype.name == "category" else array.factorize()
        column = Column(title, codes, np.asarray(levels, dtype=object), codes < 0, name=name)
    return replace(column, index=given.index) if is_instance(given, "pandas", "Series") else column


def _from_arrow(array: Any, title: str, name: str | None) -> Column:
    if not array.null_count and str(array.type).startswith(("int", "uint", "float", "double", "bool")):
        return _from_numpy(np.asarray(array), title, name)
    import polars as pl

    if str(array.type).startswith("run_end_encoded"):  # Polars has no such type.
        return _from_numpy(np.array(array.to_pylist(), object), title, name)
    return _from_polars(pl.Series(array), title, name)


def _from_polars(series: Any, title: str, name: str | None) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype.is_nested() or dtype in (pl.Object, pl.Null):
        return _from_numpy(_as_array(series.to_list(), title), title, name)
    gaps = series.is_null().to_numpy() if series.has_nulls() else None
    if dtype.is_float() or dtype == pl.Boolean or (dtype.is_integer() and "128" not in str(dtype)):
        filled = series if gaps is None else series.fill_null(strategy="zero")
        return _with_gaps(_from_numpy(filled.to_numpy(), title, name), gaps)
    if dtype == pl.String:
        levels, codes = _texts(series if gaps is None else series.fill_null(""))
        return Column(title, codes, levels, gaps, name=name)
    if dtype == pl.Enum:
        levels, codes = dtype.categories, series.to_physical()
    elif dtype == pl.Categorical:
        codes = series.to_physical()
        in_use = pl.int_range(0 if series.is_null().all() else codes.max() + 1, dtype=codes.dtype, eager=True)
        levels = in_use.cat.to(dtype).cast(pl.String)
    else:
        levels, codes = series.drop_nulls().unique().sort(), series.rank("dense") - 1
    return Column(title, codes.fill_null(0).to_numpy(), levels, gaps, name=name)


def _from_torch(tensor: Any, title: str, name: str | None) -> Column:
    tensor = tensor.detach().cpu().to_dense()
    if str(tensor.dtype) == "torch.bfloat16":
        return Column(title, tensor.float().numpy(), name=name, narrow_type="bfloat16")
    is_float8 = tensor.is_floating_point() and tensor.element_size() == 1
    return _from_numpy((tensor.float() if is_float8 else tensor).numpy(force=True), title, name)


def as_numbers(column: Column) -> Column:
    """The column as real numbers of a NumPy type, in which values that differed still differ."""
    if column.levels is None:
        return column
    present = np.ones(column.values.shape, np.bool_) if column.gaps is None else ~column.gaps
    used, codes = np.unique(column.values[present], return_inverse=True)
    levels = [column.value_of(code) for code in used]
    if others := {code: level for code, level in zip(used, levels, strict=True) if not _is_real(level)}:
        # Among texts, the one that spells no number is why the column is text.
        culprits = [code for code, level in others.items() if not _SPELT_NUMBER.fullmatch(str(level))] or list(others)
        row = int(np.argmax(np.isin(column.values, culprits) & present))
        found = others[column.values.flat[row]]
        raise InputError(
            f"Expected numbers in {column.title}, but found {quoted(found)} ({type(found).__name__}) at "
            f"{position(row)}. Convert them to numbers first."
        )
    numbers = _without_new_ties(levels, column.title)
    values = np.zeros(column.values.shape, numbers.dtype)
    values[present] = numbers[codes]
    return replace(column, values=values, levels=None)


def _is_real(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, np.timedelta64)


def _without_new_ties(levels: list[Any], title: str) -> Array:
    if levels and all(isinstance(number, Integral) for number in levels):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(levels) and max(levels) <= np.iinfo(dtype).max:
                return np.array(levels, dtype)
    try:
        numbers = np.array([float(number) for number in levels])
    except OverflowError:
        numbers = np.empty(0)
    if len(np.unique(numbers)) < len(levels):
        raise InputError(
            f"Some numbers in {title} differ by less than float64 can hold, or exceed it, and would tie. "
            "Pass them all as 64-bit integers or all as floats, or pass their ranks."
        )
    return numbers


def numbered(column: Column) -> tuple[Ints, Array]:
    """A number from 0 for each row's value, leaving none out, and the entry of `column.values` that each stands for."""
    values = column.values.view(np.uint8) if column.values.dtype.kind == "b" else column.values
    if values.dtype.kind in "iu":
        low, high = map(int, extremes(values))
        if high - low < 4 * len(values) + 1024 and high < 2**63:
            codes, occurring = _renumbered(values, low, high)
            return codes, occurring.astype(column.values.dtype)
    levels, codes = np.unique(values, return_inverse=True)
    return codes, levels


def extremes(values: Array) -> tuple[Any, Any]:
    """The least and the largest of some values, reading them from memory once."""
    ends = threads.spread(lambda own: (values[own].min(), values[own].max()), threads.stretches(len(values)))
    return ends[0] if len(ends) == 1 else (np.min(ends), np.max(ends))


def _renumbered(values: Array, low: int, high: int) -> tuple[Ints, Ints]:
    codes, occurs = np.empty(values.shape, np.int64), np.zeros(high - low + 1, np.bool_)
    stretches = threads.stretches(len(values))

    def mark(own: slice) -> None:
        np.subtract(values[own], low, dtype=np.int64, casting="unsafe", out=codes[own])
        # Once every value has been seen, the rest need no marking. Looking must cost less than marking does.
        if len(occurs) > 8 * codes[own].size or not occurs.all():
            occurs[codes[own]] = True

    threads.spread(mark, stretches)
    if not occurs.all():
        numbers = np.cumsum(occurs) - 1
        threads.spread(lambda own: np.copyto(codes[own], numbers.take(codes[own])), stretches)
    return codes, np.flatnonzero(occurs) + low
