"""The entries of a reduced tally, which is exact for every area and its influence.

A column's *marks* are the keys of its positives. Each has an entry, and before it another for all the negatives since
the last mark. So only the positives are sorted, and the other rows are looked up among them.
"""

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.count import tally_of
from rocsolid.counting.keys import LAST_KEY, Order
from rocsolid.counting.tally import Entries, HeldTally, Tally
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample


def marks_of(matrix: Matrix, keys: Ints) -> tuple[Ints, Ints]:
    """From the positives' keys: each column's marks, ending in the last key there is, and where each column starts."""
    keys = np.append(keys, np.full(matrix.n_columns, LAST_KEY))
    columns = None if matrix.n_columns == 1 else np.append(matrix.positives.columns, np.arange(matrix.n_columns))
    tally = tally_of(Sample(np.ones(len(keys), np.bool_), keys, Rows(keys.shape), "lower"), columns)
    return tally.table(lambda block: block.keys), tally.entry_starts[tally.group_starts]


def reduced_tally(order: Order, marks: Ints, starts: Ints, weights: Floats) -> Tally:
    """The tally that has two entries for each mark. It serves values and slopes, and knows no squares of weights."""
    return HeldTally(order, Entries(np.repeat(marks, 2), weights, weights), None, 2 * starts)
