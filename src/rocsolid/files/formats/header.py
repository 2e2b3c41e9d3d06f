"""Finds where the table starts among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocsolid.errors import listed
from rocsolid.files.cells.reader import CURRENCY, NO_NUMBER
from rocsolid.files.names import folded

Row = list[str]

_NUMBER = re.compile(
    rf"(?:[<>≤≥]=?\s?|-?{CURRENCY}\s?)?[-+\N{{MINUS SIGN}}]?"
    rf"(?:(?:[.,]?\d)+\.?(?:e[-+]?\d+)?\s?(?:%|{CURRENCY})?|inf|infinity)",
    re.IGNORECASE,
)
_RULE = re.compile(r"(?=.*---)[-+:| ]+")
_ROWS_COMPARED = 20


@dataclass(frozen=True)
class Header:
    """A header has the names above a table, if there are any, and the index of the first row of data."""

    cells: Row | None
    first_row: int
    title_rows: int

    @property
    def notes(self) -> list[str]:
        """Lists what the caller should be told about the header."""
        plural = "s" if self.title_rows > 1 else ""
        notes = [f"skipped {self.title_rows} row{plural} above the table"] if self.title_rows else []
        if self.cells and all(map(is_number, self.cells)):
            notes.append(f"took the row {listed(self.cells)} for the names of the columns")
        return notes


def is_number(cell: str) -> bool:
    """Tells whether a cell looks like a number in some locale."""
    return _NUMBER.fullmatch(cell) is not None


def commonest(values: Iterable[int]) -> int:
    """Gives the value that occurs most, or of several the first."""
    return next((value for value, _ in Counter(values).most_common(1)), 0)


def names_in(row: Row, expected: Sequence[str]) -> int:
    """Counts the expected names that a row holds."""
    names = {folded(name) for name in expected if not name.isdecimal()}
    return len(names & {folded(cell.lstrip("#")) for cell in row})


def find_header(rows: list[Row], expected: Sequence[str]) -> Header:
    """Finds the row that holds the expected names, or else the fullest one above the data. Cells come stripped."""
    data = _DataRows(rows)
    start = next((index for index, row in enumerate(rows) if data.is_data(row)), len(rows))
    at = _named_row(rows, expected, data)
    if at is None:
        at = _unnamed_row(rows, start, data)
    if at is None:
        start = next((index for index, row in enumerate(rows[:start]) if data.recurs(row)), start)
        return Header(None, start, sum(map(any, rows[:start])))
    is_ruled = at + 1 < len(rows) and _RULE.fullmatch("".join(rows[at + 1])) is not None
    return Header(rows[at], at + 1 + is_ruled, sum(map(any, rows[:at])))


def _named_row(rows: list[Row], expected: Sequence[str], data: "_DataRows") -> int | None:
    best, most = None, 0
    for index, row in enumerate(rows if expected else ()):
        names = names_in(row, expected) if _filled(row) >= min(2, data.filled) else 0
        if names > most and not (data.is_data(row) and data.recurs(row)):
            best, most = index, names
        if most == len(expected) or (most and data.is_data(row) and index > _ROWS_COMPARED):
            break
    return best


def _unnamed_row(rows: list[Row], start: int, data: "_DataRows") -> int | None:
    # An index column has no name, so a header may be one cell short of full.
    full = max(data.filled - 1, min(2, data.filled))
    if not data.numeric:
        return next((index for index, row in enumerate(rows) if _filled(row) >= full), None)
    fill = {at: min(_filled(row), full) for at, row in enumerate(rows[:start]) if data.could_be_header(row)}
    if fill:
        # Of neighbours that are equally full, the upper if the lower could be data, which must not be lost.
        most = max(fill.values())
        fullest = [at for at in fill if fill[at] == most]
        return max(at for at in fullest if at - 1 not in fullest or data.is_all_words(rows[at]))
    return start if start < len(rows) and _numbers_its_columns(rows[start], rows[start + 1 :]) else None


def _numbers_its_columns(row: Row, below: list[Row]) -> bool:
    """Tells whether a row is the header 0, 1, ... that pandas writes over columns without names."""
    indexed = row[:1] == [""]
    if row[indexed:] != [str(number) for number in range(len(row) - indexed)]:
        return False
    columns = zip(*filter(any, below), strict=False)
    return indexed or any(all(is_number(cell) and not cell.isdecimal() for cell in column) for column in columns)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


class _DataRows:
    """This describes what the data looks like, going by the last of the rows at hand."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = [row for row in rows if any(row)]
        last = self._rows[-_ROWS_COMPARED:][::-1]
        with_numbers = [row for row in last if any(map(is_number, row))]
        self.filled = commonest(map(_filled, with_numbers)) or max(map(_filled, last), default=0)
        numbers = Counter(index for row in with_numbers for index, cell in enumerate(row) if is_number(cell))
        self.numeric = [index for index, count in numbers.items() if 2 * count > len(with_numbers)]

    def is_data(self, row: Row) -> bool:
        cells = [cell for cell in self._numeric_cells(row) if cell]
        return bool(cells) and all(is_number(cell) or cell.lower() in NO_NUMBER for cell in cells)

    def could_be_header(self, row: Row) -> bool:
        return _filled(row) >= min(2, self.filled) and not self.recurs(row) and not _RULE.fullmatch("".join(row))

    def is_all_words(self, row: Row) -> bool:
        cells = self._numeric_cells(row)
        return len(cells) > 1 and not any(map(is_number, cells))

    def recurs(self, row: Row) -> bool:
        """Tells whether a row of data has one of this row's cells in the same column, as labels do and names do not."""
        twins = (other for other in self._rows if any(a and a == b for a, b in zip(row, other, strict=False)))
        return any(twin != row and self.is_data(twin) for twin in twins)

    def _numeric_cells(self, row: Row) -> Row:
        return [row[index] for index in self.numeric if index < len(row)]
