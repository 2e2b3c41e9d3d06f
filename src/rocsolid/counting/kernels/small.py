"""A measure of a small, plain sample in one compiled call, where the steps in Python would take most of the time."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import types

from rocsolid import jit
from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.folds import GAIN, OUT_OF, Term
from rocsolid.counting.kernels.entries import merge_ties
from rocsolid.counting.kernels.folds import room_for_ends, sum_piece, sum_words
from rocsolid.counting.kernels.scatter import scatter
from rocsolid.counting.kernels.sort import sort_pieces
from rocsolid.counting.keys import LAST_KEY
from rocsolid.counting.splitter import WHOLE

_ONE_CELL = WHOLE.table
_LIGHTEST, _HEAVIEST = 1e-30, 1e30


@jit.portable
def _sort(labels: Ints, one: int, scores: Floats, weight: Floats | None, words: Array, payload: Floats | None) -> Ints:
    """Sorts the rows as one piece. Gives its three edges and its number of entries: 0 unless the sample is plain."""
    size, is_positive, found = len(labels), np.empty(len(labels), np.bool_), np.zeros(7, np.int64)
    positives = negatives = numbers = above_zero = 0
    for row in range(size):
        is_positive[row] = labels[row] == one
        positives, negatives = positives + (labels[row] == one), negatives + (labels[row] == 0)
        numbers, above_zero = numbers + (scores[row] == scores[row]), above_zero + (scores[row] >= 0)
        if weight is not None:
            numbers -= not _LIGHTEST < weight[row] < _HEAVIEST
    if positives and negatives and positives + negatives == numbers == size:
        edges, entries, first_key, cursors = found[:3], found[3:4], found[4:5], found[5:]
        edges[1], edges[2], cursors[1], bits = above_zero, size, above_zero, scores.view(np.int64)
        scatter(bits, LAST_KEY, -1, _ONE_CELL, 0, 0, None, 0, is_positive, weight, 0, cursors, words, payload, None)
        sort_pieces(words, payload, edges, entries, first_key, np.zeros((1, 3, 2)))
    return found


@cache
def in_one_call(
    term: Term, parameters: tuple[float, ...], is_weighted: bool
) -> Callable[[Ints, int, Floats, Floats | None], float]:
    """A function of labels, the label of a positive, scores and weights, which gives the measure or NaN.

    It gives NaN unless the labels are 0 and that one, both occur, and every score and weight is an ordinary number.
    """
    given = (0.0, 0.0, *parameters)

    def plain(labels: Ints, one: int, scores: Floats, weight: None) -> float:
        words = np.empty(len(labels), np.uint64)
        edges = _sort(labels, one, scores, None, words, None)
        sums = sum_words(term, words, edges, given, room_for_ends(len(words)))
        return sums[GAIN] / sums[OUT_OF]

    def weighted(labels: Ints, one: int, scores: Floats, weight: Floats) -> float:
        words, payload = np.empty(len(labels), np.uint64), np.empty(len(labels))
        found = _sort(labels, one, scores, weight, words, payload)
        size = found[3]
        weights = np.empty(2 * size)
        merge_ties(words, payload, found[:3], found[3:], np.empty(size, np.int64), weights, np.empty(2 * size))
        sums = sum_piece(term, weights, 0, size, given)
        return sums[GAIN] / sums[OUT_OF]

    integers, floats = (types.Array(kind, 1, "C", readonly=True) for kind in (types.int64, types.float64))
    signature = (integers, types.int64, floats, floats if is_weighted else types.none)
    loop: Callable[..., float] = weighted if is_weighted else plain
    return jit.kernel(loop, signature=signature)
