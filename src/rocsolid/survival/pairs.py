"""Counts the pairs of an earlier and a later row that a score puts in order, in n log n, with each row's part."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.dispatch import with_kernel
from rocsolid.runtime import threads


class PairWeights(NamedTuple):
    """For each row, the weight of the partners with which it is in order, where a tie counts half, and of them all."""

    in_order: Floats
    total: Floats


def _running(values: Floats) -> Floats:
    return np.cumulative_sum(values, include_initial=True)


@with_kernel("outranked", lambda ranks, *_: (len(ranks),), saves_ns=300, compiles_in=0.6)
def weight_outranked(ranks: Ints, weights: Floats, ends: Ints, n_bits: int) -> Floats:
    """Sums for each row the weights of the rows before its `end` that have a lower rank, and half of the tied ones.

    The `ends` never fall. The rows are split stably by each bit of their ranks in turn, and each row follows the span
    of those that agree with it so far, as in a wavelet matrix.
    """
    found, span, moved = np.zeros(len(ranks)), np.array([np.zeros_like(ends), ends]), ranks
    for bit in reversed(range(n_bits)):
        is_low, is_high = moved >> bit & 1 == 0, ranks >> bit & 1
        n_low, (start, stop) = _running(is_low), _running(weights * is_low).take(span)
        found += (stop - start) * is_high
        low_span = n_low.take(span)
        span = low_span + is_high * (n_low[-1] + span - 2 * low_span)
        order = np.append(is_low.nonzero()[0], (~is_low).nonzero()[0])
        moved, weights = moved.take(order), weights.take(order)
    start, stop = _running(weights).take(span)
    return np.asarray(found + (stop - start) / 2)


def pairs_by_row(
    ranks: Ints, before: tuple[Floats, Ints], after: tuple[Floats, Ints]
) -> tuple[PairWeights, PairWeights]:
    """Pairs each row with some rows before it, and then with some after it. The earlier should have the lower rank.

    `before` holds each row's weight as a partner, and where each row's partners end. `after` holds the same, and where
    they start.
    """
    last = int(ranks.max())

    def sweep(is_forward: bool) -> PairWeights:
        step, (weights, ends) = (1, before) if is_forward else (-1, after)
        own, ends = (ranks, ends) if is_forward else (last - ranks[::-1], len(ranks) - ends[::-1])
        weights = np.ascontiguousarray(weights[::step])
        return PairWeights(
            weight_outranked(own, weights, ends, last.bit_length())[::step], _running(weights)[ends][::step]
        )

    earlier, later = threads.parallel_map(sweep, [True, False], rows=4 * len(ranks))
    return earlier, later
