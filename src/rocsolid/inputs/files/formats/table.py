"""What every format offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress

import polars as pl
from polars.exceptions import PolarsError

from rocsolid.errors import InputError
from rocsolid.inputs.files import limits
from rocsolid.inputs.files.cells.integers import has_long
from rocsolid.inputs.files.request import DecimalMark
from rocsolid.inputs.files.sources import Source

SAMPLE_ROWS = 200
LAST_ROWS = 50

Wanted = Mapping[int, pl.DataType]
"""Columns by index, each with the type that it is hoped to have. A table may give text, or its own type, instead."""


class Table(ABC):
    """One file's cells. Its frames name each column by its index, and hold no blank rows."""

    names: list[str]
    """A name for each column, which is empty where the file gives none."""
    decimal: DecimalMark | None = "point"
    """The usual mark in such files, by which the table parses floats; `None` if its columns have their own types."""
    fixed_columns = True
    """Whether the file declares its columns, so that its fellow parts must declare the same."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.notes: list[str] = []

    @abstractmethod
    def first_cells(self, index: int) -> pl.Series:
        """A column's first cells."""

    @abstractmethod
    def last_cells(self, index: int) -> pl.Series:
        """A column's last cells, once the batches have been read."""

    def text_columns(self) -> list[int]:
        """The columns that may hold words."""
        return list(range(len(self.names)))

    @abstractmethod
    def batches(self, wanted: Wanted) -> Iterator[pl.DataFrame]:
        """The rows in order, a bounded number at a time where the format allows."""

    @abstractmethod
    def estimated_rows(self) -> int:
        """About how many rows there are, found without reading them."""

    @abstractmethod
    def place(self, row: int) -> str:
        """Where a person finds the row with this 0-based index. This may read the file again."""

    def _check_width(self, columns: int) -> None:
        if columns > limits.COLUMNS:
            raise InputError(
                f"{self.source.name} has more than the limit of {limits.COLUMNS:,} columns. "
                "Save only those that are needed, with a row for each prediction."
            )


def is_blank() -> pl.Expr:
    """Whether a row of text cells holds nothing."""
    return pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")


def first_exact(parse: Callable[[Wanted], pl.DataFrame], attempts: Iterable[Wanted]) -> pl.DataFrame | None:
    """The frame in the first types that Polars can parse, with no float that may be a long integer rounded."""
    for types in attempts:
        with suppress(PolarsError):
            frame = parse(types)
            if not any(has_long(column) for column in frame if column.dtype.is_float()):
                return frame
    return None


def text_frame(rows: Iterable[list[str]], columns: list[int]) -> pl.DataFrame:
    """These columns of rows of text, which may be short."""
    cells = pl.Series([row[index] if index < len(row) else None for row in rows for index in columns], dtype=pl.String)
    return pl.DataFrame({str(index): cells.gather_every(len(columns), at) for at, index in enumerate(columns)})
