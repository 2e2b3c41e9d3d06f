"""A measure or the curve of a small sample in one compiled call, where the steps in Python would take most of the time.

Each call takes labels, the label of a positive, scores, and weights or None. It has no answer unless the sample is
*plain*: the labels are 0 and that one, both occur, every score and weight is an ordinary number, and all are aligned.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from rocsolid import jit
from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Floats, Ints
from rocsolid.counting.folds import GAIN, OUT_OF
from rocsolid.counting.kernels.entries import accumulate, merge_ties
from rocsolid.counting.kernels.folds import room_for_ends, sum_piece, sum_words
from rocsolid.counting.kernels.scatter import scatter
from rocsolid.counting.kernels.sort import sort_pieces
from rocsolid.counting.keys import LAST_KEY, in_order
from rocsolid.counting.splitter import WHOLE
from rocsolid.counting.terms import Term
from rocsolid.intrinsics import u64

_ONE_CELL = WHOLE.table
_LIGHTEST, _HEAVIEST = 1e-30, 1e30


@jit.portable
def _sort(
    labels: Ints, one: int, scores: Floats, weight: Floats | None, words: Array, payload: Floats | None
) -> tuple[Ints, Floats]:
    """Sorts the rows as one piece. Gives its three edges and its number of entries, then the weight of each class."""
    size, is_positive = len(labels), np.empty(len(labels), np.bool_)
    found, sums, bits = np.zeros(7, np.int64), np.zeros((1, 3, 2)), scores.view(np.int64)
    positives = negatives = numbers = above_zero = 0
    addresses = labels.ctypes.data | scores.ctypes.data | (u64(0) if weight is None else weight.ctypes.data)
    for row in range(0 if addresses & u64(7) else size):
        is_positive[row] = labels[row] == one
        positives, negatives = positives + (labels[row] == one), negatives + (labels[row] == 0)
        numbers += scores[row] == scores[row]
        # By the bits, as `scatter` goes: a processor that is set to flush denormals takes a negative one for 0.
        above_zero += in_order(bits[row], LAST_KEY) >= 0
        if weight is not None:
            numbers -= not _LIGHTEST < weight[row] < _HEAVIEST
    if positives and negatives and positives + negatives == numbers == size:
        edges, entries, first_key, cursors = found[:3], found[3:4], found[4:5], found[5:]
        edges[1], edges[2], cursors[1] = above_zero, size, above_zero
        scatter(bits, LAST_KEY, -1, _ONE_CELL, 0, 0, None, 0, is_positive, weight, 0, cursors, words, payload, None)
        sort_pieces(words, payload, edges, entries, first_key, sums)
    return found, sums[:, 0 if weight is None else 1]


@jit.portable
def _entries(
    labels: Ints, one: int, scores: Floats, weight: Floats | None, payload: Floats | None
) -> tuple[Ints, Floats, Floats]:
    """The keys and the flat weights of the tally, and the weight of each class."""
    words = np.empty(len(labels), np.uint64)
    found, totals = _sort(labels, one, scores, weight, words, payload)
    keys, weights = np.empty(found[3], np.int64), np.empty(2 * found[3])
    merge_ties(
        words, payload, found[:3], found[3:], keys, weights, weights if weight is None else np.empty(len(weights))
    )
    return keys, weights, totals


def _compiled(loop: Callable[..., Any], is_weighted: bool, *further: Any) -> Any:
    integers, floats = (types.Array(kind, 1, "C", readonly=True) for kind in (types.int64, types.float64))
    return jit.kernel(loop, signature=(integers, types.int64, floats, floats if is_weighted else types.none, *further))


def measure_loop(term: Term, parameters: Callable[..., tuple[float, ...]], is_weighted: bool) -> Callable[..., float]:
    """Gives the measure, or NaN. It also takes a setting, from which and the classes' weights come the `parameters`."""

    def plain(labels: Ints, one: int, scores: Floats, weight: None, setting: float) -> float:
        words = np.empty(len(labels), np.uint64)
        edges, totals = _sort(labels, one, scores, None, words, None)
        given = (0.0, 0.0, *parameters(totals[0, POSITIVE], totals[0, NEGATIVE], setting))
        sums = sum_words(term, words, edges, given, room_for_ends(len(words)))
        return sums[GAIN] / sums[OUT_OF]

    def weighted(labels: Ints, one: int, scores: Floats, weight: Floats, setting: float) -> float:
        keys, weights, totals = _entries(labels, one, scores, weight, np.empty(len(labels)))
        given = (0.0, 0.0, *parameters(totals[0, POSITIVE], totals[0, NEGATIVE], setting))
        sums = sum_piece(term, weights, 0, len(keys), given)
        return min(sums[GAIN] / sums[OUT_OF], 1.0)

    loop: Callable[..., float] = _compiled(weighted if is_weighted else plain, is_weighted, types.float64)
    return loop


@jit.portable
def _curve(keys: Ints, weights: Floats, totals: Floats) -> tuple[Floats, Floats, Floats]:
    tp, fp = np.zeros(len(keys) + 1), np.zeros(len(keys) + 1)
    if len(keys):
        accumulate(weights, np.array([0, len(keys)]), np.zeros((1, 2)), totals.copy(), fp[1:], tp[1:])
    for i in range(len(keys)):
        keys[i] = in_order(~keys[i], LAST_KEY)
    return keys.view(np.float64), tp, fp


def curve_loop(is_weighted: bool) -> Callable[..., tuple[Floats, Floats, Floats]]:
    """Gives the distinct scores, or none, and `tp` and `fp` on flagging nothing and then down to each."""

    def plain(labels: Ints, one: int, scores: Floats, weight: None) -> tuple[Floats, Floats, Floats]:
        return _curve(*_entries(labels, one, scores, None, None))

    def weighted(labels: Ints, one: int, scores: Floats, weight: Floats) -> tuple[Floats, Floats, Floats]:
        return _curve(*_entries(labels, one, scores, weight, np.empty(len(labels))))

    loop: Callable[..., tuple[Floats, Floats, Floats]] = _compiled(weighted if is_weighted else plain, is_weighted)
    return loop
