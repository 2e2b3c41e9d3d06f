"""Columns that are in this process's memory are counted there."""

from collections.abc import Iterator, Sequence

from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted, Job
from rocsolid.inputs import predicted
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.ignored import masked
from rocsolid.inputs.sample import Sample, SampleNames, read_samples
from rocsolid.inputs.snapshots import snapshot


def count(job: Job) -> Counted:
    """Checks and counts the columns, keeping a copy of the rows."""
    return next(count_together([job], [column_of(job.scores, "scores", job.data)]))


def count_together(jobs: Sequence[Job], scores: Sequence[Column]) -> Iterator[Counted]:
    """Counts each job's column of scores on the same rows. The jobs differ only in `direction` and `predicted`."""
    job, samples = jobs[0], read_together(jobs, scores)
    data = snapshot(job.data, job.labels, job.scores, job.weight, job.count, job.cluster, job.amount)
    for own, (sample, naming) in zip(jobs, samples, strict=True):
        ranking, in_range = Ranking.of(sample, by_row=len(jobs) > 1), confidence_scale(own, sample) is not None
        yield Counted(ranking, naming, sample.rows.n_dropped, data=data, may_be_confidence=in_range)


def read_together(jobs: Sequence[Job], scores: Sequence[Column]) -> list[tuple[Sample, SampleNames]]:
    """Checks and copies the rows that `count_together` counts."""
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
    for own, column, (sample, _) in zip(jobs, columns, samples, strict=True):
        if job.data is not None and confidence_scale(own, sample):
            predicted.refuse_confidence_in(job.data, _labels(job), column, job.positive)
    return samples


def confidence_scale(job: Job, sample: Sample) -> int | None:
    """Gives the top of the range of a confidence, if nothing was said of the scores and they may be one."""
    scores, counts = sample.scores, sample.rows.count
    if job.predicted is not None or (scale := predicted.confidence_scale(scores)) is None:
        return None
    n_rows = len(scores) if counts is None else counts.sum()
    return scale if n_rows >= predicted.LEAST_ROWS and scores.min() < scores.max() else None


def _labels(job: Job) -> Column:
    return masked(column_of(job.labels, "labels", job.data), job.ignore)


def _as_ranked(job: Job, scores: Column) -> Column:
    """Puts the positive's probability in place of a confidence in the predicted class."""
    if not job.is_confidence:
        return scores
    predicted.require_higher(job.direction)
    classes = column_of(job.predicted, "predicted classes", job.data)
    return predicted.positive_probability(scores, classes, _labels(job), job.positive)
