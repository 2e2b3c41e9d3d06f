"""Parquet and Arrow IPC, whose columns come typed."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from polars.exceptions import PanicException, PolarsError

from rocsolid.errors import InputError, quoted
from rocsolid.inputs.files.formats.table import LAST_ROWS, SAMPLE_ROWS, Table, Wanted
from rocsolid.inputs.files.sources import Source

_BATCH_ROWS = 1 << 20


class Columnar(Table):
    """A Parquet file, or an Arrow file or stream."""

    decimal = None

    def __init__(self, source: Source, magic: bytes) -> None:
        super().__init__(source)
        self._format = "Parquet" if magic.startswith(b"PAR1") else "Arrow"
        with self._reading():
            if magic.startswith((b"PAR1", b"ARROW1")):
                scan = pl.scan_parquet if self._format == "Parquet" else pl.scan_ipc
                self._scan = scan(source.path, glob=False, hive_partitioning=False)
            else:
                self._scan = pl.read_ipc_stream(source.path).lazy()
            self.names = self._scan.collect_schema().names()
        self._check_width(len(self.names))

    def first_cells(self, index: int) -> pl.Series:
        """In the column's own type."""
        with self._reading():
            return self._scan.select(pl.nth(index)).head(SAMPLE_ROWS).collect().to_series()

    def last_cells(self, index: int) -> pl.Series:
        """In the column's own type."""
        with self._reading():
            return self._scan.select(pl.nth(index)).tail(LAST_ROWS).collect().to_series()

    def text_columns(self) -> list[int]:
        """Those of text or categories."""
        types = self._scan.collect_schema().dtypes()
        return [index for index, dtype in enumerate(types) if dtype in (pl.String, pl.Categorical, pl.Enum)]

    def estimated_rows(self) -> int:
        """Exact, from the file's own record."""
        with self._reading():
            return int(self._scan.select(pl.len()).collect().item())

    def batches(self, wanted: Wanted) -> Iterator[pl.DataFrame]:
        """The columns in their own types."""
        columns = self._scan.select(pl.nth(index).alias(str(index)) for index in wanted)
        with self._reading():
            yield from columns.collect_batches(chunk_size=_BATCH_ROWS)

    def place(self, row: int) -> str:
        """The row's number, from 1."""
        return f"row {row + 1}"

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (PolarsError, PanicException, OSError) as error:
            raise InputError(
                f"{self.source.name} cannot be read as {self._format}, and may be cut off or damaged: "
                f"{quoted(str(error))}. Copy or write it again."
            ) from None
