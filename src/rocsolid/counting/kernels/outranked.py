"""This kernel counts the pairs of a concordance."""

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.packed import ONE, u64
from rocsolid.runtime import jit


@jit.kernel
def _sweep(ranks: Ints, weights: Floats, ends: Ints, n_bits: int, tree: Floats, found: Floats) -> None:
    # Every walk up the tree has the same length and no branch, so the processor overlaps their cache misses.
    first_leaf, n_added = ONE << u64(n_bits), 0
    for row in range(len(ranks)):
        while n_added < ends[row]:
            node, weight = first_leaf + u64(ranks[n_added]), weights[n_added]
            for _ in range(n_bits + 1):
                tree[node] += weight
                node >>= ONE
            n_added += 1
        node = first_leaf + u64(ranks[row])
        lower = tree[node] / 2
        for _ in range(n_bits):
            lower += tree[node ^ ONE] * np.int64(node & ONE)
            node >>= ONE
        found[row] = lower


def weight_outranked(ranks: Ints, weights: Floats, ends: Ints, n_bits: int) -> Floats:
    """Does `survival.pairs.weight_outranked` in one sweep, with the weights so far in a binary tree of sums."""
    found = np.empty(len(ranks))
    _sweep(ranks, weights, ends, n_bits, np.zeros(2 << n_bits), found)
    return found
