"""Tensors, counted where they live."""

from typing import Any

from rocsolid.counting.device.runs import Tensors
from rocsolid.counting.device.tally import tally_of
from rocsolid.counting.ranking import Ranking
from rocsolid.engines import memory
from rocsolid.engines.job import Counted, Job
from rocsolid.inputs.batches import check_options
from rocsolid.inputs.labels import choose_classes
from rocsolid.inputs.sample import Naming, Sample
from rocsolid.inputs.screen import Screened, screen
from rocsolid.inputs.tensors import DeviceRows, DeviceSample, is_on_device, narrow_type, widened


def count(job: Job) -> Counted:
    """Checks and counts a job whose scores are a tensor. Intervals for clusters read every row, so need the host."""
    suits_device = is_on_device(job.scores) and job.cluster is None and job.data is None
    return (suits_device and _count_on_device(job)) or memory.count(job)


def _count_on_device(job: Job) -> Counted | None:
    """The job counted, or None if it has a fault, which the host then words."""
    positive = check_options(job.positive, job.direction, job.missing)
    found = screen(job.labels, job.scores, job.weight, job.count, drop=job.missing == "drop")
    if found is None or (split := found.split_in_two(found.in_use(found.labels))) is None:
        return None
    (labels, is_last), classes = split, choose_classes(split[0], positive)
    if classes is None or len(labels) < 2 or classes.negative is None:
        return None
    is_positive = is_last if classes.positive == labels[-1] else is_last.logical_not_()
    rows = Tensors(
        is_positive, found.in_use(found.scores), found.in_use(found.weight), found.in_use(found.count), job.direction
    )
    ranking = Ranking(tally_of(rows), _own_sample(rows, found, job), is_weighted=rows.weight is not None)
    name = None if found.label_column is None else found.label_column.name
    return Counted(ranking, Naming(classes, name, None, narrow_type(job.scores)), found.n_dropped)


def _own_sample(rows: Tensors, found: Screened, job: Job) -> Sample:
    """The rows for the verbs that need them, in copies that the caller's later changes leave alone."""
    given = (rows.is_positive, widened(rows.scores), found.kept, rows.weight, rows.count)
    copies: list[Any] = [None if values is None else values.clone() for values in given]
    is_positive, scores, kept, weight, count = copies
    in_use = DeviceRows((len(found.scores),), kept, weight, count, n_dropped=found.n_dropped, missing=job.missing)
    return DeviceSample(is_positive, scores, in_use, job.direction)
