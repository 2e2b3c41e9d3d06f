"""Defines what the readers of all roles share."""

from abc import ABC, abstractmethod

import polars as pl

from rocsolid.files.request import DecimalMark

_MISSING_IN_SHEETS = "#n/a", "#nv", "#n/d", "#n/b", "#null!"
MISSING_WORDS = frozenset(
    {"", ".", "na", "n/a", "<na>", "nan", "-nan", "nat", "null", "none", "\\n", *_MISSING_IN_SHEETS}
)
NO_NUMBER = MISSING_WORDS | {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}
"""These stand for a missing number. As a label, a dash may be the class beside a plus."""
CURRENCY = "(?:[A-Z]{1,2}\\$|[$¢£¥\u20a0-\u20c0])"
"""This is a pattern for a currency sign, such as `€` or `US$`."""
ELEMENT_ADVICE = "To take one element of each vector, counting from 0, put [1] or the like after the column's name."


class CellError(Exception):
    """A cell does not fit its role. The caller that knows the file and the column makes this an `InputError`."""

    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


class Reader(ABC):
    """A reader types the batches of one column, and remembers what it needs to read them all alike."""

    @property
    def notes(self) -> list[str]:
        """Lists what the caller should know of how the cells so far were read."""
        return []

    def likely_type(self, first_cells: pl.Series) -> pl.DataType:
        """Gives the type that a text format may try to parse the cells as. It saves time and changes no result."""
        return pl.String()

    @abstractmethod
    def __call__(self, cells: pl.Series, decimal: DecimalMark | None) -> pl.Series:
        """Reads one batch from a table whose usual decimal mark is `decimal`."""


def refuse(wrong: pl.Series, problem: str) -> None:
    """Raises a `CellError` at the first cell that is `wrong`, if there is one."""
    if wrong.any():
        raise CellError(wrong.arg_true()[0], problem)


def as_text(cells: pl.Series) -> pl.Series:
    """Turns cells into stripped text."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
        fix = ELEMENT_ADVICE if cells.dtype.is_nested() else "Save the value as one."
        refuse(cells.is_not_null(), f"which is not a single number or word. {fix}")
        return pl.Series(cells.name, dtype=pl.String).extend_constant(None, len(cells))
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).str.strip_chars()


def without(text: pl.Series, words: frozenset[str] = MISSING_WORDS) -> pl.Series:
    """Puts nulls in place of these words, in any letter case, in stripped text."""
    short = text.filter(text.str.len_bytes() <= max(map(len, words)))
    found = short.filter(short.str.to_lowercase().is_in(words)).unique()
    return text.set(text.is_in(found.to_list()).fill_null(False), None) if len(found) else text
