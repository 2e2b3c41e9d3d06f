"""The separator, header and width of delimited text, from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

from rocsolid.inputs.files.cells.numbers import mark_in
from rocsolid.inputs.files.cells.reader import MISSING_WORDS
from rocsolid.inputs.files.formats.header import Row, commonest, find_header, is_number, names_in
from rocsolid.inputs.files.formats.quoting import cells_alone, records
from rocsolid.inputs.files.formats.table import SAMPLE_ROWS

# In order of precedence: a comma or a space is often part of a cell, and a tab seldom.
SEPARATORS = "\t;|, "
_EXCEL_HINT = re.compile(r'"?sep=([\t -~])"?[\t;|,]*\r?\n', re.IGNORECASE)
_ROWS_COMPARED, _LEAST_LABELS = 30, 5
_NUMBER, _WORD = "a number", "a word"
_FRACTION = re.compile(r"[.,]\d*[1-9]|e-", re.IGNORECASE)
_UP_TO_ONE = re.compile(r"0*(?:[.,]\d*)?|1(?:[.,]0*)?|[\d.,]+e-\d+", re.IGNORECASE)


def _traits(cell: str) -> set[str]:
    """What a cell may share with the others of its column. A missing one has nothing."""
    if (lowered := cell.lower()) in MISSING_WORDS:
        return set()
    if not is_number(cell):
        return {_WORD, f"the word {lowered}"}
    return {
        _NUMBER,
        "a fraction" if _FRACTION.search(cell) else "whole",
        "0 to 1" if _UP_TO_ONE.fullmatch(cell) else "any",
    }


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
            return self._has_lost_nothing(row, min(last_wanted, len(row) - 1))
        if len(row) <= self.width:
            return not any(row[self.slots :])
        # Empty cells past the end are stray separators, unless they could be the last column's, pushed along.
        last = len(self.names) - 1
        is_pushed = not all(self._columns[last]) or (is_number(row[last]) and _NUMBER not in self._usual[last])
        return not is_pushed and not any(row[last + 1 :])

    def is_row(self, line: str) -> bool:
        """Whether a line looks like a whole row, if a quote that does not close on it is only text."""
        if line.count(self.separator) < self.width - 1:
            return False
        cells = cells_alone(line, self.separator)
        has_number = any(is_number(cell.strip(' "')) for cell in cells)
        return len(cells) == self.width and has_number and all(map(self._may_hold, count(), cells))

    def are_several_rows(self, lines: list[str]) -> bool:
        """Whether more than one of the lines that quotes have joined looks like a row."""
        return len(lines) > 1 and sum(map(self.is_row, lines)) > 1

    def is_in_place(self, cell: str, at: int, n_cells: int) -> bool:
        """Whether a short row's cell is more like its own column than any that it could have come from.

        If so, the row has lost nothing before it.
        """
        traits = _traits(cell)
        # A column that the first rows leave empty may hold anything.
        rivals = [len(traits & (later or {_NUMBER, _WORD})) for later in self._within_reach(at, n_cells)]
        return at < n_cells and len(traits & self._usual[at]) > max(rivals)

    @cached_property
    def has_short_rows(self) -> bool:
        """Whether several of the first rows leave out cells, so that a short last row is no sign of a cut."""
        return sum(len(row) < len(self.names) for row in self.rows) > 1

    def _has_lost_nothing(self, row: Row, last_wanted: int) -> bool:
        """Whether a short row has a cell in place, past which those wanted are missing or words that do no harm."""
        for at in range(last_wanted, len(row)):
            if self.is_in_place(row[at], at, len(row)):
                return True
        for at in range(last_wanted, -1, -1):
            if not self._is_harmless(row[at], at, len(row)):
                return self.is_in_place(row[at], at, len(row))
        return True

    def _is_harmless(self, cell: str, at: int, n_cells: int) -> bool:
        """Whether a short row's cell is missing, or is a word among words that no later column is known to hold."""
        traits = _traits(cell)
        is_claimed = any(traits <= later for later in self._within_reach(at, n_cells))
        return not traits or (_WORD in traits & self._usual[at] and not is_claimed)

    def _within_reach(self, at: int, n_cells: int) -> list[set[str]]:
        return self._usual[at + 1 : at + 1 + len(self.names) - n_cells]

    def _may_hold(self, at: int, as_written: str) -> bool:
        """Whether a cell is no word among numbers and, unless it has the lone quote, no third value among labels."""
        if at >= len(self.names) or not (traits := _traits(cell := as_written.strip(' "'))):
            return True
        if (labels := self._labels[at]) and not as_written.count('"') % 2:
            return cell.lower() in labels
        return _NUMBER in traits or self._usual[at] & {_NUMBER, _WORD} != {_NUMBER}

    @cached_property
    def _columns(self) -> list[Row]:
        """The cells of the first rows: of the whole ones, if there are any."""
        rows = [row for row in self.rows if len(row) <= self.width]
        rows = [row for row in rows if len(row) >= len(self.names)] or rows
        return [["".join(row[at : at + 1]) for row in rows] for at in range(len(self.names))]

    @cached_property
    def _usual(self) -> list[set[str]]:
        """The traits that each column shows in the first rows."""
        return [set().union(*map(_traits, cells)) for cells in self._columns]

    @cached_property
    def _labels(self) -> list[set[str]]:
        """The values of each column that has just two, both several times, and none for the others."""
        counts = (Counter(filter(_traits, map(str.lower, cells))) for cells in self._columns)
        return [set(own) if len(own) == 2 and min(own.values()) >= _LEAST_LABELS else set() for own in counts]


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
