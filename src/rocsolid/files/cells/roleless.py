"""Chooses the type of a column that was given no role, from all of its cells."""

from functools import partial

import polars as pl

from rocsolid.files.cells.keys import KeyReader
from rocsolid.files.cells.labels import LabelReader
from rocsolid.files.cells.numbers import Numbers
from rocsolid.files.cells.reader import NO_NUMBER, CellError, as_text, without
from rocsolid.files.request import DecimalMark

_FIRST_CELLS = 100
_INTEGER = r"^[-+]?\d+$"
_ANSWER = r"^(?i:true|false|yes|no|positive|negative)$"
_NUMBER = r"(?i)\d|inf"


def typed(cells: pl.Series, usual: DecimalMark | None, decimal: DecimalMark | None) -> pl.Series:
    """Reads cells as numbers or booleans where that loses nothing, and otherwise as text."""
    if cells.dtype != pl.String:
        return cells
    first = without(as_text(cells.head(_FIRST_CELLS)), NO_NUMBER).drop_nulls()
    for could_be, parsed in (_INTEGER, _integers), (_ANSWER, _answers), (_NUMBER, partial(_floats, usual, decimal)):
        if first.str.contains(could_be).all() and (values := parsed(cells)) is not None and values.count():
            return values
    return KeyReader()(cells, usual)


def _integers(cells: pl.Series) -> pl.Series | None:
    integers = cells.cast(pl.Int64, strict=False)
    if integers.null_count() > cells.null_count():
        cells = without(as_text(cells), NO_NUMBER)
        integers = cells.cast(pl.Int64, strict=False)
    return integers if integers.count() == cells.count() and not _has_leading_zero(cells) else None


def _answers(cells: pl.Series) -> pl.Series | None:
    if not without(as_text(cells.unique())).str.contains(_ANSWER).all():
        return None
    labels = LabelReader()(cells, None)
    return labels if labels.dtype == pl.Boolean else labels.cast(pl.String)


def _floats(usual: DecimalMark | None, decimal: DecimalMark | None, cells: pl.Series) -> pl.Series | None:
    try:
        numbers = Numbers(decimal, lambda: [cells])(cells, usual)
    except CellError:
        return None
    if (numbers != numbers.floor()).any():
        return numbers
    # Whole numbers that are too long for an integer, or that start with zeros, are ids.
    text = without(as_text(cells), NO_NUMBER)
    return None if text.str.contains(_INTEGER).all() or _has_leading_zero(text) else numbers


def _has_leading_zero(text: pl.Series) -> bool:
    return text.filter(text.str.starts_with("0")).str.contains(r"^0\d").any()
