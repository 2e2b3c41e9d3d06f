"""This kernel counts the pairs of a concordance.

The weights so far lie in a tree with a level for each digit of a rank. A cell holds the weight of the ranks that share
its higher digits and have a lower digit here, so a sum reads one cell of each level. Only the leaves outgrow the cache.
"""

import numpy as np

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.kernels.intrinsics import prefetch
from rocsolid.counting.packed import u64
from rocsolid.runtime import jit

_DIGIT_BITS = 3
_BASE = 1 << _DIGIT_BITS
_AHEAD = 16
_HIGHER = np.triu(np.ones((_BASE, _BASE)), 1)
# What a digit adds to each cell of its node: first among the leaves, where a tie counts half, and then above them.
_SHARES = np.append(_HIGHER + np.eye(_BASE) / 2, _HIGHER)


@jit.kernel
def _sweep(ranks: Ints, weights: Floats, ends: Ints, levels: Array, shares: Floats, tree: Floats) -> Floats:
    found, n_added, last = np.empty(len(ranks)), 0, len(ranks) - 1
    for row in range(len(ranks)):
        while n_added < ends[row]:
            prefetch(tree, ranks[min(n_added + _AHEAD, last)])
            rank, weight, table = u64(ranks[n_added]), weights[n_added], u64(0)
            n_added += 1
            if not weight:
                continue
            for level in levels:
                digit = rank & u64(_BASE - 1)
                node, share = level + rank - digit, table + digit * u64(_BASE)
                for cell in range(_BASE):
                    tree[node + u64(cell)] += weight * shares[share + u64(cell)]
                rank, table = rank >> u64(_DIGIT_BITS), u64(_BASE * _BASE)
        prefetch(tree, ranks[min(row + _AHEAD, last)])
        rank, lower = u64(ranks[row]), 0.0
        for level in levels:
            lower += tree[level + rank]
            rank >>= u64(_DIGIT_BITS)
        found[row] = lower
    return found


def weight_outranked(ranks: Ints, weights: Floats, ends: Ints, n_bits: int) -> Floats:
    """Does `survival.pairs.weight_outranked` in one sweep."""
    sizes = [max(1 << bits, _BASE) for bits in range(max(n_bits, 1), 0, -_DIGIT_BITS)]
    starts = np.cumsum([0, *sizes], dtype=np.uint64)
    return np.asarray(_sweep(ranks, weights, ends, starts[:-1], _SHARES, np.zeros(starts[-1])))
