"""Delimited text. Polars parses what is regular, and the standard library's `csv` the blocks that are not."""

import mmap
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import polars as pl
from polars.exceptions import PolarsError

from rocsolid.errors import InputError
from rocsolid.inputs.files import limits
from rocsolid.inputs.files.cells.numbers import usual_mark
from rocsolid.inputs.files.formats import quoting
from rocsolid.inputs.files.formats.layout import SEPARATORS, find_layout, find_separator
from rocsolid.inputs.files.formats.table import SAMPLE_ROWS, Table, Wanted, is_blank, text_frame
from rocsolid.inputs.files.formats.text import Text
from rocsolid.inputs.files.names import listed

_LAYOUT_BYTES = 1 << 18
_FOOTER = re.compile(rb"(?m)^(?:\(\d+ rows?(?: affected)?\)\s*|\+-[-+]*\s*|```\s*|\x1a)+\Z")


class Delimited(Table):
    """Cells between commas, semicolons, tabs, pipes or spaces."""

    def __init__(self, text: Text, expected: Sequence[str]) -> None:
        super().__init__(text.source)
        self._text = text
        start = self._first_lines()
        self._separator = find_separator(text.decoded(start), expected)
        start = quoting.with_doubled_quotes(start, self._separator)
        self._layout = find_layout(text.decoded(start), self._separator, expected)
        if (requoted := self._requoted(start)) != start:
            self._layout = find_layout(text.decoded(requoted), self._separator, expected)
        self.names, self.notes = self._layout.names, self._layout.notes
        if self._separator != ",":
            self.decimal = usual_mark(self._layout.rows, "comma" if self._separator == ";" else "point")

    def first_cells(self, index: int) -> pl.Series:
        """As text."""
        return text_frame(self._layout.rows, [index]).to_series()

    def estimated_rows(self) -> int:
        """Going by the length of the first lines."""
        return self._text.estimated_count(b"\n")

    def batches(self, wanted: Wanted) -> Iterator[pl.DataFrame]:
        """A block of the file at a time."""
        return (self._parsed(block, above, wanted) for above, block in self._blocks())

    def place(self, row: int) -> str:
        """The line on which the row starts."""
        for above, block in self._blocks():
            rows = self._parsed(block, above, {0: pl.String()}).height
            if row < rows:
                line, _ = next(islice(self._checked_rows(block, above), row, None))
                return f"line {line}"
            row -= rows
        return "the end"

    def at_once(self, wanted: Wanted, advance: Callable[[float], None]) -> pl.DataFrame | None:
        """Have Polars read the file in place, while a thread checks what Polars does not."""
        if not self._text.is_plain or not self._layout.rows:
            return None
        with self.source.path.open("rb") as file, ThreadPoolExecutor(1) as pool:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            start = sum(len(file.readline()) for _ in range(self._layout.lines_above))
            if start == 0 and data[:3] == b"\xef\xbb\xbf":
                start = 3
            separators = pool.submit(quoting.separators_in, data, self._separator, start)
            frames = []
            try:
                for batch in self._scan(self.source.path, data, start, wanted).collect_batches():
                    frames.append(batch)
                    advance(batch.height)
                frame = self._if_regular(pl.concat(frames), data, start, separators.result()) if frames else None
            except PolarsError:
                frame = None
        if frame is None:
            advance(-sum(map(len, frames)))
        return frame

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

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        """The data in blocks of whole records, each after the number of lines above it."""
        above, unclosed = 0, b""
        for block in self._text.blocks():
            if above < self._layout.lines_above:
                *skipped, block = block.split(b"\n", self._layout.lines_above - above)
                above += len(skipped)
                if above < self._layout.lines_above:
                    continue
            block = self._requoted(unclosed + block)
            end = quoting.end_of_records(block, self._separator)
            block, unclosed = block[:end], block[end:]
            if rows := _without_footer(block):
                yield above, rows
            above += quoting.count(block, "\n")
            if len(unclosed) > limits.LINE_BYTES:
                break
        if unclosed:
            raise InputError(
                f"A quote opens on line {above + 1} of {self.source.name} and does not close at the end of a cell. "
                "The file may be cut off; if not, remove the quote, or double it and put the cell in quotes."
            )

    def _requoted(self, block: bytes) -> bytes:
        """The block with its quotes as RFC 4180 has them, where their writer plainly had other rules."""
        block = quoting.with_doubled_quotes(block, self._separator)
        return quoting.with_bare_quotes_quoted(block, self._layout.width) if self._separator == "\t" else block

    def _parsed(self, block: bytes, above: int, wanted: Wanted) -> pl.DataFrame:
        """A block's rows, by the fastest way that is sure to read them rightly."""
        squeezed = _squeezed(block) if self._separator == " " else block
        if (separators := quoting.separators_in(squeezed, self._separator)) is not None:
            for hoped in wanted, dict.fromkeys(wanted, pl.String()):
                try:
                    frame = self._scan(squeezed, squeezed, 0, hoped).collect()
                except PolarsError:
                    continue
                if (regular := self._if_regular(frame, squeezed, 0, separators)) is not None:
                    return regular
                break
            if (unblanked := self._without_blank_rows(squeezed)) is not None:
                return unblanked.select(map(str, wanted))
        return text_frame([row for _, row in self._checked_rows(block, above)], list(wanted))

    def _scan(self, source: Path | bytes, data: bytes | mmap.mmap, start: int, wanted: Wanted) -> pl.LazyFrame:
        """The wanted columns, and two on how rows end, since Polars lets long rows pass when it reads only some."""
        slots = self._layout.slots
        # With decimal commas Polars still takes a point for a decimal mark, which in 1.234 it may not be.
        has_points = self.decimal == "comma" and data.find(b".", start) >= 0
        hoped = {index: dtype for index, dtype in wanted.items() if not (has_points and dtype.is_float())}
        types = [hoped.get(index, pl.String()) for index in range(slots)] + [pl.Boolean()]
        types += [pl.String()] * (self._layout.width - len(types))
        last = pl.col(str(self._layout.width - 1))
        return self._scan_as(source, types).select(*map(str, wanted), beyond=str(slots), ends_early=last.is_null())

    def _scan_as(self, source: Path | bytes, types: Sequence[pl.DataType]) -> pl.LazyFrame:
        in_place = isinstance(source, Path)
        return pl.scan_csv(
            # Polars would unpack a block that happens to start like a compressed file.
            source if isinstance(source, Path) else b"\n" + source,
            skip_lines=self._layout.lines_above if in_place else 1,
            has_header=False,
            separator=self._separator,
            decimal_comma=self.decimal == "comma",
            schema={str(index): dtype for index, dtype in enumerate(types)},
            missing_columns="insert",
            glob=False,
        )

    def _if_regular(
        self, frame: pl.DataFrame, data: bytes | mmap.mmap, start: int, separators: int | None
    ) -> pl.DataFrame | None:
        """The frame, if every one of its rows has the usual number of cells and none may be blank."""
        tail, width = data[-4096:], self._layout.width
        blank_lines = max(tail[len(tail.rstrip(b"\r\n")) :].count(b"\n") - 1, 0)
        frame = frame.head(max(frame.height - blank_lines, 0))
        if separators != frame.height * (width - 1) or frame["beyond"].count():
            return None
        # If every row has its last cell, none is short, and so by the count none is long.
        if frame["ends_early"].any() and quoting.separators_in(data, self._separator, start, width) is None:
            return None
        frame = frame.drop("beyond", "ends_early")
        if any(column.dtype != pl.String and not column.has_nulls() for column in frame):
            return frame
        return None if frame.select(pl.all_horizontal(is_blank(pl.all().cast(pl.String))).any()).item() else frame

    def _without_blank_rows(self, block: bytes) -> pl.DataFrame | None:
        """Every column as text, which has Polars refuse long rows, or `None` if a row needs a closer look."""
        if self._separator == " " or not block.endswith(b"\n") or re.search(rb"\r[^\n]", block):
            return None
        try:
            frame = self._scan_as(block, [pl.String()] * self._layout.width).collect()
        except PolarsError:
            return None
        beyond = frame[:, self._layout.slots :]
        if beyond.width and not beyond.select(pl.all_horizontal(is_blank(pl.all())).all()).item():
            return None
        return frame.filter(~pl.all_horizontal(is_blank(pl.all())))

    def _checked_rows(self, block: bytes, above: int) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its line."""
        unended = None if block.endswith(b"\n") else block.count(b"\n")
        for offset, row in quoting.records(self._text.decoded(block), self._separator):
            if not any(row):
                continue
            if not self._layout.fits(row) or (offset == unended and len(row) < len(self.names)):
                raise self._ragged(above + offset + 1, row)
            yield above + offset + 1, row

    def _ragged(self, line: int, row: list[str]) -> InputError:
        fix = (
            "Put quotes around any cell that holds the separator, such as a number with a decimal comma."
            if len(row) > len(self.names)
            else "The file may be cut off; if not, fill in the cells that are left out, with NA if need be."
        )
        return InputError(
            f"Line {line} of {self.source.name} has {len(row):,} cell{'s' * (len(row) > 1)} where the table has "
            f"{len(self.names):,} columns: {listed(row, 12)}. {fix}"
        )


def _without_footer(block: bytes) -> bytes:
    """The block less a database shell's count of rows or last rule, a Markdown fence, or the end mark of DOS."""
    footer = _FOOTER.search(block, max(len(block) - 4096, 0))
    return block[: footer.start()] if footer else block


def _squeezed(block: bytes) -> bytes:
    """Cells between runs of spaces, with one space between them. A block with quotes is left as it is."""
    if b'"' in block:
        return block
    block = block.replace(b"\t", b" ").replace(b"\r\n", b"\n")
    while b"  " in block:
        block = block.replace(b"  ", b" ")
    return block.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
