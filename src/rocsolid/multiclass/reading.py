"""Reads multiclass and multilabel models: in memory where they fit, and otherwise into an engine's shards."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid import engines
from rocsolid.engines.job import ByLabel, Job, TooManySegmentsError
from rocsolid.errors import InputError, option
from rocsolid.inputs.batch_stats import BatchStats
from rocsolid.inputs.classes import Tasks, read_multiclass, read_multilabel
from rocsolid.inputs.distinct import has_nan
from rocsolid.inputs.frames import lazy_library
from rocsolid.inputs.ignored import why_dropped
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.snapshots import snapshot
from rocsolid.multiclass.kept_matrix import CellsOfMatrix, KeptMatrix, map_scores, rows_of_kinds

# The sets of labels that occur are held in this process, with this many cells at most.
_MOST_CELLS_OF_SETS = 1 << 23


def read_models(
    job: Job, scores: Sequence[tuple[str, Any]], classes: Any, softmax: bool, prevalence: Any
) -> tuple[list[Tasks], Any]:
    """Does as `read_multiclass`, and also returns the table in which a later method may name columns."""
    job, later = engines.collected_with_later_columns(replace(job, scores=[own for _, own in scores]))

    def read(data: Any, **of_rows: Any) -> list[Tasks]:
        meaning = classes, softmax, data, job.direction, prevalence, job.missing
        return read_multiclass(job.labels, scores, *meaning, of_rows | {"ignore": job.ignore})

    if not lazy_library(job.data):
        tasks = read(job.data, weight=job.weight, count=job.count, cluster=job.cluster)
        return tasks, _table(job) if later is None else later
    names = _columns_named(job.scores, "scores")
    found = engines.by_label([replace(job, scores=name) for name in names], ())
    rows = rows_of_kinds(found)
    table = dict.fromkeys(names, np.zeros(len(found.keys))) | {job.labels: found.keys.to_series()}
    return [_kept(tasks, job, found, rows, at) for at, tasks in enumerate(read(table, weight=rows.weight))], None


def read_multilabel_models(
    job: Job, scores: Sequence[tuple[str, Any]], names: Any, prevalence: Any
) -> tuple[list[Tasks], Any]:
    """Does as `read_multilabel`, and also returns the table in which a later method may name columns."""
    job, later = engines.collected_with_later_columns(replace(job, scores=[own for _, own in scores]))

    def read(data: Any, missing: Any, **of_rows: Any) -> list[Tasks]:
        meaning = names, job.positive, data, job.direction, prevalence, missing
        return read_multilabel(job.labels, scores, *meaning, of_rows | {"ignore": job.ignore})

    if not lazy_library(job.data):
        tasks = read(job.data, job.missing, weight=job.weight, count=job.count, cluster=job.cluster)
        return tasks, _table(job) if later is None else later
    labels, columns = _columns_named([job.labels], "labels"), _columns_named(job.scores, "scores")
    if any(len(own) != len(labels) for own in job.scores):
        raise InputError(f"There are {len(labels):,} columns of labels. Pass one column of scores for each.")
    jobs = [replace(job, labels=labels[0], scores=name, positive=None) for name in columns]
    too_many = InputError(
        f"Too many different sets of labels occur to hold in memory. Evaluate fewer labels at a time, or each alone. "
        f"Are {option('labels')} and {option('scores')} swapped?"
    )
    try:
        found = engines.by_label(jobs, labels)
    except TooManySegmentsError:
        raise too_many from None
    if len(found.keys) * len(labels) > _MOST_CELLS_OF_SETS:
        raise too_many
    rows, sets = rows_of_kinds(found), json.loads(f"[{','.join(found.keys.to_series())}]")
    table = dict.fromkeys(columns, np.zeros(len(sets))) | dict(
        zip(labels, map(list, zip(*sets, strict=True)), strict=True)
    )
    return [_kept(own, job, found, rows, at) for at, own in enumerate(read(table, "drop", weight=rows.weight))], None


def _table(job: Job) -> Any:
    return snapshot(job.data, job.labels, *job.scores, job.weight, job.count, job.cluster)


def _columns_named(lists: Sequence[Any], noun: str) -> list[Any]:
    if not all(isinstance(own, list | tuple) and own and all(isinstance(name, str) for name in own) for own in lists):
        raise InputError(f"The rows of data= are not in memory, so the {noun} must be a list of its columns' names.")
    return [name for own in lists for name in own]


def _kept(tasks: Tasks, job: Job, found: ByLabel, rows: Rows, model: int) -> Tasks:
    """Puts the kept rows of a model behind the tasks that were read from one row for each kind."""
    given = tasks.as_given or tasks
    own = slice(model * (width := len(given.names)), (model + 1) * width)
    stats = BatchStats.total(found.stats[own])
    if not stats.score_types:
        raise InputError("No one type holds all the columns of scores exactly. Cast them to one type.")
    is_positive = given.matrix.is_positive().reshape(width, -1)
    cells = CellsOfMatrix(own, stats.dtype, tuple(range(width)), tasks.is_log_odds, is_positive, given.matrix.known)
    fields: dict[str, Any] = {name: getattr(given.matrix, name) for name in Matrix.__dataclass_fields__} | {
        "rows": rows
    }
    matrix = KeptMatrix(**fields, shards=found.shards, cells=cells, source=found)
    if tasks.is_log_odds and any(map_scores(matrix, has_nan)):
        raise InputError("The softmax of some rows is not defined, since their largest logits are infinite and equal.")

    def with_rows(of: Tasks, matrix: Matrix) -> Tasks:
        narrow_type = None if of.is_log_odds else stats.narrow_type
        why = why_dropped(job.missing, job.ignore)
        namings = [replace(naming, narrow_type=narrow_type, dropped_for=why) for naming in of.namings]
        return replace(of, matrix=matrix, namings=namings)

    if tasks.as_given is None:
        return with_rows(tasks, matrix)
    chosen = matrix.chosen(np.array([name in tasks.names for name in given.names]))
    return replace(with_rows(tasks, chosen), as_given=with_rows(given, matrix))
