"""Delimited text. Polars parses what is proved regular, and the standard library's `csv` the blocks that are not."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import Ints
from rocsolid.errors import InputError, listed
from rocsolid.inputs.files import limits
from rocsolid.inputs.files.cells.numbers import usual_mark
from rocsolid.inputs.files.formats import quoting
from rocsolid.inputs.files.formats.header import Row
from rocsolid.inputs.files.formats.layout import SEPARATORS, find_layout, find_separator
from rocsolid.inputs.files.formats.lines import Lines
from rocsolid.inputs.files.formats.table import LAST_ROWS, SAMPLE_ROWS, Table, Wanted, first_exact, is_blank, text_frame
from rocsolid.inputs.files.formats.text import Text, overlapped

_LAYOUT_BYTES = 1 << 18
_SUSPECT_STARTS = b"x", b"(", b"\x1f"
_FOOTER = re.compile(rb"(?m)^(?:\(\d+ rows?(?: affected)?\)\s*|\+-[-+]*\s*|```\s*|\x1a)+\Z")


class _Block(NamedTuple):
    lines_above: int
    lines: Lines


class Delimited(Table):
    """Cells between commas, semicolons, tabs, pipes or spaces."""

    def __init__(self, text: Text, expected: Sequence[str]) -> None:
        super().__init__(text.source)
        self._text, self._end = text, b""
        first_lines = self._first_lines()
        self._separator = find_separator(text.decoded(first_lines), expected)
        start = quoting.with_doubled_quotes(Lines(first_lines, self._separator))
        self._layout = find_layout(text.decoded(start.data), self._separator, expected)
        if (requoted := self._requoted(start)) is not start:
            self._layout = find_layout(text.decoded(requoted.data), self._separator, expected)
        # A quote in a title or in the header may swallow rows, too.
        for above, _, lines in islice(self._records(requoted), self._layout.lines_above):
            self._check_is_one_row(above + 1, lines)
        self.names, self.notes = self._layout.names, self._layout.notes
        if self._separator != ",":
            self.decimal = usual_mark(self._layout.rows, "comma" if self._separator == ";" else "point")

    def first_cells(self, index: int) -> pl.Series:
        """As text."""
        return text_frame(self._layout.rows, [index]).to_series()

    def last_cells(self, index: int) -> pl.Series:
        """As text."""
        return text_frame(self._last_rows, [index]).to_series()

    @cached_property
    def _last_rows(self) -> list[Row]:
        lines = self._end.rstrip(b"\r\n\t ,;|").split(b"\n")[len(self._end) == _LAYOUT_BYTES :][-LAST_ROWS:]
        records = quoting.records(b"\n".join(lines).decode(errors="replace"), self._separator)
        return [row for _, row, _ in records if any(row)]

    def estimated_rows(self) -> int:
        """Going by the length of the first lines."""
        return self._text.estimated_count(b"\n")

    def batches(self, wanted: Wanted) -> Iterator[pl.DataFrame]:
        """A block of the file at a time."""
        return overlapped(partial(self._parsed, wanted), self._blocks())

    def place(self, row: int) -> str:
        """The line on which the row starts."""
        for block in self._blocks():
            rows = self._parsed({0: pl.String()}, block).height
            for line, _ in islice(self._checked_rows(block, 0), row, None) if row < rows else ():
                return f"line {line}"
            row -= rows
        return "the end"

    def _first_lines(self) -> bytes:
        lines: list[bytes] = []
        for block in self._text.blocks(_LAYOUT_BYTES):
            lines += block.split(b"\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
            if len(lines) >= 20:
                break
            lines[-1:] = filter(None, lines[-1:])
        for line in lines if sum(map(len, lines)) > limits.COLUMNS else ():
            self._check_width(max(line.count(mark.encode()) for mark in SEPARATORS.strip(" ")) or line.count(b" "))
        return _without_footer(b"\n".join(lines))

    def _blocks(self) -> Iterator[_Block]:
        """The data in blocks of whole records."""
        above, unclosed, self._end = 0, b"", b""
        for data in self._text.blocks():
            if above < self._layout.lines_above:
                *skipped, data = data.split(b"\n", self._layout.lines_above - above)
                above += len(skipped)
                if above < self._layout.lines_above:
                    continue
            lines = self._requoted(Lines(unclosed + data, self._separator))
            end = quoting.end_of_records(lines)
            lines, unclosed = lines.changed_to(lines.data[:end]), lines.data[end:]
            if rows := _without_footer(lines.data):
                self._end = (self._end + rows[-_LAYOUT_BYTES:])[-_LAYOUT_BYTES:]
                yield _Block(above, lines.changed_to(rows))
            above += lines.count()
            if len(unclosed) > limits.LINE_BYTES:
                break
        if unclosed:
            raise InputError(
                f"A quote opens on line {above + 1} of {self.source.name} and does not close at the end of a cell. "
                "The file may be cut off; if not, remove the quote, or double it and put the cell in quotes."
            )

    def _requoted(self, lines: Lines) -> Lines:
        """The lines with their quotes as RFC 4180 has them, where their writer plainly had other rules."""
        return quoting.with_bare_quotes_quoted(quoting.with_doubled_quotes(lines), self._layout.is_row)

    def _parsed(self, wanted: Wanted, block: _Block) -> pl.DataFrame:
        """A block's rows, by the fastest way that is sure to read them rightly."""
        lines = _squeezed(block.lines)
        frame = self._parsed_by_polars(wanted, lines)
        if frame is None or _may_have_blank_rows(frame):
            # A blank line within quotes belongs to its cell.
            can_tidy = lines.is_orderly and not lines.has_quoted_breaks
            frame = self._parsed_by_polars(wanted, _without_blank_rows(lines)) if can_tidy else None
        if frame is None:
            return text_frame((row for _, row in self._checked_rows(block, max(wanted))), list(wanted))
        return frame

    def _parsed_by_polars(self, wanted: Wanted, lines: Lines) -> pl.DataFrame | None:
        """The rows, unless one of them needs a closer look."""
        layout = self._layout
        suspects = lines.records_like_rows(layout.width)
        if not lines.is_orderly or any(map(layout.are_several_rows, suspects)):
            return None
        widths = None if lines.are_table(layout.width) else lines.widths()
        if widths is not None and not self._may_be_padded(lines, widths):
            return None
        spare = dict.fromkeys(range(layout.slots, layout.width), pl.String())
        as_text = dict.fromkeys(wanted, pl.String())
        # With decimal commas Polars still takes a point for a decimal mark, which in 1.234 it may not be.
        has_points = self.decimal == "comma" and b"." in lines.data
        attempts = [as_text] if has_points else [wanted, as_text]
        frame = first_exact(partial(self._read, lines, widths is not None), ({**types, **spare} for types in attempts))
        if frame is None or (spare and not frame.select(map(str, spare)).select(is_blank().all()).item()):
            return None
        if widths is not None and not self._short_rows_fit(lines, widths, max(wanted), frame[str(max(wanted))]):
            return None
        return frame.drop(map(str, spare))

    def _may_be_padded(self, lines: Lines, widths: Ints) -> bool:
        """Whether no record is too long, none is cut off, and the short ones may only leave out empty cells."""
        is_ended = lines.data.endswith(b"\n") or self._layout.has_short_rows
        return self._separator != " " and is_ended and widths.max() <= self._layout.width and self._has_whole_row

    def _short_rows_fit(self, lines: Lines, widths: Ints, last_wanted: int, column: pl.Series) -> bool:
        """Whether no short row has lost a cell. Most show that by their last wanted cell, and are not looked at."""
        is_short = widths < len(self.names)
        cells, shortest = column.filter(is_short), int(widths[widths > last_wanted].min(initial=len(self.names) - 1))
        kinds, numbers = cells, cells.cast(pl.Float64, strict=False).fill_nan(None)
        if 2 * numbers.count() > len(cells):
            # Numbers that are alike in these two ways get the same answer.
            cells = numbers
            kinds = 2 * (cells == cells.floor()).cast(pl.Int8) + cells.is_between(0, 1).cast(pl.Int8)
        is_first = kinds.is_first_distinct()
        are_sure = [
            self._layout.is_in_place(str(cell).strip(), last_wanted, shortest) for cell in cells.filter(is_first)
        ]
        is_sure = kinds.is_in(kinds.filter(is_first).filter(pl.Series(are_sure, dtype=pl.Boolean)).implode())
        doubtful = lines.only(np.flatnonzero(is_short)[~is_sure.fill_null(False).to_numpy()])
        return all(self._layout.fits(row, last_wanted) for _, row, _ in self._records(doubtful) if any(row))

    @cached_property
    def _has_whole_row(self) -> bool:
        """Unless some row has a cell for each name, it may be the header that is wrong."""
        return any(len(row) >= len(self.names) for row in self._layout.rows) or any(
            block.lines.widths().max(initial=0) >= len(self.names) for block in self._blocks()
        )

    def _read(self, lines: Lines, is_ragged: bool, wanted: Wanted) -> pl.DataFrame:
        # Where no column is text, Polars saves a pass that checks the encoding.
        schema = {str(index): wanted.get(index, pl.Boolean()) for index in range(self._layout.width)}
        # Polars takes the width from the first line, and unpacks a block that starts like a compressed file.
        needs_header = is_ragged or lines.data.startswith(_SUSPECT_STARTS)
        scan = pl.scan_csv(
            f"{self._separator.join(schema)}\n".encode() + lines.data if needs_header else lines.data,
            has_header=needs_header,
            separator=self._separator,
            quote_char='"' if lines.has_quotes else None,
            decimal_comma=self.decimal == "comma",
            schema=schema,
        )
        return scan.select(map(str, wanted)).collect()

    def _records(self, lines: Lines) -> Iterator[quoting.Record]:
        return quoting.records(self._text.decoded(lines.data), self._separator)

    def _checked_rows(self, block: _Block, last_wanted: int) -> Iterator[tuple[int, Row]]:
        """Each row that is not blank, with its line."""
        for offset, row, lines in self._records(block.lines):
            if not any(row):
                continue
            line = block.lines_above + offset + 1
            self._check_is_one_row(line, lines)
            is_short = len(row) < len(self.names)
            is_cut_off = is_short and not lines[-1].endswith(("\n", "\r")) and not self._layout.has_short_rows
            if is_cut_off or (is_short and not self._has_whole_row) or not self._layout.fits(row, last_wanted):
                raise self._ragged(line, row, is_cut_off)
            yield line, row

    def _check_is_one_row(self, line: int, lines: list[str]) -> None:
        if self._layout.are_several_rows(lines):
            raise InputError(
                f"A quote opens on line {line} of {self.source.name} and takes the lines down to "
                f"{line + len(lines) - 1} into one cell, though they look like rows. If the quote is only text, remove "
                "it, or double it and put its cell in quotes. If the cell is meant, save the table as Parquet or JSON."
            )

    def _ragged(self, line: int, row: Row, is_cut_off: bool) -> InputError:
        if len(row) > len(self.names):
            fix = "Put quotes around any cell that holds the separator, such as a number with a decimal comma."
        elif is_cut_off:
            fix = "The file may be cut off; if not, fill in the cells that are left out, with NA if need be."
        elif not self._has_whole_row:
            fix = "No row has a cell for each name. Remove from the header the names that have no column."
        else:
            fix = "Nothing shows which cells are left out. Fill them in, with NA if need be."
        return InputError(
            f"Line {line} of {self.source.name} has {len(row):,} cell{'s' * (len(row) > 1)} where the table has "
            f"{len(self.names):,} columns: {listed(row, 12)}. {fix}"
        )


def _may_have_blank_rows(frame: pl.DataFrame) -> bool:
    if any(column.dtype != pl.String and not column.has_nulls() for column in frame):
        return False
    return bool(frame.cast(pl.String).select(is_blank().any()).item())


def _without_blank_rows(lines: Lines) -> Lines:
    """Less the lines that hold only separators, padding and empty quotes."""
    blank = rf'\n(?:[{re.escape(lines.separator)} \t\r]|"")*+(?=\n|\Z)'
    return lines.changed_to(re.sub(blank.encode(), b"", b"\n" + lines.data)[1:])


def _without_footer(block: bytes) -> bytes:
    """The block less a database shell's count of rows or last rule, a Markdown fence, or the end mark of DOS."""
    footer = _FOOTER.search(block, max(len(block) - 4096, 0))
    return block[: footer.start()] if footer else block


def _squeezed(lines: Lines) -> Lines:
    """Cells between runs of spaces, with one space between them. Lines with quotes are left as they are."""
    if lines.separator != " " or lines.has_quotes:
        return lines
    data = lines.data.replace(b"\t", b" ").replace(b"\r\n", b"\n")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return lines.changed_to(data.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" "))
