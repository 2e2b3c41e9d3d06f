"""One compiled call gives a metric or the curve of a small sample, where steps in Python would take most of the time.

Each call takes labels, the label of a positive, scores, and weights or None, in aligned arrays. It has no answer unless
the sample is *plain*: the labels are 0 and that one, both occur, and every score and weight is an ordinary number.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Floats, Ints
from rocsolid.counting.folds import GAIN, OUT_OF
from rocsolid.counting.kernels.entries import accumulate, write_entries
from rocsolid.counting.kernels.folds import room_for_ends, sum_packed_keys, sum_piece
from rocsolid.counting.kernels.scatter import BucketRule, scatter
from rocsolid.counting.kernels.sort import sort_pieces
from rocsolid.counting.kernels.splitter import WHOLE
from rocsolid.counting.keys import LAST_KEY, in_order
from rocsolid.counting.packed import ORDINARY_WEIGHTS
from rocsolid.counting.terms import Term
from rocsolid.runtime import jit

_ONE_CELL = WHOLE.table
_LIGHTEST, _HEAVIEST = ORDINARY_WEIGHTS


@jit.portable
def _sort(
    labels: Ints, one: int, scores: Floats, weight: Floats | None, packed_keys: Array, payload: Floats | None
) -> tuple[Ints, Ints, Floats]:
    """Sorts the rows as one piece. Returns its three edges, its number of entries and the weight of each class."""
    size, is_positive = len(labels), np.empty(len(labels), np.bool_)
    sums, bits = np.zeros((1, 3, 2)), scores.view(np.int64)
    # One allocation serves three small arrays, since each would cost as much as several rows.
    room = np.zeros(6, np.int64)
    edges, entries, cursors = room[:3], room[3:4], room[4:]
    positives = negatives = numbers = above_zero = 0
    for row in range(size):
        is_positive[row] = labels[row] == one
        positives, negatives = positives + (labels[row] == one), negatives + (labels[row] == 0)
        numbers += scores[row] == scores[row]
        # By the bits, as `scatter` goes: a processor that is set to flush denormals takes a negative one for 0.
        above_zero += in_order(bits[row], LAST_KEY) >= 0
        if weight is not None:
            numbers -= not _LIGHTEST < weight[row] < _HEAVIEST
    if positives and negatives and positives + negatives == numbers == size:
        edges[1], edges[2], cursors[1] = above_zero, size, above_zero
        by_sign = BucketRule(LAST_KEY, -1, _ONE_CELL, first_cell=0, shift=0, layout=edges, run_bits=0)
        scatter(bits, is_positive, None, weight, 0, by_sign, cursors, packed_keys, payload, _ONE_CELL, None)
        sort_pieces(packed_keys, payload, edges, entries, sums)
    return edges, entries, sums[:, 0 if weight is None else 1]


@jit.portable
def _entries(
    labels: Ints, one: int, scores: Floats, weight: Floats | None, payload: Floats | None
) -> tuple[Ints, Floats, Floats]:
    """Returns the keys and the flat weights of the tally, and the weight of each class."""
    packed_keys = np.empty(len(labels), np.uint64)
    edges, entries, totals = _sort(labels, one, scores, weight, packed_keys, payload)
    keys, weights = np.empty(entries[0], np.int64), np.empty(2 * entries[0])
    write_entries(
        packed_keys, payload, edges, entries, keys, weights, weights if weight is None else np.empty(len(weights))
    )
    return keys, weights, totals


def _compiled(loop: Callable[..., Any], is_weighted: bool) -> Any:
    integers, floats = (types.Array(kind, 1, "C", readonly=True) for kind in (types.int64, types.float64))
    return jit.kernel(
        loop, signature=(integers, types.int64, floats, floats if is_weighted else types.none, types.float64)
    )


@cache
def _measure_loop(term: Term, parameters: Callable[..., tuple[float, ...]], is_weighted: bool) -> Callable[..., float]:
    """Returns the kernel that gives a metric, or NaN.

    The kernel also takes a setting. `parameters` turns that and the classes' weights into the term's parameters.
    """

    def plain(labels: Ints, one: int, scores: Floats, weight: None, setting: float) -> float:
        packed_keys = np.empty(len(labels), np.uint64)
        edges, _, totals = _sort(labels, one, scores, None, packed_keys, None)
        given = (0.0, 0.0, *parameters(totals[0, POSITIVE], totals[0, NEGATIVE], setting))
        sums = sum_packed_keys(term, packed_keys, edges, given, room_for_ends(len(packed_keys)))
        return sums[GAIN] / sums[OUT_OF]

    def weighted(labels: Ints, one: int, scores: Floats, weight: Floats, setting: float) -> float:
        keys, weights, totals = _entries(labels, one, scores, weight, np.empty(len(labels)))
        given = (0.0, 0.0, *parameters(totals[0, POSITIVE], totals[0, NEGATIVE], setting))
        sums = sum_piece(term, weights, 0, len(keys), given)
        return min(sums[GAIN] / sums[OUT_OF], 1.0)

    loop: Callable[..., float] = _compiled(weighted if is_weighted else plain, is_weighted)
    return loop


@jit.portable
def _with_flagged(keys: Ints, weights: Floats, totals: Floats) -> tuple[Ints, Floats, Floats]:
    """Returns the keys and the weights with a row for each class: what is flagged before the first and with each."""
    flagged = np.empty((2, len(keys) + 1))
    flagged[:, 0] = 0
    if len(keys):
        starts = np.array([0, len(keys)])
        accumulate(weights, starts, np.zeros((1, 2)), totals.copy(), flagged[NEGATIVE, 1:], flagged[POSITIVE, 1:])
    return keys, weights, flagged


@jit.portable
def _curve(keys: Ints, weights: Floats, totals: Floats) -> tuple[Floats, Floats, Floats]:
    flagged = _with_flagged(keys, weights, totals)[2]
    for i in range(len(keys)):
        keys[i] = in_order(~keys[i], LAST_KEY)
    return keys.view(np.float64), flagged[POSITIVE], flagged[NEGATIVE]


@cache
def _curve_loop(is_weighted: bool) -> Callable[..., tuple[Floats, Floats, Floats]]:
    """Returns the kernel that gives the distinct scores, or none, then `tp` and `fp` before the first and at each."""

    def plain(labels: Ints, one: int, scores: Floats, weight: None, _: float) -> tuple[Floats, Floats, Floats]:
        return _curve(*_entries(labels, one, scores, None, None))

    def weighted(labels: Ints, one: int, scores: Floats, weight: Floats, _: float) -> tuple[Floats, Floats, Floats]:
        return _curve(*_entries(labels, one, scores, weight, np.empty(len(labels))))

    loop: Callable[..., tuple[Floats, Floats, Floats]] = _compiled(weighted if is_weighted else plain, is_weighted)
    return loop


@cache
def _entries_loop(is_weighted: bool) -> Any:
    """Returns the kernel that gives the keys, or none, the flat weights, and what is flagged with each key."""

    def plain(labels: Ints, one: int, scores: Floats, weight: None, _: float) -> tuple[Ints, Floats, Floats]:
        return _with_flagged(*_entries(labels, one, scores, None, None))

    def weighted(labels: Ints, one: int, scores: Floats, weight: Floats, _: float) -> tuple[Ints, Floats, Floats]:
        return _with_flagged(*_entries(labels, one, scores, weight, np.empty(len(labels))))

    return _compiled(weighted if is_weighted else plain, is_weighted)


def small_loop(rows: int, is_weighted: bool, gives: Any, parameters: Any = None) -> Any:
    """Does `shortcut.small_loop`."""
    if callable(gives):
        return _measure_loop(gives, parameters, is_weighted)
    return _curve_loop(is_weighted) if gives == "curve" else _entries_loop(is_weighted)
