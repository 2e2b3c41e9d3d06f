"""The arrays that pass between the layers."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[Any]]
Flags: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.bool_]]
Floats: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.int64]]

Numbers: TypeAlias = Any
"""One number, or an array or tensor of them: what an elementwise formula takes and gives."""

NEGATIVE, POSITIVE = 0, 1
"""The columns of an array that has one for each class."""
BOTH_CLASSES = (NEGATIVE, POSITIVE)

SIDES = np.array([[-1.0], [1.0]])
"""The signs of a lower and an upper end, as a column."""


def read_only(view: Array) -> Array:
    """A view, closed to writing. Kernels take all inputs so, since Numba would compile them for both kinds."""
    view.setflags(write=False)
    return view
