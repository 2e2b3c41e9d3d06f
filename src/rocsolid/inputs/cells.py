"""Turns arrays, lists and tensors into NumPy numbers, or into codes and the distinct values that those stand for."""

import sys
from contextlib import suppress
from operator import countOf
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Array, Flags
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.distinct import numbered_by_first_row
from rocsolid.inputs.images import Shapes, differing_shapes
from rocsolid.inputs.libraries import is_instance

EXACT_IN_FLOAT = 2**53
"""Float64 holds every integer up to this."""


class Contents(NamedTuple):
    """The contents of a container. These are the fields of a `Column` that follow its title."""

    values: Array
    levels: Any = None
    gaps: Flags | None = None
    narrow_type: str | None = None
    is_numbered: bool = False
    is_ordered: bool = False
    image_shapes: Shapes | None = None


def from_anything(given: Any, title: str) -> Contents:
    """Reads a list, a tensor, a masked array or anything else that NumPy can convert."""
    if is_instance(given, "dask.dataframe", "Series", "DataFrame"):
        raise InputError(
            f"Reading {title} would bring a whole Dask column into this process. Pass the frame as data= and the "
            "columns by name or, if the rows fit in memory, call compute() first."
        )
    if shapes := differing_shapes(given, title):
        return _end_to_end(given, title)._replace(image_shapes=shapes)
    if is_instance(given, "scipy.sparse", "sparray", "spmatrix"):
        return from_numpy(given.toarray(), title)
    if isinstance(given, list | tuple) and given and all(is_instance(cell, "torch", "Tensor") for cell in given):
        if len({cell.shape for cell in given}) > 1:
            raise InputError(f"The tensors in {title} differ in shape. Join them first with torch.cat.")
        given = sys.modules["torch"].stack(given)
    if is_instance(given, "torch", "Tensor"):
        return _from_tensor(given, title)
    if is_instance(given, "numpy.ma", "MaskedArray"):
        cells, is_masked = from_numpy(np.asarray(given.data), title), np.ma.getmaskarray(given)
        return cells._replace(gaps=is_masked if cells.gaps is None else is_masked | cells.gaps)
    return from_numpy(_as_array(given, title), title)


def _end_to_end(images: Any, title: str) -> Contents:
    if all(is_instance(image, "torch", "Tensor") for image in images):
        return _from_tensor(sys.modules["torch"].cat([image.reshape(-1) for image in images]), title)
    has_masks = any(is_instance(image, "numpy.ma", "MaskedArray") for image in images)
    join = np.ma.concatenate if has_masks else np.concatenate
    return from_anything(join([np.ravel(image) for image in images]), title)


def _from_tensor(tensor: Any, title: str) -> Contents:
    tensor = tensor.detach().cpu().to_dense()
    if str(tensor.dtype) == "torch.bfloat16":
        return Contents(tensor.float().numpy(), narrow_type="bfloat16")
    is_float8 = tensor.is_floating_point() and tensor.element_size() == 1
    return from_numpy((tensor.float() if is_float8 else tensor).numpy(force=True), title)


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
    return bool(((sizes >= EXACT_IN_FLOAT) & (sizes < np.inf)).any())


def from_numpy(array: Array, title: str) -> Contents:
    """Reads a NumPy array of any type and shape. Ordinary numbers are not copied."""
    kind = array.dtype.kind
    if array.dtype.name == "bfloat16" if kind == "V" else kind == "f" and array.itemsize == 2:
        return Contents(array.astype(np.float32), narrow_type=array.dtype.name)
    if kind in "biuf" and array.itemsize <= 8:
        return Contents(array if array.dtype.isnative else array.astype(array.dtype.newbyteorder()))
    if kind == "O" and array.size and (numbers := _numbers_of_one_type(array)) is not None:
        return Contents(numbers)
    cells = array.reshape(-1)
    if kind in "USOT":
        try:
            codes, rows = numbered_by_first_row(cells)
        except TypeError:
            raise InputError(f"The cells of {title} hold lists or the like. Pass one value for each row.") from None
        levels = cells[rows].astype(object) if kind == "T" else cells[rows]
        are_missing = np.fromiter(map(is_missing, levels if kind in "OT" else ()), np.bool_)
    else:
        levels, codes = np.unique(cells, return_inverse=True)
        are_missing = levels != levels
    codes = codes.reshape(array.shape)
    return Contents(codes, levels, are_missing[codes] if are_missing.any() else None, is_numbered=True)


def _numbers_of_one_type(objects: Array) -> Array | None:
    """Converts objects that are all floats, all booleans or all integers of 64 bits."""
    kind = type(objects.flat[0])
    if kind in (float, bool, int) and countOf(map(type, objects.flat), kind) == objects.size:
        with suppress(OverflowError):
            return objects.astype(np.int64 if kind is int else kind)
    return None


def is_missing(value: Any) -> bool:
    """Tells whether one of Python's objects stands for a missing value."""
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant") or bool(value != value)
