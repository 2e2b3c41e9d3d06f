"""A Polars LazyFrame is read in batches, and counted out of core if its rows do not fit in memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from rocsolid.engines.job import Counted, Job
from rocsolid.engines.out_of_core import count_sources
from rocsolid.engines.runs import Reading
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.forks import require_polars_threads
from rocsolid.progress import progress

_ROWS_PER_BATCH = 1 << 18


def count(job: Job) -> Counted:
    """Counts a job whose data is a LazyFrame."""
    require_polars_threads("A LazyFrame")
    query_for = partial(_Query, job.data, job.cluster)
    counted = count_sources(job, query_for)
    if counted.data is None:
        return counted
    return replace(counted, data=_LaterColumns(query_for(Reading.of(job)), counted.data))


@contextmanager
def _running_query() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, FileNotFoundError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The LazyFrame cannot be read: {cause}. Correct its query or its files.") from error


@dataclass(frozen=True)
class _Query:
    """A source that reads the columns of a LazyFrame that a reading names."""

    frame: pl.LazyFrame
    cluster: Any
    reading: Reading

    @property
    def positive(self) -> Any:
        return self.reading.positive

    def selected(self) -> pl.LazyFrame:
        with _running_query():
            names = self.frame.collect_schema().names()
        return self.frame.select(pl.nth([names.index(name) for name in self.reading.columns(names, self.cluster)]))

    def batches(self) -> Iterator[pl.DataFrame]:
        with _running_query(), progress("Reading") as advance:
            for batch in self.selected().collect_batches(chunk_size=_ROWS_PER_BATCH):
                advance(len(batch))
                yield batch


@dataclass(frozen=True, eq=False)
class _LaterColumns(Mapping[str, pl.Series]):
    """The columns of a LazyFrame whose rows were evaluated in memory. Each is read when an analysis names it."""

    query: _Query
    evaluated: Mapping[str, pl.Series]

    def __getitem__(self, name: str) -> pl.Series:
        with _running_query():
            table = replace(self.query, reading=replace(self.query.reading, by=(name,))).selected().collect()
        if not all(table[own].equals(column) for own, column in self.evaluated.items()):
            raise InputError(
                f"The LazyFrame now gives other rows, or another order, so column {quoted(name)} does not pair up with "
                "those evaluated. Sort it or collect it, and evaluate it again."
            )
        return table[name]

    def __deepcopy__(self, memo: Any) -> "_LaterColumns":
        return self

    def __reduce__(self) -> Any:
        """A query may hold a whole frame, so a pickle holds only the columns that were evaluated."""
        return self.evaluated.__reduce__()

    def __iter__(self) -> Iterator[str]:
        return iter(self.query.frame.collect_schema())

    def __len__(self) -> int:
        return len(self.query.frame.collect_schema())
