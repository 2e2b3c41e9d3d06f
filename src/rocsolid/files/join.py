"""Matches the rows of two files one to one: by a key of one or more columns or, on request, by their order."""

from collections.abc import Callable, Sequence

import polars as pl

from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.files.candidates import is_named_as_id
from rocsolid.files.cells.keys import KeyReader
from rocsolid.files.cells.reader import as_text
from rocsolid.files.dataset import Dataset, Field
from rocsolid.files.names import matches


def key_of(columns: Sequence[pl.Series], dataset: Dataset) -> pl.DataFrame:
    """Makes a frame of the ids, and refuses those that do not name one row each."""
    ids = pl.DataFrame({str(number): column for number, column in enumerate(columns)})
    for column in ids:
        for row in column.is_null().arg_true().head(1):
            raise InputError(f"The id is missing at {dataset.position(row)}. Give every row one.")
    if ids.n_unique() < len(ids):
        rows = ids.is_duplicated().arg_true()
        repeated = ids[rows].unique(maintain_order=True)
        is_first = ids.select(pl.all_horizontal(pl.col(own.name) == own.head(1) for own in repeated)).to_series()
        first, second = map(dataset.position, is_first.arg_true().head(2))
        raise InputError(
            f"{dataset.name} has repeated ids: {_listed(repeated)}. The first is at {first} and again at {second}. "
            f"Keep one row for each id, or give {option('id')} each column of a longer key."
        )
    return ids


def matching_rows(
    ids: pl.DataFrame, dataset: Dataset, other_ids: pl.DataFrame, other: Dataset, *, may_lack: bool
) -> pl.Series:
    """Finds, for each row of `dataset`, the row of `other` with its id, or a null if `other` lacks it and may.

    An id that only `other` has is always refused, since it shows that some ids may be spelt in two ways.
    """
    unlike = [name for name in ids.columns if ids[name].dtype != other_ids[name].dtype]
    ids, other_ids = (each.with_columns(as_text(each[name]) for name in unlike) for each in (ids, other_ids))
    rows = ids.join(other_ids.with_row_index("row"), on=ids.columns, how="left", maintain_order="left")["row"]
    if (rows.has_nulls() and not may_lack) or rows.count() < len(other_ids):
        problems = _unmatched(ids, dataset, other_ids, other) + _unmatched(other_ids, other, ids, dataset)
        raise InputError(f"{problems}Both files need the same ids, spelt alike.")
    return rows


def rows_in_order(n_rows: int, dataset: Dataset, n_other_rows: int, other: Dataset) -> pl.Series:
    """Pairs each row of `dataset` with that of `other` in its place, unless the files show that to be wrong."""
    if n_rows != n_other_rows:
        raise InputError(
            f"{dataset.name} has {n_rows:,} rows and {other.name} has {n_other_rows:,}, so {option('by_order', True)} "
            "cannot pair them. Give both the same rows, with NA and no blank line for a missing value."
        )
    if dataset.may_lack_rows and other.may_lack_rows:
        raise InputError(
            f"{dataset.name} and {other.name} both have blank lines, which may be missing values, so their rows may "
            "not pair up. Remove those lines, or write NA in them."
        )
    for name in filter(is_named_as_id, dataset.names):
        if len(matches(name, dataset.names)) == len(matches(name, other.names)) == 1:
            ours, theirs = (
                as_text(each.frame([Field(each.find(name), "id", KeyReader())])["id"]) for each in (dataset, other)
            )
            if not ours.equals(theirs) and ours.sort().equals(theirs.sort()):
                raise InputError(
                    f"{dataset.name} and {other.name} have the same values of {quoted(name)} in different orders. "
                    f"Match their rows with {option('id', name)}, in place of {option('by_order', True)}."
                )
    return pl.int_range(n_rows, eager=True)


def check_labels_agree(labels: pl.Series, others: pl.Series, position: Callable[[int], str]) -> None:
    """Refuses two files that give one row different labels."""
    as_numbers = pl.Categorical not in (labels.dtype, others.dtype)
    ours, theirs = (each.cast(pl.Float64) if as_numbers else as_text(each) for each in (labels, others))
    for row in ours.ne_missing(theirs).arg_true().head(1):
        raise InputError(
            f"The files disagree on a label, {quoted(labels[row])} or {quoted(others[row])}, at {position(row)}. "
            f"Correct them, or take the labels from one file with {option('labels_from')}."
        )


def _unmatched(ids: pl.DataFrame, dataset: Dataset, other_ids: pl.DataFrame, other: Dataset) -> str:
    lacking = ids.with_row_index("row").join(other_ids, on=ids.columns, how="anti").sort("row")
    if lacking.is_empty():
        return ""
    return (
        f"{other.name} lacks {len(lacking):,} of the ids in {dataset.name}: "
        f"{_listed(lacking.drop('row'))} (the first at {dataset.position(lacking['row'][0])}). "
    )


def _listed(ids: pl.DataFrame) -> str:
    return listed(ids.to_series().to_list() if ids.width == 1 else ids.rows())
