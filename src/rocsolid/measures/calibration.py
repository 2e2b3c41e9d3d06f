"""Scores as probabilities: their mean losses in each group.

Where lower scores mean positive, a score is the probability of the negative class.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints, Numbers
from rocsolid.caching import cached_property
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, OfBlock, Tally
from rocsolid.measures.fit import Fit, ratio

Loss: TypeAlias = Callable[[Floats, Floats, int], Floats]
"""What a row of a class costs, given the probabilities of its own class and of the other one."""


def score_range(tally: Tally) -> tuple[float, float]:
    """The least and the largest score of all groups."""
    last_keys = tally.map(lambda block: block.keys.max(), tally.blocks_of(tally.group_starts[1:] - 1))
    least, largest = sorted(tally.order.scores(np.array([tally.pieces.first_key.min(), max(last_keys)])).tolist())
    return least, largest


def are_probabilities(tally: Tally) -> bool:
    """Whether all scores lie from 0 to 1, as every other function here assumes."""
    least, largest = score_range(tally)
    return least >= 0 and largest <= 1


def probabilities(order: Order, keys: Ints) -> tuple[Floats, Floats]:
    """The probability that each key gives to a negative, and to a positive."""
    scores = order.scores(keys).astype(np.float64, copy=False)
    return (1 - scores, scores) if order.direction == "higher" else (scores, 1 - scores)


def class_shares(tally: Tally, prevalence: float | None) -> Floats:
    """For each group and class, its share of the population: as stated, or as in the sample."""
    if prevalence is None:
        return ratio(tally.totals, tally.totals.sum(axis=1, keepdims=True))
    return np.tile([1 - prevalence, prevalence], (tally.n_groups, 1))


def _losses(block: Block, chances: tuple[Floats, Floats], loss: Loss) -> list[Floats]:
    """For each class, the loss at each entry. It is 0 where the class has no row, so that it is never `0 * inf`."""
    losses = [loss(chances[side], chances[1 - side], side) for side in (NEGATIVE, POSITIVE)]
    return [
        np.where(block.weights[:, side] > 0, of_side, 0) if of_side.max() == np.inf else of_side
        for side, of_side in enumerate(losses)
    ]


def _moments(block: Block, order: Order, losses: Sequence[Loss]) -> Floats:
    """For each piece, loss and class, the sums of `w * loss`, `w**2 * loss` and `w**2 * loss**2`."""
    chances, sums = probabilities(order, block.keys), np.empty((len(losses), 2, 3, len(block.starts) - 1))
    for loss, of_loss in zip(losses, sums, strict=True):
        for side, costs in enumerate(_losses(block, chances, loss)):
            weighted = block.weights[:, side] * costs
            squared = weighted if block.squares is block.weights else block.squares[:, side] * costs
            for terms, of_terms in zip((weighted, squared, squared * costs), of_loss[side], strict=True):
                np.add.reduceat(terms, block.starts[:-1], out=of_terms)
    return sums.transpose(3, 0, 1, 2)


class MeanLoss(Fit):
    """A loss averaged over the rows, at the stated prevalence if there is one."""

    def __init__(self, tally: Tally, loss: Loss, moments: Floats, prevalence: float | None) -> None:
        self.tally, self._loss, self._moments = tally, loss, moments
        sums = moments[..., 0]
        self.by_class = ratio(sums, tally.totals)
        """For each group and class, the mean loss."""
        if prevalence is None:
            weight = tally.totals.sum(axis=1, keepdims=True)
            self._centre, self._scale = sums.sum(axis=1, keepdims=True) / weight, 1 / weight
            self.value = self._centre[:, 0]
        else:
            shares = class_shares(tally, prevalence)
            self._centre, self._scale = self.by_class, ratio(shares, tally.totals)
            self.value = (shares * self.by_class).sum(axis=1)

    @cached_property
    def spread(self) -> Floats:
        """For each group and class, the sum of `psi ** 2` over its rows; NaN for an infinite loss."""
        first, second = self._moments[..., 1], self._moments[..., 2]
        with np.errstate(invalid="ignore"):
            about_centre = second - 2 * self._centre * first + self._centre**2 * self.tally.squares
            spread: Floats = np.maximum(about_centre, 0) * self._scale**2
        return spread

    def slopes(self, factor: Numbers = 1.0) -> OfBlock:
        """For each entry and class, the derivative of its group's mean in the weight of a row there."""
        order, loss = self.tally.order, self._loss
        centre, scale = map(self.tally.for_each_piece, (self._centre, self._scale * np.reshape(factor, (-1, 1))))

        def slopes(block: Block) -> Floats:
            with np.errstate(invalid="ignore"):
                costs = np.column_stack(_losses(block, probabilities(order, block.keys), loss))
                return np.asarray((costs - block.for_each_entry(centre)) * block.for_each_entry(scale))

        return slopes


def mean_losses(tally: Tally, losses: Sequence[Loss], prevalence: float | None = None) -> list[MeanLoss]:
    """The mean of each loss. They take one pass together, spread included."""
    moments = tally.by_group(np.concatenate(tally.map(partial(_moments, order=tally.order, losses=losses))))
    return [MeanLoss(tally, loss, moments[:, index], prevalence) for index, loss in enumerate(losses)]


def brier(own: Floats, other: Floats, side: int) -> Floats:
    """The squared gap between the probability and the outcome (Brier, 1950)."""
    return other * other


def log_loss(own: Floats, other: Floats, side: int) -> Floats:
    """`-log` of the probability given to the true class. Nothing is clipped, so it may be infinite."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(own)


def forecast(own: Floats, other: Floats, side: int) -> Floats:
    """The probability of a positive."""
    return own if side == POSITIVE else other


def bias(own: Floats, other: Floats, side: int) -> Floats:
    """The probability of a positive, less the outcome. Its mean is calibration in the large."""
    return -other if side == POSITIVE else other
