"""In the first step of every engine, each part of the rows is checked and sorted where it lies, into a *run*."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.cells import Cells, compacted
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.regroup import LEFT_OUT
from rocsolid.engines.checksums import checksum, require_unchanged
from rocsolid.engines.job import Job
from rocsolid.errors import InputError, option, quoted
from rocsolid.inputs.batch_stats import BatchStats, Titles
from rocsolid.inputs.batches import Batch, check_options, read_batch
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.frames import column_of, require_column
from rocsolid.inputs.ignored import ignored_cells, labels_to_ignore
from rocsolid.inputs.labels import Classes
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction, Sample
from rocsolid.inputs.segments import Segments, read_segments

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

    @property
    def n_keys(self) -> int:
        """The number of the run's segments."""
        return 0 if self.keys is None else len(self.keys)


@dataclass(frozen=True)
class Run:
    """The cells of one part in the order of a tally. A part with no rows or with a fault has only a summary."""

    summary: RunSummary
    cells: Cells | None = None

    @classmethod
    def of(cls, cells: Cells, stats: BatchStats, seed: int) -> "Run":
        """Returns the run of some sorted cells. `seed` places the cells that are drawn for its summary."""
        if not cells.size:
            return cls(RunSummary(stats))
        n_draws = min(_DRAWS, cells.size)
        # Runs are alike, so without an offset of its own each would draw at the same few quantiles.
        drawn = (np.arange(n_draws) + np.random.default_rng(seed).random()) * (cells.size / n_draws)
        draws = cells.sliced(np.minimum(drawn.astype(np.int64), cells.size - 1))
        return cls(RunSummary(stats, cells.size, draws), cells)

    def noting(self, **fields: Any) -> "Run":
        """Returns this run with some fields of its summary set."""
        return replace(self, summary=self.summary._replace(**fields))

    def cells_with(self, expected: int) -> Cells:
        """Returns the cells, if the run still has this checksum. A worker may have made it again since."""
        require_unchanged(self.summary.checksum == expected)
        assert self.cells is not None
        return self.cells

    def __sizeof__(self) -> int:
        return 0 if self.cells is None else self.cells.nbytes


class Regrouping(NamedTuple):
    """The segments to keep, and the new group of each."""

    keys: pl.DataFrame
    groups: Ints

    def then(self, new_groups: Ints) -> "Regrouping":
        """Returns the regrouping that also gives each of these groups a new number, or `LEFT_OUT`."""
        kept = np.flatnonzero(new_groups[self.groups] != LEFT_OUT)
        return Regrouping(self.keys[kept], new_groups[self.groups[kept]])

    def numbers_for(self, keys: pl.DataFrame) -> Ints:
        """Returns the new group of each of these segments, or `LEFT_OUT`."""
        _, numbers = sorted_keys(stacked([self.keys, keys], keys.columns))
        by_number = np.full(len(numbers), LEFT_OUT)
        by_number[numbers[: len(self.keys)]] = self.groups
        return by_number[numbers[len(self.keys) :]]


@dataclass(frozen=True)
class Reading:
    """The columns and options of a job, which are all that a worker needs to make a run."""

    labels: Any
    scores: Any
    weight: Any
    count: Any
    positive: Any
    direction: Direction
    missing: Missing
    ignore: tuple[Any, ...] = ()
    by: tuple[str, ...] = ()
    regrouping: Regrouping | None = None
    presence_as: Classes | None = None
    """If given, a row counts as the positive class if it has a label, and as the negative class if it has none."""

    @classmethod
    def of(cls, job: Job) -> "Reading":
        """Returns the reading of a job, whose inputs must all be names of columns."""
        for role in ("labels", "scores", "weight", "count", "cluster"):
            given = getattr(job, role)
            names = given if role == "cluster" and isinstance(given, list | tuple) else [given]
            if not all(isinstance(name, str | int) for name in names) and (
                given is not None or role in ("labels", "scores")
            ):
                raise InputError(
                    f"The rows of data= are not in memory, so {option(role)} must name one of its columns, and not be "
                    f"a {type(given).__name__}. Add it to the frame as a column, and pass the name."
                )
        positive = check_options(job.positive, job.direction, job.missing)
        ignore = labels_to_ignore(job.ignore)
        return cls(job.labels, job.scores, job.weight, job.count, positive, job.direction, job.missing, ignore)

    @property
    def titles(self) -> Titles:
        """The names that messages give the labels and the scores."""
        return Titles(*(f"column {quoted(str(name))}" for name in (self.labels, self.scores)))

    @property
    def _inputs(self) -> tuple[Any, ...]:
        return self.labels, self.scores, self.weight, self.count

    def columns(self, among: Iterable[Any], *more: Any) -> list[Any]:
        """Returns the names of the columns to read, each once, or refuses one that is not `among` the table's."""
        names = [name for name in dict.fromkeys([*self._inputs, *self.by, *more]) if name is not None]
        known = list(among)
        for name in names:
            require_column(name, known)
        return names

    def run(self, table: Any, seed: int, *, check_only: bool = False) -> Run:
        """Checks a pandas or Polars table and, unless `check_only`, sorts it into a run."""
        by = self._segment_columns(table)
        stats, sample = self._batch(table, [to_column(values, "values", name) for name, values in by.items()])
        if check_only:
            return Run(RunSummary(stats))
        is_other = self.presence_as is not None or (by and stats.n_dropped)
        evaluated = replace(self, presence_as=None)._batch(table, []).sample if is_other else sample
        of_evaluated = 0 if evaluated is None else checksum(evaluated)
        if sample is None:
            run = Run(RunSummary(stats))
        elif by:
            run = self._run_of_segments(sample, read_segments(by, sample.rows), stats, seed)
        else:
            run = Run.of(compacted(Cells.of(sample), self.direction), stats, seed).noting(checksum=of_evaluated)
        return run.noting(evaluated_checksum=of_evaluated)

    def _run_of_segments(self, sample: Sample, segments: Segments, stats: BatchStats, seed: int) -> Run:
        keys, numbers = sorted_keys(segments.keys)
        groups = numbers.take(segments.groups)
        with_segments = checksum(sample, groups, _comparable(keys))
        if self.regrouping is not None:
            new_groups = self.regrouping.numbers_for(keys).take(groups)
            if not (kept := new_groups != LEFT_OUT).any():
                return Run(RunSummary(stats))
            groups, numbers = numbered(new_groups[kept])
            sample, keys = sample.where(kept), pl.DataFrame({"group": numbers})
        rows = sum_by_index(2 * groups + sample.is_positive, sample.rows.count, len(keys))
        run = Run.of(compacted(Cells.of(sample, groups), self.direction), stats, seed)
        return run.noting(keys=keys, rows=rows, checksum=with_segments)

    def _segment_columns(self, table: Any) -> dict[str, Any]:
        return {name: table[name] for name in self.by}

    def _batch(self, table: Any, segments: list[Column]) -> Batch:
        labels, scores = (column_of(name, "values", table) for name in self._inputs[:2])
        weight, count = (None if name is None else column_of(name, "values", table) for name in self._inputs[2:])
        if (classes := self.presence_as) is not None:
            gaps, both = labels.missing(), to_column([*classes, *self.ignore[:1]], labels.title)
            lacks = np.zeros(len(labels.values), np.uint8) if gaps is None else gaps.astype(np.uint8)
            if (ignored := ignored_cells(labels, self.ignore)) is not None:
                lacks[ignored] = len(classes)
            labels = replace(both, values=both.values[lacks], gaps=None)
        return read_batch(labels, scores, weight, count, self.positive, self.missing, segments, self.ignore)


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
    ranks = _comparable(keys).select(pl.struct(pl.all()).rank("dense")).to_series()
    numbers = ranks.to_numpy().astype(np.int64) - 1
    a_row_of = np.empty(numbers.max() + 1, np.int64)
    a_row_of[numbers] = np.arange(len(numbers))
    return keys[a_row_of], numbers


def _comparable(keys: pl.DataFrame) -> pl.DataFrame:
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
