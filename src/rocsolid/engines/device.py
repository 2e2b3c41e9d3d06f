"""Tensors are counted on the device that holds them."""

from typing import Any

from rocsolid.counting.device.runs import Tensors
from rocsolid.counting.device.tally import tally_of
from rocsolid.counting.ranking import Ranking
from rocsolid.engines import memory
from rocsolid.engines.job import Counted, Job
from rocsolid.inputs.batches import check_options
from rocsolid.inputs.device_checks import DeviceInput, check_on_device
from rocsolid.inputs.labels import two_labels
from rocsolid.inputs.sample import Sample, SampleNames
from rocsolid.inputs.tensors import DeviceRows, DeviceSample, is_on_device, narrow_type, widened


def count(job: Job) -> Counted:
    """Checks and counts a job whose scores are a tensor. Clusters and ignored labels are left to the host."""
    suits_device = is_on_device(job.scores) and all(own is None for own in (job.cluster, job.data, job.ignore))
    return (suits_device and _count_on_device(job)) or memory.count(job)


def _count_on_device(job: Job) -> Counted | None:
    """Counts the job, or returns None if it has a fault, for which the host then gives the message."""
    positive = check_options(job.positive, job.direction, job.missing)
    found = check_on_device(job.labels, job.scores, job.weight, job.count, drop=job.missing == "drop")
    if found is None or (labels := two_labels(found.labels.with_values(found.in_use(found.labels.values)))) is None:
        return None
    if (two := labels.two_classes(positive)) is None or not two[1].are_both_in(labels.names()):
        return None
    is_positive: Any = two[0]
    rows = Tensors(
        is_positive, found.in_use(found.scores), found.in_use(found.weight), found.in_use(found.count), job.direction
    )
    ranking = Ranking(tally_of(rows), _own_sample(rows, found, job), is_weighted=rows.weight is not None)
    return Counted(ranking, SampleNames(two[1], found.labels.name, None, narrow_type(job.scores)), found.n_dropped)


def _own_sample(rows: Tensors, found: DeviceInput, job: Job) -> Sample:
    """Copies the rows for the analyses that need them, so that the caller's later changes leave them alone."""
    given = (rows.is_positive, widened(rows.scores), found.kept, rows.weight, rows.count)
    copies: list[Any] = [None if values is None else values.clone() for values in given]
    is_positive, scores, kept, weight, count = copies
    in_use = DeviceRows((len(found.scores),), kept, weight, count, n_dropped=found.n_dropped, missing=job.missing)
    return DeviceSample(is_positive, scores, in_use, job.direction)
