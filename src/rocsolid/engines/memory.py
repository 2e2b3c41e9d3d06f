"""Columns that are in this process's memory are counted there."""

from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted, Job
from rocsolid.inputs import predicted
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.sample import read_samples
from rocsolid.inputs.snapshots import snapshot


def count(job: Job) -> Counted:
    """Checks and counts the columns, keeping a copy of the rows."""
    scores = column_of(job.scores, "scores", job.data)
    if job.predicted is not None and job.predicted is not False:
        predicted.require_higher(job.direction)
        classes = column_of(job.predicted, "predicted classes", job.data)
        scores = predicted.positive_probability(
            scores, classes, column_of(job.labels, "labels", job.data), job.positive
        )
    ((sample, naming),) = read_samples(
        job.labels,
        [scores],
        [job.direction],
        data=job.data,
        positive=job.positive,
        weight=job.weight,
        count=job.count,
        cluster=job.cluster,
        missing=job.missing,
    )
    remarks = predicted.range_remarks(sample.scores) if job.predicted is None else ()
    if remarks and job.data is not None:
        predicted.refuse_confidence_in(job.data, column_of(job.labels, "labels", job.data), scores, job.positive)
    data = snapshot(job.data, job.labels, job.scores, job.weight, job.count, job.cluster)
    return Counted(Ranking.of(sample), naming, sample.rows.n_dropped, remarks, data=data)
