"""Holds any column that a caller may pass as a NumPy array, with what messages need to name it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from rocsolid.arrays import Array, Flags, Ints
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.cells import from_anything, from_numpy
from rocsolid.inputs.distinct import has_nan, numbered, split_in_two
from rocsolid.inputs.images import Shapes
from rocsolid.inputs.libraries import is_instance, is_series
from rocsolid.inputs.series import from_series


@dataclass(frozen=True)
class Column:
    """A column is one input. Its values are numbers or, where there are `levels`, indices of those."""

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
    is_ordered: bool = False
    """Whether the levels stand in an order that the caller stated."""
    image_shapes: Shapes | None = None
    """The shapes of the images that the values are the pixels of, if those differ."""
    name: str | None = None
    index: Any = None
    """The pandas index that it came with. A pickle leaves it out, since it may be personal."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"index": None}

    def missing(self) -> Flags | None:
        """Flags the missing cells, or gives None if there are none."""
        if self.values.dtype.kind == "f" and has_nan(self.values):
            return np.isnan(self.values) if self.gaps is None else np.isnan(self.values) | self.gaps
        return self.gaps if self.gaps is not None and self.gaps.any() else None

    def value_of(self, code: Any) -> Any:
        """Gives one of the values as the caller wrote it, in plain Python."""
        value = code if self.levels is None else self.levels[int(code)]
        return value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value

    def where(self, kept: Flags | None) -> "Column":
        """Gives the rows that are kept, of which none may be missing."""
        return self if kept is None else self.with_values(self.values[kept])

    def with_values(self, values: Array) -> "Column":
        """Gives a column with the same name and levels in other rows, of which none may be missing."""
        return replace(self, values=values, gaps=None, index=None, is_numbered=False, image_shapes=None)

    def split_in_two(self) -> tuple[list[Any], Flags] | None:
        """Gives the one or two distinct values and flags the cells of the last, or None if there are more."""
        return split_in_two(self.values.reshape(-1))

    def ids(self) -> tuple[Ints, Array]:
        """Numbers the rows from 0 by their values, in any order, and gives the value that each number stands for."""
        if self.is_numbered:
            return self.values.astype(np.int64, copy=False), np.arange(len(self.levels))
        return numbered(self.values, rising=False)


def to_column(given: Any, role: str, name: str | None = None) -> Column:
    """Reads what the caller gave for `role`, of any shape. Nothing is copied that need not be."""
    title, name, index = heading(given, role, name)
    read = from_numpy if type(given) is np.ndarray else from_series if is_series(given) else from_anything
    cells = read(given, title)
    if not cells.values.ndim:
        raise InputError(f"For {title}, got a single value and not one for each row. Pass an array or a column.")
    return Column(title, *cells, name, index)


def heading(given: Any, role: str, name: str | None) -> tuple[str, str | None, Any]:
    """Gives the `title`, the `name` and the `index` of an input's column."""
    name = getattr(given, "name", None) if name is None else name
    index = given.index if is_instance(given, "pandas", "Series", "DataFrame") else None
    return (_title(name), name, index) if isinstance(name, str) and name else (f"the {role}", None, index)


@lru_cache(256)
def _title(name: str) -> str:
    return f"column {quoted(name)}"
