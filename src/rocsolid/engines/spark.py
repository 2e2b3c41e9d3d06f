"""Spark DataFrames are counted by `mapInArrow`, which keeps the runs and the ranges as pickles in cached rows."""

import pickle
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import polars as pl
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.functions import col, lit
from pyspark.sql.types import ArrayType, MapType, StructType, UserDefinedType

from rocsolid.counting.cells import Cells
from rocsolid.engines.budget import budget
from rocsolid.engines.checksums import REBUILT_FROM_OTHER_ROWS, require_unchanged
from rocsolid.engines.driver import Driver, refuse_cluster
from rocsolid.engines.engine import RowEngine
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.ranges import Cutter, Plan, Range, RangeSummary
from rocsolid.engines.runs import Reading, Run, RunSummary, rebatched
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.batch_stats import BatchStats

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


def count(job: Job) -> Counted:
    """Counts a job whose data is a Spark DataFrame."""
    refuse_cluster(job, "these are on Spark")
    return Driver(partial(_SparkEngine, job.data, budget(job.max_memory)), Reading.of(job)).count()


class _SparkEngine(RowEngine):
    place = "on Spark's executors"

    def __init__(self, frame: DataFrame, allowed: int) -> None:
        self._frame, self.budget = frame, allowed
        self._checksums: dict[int, int] = {}
        """Maps the number of each run that has cells to its checksum."""
        self._cached: list[DataFrame] = []
        """Holds the runs, and later the ranges in their place."""
        weakref.finalize(self, _uncache, self._cached).atexit = False

    def read(self, reading: Reading) -> tuple[list[RunSummary], BatchStats, Any]:
        names = reading.columns(self._frame.columns)
        rows = _plain_columns(self._frame, names)
        runs = self._cache(rows.mapInArrow(lambda batches: _written(_runs(reading, names, batches)), _DDL))
        if reading.by:
            summaries = runs.withColumn("large", lit(None).cast("binary"))
            self.check_keys(sum(_collected(_mapped(summaries, _n_keys)).values()))
        found = _collected(runs)
        self._checksums = {number: summary.checksum for number, summary in found.items() if summary.size}
        return list(found.values()), BatchStats.total(summary.stats for summary in found.values()), reading.positive

    def gather(self) -> list[Cells]:
        found = _collected(_mapped(self._cached[0], partial(_cells, self._checksums)))
        require_unchanged(found.keys() == self._checksums.keys())
        return list(found.values())

    def sort(self, plan: Plan) -> list[RangeSummary]:
        cutters = dict(zip(self._checksums, plan.cutters, strict=True))
        parts = _mapped(self._cached[0], partial(_cut, self._checksums, cutters))
        # Before Spark 4.1 ranges are placed by hash, and some partitions then have several.
        place = parts.repartitionById if hasattr(DataFrame, "repartitionById") else parts.repartition
        moved = place(plan.n_ranges, col("number").cast("int"))
        found = _collected(self._cache(_mapped(moved, partial(_merge, plan._replace(cutters=[])))))
        _uncache([self._cached.pop(0)])
        return list(found.values())

    def apply(self, tasks: Mapping[int, Callable[[Range], R]]) -> list[R]:
        ranges = self._cached[0].where(col("number").isin(list(tasks)))
        found = _collected(_mapped(ranges, partial(_apply, tasks)))
        require_unchanged(found.keys() == tasks.keys())
        for result in found.values():
            if isinstance(result, InputError):
                raise result
        return [found[number] for number in tasks]

    def release(self) -> None:
        _uncache(self._cached)

    def _cache(self, records: DataFrame) -> DataFrame:
        self._cached.append(records.persist(StorageLevel.MEMORY_AND_DISK))
        return records


def _uncache(cached: list[DataFrame]) -> None:
    while cached:
        with suppress(Exception):  # The session may have stopped, and its cache with it.
            cached.pop().unpersist()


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


def _collected(records: DataFrame) -> dict[int, Any]:
    """Returns the small part of each record, in order of number."""
    try:
        rows = records.where(col("small").isNotNull()).select("number", "chunk", "small").collect()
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
    waiting: dict[tuple[int, int], list[dict[str, Any]]] = defaultdict(list)
    for row in (row for batch in batches for row in batch.to_pylist()):
        key = number, run = row["number"], row["run"]
        waiting[key].append(row)
        if len(waiting[key]) == row["n_chunks"]:
            rows = sorted(waiting.pop(key), key=itemgetter("chunk"))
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
        yield _Record(number, run.summary, run.cells)


def _n_keys(runs: Iterator[_Record]) -> Iterator[_Record]:
    return (_Record(run.number, run.small.n_keys) for run in runs)


def _cells(checksums: Mapping[int, int], runs: Iterator[_Record]) -> Iterator[_Record]:
    """Yields the cells of each run that had any when the driver read its summary."""
    for number, summary, cells, _ in runs:
        if number in checksums:
            yield _Record(number, Run(summary, cells).cells_with(checksums[number]))


def _cut(checksums: Mapping[int, int], cutters: Mapping[int, Cutter], runs: Iterator[_Record]) -> Iterator[_Record]:
    for run in _cells(checksums, runs):
        parts = cutters[run.number].cut(run.small)
        yield from (_Record(index, None, part, run.number) for index, part in enumerate(parts) if part.size)


def _merge(plan: Plan, parts: Iterator[_Record]) -> Iterator[_Record]:
    arrived: dict[int, dict[int, Cells]] = defaultdict(dict)
    for part in parts:
        arrived[part.number][part.run] = part.large
    while arrived:
        index, of_runs = arrived.popitem()
        # In the order of the runs, so that weights add up to the same last bit every time.
        merged = Range.of([of_runs.pop(run) for run in sorted(of_runs)], plan.order, plan.unit)
        yield _Record(index, merged.summary, merged)


def _apply(tasks: Mapping[int, Callable[[Range], Any]], ranges: Iterator[_Record]) -> Iterator[_Record]:
    for own in ranges:
        try:
            result = tasks[own.number](own.large)
        except InputError as error:  # Spark would keep only its text.
            result = error
        yield _Record(own.number, result)
