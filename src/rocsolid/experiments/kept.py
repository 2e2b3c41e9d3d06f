"""Reads the models of a leaderboard whose rows are not in memory. Its layout then has one row for each fold."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.counting.clusters import n_clusters
from rocsolid.engines import count_elsewhere
from rocsolid.errors import InputError, option, quoted
from rocsolid.experiments.checks import require_every_class
from rocsolid.experiments.layout import Key, Layout
from rocsolid.experiments.predictions import Entrant, KeptBinary
from rocsolid.experiments.reading import Entrants, Reader
from rocsolid.inputs import models
from rocsolid.inputs.columns import to_column
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.ignored import why_dropped
from rocsolid.inputs.keys import combined
from rocsolid.segments.segmented import counted_again


def kept_entrants(reader: Reader, keys: dict[str, Any]) -> Entrants:
    """Counts a column of scores for each model, within any data sets and folds."""
    job, names = reader.job, reader.by_name()
    if names is None or any(keys[role] is not None for role in ("model", "run", "id")):
        raise InputError(
            "Rows that are not in memory cannot be matched by id. Pass a list of columns, with one for each model, and "
            f"none of {option('model')}, {option('run')} and {option('id')}; or collect the rows."
        )
    if reader.classes is not None or reader.softmax or (reader.strategy, reader.average) != ("ovr", "macro"):
        raise InputError("A leaderboard of several classes needs the rows in memory. Collect them, or a sample.")
    stated = reader.share_of_positives()
    settings = models.directions_of(list(names), reader.direction), models.predicted_of(list(names), reader.predicted)
    jobs = [
        replace(job, stays_elsewhere=True, scores=column, direction=direction, predicted=predicted)
        for column, direction, predicted in zip(names.values(), *settings, strict=True)
    ]
    counted = count_elsewhere(jobs)
    columns = {role: _listed(keys[role]) for role in ("dataset", "fold")}
    rankings, of_roles = [own.ranking for own in counted], {role: Key.absent(1) for role in columns}
    if by := [*columns["dataset"], *columns["fold"]]:
        found = counted_again(counted, by, may_be_apart=False)
        assert found is not None
        if (n_lost := int(rankings[0].tally.rows.sum()) - found.n_rows) > 0:
            raise InputError(f"Found {n_lost:,} rows with no value in {' or '.join(map(quoted, by))}. Fill them in.")
        rankings, table = list(found.tabled.rankings), found.tabled.keys()
        of_roles = {role: _key(table, own) for role, own in columns.items()}
    folds = np.arange(rankings[0].tally.n_groups)
    layout = Layout(of_roles["dataset"], Key.absent(len(folds)), of_roles["fold"], folds, folds)
    entrants, clusters = {}, n_clusters(counted[0].ranking)
    for name, own, ranking in zip(names, counted, rankings, strict=True):
        restated = replace(ranking, prevalence=stated, per_negative=1.0, narrow_type=own.naming.narrow_type)
        entrants[name] = Entrant(KeptBinary(restated, own.naming, clusters), layout)
    require_every_class(next(iter(entrants.values())), None)
    remarks = [
        f"{quoted(name)}: {text}" for name, own in zip(names, counted, strict=True) for text in own.range_remarks
    ]
    return Entrants(entrants, counted[0].n_dropped, why_dropped(job.missing, job.ignore), remarks)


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
