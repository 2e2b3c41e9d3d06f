"""Each column of a matrix is counted into a reduced tally, and each cell gets its inverse index."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.counting.count import tally_of
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.keys import Order
from rocsolid.counting.positive_keys import positive_keys_of, reduced_tally
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Entries, HeldTally, OfBlock, Tally, offsets
from rocsolid.inputs.matrix import Matrix
from rocsolid.runtime import threads

R = TypeVar("R")

# With more positives than this in a column, a lookup leaves the cache and sorting all rows is faster.
_MOST_POSITIVES = 1 << 15
_CELLS_ON_DEVICE = 1 << 28


class Placement(Protocol):
    """Columns that have been counted so that a table about their entries can be summed by row."""

    @property
    def tally(self) -> Tally:
        """The tally, which has a group for each column."""

    def add_by_row(self, of_block: OfBlock, sums: Floats) -> None:
        """Adds to each row's sum its cells of a table that has a row for each entry and a column for each class."""


@dataclass(frozen=True)
class _LookedUp:
    """A reduced tally, with the inverse index of each cell."""

    tally: Tally
    inverse_index: Array

    def add_by_row(self, of_block: OfBlock, sums: Floats) -> None:
        add_cells(self.inverse_index, self.tally.table(of_block).ravel(), sums)


@with_kernel("lookup", lambda index, *_: (index.size, index.dtype), saves_ns=2, compiles_in=0.5)
def add_cells(inverse_index: Array, table: Floats, sums: Floats) -> None:
    """Adds to each row's sum the value that a flat table has for each of its cells."""
    sums += table.take(inverse_index).sum(axis=0)


@dataclass(frozen=True)
class _KnownCells:
    """The ranking of the cells that were not dropped, with a mask of those cells."""

    ranking: Ranking
    known: Flags

    @property
    def tally(self) -> Tally:
        return self.ranking.tally

    def add_by_row(self, of_block: OfBlock, sums: Floats) -> None:
        sums += np.bincount(np.flatnonzero(self.known) % len(sums), self.ranking.for_each_row(of_block), len(sums))


def _job(order: Order, matrix: Matrix, *_: Array) -> tuple[Any, ...]:
    return matrix.scores.size, order.dtype.itemsize, matrix.rows.mass is None


@with_kernel("lookup", _job, saves_ns=20, compiles_in=2.5)
def look_up(order: Order, matrix: Matrix, positive_keys: Ints, starts: Ints, inverse_index: Array) -> Floats:
    """Writes the inverse index of each cell, and returns the weight of each class at each entry."""
    is_positive, mass = matrix.is_positive().reshape(matrix.scores.shape), matrix.rows.mass
    for column, keys in enumerate(order.keys(matrix.scores)):
        found = starts[column] + np.searchsorted(positive_keys[starts[column] : starts[column + 1]], keys)
        inverse_index[column] = 4 * found + 2 * (positive_keys[found] == keys) + is_positive[column]
    amounts = None if mass is None else np.tile(mass, len(inverse_index))
    return sum_by_index(inverse_index.ravel(), amounts, 2 * len(positive_keys))


def _is_long(matrix: Matrix, most_positives: int = _MOST_POSITIVES) -> bool:
    return bool(matrix.positives.sizes.mean() > most_positives)


def in_shares(matrix: Matrix, work: Callable[[list[slice]], R]) -> list[R]:
    """Divides the batches of columns among the threads, and returns `work` of each share, in order."""
    if matrix.is_on_device:
        return [work(matrix.batches(0 if _is_long(matrix) else _CELLS_ON_DEVICE))]
    batches = matrix.batches()
    return threads.parallel_map(work, [batches[share] for share in threads.shares(len(batches), least=1)])


def place(matrix: Matrix) -> Placement:
    """Counts each column of a matrix, and keeps the inverse index of each cell."""
    if matrix.known is not None:
        return _KnownCells(Ranking.of(*matrix.sample(), by_row=True), matrix.known)
    if matrix.is_on_device:
        from rocsolid.counting.device import columns

        return columns.place(matrix)
    # Rows that carry weights are sorted twice, the second time for their numbers, so a lookup wins for longer.
    if matrix.n_columns == 1 and _is_long(matrix, _MOST_POSITIVES if matrix.rows.mass is None else 8 * _MOST_POSITIVES):
        return Ranking.of(*matrix.sample(), by_row=True)
    order = Order(matrix.scores.dtype, matrix.direction)
    positive_keys, starts = positive_keys_of(matrix, order.keys(matrix.scores.ravel().take(matrix.positive_cells)))
    inverse_index = np.empty(matrix.scores.shape, np.uint32 if len(positive_keys) < 2**30 else np.int64)
    weights = look_up(order, matrix, positive_keys, starts, inverse_index)
    return _LookedUp(reduced_tally(order, positive_keys, starts, weights), inverse_index)


def tally_by_column(matrix: Matrix) -> Tally:
    """Returns a tally with a group for each column, by the fastest way that keeps no inverse index."""
    if not matrix.is_on_device and (_is_long(matrix) or matrix.n_rows < matrix.n_columns or matrix.known is not None):
        return tally_of(*matrix.sample())
    if matrix.n_columns == 1 and _is_long(matrix):
        from rocsolid.counting.device import columns

        return columns.tally_of_column(matrix)
    return place(matrix).tally


def with_squares(tally: Tally, matrix: Matrix) -> Tally:
    """Returns the tally that `place` made of a matrix with its squared weights, which a reduced one lacks."""
    weight = matrix.rows.weight
    if weight is None or tally.pieces.squares is not tally.pieces.weights:
        return tally
    whole, squares = tally.whole(), place(matrix.reweighted(weight)).tally.whole().weights
    is_held = np.asarray(whole.weights.any(axis=1))
    starts = offsets(is_held)[tally.entry_starts[tally.group_starts]]
    entries = Entries(whole.keys[is_held], whole.weights[is_held], squares[is_held])
    return HeldTally(tally.order, entries, matrix.totals(matrix.rows.count), starts)
