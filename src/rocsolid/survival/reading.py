"""Reads and checks the times, the events and the scores of one or more models."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np

from rocsolid.arrays import Array, Flags, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted, Job
from rocsolid.errors import InputError, listed, option, position, quoted
from rocsolid.inputs import options
from rocsolid.inputs.amounts import with_amounts
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import column_of, require_in_memory
from rocsolid.inputs.ignored import why_dropped
from rocsolid.inputs.labels import MOST_LABELS, Classes, find_labels, plain_label
from rocsolid.inputs.numeric import as_numbers
from rocsolid.inputs.rows import check_rows, flattened
from rocsolid.inputs.sample import Direction, Sample, SampleNames, countable, one_score_a_row, owned
from rocsolid.inputs.snapshots import snapshot
from rocsolid.survival.follow_up import FollowUp

_LABELS_SHOWN = 6
_FEW_KINDS = 6
"""With more kinds of event than this, times that are all 0, 1 or 2 are taken to be codes of events."""


@dataclass(frozen=True, eq=False)
class Followed:
    """One model's scores for rows that were followed over time."""

    follow_up: FollowUp
    counted: Counted
    """The rows as one class, in the order of the model's scores."""
    time: str | None
    """The name of the column of times, if it has one."""


def _as_times(column: Column) -> Column:
    """Converts the times to numbers. Dates and durations are refused, since they leave a horizon without a unit."""
    for level in () if column.levels is None else column.levels[:1]:
        if isinstance(level, date | timedelta | np.datetime64 | np.timedelta64):
            raise InputError(
                f"Found dates or durations in {column.title}. Pass how long each row was followed as a number, in the "
                'unit of your horizons, such as (end - start) / np.timedelta64(1, "D") for days.'
            )
    return as_numbers(column)


def _checked_times(column: Column, kept: Flags | None) -> Floats:
    # A horizon is compared in the type of the times, where float32 holds another 0.1.
    times: Array = column.values.astype(np.float32 if column.values.dtype == np.float32 else np.float64, copy=False)
    if (is_bad := ((times < 0) | (times == np.inf)) & (True if kept is None else kept)).any():
        row = int(is_bad.argmax())
        raise InputError(
            f"Found {times[row]:g} in {column.title} at {position(row)}. A time is finite and 0 or more: pass how long "
            "each row was followed, until its event or until it was last seen."
        )
    return times if kept is None else times[kept]


def _outcomes(column: Column, times: Floats, kept: Flags | None, positive: Any, censored: Any) -> tuple[Flags, Flags]:
    """Flags the rows that had the event, and those that were censored."""
    labels = find_labels(column.where(kept))
    names = labels.names(positive, MOST_LABELS)
    found = f"Found {listed(names, _LABELS_SHOWN)} in {column.title}"
    if len(names) == MOST_LABELS or (len(names) > _FEW_KINDS and np.isin(times, (0, 1, 2)).all()):
        raise InputError(f"{found}, which is too many kinds of event. Are the times and the events swapped?")
    is_event, is_censored = (
        np.array([plain_label(name) == plain_label(wanted) for name in names]) for wanted in (positive, censored)
    )
    for name, is_named in zip(names, is_event | is_censored, strict=True):
        for wanted in (positive, censored):
            if not is_named and str(name).strip().casefold() == str(wanted).strip().casefold():
                raise InputError(
                    f"{found}, where {quoted(name)} is nearly {quoted(wanted)} but would be a competing event. "
                    "Spell them alike."
                )
    if not is_event.any():
        raise InputError(f"{found}, so no row has the event {option('positive', positive)}. Pass the event's value.")
    if (is_event & is_censored).any():
        raise InputError(f"The event and {option('censored', censored)} are the same value. Pass two different ones.")
    # Codes such as 1 for censored and 2 for dead would otherwise be read as an event and a competing one.
    if censored is not None and not is_censored.any() and not is_event.all():
        raise InputError(
            f"{found}, and {option('censored', censored)} is not among them. Pass the one value of the rows that are "
            f"still waiting, or {option('censored', None)} if there are none."
        )
    codes = labels.inverse_index if len(names) > 1 else np.zeros_like(labels.inverse_index)
    return is_event.take(codes), is_censored.take(codes)


def read_followed(
    time: Any, job: Job, censored: Any, scores: Sequence[Column], directions: Sequence[Direction]
) -> list[Followed]:
    """Reads each model's scores on the same rows. The job's labels are the events."""
    require_in_memory(job.data, "A time to an event", "a sample of their rows")
    times = _as_times(column_of(time, "times", job.data))
    shape = times.values.shape[:1]
    times, events = (flattened(own, shape, times.title) for own in (times, column_of(job.labels, "events", job.data)))
    columns = [one_score_a_row(column, shape, times.title) for column in scores]
    amounts = {"data": job.data, "weight": job.weight, "count": job.count, "cluster": job.cluster}
    left_out = {"missing": options.missing(job.missing), "ignore": job.ignore}
    rows = with_amounts(
        owned(check_rows([events, times, *columns], shape, **amounts, **left_out)), job.amount, job.data
    )
    lengths = _checked_times(times, rows.kept)
    outcomes = _outcomes(events, lengths, rows.kept, options.positive(job.positive), options.plain(censored))
    follow_up = FollowUp.of(lengths, *outcomes, rows)
    data, found = snapshot(job.data, time, job.labels, job.scores, job.weight, job.count, job.cluster, job.amount), []
    for column, direction in zip(columns, directions, strict=True):
        values = countable(column.where(rows.kept).values, copy=rows.kept is None)
        sample = Sample(np.ones(len(values), np.bool_), values, rows, options.direction(direction))
        naming = SampleNames(
            Classes(job.positive, censored), events.name, column.name, column.narrow_type, why_dropped(**left_out)
        )
        found.append(
            Followed(follow_up, Counted(Ranking.of(sample, by_row=True), naming, rows.n_dropped, data=data), times.name)
        )
    return found
