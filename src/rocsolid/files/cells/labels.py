"""Reads labels, and makes every spelling of one label the same value."""

import re
import unicodedata
from collections.abc import Iterable

import polars as pl

from rocsolid.errors import InputError, option
from rocsolid.files import limits
from rocsolid.files.cells.reader import MISSING_WORDS, Reader, as_text, refuse
from rocsolid.files.names import folded
from rocsolid.files.request import DecimalMark
from rocsolid.inputs.cells import EXACT_IN_FLOAT

Meaning = bool | int | float | str | None

_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d{0,14})(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d{1,2})?")
_BOOLEANS = {"true": True, "false": False}
_FIRST_CELLS = 10_000


def meaning(label: object) -> Meaning:
    """Gives what all spellings of a label share: a boolean, a number, a folded word, or None for missing."""
    word = folded(str(label)).replace("\N{MINUS SIGN}", "-")
    # "None" may be a class, as beside "Severe".
    if label is None or (word in MISSING_WORDS and word != "none"):
        return None
    if _NUMBER.fullmatch(word):
        number = float(word.replace(",", "."))
        return int(number) if number.is_integer() and abs(number) < EXACT_IN_FLOAT else number
    return _BOOLEANS.get(word, word)


class LabelReader(Reader):
    """This reader gives booleans or numbers while all labels are such, and else words as they were first spelt."""

    def __init__(self, positive: object = None) -> None:
        self._wanted = positive
        self._spellings: dict[Meaning, str] = {}
        self._dtype: pl.DataType = pl.Boolean()
        self.ignored: tuple[object, ...] = ()
        """These are the labels to leave out, both as numbers and as words, since the column may come to be either."""

    def ignore(self, labels: Iterable[object]) -> None:
        """Notes labels that are to be left out, so that every spelling of them is read as one of `ignored`."""
        for label in labels:
            if (meant := meaning(label)) is None:
                raise InputError(f"{option('ignore', label)} is a missing value. Pass {option('missing', 'drop')}.")
            word = self._word(meant, str(label))
            self.ignored = tuple(dict.fromkeys([*self.ignored, word if isinstance(meant, str) else meant, word]))

    @property
    def positive(self) -> object:
        """Gives the positive class that was asked for, as a value of the column read so far."""
        wanted = meaning(self._wanted)
        if self._wanted is None or self._dtype == pl.Categorical:
            return self._spellings.get(wanted, self._wanted)
        if self._dtype == pl.Boolean:
            return bool(wanted) if wanted in (0, 1) else self._wanted
        return wanted + 0 if isinstance(wanted, int | float) else self._wanted

    def likely_type(self, first_cells: pl.Series) -> pl.DataType:
        """Expects small integers or booleans where the first cells are spelt as such."""
        cells = {cell.lower() for cell in first_cells.unique() if cell}
        if cells <= {"0", "1", "-1", "2"}:
            return pl.Int8()
        return pl.Boolean() if cells <= _BOOLEANS.keys() else pl.String()

    def __call__(self, cells: pl.Series, decimal: DecimalMark | None) -> pl.Series:
        """Reads one batch, in a wider type than the batches before if its labels need one."""
        if (cells.dtype.is_numeric() or cells.dtype == pl.Boolean) and self._dtype != pl.Categorical:
            if cells.dtype != pl.Boolean and cells.count():
                self._dtype = cells.dtype
            return cells
        cells = cells if cells.dtype in (pl.String, pl.Categorical) else as_text(cells)
        first = cells.head(_FIRST_CELLS).drop_nulls().unique(maintain_order=True)
        if cells.dtype == pl.String and len(first) == 2 and not cells.has_nulls():
            # Two comparisons take a fraction of the time of hashing.
            is_second = cells == first[1]
            if (is_second | (cells == first[0])).all():
                values = self._values(first.to_list())
                return values.tail(1).zip_with(is_second, values.head(1)).alias(cells.name)
        cells = cells.cast(pl.Categorical)
        distinct = cells.unique(maintain_order=True).drop_nulls()
        if len(distinct) > limits.LABELS:
            refuse(cells.is_not_null(), f"one of over {limits.LABELS:,} different values. Name the column of classes.")
        values = self._values(distinct.to_list())
        if values.dtype == pl.Categorical and values.equals(distinct):
            return cells
        return cells.to_physical().replace_strict(distinct.to_physical(), values, default=None)

    def _values(self, spellings: list[str]) -> pl.Series:
        meanings = [meaning(spelling) for spelling in spellings]
        kinds = {type(each) for each in meanings if each not in (None, "none")}
        if str in kinds or self._dtype == pl.Categorical or (not kinds and "none" in meanings):
            self._dtype = pl.Categorical()
            return pl.Series(list(map(self._word, meanings, spellings)), dtype=self._dtype)
        if kinds - {bool} and not self._dtype.is_float():
            self._dtype = pl.Float64() if float in kinds else pl.Int64()
        numbers = [float(each) if isinstance(each, int | float) else None for each in meanings]
        return pl.Series(numbers, dtype=pl.Float64).cast(self._dtype)

    def _word(self, meant: Meaning, spelling: str) -> str | None:
        if meant is None:
            return None
        if not isinstance(meant, str):
            spelling = str(meant).lower()
        elif isinstance(self._wanted, str) and meant == meaning(self._wanted):
            spelling = self._wanted
        return self._spellings.setdefault(meant, unicodedata.normalize("NFC", spelling.strip()))
