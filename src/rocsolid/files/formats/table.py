"""Defines what every format offers, and serves any format that can give a Polars frame."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import polars as pl
from polars.exceptions import PanicException, PolarsError

from rocsolid.errors import InputError, quoted
from rocsolid.files import limits
from rocsolid.files.cells.integers import has_long
from rocsolid.files.request import DecimalMark
from rocsolid.files.sources import Source
from rocsolid.inputs.frames import batches_of

FIRST_ROWS, LAST_ROWS = 200, 50
_BATCH_ROWS = 1 << 20
_FEW_COLUMNS = 20

ColumnTypes = Mapping[int, pl.DataType]
"""Maps the index of each column to read to its likely type. A table may give text, or its own type, instead."""


class FileTable(ABC):
    """A table holds one file's cells. Its frames name each column by its index, and have no blank rows."""

    decimal: DecimalMark | None = "point"
    """This is the usual decimal mark of the file's numbers, or None if its columns have their own types."""
    declares_columns = True
    """If the file declares its columns, the other parts of its dataset must declare the same."""
    has_blank_rows = False
    """This says whether blank rows were skipped among those that have been read."""

    def __init__(self, source: Source, names: list[str]) -> None:
        """`names` has an empty name for each column that the file gives none."""
        check_width(source, len(names))
        self.source, self.names = source, names
        self.notes: list[str] = []
        self.value_labels: Mapping[str, Mapping[Any, str]] = {}
        """Maps a column's name to the words that its codes stand for."""

    @property
    def columns(self) -> list[str]:
        """Lists the table's own names, and then those that its `key=value` folders add."""
        more = [key for key in self.source.partition if key not in self.names]
        return self.names + more if more else self.names

    @abstractmethod
    def first_cells(self, index: int) -> pl.Series:
        """Gives a column's first cells."""

    @abstractmethod
    def last_cells(self, index: int) -> pl.Series:
        """Gives a column's last cells, once the batches have been read."""

    @abstractmethod
    def batches(self, types: ColumnTypes) -> Iterator[pl.DataFrame]:
        """Reads the rows in order, a bounded number at a time where the format allows."""

    @abstractmethod
    def estimated_rows(self) -> int:
        """Estimates the number of rows without reading them."""

    def position(self, row: int) -> str:
        """Says where a person finds the row with this 0-based index, which may take another read of the file."""
        return f"row {row + 1}"

    def text_columns(self) -> list[int]:
        """Lists the columns that may hold words."""
        return list(range(len(self.names)))


class FrameTable(FileTable):
    """This table's cells are those of a Polars frame, which was read from a file of the format named `kind`."""

    decimal: DecimalMark | None = None

    def __init__(self, source: Source, kind: str, frame: pl.LazyFrame) -> None:
        self._kind, self._frame, self._schema = kind, frame, frame.collect_schema()
        super().__init__(source, self._schema.names())
        self._heads: dict[int, pl.Series] = {}

    def first_cells(self, index: int) -> pl.Series:
        """Gives a column's first cells in its own type."""
        if index not in self._heads:
            # Each query takes time for every column of the file, so a search among many reads them all at once.
            wanted = [index] if len(self._heads) < _FEW_COLUMNS else list(range(len(self._schema)))
            with reading(self.source, self._kind):
                self._heads |= zip(wanted, self._frame.select(pl.nth(wanted)).head(FIRST_ROWS).collect(), strict=True)
        return self._heads[index]

    def last_cells(self, index: int) -> pl.Series:
        """Gives a column's last cells in its own type."""
        return self._collected(self._frame.select(pl.nth(index)).tail(LAST_ROWS))

    def batches(self, types: ColumnTypes) -> Iterator[pl.DataFrame]:
        """Reads the columns in their own types."""
        columns = self._frame.select(pl.nth(index).alias(str(index)) for index in types)
        with reading(self.source, self._kind):
            yield from batches_of(columns, _BATCH_ROWS)

    def estimated_rows(self) -> int:
        """Gives the exact number of rows, which such files record."""
        return int(self._collected(self._frame.select(pl.len())).item())

    def text_columns(self) -> list[int]:
        """Lists the columns of text or categories."""
        return [at for at, dtype in enumerate(self._schema.dtypes()) if dtype in (pl.String, pl.Categorical, pl.Enum)]

    def _collected(self, column: pl.LazyFrame) -> pl.Series:
        with reading(self.source, self._kind):
            return column.collect().to_series()


@contextmanager
def reading(source: Source, kind: str, *faults: type[Exception]) -> Iterator[None]:
    """Turns a failure of Polars, or one of a library's `faults`, in reading a file into an `InputError`."""
    failures: tuple[type[BaseException], ...] = (PolarsError, PanicException, OSError, *faults)
    try:
        yield
    except InputError:
        raise
    except failures as error:
        raise InputError(
            f"{source.name} cannot be read as {kind}, and may be cut off or damaged: {quoted(str(error))}. "
            "Copy or write it again."
        ) from None


def check_width(source: Source, n_columns: int) -> None:
    """Refuses a file with too many columns."""
    if n_columns > limits.COLUMNS:
        raise InputError(
            f"{source.name} has more than the limit of {limits.COLUMNS:,} columns. "
            "Save only those that are needed, with a row for each prediction."
        )


def check_unpacked_size(source: Source, n_bytes: int) -> None:
    """Refuses a file that is read whole and would be too large."""
    if n_bytes > limits.UNPACKED_BYTES:
        raise InputError(
            f"{source.name} unpacks to more than the limit of {limits.UNPACKED_BYTES >> 30} GB for its format. "
            "Save the predictions as Parquet or CSV."
        )


def is_blank() -> pl.Expr:
    """Flags the rows whose text cells all hold nothing."""
    return pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")


def parse_exactly(parse: Callable[[ColumnTypes], pl.DataFrame], types: ColumnTypes) -> pl.DataFrame | None:
    """Parses columns in their likely types or, if that fails or may round a long integer, as text.

    The result is None if Polars refuses the text too.
    """
    for attempt in types, dict.fromkeys(types, pl.String()):
        with suppress(PolarsError):
            frame = parse(attempt)
            if not any(has_long(column) for column in frame if column.dtype.is_float()):
                return frame
    return None


def text_frame(rows: Iterable[list[str]], columns: list[int]) -> pl.DataFrame:
    """Makes a frame of some columns of rows of text. A short row gets nulls."""
    cells = pl.Series([row[index] if index < len(row) else None for row in rows for index in columns], dtype=pl.String)
    return pl.DataFrame({str(index): cells.gather_every(len(columns), at) for at, index in enumerate(columns)})
