"""Counting rows that come in parts, on any `Engine`, and the tally that stays where the engine put it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self, TypeVar

import numpy as np
import polars as pl

from rocsolid import threads
from rocsolid.arrays import Floats
from rocsolid.counting.cells import Cells, joined, tallied
from rocsolid.counting.keys import Order
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import BLOCK_SIZE, Block, Pieces, Tally, offsets
from rocsolid.engines.job import Counted, Groups, Job
from rocsolid.engines.ranges import Contents, Plan, Range, Segmentation, unpacked
from rocsolid.engines.runs import Outline, Reading
from rocsolid.errors import InputError, option, verb
from rocsolid.inputs.census import Census
from rocsolid.inputs.sample import Naming

R = TypeVar("R")

# So few cells are brought to the driver, where every verb is quicker than a round trip.
_FEW_CELLS = 1 << 18
_CELLS_PER_RANGE = 1 << 22
# A table of every threshold, with the arrays that it is made from.
_BYTES_PER_GATHERED_ENTRY = 160
# A segment's row in the driver's tables, and the figures that are made from it.
_BYTES_PER_SEGMENT = 1000
# So much may be gathered whatever the budget.
_ALWAYS_GATHERED = _BYTES_PER_GATHERED_ENTRY << 20
_BY_PERIOD = "the start of each period in place of the time"


class Engine(ABC):
    """Where the runs and the ranges of one count are kept. Only runs that have cells are numbered.

    As a context, it frees what it keeps if the count fails or is interrupted.
    """

    place: str
    """Where the counts are, for a message."""
    budget: int
    """The bytes that this process may gather."""

    def n_ranges(self, n_cells: int, n_runs: int) -> int:
        """Enough ranges that each fits a worker's memory, and that as many workers are busy as had a run."""
        return max(math.ceil(n_cells / _CELLS_PER_RANGE), min(n_runs, math.ceil(n_cells / _FEW_CELLS)))

    @abstractmethod
    def gather(self) -> list[Cells]:
        """The cells of each run. It is called in place of `sort`."""

    @abstractmethod
    def sort(self, plan: Plan) -> list[Contents]:
        """Makes the ranges, and lets go of the runs."""

    @abstractmethod
    def apply(self, tasks: Mapping[int, Callable[[Range], R]]) -> list[R]:
        """What each task gives for the range of its number."""

    @abstractmethod
    def release(self) -> None:
        """Frees all that is kept. The same happens when the engine is collected."""

    def may_gather(self, n_rows: int, bytes_each: int = _BYTES_PER_GATHERED_ENTRY) -> bool:
        """Whether this process has room for a table of this length."""
        return n_rows * bytes_each <= max(_ALWAYS_GATHERED, self.budget)

    def check_keys(self, n_keys: int) -> None:
        """Refuses to gather the runs' lists of segments, if this process has no room for them."""
        if not self.may_gather(n_keys):
            raise _too_many_segments(f"{n_keys:,} so far, counted in each part of the data")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is not None:
            self.release()


def _too_many_segments(how_many: str) -> InputError:
    return InputError(
        f"There are too many segments or distinct times to hold in memory: {how_many}. Use a coarser column, such as "
        f"{_BY_PERIOD}, or raise {option('max_memory')}."
    )


class Reader(Engine):
    """An engine that makes its runs from rows."""

    @abstractmethod
    def read(self, reading: Reading) -> tuple[list[Outline], Census, Any]:
        """Makes the runs. Gives their outlines, the census of all rows, and the positive class as they spell it."""


@dataclass(frozen=True)
class _Task:
    """Some work on some blocks of a range."""

    work: Callable[[Block], Any]
    blocks: list[int]
    pieces_before: int
    checksum: int
    refusal: str | None
    """What to say if the work turns out to gather entries."""

    def __call__(self, own: Range) -> list[Any]:
        if own.contents.checksum != self.checksum:
            raise InputError(
                "Part of the counts was lost and made again, and the data now gives other rows. "
                "Write the data to files, and evaluate those."
            )
        return threads.spread(lambda index: self._result(unpacked(own.blocks[index], self.pieces_before)), self.blocks)

    def _result(self, block: Block) -> Any:
        result = self.work(block)
        is_telling = len(block.keys) >= BLOCK_SIZE // 16
        if self.refusal and is_telling and _bytes_in(result) >= 4 * len(block.keys) + 128 * len(block.starts):
            raise InputError(self.refusal)
        return result


def _bytes_in(result: Any) -> int:
    return sum(map(_bytes_in, result)) if isinstance(result, tuple | list) else getattr(result, "nbytes", 0)


class PartitionedTally(Tally):
    """A tally whose blocks an engine keeps, range by range."""

    def __init__(self, order: Order, engine: Engine, contents: Sequence[Contents], rows: Floats | None) -> None:
        """`rows` has a row for each group, and is left out where the weights are counts."""
        pieces = Pieces(*map(np.concatenate, zip(*(own.pieces for own in contents), strict=True)))
        if rows is not None:
            pieces = pieces._replace(rows=np.zeros(pieces.weights.shape))
            pieces.rows[np.searchsorted(pieces.group, np.arange(len(rows)))] = rows
        self._engine, self._checksums = engine, [own.checksum for own in contents]
        self._first_pieces = offsets(np.array([len(own.pieces.group) for own in contents]))
        self._first_blocks = offsets(np.array([len(own.block_starts) - 1 for own in contents]))
        starts = [own.block_starts[:-1] + first for own, first in zip(contents, self._first_pieces, strict=False)]
        super().__init__(order, pieces, np.concatenate([*starts, self._first_pieces[-1:]]))

    def map(self, work: Callable[[Block], R], blocks: Sequence[int] | None = None) -> list[R]:
        """`work` of each block, or of those listed, done where the block is."""
        listed = np.arange(self._first_blocks[-1]) if blocks is None else np.array(blocks, np.int64)
        wanted, back = np.unique(listed, return_inverse=True)
        edges, refusal = np.searchsorted(wanted, self._first_blocks), self._refusal(wanted.tolist())
        tasks: dict[int, Callable[[Range], list[Any]]] = {
            index: _Task(
                work,
                (wanted[edges[index] : edges[index + 1]] - self._first_blocks[index]).tolist(),
                int(self._first_pieces[index]),
                self._checksums[index],
                refusal,
            )
            for index in np.flatnonzero(np.diff(edges)).tolist()
        }
        results = [result for of_range in self._engine.apply(tasks) for result in of_range]
        return [results[index] for index in back]

    def _refusal(self, blocks: list[int]) -> str | None:
        n_entries = int(np.diff(self.entry_starts[self.block_starts])[blocks].sum())
        if self._engine.may_gather(n_entries):
            return None
        fix = f"Use the default intervals, {verb('at')} or a plot, which need no such table"
        if len(self.totals) > 1:
            fix = f"Use the default intervals and, for {verb('monitor')}, pass {_BY_PERIOD}"
        return (
            f"This would bring all {n_entries:,} distinct scores into memory, which takes about "
            f"{n_entries * _BYTES_PER_GATHERED_ENTRY / 1e9:.2g} GB, and {self._engine.budget / 1e9:.2g} GB is allowed. "
            f"{fix}, or raise {option('max_memory')}."
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"This evaluation cannot be pickled, since its counts are {self._engine.place}. Pickle its summary() or "
            "its estimates, or write the counts to a file with rocsolid.accumulator.save_counts."
        )


def ranked(engine: Engine, outlines: Sequence[Outline], census: Census, direction: Any) -> Groups:
    """The ranking of an engine's runs, which have no fault, and its segments if they have any."""
    outlines, order = [outline for outline in outlines if outline.size], Order(census.dtype, direction)
    segments = None if outlines[0].keys is None else Segmentation.of(outlines)
    if segments is not None and not engine.may_gather(len(segments.keys), _BYTES_PER_SEGMENT):
        raise _too_many_segments(f"{len(segments.keys):,}")
    rows = np.array([[census.n_negative, census.n_positive]], np.float64) if segments is None else segments.rows
    n_cells = sum(outline.size for outline in outlines)
    plan = Plan.of(outlines, order, segments, engine.n_ranges(n_cells, len(outlines)))
    if n_cells <= _FEW_CELLS:
        parts = [cutter.part(cells, 0, cells.size) for cutter, cells in zip(plan.cutters, engine.gather(), strict=True)]
        engine.release()
        tally, _ = tallied(joined(parts, order.dtype), direction, rows)
    else:
        tally = PartitionedTally(order, engine, engine.sort(plan), rows if census.is_weighted else None)
    if segments is None:
        census.check_weights(tally.totals[0])
    ranking = Ranking(tally, is_weighted=census.is_weighted, weight_unit=plan.unit)
    return Groups(ranking, pl.DataFrame() if segments is None else segments.keys)


@dataclass(frozen=True)
class Counter:
    """Counts the rows of a job, on a new engine each time."""

    start: Callable[[], Reader]
    reading: Reading
    n_read: int | None = None
    """How many rows there were the first time."""

    def count(self, engine: Reader | None = None) -> Counted:
        """The job, counted."""
        (ranking, _), census, naming = self._counted(engine or self.start(), self.reading)
        return Counted(ranking, naming, census.n_dropped, regroup=replace(self, n_read=census.n_read))

    def __call__(self, by: Sequence[str]) -> Groups:
        """The job, counted again within segments."""
        return self._counted(self.start(), self.reading._replace(by=tuple(by)))[0]

    def _counted(self, engine: Reader, reading: Reading) -> tuple[Groups, Census, Naming]:
        with engine:
            outlines, census, positive = engine.read(reading)
            classes = census.classes(reading.titles, positive)
            if self.n_read not in (None, census.n_read):
                raise InputError(
                    f"The data had {self.n_read:,} rows when it was evaluated, and now has {census.n_read:,}. "
                    "Evaluate it again."
                )
            naming = Naming(classes, str(reading.labels), str(reading.scores), census.narrow_type)
            return ranked(engine, outlines, census, reading.direction), census, naming

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled evaluation holds the counts, and leaves the data behind."""
        return type(None), ()


def refuse_cluster(job: Job, why: str) -> None:
    """Refuses clusters, whose intervals need each row's place in the tally."""
    if job.cluster is not None:
        raise InputError(
            f"{option('cluster')} needs all the rows in memory, and {why}. Evaluate a sample of whole clusters in "
            "memory, or leave it out and take the intervals to be too narrow."
        )
