"""Spark DataFrames are counted by `mapInArrow`, which keeps the runs and the ranges as pickles in cached rows."""

import pickle
import re
import secrets
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, Self, TypeVar

import polars as pl
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType, MapType, StructType, UserDefinedType

from rocsolid.counting.cells import Cells
from rocsolid.engines.budget import budget
from rocsolid.engines.checksums import REBUILT_FROM_OTHER_ROWS, require_unchanged
from rocsolid.engines.dealing import Deal
from rocsolid.engines.driver import Driver
from rocsolid.engines.engine import RowEngine
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.ranges import Plan
from rocsolid.engines.reading import Reading
from rocsolid.engines.runs import Run, RunSummary, rebatched
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.batch_stats import BatchStats
from rocsolid.runtime.progress import waiting

R = TypeVar("R")

_DDL = "number long, run long, chunk long, n_chunks long, small binary, large binary"
# The JVM holds several copies of a row as it caches or shuffles it, so a pickle is cut into rows of this size.
_CHUNK_BYTES = 1 << 20
_ROWS_PER_RUN = 1 << 22
_RUNS_PER_PARTITION = 1 << 24


class _Record(NamedTuple):
    """A run, a range or a run's part of a range."""

    number: int
    small: Any
    """Holds what the driver may read, while `large` stays on the executors."""
    large: Any = None
    run: int = 0
    """Numbers the run that a part was cut from."""


def count(jobs: Sequence[Job]) -> list[Counted]:
    """Counts the jobs of some models whose data is a Spark DataFrame."""
    return driver(jobs).count(jobs)


def driver(jobs: Sequence[Job]) -> Driver:
    """Returns the driver of such jobs."""
    return Driver(partial(_SparkEngine, jobs[0].data, budget(jobs[0].max_memory)), Reading.of(jobs))


class _Held(NamedTuple):
    """Some records that stay on the executors, or are made again for each pass where nothing may be cached."""

    records: DataFrame
    view: str | None

    @classmethod
    def of(cls, records: DataFrame) -> "_Held":
        view = None
        if ".connect." in type(records).__module__:
            # Spark Connect analyses a query anew for each pass, and so seeds `rand()` anew, unless it is a view.
            records.createTempView(view := f"rocsolid_{secrets.token_hex(16)}")
            records = records.sparkSession.table(view)
        with suppress(PySparkException):  # Databricks serverless refuses. Any other fault comes back in the next pass.
            # Reading a cached block takes up to its own size in heap, which a full cache would not leave.
            records.persist(StorageLevel.DISK_ONLY)
        return cls(records, view)

    def release(self) -> None:
        # The session may have stopped, and its cache with it.
        with suppress(Exception):
            self.records.unpersist()
        if self.view is not None:
            with suppress(Exception):
                self.records.sparkSession.catalog.dropTempView(self.view)


class _SparkEngine(RowEngine):
    place = "on Spark's executors"

    def __init__(self, frame: DataFrame, allowed: int) -> None:
        self._frame, self.budget = frame, allowed
        self._checksums: dict[int, int] = {}
        """Maps the number of each run that has cells to its checksum."""
        self._numbers: list[int] = []
        """Holds the record's number of each such run, and later of each range."""
        self._held: list[_Held] = []
        """Holds the runs, and later the ranges in their place."""
        weakref.finalize(self, _release, self._held).atexit = False

    def read(self, reading: Reading) -> tuple[list[RunSummary], BatchStats, Any]:
        names = reading.columns(self._frame.columns)
        rows = _plain_columns(self._frame, names)
        runs = self._hold(rows.mapInArrow(lambda batches: _written(_runs(reading, names, batches)), _DDL))
        if reading.lists_segments:
            small = runs.drop("large").selectExpr("*", "cast(null as binary) as large")
            self.check_keys(sum(_collected(_mapped(small, _n_keys), "Reading").values()))
        summaries = self._summaries(runs)
        return summaries, BatchStats.total(summary.stats for summary in summaries), reading.positive

    def _summaries(self, runs: DataFrame) -> list[RunSummary]:
        found = _collected(runs, "Reading")
        self._checksums = {number: summary.checksum for number, summary in found.items() if summary.size}
        self._numbers = list(self._checksums)
        return list(found.values())

    def sibling(self) -> Self:
        return type(self)(self._frame, self.budget)

    def derive(self, other: Self, tasks: Mapping[int, Callable[[Any], Run]]) -> list[RunSummary]:
        summaries = self._summaries(self._hold(other.mapped(_derived, tasks)))
        require_unchanged(len(summaries) == len(tasks))
        return summaries

    def gather(self) -> list[Cells]:
        found = _collected(_mapped(self._held[0].records, partial(_cells, self._checksums)), "Sorting")
        require_unchanged(found.keys() == self._checksums.keys())
        return list(found.values())

    def sort(self, plan: Plan | Deal) -> list[Any]:
        cutters = dict(zip(self._checksums, plan.cutters, strict=True))
        parts = _mapped(self._held[0].records, partial(_cut, self._checksums, cutters))
        # Otherwise ranges are placed by hash, and some partitions then have several.
        place = parts.repartitionById if _places_by_id(parts) else parts.repartition
        moved = place(plan.n_ranges, parts["number"].cast("int"))
        found = _collected(self._hold(_mapped(moved, partial(_merge, plan._replace(cutters=[])))), "Sorting")
        self._held.pop(0).release()
        self._numbers = list(found)
        return list(found.values())

    def apply(self, tasks: Mapping[int, Callable[[Any], R]]) -> list[R]:
        found = _collected(self.mapped(_apply, tasks), "Measuring") if tasks else {}
        require_unchanged(len(found) == len(tasks))
        for result in found.values():
            if isinstance(result, InputError):
                raise result
        return [found[self._numbers[index]] for index in tasks]

    def mapped(self, work: Callable[..., Iterable[_Record]], tasks: Mapping[int, Any]) -> DataFrame:
        """Returns the query that calls `work` with some tasks, by their record's number, and with those records."""
        by_number = {self._numbers[index]: task for index, task in tasks.items()}
        records = self._held[0].records.where(f"number in ({', '.join(map(str, by_number))})")
        return _mapped(records, partial(work, by_number))

    def release(self) -> None:
        _release(self._held)

    def _hold(self, records: DataFrame) -> DataFrame:
        self._held.append(_Held.of(records))
        return self._held[-1].records


def _release(held: list[_Held]) -> None:
    while held:
        held.pop().release()


def _places_by_id(frame: DataFrame) -> bool:
    """Tells whether the client and the server, which under Spark Connect may be older, are both 4.1 or later."""
    version = tuple(map(int, re.findall(r"\d+", frame.sparkSession.version)[:2]))
    return hasattr(type(frame), "repartitionById") and version >= (4, 1)


def _plain_columns(frame: DataFrame, names: list[Any]) -> DataFrame:
    """Selects columns by position, since Spark reads dots and backticks in a name and ignores its letter case."""
    for name in names:
        if isinstance(kind := frame.schema[name].dataType, UserDefinedType | ArrayType | MapType | StructType):
            raise InputError(
                f"The cells of column {quoted(name)} are of type {kind.simpleString()}. Pass one value for each row, "
                'such as vector_to_array("probability")[1], or use rocsolid.spark.BinaryEvaluator.'
            )
    numbered = frame.toDF(*(f"c{index}" for index in range(len(frame.columns))))
    return numbered.select(*(f"c{frame.columns.index(name)}" for name in names))


def _collected(records: DataFrame, description: str) -> dict[int, Any]:
    """Returns the small part of each record, in order of number."""
    try:
        with waiting(description):
            rows = records.where("small is not null").select("number", "chunk", "small").collect()
    except Exception as error:  # Spark keeps only the text of a worker's error.
        require_unchanged(REBUILT_FROM_OTHER_ROWS not in str(error))
        raise
    by_number = groupby(sorted(rows), itemgetter(0))
    return {number: _unpickled(row.small for row in chunks) for number, chunks in by_number}


def _mapped(records: DataFrame, work: Callable[[Iterator[_Record]], Iterable[_Record]]) -> DataFrame:
    return records.mapInArrow(lambda batches: _written(work(_read(batches))), _DDL)


def _unpickled(chunks: Iterable[bytes | None]) -> Any:
    whole = b"".join(filter(None, chunks))
    return pickle.loads(whole) if whole else None


def _read(batches: Iterable[pa.RecordBatch]) -> Iterator[_Record]:
    """Yields each record once all of its rows have come, which after a shuffle may be in any order."""
    begun: dict[tuple[int, int], list[dict[str, Any]]] = defaultdict(list)
    for row in (row for batch in batches for row in batch.to_pylist()):
        key = number, run = row["number"], row["run"]
        begun[key].append(row)
        if len(begun[key]) == row["n_chunks"]:
            rows = sorted(begun.pop(key), key=itemgetter("chunk"))
            small, large = (_unpickled(map(itemgetter(name), rows)) for name in ("small", "large"))
            yield _Record(number, small, large, run)


def _written(records: Iterable[_Record]) -> Iterator[pa.RecordBatch]:
    for record in records:
        pickles = {"small": pickle.dumps(record.small), "large": pickle.dumps(record.large)}
        starts = range(0, max(map(len, pickles.values())), _CHUNK_BYTES)
        for chunk, start in enumerate(starts):
            numbers = {"number": record.number, "run": record.run, "chunk": chunk, "n_chunks": len(starts)}
            chunks = {name: whole[start : start + _CHUNK_BYTES] or None for name, whole in pickles.items()}
            yield pa.record_batch(
                {name: pa.array([value], pa.int64()) for name, value in numbers.items()}
                | {name: pa.array([value], pa.binary()) for name, value in chunks.items()}
            )


def _runs(reading: Reading, names: list[Any], batches: Iterable[pa.RecordBatch]) -> Iterator[_Record]:
    first = _RUNS_PER_PARTITION * TaskContext.get().partitionId()  # type: ignore[union-attr]
    tables = (pl.DataFrame(batch.rename_columns(names)) for batch in batches)
    for number, table in enumerate(rebatched(tables, _ROWS_PER_RUN), first):
        run = reading.run(table, number)
        yield _Record(number, run.summary, run)


def _n_keys(runs: Iterator[_Record]) -> Iterator[_Record]:
    return (_Record(run.number, run.small.n_keys) for run in runs)


def _cells(checksums: Mapping[int, int], runs: Iterator[_Record]) -> Iterator[_Record]:
    """Yields the cells of each run that had any when the driver read its summary."""
    for number, _, run, _ in runs:
        if number in checksums:
            yield _Record(number, run.cells_with(checksums[number]))


def _cut(checksums: Mapping[int, int], cutters: Mapping[int, Any], runs: Iterator[_Record]) -> Iterator[_Record]:
    for run in _cells(checksums, runs):
        parts = cutters[run.number].cut(run.small)
        yield from (_Record(index, None, part, run.number) for index, part in enumerate(parts) if part.size)


def _merge(plan: Plan | Deal, parts: Iterator[_Record]) -> Iterator[_Record]:
    arrived: dict[int, dict[int, Any]] = defaultdict(dict)
    for part in parts:
        arrived[part.number][part.run] = part.large
    while arrived:
        index, of_runs = arrived.popitem()
        # In the order of the runs, so that weights add up to the same last bit every time.
        merged = plan.merged([of_runs.pop(run) for run in sorted(of_runs)])
        yield _Record(index, merged.summary, merged)


def _derived(tasks: Mapping[int, Callable[[Any], Run]], kept: Iterator[_Record]) -> Iterator[_Record]:
    for own in kept:
        run = tasks[own.number](own.large)
        yield _Record(own.number, run.summary, run)


def _apply(tasks: Mapping[int, Callable[[Any], Any]], ranges: Iterator[_Record]) -> Iterator[_Record]:
    for own in ranges:
        try:
            result = tasks[own.number](own.large)
        except InputError as error:  # Spark would keep only its text.
            result = error
        yield _Record(own.number, result)
