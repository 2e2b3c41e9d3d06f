"""Engines count rows wherever they live. They move blocks, and hold no statistics.

Rows that come in parts all take the same steps, which `driver` leads: each part is sorted into a run (`runs`), the runs
are cut at the same scores and merged (`ranges`), and the result is read as a tally (`partitioned`). `out_of_core`,
`dask` and `spark` each implement `engine.Engine`, and so say only where the runs and the ranges are kept.

With several models or with clusters, the checked rows are kept first (`kept`), after `dealing` has brought each
cluster's rows together, and the runs are made from those.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

from rocsolid.engines.job import ByLabel, Counted, Job
from rocsolid.errors import InputError
from rocsolid.inputs.frames import lazy_library
from rocsolid.inputs.libraries import is_instance


def count(job: Job) -> Counted:
    """Counts a job with the engine that its inputs call for."""
    if lazy_library(job.data):
        return count_elsewhere([job])[0]
    is_plain = not job.is_confidence and job.amount is None
    engine = "device" if is_instance(job.scores, "torch", "Tensor") and is_plain else "memory"
    return _settled(job, import_module(f"{__name__}.{engine}").count(job))


def count_elsewhere(jobs: Sequence[Job]) -> list[Counted]:
    """Counts the jobs of some models on the same rows, which are not in memory."""
    engine = lazy_library(jobs[0].data)
    if engine in ("dask", "spark") and any(job.is_confidence for job in jobs):
        raise InputError(
            "predicted= is not for a Dask or Spark frame. Add a column that is the score where the "
            "positive class is predicted and 1 less the score elsewhere, and evaluate that."
        )
    if jobs[0].amount is not None:
        raise InputError("amount= needs the rows in memory. Collect them, or a weighted sample of the negatives.")
    return list(map(_settled, jobs, import_module(f"{__name__}.{engine}").count(jobs)))


def by_label(jobs: Sequence[Job], overlapping: Sequence[Any]) -> ByLabel:
    """Keeps the rows of some columns of scores that are not in memory, by their class or their overlapping labels."""
    found: ByLabel = import_module(f"{__name__}.{lazy_library(jobs[0].data)}").driver(jobs).by_label(overlapping)
    return found


def in_memory_if_it_fits(job: Job, more: Sequence[Any]) -> Job:
    """Puts a table in place of a LazyFrame or a stream that fits. It has the columns named in the job or in `more`."""
    return collected_with_later_columns(job, more)[0]


def collected_with_later_columns(job: Job, more: Sequence[Any] = ()) -> tuple[Job, Any]:
    """Does as `in_memory_if_it_fits`. If that makes a table, this also gives all the columns, to be read when named."""
    if (engine := lazy_library(job.data)) not in ("lazy", "stream"):
        return job, None
    if engine == "stream":
        job = replace(job, data=import_module(f"{__name__}.stream").replayed(job))
    lazy = import_module(f"{__name__}.lazy")
    if (table := lazy.collected_if_it_fits(job, more)) is job.data:
        return job, None
    return replace(job, data=table), lazy.later_columns(job.data, table)


def _settled(job: Job, counted: Counted) -> Counted:
    return counted if job.predicted is None else replace(counted, may_be_confidence=False)
