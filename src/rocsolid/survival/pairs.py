"""Counts the pairs of an earlier and a later row that a score puts in order, in n log n, with each row's part."""

from functools import cache
from typing import Any

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.runtime import jit, threads

# As Python, the loop takes about as long for one row as counting takes for this many.
_COST_OF_A_ROW = 200


def _outranked(order: Ints, stages: Ints, ranks: Ints, weights: Floats, n_ranks: int) -> tuple[Floats, Floats]:
    """Sums for each row the weights of the stages before its own: those of lower ranks and half the tied, and all.

    The rows are visited in an `order` of their stages, and the weights so far are held in a tree (Fenwick, 1994).
    """
    stages, ranks, weights = stages[order], ranks[order], weights[order]
    tree, tied = np.zeros(n_ranks + 1), np.zeros(n_ranks)
    lower, before, first, total = np.empty(len(order)), np.empty(len(order)), 0, 0.0
    for row in range(len(order)):
        while stages[first] != stages[row]:
            if weights[first] > 0:
                total += weights[first]
                tied[ranks[first]] += weights[first]
                node = ranks[first] + 1
                while node <= n_ranks:
                    tree[node] += weights[first]
                    node += node & -node
            first += 1
        node, found = ranks[row], tied[ranks[row]] / 2
        while node > 0:
            found += tree[node]
            node &= node - 1
        lower[order[row]], before[order[row]] = found, total
    return lower, before


@cache
def _compiled() -> Any:
    return jit.kernel(_outranked)


def pairs_by_row(stages: Ints, ranks: Ints, as_first: Floats, as_second: Floats) -> tuple[Floats, Floats]:
    """Sums, over the pairs that each row is in, the weight of those that are in order, and the weight of all.

    A pair is of two rows at different stages. It weighs the earlier's `as_first` times the later's `as_second`, and is
    in order if the earlier has the lower rank. A tie counts half. Each of the sums has a row for either role, and
    leaves out the row's own factor.
    """
    loop = _compiled() if jit.pays_for(_COST_OF_A_ROW * len(ranks)) else _outranked
    order, last = np.argsort(stages), int(ranks.max())
    sweeps = [(order[::-1].copy(), stages, last - ranks, as_second), (order, stages, ranks, as_first)]
    in_order, weight = zip(*threads.parallel_map(lambda sweep: loop(*sweep, last + 1), sweeps), strict=True)
    return np.array(in_order), np.array(weight)
