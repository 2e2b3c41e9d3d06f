"""A `PartitionedTally` stays where an engine put it, and sends work to its blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn, TypeVar

import numpy as np
import polars as pl

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.cells import joined, tallied
from rocsolid.counting.keys import Order
from rocsolid.counting.regroup import LEFT_OUT
from rocsolid.counting.tally import Block, Pieces, Tally, offsets
from rocsolid.engines.checksums import require_unchanged
from rocsolid.engines.engine import BYTES_PER_GATHERED_ENTRY, Engine, too_many_segments
from rocsolid.engines.job import Groups
from rocsolid.engines.metadata import CountsMetadata
from rocsolid.engines.ranges import KeyRange, Plan, RangeSummary, Segmentation, unpacked
from rocsolid.engines.runs import RunSummary
from rocsolid.errors import InputError, method_name, option
from rocsolid.runtime import threads

R = TypeVar("R")

# Work gathers entries if its result for a block is larger than a summary of it may be.
_SUMMARY_BYTES, _BYTES_PER_PIECE, _BYTES_PER_ENTRY = 1 << 15, 128, 4
_BYTES_PER_KNOT = 64
# Only one of several tables of knots is being joined at a time. Each worker gets them all.
_BYTES_PER_SHARED_KNOT, _MOST_KNOTS = 32, 1 << 24


@dataclass(frozen=True)
class _Task:
    """The work to do on some blocks of one range."""

    work: Callable[[Block], Any]
    blocks: list[int]
    pieces_before: int
    n_cells: int
    refusal: str | None
    """This message is raised if the work turns out to gather entries. It is None where they would fit."""

    def __call__(self, own: KeyRange) -> list[Any]:
        require_unchanged(own.summary.n_cells == self.n_cells)
        return threads.parallel_map(
            lambda index: self._result(unpacked(own.blocks[index], self.pieces_before)), self.blocks
        )

    def _result(self, block: Block) -> Any:
        result = self.work(block)
        most = _SUMMARY_BYTES + _BYTES_PER_PIECE * len(block.starts) + _BYTES_PER_ENTRY * len(block.keys)
        if self.refusal and _bytes_in(result) > most:
            raise InputError(self.refusal)
        return result


def _bytes_in(result: Any) -> int:
    return sum(map(_bytes_in, result)) if isinstance(result, tuple | list) else getattr(result, "nbytes", 0)


class PartitionedTally(Tally):
    """A tally whose blocks an engine keeps, range by range."""

    def __init__(
        self,
        order: Order,
        engine: Engine,
        ranges: Sequence[RangeSummary],
        rows: Floats | None,
        recount: Callable[[Ints], Tally] | None = None,
    ) -> None:
        """`recount` reads the rows again, and counts them with a new number for each group."""
        self._recount = recount
        pieces = Pieces(*map(np.concatenate, zip(*(own.pieces for own in ranges), strict=True)))
        self._engine, self._n_cells = engine, [own.n_cells for own in ranges]
        self._first_pieces = offsets(np.array([len(own.pieces.group) for own in ranges]))
        self._first_blocks = offsets(np.array([len(own.block_starts) - 1 for own in ranges]))
        starts = [own.block_starts[:-1] + first for own, first in zip(ranges, self._first_pieces, strict=False)]
        super().__init__(order, pieces, np.concatenate([*starts, self._first_pieces[-1:]]), rows)

    def map(self, work: Callable[[Block], R], blocks: Sequence[int] | None = None) -> list[R]:
        """Returns `work` of each block, or of those listed, which is done where the block is."""
        listed = np.arange(self._first_blocks[-1]) if blocks is None else np.array(blocks, np.int64)
        wanted, back = np.unique(listed, return_inverse=True)
        edges, refusal = np.searchsorted(wanted, self._first_blocks), self._refusal(wanted.tolist())
        tasks: dict[int, Callable[[KeyRange], list[Any]]] = {
            index: _Task(
                work,
                (wanted[edges[index] : edges[index + 1]] - self._first_blocks[index]).tolist(),
                int(self._first_pieces[index]),
                self._n_cells[index],
                refusal,
            )
            for index in np.flatnonzero(np.diff(edges)).tolist()
        }
        results = [result for of_range in self._engine.apply(tasks) for result in of_range]
        return [results[index] for index in back]

    def recounted(self, new_groups: Ints) -> Tally | None:
        """Counts the rows again in new groups, if there is no room to gather the blocks of the groups that are kept."""
        blocks = self.blocks_of(np.flatnonzero(self.for_each_piece(new_groups != LEFT_OUT)))
        return self._recount(new_groups) if self._recount is not None and self._refusal(blocks) else None

    def require_room(self, n_entries: int) -> None:
        """Refuses to bring so many entries into this process, if they would not fit."""
        if not self._engine.may_gather(n_entries, _BYTES_PER_KNOT):
            raise too_many_segments(f"{self.n_groups:,}, with {self.entry_starts[-1]:,} distinct scores")

    def room_for_knots(self) -> int:
        """Returns how many entries this process may hold as knots, of this tally and any others together."""
        return min(self._engine.budget // _BYTES_PER_SHARED_KNOT, _MOST_KNOTS)

    def _refusal(self, blocks: list[int]) -> str | None:
        n_entries = int(np.diff(self.entry_starts[self.block_starts])[blocks].sum())
        if self._engine.may_gather(n_entries):
            return None
        return (
            f"This would bring all {n_entries:,} distinct scores into memory, which takes about "
            f"{n_entries * BYTES_PER_GATHERED_ENTRY / 1e9:.2g} GB, and {self._engine.budget / 1e9:.2g} GB is allowed. "
            f"Use the default intervals, {method_name('at')} or a plot, which need no such table, or raise "
            f"{option('max_memory')}."
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"This evaluation cannot be pickled, since its counts are {self._engine.place}. Pickle its summary() or "
            "its estimates, or write the counts to a file with rocsolid.accumulator.save_counts."
        )


def ranked(
    engine: Engine,
    summaries: Sequence[RunSummary],
    metadata: CountsMetadata,
    recount: Callable[[pl.DataFrame, Ints], Tally] | None = None,
) -> Groups:
    """Returns the ranking of an engine's runs, which have no fault, and its segments if they have any.

    `recount` takes those segments and a new group for each, and counts the rows again.
    """
    summaries, order = [summary for summary in summaries if summary.size], metadata.order
    segments = None if summaries[0].keys is None else Segmentation.of(summaries)
    keys, rows = (pl.DataFrame(), metadata.rows) if segments is None else (segments.keys, segments.rows)
    engine.check_segments(len(rows))
    n_cells = sum(summary.size for summary in summaries)
    plan = Plan.of(summaries, order, segments, engine.n_ranges(n_cells, len(summaries)))
    if engine.has_few(n_cells):
        parts = [cutter.part(cells, 0, cells.size) for cutter, cells in zip(plan.cutters, engine.gather(), strict=True)]
        engine.release()
        tally, _ = tallied(joined(parts, order.dtype), order.direction, rows)
    else:
        ranges = engine.sort(plan)
        require_unchanged(sum(own.n_cells for own in ranges) == n_cells)
        of_classes = rows if metadata.stats.is_weighted else None
        tally = PartitionedTally(order, engine, ranges, of_classes, recount and partial(recount, keys))
    return Groups(metadata.ranking(tally, plan.unit), keys)
