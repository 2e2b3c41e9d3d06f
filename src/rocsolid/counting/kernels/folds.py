"""These kernels make the passes of `counting.folds` as compiled loops around a metric's own term."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.kernels.intrinsics import as_tuple
from rocsolid.counting.packed import ONE, class_of, differ, u64
from rocsolid.counting.second_pass import sum_of_squares
from rocsolid.counting.sorted_rows import UnmergedBlock
from rocsolid.counting.tally import Block
from rocsolid.counting.terms import Entry, Term, gradient, summands
from rocsolid.runtime import jit

_ROWS_AT_ONCE = 1024
# The rows and the positives so far share one integer, so that a row takes one addition and one store.
_ONE_ROW = 1 << 32
_MOST_PACKED_KEYS = 2**31 - 1
NO_SUMS: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@njit(fastmath={"reassoc"}, forceinline=True)  # type: ignore[untyped-decorator]
def _plus(total: float, term: float) -> float:
    """Adds two numbers in a way that the compiler may reorder, so that a loop of additions runs on vectors."""
    return total + term


@jit.portable
def plus_each(totals: tuple[float, ...], added: tuple[float, ...]) -> tuple[float, ...]:
    """Adds six numbers to six totals. The compiler leaves out the work for totals that are never read."""
    return (
        _plus(totals[0], added[0]),
        _plus(totals[1], added[1]),
        _plus(totals[2], added[2]),
        _plus(totals[3], added[3]),
        _plus(totals[4], added[4]),
        _plus(totals[5], added[5]),
    )


@jit.portable
def _with_entry(totals: tuple[float, ...], term: Term, entry: Entry, given: tuple[float, ...]) -> tuple[float, ...]:
    return plus_each(totals, summands(entry, term(entry, *given[2:])))


@jit.portable
def sum_piece(term: Term, weights: Floats, start: int, stop: int, given: tuple[float, ...]) -> tuple[float, ...]:
    """Returns the sums of the `summands` of the entries from `start` to `stop`."""
    fp, tp, totals = given[0], given[1], NO_SUMS
    for i in range(u64(start), u64(stop)):
        entry = Entry(tp, fp, weights[i + i + ONE], weights[i + i])
        totals, tp, fp = _with_entry(totals, term, entry, given), tp + entry.positives, fp + entry.negatives
    return totals


@jit.portable
def room_for_ends(rows: int) -> Ints:
    """Allocates the array in which `sum_packed_keys` keeps the counts at the end of each entry of a batch."""
    return np.empty(min(rows, _ROWS_AT_ONCE) + 2, np.int64)


@jit.portable
def _by_class(counts: int) -> tuple[float, float]:
    rows, positives = np.int32(counts >> 32), np.int32(counts)
    return np.float64(positives), np.float64(np.int32(rows - positives))


@jit.portable
def sum_packed_keys(
    term: Term, packed_keys: Array, edges: Ints, given: tuple[float, ...], ends: Ints
) -> tuple[float, ...]:
    """Returns the sums of the `summands` of a piece of sorted rows, whose ties it merges on the way."""
    counts, totals, ends[0] = 0, NO_SUMS, 0
    for bucket in range(2):
        for start in range(edges[bucket], edges[bucket + 1], _ROWS_AT_ONCE):
            stop, n_ended = min(start + _ROWS_AT_ONCE, edges[bucket + 1]), u64(0)
            is_last = stop == edges[bucket + 1]
            for i in range(u64(start), u64(stop - is_last)):
                counts += _ONE_ROW + class_of(packed_keys[i])
                ends[n_ended + ONE] = counts
                n_ended += u64(differ(packed_keys[i], packed_keys[i + ONE]))
            if is_last:
                counts, n_ended = counts + _ONE_ROW + class_of(packed_keys[stop - 1]), n_ended + ONE
                ends[n_ended] = counts
            for i in range(n_ended):
                tp, fp = _by_class(ends[i])
                entry = Entry(given[1] + tp, given[0] + fp, *_by_class(ends[i + ONE] - ends[i]))
                totals = _with_entry(totals, term, entry, given)
            ends[0] = ends[n_ended]
    return totals


@cache
def _summing_loop(term: Term, n_sums: int) -> Callable[[Floats, Ints, Floats, Floats], None]:
    """Returns the kernel behind `sum_terms` for this term."""
    width = term.__code__.co_argcount + 1

    def loop(weights: Floats, starts: Ints, given: Floats, sums: Floats) -> None:
        for piece in range(len(starts) - 1):
            totals = sum_piece(term, weights, starts[piece], starts[piece + 1], as_tuple(given[piece], width))
            for column in range(n_sums):
                sums[piece, column] = totals[column]

    return jit.kernel(loop)


@cache
def _packed_summing_loop(term: Term, n_sums: int) -> Callable[[Array, Ints, Floats, Floats], None]:
    """Returns the kernel that sums this term over sorted rows."""
    width = term.__code__.co_argcount + 1

    def loop(packed_keys: Array, edges: Ints, given: Floats, sums: Floats) -> None:
        ends = room_for_ends(edges[-1] - edges[0])
        for piece in range(len(sums)):
            totals = sum_packed_keys(term, packed_keys, edges[2 * piece :], as_tuple(given[piece], width), ends)
            for column in range(n_sums):
                sums[piece, column] = totals[column]

    return jit.kernel(loop)


@cache
def _gradient_loop(term: Term) -> Callable[[Floats, Floats, Ints, Floats, Floats, Floats, Floats], None]:
    """Returns the kernel behind `gradients` for this term."""
    width = term.__code__.co_argcount + 1

    def loop(
        weights: Floats, squares: Floats, starts: Ints, given: Floats, frame: Floats, found: Floats, sums: Floats
    ) -> None:
        for piece in range(len(starts) - 1):
            row = as_tuple(given[piece], width)
            fp, tp, sum0, sum1 = row[0], row[1], 0.0, 0.0
            rest0, rest1, scale = frame[piece, 0], frame[piece, 1], frame[piece, 2]
            for i in range(u64(starts[piece]), u64(starts[piece + 1])):
                entry = Entry(tp, fp, weights[i + i + ONE], weights[i + i])
                share = term(entry, *row[2:])
                gradient0 = gradient(share.per_negative_here, share.per_negative_above, rest0, scale)
                gradient1 = gradient(share.per_positive_here, share.per_positive_above, rest1, scale)
                found[i + i], found[i + i + ONE] = gradient0, gradient1
                sum0 += squares[i + i] * gradient0 * gradient0
                sum1 += squares[i + i + ONE] * gradient1 * gradient1
                rest0, rest1 = rest0 - share.per_negative_above, rest1 - share.per_positive_above
                tp, fp = tp + entry.positives, fp + entry.negatives
            sums[piece, 0], sums[piece, 1] = sum0, sum1

    return jit.kernel(loop)


def sum_entries(block: Block, term: Term, given: Floats, n_sums: int) -> Floats:
    """Does `folds.sum_entries` with no temporary array."""
    sums = np.empty((len(block.starts) - 1, n_sums))
    _summing_loop(term, n_sums)(block.weights.ravel(), block.starts, given[block.pieces], sums)
    return sums


def gradients(block: Block, term: Term, given: Floats, frame: Floats) -> tuple[Floats, Floats]:
    """Does `second_pass.gradients` with no temporary array."""
    found, sums = np.empty(block.weights.shape), np.empty((len(block.starts) - 1, 2))
    entries = (block.weights.ravel(), block.squares.ravel(), block.starts)
    _gradient_loop(term)(*entries, given[block.pieces], frame[block.pieces], found.ravel(), sums)
    return found, sums


def sum_unmerged(block: UnmergedBlock, term: Term, given: Floats, n_sums: int) -> Floats:
    """Does `sorted_rows.sum_unmerged`. Rows without weights need no table of entries."""
    packed_keys, payload, edges = block.rows
    if payload is not None or edges[-1] - edges[0] > _MOST_PACKED_KEYS:
        return sum_entries(block.tally.block(block.index), term, given, n_sums)
    sums = np.empty((len(edges) // 2, n_sums))
    _packed_summing_loop(term, n_sums)(packed_keys, edges, given[block.pieces], sums)
    return sums


def square_unmerged(block: UnmergedBlock, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
    """Does `sorted_rows.square_unmerged`."""
    return sum_of_squares(block.tally.block(block.index), term, given, frame, added)
