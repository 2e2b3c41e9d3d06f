"""The isotonic reliability curve of a tally of one group, and the Brier scores that it gives."""

from functools import partial

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, Tally
from rocsolid.measures.bins import BinSums
from rocsolid.measures.losses import probabilities
from rocsolid.measures.rounding import SLACK


def _pooled(steps: BinSums) -> BinSums:
    """Pools runs until their share of positives falls strictly (Ayer and others, 1955)."""
    from scipy.optimize import isotonic_regression

    sizes = steps.weights[:, NEGATIVE] + steps.weights[:, POSITIVE]
    pooled = steps.joined(
        isotonic_regression(steps.weights[:, POSITIVE] / sizes, weights=sizes, increasing=False).blocks
    )
    # Rounding in the running means can leave neighbours of equal odds apart.
    negatives, positives = pooled.weights.T
    falls = positives[:-1] * negatives[1:] > positives[1:] * negatives[:-1] * SLACK
    return pooled.joined(np.flatnonzero(np.concatenate([[True], falls, [True]])))


def _steps_of(block: Block, order: Order) -> BinSums:
    return _pooled(BinSums.of_entries(block, probabilities(order, block.keys)[POSITIVE]))


def isotonic_steps(tally: Tally) -> BinSums:
    """Returns the steps of the isotonic regression of the labels on the scores. They are the same at any prevalence.

    What is pooled within a block is pooled in the whole, so only each block's few steps are gathered. Their
    `scores` are those of the probability of a positive.
    """
    return _pooled(BinSums.in_turn(tally.map(partial(_steps_of, order=tally.order))))


def recalibrated_brier(shares: Floats) -> float:
    """Returns the Brier score of giving each step its own rate, from the population's share in each step and class."""
    return float((shares.prod(axis=1) / shares.sum(axis=1)).sum())
