"""The *inverse index* says where in a tally each row was counted, as `np.unique` does for distinct values.

It is twice the number of the row's entry, plus 1 for a positive: the row's index in a flattened table that has a row
for each entry and a column for each class.
"""

from functools import reduce
from itertools import pairwise

import numpy as np

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.sorted_rows import SortedRows
from rocsolid.runtime import threads

_WORTH_A_TABLE = 1 << 20


def inverse_index_of(rows: SortedRows) -> Ints:
    """Returns the inverse index of rows that were sorted with their numbers."""
    index = np.zeros(len(rows.packed.packed_keys), np.int64)

    def fill(ends: tuple[int, int]) -> None:
        rows.add_by_row(ends[0], np.arange(2 * ends[0], 2 * ends[1]).reshape(-1, 2), index)

    threads.parallel_map(fill, list(pairwise(rows.entry_starts[rows.block_starts].tolist())))
    return index


def sum_by_index(inverse_index: Ints, values: Floats | None, n_entries: int) -> Floats:
    """Returns, for each entry and class, the sum of the rows' values or, with no values, the number of rows."""

    def sums(own: slice) -> Array:
        return np.bincount(inverse_index[own], None if values is None else values[own], 2 * n_entries)

    # Each thread has a table of its own, so it needs at least as many rows.
    tables = threads.parallel_map(sums, threads.shares(len(inverse_index), least=max(2 * n_entries, _WORTH_A_TABLE)))
    return reduce(np.add, tables).reshape(-1, 2).astype(np.float64, copy=False)
