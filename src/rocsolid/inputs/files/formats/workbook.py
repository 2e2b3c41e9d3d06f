"""Sheets of xlsx and xls workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import fastexcel
import polars as pl

from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.inputs.files import limits
from rocsolid.inputs.files.cells.numbers import usual_mark
from rocsolid.inputs.files.formats.header import find_header, is_number, names_in
from rocsolid.inputs.files.formats.table import LAST_ROWS, SAMPLE_ROWS, Table, Wanted, is_blank
from rocsolid.inputs.files.names import NAMES_SHOWN, find
from rocsolid.inputs.files.sources import Source

_LAST_CELL = re.compile(rb'dimension ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')


class Sheet(Table):
    """One sheet, held in memory as text."""

    def __init__(self, source: Source, book: fastexcel.ExcelReader, name: str, expected: Sequence[str]) -> None:
        super().__init__(source)
        self.title = name
        with _reading(source):
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            cells = sheet.to_polars()
        self._book, self.visible = book, sheet.visible == "visible"
        rows = [[(cell or "").strip() for cell in row] for row in cells.head(SAMPLE_ROWS).iter_rows()]
        header = find_header(rows, expected)
        self.names = header.cells or [""] * cells.width
        self.notes = header.notes
        self.decimal = usual_mark(rows[header.first_row :], "point")
        has_numbers = any(is_number(cell) for row in rows[header.first_row :] for cell in row)
        self.merit = names_in(self.names, expected), has_numbers, cells.width > 1
        """How likely the sheet is to be the one wanted."""
        filled = ~is_blank() if cells.width else pl.lit(False)
        self._rows = cells.select(pl.arg_where(filled)).to_series()
        self._rows = self._rows.filter(self._rows >= header.first_row)
        self._cells = cells[self._rows]

    def first_cells(self, index: int) -> pl.Series:
        """As text, with numbers rounded."""
        return self._cells.to_series(index).head(SAMPLE_ROWS)

    def last_cells(self, index: int) -> pl.Series:
        """As text, with numbers rounded."""
        return self._cells.to_series(index).tail(LAST_ROWS)

    def estimated_rows(self) -> int:
        """Exact."""
        return self._cells.height

    def batches(self, wanted: Wanted) -> Iterator[pl.DataFrame]:
        """The whole sheet. The library rounds a number to nine places as text, so numbers are fetched apart."""
        with _reading(self.source):
            numbers = self._book.load_sheet(self.title, header_row=None, skip_rows=0, dtypes="float").to_polars()
        yield pl.DataFrame({str(i): _exact(self._cells[:, i], numbers[:, i].gather(self._rows)) for i in wanted})

    def place(self, row: int) -> str:
        """The row's number in the sheet."""
        return f"row {self._rows[row] + 1} of sheet {quoted(self.title)}"


def open_sheet(source: Source, expected: Sequence[str], wanted: str | None) -> Sheet:
    """The sheet that is named, or else the only one that can be meant."""
    with _reading(source):
        _check_size(source)
        book = fastexcel.read_excel(source.path.read_bytes())
    titles = book.sheet_names
    if wanted is not None:
        return Sheet(source, book, titles[find(wanted, titles, source.name, "sheet")], expected)
    sheets = [Sheet(source, book, title, expected) for title in titles]
    best = max((sheet.visible, sheet.merit) for sheet in sheets)
    sheet, *rivals = [sheet for sheet in sheets if (sheet.visible, sheet.merit) == best]
    if rivals:
        meant = listed([each.title for each in (sheet, *rivals)], NAMES_SHOWN)
        raise InputError(
            f"{source.name} has several sheets that could be meant: {meant}. "
            f"Choose one, as with {option('sheet', sheet.title)}."
        )
    if len(sheets) > 1:
        sheet.notes.append(f"read the sheet {quoted(sheet.title)}")
    return sheet


def _exact(text: pl.Series, numbers: pl.Series) -> pl.Series:
    rounded = (text.cast(pl.Float64, strict=False) != numbers) & numbers.is_finite()
    return numbers.cast(pl.String).zip_with(rounded.fill_null(False), text)


def _check_size(source: Source) -> None:
    if not zipfile.is_zipfile(source.path):
        return
    with zipfile.ZipFile(source.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"{source.name} unpacks to more than the limit of {limits.WORKBOOK_BYTES >> 30} GB for a workbook. "
                "Save the sheet as CSV."
            )
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                corners = _LAST_CELL.search(sheet.read(4096))
            if corners and _cells_between(*corners.groups()) > limits.SHEET_CELLS:
                raise InputError(
                    f"A sheet of {source.name} reaches to cell {(corners[3] + corners[4]).decode()}, past the limit of "
                    f"{limits.SHEET_CELLS:,} cells. Clear the cells far from the table, or save the sheet as CSV."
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
