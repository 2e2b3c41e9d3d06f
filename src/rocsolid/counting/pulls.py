"""The *pull* of one more row is how far it would move a metric: its weight times the gradient at its place.

An interval allows for such a row of each class, placed like a row of the other class. The sums from which its mean
pull follows are made here, by piece, for any gradient.
"""

from typing import Any

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Floats
from rocsolid.counting.tally import Block
from rocsolid.counting.terms import pull_summands, row_weight

WEIGHT, PULL, SQUARED_PULL, AT_ENDS = slice(0, 6, 3), slice(1, 6, 3), slice(2, 6, 3), slice(6, 8)
"""These name the columns of the sums: three for downward pulls, three for upward ones, and then two gradients."""


def summands_of_class(gradient: Any, weight: Any, square: Any, added: Any, is_even: bool) -> tuple[Any, ...]:
    """Returns the `pull_summands` of arrays or tensors, given the other class's sums at each entry."""
    least, factor, noise = added
    pull = gradient * (least if is_even else row_weight(least, factor, weight, square))
    return pull_summands(gradient, pull, weight, noise)


def sum_pulls(block: Block, gradient: Floats, added: Floats) -> Floats:
    """Returns, for each piece and class, the sums of the `pull_summands`, and the first and the last gradient.

    `added` has a row for every piece of the tally and each class: the `least` and the `factor` of `row_weight`, and
    the `noise`. The factor is 0 where the rows of each class weigh the same.
    """
    firsts, own = block.starts[:-1], added[block.pieces]
    sums = np.empty((len(firsts), 2, 8))
    if jit.in_use():
        from rocsolid.counting.kernels.pulls import sum_pulls_by_piece

        sum_pulls_by_piece(gradient.ravel(), block.weights.ravel(), block.squares.ravel(), block.starts, own, sums)
    else:
        slopes, others = (np.ascontiguousarray(table.T) for table in (gradient, block.weights[:, ::-1]))
        is_even = not own[..., 1].any()
        with np.errstate(invalid="ignore", over="ignore"):
            found = summands_of_class(slopes, others, block.squares.T[::-1], block.for_each_entry(added).T, is_even)
            for column, summand in enumerate(found):
                np.add.reduceat(summand, firsts, axis=1, out=sums[..., column].T)
    sums[..., 6], sums[..., 7] = gradient[firsts], gradient[block.starts[1:] - 1]
    return sums
