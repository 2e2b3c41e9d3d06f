"""Dask DataFrames are counted in persisted tasks, so a run or a range that is lost with its worker is made again."""

import secrets
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, Self, TypeVar

import dask
from dask.base import compute, persist
from dask.delayed import delayed

from rocsolid.counting.cells import Cells
from rocsolid.engines.budget import budget
from rocsolid.engines.dealing import Deal
from rocsolid.engines.driver import Driver
from rocsolid.engines.engine import RowEngine
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.ranges import Plan
from rocsolid.engines.reading import Reading
from rocsolid.engines.runs import Run, RunSummary
from rocsolid.inputs.batch_stats import BatchStats
from rocsolid.runtime.progress import waiting

R = TypeVar("R")

# The knots of each model take 6 MB, and are part of the graph so that they outlive any worker.
_LARGE_GRAPHS = {"distributed.admin.large-graph-warning-threshold": "1GB"}


def count(jobs: Sequence[Job]) -> list[Counted]:
    """Counts the jobs of some models whose data is a Dask DataFrame, on the scheduler in use."""
    return driver(jobs).count(jobs)


def driver(jobs: Sequence[Job]) -> Driver:
    """Returns the driver of such jobs."""
    return Driver(partial(_DaskEngine, jobs[0].data.copy(), budget(jobs[0].max_memory)), Reading.of(jobs))


def _task(name: str, work: Callable[..., Any], *inputs: Any, n_results: int | None = None) -> Any:
    """Makes a task that calls `work` on `inputs`. Dask searches arguments for tasks, so bind the others in `work`."""
    key = f"rocsolid-{name}-{secrets.token_hex(16)}"
    return delayed(work, name=key + "-work", nout=n_results, traverse=False)(*inputs, dask_key_name=key)


def _cells(checksum: int, run: Run) -> Any:
    return run.cells_with(checksum)


def _cut(cutter: Any, checksum: int, run: Run) -> Any:
    return cutter.cut(run.cells_with(checksum))


def _merge(plan: Plan | Deal, *parts: Any) -> Any:
    return plan.merged(list(parts))


def _applied(index: int, tasks: Mapping[int, Callable[[Any], R]], kept: Any) -> R:
    return tasks[index](kept)


class _DaskEngine(RowEngine):
    place = "on Dask's workers"

    def __init__(self, frame: Any, allowed: int) -> None:
        self._frame, self.budget = frame, allowed
        self._runs: list[tuple[int, Any]] = []
        """Holds the checksum and the task of each run."""
        self._ranges: list[Any] = []

    def read(self, reading: Reading) -> tuple[list[RunSummary], BatchStats, Any]:
        parts = self._frame[reading.columns(self._frame.columns)].to_delayed()
        runs = _persisted([_task("run", partial(reading.run, seed=seed), part) for seed, part in enumerate(parts)])
        if reading.lists_segments:
            self.check_keys(sum(_each("summary.n_keys", runs, "Reading")))
        summaries = self._keep(runs)
        return summaries, BatchStats.total(summary.stats for summary in summaries), reading.positive

    def _keep(self, runs: list[Any]) -> list[RunSummary]:
        summaries = _each("summary", runs, "Reading")
        self._runs = [(summary.checksum, run) for run, summary in zip(runs, summaries, strict=True) if summary.size]
        return summaries

    def sibling(self) -> Self:
        return type(self)(self._frame, self.budget)

    def derive(self, other: Self, tasks: Mapping[int, Callable[[Any], Run]]) -> list[RunSummary]:
        return self._keep(_persisted(other.tasks_for(tasks)))

    def gather(self) -> list[Cells]:
        return _computed([_task("cells", partial(_cells, checksum), run) for checksum, run in self._runs], "Sorting")

    def sort(self, plan: Plan | Deal) -> list[Any]:
        cut = [
            _task("cut", partial(_cut, cutter, checksum), run, n_results=plan.n_ranges)
            for cutter, (checksum, run) in zip(plan.cutters, self._runs, strict=True)
        ]
        merge = partial(_merge, plan._replace(cutters=[]))
        self._ranges = _persisted([_task("range", merge, *parts) for parts in zip(*cut, strict=True)])
        self._runs.clear()
        cut.clear()
        return _each("summary", self._ranges, "Sorting")

    def apply(self, tasks: Mapping[int, Callable[[Any], R]]) -> list[R]:
        return _computed(self.tasks_for(tasks), "Measuring")

    def tasks_for(self, tasks: Mapping[int, Callable[[Any], Any]]) -> list[Any]:
        """Returns Dask's task for each of ours. What those share, such as knots, is sent once."""
        kept, shared = self._ranges or [run for _, run in self._runs], _task("work", partial(dict, tasks))
        return [_task("map", partial(_applied, index), shared, kept[index]) for index in tasks]

    def release(self) -> None:
        self._runs, self._ranges = [], []


def _each(field: str, tasks: list[Any], description: str) -> list[Any]:
    return _computed([_task(field, attrgetter(field), task) for task in tasks], description)


def _allowing_large_graphs() -> dask.config.set:
    # Were `distributed` first imported under a setting of its own, undoing that would drop all its defaults too.
    return dask.config.set(_LARGE_GRAPHS if "distributed" in sys.modules else {})


def _computed(tasks: list[Any], description: str) -> list[Any]:
    with waiting(description), _allowing_large_graphs():
        return list(compute(*tasks))  # type: ignore[no-untyped-call]


def _persisted(tasks: list[Any]) -> list[Any]:
    with waiting("Counting"), _allowing_large_graphs():
        return list(persist(*tasks))  # type: ignore[no-untyped-call]
