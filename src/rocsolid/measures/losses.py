"""Mean losses of scores that are probabilities: the Brier score and the log loss.

Where lower scores mean positive, a score is the probability of the negative class.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints, Numbers
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, OfBlock, Tally
from rocsolid.measures.fit import Fit, class_weights, ratio
from rocsolid.measures.metric import Context, Metric
from rocsolid.runtime.caching import cached_property

Loss: TypeAlias = Callable[[Floats, Floats, int], Floats]
"""Gives what a row of a class costs, from the probabilities of its own class and of the other one."""

# Of a row that the sample does not hold, a probability of 0 is read as this one.
_LEAST_CHANCE = np.array([2.0**-52])


def probabilities(order: Order, keys: Ints) -> tuple[Floats, Floats]:
    """Returns the probability that each key gives to a negative, and to a positive. Rounding may pass 0 or 1."""
    scores = np.clip(order.scores(keys), 0, 1, dtype=np.float64)
    return (1 - scores, scores) if order.direction == "higher" else (scores, 1 - scores)


def _losses(block: Block, chances: tuple[Floats, Floats], loss: Loss) -> list[Floats]:
    """Returns each class's loss at each entry. Where it has no row the loss is finite, so no sum holds `0 * inf`."""
    losses = [loss(chances[side], chances[1 - side], side) for side in (NEGATIVE, POSITIVE)]
    for side, of_side in enumerate(losses):
        if of_side.max() == np.inf:
            of_side[(of_side == np.inf) & (block.weights[:, side] == 0)] = loss(_LEAST_CHANCE, 1 - _LEAST_CHANCE, side)[
                0
            ]
    return losses


def _moments(block: Block, order: Order, losses: Sequence[Loss]) -> Floats:
    """Sums `w * loss`, `w**2 * loss` and `w**2 * loss**2` for each piece, loss and class."""
    chances, sums = probabilities(order, block.keys), np.empty((len(losses), 2, 3, len(block.starts) - 1))
    for loss, of_loss in zip(losses, sums, strict=True):
        for side, costs in enumerate(_losses(block, chances, loss)):
            weighted = block.weights[:, side] * costs
            squared = weighted if block.squares is block.weights else block.squares[:, side] * costs
            for terms, of_terms in zip((weighted, squared, squared * costs), of_loss[side], strict=True):
                np.add.reduceat(terms, block.starts[:-1], out=of_terms)
    return sums.transpose(3, 0, 1, 2)


class MeanLoss(Fit):
    """A loss averaged over the rows of the population."""

    def __init__(self, tally: Tally, context: Context, loss: Loss, moments: Floats) -> None:
        self.tally, self._loss, self._moments = tally, loss, moments
        factors, sums = np.ones(tally.totals.shape), moments[..., 0]
        factors[:, NEGATIVE] = context.negative_weight(*class_weights(tally))
        with np.errstate(invalid="ignore"):
            weight = (factors * tally.totals).sum(axis=1, keepdims=True)
            self.value = ratio((factors * sums).sum(axis=1), weight[:, 0])
        self._scale = ratio(factors, weight)
        # At a stated prevalence, the weight that a row gains is taken from the other rows of its class.
        self._centre = self.value[:, None] if context.prevalence is None else ratio(sums, tally.totals)
        if loss in (outcome, forecast, bias):
            self.value = self.value + context.unobserved.shift * (loss is not outcome)
            self._scale *= context.unobserved.widening

    @cached_property
    def sum_of_squares(self) -> Floats:
        """The sum of the rows' squared influences in each group and class. It is NaN for an infinite loss."""
        first, second = self._moments[..., 1], self._moments[..., 2]
        with np.errstate(invalid="ignore"):
            about_centre = second - 2 * self._centre * first + self._centre**2 * self.tally.squares
            return np.asarray(np.maximum(about_centre, 0) * self._scale**2)

    def gradient(self, factor: Numbers = 1.0) -> OfBlock:
        """Returns how far the loss at each entry and class lies above the mean, over the weight of all rows."""
        order, loss = self.tally.order, self._loss
        centre, scale = map(self.tally.for_each_piece, (self._centre, self._scale * np.reshape(factor, (-1, 1))))

        def gradient(block: Block) -> Floats:
            with np.errstate(invalid="ignore"):
                costs = np.column_stack(_losses(block, probabilities(order, block.keys), loss))
                return np.asarray((costs - block.for_each_entry(centre)) * block.for_each_entry(scale))

        return gradient


def mean_losses(tally: Tally, context: Context, losses: Sequence[Loss]) -> list[MeanLoss]:
    """Returns the mean of each loss. They take one pass together, which also gives their sums of squares."""
    moments = tally.by_group(np.concatenate(tally.map(partial(_moments, order=tally.order, losses=losses))))
    return [MeanLoss(tally, context, loss, moments[:, index]) for index, loss in enumerate(losses)]


def _measure(loss: Loss, tally: Tally, context: Context) -> Fit:
    return mean_losses(tally, context, [loss])[0]


def mean_of(loss: Loss, name: str, title: str, **fields: Any) -> Metric:
    """Returns the metric that is the mean of a loss. The keywords are further fields of `Metric`."""
    fields = {"better": "lower", "needs": "probabilities", "depends_on_prevalence": True, "is_unbiased": True, **fields}
    return Metric(name, title, partial(_measure, loss), **fields)


def brier(own: Floats, other: Floats, side: int) -> Floats:
    """Returns the squared gap between the probability and the outcome (Brier, 1950)."""
    return other * other


def log_loss(own: Floats, other: Floats, side: int) -> Floats:
    """Returns `-log` of the probability given to the true class. Nothing is clipped, so it may be infinite."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(own)


def forecast(own: Floats, other: Floats, side: int) -> Floats:
    """Returns the probability of a positive."""
    return own if side == POSITIVE else other


def outcome(own: Floats, other: Floats, side: int) -> Floats:
    """Returns 1 for a positive and 0 for a negative."""
    return np.full(len(own), float(side == POSITIVE))


def bias(own: Floats, other: Floats, side: int) -> Floats:
    """Returns the probability of a positive, less the outcome. Its mean is calibration in the large."""
    return -other if side == POSITIVE else other


def _variance(prevalence: float) -> float:
    return prevalence * (1 - prevalence)


def _entropy(prevalence: float) -> float:
    return -prevalence * math.log(prevalence) - (1 - prevalence) * math.log1p(-prevalence)


BRIER = mean_of(brier, "brier", "Brier score", chance=_variance)
LOG_LOSS = mean_of(log_loss, "log_loss", "Log loss", most=math.inf, chance=_entropy)
BIAS = mean_of(bias, "bias", "Bias", better=None, least=-1.0, chance=0.0)
