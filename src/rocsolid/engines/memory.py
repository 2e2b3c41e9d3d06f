"""Columns that are in this process's memory are counted there."""

from collections.abc import Iterator, Sequence

from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted, Job
from rocsolid.inputs import predicted
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.ignored import masked
from rocsolid.inputs.sample import read_samples
from rocsolid.inputs.snapshots import snapshot


def count(job: Job) -> Counted:
    """Checks and counts the columns, keeping a copy of the rows."""
    return next(count_together([job], [column_of(job.scores, "scores", job.data)]))


def count_together(jobs: Sequence[Job], scores: Sequence[Column]) -> Iterator[Counted]:
    """Counts each job's column of scores on the same rows. The jobs differ only in `direction` and `predicted`."""
    job = jobs[0]
    columns = list(map(_as_ranked, jobs, scores))
    samples = read_samples(
        job.labels,
        columns,
        [own.direction for own in jobs],
        data=job.data,
        positive=job.positive,
        weight=job.weight,
        count=job.count,
        cluster=job.cluster,
        amount=job.amount,
        missing=job.missing,
        ignore=job.ignore,
    )
    is_paired = len(jobs) > 1
    data = snapshot(job.data, job.labels, job.scores, job.weight, job.count, job.cluster, job.amount)
    for own, column, (sample, naming) in zip(jobs, columns, samples, strict=True):
        in_range = own.predicted is None and predicted.confidence_scale(sample.scores) is not None
        ranking = Ranking.of(sample, by_row=is_paired)
        counted = Counted(ranking, naming, sample.rows.n_dropped, data=data, may_be_confidence=in_range)
        if job.data is not None and counted.confidence_scale:
            predicted.refuse_confidence_in(job.data, _labels(job), column, job.positive)
        yield counted


def _labels(job: Job) -> Column:
    return masked(column_of(job.labels, "labels", job.data), job.ignore)


def _as_ranked(job: Job, scores: Column) -> Column:
    """Puts the positive's probability in place of a confidence in the predicted class."""
    if not job.is_confidence:
        return scores
    predicted.require_higher(job.direction)
    classes = column_of(job.predicted, "predicted classes", job.data)
    return predicted.positive_probability(scores, classes, _labels(job), job.positive)
