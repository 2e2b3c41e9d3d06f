"""Tensors, counted where they live."""

from rocsolid.engines import memory
from rocsolid.engines.job import Counted, Job


def count(job: Job) -> Counted:
    """Checks and counts a job whose scores are a tensor."""
    return memory.count(job)
