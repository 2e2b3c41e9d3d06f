"""The second step of every engine: the runs are cut at the same scores, and each *range* is merged into blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.cells import Cells, held, joined, narrowed
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, Pieces
from rocsolid.engines.runs import Outline, mixed_types, sorted_keys, stacked


class Segmentation(NamedTuple):
    """The segments of all the runs."""

    keys: pl.DataFrame
    rows: Floats
    """For each group and class, the number of rows."""
    numbers: list[Ints]
    """For each run, the group that each of its own groups is."""

    @classmethod
    def of(cls, outlines: Sequence[Outline]) -> "Segmentation":
        """Of runs that have segments."""
        tables = [outline.keys for outline in outlines if outline.keys is not None]
        keys, numbers = sorted_keys(stacked(tables, tables[0].columns))
        of_runs = np.split(numbers, np.cumsum([len(table) for table in tables[:-1]], dtype=np.int64))
        rows = np.zeros((len(keys), 2))
        for own, outline in zip(of_runs, outlines, strict=True):
            if (np.diff(own) <= 0).any():
                raise mixed_types(keys.columns)
            rows[own] += np.asarray(outline.rows)
        return cls(keys, rows, of_runs)


class Cutter(NamedTuple):
    """Cuts one run. A range starts at a group and a key, so no tie is ever split."""

    order: Order
    first_groups: Ints
    first_keys: Ints
    """Of each range but the first."""
    numbers: Ints | None = None

    def places(self, cells: Cells, chosen: Array | slice) -> tuple[Ints, Ints]:
        """The group and the key of some of the run's cells, among those of all the runs."""
        keys = self.order.keys(cells.scores[chosen].astype(self.order.dtype))
        if cells.groups is None or self.numbers is None:
            return np.zeros_like(keys), keys
        return self.numbers[cells.groups[chosen]], keys

    def edges(self, cells: Cells) -> Ints:
        """The run's first cell in each range, then its size. A bisection reads next to none of a run on disk."""
        before = np.zeros(len(self.first_keys), np.int64)
        for power in reversed(range(cells.size.bit_length())):
            tried = np.minimum(before + (1 << power), cells.size)
            groups, keys = self.places(cells, tried - 1)
            is_before = np.where(groups == self.first_groups, keys < self.first_keys, groups < self.first_groups)
            before[is_before] = tried[is_before]
        return np.concatenate([[0], before, [cells.size]])

    def part(self, cells: Cells, start: int, stop: int) -> Cells:
        """A copy of some of the run's cells, in the groups of all the runs."""
        part = cells.sliced(slice(start, stop)).copied()
        if part.groups is None or self.numbers is None:
            return part
        return part._replace(groups=narrowed(self.numbers[part.groups]))

    def cut(self, cells: Cells) -> list[Cells]:
        """The run's part of each range."""
        return [self.part(cells, *ends) for ends in pairwise(self.edges(cells).tolist())]


class Plan(NamedTuple):
    """How the runs become one tally. Only runs that have cells are counted, and every range has some."""

    order: Order
    unit: float
    cutters: list[Cutter]

    @classmethod
    def of(cls, outlines: Sequence[Outline], order: Order, segments: Segmentation | None, n_ranges: int) -> "Plan":
        """A plan for at most this many ranges, of about equal size."""
        draws, none = [outline.draws for outline in outlines if outline.draws is not None], np.empty(0, np.int64)
        uncut = [Cutter(order, none, none, segments and segments.numbers[index]) for index in range(len(draws))]
        places = [cutter.places(cells, slice(None)) for cutter, cells in zip(uncut, draws, strict=True)]
        groups, keys = map(np.concatenate, zip(*places, strict=True))
        ranked, n_draws = np.lexsort([keys, groups]), [cells.size for cells in draws]
        stands_for = np.repeat(np.divide([outline.size for outline in outlines], n_draws), n_draws)
        reached = np.cumsum(stands_for[ranked])
        chosen = ranked[np.searchsorted(reached, np.arange(n_ranges) * (reached[-1] / n_ranges))]
        firsts = np.unique(np.column_stack([groups[chosen], keys[chosen]]), axis=0)[1:].T
        cutters = [cutter._replace(first_groups=firsts[0], first_keys=firsts[1]) for cutter in uncut]
        return cls(order, max(cells.unit for cells in draws), cutters)

    @property
    def n_ranges(self) -> int:
        """How many ranges there are."""
        return len(self.cutters[0].first_keys) + 1


class Contents(NamedTuple):
    """What the driver knows of a range."""

    pieces: Pieces
    block_starts: Ints
    n_cells: int
    """The cells of the runs that were merged into it."""


@dataclass(frozen=True)
class Range:
    """A stretch of a tally. Counts are kept in as few bytes as they need, and `squares` only beside weights."""

    contents: Contents
    blocks: Sequence[Block]

    @classmethod
    def of(cls, parts: list[Cells], order: Order, unit: float) -> "Range":
        """Merges the runs' parts of a range, emptying the list. The blocks are the same in any process."""
        cells = joined([part for part in parts if part.size], order.dtype, unit)
        parts.clear()
        tally, numbers = held(cells, order.direction)
        blocks = tally.map(Block._make if cells.squares is not None else _packed)
        group, entries, first_key, *totals = tally.pieces
        pieces = Pieces(numbers[group], entries, first_key, *(total.astype(np.float64) for total in totals))
        return cls(Contents(pieces, tally.block_starts, cells.size), blocks)

    def __sizeof__(self) -> int:
        return sum(block.keys.nbytes + block.weights.nbytes + block.squares.nbytes for block in self.blocks)


def _packed(block: Block) -> Block:
    weights = block.weights if block.weights.itemsize == 1 else narrowed(block.weights)
    return block._replace(weights=weights, squares=np.empty(0))


def unpacked(block: Block, pieces_before: int) -> Block:
    """A range's block as measures take it, given how many pieces the earlier ranges have."""
    weights = block.weights.astype(np.float64, copy=False)
    squares = block.squares if len(block.squares) else weights
    return Block(block.keys, weights, squares, block.starts, pieces_before + block.first_piece)
