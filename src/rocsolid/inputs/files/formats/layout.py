"""The separator, header and width of delimited text, from its first lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from rocsolid.inputs.files.cells.numbers import mark_in
from rocsolid.inputs.files.cells.reader import MISSING_WORDS
from rocsolid.inputs.files.formats.header import Row, commonest, find_header, is_number, names_in
from rocsolid.inputs.files.formats.quoting import cells_alone, records
from rocsolid.inputs.files.formats.table import SAMPLE_ROWS

# In order of precedence: a comma or a space is often part of a cell, and a tab seldom.
SEPARATORS = "\t;|, "
_EXCEL_HINT = re.compile(r'"?sep=([\t -~])"?[\t;|,]*\r?\n', re.IGNORECASE)
_ROWS_COMPARED = 30

_Kind = Literal["number", "word"]


def _kind(cell: str) -> _Kind | None:
    return None if cell.lower() in MISSING_WORDS else "number" if is_number(cell) else "word"


@dataclass(frozen=True)
class Layout:
    """How a delimited file is laid out."""

    separator: str
    names: list[str]
    """The columns, less any at the end that have neither a name nor a value."""
    slots: int
    """How many cells of a row may hold something."""
    width: int
    """How many cells a row has, with those that trailing separators make."""
    lines_above: int
    """The lines above the first row of data."""
    rows: list[Row]
    """The first rows of data."""
    notes: list[str]

    def fits(self, row: Row, last_wanted: int) -> bool:
        """Whether a row's cells can be trusted to stand under their names, as far as the last column wanted."""
        if self.separator == " ":
            return len(row) == self.slots
        if len(row) < len(self.names):
            return any(self._is_in_place(row, at) for at in range(min(last_wanted, len(row) - 1), len(row)))
        if len(row) <= self.width:
            return not any(row[self.slots :])
        # Empty cells past the end are stray separators, unless they could be the last column's, pushed along.
        last = len(self.names) - 1
        is_pushed = not all(self._columns[last]) or (is_number(row[last]) and "number" not in self._values[last])
        return not is_pushed and not any(row[last + 1 :])

    def is_row(self, line: str) -> bool:
        """Whether a line looks like a whole row, if a quote that does not close on it is only text."""
        if line.count(self.separator) < self.width - 1:
            return False
        kinds = list(map(_kind, cells_alone(line, self.separator)))
        for_numbers = (kind for kind, usual in zip(kinds, self._values, strict=False) if usual == {"number"})
        return len(kinds) == self.width and "number" in kinds and "word" not in for_numbers

    def are_several_rows(self, lines: list[str]) -> bool:
        """Whether more than one of the lines that quotes have joined looks like a row."""
        return len(lines) > 1 and sum(map(self.is_row, lines)) > 1

    def _is_in_place(self, row: Row, at: int) -> bool:
        """Whether a short row's cell cannot have come from the right, so that the row has lost nothing before it."""
        kind, later = _kind(row[at]), self._values[at + 1 : at + 1 + len(self.names) - len(row)]
        return kind in self._values[at] and all(later) and not any(kind in usual for usual in later)

    @cached_property
    def _columns(self) -> list[Row]:
        rows = [row for row in self.rows if len(row) <= self.width]
        return [["".join(row[at : at + 1]) for row in rows] for at in range(len(self.names))]

    @cached_property
    def _values(self) -> list[set[_Kind]]:
        """The kinds of value that each column holds in the first rows."""
        return [set(filter(None, map(_kind, cells))) for cells in self._columns]


def find_separator(text: str, expected: Sequence[str]) -> str:
    """The separator that gives the expected names, or else the most regular rows with numbers in them."""
    if hint := _EXCEL_HINT.match(text):
        return hint[1]

    def merit(separator: str) -> tuple[int, bool, int]:
        rows = [row for _, row, _ in islice(records(text, separator), SAMPLE_ROWS) if any(row)]
        width = commonest(len(row) for row in reversed(rows))
        names = max((names_in(row, expected) for row in rows[:_ROWS_COMPARED] if len(row) > 1), default=0)
        regular = [row for row in rows if len(row) == width > 1]
        numbers = any(is_number(cell) for row in regular[-_ROWS_COMPARED:] for cell in row)
        padded = separator == " " and any(cell[-1:] in (",", ";", "|") for row in regular[-1:] for cell in row)
        return (0, False, 0) if padded else (names, numbers, len(regular))

    present = [separator for separator in SEPARATORS if separator in text]
    if "," in present and all(_has_spaced_decimals(line) for line in text.split("\n") if "," in line):
        present.remove(",")
    if len(present) == 1 and present != [" "]:
        return present[0]
    merits = {separator: merit(separator) for separator in present}
    return max((each for each in present if any(merits[each])), key=merits.__getitem__, default=",")


def _has_spaced_decimals(line: str) -> bool:
    """Whether the line is like `1 0,25`, where the commas are decimal marks."""
    words = line.split()
    return len(words) > 1 and all(mark_in(word) == "comma" for word in words if "," in word)


def find_layout(text: str, separator: str, expected: Sequence[str]) -> Layout:
    """The layout of a file that starts with `text`."""
    hinted = bool(_EXCEL_HINT.match(text))
    found = list(islice(records(text, separator), hinted, SAMPLE_ROWS))
    header = find_header([record.cells for record in found], expected)
    data = [record for record in found[header.first_row :] if any(record.cells)]
    rows = [record.cells for record in data]
    lines_above = found[header.first_row].above if header.first_row < len(found) else text.count("\n") + 1
    notes = header.notes
    width = commonest(map(len, rows))
    names = [""] * width if header.cells is None else header.cells
    if separator == " " and names[:1] == ["#"] and len(names) > width:
        names = names[1:]
    if data and _has_row_names(names, rows, separator, "".join(data[0].lines).lstrip()):
        names = ["", *names]
        notes.append("took the first column for row names, as the header is one name short")
    elif header.cells and width == len(names) + 1 and not any(any(row[len(names) :]) for row in rows):
        notes.append("ignored the empty cell that ends each row, as the header has no name for it")
    slots = used = len(names)
    while used > 1 and not names[used - 1] and not any(any(row[used - 1 : used]) for row in rows):
        used -= 1
    return Layout(separator, names[:used], slots, max(width, slots), lines_above, rows, notes)


def _has_row_names(names: Row, rows: list[Row], separator: str, as_written: str) -> bool:
    """Whether each row starts with a name of its own that the header has no cell for, as R writes them."""
    if any(len(row) != len(names) + 1 for row in rows) or len({row[0] for row in rows}) < len(rows):
        return False
    # Trailing separators, and decimal commas without quotes, also make every row one cell too long.
    if not any(row[-1] for row in rows):
        # R quotes a row's name and not its numbers, where other writers quote all cells or none.
        bare_number = any(is_number(cell) and f'"{cell}"' not in as_written for cell in rows[0][1:])
        return as_written.startswith('"') and rows[0][0].isdecimal() and bare_number
    if separator != "," or any(mark_in(cell) == "point" for row in rows for cell in row[1:]):
        return True
    return as_written.startswith('"') and rows[0][0].isdecimal()
