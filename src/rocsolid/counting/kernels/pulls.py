"""This kernel makes the sums of `counting.pulls` in a compiled loop."""

from rocsolid import jit
from rocsolid.arrays import Floats, Ints
from rocsolid.counting.kernels.folds import NO_SUMS, plus_each
from rocsolid.counting.terms import pull_summands, row_weight
from rocsolid.intrinsics import ONE, u64


@jit.kernel
def sum_pulls_by_piece(
    gradient: Floats, weights: Floats, squares: Floats, starts: Ints, added: Floats, sums: Floats
) -> None:
    """Fills the first six columns of `sums`. The tables about entries are flat, with the two classes in turn."""
    for piece in range(len(starts) - 1):
        least0, factor0, noise = added[piece, 0, 0], added[piece, 0, 1], added[piece, 0, 2]
        least1, factor1 = added[piece, 1, 0], added[piece, 1, 1]
        totals0, totals1 = NO_SUMS, NO_SUMS
        for i in range(u64(starts[piece]), u64(starts[piece + 1])):
            negative, positive, size0, size1 = i + i, i + i + ONE, least0, least1
            if factor0 > 0:
                size0 = row_weight(least0, factor0, weights[positive], squares[positive])
                size1 = row_weight(least1, factor1, weights[negative], squares[negative])
            slope0, slope1 = gradient[negative], gradient[positive]
            totals0 = plus_each(totals0, pull_summands(slope0, slope0 * size0, weights[positive], noise))
            totals1 = plus_each(totals1, pull_summands(slope1, slope1 * size1, weights[negative], noise))
        for column in range(6):
            sums[piece, 0, column], sums[piece, 1, column] = totals0[column], totals1[column]
