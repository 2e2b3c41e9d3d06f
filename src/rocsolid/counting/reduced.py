"""The reduced tally of each column of a matrix, and every cell's place in it.

A column's *marks* are the keys of its positives. Each has an entry, and before it another for all the negatives since
the last mark. That is exact for every area and its influence, and only the positives are sorted.
"""

from dataclasses import dataclass

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting import jit
from rocsolid.counting.count import sum_by_place, tally_of
from rocsolid.counting.keys import LAST_KEY, Order
from rocsolid.counting.tally import Entries, HeldTally, Tally
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample

# With more positives than this in a column, a lookup leaves the cache and sorting all rows is faster.
_MOST_MARKS = 1 << 15


def reduced_tally(order: Order, marks: Ints, starts: Ints, weights: Floats) -> Tally:
    """The tally that has two entries for each mark. It serves values and slopes, and knows no squares of weights."""
    return HeldTally(order, Entries(np.repeat(marks, 2), weights, weights), None, 2 * starts)


@dataclass(frozen=True)
class Placed:
    """A tally with a group for each column, and the place of each cell."""

    tally: Tally
    places: Ints

    def by_row(self, of_entries: Floats) -> Floats:
        """For each row, the sum over its cells of a table that has a row for each entry and a column for each class."""
        of_cells = of_entries.ravel().take(self.places)
        return of_cells[0] if len(of_cells) == 1 else of_cells.sum(axis=0)


def marks_of(matrix: Matrix, keys: Ints) -> tuple[Ints, Ints]:
    """From the positives' keys: each column's marks, ending in the last key there is, and where each column starts."""
    keys = np.append(keys, np.full(matrix.n_columns, LAST_KEY))
    columns = None if matrix.n_columns == 1 else np.append(matrix.positives.columns, np.arange(matrix.n_columns))
    tally = tally_of(Sample(np.ones(len(keys), np.bool_), keys, Rows(keys.shape), "lower"), columns)
    return np.concatenate(tally.map(lambda block: block.keys)), tally.entry_starts[tally.group_starts]


def _look_up(order: Order, scores: Floats, marks: Ints, starts: Ints) -> Ints:
    places = np.empty(scores.shape, np.int64)
    if jit.pays_for(scores.size):
        from rocsolid.counting.lookup import look_up

        look_up(order.bits(scores), order.magnitude, order.flip, marks, starts, places)
        return places
    for column, keys in enumerate(order.keys(scores)):
        found = starts[column] + np.searchsorted(marks[starts[column] : starts[column + 1]], keys)
        places[column] = 4 * found + 2 * (marks[found] == keys)
    return places


def place(matrix: Matrix) -> Placed:
    """Counts each column."""
    order, cells, mass = Order(matrix.scores.dtype, matrix.direction), matrix.positive_cells, matrix.rows.mass
    marks, starts = marks_of(matrix, order.keys(matrix.scores.ravel().take(cells)))
    places = _look_up(order, matrix.scores, marks, starts)
    places.ravel()[cells] += 1
    of_cells = None if mass is None else np.broadcast_to(mass, places.shape).ravel()
    return Placed(reduced_tally(order, marks, starts, sum_by_place(places.ravel(), of_cells, 2 * len(marks))), places)


def tally_by_column(matrix: Matrix) -> Tally:
    """A tally with a group for each column, the fastest way, where no places are needed."""
    is_long = matrix.positives.sizes.mean() > _MOST_MARKS
    return tally_of(*matrix.sample()) if is_long or matrix.n_rows < matrix.n_columns else place(matrix).tally
