"""Counts are kept, cut and sent as cells. A *cell* stands for some rows of one score, class and group.

A row is a cell too, so cells from anywhere are merged by joining them and counting again, as rows are counted.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import POSITIVE, Array, Flags, Floats, Ints
from rocsolid.counting.count import tally_of
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, Entries, HeldTally, Tally
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Direction, Sample


class Cells(NamedTuple):
    """A table of cells in any order. Several may have the same score, class and group."""

    scores: Array
    is_positive: Flags
    weights: Array | None = None
    """Holds the sum of weights, or the number of rows. It is None if each cell is one row."""
    squares: Floats | None = None
    """Holds the sum of squared weights. It is None if the rows have no weights."""
    groups: Array | None = None
    unit: float = 1.0
    """Multiplying `weights` by this power of two gives them in the caller's units."""

    @classmethod
    def of(cls, sample: Sample, groups: Ints | None = None) -> "Cells":
        """Returns a cell for each row of a sample."""
        rows = sample.rows
        squares = None if rows.weight is None else rows.squares
        return cls(sample.scores, sample.is_positive, rows.mass, squares, groups, rows.weight_unit)

    @classmethod
    def of_entries(
        cls, scores: Array, weights: Floats, squares: Floats | None, groups: Ints | None = None, unit: float = 1.0
    ) -> "Cells":
        """Returns the cells that are not empty, from a table with a column for each class and no empty row."""
        if squares is None and groups is None and weights.sum() == len(weights):
            return cls(scores, weights[:, POSITIVE] > 0, unit=unit)
        places = np.flatnonzero(weights.ravel() > 0)
        entries, sums = places >> 1, weights.ravel().take(places)
        return cls(
            scores.take(entries),
            (places.astype(np.uint8) & 1).view(np.bool_),
            sums if squares is not None else None if sums.max(initial=1) == 1 else narrowed(sums),
            None if squares is None else squares.ravel().take(places),
            None if groups is None else narrowed(groups).take(entries),
            unit,
        )

    @property
    def size(self) -> int:
        """The number of cells."""
        return len(self.scores)

    @property
    def nbytes(self) -> int:
        """The bytes of memory that the cells take."""
        return sum(column.nbytes for column in self[:5] if column is not None)

    def sliced(self, chosen: Ints | slice) -> "Cells":
        """Returns the chosen cells."""
        return self._each(lambda column: column[chosen])

    def copied(self) -> "Cells":
        """Returns a copy that shares no memory with these cells."""
        return self._each(np.copy)

    def _each(self, change: Callable[[Array], Array]) -> "Cells":
        return Cells._make([*(None if column is None else change(column) for column in self[:5]), self.unit])


def narrowed(counts: Array) -> Array:
    """Returns whole numbers from 0 up in the smallest type that holds them."""
    return counts.astype(np.min_scalar_type(int(counts.max(initial=0))))


def joined(parts: Sequence[Cells], dtype: np.dtype[Any], unit: float | None = None) -> Cells:
    """Concatenates cells, with scores of one type and weights in one unit, by default the largest of theirs."""
    unit = unit or max(part.unit for part in parts)
    if len(parts) == 1 and (parts[0].scores.dtype, parts[0].unit) == (dtype, unit):
        return parts[0]

    def sums(columns: list[Array | None], power: int) -> Array:
        factors = [(part.unit / unit) ** power for part in parts]
        filled = (
            np.ones(part.size, np.uint8) if own is None else own for part, own in zip(parts, columns, strict=True)
        )
        return np.concatenate([own if by == 1 else own * by for own, by in zip(filled, factors, strict=True)])

    is_weighted = any(part.squares is not None or part.unit != unit for part in parts)
    squares = [part.weights if part.squares is None else part.squares for part in parts]
    return Cells(
        np.concatenate([part.scores for part in parts], dtype=dtype, casting="unsafe"),
        np.concatenate([part.is_positive for part in parts]),
        sums([part.weights for part in parts], 1)
        if is_weighted or any(part.weights is not None for part in parts)
        else None,
        sums(squares, 2) if is_weighted else None,
        None if parts[0].groups is None else np.concatenate([part.groups for part in parts]),
        unit,
    )


def tallied(cells: Cells, direction: Direction, rows: Floats | None = None) -> tuple[Tally, Ints]:
    """Returns the tally of some cells, and the number that the cells give each of its groups.

    `rows` is as for `HeldTally`.
    """
    if cells.squares is not None:
        return held(cells, direction, rows)
    groups, numbers = _groups(cells)
    return _summing(cells.weights, cells, direction, groups), numbers


def held(cells: Cells, direction: Direction, rows: Floats | None = None) -> tuple[HeldTally, Ints]:
    """Does as `tallied`, and makes all the entries at once.

    Without weights, the counts are narrow integers, which must be widened before a metric reads them.
    """
    groups, numbers = _groups(cells)
    tally = _summing(cells.weights, cells, direction, groups)
    # No count passes the rows of its piece less one for each other entry there.
    most = (tally.pieces.weights.sum(axis=1) - tally.pieces.entries).max() + 1
    kind = np.min_scalar_type(int(most)) if cells.squares is None else np.float64
    keys, weights = tally.tables(lambda block: (block.keys, block.weights.astype(kind, copy=False)))
    order, starts, squares = tally.order, tally.entry_starts[tally.group_starts], weights
    del tally
    if cells.squares is not None:
        squares = _summing(cells.squares, cells, direction, groups).table(lambda block: block.weights)
    return HeldTally(order, Entries(keys, weights, squares), rows, starts), numbers


def _groups(cells: Cells) -> tuple[Ints | None, Ints]:
    groups, numbers = (None, np.zeros(1)) if cells.groups is None else numbered(cells.groups)
    return groups, numbers.astype(np.int64)


def _summing(sums: Array | None, cells: Cells, direction: Direction, groups: Ints | None) -> Tally:
    carried = Rows((cells.size,), count=None if sums is None else sums.astype(np.float64, copy=False))
    return tally_of(Sample(cells.is_positive, cells.scores, carried, direction), groups)


def compacted(cells: Cells, direction: Direction) -> Cells:
    """Returns the same rows in the fewest cells, in the order of a tally."""
    return _like(cells, *tallied(cells, direction))


def cells_of(
    tally: Tally, numbers: Ints | None, is_weighted: bool, unit: float = 1.0, blocks: Sequence[int] | None = None
) -> Cells:
    """Returns the cells of a tally, or of the blocks listed. `numbers`, if given, renumbers the tally's groups."""
    order, group = tally.order, None if numbers is None else numbers[tally.pieces.group]

    def of_block(block: Block) -> Cells:
        groups = None if group is None else np.repeat(group[block.pieces], np.diff(block.starts))
        squares = block.squares if is_weighted else None
        return Cells.of_entries(order.scores(block.keys), block.weights, squares, groups, unit)

    return joined(tally.map(of_block, blocks), order.dtype)


def _like(cells: Cells, tally: Tally, numbers: Ints) -> Cells:
    return cells_of(tally, None if cells.groups is None else numbers, cells.squares is not None, cells.unit)


def shrunk(cells: Cells, order: Order) -> tuple[Cells, int]:
    """Returns the cells, compacted if that is sure to save room, and the number of their distinct scores."""
    tally, numbers = tallied(cells, order.direction)
    n_distinct = int(tally.entry_starts[-1])
    return _like(cells, tally, numbers) if 2 * n_distinct < cells.size else cells, n_distinct
