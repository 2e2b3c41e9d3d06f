"""The passes of `folds` as compiled loops around a measure's own term. Importing this module imports Numba."""

from collections.abc import Callable
from functools import cache

from numba.cpython.unsafe.tuple import tuple_setitem
from numba.np.unsafe.ndarray import to_fixed_tuple

from rocsolid import jit
from rocsolid.arrays import Floats, Ints
from rocsolid.counting.folds import Entry, Term, slope, summands
from rocsolid.counting.kernels import ONE, u64


@jit.portable
def sum_piece(term: Term, weights: Floats, start: int, stop: int, given: tuple[float, ...]) -> tuple[float, ...]:
    """The sums of the `summands` of some entries. The compiler leaves out the work for those that are not read."""
    fp, tp, totals = given[0], given[1], (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for i in range(u64(start), u64(stop)):
        entry = Entry(tp, fp, weights[i + i + ONE], weights[i + i])
        added = summands(entry, term(entry, *given[2:]))
        for column in range(6):
            totals = tuple_setitem(totals, column, totals[column] + added[column])
        tp, fp = tp + entry.positives, fp + entry.negatives
    return totals


@cache
def summing_loop(term: Term, n_sums: int) -> Callable[[Floats, Ints, Floats, Floats], None]:
    """The loop behind `sum_terms`."""
    width = term.__code__.co_argcount + 1

    def loop(weights: Floats, starts: Ints, given: Floats, sums: Floats) -> None:
        for piece in range(len(starts) - 1):
            totals = sum_piece(term, weights, starts[piece], starts[piece + 1], to_fixed_tuple(given[piece], width))
            for column in range(n_sums):
                sums[piece, column] = totals[column]

    return jit.kernel(loop)


@cache
def slope_loop(term: Term) -> Callable[[Floats, Floats, Ints, Floats, Floats, Floats, Floats], None]:
    """The loop behind `find_slopes`."""
    width = term.__code__.co_argcount + 1

    def loop(
        weights: Floats, squares: Floats, starts: Ints, given: Floats, frame: Floats, slopes: Floats, spread: Floats
    ) -> None:
        for piece in range(len(starts) - 1):
            row = to_fixed_tuple(given[piece], width)
            fp, tp, spread0, spread1 = row[0], row[1], 0.0, 0.0
            rest0, rest1, scale = frame[piece, 0], frame[piece, 1], frame[piece, 2]
            for i in range(u64(starts[piece]), u64(starts[piece + 1])):
                entry = Entry(tp, fp, weights[i + i + ONE], weights[i + i])
                share = term(entry, *row[2:])
                slope0 = slope(share.per_negative_here, share.per_negative_above, rest0, scale)
                slope1 = slope(share.per_positive_here, share.per_positive_above, rest1, scale)
                slopes[i + i], slopes[i + i + ONE] = slope0, slope1
                spread0 += squares[i + i] * slope0 * slope0
                spread1 += squares[i + i + ONE] * slope1 * slope1
                rest0, rest1 = rest0 - share.per_negative_above, rest1 - share.per_positive_above
                tp, fp = tp + entry.positives, fp + entry.negatives
            spread[piece, 0], spread[piece, 1] = spread0, spread1

    return jit.kernel(loop)
