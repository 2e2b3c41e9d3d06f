"""The isotonic reliability curve of a tally of one group, and the Brier scores that it gives."""

from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, Tally
from rocsolid.measures.losses import probabilities
from rocsolid.measures.rounding import SLACK


class Steps(NamedTuple):
    """Runs of entries, first flagged first. Each array of sums has a column for each class."""

    first_key: Ints
    last_key: Ints
    weights: Floats
    squares: Floats
    forecasts: Floats
    """The sum of the weights times the probability of a positive."""

    def joined(self, starts: Ints) -> "Steps":
        """Joins the runs into longer ones, given the first of each and then the number of runs."""
        sums = (np.add.reduceat(of_steps, starts[:-1]) for of_steps in self[2:])
        return Steps(self.first_key[starts[:-1]], self.last_key[starts[1:] - 1], *sums)


def _pooled(steps: Steps) -> Steps:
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


def _steps_of(block: Block, order: Order) -> Steps:
    forecasts = block.weights * probabilities(order, block.keys)[POSITIVE][:, None]
    return _pooled(Steps(block.keys, block.keys, block.weights, block.squares, forecasts))


def isotonic_steps(tally: Tally) -> Steps:
    """Returns the steps of the isotonic regression of the labels on the scores. They are the same at any prevalence.

    What is pooled within a block is pooled in the whole, so only each block's few steps are gathered.
    """
    of_blocks = tally.map(partial(_steps_of, order=tally.order))
    return _pooled(Steps(*map(np.concatenate, zip(*of_blocks, strict=True))))


def recalibrated_brier(shares: Floats) -> float:
    """Returns the Brier score of giving each step its own rate, from the population's share in each step and class."""
    return float((shares.prod(axis=1) / shares.sum(axis=1)).sum())
