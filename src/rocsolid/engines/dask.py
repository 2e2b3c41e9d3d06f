"""Dask DataFrames. The runs and the ranges are persisted tasks, so one that is lost with its worker is made again."""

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
from rocsolid.engines.engine import Reader
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.ranges import Contents, Cutter, Plan, Range
from rocsolid.engines.runs import Outline, Reading, Run
from rocsolid.inputs.batch_stats import BatchStats

R = TypeVar("R")


def count(job: Job) -> Counted:
    """Counts a job whose data is a Dask DataFrame, on the scheduler in use."""
    refuse_cluster(job, "these are on Dask")
    return Driver(partial(_Dask, job.data.copy(), budget(job.max_memory)), Reading.of(job)).count()


def _task(name: str, work: Callable[..., Any], *inputs: Any, n_results: int | None = None) -> Any:
    """Dask searches a task's arguments for more tasks, so all but `inputs` are bound into `work`."""
    key = f"rocsolid-{name}-{secrets.token_hex(16)}"
    return delayed(work, name=key + "-work", nout=n_results, traverse=False)(*inputs, dask_key_name=key)


def _cells(checksum: int, run: Run) -> Cells:
    return run.cells_with(checksum)


def _cut(cutter: Cutter, checksum: int, run: Run) -> list[Cells]:
    return cutter.cut(run.cells_with(checksum))


def _merge(order: Order, unit: float, *parts: Cells) -> Range:
    return Range.of(list(parts), order, unit)


class _Dask(Reader):
    place = "on Dask's workers"

    def __init__(self, frame: Any, allowed: int) -> None:
        self._frame, self.budget = frame, allowed
        self._runs: list[tuple[int, Any]] = []
        """The checksum and the task of each run."""
        self._ranges: list[Any] = []

    def read(self, reading: Reading) -> tuple[list[Outline], BatchStats, Any]:
        parts = self._frame[reading.columns(self._frame.columns)].to_delayed()
        runs = _persisted([_task("run", partial(reading.run, seed=seed), part) for seed, part in enumerate(parts)])
        if reading.by:
            self.check_keys(sum(_each("outline.n_keys", runs)))
        outlines = _each("outline", runs)
        self._runs = [(outline.checksum, run) for run, outline in zip(runs, outlines, strict=True) if outline.size]
        return outlines, BatchStats.total(outline.census for outline in outlines), reading.positive

    def gather(self) -> list[Cells]:
        return _computed([_task("cells", partial(_cells, checksum), run) for checksum, run in self._runs])

    def sort(self, plan: Plan) -> list[Contents]:
        cut = [
            _task("cut", partial(_cut, cutter, checksum), run, n_results=plan.n_ranges)
            for cutter, (checksum, run) in zip(plan.cutters, self._runs, strict=True)
        ]
        merge = partial(_merge, plan.order, plan.unit)
        self._ranges = _persisted([_task("range", merge, *parts) for parts in zip(*cut, strict=True)])
        self._runs.clear()
        cut.clear()
        return _each("contents", self._ranges)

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
