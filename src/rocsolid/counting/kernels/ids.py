"""These kernels number and order the ids of `counting.shards`, which are as good as random."""

import numpy as np

from rocsolid.arrays import Array, read_only
from rocsolid.counting.packed import ONE, u64
from rocsolid.runtime import jit


@jit.kernel
def _number(ids: Array, slots: Array, numbers: Array, distinct: Array) -> int:
    # A slot rises with the id, so rows that come in order of bucket walk through the table in order.
    least, size, n_found = ids.min(), u64(len(slots)), 0
    scale = (len(slots) - 1) / (float(ids.max() - least) + 1)
    for row in range(len(ids)):
        at = u64(float(ids[row] - least) * scale)
        while slots[at] and distinct[slots[at] - 1] != ids[row]:
            at = at + ONE if at + ONE < size else u64(0)
        if not slots[at]:
            distinct[n_found] = ids[row]
            n_found += 1
            slots[at] = n_found
        numbers[row] = slots[at] - 1
    return n_found


def numbered_ids(ids: Array) -> tuple[Array, Array]:
    """Does `shards.numbered_ids` with a hash table."""
    numbers, distinct = np.empty(len(ids), np.uint32), np.empty(len(ids), np.uint64)
    n_found = _number(read_only(ids.view()), np.zeros(3 * len(ids) // 2 + 1, np.uint32), numbers, distinct)
    return numbers, distinct[:n_found].copy()


@jit.kernel
def _order(buckets: Array, starts: Array, order: Array) -> None:
    for bucket in buckets:
        starts[u64(bucket) + ONE] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for row in range(len(buckets)):
        order[starts[buckets[row]]] = row
        starts[buckets[row]] += 1


def bucket_order(buckets: Array) -> Array:
    """Does `shards.bucket_order` in one counting sort."""
    order = np.empty(len(buckets), np.int64)
    _order(buckets, np.zeros(2**16 + 1, np.uint32), order)
    return order
