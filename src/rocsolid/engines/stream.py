"""An Arrow stream is read once, and then served to the engine of LazyFrames as often as that needs.

Nothing in a stream says whether it can be read again, nor whether it would then give the same rows in the same order.
So its batches are kept: in memory while they are few, and after that in a spill file.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from rocsolid.engines import lazy
from rocsolid.engines.budget import budget
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.reading import Reading
from rocsolid.engines.spill import Spill, Spilled
from rocsolid.errors import InputError
from rocsolid.inputs.forks import require_polars_threads
from rocsolid.runtime.progress import progress

try:
    import pyarrow as pa
except ModuleNotFoundError:
    raise InputError("Reading an Arrow stream needs pyarrow. Install it with: pip install pyarrow") from None

_SHARE_IN_MEMORY = 1 / 8


def count(jobs: Sequence[Job]) -> list[Counted]:
    """Counts the jobs of some models whose data is an Arrow stream."""
    data = replayed(jobs[0], Reading.of(jobs))
    return lazy.count([replace(job, data=data) for job in jobs])


def replayed(job: Job, reading: Reading | None = None) -> pl.LazyFrame:
    """Reads a job's stream, unless it lacks a column of the reading, and returns a query that gives its rows."""
    require_polars_threads("An Arrow stream")
    try:
        reader = pa.RecordBatchReader.from_stream(job.data)
        needed = [] if reading is None else reading.columns(reader.schema.names)
        kept = _Batches(reader, needed, int(budget(job.max_memory) * _SHARE_IN_MEMORY))
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):  # The spill file failed, and not the stream.
            raise
        cause = str(error).partition("\n")[0]
        raise InputError(f"The Arrow stream cannot be read: {cause}. Correct its query, or open it again.") from error
    return register_io_source(kept.tables, schema=kept.schema)


def _schema(schema: Any, needed: list[Any]) -> dict[str, pl.DataType]:
    """Returns the columns that can be named: those with a name of their own, and of no nested type unless `needed`."""
    plain = [
        field
        for field in schema
        if field.name in needed or not (pa.types.is_nested(field.type) or pa.types.is_interval(field.type))
        if len(schema.get_all_field_indices(field.name)) == 1
    ]
    return dict(pl.DataFrame(pa.schema(plain).empty_table()).schema)


class _Batches:
    """The batches of a stream that has been read."""

    def __init__(self, reader: Any, needed: list[Any], room: int) -> None:
        self.schema, self._file = _schema(reader.schema, needed), Spill()
        self._kept: list[Any] = []
        with progress("Reading the stream") as advance:
            for batch in (whole.select(list(self.schema)) for whole in reader):
                room -= batch.nbytes
                if len(batch):
                    # A slice shares the buffers of a whole table, which a pickle would hold for each slice.
                    batch = pa.concat_batches([batch])
                    self._kept.append(self._file.keep(batch) if room < 0 else batch)
                advance(len(batch))

    def tables(
        self, columns: list[str] | None, predicate: pl.Expr | None, n_rows: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        """Yields the rows as a source of Polars must."""
        for kept in self._kept:
            batch = self._file.open(kept) if isinstance(kept, Spilled) else kept
            table = pl.DataFrame(batch.select(columns or list(self.schema)))
            table = table if predicate is None else table.filter(predicate)
            yield table if n_rows is None else table.head(n_rows)
            if n_rows is not None and (n_rows := n_rows - len(table)) <= 0:
                return
