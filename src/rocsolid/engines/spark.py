"""Spark DataFrames. The runs and the ranges are cached rows that each hold a pickle, made and read by `mapInArrow`."""

import pickle
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias, TypeVar

import polars as pl
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.functions import col, lit
from pyspark.sql.types import ArrayType, MapType, StructType, UserDefinedType

from rocsolid.counting.cells import Cells
from rocsolid.engines.budget import budget
from rocsolid.engines.driver import Driver, refuse_cluster
from rocsolid.engines.engine import Reader
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.ranges import Contents, Cutter, Plan, Range
from rocsolid.engines.runs import Outline, Reading, rebatched
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.census import Census

R = TypeVar("R")

Record: TypeAlias = tuple[int, Any, Any]
"""What every row of ours is: a number, something small for the driver to read, and something large."""

_SCHEMA = "number long, small binary, large binary"
_ROWS_PER_RUN = 1 << 22
_RUNS_PER_PARTITION = 1 << 24


def count(job: Job) -> Counted:
    """Counts a job whose data is a Spark DataFrame."""
    refuse_cluster(job, "these are on Spark")
    return Driver(partial(_Spark, job.data, budget(job.max_memory)), Reading.of(job)).count()


class _Spark(Reader):
    place = "on Spark's executors"

    def __init__(self, frame: DataFrame, allowed: int) -> None:
        self._frame, self.budget = frame, allowed
        self._numbers: list[int] = []
        self._cached: list[DataFrame] = []
        """The runs, and later the ranges in their place."""
        weakref.finalize(self, _uncache, self._cached).atexit = False

    def read(self, reading: Reading) -> tuple[list[Outline], Census, Any]:
        names = reading.columns(self._frame.columns)
        runs = self._cache(_plain_columns(self._frame, names).mapInArrow(partial(_runs, reading, names), _SCHEMA))
        if reading.by:
            outlines = runs.withColumn("large", lit(pickle.dumps(None)))
            self.check_keys(sum(_collected(_mapped(outlines, _n_keys), "small").values()))
        found = _collected(runs, "small")
        self._numbers = [number for number, outline in found.items() if outline.size]
        return list(found.values()), Census.total(outline.census for outline in found.values()), reading.positive

    def gather(self) -> list[Cells]:
        found = _collected(self._cached[0], "large")
        return [found[number] for number in self._numbers]

    def sort(self, plan: Plan) -> list[Contents]:
        parts = _mapped(self._cached[0], partial(_cut, dict(zip(self._numbers, plan.cutters, strict=True))))
        # Before Spark 4.1 ranges are placed by hash, and some partitions then have several.
        place = parts.repartitionById if hasattr(DataFrame, "repartitionById") else parts.repartition
        moved = place(plan.n_ranges, col("number").cast("int"))
        found = _collected(self._cache(_mapped(moved, partial(_merge, plan._replace(cutters=[])))), "small")
        _uncache([self._cached.pop(0)])
        return list(found.values())

    def apply(self, tasks: Mapping[int, Callable[[Range], R]]) -> list[R]:
        ranges = self._cached[0].where(col("number").isin(list(tasks)))
        found = _collected(_mapped(ranges, partial(_apply, tasks)), "small")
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
    """Some columns, chosen by position: Spark reads dots and backticks in a name, and ignores its letter case."""
    for name in names:
        if isinstance(kind := frame.schema[name].dataType, UserDefinedType | ArrayType | MapType | StructType):
            raise InputError(
                f"The cells of column {quoted(name)} are of type {kind.simpleString()}. Pass one value for each row, "
                'such as vector_to_array("probability")[1], or use rocsolid.spark.BinaryEvaluator.'
            )
    numbered = frame.toDF(*(f"c{index}" for index in range(len(frame.columns))))
    return numbered.select(*(f"c{frame.columns.index(name)}" for name in names))


def _collected(records: DataFrame, field: str) -> dict[int, Any]:
    return {number: pickle.loads(value) for number, value in sorted(records.select("number", field).collect())}


def _mapped(records: DataFrame, work: Callable[[Iterator[Record]], Iterable[Record]]) -> DataFrame:
    return records.mapInArrow(lambda batches: _written(work(_read(batches))), _SCHEMA)


def _read(batches: Iterable[pa.RecordBatch]) -> Iterator[Record]:
    for batch in batches:
        for number, small, large in zip(*batch.columns, strict=True):
            yield number.as_py(), pickle.loads(small.as_buffer()), pickle.loads(large.as_buffer())


def _written(records: Iterable[Record]) -> Iterator[pa.RecordBatch]:
    for number, *values in records:
        small, large = (pa.array([pickle.dumps(value)], pa.binary()) for value in values)
        yield pa.record_batch({"number": pa.array([number], pa.int64()), "small": small, "large": large})


def _runs(reading: Reading, names: list[Any], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    first = _RUNS_PER_PARTITION * TaskContext.get().partitionId()  # type: ignore[union-attr]
    tables = (pl.DataFrame(batch.rename_columns(names)) for batch in batches)
    for number, table in enumerate(rebatched(tables, _ROWS_PER_RUN), first):
        run = reading.run(table, number)
        yield from _written([(number, run.outline, run.cells)])


def _n_keys(runs: Iterator[Record]) -> Iterator[Record]:
    return ((number, outline.n_keys, None) for number, outline, _ in runs)


def _cut(cutters: Mapping[int, Cutter], runs: Iterator[Record]) -> Iterator[Record]:
    for number, _, cells in runs:
        parts = [] if cells is None else cutters[number].cut(cells)
        yield from ((index, number, part) for index, part in enumerate(parts) if part.size)


def _merge(plan: Plan, parts: Iterator[Record]) -> Iterator[Record]:
    arrived: dict[int, dict[int, Cells]] = defaultdict(dict)
    for index, run, part in parts:
        arrived[index][run] = part
    while arrived:
        index, of_runs = arrived.popitem()
        # In the order of the runs, so that weights add up to the same last bit every time.
        merged = Range.of([of_runs.pop(run) for run in sorted(of_runs)], plan.order, plan.unit)
        yield index, merged.contents, merged


def _apply(tasks: Mapping[int, Callable[[Range], Any]], ranges: Iterator[Record]) -> Iterator[Record]:
    for number, _, own in ranges:
        try:
            result = tasks[number](own)
        except InputError as error:  # Spark would keep only its text.
            result = error
        yield number, result, None
