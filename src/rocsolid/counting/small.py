"""A measure of a small, plain sample in one compiled call, where the steps in Python would take most of the time."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import types

from rocsolid import jit
from rocsolid.arrays import Floats, Ints
from rocsolid.counting.folds import GAIN, OUT_OF, Term
from rocsolid.counting.kernels import merge_ties, scatter, sort_buckets
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY
from rocsolid.counting.loops import sum_piece

_ONE_CELL = np.zeros(1, np.uint16)
_FIRST_KEYS = np.array([FIRST_KEY, 0])
_LIGHTEST, _HEAVIEST = 1e-30, 1e30


@jit.portable
def _count(labels: Ints, one: int, scores: Floats, weight: Floats | None, payload: Floats | None) -> Floats:
    """The weights of the tally, flat, and none at all unless the sample is plain."""
    size, bits = len(labels), scores.view(np.int64)
    is_positive = np.empty(size, np.bool_)
    positives = negatives = numbers = above_zero = 0
    for row in range(size):
        is_positive[row] = labels[row] == one
        positives, negatives = positives + (labels[row] == one), negatives + (labels[row] == 0)
        numbers, above_zero = numbers + (scores[row] == scores[row]), above_zero + (scores[row] >= 0)
        if weight is not None:
            numbers -= not _LIGHTEST < weight[row] < _HEAVIEST
    if not (positives and negatives and positives + negatives == numbers == size):
        return np.empty(0)
    integers, words = np.empty(size + 7, np.int64), np.empty(size, np.uint64)
    edges, cursors, entries, keys = integers[:3], integers[3:5], integers[5:7], integers[7:]
    edges[0], edges[1], edges[2], cursors[0], cursors[1] = 0, above_zero, size, 0, above_zero
    scatter(bits, LAST_KEY, -1, _ONE_CELL, 0, 0, None, is_positive, weight, cursors, words, payload)
    sort_buckets(words, payload, edges, entries, np.empty((3, 2, 2)))
    weights = np.empty(2 * (entries[0] + entries[1]))
    merge_ties(
        words,
        payload,
        edges,
        entries,
        _FIRST_KEYS,
        keys,
        weights,
        weights if weight is None else np.empty(len(weights)),
    )
    return weights


@cache
def in_one_call(
    term: Term, parameters: tuple[float, ...], is_weighted: bool
) -> Callable[[Ints, int, Floats, Floats | None], float]:
    """A function of labels, the label of a positive, scores and weights, which gives the measure or NaN.

    It gives NaN unless the labels are 0 and that one, both occur, and every score and weight is an ordinary number.
    """
    given = (0.0, 0.0, *parameters)

    def plain(labels: Ints, one: int, scores: Floats, weight: None) -> float:
        weights = _count(labels, one, scores, None, None)
        sums = sum_piece(term, weights, 0, len(weights) // 2, given)
        return sums[GAIN] / sums[OUT_OF]

    def weighted(labels: Ints, one: int, scores: Floats, weight: Floats) -> float:
        weights = _count(labels, one, scores, weight, np.empty(len(labels)))
        sums = sum_piece(term, weights, 0, len(weights) // 2, given)
        return sums[GAIN] / sums[OUT_OF]

    integers, floats = (types.Array(kind, 1, "C", readonly=True) for kind in (types.int64, types.float64))
    signature = (integers, types.int64, floats, floats if is_weighted else types.none)
    loop: Callable[..., float] = weighted if is_weighted else plain
    return jit.kernel(loop, signature=signature)
