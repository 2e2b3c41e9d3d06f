"""Many rows with few distinct scores are counted in a hash table, with no sort of the rows."""

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Floats, Ints
from rocsolid.counting.buckets import Unsorted
from rocsolid.counting.kernels import share_of
from rocsolid.counting.kernels.hashing import hash_table, number_each, sum_by_number
from rocsolid.counting.places import sum_by_place
from rocsolid.counting.splitter import draw
from rocsolid.counting.tally import Entries, HeldTally, Tally
from rocsolid.inputs.sample import countable

# A hash table for this many distinct scores stays in the L2 cache, and pays for its set-up from this many rows.
_FEW_SCORES, _ROWS_FOR_HASHING = 1 << 15, 1 << 18
_DRAWS = 2048
# Scores that collide this often are sorted instead.
_MOST_PROBES = 24
# Scores with a stride, as in `proba[:, 1]`, are copied this many at a time, and so never leave the cache.
_ROWS_AT_ONCE = 1 << 15


def _look_few(rows: Unsorted) -> bool:
    """Says whether a sample of the scores has as many ties as few distinct scores would give."""
    drawn = np.sort(draw(rows.scores, _DRAWS))
    return bool(np.count_nonzero(drawn[1:] == drawn[:-1]) >= _DRAWS**2 / (2 * _FEW_SCORES))


def tally_of_few_scores(rows: Unsorted) -> Tally | None:
    """Returns the tally if the rows are many, in one group, and prove to have few scores. Otherwise returns None."""
    if rows.groups is not None or len(rows.scores) < _ROWS_FOR_HASHING or not _look_few(rows):
        return None
    order = rows.order

    def count(share: slice) -> tuple[Ints, Floats] | None:
        table, sums, n_seen = hash_table(_FEW_SCORES, _MOST_PROBES), np.zeros((3, 2 * _FEW_SCORES)), 0
        numbers = np.empty(_ROWS_AT_ONCE, np.uint16)
        for start in range(share.start, share.stop, _ROWS_AT_ONCE):
            own = slice(start, min(start + _ROWS_AT_ONCE, share.stop))
            bits = order.bits(countable(rows.scores[own]))
            n_numbered, n_seen = number_each(bits, table, n_seen, numbers)
            if n_numbered < len(bits):
                return None
            sum_by_number(numbers[:n_numbered], share_of(rows.is_positive, own), share_of(rows.carried, own), sums)
        return table.values[:n_seen], sums[:, : 2 * n_seen]

    counted = threads.spread(count, threads.shares(len(rows.scores)))
    parts = [part for part in counted if part is not None]
    if len(parts) < len(counted):
        return None
    seen, sums = (np.concatenate(found, axis=-1) for found in zip(*parts, strict=True))
    keys, entries = np.unique(
        order.keys(seen.astype(f"i{order.dtype.itemsize}").view(order.dtype)), return_inverse=True
    )
    places = (2 * entries[:, None] + np.arange(2)).ravel()
    n_rows, weights, squares = (sum_by_place(places, own, len(keys)) for own in sums)
    if rows.carries == "weights":
        return HeldTally(order, Entries(keys, weights, squares), n_rows.sum(axis=0, keepdims=True))
    counts = n_rows if rows.carried is None else weights
    return HeldTally(order, Entries(keys, counts, counts))
