"""A *reduced* tally merges the negatives between neighbouring positives. It is exact for every area and its influence.

Each distinct key of a column's positives has an entry, and before it another for all the negatives since the last such
key. So only the positives are sorted, and the other rows are looked up among them.
"""

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.count import tally_of
from rocsolid.counting.keys import LAST_KEY, Order
from rocsolid.counting.tally import Entries, HeldTally, Tally
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample


def positive_keys_of(matrix: Matrix, keys: Ints) -> tuple[Ints, Ints]:
    """Returns the distinct keys of each column's positives, followed by `LAST_KEY`, and where each column starts."""
    keys = np.append(keys, np.full(matrix.n_columns, LAST_KEY))
    columns = None if matrix.n_columns == 1 else np.append(matrix.positives.columns, np.arange(matrix.n_columns))
    tally = tally_of(Sample(np.ones(len(keys), np.bool_), keys, Rows(keys.shape), "lower"), columns)
    return tally.table(lambda block: block.keys), tally.entry_starts[tally.group_starts]


def reduced_tally(order: Order, positive_keys: Ints, starts: Ints, weights: Floats) -> Tally:
    """Returns the tally with two entries for each key. It has no squared weights, so it gives no variance."""
    return HeldTally(order, Entries(np.repeat(positive_keys, 2), weights, weights), None, 2 * starts)
