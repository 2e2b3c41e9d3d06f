"""Many rows with few distinct scores are counted in a hash table, with no sort of the rows."""

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.count import FEW_SCORES
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.kernels import share_of
from rocsolid.counting.kernels.hashing import hash_table, number_each, sum_by_number
from rocsolid.counting.packed import Unsorted
from rocsolid.counting.tally import Entries, HeldTally, Tally
from rocsolid.inputs.sample import countable
from rocsolid.runtime import threads

# Scores that collide this often are sorted instead.
_MOST_PROBES = 24
# Scores with a stride, as in `proba[:, 1]`, are copied this many at a time, and so never leave the cache.
_ROWS_AT_ONCE = 1 << 15


def tally_of_few_scores(rows: Unsorted) -> Tally | None:
    """Returns the tally if the rows prove to have few scores. Otherwise returns None."""
    order = rows.order

    def count(share: slice) -> tuple[Ints, Floats] | None:
        table, sums, n_seen = hash_table(FEW_SCORES, _MOST_PROBES), np.zeros((3, 2 * FEW_SCORES)), 0
        numbers = np.empty(_ROWS_AT_ONCE, np.uint16)
        for start in range(share.start, share.stop, _ROWS_AT_ONCE):
            own = slice(start, min(start + _ROWS_AT_ONCE, share.stop))
            bits = order.bits(countable(rows.scores[own]))
            n_numbered, n_seen = number_each(bits, table, n_seen, numbers)
            if n_numbered < len(bits):
                return None
            sum_by_number(numbers[:n_numbered], share_of(rows.is_positive, own), share_of(rows.carried, own), sums)
        return table.values[:n_seen], sums[:, : 2 * n_seen]

    counted = threads.parallel_map(count, threads.shares(len(rows.scores)))
    parts = [part for part in counted if part is not None]
    if len(parts) < len(counted):
        return None
    seen, sums = (np.concatenate(found, axis=-1) for found in zip(*parts, strict=True))
    keys, entries = np.unique(
        order.keys(seen.astype(f"i{order.dtype.itemsize}").view(order.dtype)), return_inverse=True
    )
    inverse_index = (2 * entries[:, None] + np.arange(2)).ravel()
    n_rows, weights, squares = (sum_by_index(inverse_index, own, len(keys)) for own in sums)
    if rows.carries == "weights":
        return HeldTally(order, Entries(keys, weights, squares), n_rows.sum(axis=0, keepdims=True))
    counts = n_rows if rows.carried is None else weights
    return HeldTally(order, Entries(keys, counts, counts))
