"""The *pull* of one more row is how far it would move a metric: its weight times the gradient where it falls.

An interval allows for such a row of each class, placed like a row of the other class. The sums from which its mean
pull follows are made here, by piece, for any gradient.
"""

from typing import Any, TypeAlias

import numpy as np

from rocsolid.arrays import BOTH_CLASSES, Floats, Ints
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.tally import Block, for_each_entry
from rocsolid.counting.terms import row_weight, ways_of

Columns: TypeAlias = Any
"""A column about some entries for each class."""

WEIGHT, PULL, SQUARED_PULL, AT_ENDS = slice(0, 6, 3), slice(1, 6, 3), slice(2, 6, 3), slice(6, 8)
"""These name the columns of the sums: three for downward pulls, three for upward ones, and then two gradients."""


def pull_of(gradient: Any, weight: Any, square: Any, added: Any, is_even: bool) -> Any:
    """Returns the pull of a row at each entry, as an array or a tensor, given the other class's sums there."""
    return gradient * (added[0] if is_even else row_weight(added[0], added[1], weight, square))


def sum_columns(gradients: Columns, weights: Columns, squares: Columns, starts: Ints, added: Floats) -> Floats:
    """Does as `sum_pulls` on a column for each class. `added` has the rows of these pieces alone.

    A gradient seldom changes its sign, so the entries are first summed over each stretch that pulls one way.
    """
    sums, firsts = np.empty((len(starts) - 1, 2, 8)), starts[:-1]
    is_even, of_entries = not added[..., 1].any(), for_each_entry(added, starts)
    with np.errstate(invalid="ignore", over="ignore"):
        for side in BOTH_CLASSES:
            gradient, weight, own = gradients[side], weights[1 - side], of_entries[:, side].T
            pull, ways = pull_of(gradient, weight, squares[1 - side], own, is_even), ways_of(gradient, own[2])
            turns, moved = np.empty(len(gradient), np.bool_), weight * pull
            turns[1:], turns[firsts] = (ways[0][1:] != ways[0][:-1]) | (ways[1][1:] != ways[1][:-1]), True
            cuts = turns.nonzero()[0]
            of_stretches = np.array([np.add.reduceat(column, cuts) for column in (weight, moved, moved * pull)])
            both_ways = np.concatenate([of_stretches * way[cuts] for way in ways])
            both_ways[1] *= -1
            sums[:, side, :6] = np.add.reduceat(both_ways, cuts.searchsorted(firsts), axis=1).T
            sums[:, side, 6], sums[:, side, 7] = gradient[firsts], gradient[starts[1:] - 1]
    return sums


@with_kernel("pulls", lambda block, *_: (len(block.weights),), saves_ns=8, compiles_in=1)
def sum_pulls(block: Block, gradient: Floats, added: Floats) -> Floats:
    """Returns, for each piece and class, the sums of the `pull_summands`, and the first and the last gradient.

    `added` has a row for every piece of the tally and each class: the `least` and the `factor` of `row_weight`, and
    the `noise`. The factor is 0 where the rows of each class weigh the same.
    """
    return sum_columns(gradient.T, block.weights.T, block.squares.T, block.starts, added[block.pieces])
