"""Counts of positive-negative pairs, and of ties, in a tally of one group."""

from typing import Any

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE
from rocsolid.counting.tally import Block, Tally, sums_before


def count_pairs(tally: Tally, *, whole: bool) -> tuple[Any, Any, Any]:
    """The concordant, tied and discordant pairs: exact Python integers where the weights are `whole` numbers."""
    above, may_overflow = tally.above, tally.totals.prod() > 2**62

    def count(block: Block) -> list[Any]:
        here, before = block.weights, sums_before(block.weights, block.starts) + block.for_each_entry(above)
        if whole:
            here, before = (
                sums.astype(np.int64).astype(object if may_overflow else np.int64) for sums in (here, before)
            )
        positives, negatives = here[:, POSITIVE], here[:, NEGATIVE]
        products = (before[:, POSITIVE] * negatives, positives * negatives, positives * before[:, NEGATIVE])
        return [(int if whole else float)(pairs.sum()) for pairs in products]

    concordant, tied, discordant = map(sum, zip(*tally.map(count), strict=True))
    return concordant, tied, discordant


def rank_variance(tally: Tally) -> float:
    """The variance of Mann-Whitney's U when the classes are alike, allowing for ties (Lehmann, 1975)."""
    size = float(tally.totals.sum())

    def spread(block: Block) -> float:
        tied = block.weights[:, NEGATIVE] + block.weights[:, POSITIVE]
        return float((tied * (size - tied) * (size + tied)).sum())

    return float(tally.totals.prod()) * sum(tally.map(spread)) / (12 * size * (size - 1))
