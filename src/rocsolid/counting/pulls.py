"""The *pull* of one more row is how far it would move a metric: its weight times the gradient where it falls.

An interval allows for such a row of each class, placed like a row of the other class. The sums from which its mean
pull follows are made here, by piece, for any gradient.
"""

from typing import Any

import numpy as np

from rocsolid.arrays import BOTH_CLASSES, Floats
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.tally import Block
from rocsolid.counting.terms import pull_summands, row_weight

WEIGHT, PULL, SQUARED_PULL, AT_ENDS = slice(0, 6, 3), slice(1, 6, 3), slice(2, 6, 3), slice(6, 8)
"""These name the columns of the sums: three for downward pulls, three for upward ones, and then two gradients."""
# Among more entries than this, it pays to leave out those at which the other class has no weight.
_FEW_ENTRIES = 2048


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
    sums = np.empty((len(block.starts) - 1, 2, 8))
    write_pulls(block, gradient, added, sums)
    sums[..., 6], sums[..., 7] = gradient[block.starts[:-1]], gradient[block.starts[1:] - 1]
    return sums


@with_kernel("pulls", lambda block, *_: (len(block.weights),), saves_ns=8, compiles_in=1)
def write_pulls(block: Block, gradient: Floats, added: Floats, sums: Floats) -> None:
    """Writes the sums of the `pull_summands` in the first six columns."""
    is_even, of_entries = not added[block.pieces, :, 1].any(), block.for_each_entry(added)
    with np.errstate(invalid="ignore", over="ignore"):
        for side in BOTH_CLASSES:
            weights, starts = block.weights[:, 1 - side], block.starts[:-1]
            own: Any = slice(None)
            if len(starts) == 1 and len(weights) > _FEW_ENTRIES and len(held := (weights > 0).nonzero()[0]):
                own = held
            squares = None if is_even else block.squares[:, 1 - side][own]
            found = summands_of_class(gradient[:, side][own], weights[own], squares, of_entries[:, side].T, is_even)
            for column, summand in enumerate(found):
                np.add.reduceat(summand, starts, out=sums[:, side, column])
