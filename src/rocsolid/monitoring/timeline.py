"""Counts an evaluation's rows again by period, including the rows whose labels have not come."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted, Scored, Timeline
from rocsolid.errors import method_name
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.frames import resolve_column
from rocsolid.inputs.periods import PeriodLength
from rocsolid.inputs.rows import Rows, flattened
from rocsolid.inputs.sample import Sample
from rocsolid.inputs.segments import rows_with_values
from rocsolid.inputs.times import read_times
from rocsolid.segments.censoring import known_within


def count_by_period(counted: Counted, time: Any, length: PeriodLength) -> tuple[Timeline, Scored | None]:
    """Counts the labelled rows by period and, if some rows lack only a label, all the rows that have a score."""
    driver = counted.regroup
    if driver is not None and isinstance(time, str):
        return driver.by_period(time, length, counted.naming.classes if counted.n_dropped else None)
    purpose = method_name("monitor") if driver is None else "monitor() on anything but the name of a column"
    sample = counted.sample_to_split(purpose)
    name, given = resolve_column(time, counted.data)
    times = read_times(given, name, length)
    (column,), chosen, _ = rows_with_values([times.column], sample.rows)
    sample, unlabelled, values = sample if chosen is None else sample.where(chosen), sample.unlabelled, column.values
    if unlabelled is not None:
        flat = flattened(times.column, sample.rows.shape, "the labels")
        if flat.gaps is not None:
            unlabelled = unlabelled.where(~flat.gaps[unlabelled.rows.kept])
        values = np.append(values, flat.values[unlabelled.rows.kept])
    periods, starts = times.periods(values)
    groups, occurring = numbered(periods[: len(sample.scores)])
    if sample.stages is not None:
        known = known_within(sample, groups)
        scored = Scored(Ranking.of(replace(sample, is_positive=known.kept_rows), groups), occurring)
        return Timeline(Ranking.of(known.sample, known.groups), occurring[known.kept_groups], starts, times), scored
    timeline = Timeline(Ranking.of(sample, groups), occurring, starts, times)
    if unlabelled is None or not len(unlabelled.scores):
        return timeline, None
    groups, occurring = numbered(periods)
    return timeline, Scored(Ranking.of(_joined(sample, unlabelled), groups), occurring)


def _joined(labelled: Sample, unlabelled: Sample) -> Sample:
    """Puts two samples end to end, with the rows of the first as the positives."""
    first, second = labelled.rows, unlabelled.rows
    scores = np.append(labelled.scores, unlabelled.scores)
    weight = count = None
    if first.weight is not None and second.weight is not None:
        weight = np.append(first.weight, second.weight * (second.weight_unit / first.weight_unit))
    if first.count is not None and second.count is not None:
        count = np.append(first.count, second.count)
    is_labelled = np.arange(len(scores)) < len(labelled.scores)
    return Sample(is_labelled, scores, Rows(scores.shape, weight=weight, count=count), labelled.direction)
