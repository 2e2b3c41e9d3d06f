"""Matches the rows of two files one to one by id."""

from collections.abc import Callable

import polars as pl

from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.files.cells.reader import as_text
from rocsolid.files.dataset import Dataset


def check_ids(ids: pl.Series, dataset: Dataset) -> None:
    """Refuses ids that do not name one row each."""
    if ids.has_nulls():
        raise InputError(f"The id is missing at {dataset.position(ids.is_null().arg_true()[0])}. Give every row one.")
    if ids.n_unique() < len(ids):
        repeated = ids.filter(ids.is_duplicated()).unique(maintain_order=True)
        first, second = (dataset.position(row) for row in (ids == repeated[0]).arg_true().head(2))
        raise InputError(
            f"{dataset.name} has repeated ids: {listed(repeated.to_list())}. The first is at {first} "
            f"and again at {second}. Keep one row for each id."
        )


def matching_rows(ids: pl.Series, dataset: Dataset, other_ids: pl.Series, other: Dataset) -> pl.Series:
    """Finds, for each row of `dataset`, the row of `other` with its id."""
    if ids.dtype != other_ids.dtype:
        ids, other_ids = as_text(ids), as_text(other_ids)
    numbered = other_ids.to_frame("id").with_row_index("row")
    rows = ids.to_frame("id").join(numbered, on="id", how="left", maintain_order="left")["row"]
    if rows.has_nulls() or len(ids) != len(other_ids):
        problems = _unmatched(ids, dataset, other_ids, other) + _unmatched(other_ids, other, ids, dataset)
        raise InputError(f"{problems}Both files need the same ids, spelt alike.")
    return rows


def check_labels_agree(labels: pl.Series, others: pl.Series, position: Callable[[int], str]) -> None:
    """Refuses two files that give one row different labels."""
    as_numbers = pl.Categorical not in (labels.dtype, others.dtype)
    ours, theirs = (each.cast(pl.Float64) if as_numbers else as_text(each) for each in (labels, others))
    for row in ours.ne_missing(theirs).arg_true().head(1):
        raise InputError(
            f"The files disagree on a label, {quoted(labels[row])} or {quoted(others[row])}, at {position(row)}. "
            f"Correct them, or take the labels from one file with {option('labels_from')}."
        )


def _unmatched(ids: pl.Series, dataset: Dataset, other_ids: pl.Series, other: Dataset) -> str:
    rows = (~ids.is_in(other_ids.implode())).arg_true()
    if rows.is_empty():
        return ""
    return (
        f"{other.name} lacks {len(rows):,} of the ids in {dataset.name}: "
        f"{listed(ids.gather(rows).to_list())} (the first at {dataset.position(rows[0])}). "
    )
