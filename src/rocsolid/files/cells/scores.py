"""Reads the scores that are not plain numbers: results past a detection limit, and words in a stated order."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import polars as pl

from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.files.cells.labels import meaning
from rocsolid.files.cells.numbers import Numbers
from rocsolid.files.cells.reader import NO_NUMBER, Reader, as_text, refuse
from rocsolid.files.names import NAMES_SHOWN, folded
from rocsolid.files.request import DecimalMark

_SIGN = r"^([<>]=?|[≤≥])\s*([-+\x{2212}.,]*\d)"


class Scores(Numbers):
    """This reader takes `<0.01` for the float just below 0.01, so that all such cells tie below the measured ones."""

    def __init__(self, decimal: DecimalMark | None, whole_column: Callable[[], Iterable[pl.Series]]) -> None:
        super().__init__(decimal, lambda: (_unsigned(as_text(cells)) for cells in whole_column()))
        self._limits = _Limit("below", 1, ("<", "<=", "≤")), _Limit("above", -1, (">", ">=", "≥"))

    @property
    def notes(self) -> list[str]:
        """Says how the cells past a limit were ranked."""
        return [f"{quoted(each.cell)} ties {each.side} every measured value" for each in self._limits if each.cell]

    def __call__(self, cells: pl.Series, decimal: DecimalMark | None) -> pl.Series:
        """Reads numbers as `Numbers` does, and refuses a limit whose order with another cell is unknown."""
        text = None
        if cells.dtype in (pl.String, pl.Categorical, pl.Enum) and cells.cast(pl.String).str.contains("[<>≤≥]").any():
            cells = _unsigned(text := as_text(cells))
        numbers = super().__call__(cells, decimal)
        for limit in self._limits if numbers.dtype.is_numeric() else ():
            numbers = limit.checked(numbers) if text is None else limit.placed(numbers, text)
        return numbers

    def _advice(self, are_all_words: bool) -> str:
        if are_all_words:
            return f"If its words are grades, list them from the lowest up, as in {option('grades', 'Low,High')}."
        return (
            "Correct the cell. Write a result past a detection limit with that limit, as in <0.01, since leaving such "
            "rows out biases the figures. Empty the cell only if nothing is known of it."
        )


def _unsigned(text: pl.Series) -> pl.Series:
    return text.str.replace(_SIGN, "$2")


class _Limit:
    """This is the lower limit of a column or, with a `factor` of -1 that turns the numbers over, the upper one."""

    def __init__(self, side: str, factor: int, signs: tuple[str, ...]) -> None:
        """The first of the `signs` leaves out the limit itself."""
        self.side, self._factor, self._signs = side, factor, signs
        self.cell: str | None = None
        """This is the first cell past the limit."""
        self._value, self._least_other = -math.inf, math.inf

    def placed(self, numbers: pl.Series, text: pl.Series) -> pl.Series:
        """Gives the cells past this limit their one value, which must lie beyond all others in the column."""
        signs = text.str.extract(_SIGN).fill_null("")
        if not (is_past := signs.is_in(self._signs)).any():
            return self.checked(numbers)
        refuse(is_past & numbers.dtype.is_integer(), "a limit among integers too long for float64. Rank them first.")
        turned = numbers.to_numpy() * self._factor
        values = np.where(signs == self._signs[0], np.nextafter(turned, -np.inf), turned)
        if self.cell is None:
            first = is_past.arg_true()[0]
            self.cell, self._value = text[first], values[first]
            self._refuse(is_past & bool(self._least_other <= self._value), f"{self._least_other * self._factor:g}")
        self._refuse(is_past & pl.Series(values != self._value), quoted(self.cell))
        return self.checked(numbers.set(is_past, None)).set(is_past, self._value * self._factor)

    def checked(self, others: pl.Series) -> pl.Series:
        """Refuses numbers that were not written as past this limit and yet are, and notes the nearest for later."""
        if isinstance(end := others.min() if self._factor > 0 else others.max(), int | float):
            self._least_other = min(self._least_other, end * self._factor)
        if self.cell is not None and self._least_other <= self._value:
            self._refuse(others.cast(pl.Float64) * self._factor <= self._value, quoted(self.cell))
        return others

    def _refuse(self, is_in_doubt: pl.Series, other: str) -> None:
        refuse(
            is_in_doubt,
            f"and also {other}, so which of the two is higher is unknown. Write every result {self.side} the widest "
            "limit as that limit, so that they tie.",
        )


class Grades(Reader):
    """This reader numbers words from 0 in a stated order. They match in any letter case."""

    def __init__(self, grades: Sequence[str]) -> None:
        self._grades, self._numbers = grades, {_key(grade): number for number, grade in enumerate(grades)}
        if len(self._numbers) < max(len(grades), 2) or "" in self._numbers:
            raise InputError(
                f"{option('grades')} has {listed(grades)}. List two or more, each once, from the lowest up."
            )

    @property
    def notes(self) -> list[str]:
        """Says which numbers stand for the grades, since thresholds are given in those."""
        return [f"the grades count from 0 for {quoted(self._grades[0])} up to {len(self._grades) - 1}"]

    def knows(self, cell: object) -> bool:
        """Tells whether a cell is one of the grades."""
        return _key(cell) in self._numbers

    def __call__(self, cells: pl.Series, decimal: DecimalMark | None) -> pl.Series:
        """A grade such as `None` or `-` is a grade, and no missing value."""
        text = as_text(cells)
        words = text.drop_nulls().unique(maintain_order=True)
        for word in words:
            if not self.knows(word) and folded(word) not in NO_NUMBER - {"none"}:
                known = listed(self._grades, NAMES_SHOWN)
                refuse(text == word, f"which is not among the grades {known}. Add it to {option('grades')}.")
        numbers = pl.Series([self._numbers.get(_key(word)) for word in words], dtype=pl.Int32)
        return text.replace_strict(words, numbers, default=None, return_dtype=pl.Int32)


def _key(grade: object) -> object:
    """Gives what all spellings of a grade share. A signed number stays a word, since `+1` may not be `1`."""
    word = folded(str(grade)).replace("\N{MINUS SIGN}", "-")
    return word if word.startswith("+") or (meant := meaning(word)) is None else meant
