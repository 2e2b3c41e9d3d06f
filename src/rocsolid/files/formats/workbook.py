"""Reads sheets of xlsx and xls workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import fastexcel
import polars as pl

from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.files import limits
from rocsolid.files.cells.numbers import usual_mark
from rocsolid.files.formats.header import Header, find_header, is_number, names_in
from rocsolid.files.formats.table import FIRST_ROWS, FrameTable, check_unpacked_size, is_blank
from rocsolid.files.names import NAMES_SHOWN, find
from rocsolid.files.request import DecimalMark
from rocsolid.files.sources import Source

_LAST_CELL = re.compile(rb'dimension ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')


class _Candidate(NamedTuple):
    """A candidate is a sheet as text, with how likely it is to be the one that is meant."""

    title: str
    text: pl.DataFrame
    header: Header
    decimal: DecimalMark
    likelihood: tuple[bool, int, bool, bool]


class Sheet(FrameTable):
    """This table is one sheet, which is held in memory as text."""

    def __init__(self, source: Source, sheet: _Candidate, numbers: pl.DataFrame) -> None:
        """The library rounds a number to nine places as text, so `numbers` has the same cells as floats."""
        filled = sheet.text.select(pl.arg_where(~is_blank() if sheet.text.width else pl.lit(False))).to_series()
        self._title, self._rows = sheet.title, filled.filter(filled >= sheet.header.first_row)
        cells = pl.DataFrame([_exact(*pair).gather(self._rows) for pair in zip(sheet.text, numbers, strict=True)])
        super().__init__(source, "a workbook", cells.lazy())
        self.names = sheet.header.cells or [""] * cells.width
        self.notes, self.decimal = sheet.header.notes, sheet.decimal
        self.has_blank_rows = (self._rows.diff() > 1).any()

    def position(self, row: int) -> str:
        """Names a row by its number in the sheet."""
        return f"row {self._rows[row] + 1} of sheet {quoted(self._title)}"


def open_sheet(source: Source, expected: Sequence[str], wanted: str | None) -> Sheet:
    """Opens the sheet that is named, or else the only one that can be meant."""
    with _reading(source):
        _check_size(source)
        book = fastexcel.read_excel(source.path.read_bytes())
        titles = book.sheet_names
        titles = titles if wanted is None else [titles[find(wanted, titles, source.name, "sheet")]]
        sheets = [_candidate(book, title, expected) for title in titles]
        best = max(sheet.likelihood for sheet in sheets)
        sheet, *others = [sheet for sheet in sheets if sheet.likelihood == best]
        if others:
            meant = listed([each.title for each in (sheet, *others)], NAMES_SHOWN)
            raise InputError(
                f"{source.name} has several sheets that could be meant: {meant}. "
                f"Choose one, as with {option('sheet', sheet.title)}."
            )
        numbers = book.load_sheet(sheet.title, header_row=None, skip_rows=0, dtypes="float").to_polars()
    table = Sheet(source, sheet, numbers)
    if len(sheets) > 1:
        table.notes.append(f"read the sheet {quoted(sheet.title)}")
    return table


def _candidate(book: fastexcel.ExcelReader, title: str, expected: Sequence[str]) -> _Candidate:
    sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
    text = sheet.to_polars()
    rows = [[(cell or "").strip() for cell in row] for row in text.head(FIRST_ROWS).iter_rows()]
    header = find_header(rows, expected)
    has_numbers = any(is_number(cell) for row in rows[header.first_row :] for cell in row)
    likelihood = sheet.visible == "visible", names_in(header.cells or [], expected), has_numbers, text.width > 1
    return _Candidate(title, text, header, usual_mark(rows[header.first_row :], "point"), likelihood)


def _exact(text: pl.Series, numbers: pl.Series) -> pl.Series:
    rounded = (text.cast(pl.Float64, strict=False) != numbers) & numbers.is_finite()
    return numbers.cast(pl.String).zip_with(rounded.fill_null(False), text) if rounded.any() else text


def _check_size(source: Source) -> None:
    if not zipfile.is_zipfile(source.path):
        return
    with zipfile.ZipFile(source.path) as archive:
        check_unpacked_size(source, sum(member.file_size for member in archive.infolist()))
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                corners = _LAST_CELL.search(sheet.read(4096))
            if corners and _cells_between(*corners.groups()) > limits.CELLS:
                raise InputError(
                    f"A sheet of {source.name} reaches to cell {(corners[3] + corners[4]).decode()}, past the limit of "
                    f"{limits.CELLS:,} cells. Clear the cells far from the table, or save the sheet as CSV."
                )


def _cells_between(left: bytes, top: bytes, right: bytes, bottom: bytes) -> int:
    first, last = (sum((letter - 64) * 26**at for at, letter in enumerate(name[::-1])) for name in (left, right))
    return (last - first + 1) * (int(bottom) - int(top) + 1)


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InputError(
            f"{source.name} cannot be read as a workbook. It may be cut off, locked with a password, "
            "or a zip archive to unpack first."
        ) from None
