"""Reads the models of a leaderboard whose rows are not in memory. Its layout then has one row for each fold."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.counting.clusters import n_clusters
from rocsolid.engines import count_elsewhere
from rocsolid.errors import InputError, option, quoted
from rocsolid.experiments.checks import require_every_class
from rocsolid.experiments.layout import FoldLayout, Key
from rocsolid.experiments.predictions import Entrant, KeptBinary
from rocsolid.experiments.reading import EntrantReader, Entrants
from rocsolid.inputs import models
from rocsolid.inputs.columns import to_column
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.frames import column_names, lazy_library
from rocsolid.inputs.ignored import why_dropped
from rocsolid.inputs.keys import combined
from rocsolid.inputs.segments import column_names_in
from rocsolid.multiclass.kept_matrix import KeptMatrix
from rocsolid.multiclass.remarks import on_left_out
from rocsolid.segments.segmented import counted_again


def kept_entrants(reader: EntrantReader, keys: dict[str, Any]) -> Entrants:
    """Counts a column of scores for each model, within any data sets and folds."""
    job, names = reader.job, reader.by_name()
    is_multiclass = reader.is_multiclass(names)
    if (names is None and not is_multiclass) or any(keys[role] is not None for role in ("model", "run", "id")):
        raise _unmatched()
    columns = {role: _listed(keys[role]) for role in ("dataset", "fold")}
    if is_multiclass or names is None:
        return _of_classes(reader, names, columns)
    stated = reader.share_of_positives()
    settings = models.directions_of(list(names), reader.direction), models.predicted_of(list(names), reader.predicted)
    jobs = [
        replace(job, stays_elsewhere=True, scores=column, direction=direction, predicted=predicted)
        for column, direction, predicted in zip(names.values(), *settings, strict=True)
    ]
    counted = count_elsewhere(jobs)
    rankings, of_roles = [own.ranking for own in counted], {role: Key.absent(1) for role in columns}
    if by := [*columns["dataset"], *columns["fold"]]:
        found = counted_again(counted, by, may_be_apart=False)
        assert found is not None
        _require_every_row(int(rankings[0].tally.rows.sum()) - found.n_rows, by)
        rankings, table = list(found.tabled.rankings), found.tabled.keys()
        of_roles = {role: _key(table, own) for role, own in columns.items()}
    folds = np.arange(rankings[0].tally.n_groups)
    layout = FoldLayout(of_roles["dataset"], Key.absent(len(folds)), of_roles["fold"], folds, folds)
    entrants, clusters = {}, n_clusters(counted[0].ranking)
    for name, own, ranking in zip(names, counted, rankings, strict=True):
        restated = replace(ranking, prevalence=stated, per_negative=1.0, narrow_type=own.naming.narrow_type)
        entrants[name] = Entrant(KeptBinary(restated, own.naming, clusters), layout)
    require_every_class(next(iter(entrants.values())), None)
    remarks = [
        f"{quoted(name)}: {text}" for name, own in zip(names, counted, strict=True) for text in own.range_remarks
    ]
    return Entrants(entrants, counted[0].n_dropped, why_dropped(job.missing, job.ignore), remarks)


def _of_classes(reader: EntrantReader, names: dict[Any, Any] | None, columns: dict[str, list[Any]]) -> Entrants:
    """Keeps the rows of models that have a column for each class. The layout has a row for each class of each fold."""
    job = reader.job
    # In memory such columns say that the table is a long one. A command has looked for them already.
    if names is None and lazy_library(job.data) != "out_of_core" and {"model", "id"} & set(_columns_in(job.data)):
        raise _unmatched()
    read = reader.multiclass(names)
    matrices = [own.tasks.matrix for own in read if isinstance(own.tasks.matrix, KeptMatrix)]
    kinds, n_dropped = matrices[0].source, matrices[0].rows.n_dropped
    remarks = [text for own in read for text in on_left_out(own.tasks, own.average)]
    if by := [*columns["dataset"], *columns["fold"]]:
        kinds = kinds.divided_by(column_names_in(by, "leaderboard"))
        _require_every_row(kinds.stats[0].n_dropped - n_dropped, by)
        read = [
            replace(own, tasks=replace(own.tasks, matrix=matrix.divided(kinds)))
            for own, matrix in zip(read, matrices, strict=True)
        ]
    each = np.arange(len(kinds.keys))
    layout = FoldLayout(
        _key(kinds.keys, columns["dataset"]), Key.absent(len(each)), _key(kinds.keys, columns["fold"]), each, each
    )
    entrants = {
        name: Entrant(own, layout) for name, own in zip(names or [models.name_of(job.scores, 1)], read, strict=True)
    }
    require_every_class(next(iter(entrants.values())), None)
    return Entrants(entrants, n_dropped, why_dropped(job.missing, job.ignore), remarks)


def _columns_in(frame: Any) -> list[Any]:
    return column_names(frame.collect_schema() if lazy_library(frame) == "lazy" else frame)


def _unmatched() -> InputError:
    return InputError(
        "Matching models or runs by id needs each row in memory. Give each model its own columns, and pass none of "
        f"{option('model')}, {option('run')} and {option('id')}; or collect the rows."
    )


def _require_every_row(n_lost: int, by: list[Any]) -> None:
    if n_lost > 0:
        raise InputError(f"Found {n_lost:,} rows with no value in {' or '.join(map(quoted, by))}. Fill them in.")


def _listed(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _key(table: Any, names: list[str]) -> Key:
    """Returns the key of each fold, numbered in the order of the table, which is that of the rankings' groups."""
    if not names:
        return Key.absent(len(table))
    codes, values = combined([to_column(table[name], "keys") for name in names])
    first_rows = np.unique(codes, return_index=True)[1]
    order = np.argsort(first_rows)
    return Key(numbered(first_rows[codes])[0], [column.with_values(column.values[order]) for column in values])
