"""Reads delimited text. Polars parses each block of regular rows, and the `csv` module the head and any other block."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import polars as pl

from rocsolid.errors import InputError, listed
from rocsolid.files import limits
from rocsolid.files.cells.numbers import usual_mark
from rocsolid.files.formats import quoting
from rocsolid.files.formats.header import Row
from rocsolid.files.formats.layout import SEPARATORS, find_layout, find_separator
from rocsolid.files.formats.lines import Lines
from rocsolid.files.formats.table import (
    FIRST_ROWS,
    LAST_ROWS,
    ColumnTypes,
    FileTable,
    check_width,
    is_blank,
    parse_exactly,
    text_frame,
)
from rocsolid.files.formats.text import Text, two_at_a_time

_HEAD_BYTES = 1 << 18
# Polars takes a block that starts with one of these for a compressed file.
_COMPRESSED_STARTS = b"x", b"(", b"\x1f"
_FOOTER = re.compile(rb"(?m)^(?:\(\d+ rows?(?: affected)?\)\s*|\+-[-+]*\s*|```\s*|\x1a|\r?\n)++\Z")


class _Block(NamedTuple):
    lines_above: int
    lines: Lines


class Delimited(FileTable):
    """This table's cells stand between commas, semicolons, tabs, pipes or spaces."""

    def __init__(self, text: Text, expected: Sequence[str]) -> None:
        self._text, self._last_block = text, b""
        first_lines = _first_lines(text)
        self._separator = find_separator(text.decoded(first_lines), expected)
        head = quoting.with_doubled_quotes(Lines(first_lines, self._separator))
        self._layout = find_layout(text.decoded(head.data), self._separator, expected)
        if (mended := self._mended(head)) is not head:
            self._layout = find_layout(text.decoded(mended.data), self._separator, expected)
        super().__init__(text.source, self._layout.names)
        # A quote in a title or in the header may swallow rows, too.
        for above, _, lines in islice(self._records(mended), self._layout.lines_above):
            self._check_is_one_row(above + 1, lines)
        self.notes = self._layout.notes
        if self._separator != ",":
            self.decimal = usual_mark(self._layout.rows, "comma" if self._separator == ";" else "point")

    def first_cells(self, index: int) -> pl.Series:
        """Gives a column's first cells as text."""
        return pl.Series([row[index] if index < len(row) else None for row in self._layout.rows], dtype=pl.String)

    def last_cells(self, index: int) -> pl.Series:
        """Gives a column's last cells as text."""
        return text_frame(self._last_rows, [index]).to_series()

    def estimated_rows(self) -> int:
        """Estimates the number of rows from the length of the first lines."""
        return self._text.estimated_lines()

    def batches(self, types: ColumnTypes) -> Iterator[pl.DataFrame]:
        """Reads a block of the file at a time."""
        return two_at_a_time(partial(self._parsed, types), self._blocks())

    def position(self, row: int) -> str:
        """Names the line on which a row starts."""
        for block in self._blocks():
            n_rows = self._parsed({0: pl.String()}, block).height
            if row < n_rows:
                line, _ = next(islice(self._checked_rows(block, 0), row, None))
                return f"line {line}"
            row -= n_rows
        return "the end"

    @cached_property
    def _last_rows(self) -> list[Row]:
        lines = self._last_block.rstrip(b"\r\n\t ,;|").split(b"\n")[len(self._last_block) == _HEAD_BYTES :]
        records = quoting.records(b"\n".join(lines[-LAST_ROWS:]).decode(errors="replace"), self._separator)
        return [record.cells for record in records if any(record.cells)]

    def _blocks(self) -> Iterator[_Block]:
        """Cuts the data into blocks of whole rows."""
        above, unclosed, self._last_block = 0, b"", b""
        for data in self._text.blocks():
            if above < self._layout.lines_above:
                *skipped, data = data.split(b"\n", self._layout.lines_above - above)
                above += len(skipped)
                if above < self._layout.lines_above:
                    continue
            lines = self._mended(Lines(unclosed + data, self._separator))
            end = quoting.end_of_rows(lines)
            lines, unclosed = lines.up_to(end), lines.data[end:]
            if rows := _without_footer(lines.data):
                self._last_block = (self._last_block + rows[-_HEAD_BYTES:])[-_HEAD_BYTES:]
                yield _Block(above, lines.changed_to(rows))
            above += lines.count()
            if len(unclosed) > limits.LINE_BYTES:
                break
        if unclosed:
            raise InputError(
                f"A quote opens on line {above + 1} of {self.source.name} and does not close at the end of a cell. "
                "The file may be cut off; if not, remove the quote, or double it and put the cell in quotes."
            )

    def _mended(self, lines: Lines) -> Lines:
        """Rewrites quotes as RFC 4180 has them, where their writer plainly had other rules."""
        return quoting.with_lone_quotes_escaped(quoting.with_doubled_quotes(lines), self._layout.is_row)

    def _parsed(self, types: ColumnTypes, block: _Block) -> pl.DataFrame:
        lines = _with_single_spaces(block.lines) if self._separator == " " else block.lines
        frame = None if lines is None else self._parsed_by_polars(types, lines)
        if frame is None:
            return text_frame((row for _, row in self._checked_rows(block, max(types))), list(types))
        return frame

    def _parsed_by_polars(self, types: ColumnTypes, lines: Lines) -> pl.DataFrame | None:
        """Parses a block, or gives None if one of its rows needs a closer look."""
        layout = self._layout
        if not lines.are_rows(layout.width, layout.is_row):
            return None
        # With decimal commas Polars still takes a point for a decimal mark, which in 1.234 it may not be.
        if self.decimal == "comma" and b"." in lines.data:
            types = dict.fromkeys(types, pl.String())
        unnamed = dict.fromkeys(range(layout.header_width, layout.width), pl.String())
        frame = parse_exactly(partial(self._read, lines.data), {**types, **unnamed})
        if frame is None or (unnamed and not frame.select(map(str, unnamed)).select(is_blank().all()).item()):
            return None
        return None if _may_have_blank_rows(frame) else frame.drop(map(str, unnamed))

    def _read(self, data: bytes, types: ColumnTypes) -> pl.DataFrame:
        # Where no column is text, Polars saves a pass that checks the encoding.
        schema = {str(index): types.get(index, pl.Boolean()) for index in range(self._layout.width)}
        needs_header = data.startswith(_COMPRESSED_STARTS)
        scan = pl.scan_csv(
            f"{self._separator.join(schema)}\n".encode() + data if needs_header else data,
            has_header=needs_header,
            separator=self._separator,
            quote_char='"' if b'"' in data else None,
            decimal_comma=self.decimal == "comma",
            schema=schema,
        )
        return scan.select(map(str, types)).collect()

    def _records(self, lines: Lines) -> Iterator[quoting.Record]:
        return quoting.records(self._text.decoded(lines.data), self._separator)

    def _checked_rows(self, block: _Block, last_used: int) -> Iterator[tuple[int, Row]]:
        """Gives each row that is not blank after its line number, and refuses one whose cells may have moved."""
        for offset, row, lines in self._records(block.lines):
            if any(row):
                line = block.lines_above + offset + 1
                self._check_is_one_row(line, lines)
                is_cut_off = len(row) < len(self.names) and not lines[-1].endswith(("\n", "\r"))
                if is_cut_off or not self._layout.fits(row, last_used):
                    raise self._width_error(line, row, is_cut_off)
                yield line, row
            else:
                self.has_blank_rows = True

    def _check_is_one_row(self, line: int, lines: list[str]) -> None:
        if len(lines) > 1 and sum(map(self._layout.is_row, lines)) > 1:
            raise InputError(
                f"A quote opens on line {line} of {self.source.name} and takes the lines down to "
                f"{line + len(lines) - 1} into one cell, though they look like rows. If the quote is only text, remove "
                "it, or double it and put its cell in quotes. If the cell is meant, save the table as Parquet or JSON."
            )

    def _width_error(self, line: int, row: Row, is_cut_off: bool) -> InputError:
        if len(row) > len(self.names):
            fix = "Put quotes around any cell that holds the separator, such as a number with a decimal comma."
        elif is_cut_off:
            fix = "The file may be cut off; if not, fill in the cells that are left out, with NA if need be."
        elif all(len(first) < len(self.names) for first in self._layout.rows):
            fix = "So do all the first rows. Remove from the header the names that have no column, or fill them in."
        else:
            fix = "Nothing shows which cells are left out. Fill them in, with NA if need be."
        return InputError(
            f"Line {line} of {self.source.name} has {len(row):,} cell{'s' * (len(row) > 1)} where the table has "
            f"{len(self.names):,} columns: {listed(row, 12)}. {fix}"
        )


def _first_lines(text: Text) -> bytes:
    lines: list[bytes] = []
    for block in text.blocks(_HEAD_BYTES):
        lines += block.split(b"\n", FIRST_ROWS)[:FIRST_ROWS]
        if len(lines) >= 20:
            break
        lines[-1:] = filter(None, lines[-1:])
    for line in lines if sum(map(len, lines)) > limits.COLUMNS else ():
        check_width(text.source, max(line.count(mark.encode()) for mark in SEPARATORS.strip(" ")) or line.count(b" "))
    return _without_footer(b"\n".join(lines))


def _may_have_blank_rows(frame: pl.DataFrame) -> bool:
    if any(column.dtype != pl.String and not column.has_nulls() for column in frame):
        return False
    return bool(frame.cast(pl.String).select(is_blank().any()).item())


def _without_footer(block: bytes) -> bytes:
    """Removes last blank lines, a database shell's row count or last rule, a Markdown fence and DOS's end mark."""
    footer = _FOOTER.search(block, max(len(block) - 4096, 0))
    return block[: footer.start()] if footer else block


def _with_single_spaces(lines: Lines) -> Lines | None:
    """Puts one space between cells that stand between runs of spaces, or gives None if that may change a quoted one."""
    written = lines.data.replace(b"\r\n", b"\n")
    data = written.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    data = data.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
    if b'"' in data:
        return lines if data == written else None
    return lines.changed_to(data)
