"""In the second step of every engine, the runs are cut at the same scores, and each *range* is merged into blocks."""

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
from rocsolid.engines.runs import RunSummary, mixed_types, sorted_keys, stacked


class Segmentation(NamedTuple):
    """The segments of all the runs."""

    keys: pl.DataFrame
    rows: Floats
    """Holds the number of rows of each group and class."""
    numbers: list[Ints]
    """Maps, for each run, the numbers of its own groups to those of all the runs."""

    @classmethod
    def of(cls, summaries: Sequence[RunSummary]) -> "Segmentation":
        """Joins the segments of runs that have them."""
        tables = [summary.keys for summary in summaries if summary.keys is not None]
        keys, numbers = sorted_keys(stacked(tables, tables[0].columns))
        of_runs = np.split(numbers, np.cumsum([len(table) for table in tables[:-1]], dtype=np.int64))
        rows = np.zeros((len(keys), 2))
        for own, summary in zip(of_runs, summaries, strict=True):
            if (np.diff(own) <= 0).any():
                raise mixed_types(keys.columns)
            rows[own] += np.asarray(summary.rows)
        return cls(keys, rows, of_runs)


class Cutter(NamedTuple):
    """The rule that cuts one run into ranges. A range starts at a group and a key, so no tie is ever split."""

    order: Order
    first_groups: Ints
    first_keys: Ints
    """`first_groups` and this say where each range but the first starts."""
    numbers: Ints | None = None

    def places(self, cells: Cells, chosen: Array | slice) -> tuple[Ints, Ints]:
        """Returns the group, as numbered over all the runs, and the key of some of the run's cells."""
        keys = self.order.keys(cells.scores[chosen].astype(self.order.dtype))
        if cells.groups is None or self.numbers is None:
            return np.zeros_like(keys), keys
        return self.numbers[cells.groups[chosen]], keys

    def edges(self, cells: Cells) -> Ints:
        """Returns the run's first cell in each range, then its size. Bisection reads next to none of a run on disk."""
        before = np.zeros(len(self.first_keys), np.int64)
        for power in reversed(range(cells.size.bit_length())):
            tried = np.minimum(before + (1 << power), cells.size)
            groups, keys = self.places(cells, tried - 1)
            is_before = np.where(groups == self.first_groups, keys < self.first_keys, groups < self.first_groups)
            before[is_before] = tried[is_before]
        return np.concatenate([[0], before, [cells.size]])

    def part(self, cells: Cells, start: int, stop: int) -> Cells:
        """Returns a copy of some of the run's cells, with their groups numbered over all the runs."""
        part = cells.sliced(slice(start, stop)).copied()
        if part.groups is None or self.numbers is None:
            return part
        return part._replace(groups=narrowed(self.numbers[part.groups]))

    def cut(self, cells: Cells) -> list[Cells]:
        """Returns the run's part of each range."""
        return [self.part(cells, *ends) for ends in pairwise(self.edges(cells).tolist())]


def first_places(places: Sequence[tuple[Ints, Ints]], sizes: Sequence[int], n_ranges: int) -> Ints:
    """Returns where each of at most so many ranges starts, given the places of some draws from runs of these sizes.

    A place is two numbers, of which the first counts first. The result has a row for each.
    """
    major, minor = map(np.concatenate, zip(*places, strict=True))
    ranked, n_draws = np.lexsort([minor, major]), [len(own) for own, _ in places]
    reached = np.cumsum(np.repeat(np.divide(sizes, n_draws), n_draws)[ranked])
    chosen = ranked[np.searchsorted(reached, np.arange(n_ranges) * (reached[-1] / n_ranges))]
    return np.unique(np.column_stack([major[chosen], minor[chosen]]), axis=0).T


class Plan(NamedTuple):
    """The plan by which the runs become one tally. Only runs that have cells are counted, and every range has some."""

    order: Order
    unit: float
    cutters: list[Cutter]

    @classmethod
    def of(cls, summaries: Sequence[RunSummary], order: Order, segments: Segmentation | None, n_ranges: int) -> "Plan":
        """Returns a plan for at most this many ranges, of about equal size."""
        draws, none = [summary.draws for summary in summaries if summary.draws is not None], np.empty(0, np.int64)
        uncut = [Cutter(order, none, none, segments and segments.numbers[index]) for index in range(len(draws))]
        places = [cutter.places(cells, slice(None)) for cutter, cells in zip(uncut, draws, strict=True)]
        firsts = first_places(places, [summary.size for summary in summaries], n_ranges)[:, 1:]
        cutters = [cutter._replace(first_groups=firsts[0], first_keys=firsts[1]) for cutter in uncut]
        return cls(order, max(cells.unit for cells in draws), cutters)

    @property
    def n_ranges(self) -> int:
        """The number of ranges."""
        return len(self.cutters[0].first_keys) + 1

    def merged(self, parts: list[Cells]) -> "KeyRange":
        """Merges the runs' parts of a range, emptying the list."""
        return KeyRange.of(parts, self.order, self.unit)


class RangeSummary(NamedTuple):
    """The facts about a range that the driver keeps."""

    pieces: Pieces
    block_starts: Ints
    n_cells: int
    """This many cells of the runs were merged into the range. One that is made again must have as many."""


@dataclass(frozen=True)
class KeyRange:
    """A stretch of a tally. Counts are kept in as few bytes as they need, and `squares` only beside weights."""

    summary: RangeSummary
    blocks: Sequence[Block]

    @classmethod
    def of(cls, parts: list[Cells], order: Order, unit: float) -> "KeyRange":
        """Merges the runs' parts of a range, emptying the list. The blocks are the same in any process."""
        cells = joined([part for part in parts if part.size], order.dtype, unit)
        parts.clear()
        tally, numbers = held(cells, order.direction)
        blocks = tally.map(Block._make if cells.squares is not None else _packed)
        group, entries, first_key, *totals = tally.pieces
        pieces = Pieces(numbers[group], entries, first_key, *(total.astype(np.float64) for total in totals))
        return cls(RangeSummary(pieces, tally.block_starts, cells.size), blocks)

    def __sizeof__(self) -> int:
        return sum(block.keys.nbytes + block.weights.nbytes + block.squares.nbytes for block in self.blocks)


def _packed(block: Block) -> Block:
    weights = block.weights if block.weights.itemsize == 1 else narrowed(block.weights)
    return block._replace(weights=weights, squares=np.empty(0))


def unpacked(block: Block, pieces_before: int) -> Block:
    """Returns a range's block in the form that metrics take, given how many pieces the earlier ranges have."""
    weights = block.weights.astype(np.float64, copy=False)
    squares = block.squares if len(block.squares) else weights
    return Block(block.keys, weights, squares, block.starts, pieces_before + block.first_piece)
