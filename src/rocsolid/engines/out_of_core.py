"""Polars batches that do not fit in memory are counted through spill files, which hold the runs and the ranges."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np
import polars as pl

from rocsolid.counting.cells import Cells
from rocsolid.engines import memory
from rocsolid.engines.budget import budget, rows_that_fit, rows_within
from rocsolid.engines.dealing import Deal
from rocsolid.engines.driver import Driver
from rocsolid.engines.engine import Engine, RowEngine
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.metadata import CountsMetadata
from rocsolid.engines.partitioned import ranked
from rocsolid.engines.ranges import Plan
from rocsolid.engines.reading import Reading
from rocsolid.engines.runs import Run, RunSummary, rebatched
from rocsolid.engines.saved import SavedFile
from rocsolid.engines.spill import Spill, Spilled, SpilledList
from rocsolid.inputs.batch_stats import BatchStats, Titles
from rocsolid.inputs.frames import column_of
from rocsolid.runtime import threads
from rocsolid.runtime.progress import progress

R = TypeVar("R")

_MOST_ROWS_PER_RUN = 1 << 24


class BatchSource(Protocol):
    """A source of rows that can be read more than once."""

    @property
    def positive(self) -> Any:
        """The positive class, as a value of the labels read so far."""

    def batches(self) -> Iterator[pl.DataFrame]:
        """Yields the rows from the start, with every column that the job or a `by` names, and shows progress."""


class _SpillingEngine(Engine):
    """An engine that spills runs and ranges of about `size` cells, and has one at a time in memory."""

    place = "in a temporary file"

    def __init__(self, allowed: int) -> None:
        self.budget, self.has_sums, self.n_scores = allowed, True, 1
        self._runs: list[Spilled] = []
        self._checksums: list[int] = []
        self._ranges: list[Any] = []
        self._run_file, self._range_file = Spill(), Spill()

    @property
    def size(self) -> int:
        return min(rows_within(self.budget, self.n_scores, has_sums=self.has_sums), _MOST_ROWS_PER_RUN)

    def keep(self, run: Run) -> RunSummary:
        if run.cells is not None:
            self._runs.append(self._run_file.keep(run.cells))
            self._checksums.append(run.summary.checksum)
        return run.summary

    def n_ranges(self, n_cells: int, n_runs: int) -> int:
        return math.ceil(n_cells / min(rows_within(self.budget, 1, has_sums=self.has_sums), _MOST_ROWS_PER_RUN))

    def sibling(self) -> Any:
        return _SpillingEngine(self.budget)

    def derive(self, other: "_SpillingEngine", tasks: Mapping[int, Callable[[Any], Run]]) -> list[RunSummary]:
        summaries = [self.keep(run) for run in other.results(tasks, "Counting")]
        self.has_sums = any(own.keys is not None or (own.draws and own.draws.squares is not None) for own in summaries)
        return summaries

    def gather(self) -> list[Cells]:
        return [self._run_file.open(run).copied() for run in self._runs]

    def sort(self, plan: Plan | Deal) -> list[Any]:
        opened, runs = self._run_file.open, list(zip(list[Any](plan.cutters), self._runs, strict=True))
        edges = np.array([cutter.edges(opened(run)) for cutter, run in runs])

        def part(index: int, of_run: int) -> Any:
            (cutter, run), ends = runs[of_run], edges[of_run, index : index + 2]
            found = cutter.part(opened(run), *ends)
            self._run_file.discard(run, *(ends / edges[of_run, -1]))
            return found

        with progress("Sorting", plan.n_ranges) as advance:
            for index in range(plan.n_ranges):
                sharing = np.flatnonzero(edges[:, index] < edges[:, index + 1]).tolist()
                self._spill(plan.merged(threads.parallel_map(partial(part, index), sharing)))
                advance(1)
        self._run_file.close()
        return [own.summary for own in self._ranges]

    def _spill(self, own: Any) -> None:
        self._ranges.append(replace(own, blocks=SpilledList(self._range_file, own.blocks)))

    def apply(self, tasks: Mapping[int, Callable[[Any], R]]) -> list[R]:
        return list(self.results(tasks, "Measuring"))

    def results(self, tasks: Mapping[int, Callable[[Any], R]], description: str) -> Iterator[R]:
        """Yields the results of `apply` one at a time."""
        with progress(description, len(tasks)) as advance:
            for index, task in tasks.items():
                yield task(self._ranges[index] if self._ranges else self._run(index))
                advance(1)

    def _run(self, index: int) -> Run:
        return Run(RunSummary(BatchStats(), checksum=self._checksums[index]), self._run_file.open(self._runs[index]))

    def release(self) -> None:
        self._run_file.close()
        self._range_file.close()


class _SpillingRows(_SpillingEngine, RowEngine):
    """A spilling engine for the rows of a source. `begun` are the source's batches, if some have been read already."""

    def __init__(
        self, allowed: int, source_for: Callable[[Reading], BatchSource], begun: Iterator[pl.DataFrame] | None = None
    ) -> None:
        super().__init__(allowed)
        self._source_for, self._begun = source_for, begun

    def read(self, reading: Reading) -> tuple[list[RunSummary], BatchStats, Any]:
        source, stats, summaries = self._source_for(reading), BatchStats(), list[RunSummary]()
        of_rows = reading.weight, reading.count, reading.presence_as, *reading.by, *reading.cluster
        self.has_sums = any(own is not None for own in of_rows)
        self.n_scores = 1 + len(reading.others)
        for table in rebatched(self._begun or source.batches(), self.size):
            reading = replace(reading, positive=source.positive)
            if table.schema.get(reading.labels) in (pl.String, pl.Categorical):
                stats = stats.with_labels_as_text()
            has_fault = not stats.is_sound(reading.positive)
            summaries.append(self.keep(reading.run(table, len(summaries), check_only=has_fault)))
            stats += summaries[-1].stats
            self.check_keys(sum(summary.n_keys for summary in summaries))
            if stats.refusal is not None:
                break
        return summaries, stats, reading.positive


def count(jobs: Sequence[Job]) -> list[Counted]:
    """Counts the jobs of some models whose data is a `BatchSource`, within their `max_memory`."""
    return count_sources(jobs, lambda _: jobs[0].data)


def driver(jobs: Sequence[Job], source_for: Callable[[Reading], BatchSource] | None = None) -> Driver:
    """Returns the driver of such jobs, which spills their rows however few they are."""
    start = partial(_SpillingRows, budget(jobs[0].max_memory), source_for or (lambda _: jobs[0].data))
    return Driver(start, Reading.of(jobs))


def count_sources(jobs: Sequence[Job], source_for: Callable[[Reading], BatchSource]) -> list[Counted]:
    """Does as `count`, with a source for each reading that has just the columns of that reading."""
    reading = Reading.of(jobs)
    source = source_for(reading)
    room = -1 if jobs[0].stays_elsewhere else rows_that_fit(jobs[0], len(jobs))
    if isinstance(rows := whole_or_batches(source, room), pl.DataFrame):
        jobs = [replace(job, data=rows, positive=source.positive) for job in jobs]
        return list(memory.count_together(jobs, [column_of(job.scores, "scores", rows) for job in jobs]))
    return driver(jobs, source_for).count(jobs, _SpillingRows(budget(jobs[0].max_memory), source_for, rows))


def whole_or_batches(source: BatchSource, room: int) -> pl.DataFrame | Iterator[pl.DataFrame]:
    """Returns the rows of a source as one table if there is room for them, and otherwise its batches."""
    first, batches = deque[pl.DataFrame](), source.batches()
    while room >= 0 and (batch := next(batches, None)) is not None:
        first.append(batch)
        room -= len(batch)
    fits = room >= 0 and first and all(batch.schema == first[0].schema for batch in first)
    return pl.concat(first) if fits else _drained(first, batches)


def count_saved(files: Sequence[SavedFile], metadata: CountsMetadata, max_memory: int | str | None) -> Counted:
    """Counts the rows of saved files that are not binned, given the metadata of them all."""
    metadata.stats.classes(Titles(), metadata.positive)
    summaries = list[RunSummary]()
    with _SpillingEngine(budget(max_memory)) as engine:
        with progress("Reading", sum(file.header.n_entries for file in files)) as advance:
            for bins in (bins for file in files for bins in file.bins(engine.size)):
                summaries.append(engine.keep(Run.of(bins.cells(), BatchStats(), len(summaries))))
                advance(len(bins.lows))
        return metadata.counted(ranked(engine, summaries, metadata).ranking)


def _drained(first: deque[pl.DataFrame], rest: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    while first:
        yield first.popleft()
    yield from rest
