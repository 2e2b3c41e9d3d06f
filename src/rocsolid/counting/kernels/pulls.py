"""These kernels make the sums of `counting.pulls` and `counting.meetings` in compiled loops."""

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.kernels.folds import NO_SUMS, plus_each
from rocsolid.counting.packed import ONE, u64
from rocsolid.counting.tally import Block
from rocsolid.counting.terms import kind_and_ratio, pull_summands, row_weight
from rocsolid.runtime import jit

# A logarithm is slow, so ratios are multiplied until their product is this far from 1.
_LARGE = 1e50


@jit.kernel
def _sum_by_piece(
    gradient: Floats, weights: Floats, squares: Floats, starts: Ints, added: Floats, sums: Floats
) -> None:
    """Fills `sums`. The tables about entries are flat, with the two classes in turn."""
    for piece in range(len(starts) - 1):
        least0, factor0, noise = added[piece, 0, 0], added[piece, 0, 1], added[piece, 0, 2]
        least1, factor1 = added[piece, 1, 0], added[piece, 1, 1]
        totals0, totals1 = NO_SUMS, NO_SUMS
        for i in range(u64(starts[piece]), u64(starts[piece + 1])):
            negative, positive, size0, size1 = i + i, i + i + ONE, least0, least1
            if factor0 > 0:
                size0 = row_weight(least0, factor0, weights[positive], squares[positive])
                size1 = row_weight(least1, factor1, weights[negative], squares[negative])
            gradient0, gradient1 = gradient[negative], gradient[positive]
            totals0 = plus_each(totals0, pull_summands(gradient0, gradient0 * size0, weights[positive], noise))
            totals1 = plus_each(totals1, pull_summands(gradient1, gradient1 * size1, weights[negative], noise))
        for column in range(6):
            sums[piece, 0, column], sums[piece, 1, column] = totals0[column], totals1[column]
        for side in range(2):
            sums[piece, side, 6] = gradient[2 * starts[piece] + side]
            sums[piece, side, 7] = gradient[2 * starts[piece + 1] - 2 + side]


def sum_pulls(block: Block, gradient: Floats, added: Floats) -> Floats:
    """Does `pulls.sum_pulls` with no temporary array."""
    entries, sums = (
        (block.weights.ravel(), block.squares.ravel(), block.starts),
        np.empty((len(block.starts) - 1, 2, 8)),
    )
    _sum_by_piece(gradient.ravel(), *entries, added[block.pieces], sums)
    return sums


@jit.kernel
def _sum_meetings(weights: Floats, squares: Floats, starts: Ints, sums: Floats) -> None:
    """Fills a row with the sum of the logs of the classes' ratio at each piece's meetings, and a row with the count."""
    for piece in range(len(starts) - 1):
        total, count, product, last_kind, last_ratio = 0.0, 0, 1.0, 0.0, 1.0
        for i in range(u64(starts[piece]), u64(starts[piece + 1])):
            kind, ratio = kind_and_ratio(weights[i + i], weights[i + i + ONE], squares[i + i], squares[i + i + ONE])
            meets, is_mixed = np.float64(kind * last_kind < 0), np.float64(kind == 0)
            product *= ratio * (meets * last_ratio + is_mixed) + (1 - meets - is_mixed)
            count, last_kind, last_ratio = count + int(meets + is_mixed), kind, ratio
            if not 1 / _LARGE < product < _LARGE:
                total, product = total + np.log(product), 1.0
        sums[0, piece], sums[1, piece] = total + np.log(product), count


def sum_meetings(block: Block) -> Floats:
    """Does `meetings.sum_meetings` with no temporary array."""
    sums = np.empty((2, len(block.starts) - 1))
    _sum_meetings(block.weights.ravel(), block.squares.ravel(), block.starts, sums)
    return sums
