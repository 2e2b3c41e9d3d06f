"""Reads what each row is worth, such as money. That never changes which rows are used."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.errors import InputError, position
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.numeric import as_numbers
from rocsolid.inputs.rows import Rows, aligned_index, flattened, missing_rows

# A variance holds the cube of an amount times a weight, which must stay within float64.
_LEAST, _MOST = 1e-50, 1e50


def read_amounts(given: Any, role: str, rows: Rows, data: Any) -> Floats:
    """Returns an amount for each row in use. It is NaN where it is missing, if missing values are to be dropped."""
    column = as_numbers(flattened(column_of(given, role, data), rows.shape, "the labels"))
    aligned_index([Column("the labels", column.values, index=rows.index), column])
    values, gaps = column.values.astype(np.float64), column.missing()
    if gaps is not None:
        missing_rows(Column(column.title, gaps, gaps=gaps if rows.kept is None else gaps & rows.kept), rows.missing)
        values[gaps] = np.nan
    is_wrong = ((values < _LEAST) & (values != 0)) | (values > _MOST)
    if (is_wrong := is_wrong if rows.kept is None else is_wrong & rows.kept).any():
        row = int(is_wrong.argmax())
        raise InputError(
            f"Found {values[row]:g} in {column.title} at {position(row)}. An amount is 0, or from {_LEAST:g} to "
            f"{_MOST:g}: correct or remove such rows."
        )
    return values if rows.kept is None else values[rows.kept]


def with_amounts(rows: Rows, given: Any, data: Any) -> Rows:
    """Returns the rows with their amounts, if any were given."""
    return rows if given is None else replace(rows, amount=read_amounts(given, "amounts", rows, data))
