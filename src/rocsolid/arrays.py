"""The arrays that pass between the layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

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
