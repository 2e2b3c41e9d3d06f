"""Finds the separator, the header and the width of delimited text from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from rocsolid.files.cells.numbers import mark_in
from rocsolid.files.cells.reader import MISSING_WORDS, NO_NUMBER
from rocsolid.files.formats.header import Row, commonest, find_header, is_number, names_in
from rocsolid.files.formats.quoting import cells_of_line, records
from rocsolid.files.formats.table import FIRST_ROWS

# In order of precedence: a comma or a space is often part of a cell, and a tab seldom.
SEPARATORS = "\t;|, "
_EXCEL_HINT = re.compile(r'"?sep=([\t -~])"?[\t;|,]*\r?\n', re.IGNORECASE)
_ROWS_COMPARED, _LEAST_LABELS = 30, 5
_FRACTION = re.compile(r"[.,]\d*[1-9]|e-", re.IGNORECASE)
_UP_TO_ONE = re.compile(r"0*(?:[.,]\d*)?|1(?:[.,]0*)?|[\d.,]+e-\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """A layout says where the rows of a delimited file start, and what they look like."""

    separator: str
    names: list[str]
    """These name the columns, less any at the end that have neither a name nor a value."""
    header_width: int
    """So many cells of a row may hold something."""
    width: int
    """A row has so many cells, with those that trailing separators make."""
    lines_above: int
    rows: list[Row]
    """These are the first rows of data."""
    notes: list[str]

    def fits(self, row: Row, last_used: int) -> bool:
        """Tells whether a row's cells are sure to stand under their names, as far as the last column that is used."""
        if self.separator == " ":
            return len(row) == self.header_width
        if len(row) < len(self.names):
            # If the last cell that matters is in its place, then so are all before it.
            at = max(
                (at for at, cell in enumerate(row[: last_used + 1]) if cell.lower() not in MISSING_WORDS), default=0
            )
            own, *later = self._columns[at : at + 1 + len(self.names) - len(row)]
            return _kind(row[at]) in own.kinds and not any(_kind(row[at]) in column.kinds for column in later)
        if len(row) <= self.width:
            return not any(row[self.header_width :])
        # Empty cells past the end are stray separators, unless they could be the last column's, pushed along.
        last, column = len(self.names) - 1, self._columns[-1]
        is_pushed = column.has_empty_cells or (is_number(row[last]) and not column.has_numbers)
        return not is_pushed and not any(row[last + 1 :])

    def is_row(self, line: str) -> bool:
        """Tells whether a line looks like a whole row, taking a quote that does not close on it for text."""
        if line.count(self.separator) < self.width - 1:
            return False
        cells = cells_of_line(line, self.separator)
        if len(cells) != self.width or not any(is_number(cell.strip(' "')) for cell in cells):
            return False
        return all(map(_Column.may_hold, self._columns, cells))

    @cached_property
    def _columns(self) -> list["_Column"]:
        rows = [row for row in self.rows if len(self.names) <= len(row) <= self.width]
        return [_Column([row[at] for row in rows]) for at in range(len(self.names))]


class _Column:
    """This describes the cells of one column in the first whole rows."""

    def __init__(self, cells: Row) -> None:
        counts = Counter(cell for cell in map(str.lower, cells) if cell not in MISSING_WORDS)
        self.kinds = set(map(_kind, counts))
        self.has_empty_cells = "" in cells
        self.has_numbers, self.has_words = any(map(is_number, counts)), any(map(_is_word, counts))
        self._labels = set(counts) if len(counts) == 2 and min(counts.values()) >= _LEAST_LABELS else set()

    def may_hold(self, as_written: str) -> bool:
        """Tells whether a cell suits the column: it is no word among numbers, nor a third among two labels."""
        cell = as_written.strip(' "').lower()
        if self._labels and not as_written.count('"') % 2:
            return cell in self._labels or cell in MISSING_WORDS
        return not _is_word(cell) or self.has_words or not self.has_numbers


def _kind(cell: str) -> str | tuple[bool, bool]:
    """Gives a word itself, and for a number whether it has a fraction and whether it lies from 0 to 1."""
    return (bool(_FRACTION.search(cell)), bool(_UP_TO_ONE.fullmatch(cell))) if is_number(cell) else cell.lower()


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in NO_NUMBER


def find_separator(text: str, expected: Sequence[str]) -> str:
    """Gives the separator that gives the expected names, or else the most regular rows with numbers in them."""
    if hint := _EXCEL_HINT.match(text):
        return hint[1]

    def likelihood(separator: str) -> tuple[int, bool, int]:
        rows = [row for _, row, _ in islice(records(text, separator), FIRST_ROWS) if any(row)]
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
    likelihoods = {separator: likelihood(separator) for separator in present}
    return max((each for each in present if any(likelihoods[each])), key=likelihoods.__getitem__, default=",")


def _has_spaced_decimals(line: str) -> bool:
    """Tells whether the line is like `1 0,25`, where the commas are decimal marks."""
    words = line.split()
    return len(words) > 1 and all(mark_in(word) == "comma" for word in words if "," in word)


def find_layout(text: str, separator: str, expected: Sequence[str]) -> Layout:
    """Gives the layout of a file that starts with `text`."""
    hinted = bool(_EXCEL_HINT.match(text))
    found = list(islice(records(text, separator), hinted, FIRST_ROWS))
    header = find_header([record.cells for record in found], expected)
    data = [record for record in found[header.first_row :] if any(record.cells)]
    rows = [record.cells for record in data]
    lines_above = found[header.first_row].lines_above if header.first_row < len(found) else text.count("\n") + 1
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
    header_width = used = len(names)
    while used > 1 and not names[used - 1] and not any(any(row[used - 1 : used]) for row in rows):
        used -= 1
    return Layout(separator, names[:used], header_width, max(width, header_width), lines_above, rows, notes)


def _has_row_names(names: Row, rows: list[Row], separator: str, as_written: str) -> bool:
    """Tells whether each row starts with a name of its own that the header has no cell for, as R writes them."""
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
