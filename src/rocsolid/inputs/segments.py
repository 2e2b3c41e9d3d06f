"""Reads the columns that are given after the evaluation, to divide its rows into segments."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.arrays import Flags, Ints
from rocsolid.errors import InputError
from rocsolid.inputs.columns import Column
from rocsolid.inputs.key_columns import key_column, key_series
from rocsolid.inputs.keys import combined, listed_columns, require_distinct
from rocsolid.inputs.rows import Rows, aligned_index, flattened, missing_rows
from rocsolid.inputs.sample import Sample
from rocsolid.runtime.caching import cached_property

if TYPE_CHECKING:
    import polars as pl

_MOST_COMPARED = 10_000
_PUNCTUATION = re.compile(r"[\s.,_'\"\u2019](?!\d)|[-/](?=[^\W\d])|(?<=[^\W\d])[-/\s_](?=\d)")


@dataclass(frozen=True)
class Segments:
    """This holds the group of each row that is still in use, and what each group is called."""

    groups: Ints
    """Numbered from 0, leaving no number out. The numbers do not follow the order of the keys."""
    of_groups: Sequence[Column]
    """Each column that was given, with a value for each group."""
    chosen: Flags | None = None
    """Of the rows that were in use, those that have a key. None for all."""
    n_dropped: int = 0
    """The rows dropped for having no key, with `count` expanded."""

    def __getstate__(self) -> dict[str, Any]:
        # The levels of a categorical column may be those of other columns too.
        return vars(self) | {"of_groups": (), "keys": self.keys}

    def of(self, sample: Sample) -> Sample:
        """Keeps the rows of a sample that `groups` goes with."""
        return sample if self.chosen is None else sample.where(self.chosen)

    @cached_property
    def keys(self) -> "pl.DataFrame":
        """Gives a table with a row for each group, and a column for each one that was given."""
        import polars as pl

        return pl.DataFrame({column.name or "segment": key_series(column) for column in self.of_groups})


def read_segments(given: Any, rows: Rows, data: Any = None) -> Segments:
    """Reads the segments of some rows from values, names in `data`, a list of either, a dict or a table."""
    in_use, chosen, n_dropped = rows_with_values(key_columns(given, rows, data), rows)
    return Segments(*combined(in_use), chosen, n_dropped)


def key_columns(given: Any, rows: Rows, data: Any) -> list[Column]:
    """Reads each of the columns that `given` stands for, with a value for every input row."""
    return [key_column(values, name) for name, values in listed_columns(given, "segment", rows.shape, data)]


def column_names_in(given: Any, method: str) -> list[str]:
    """Lists the columns to count again by, where the rows are not in memory and so can only be named."""
    names = [given] if isinstance(given, str) else given
    if not (isinstance(names, list | tuple) and names and all(isinstance(name, str) for name in names)):
        raise InputError(f"The rows of this evaluation are not in memory. Pass {method} the name of a column of data=.")
    require_distinct(names)
    return list(names)


def look_alikes(keys: "pl.DataFrame") -> list[list[str]]:
    """Groups the texts of a key that differ only in letter case, spaces or punctuation, as `U.S.` and `us` do.

    Marks within numbers and signs at the end, as in `1.5` and `A-`, tell texts apart. A column of ids is not searched.
    """
    spellings = defaultdict(list)
    for at, column in enumerate(keys if len(keys) <= _MOST_COMPARED else ()):
        for text in dict.fromkeys(column.to_list()):
            if isinstance(text, str):
                spellings[at, _PUNCTUATION.sub("", text.casefold())].append(text)
    return [sorted(texts) for texts in spellings.values() if len(texts) > 1]


def rows_with_values(columns: Sequence[Column], rows: Rows) -> tuple[list[Column], Flags | None, int]:
    """Checks later columns and keeps their rows in use. It also gives the `chosen` and `n_dropped` of `Segments`."""
    columns = [flattened(column, rows.shape, "the labels") for column in columns]
    aligned_index([Column("the rows evaluated", np.empty(0), index=rows.index), *columns])
    gaps = [found for column in columns if (found := missing_rows(column, rows.missing)) is not None]
    kept, chosen, n_dropped = rows.kept, None, 0
    if gaps:
        present = ~np.logical_or.reduce(gaps)
        kept, chosen = (present, present) if kept is None else (kept & present, present[kept])
        n_dropped = int(np.count_nonzero(~chosen) if rows.count is None else rows.count[~chosen].sum())
        if not chosen.any():
            titles = " or ".join(column.title for column in columns)
            raise InputError(f"Every row has a missing value in {titles}. Fill them in, or pass another column.")
    return [column.where(kept) for column in columns], chosen if n_dropped else None, n_dropped
