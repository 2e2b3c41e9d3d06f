"""Columns that are in this process's memory."""

from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted, Job
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.sample import read_samples
from rocsolid.inputs.snapshots import snapshot


def count(job: Job) -> Counted:
    """Checks and counts the columns, keeping a copy of the rows."""
    ((sample, naming),) = read_samples(
        job.labels,
        [column_of(job.scores, "scores", job.data)],
        [job.direction],
        data=job.data,
        positive=job.positive,
        weight=job.weight,
        count=job.count,
        cluster=job.cluster,
        missing=job.missing,
    )
    data = snapshot(job.data, job.labels, job.scores, job.weight, job.count)
    return Counted(Ranking.of(sample), naming, sample.rows.n_dropped, data=data)
