"""The passes of `folds` as compiled loops around a measure's own term."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.np.unsafe.ndarray import to_fixed_tuple

from rocsolid import jit
from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.kernels import class_of, differ
from rocsolid.counting.terms import Entry, Term, slope, summands
from rocsolid.intrinsics import ONE, u64

_ROWS_AT_ONCE = 1024
# The rows and the positives so far share one integer, so that a row takes one addition and one store.
_ONE_ROW = 1 << 32
MOST_WORDS = 2**31 - 1
_NOTHING: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@njit(fastmath={"reassoc"}, forceinline=True)  # type: ignore[untyped-decorator]
def _plus(total: float, term: float) -> float:
    """An addition that may be taken out of turn, so that a loop of them runs on vectors."""
    return total + term


@jit.portable
def _with_entry(totals: tuple[float, ...], term: Term, entry: Entry, given: tuple[float, ...]) -> tuple[float, ...]:
    """The totals with an entry's `summands`. The compiler leaves out the work for those that are never read."""
    added = summands(entry, term(entry, *given[2:]))
    for column in range(6):
        totals = tuple_setitem(totals, column, _plus(totals[column], added[column]))
    return totals


@jit.portable
def sum_piece(term: Term, weights: Floats, start: int, stop: int, given: tuple[float, ...]) -> tuple[float, ...]:
    """The sums of the `summands` of some entries."""
    fp, tp, totals = given[0], given[1], _NOTHING
    for i in range(u64(start), u64(stop)):
        entry = Entry(tp, fp, weights[i + i + ONE], weights[i + i])
        totals, tp, fp = _with_entry(totals, term, entry, given), tp + entry.positives, fp + entry.negatives
    return totals


@jit.portable
def room_for_ends(rows: int) -> Ints:
    """Where `sum_words` keeps the counts at the end of each entry of a batch."""
    return np.empty(min(rows, _ROWS_AT_ONCE) + 2, np.int64)


@jit.portable
def _by_class(counts: int) -> tuple[float, float]:
    rows, positives = np.int32(counts >> 32), np.int32(counts)
    return np.float64(positives), np.float64(np.int32(rows - positives))


@jit.portable
def sum_words(term: Term, words: Array, edges: Ints, given: tuple[float, ...], ends: Ints) -> tuple[float, ...]:
    """The same for a piece of sorted rows."""
    counts, totals, ends[0] = 0, _NOTHING, 0
    for bucket in range(2):
        for start in range(edges[bucket], edges[bucket + 1], _ROWS_AT_ONCE):
            stop, n_ended = min(start + _ROWS_AT_ONCE, edges[bucket + 1]), u64(0)
            is_last = stop == edges[bucket + 1]
            for i in range(u64(start), u64(stop - is_last)):
                counts += _ONE_ROW + class_of(words[i])
                ends[n_ended + ONE] = counts
                n_ended += u64(differ(words[i], words[i + ONE]))
            if is_last:
                counts, n_ended = counts + _ONE_ROW + class_of(words[stop - 1]), n_ended + ONE
                ends[n_ended] = counts
            for i in range(n_ended):
                tp, fp = _by_class(ends[i])
                entry = Entry(given[1] + tp, given[0] + fp, *_by_class(ends[i + ONE] - ends[i]))
                totals = _with_entry(totals, term, entry, given)
            ends[0] = ends[n_ended]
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
def word_summing_loop(term: Term, n_sums: int) -> Callable[[Array, Ints, Floats, Floats], None]:
    """The same for sorted rows."""
    width = term.__code__.co_argcount + 1

    def loop(words: Array, edges: Ints, given: Floats, sums: Floats) -> None:
        ends = room_for_ends(edges[-1] - edges[0])
        for piece in range(len(sums)):
            totals = sum_words(term, words, edges[2 * piece :], to_fixed_tuple(given[piece], width), ends)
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
