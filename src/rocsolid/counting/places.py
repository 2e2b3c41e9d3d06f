"""Values of rows are summed by each row's place in a tally."""

from functools import reduce

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Floats, Ints

_WORTH_A_TABLE = 1 << 20


def sum_by_place(places: Ints, values: Floats | None, n_entries: int) -> Floats:
    """Returns, for each entry and class, the sum of the rows' values or, with no values, the number of rows."""

    def sums(own: slice) -> Array:
        return np.bincount(places[own], None if values is None else values[own], 2 * n_entries)

    # Each thread has a table of its own, so it needs at least as many rows.
    tables = threads.spread(sums, threads.shares(len(places), least=max(2 * n_entries, _WORTH_A_TABLE)))
    return reduce(np.add, tables).reshape(-1, 2).astype(np.float64, copy=False)
