"""Dask DataFrames are counted in persisted tasks, so a run or a range that is lost with its worker is made again."""

import secrets
from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

from dask.base import compute, persist
from dask.delayed import delayed

from rocsolid.counting.cells import Cells
from rocsolid.counting.keys import Order
from rocsolid.engines.budget import budget
from rocsolid.engines.driver import Driver, refuse_cluster
from rocsolid.engines.engine import RowEngine
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.ranges import Cutter, Plan, Range, RangeSummary
from rocsolid.engines.runs import Reading, Run, RunSummary
from rocsolid.inputs.batch_stats import BatchStats

R = TypeVar("R")


def count(job: Job) -> Counted:
    """Counts a job whose data is a Dask DataFrame, on the scheduler in use."""
    refuse_cluster(job, "these are on Dask")
    return Driver(partial(_DaskEngine, job.data.copy(), budget(job.max_memory)), Reading.of(job)).count()


def _task(name: str, work: Callable[..., Any], *inputs: Any, n_results: int | None = None) -> Any:
    """Makes a task that calls `work` on `inputs`. Dask searches arguments for tasks, so bind the others in `work`."""
    key = f"rocsolid-{name}-{secrets.token_hex(16)}"
    return delayed(work, name=key + "-work", nout=n_results, traverse=False)(*inputs, dask_key_name=key)


def _cells(checksum: int, run: Run) -> Cells:
    return run.cells_with(checksum)


def _cut(cutter: Cutter, checksum: int, run: Run) -> list[Cells]:
    return cutter.cut(run.cells_with(checksum))


def _merge(order: Order, unit: float, *parts: Cells) -> Range:
    return Range.of(list(parts), order, unit)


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
        if reading.by:
            self.check_keys(sum(_each("summary.n_keys", runs)))
        summaries = _each("summary", runs)
        self._runs = [(summary.checksum, run) for run, summary in zip(runs, summaries, strict=True) if summary.size]
        return summaries, BatchStats.total(summary.stats for summary in summaries), reading.positive

    def gather(self) -> list[Cells]:
        return _computed([_task("cells", partial(_cells, checksum), run) for checksum, run in self._runs])

    def sort(self, plan: Plan) -> list[RangeSummary]:
        cut = [
            _task("cut", partial(_cut, cutter, checksum), run, n_results=plan.n_ranges)
            for cutter, (checksum, run) in zip(plan.cutters, self._runs, strict=True)
        ]
        merge = partial(_merge, plan.order, plan.unit)
        self._ranges = _persisted([_task("range", merge, *parts) for parts in zip(*cut, strict=True)])
        self._runs.clear()
        cut.clear()
        return _each("summary", self._ranges)

    def apply(self, tasks: Mapping[int, Callable[[Range], R]]) -> list[R]:
        return _computed([_task("map", partial(task), self._ranges[index]) for index, task in tasks.items()])

    def release(self) -> None:
        self._runs, self._ranges = [], []


def _each(field: str, tasks: list[Any]) -> list[Any]:
    return _computed([_task(field, attrgetter(field), task) for task in tasks])


def _computed(tasks: list[Any]) -> list[Any]:
    return list(compute(*tasks))  # type: ignore[no-untyped-call]


def _persisted(tasks: list[Any]) -> list[Any]:
    return list(persist(*tasks))  # type: ignore[no-untyped-call]
