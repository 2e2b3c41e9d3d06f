"""Scores as probabilities: their mean losses in each group.

Where lower scores mean positive, a score is the probability of the negative class.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints, Numbers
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


def _losses(block: Block, order: Order, loss: Loss) -> list[Floats]:
    """For each class, the loss at each entry. It is 0 where the class has no row, so that it is never `0 * inf`."""
    chances = probabilities(order, block.keys)
    losses = [loss(chances[side], chances[1 - side], side) for side in (NEGATIVE, POSITIVE)]
    return [
        np.where(block.weights[:, side] > 0, of_side, 0) if of_side.max() == np.inf else of_side
        for side, of_side in enumerate(losses)
    ]


def _moments(block: Block, order: Order, loss: Loss) -> Floats:
    """For each piece and class, the sums of `w * loss`, `w**2 * loss` and `w**2 * loss**2`."""
    sums = np.empty((len(block.starts) - 1, 2, 3))
    for side, losses in enumerate(_losses(block, order, loss)):
        weighted = block.weights[:, side] * losses
        squared = weighted if block.squares is block.weights else block.squares[:, side] * losses
        for column, terms in enumerate((weighted, squared, squared * losses)):
            sums[:, side, column] = np.add.reduceat(terms, block.starts[:-1])
    return sums


class MeanLoss(Fit):
    """A loss averaged over the rows, at the stated prevalence if there is one. It takes one pass, spread included."""

    def __init__(self, tally: Tally, loss: Loss, prevalence: float | None) -> None:
        self.tally, self._loss = tally, loss
        self._moments = tally.by_group(np.concatenate(tally.map(partial(_moments, order=tally.order, loss=loss))))
        sums, shares = self._moments[..., 0], class_shares(tally, prevalence)
        self.by_class = ratio(sums, tally.totals)
        """For each group and class, the mean loss."""
        if prevalence is None:
            weight = tally.totals.sum(axis=1, keepdims=True)
            self._centre, self._scale = sums.sum(axis=1, keepdims=True) / weight, 1 / weight
            self.value = self._centre[:, 0]
        else:
            self._centre, self._scale = self.by_class, ratio(shares, tally.totals)
            self.value = (shares * self.by_class).sum(axis=1)

    @cached_property
    def spread(self) -> Floats:
        """For each group and class, the sum of `psi ** 2` over its rows; NaN for an infinite loss."""
        _, first, second = np.moveaxis(self._moments, -1, 0)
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
                gaps = np.column_stack(_losses(block, order, loss)) - block.for_each_entry(centre)
                return np.asarray(gaps * block.for_each_entry(scale))

        return slopes


def _squared_error(own: Floats, other: Floats, side: int) -> Floats:
    return other * other


def _surprise(own: Floats, other: Floats, side: int) -> Floats:
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(own)


def _forecast(own: Floats, other: Floats, side: int) -> Floats:
    return own if side == POSITIVE else other


def _excess(own: Floats, other: Floats, side: int) -> Floats:
    return -other if side == POSITIVE else other


def brier(tally: Tally, prevalence: float | None = None) -> MeanLoss:
    """The mean squared gap between the probability and the outcome (Brier, 1950)."""
    return MeanLoss(tally, _squared_error, prevalence)


def log_loss(tally: Tally, prevalence: float | None = None) -> MeanLoss:
    """The mean of `-log` of the probability given to the true class. Nothing is clipped, so it may be infinite."""
    return MeanLoss(tally, _surprise, prevalence)


def mean_score(tally: Tally, prevalence: float | None = None) -> MeanLoss:
    """The mean probability of a positive."""
    return MeanLoss(tally, _forecast, prevalence)


def bias(tally: Tally, prevalence: float | None = None) -> MeanLoss:
    """The mean probability of a positive, less the share of positives: calibration in the large."""
    return MeanLoss(tally, _excess, prevalence)
