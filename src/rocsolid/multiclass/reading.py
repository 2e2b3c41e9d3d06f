"""Reads the rows of multiclass models: in memory where they fit, and otherwise into an engine's shards."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocsolid import engines
from rocsolid.arrays import Floats
from rocsolid.counting.shards import Shard
from rocsolid.engines.job import ByLabel, Job
from rocsolid.errors import InputError
from rocsolid.inputs.batch_stats import BatchStats
from rocsolid.inputs.classes import Tasks, read_multiclass
from rocsolid.inputs.distinct import has_nan
from rocsolid.inputs.frames import lazy_library
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.snapshots import snapshot
from rocsolid.multiclass.kept_matrix import Cells, KeptMatrix, map_scores


def read_models(
    job: Job, scores: Sequence[tuple[str, Any]], classes: Any, softmax: bool, prevalence: Any
) -> tuple[list[Tasks], Any]:
    """Does as `read_multiclass`, and also returns the table in which a later method may name columns."""
    job = engines.in_memory_if_it_fits(replace(job, scores=[own for _, own in scores]), [])

    def read(data: Any, **of_rows: Any) -> list[Tasks]:
        meaning = classes, softmax, data, job.direction, prevalence, job.missing
        return read_multiclass(job.labels, scores, *meaning, of_rows | {"ignore": job.ignore})

    if not lazy_library(job.data):
        tasks = read(job.data, weight=job.weight, count=job.count, cluster=job.cluster)
        return tasks, snapshot(job.data, job.labels, *job.scores, job.weight, job.count, job.cluster)
    if not all(isinstance(own, list | tuple) and own for own in job.scores):
        raise InputError("The rows of data= are not in memory, so the scores must be a list of its columns' names.")
    names = [name for own in job.scores for name in own]
    found = engines.by_label([replace(job, scores=name) for name in names])
    rows = _rows_of_labels(found)
    table = dict.fromkeys(names, np.zeros(len(found.labels))) | {job.labels: found.labels}
    return [_kept(tasks, found, rows, at) for at, tasks in enumerate(read(table, weight=rows.weight))], None


def _rows_of_labels(found: ByLabel) -> Rows:
    """Returns a row for each label, as a `KeptMatrix` has them."""
    size, shards = len(found.labels), found.shards
    sums, units = zip(*shards.map(partial(_label_totals, size)), strict=True)
    count, mass = np.sum(sums, axis=0)
    cluster = None
    if shards.is_clustered:
        cluster = np.full(size, int(shards.regrouped(np.zeros(1, np.int64)).cluster_sizes()[0, 2]) - 1)
    weight, n_dropped = mass / count if found.stats[0].is_weighted else None, found.stats[0].n_dropped
    return Rows((size,), None, weight, count, cluster, units[0], n_dropped)


def _label_totals(n_labels: int, shard: Shard) -> tuple[Floats, float]:
    amounts = shard.count, shard._replace(cluster=None).rows.mass
    return np.array([np.bincount(np.asarray(shard.groups), own, n_labels) for own in amounts], np.float64), shard.unit


def _kept(tasks: Tasks, found: ByLabel, rows: Rows, model: int) -> Tasks:
    """Puts the kept rows of a model behind the tasks that were read from one row for each label."""
    given = tasks.as_given or tasks
    own = slice(model * (width := len(given.names)), (model + 1) * width)
    stats = BatchStats.total(found.stats[own])
    if not stats.score_types:
        raise InputError("No one type holds all the columns of scores exactly. Cast them to one type.")
    cells = Cells(own, stats.dtype, tuple(range(width)), tuple(given.matrix.codes.tolist()), tasks.is_log_odds)
    fields: dict[str, Any] = {name: getattr(given.matrix, name) for name in Matrix.__dataclass_fields__} | {
        "rows": rows
    }
    matrix = KeptMatrix(**fields, shards=found.shards, cells=cells)
    if tasks.is_log_odds and any(map_scores(matrix, has_nan)):
        raise InputError("The softmax of some rows is not defined, since their largest logits are infinite and equal.")

    def with_rows(of: Tasks, matrix: Matrix) -> Tasks:
        narrow_type = None if of.is_log_odds else stats.narrow_type
        return replace(of, matrix=matrix, namings=[replace(naming, narrow_type=narrow_type) for naming in of.namings])

    if tasks.as_given is None:
        return with_rows(tasks, matrix)
    chosen = matrix.chosen(np.array([name in tasks.names for name in given.names]))
    return replace(with_rows(tasks, chosen), as_given=with_rows(given, matrix))
