"""Counting few distinct scores in a hash table."""

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.intrinsics import GOLDEN, ONE, bit_length, u64

_MOST_PROBES = 24


@jit.kernel
def count_few(
    bits: Array, is_positive: Flags, weight: Floats | None, slots: Array, seen: Ints, n_seen: int, sums: Floats
) -> int:
    """Sums rows, weights and squared weights by score in a hash table. Gives the scores seen, or -1 if too many."""
    shift, mask = u64(64 - bit_length(u64(len(slots) - 1))), u64(len(slots) - 1)
    for row in range(u64(len(bits))):
        score = np.int64(bits[row])
        slot = ((u64(score) ^ (u64(score) >> u64(32))) * GOLDEN) >> shift
        probes = 0
        while slots[slot] and seen[u64(slots[slot]) - ONE] != score:
            slot, probes = (slot + ONE) & mask, probes + 1
        if not slots[slot]:
            if n_seen == len(seen) or probes > _MOST_PROBES:
                return -1
            seen[n_seen] = score
            n_seen += 1
            slots[slot] = n_seen
        place = (u64(slots[slot]) - ONE) * u64(2) + u64(is_positive[row])
        sums[0, place] += 1.0
        if weight is not None:
            sums[1, place] += weight[row]
            sums[2, place] += weight[row] * weight[row]
    return n_seen
