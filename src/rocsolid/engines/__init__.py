"""Engines count rows wherever they live. They move blocks, and hold no statistics.

Rows that come in parts all take the same steps, which `driver` leads: each part is sorted into a run (`runs`), the runs
are cut at the same scores and merged (`ranges`), and the result is read as a tally (`partitioned`). `out_of_core`,
`dask` and `spark` each implement `engine.Engine`, and so say only where the runs and the ranges are kept.
"""

from dataclasses import replace
from importlib import import_module

from rocsolid.engines.job import Counted, Job
from rocsolid.errors import InputError
from rocsolid.inputs.frames import lazy_library
from rocsolid.inputs.libraries import is_instance


def _engine_for(job: Job) -> str:
    if library := lazy_library(job.data):
        if job.is_confidence and library != "polars":
            raise InputError(
                "predicted= is not for a Dask or Spark frame. Add a column that is the score where the "
                "positive class is predicted and 1 less the score elsewhere, and evaluate that."
            )
        if job.amount is not None:
            raise InputError("amount= needs the rows in memory. Collect them, or a weighted sample of the negatives.")
        return "lazy" if library == "polars" else library
    if is_instance(job.scores, "torch", "Tensor") and not job.is_confidence and job.amount is None:
        return "device"
    return "memory"


def count(job: Job) -> Counted:
    """Counts a job with the engine that its inputs call for."""
    counted: Counted = import_module(f"{__name__}.{_engine_for(job)}").count(job)
    return counted if job.predicted is None else replace(counted, may_be_confidence=False)
