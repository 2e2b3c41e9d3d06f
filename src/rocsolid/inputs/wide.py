"""Reads an input with a column for each class or label: an array, a table, a dict of columns, or names in `data`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsolid.arrays import Flags
from rocsolid.errors import InputError, listed, quoted
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.frames import column_names, column_of, require_column
from rocsolid.inputs.images import Images, Shapes
from rocsolid.inputs.libraries import is_frame
from rocsolid.inputs.matrix import by_column
from rocsolid.inputs.numeric import as_scores
from rocsolid.inputs.rows import flattened
from rocsolid.inputs.tensors import is_on_device, score_columns


@dataclass(frozen=True)
class Wide:
    """A wide input is one `Column` with two axes or, where its columns have names, one `Column` for each."""

    title: str
    parts: list[Column]
    names: list[Any] | None
    shape: tuple[int, ...]
    """Of one column as it was given: `(n,)`, or that of the pixel maps."""

    @property
    def width(self) -> int:
        """Counts the columns."""
        return int(self.parts[0].values.shape[1]) if self.names is None else len(self.names)

    def numeric(self) -> "Wide":
        """Converts every cell to a number."""
        return replace(self, parts=[as_scores(part) for part in self.parts])

    def flagged(self, find: Callable[[Column], Flags | None]) -> Flags | None:
        """Flags the cells that `find` does in each part, with a row for each column, or gives None for none."""
        gaps = list(map(find, self.parts))
        if all(found is None for found in gaps):
            return None
        return np.vstack([np.zeros(self.shape[0], np.bool_) if found is None else found.T for found in gaps])

    def stacked(self, kept: Flags | None) -> Any:
        """Copies the numbers in the rows that are kept, as a `Matrix` holds them."""
        parts = [part.where(kept).values for part in self.parts]
        if self.names is None:
            return by_column(parts[0], copy=kept is None)
        stacked = np.stack(parts)
        for part, column in zip(self.parts, parts, strict=True):
            if stacked.dtype.kind == "f" != column.dtype.kind and max(int(column.max()), -int(column.min())) > 2**53:
                raise InputError(
                    f"The integers in {part.title} are too large to compare exactly with the other columns. "
                    "Pass all columns as 64-bit integers of one type, or all as floats."
                )
        return by_column(stacked.T)


def _named(given: Any, role: str, data: Any) -> tuple[list[Any], list[Column]] | None:
    if data is not None and isinstance(given, list | tuple) and all(isinstance(name, str | int) for name in given):
        return list(given), [column_of(name, role, data) for name in given]
    if isinstance(given, Mapping):
        columns = (column_of(cells, f"{role} of {quoted(name)}", data) for name, cells in given.items())
        return list(given), list(columns)
    if is_frame(given):
        names = column_names(given)
        if len(set(names)) < len(names):
            require_column(max(names, key=names.count), names)
        return names, [to_column(given[name], role, str(name)) for name in names]
    return None


def _with_columns_last(whole: Column) -> Column:
    """Reshapes pixel maps, whose second axis is the class, to have a row for each pixel."""

    def flat(array: Any) -> Any:
        return array.reshape(*array.shape[:2], -1).swapaxes(1, 2).reshape(-1, array.shape[1])

    return replace(whole, values=flat(whole.values), gaps=None if whole.gaps is None else flat(whole.gaps))


def _of_unequal_images(whole: Column, shapes: Shapes) -> Wide:
    """Reshapes images of different sizes, whose first axis is the class, to have a row for each pixel."""
    if len({shape[0] for shape in shapes}) > 1 or min(map(len, shapes)) < 3:
        raise InputError(
            f"The arrays in {whole.title} have shapes such as {listed(list(dict.fromkeys(shapes)))}. Pass images with "
            "the same classes or labels along their first axis, or join batches of rows first."
        )

    def flat(array: Any) -> Any:
        images = np.split(array, np.cumsum(Images.of(shapes).sizes)[:-1])
        return np.hstack([image.reshape(shapes[0][0], -1) for image in images]).T

    gaps = None if whole.gaps is None else flat(whole.gaps)
    pixels = replace(whole, values=flat(whole.values), gaps=gaps, image_shapes=None)
    return Wide(whole.title, [pixels], None, Images.of(tuple(shape[1:] for shape in shapes)))


def of_each_output(given: Any, labels: Wide, positive: Any) -> Any:
    """Takes the positives' columns from the list that a multi-output `predict_proba` gives, and leaves all else."""
    shapes = [getattr(item, "shape", ()) for item in given] if isinstance(given, list) else []
    if (
        len(labels.shape) > 1
        or not shapes
        or any(own not in ((*labels.shape, 1), (*labels.shape, 2)) for own in shapes)
    ):
        return given
    if any(own[1:] == (1,) for own in shapes) or positive not in (None, 1):
        raise InputError(
            "The scores are a list of arrays, as a multi-output predict_proba gives, and nothing says which column of "
            "each is the positive class's. Pick those by the model's classes_, and pass them with np.column_stack."
        )
    return np.column_stack([proba[:, 1] for proba in map(np.asarray, given)])


def read_wide(given: Any, role: str, data: Any) -> Wide:
    """Reads what the caller gave for `role`."""
    title = f"the {role}"
    if (named := _named(given, role, data)) is not None:
        names, columns = named
        if not names:
            raise InputError(f"There are no columns in {title}. Pass one for each class or label.")
        shape = columns[0].values.shape[:1]
        return Wide(title, [flattened(column, shape, columns[0].title) for column in columns], names, shape)
    whole = score_columns(given) if role != "labels" and is_on_device(given) else column_of(given, role, data)
    if whole.image_shapes is not None:
        return _of_unequal_images(whole, whole.image_shapes)
    shape = tuple(whole.values.shape)
    if len(shape) < 2 or 0 in shape:
        raise InputError(
            f"The shape of {whole.title} is {shape}. Pass rows with a column for each class or label, or use evaluate "
            "for a single column."
        )
    return Wide(whole.title, [whole if len(shape) == 2 else _with_columns_last(whole)], None, (shape[0], *shape[2:]))
