"""In the first step of every engine, each part of the rows is checked and sorted where it lies, into a *run*."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.cells import Cells, compacted
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.shards import Shard, bucket_order
from rocsolid.engines.checksums import require_unchanged
from rocsolid.engines.ids import buckets_of
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.batch_stats import BatchStats
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.sample import Sample

_DRAWS = 256


class RunSummary(NamedTuple):
    """The facts about a run that the driver keeps."""

    stats: BatchStats
    size: int = 0
    draws: Cells | None = None
    """Holds some evenly spaced cells, from which the ranges are planned."""
    keys: pl.DataFrame | None = None
    """Holds the segment of each of the run's groups, in the order of `sorted_keys`, or else the time bounds."""
    rows: Floats | None = None
    """Holds the number of rows of each group and class."""
    checksum: int = 0
    """Covers the rows of the run with their segments. A run that is made again must have the same checksum."""
    evaluated_checksum: int = 0
    """Covers the rows that the evaluation itself uses, including those that have no segment."""
    buckets: Array | None = None
    """This and the next three are for a run of rows. It holds the buckets of some evenly spaced rows' ids."""
    unit: float = 1.0
    of_others: tuple[BatchStats, ...] = ()
    """Holds the statistics with the scores of each later model in place of the first's."""
    id_kinds: tuple[str, ...] = ()

    @property
    def n_keys(self) -> int:
        """The number of the run's segments."""
        return 0 if self.keys is None else len(self.keys)


@dataclass(frozen=True)
class Run:
    """The cells of one part in the order of a tally or, where rows are kept, its rows in the order of their buckets.

    A part with no rows or with a fault has only a summary.
    """

    summary: RunSummary
    cells: Any = None

    @classmethod
    def of(cls, cells: Cells, stats: BatchStats, seed: int) -> "Run":
        """Returns the run of some sorted cells. `seed` places the cells that are drawn for its summary."""
        if not cells.size:
            return cls(RunSummary(stats))
        return cls(RunSummary(stats, cells.size, cells.sliced(_drawn(cells.size, seed))), cells)

    @classmethod
    def of_sample(cls, sample: Sample, groups: Ints | None, seed: int) -> "Run":
        """Returns the run of some rows that were checked before, whose groups are numbered over all the runs."""
        local, numbers = (None, np.zeros(1)) if groups is None else numbered(groups)
        rows = sum_by_index(sample.is_positive + (0 if local is None else 2 * local), sample.rows.count, len(numbers))
        n_negative, n_positive = map(int, rows.sum(axis=0))
        types, is_weighted = (sample.scores.dtype.name,), sample.rows.weight is not None
        stats = BatchStats(n_negative=n_negative, n_positive=n_positive, score_types=types, is_weighted=is_weighted)
        run = cls.of(compacted(Cells.of(sample, local), sample.direction), stats, seed)
        return run if groups is None else run.noting(keys=pl.DataFrame({"group": numbers}), rows=rows)

    @classmethod
    def of_rows(cls, rows: Shard, ids: Array | None, stats: BatchStats, seed: int) -> "Run":
        """Returns the run of some rows, in the order of the buckets of these ids if they are to be dealt by any."""
        if ids is None:
            return cls(RunSummary(stats, rows.size, unit=rows.unit), rows.each(np.array))
        order = bucket_order(buckets := buckets_of(ids))
        drawn = buckets[order[_drawn(rows.size, seed)]]
        return cls(
            RunSummary(stats, rows.size, buckets=drawn, unit=rows.unit),
            rows.each(lambda own: own.take(order, mode="clip")),
        )

    def noting(self, **fields: Any) -> "Run":
        """Returns this run with some fields of its summary set."""
        return replace(self, summary=self.summary._replace(**fields))

    def cells_with(self, expected: int) -> Any:
        """Returns the cells, if the run still has this checksum. A worker may have made it again since."""
        require_unchanged(self.summary.checksum == expected)
        return self.cells

    def __sizeof__(self) -> int:
        return 0 if self.cells is None else int(self.cells.nbytes)


def _drawn(size: int, seed: int) -> Ints:
    """Returns some evenly spaced positions. Runs are alike, so each has an offset of its own."""
    n_draws = min(_DRAWS, size)
    drawn = (np.arange(n_draws) + np.random.default_rng(seed).random()) * (size / n_draws)
    return np.minimum(drawn.astype(np.int64), size - 1)


def stacked(tables: Sequence[pl.DataFrame], names: Iterable[str]) -> pl.DataFrame:
    """Concatenates tables from several parts of the data. `names` are the caller's columns, for a message."""
    if any(table.schema != tables[0].schema for table in tables):
        tables = [table.cast({pl.selectors.enum(): pl.String}) for table in tables]
    try:
        return pl.concat(tables, how="vertical_relaxed")
    except pl.exceptions.PolarsError:
        raise mixed_types(names) from None


def mixed_types(names: Iterable[str]) -> InputError:
    """Returns the error for columns whose parts cannot be brought to one type."""
    return InputError(
        f"The type of {' or '.join(map(quoted, names))} differs between parts of the data. Cast it to one type."
    )


def sorted_keys(keys: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """Returns the distinct rows of a table, in an order that all processes agree on, and each row's number in it."""
    ranks = comparable(keys).select(pl.struct(pl.all()).rank("dense")).to_series()
    numbers = ranks.to_numpy().astype(np.int64) - 1
    a_row_of = np.empty(numbers.max() + 1, np.int64)
    a_row_of[numbers] = np.arange(len(numbers))
    return keys[a_row_of], numbers


def comparable(keys: pl.DataFrame) -> pl.DataFrame:
    """Returns the keys with categories as text, since each process numbers categories in its own way."""
    renamed = keys.select(pl.nth(index).alias(str(index)) for index in range(keys.width))
    return renamed.cast({pl.selectors.categorical() | pl.selectors.enum(): pl.String})


def rebatched(tables: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """Yields the same rows in tables of `size` rows, or fewer where a column changes its type."""
    waiting: list[pl.DataFrame] = []
    room = size

    def released() -> pl.DataFrame:
        nonlocal waiting, room
        parts, waiting, room = waiting, [], size
        return pl.concat(parts)

    for table in tables:
        if waiting and table.schema != waiting[0].schema:
            yield released()
        while len(table):
            waiting.append(table.head(room))
            table, room = table.slice(room), room - len(waiting[-1])
            if not room:
                yield released()
    if waiting:
        yield released()
