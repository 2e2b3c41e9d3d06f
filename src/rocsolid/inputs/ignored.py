"""Finds the cells whose label the caller asked to leave out, such as a draw or the void in a mask."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from rocsolid.arrays import Flags
from rocsolid.errors import InputError, option
from rocsolid.inputs import options
from rocsolid.inputs.cells import is_missing
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import numbered

MISSING_VALUE = "a missing value"


def labels_to_ignore(ignore: Any) -> tuple[Any, ...]:
    """Checks `ignore=`, which is None, one label or several, and lists the labels in plain Python."""
    if ignore is None:
        return ()
    are_several = hasattr(given := options.plain(ignore), "__len__") and not isinstance(given, str | bytes)
    labels = tuple(map(options.plain, given if are_several else [given]))
    for label in labels:
        if label.__hash__ is None or is_missing(label):
            raise InputError(
                f"{option('ignore', label)} is not a label. Pass one or a list of them, or for missing values "
                f"{option('missing', 'drop')}."
            )
    return labels


def ignored_cells(column: Column, ignore: Any) -> Flags | None:
    """Flags the cells that have one of the labels to ignore, or gives None if there are none."""
    if not (labels := labels_to_ignore(ignore)) or not column.values.size:
        return None
    if column.levels is None:
        codes = [label for label in labels if isinstance(label, Real)]
    else:
        occurring = numbered(column.values.ravel())[1]
        codes = [
            code for code in occurring if code >= 0 and not is_missing(own := column.value_of(code)) and own in labels
        ]
    flags = np.zeros(column.values.shape, np.bool_)
    for code in codes:
        # Python's own number is compared in the type of the labels, where float32 holds another 0.1.
        flags |= column.values == code
    flags = flags if column.gaps is None else flags & ~column.gaps
    return flags if flags.any() else None


def masked(column: Column, ignore: Any) -> Column:
    """Marks the cells to ignore as missing."""
    if (flags := ignored_cells(column, ignore)) is None:
        return column
    return replace(column, gaps=flags if column.gaps is None else flags | column.gaps)


def why_dropped(missing: str, ignore: Any) -> str:
    """Says what a row that was left out under these options has."""
    causes = [MISSING_VALUE] * (missing == "drop") + ["an ignored label"] * bool(labels_to_ignore(ignore))
    return " or ".join(causes) or MISSING_VALUE
