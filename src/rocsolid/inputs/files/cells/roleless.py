"""The type of a column that was given no role, from all of its cells."""

import polars as pl

from rocsolid.inputs.files.cells.keys import Keys
from rocsolid.inputs.files.cells.labels import Labels
from rocsolid.inputs.files.cells.numbers import Numbers
from rocsolid.inputs.files.cells.reader import CellError, without
from rocsolid.inputs.files.request import DecimalMark


def typed(cells: pl.Series, usual: DecimalMark | None, decimal: DecimalMark | None) -> pl.Series:
    """Numbers or booleans where that loses nothing, and else text."""
    if cells.dtype != pl.String:
        return cells
    text = Keys()(cells, usual)
    values = without(text)
    if not values.count() or values.str.contains(r"^[-+]?0\d").any():
        return text
    if values.str.contains(r"^(?i:true|false|yes|no|positive|negative)$").all():
        labels = Labels()(values, usual)
        return labels if labels.dtype == pl.Boolean else labels.cast(pl.String)
    if values.str.contains(r"^[-+]?\d+$").all():
        integers = values.cast(pl.Int64, strict=False)
        return integers if integers.count() == values.count() else text
    try:
        return Numbers(decimal)(values, usual)
    except CellError:
        return text
