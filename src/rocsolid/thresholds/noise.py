"""The sampling noise in a confusion matrix, and the intervals of its rates.

A share of rows gets Wilson's interval. Any other rate gets its range over the *plausible* populations: those whose
recall, FPR and prevalence lie within `z` of the sample's, taken together, each measured by its score statistic. For
a likelihood ratio that is Koopman's (1984) interval. It needs no derivative, so an empty cell is no special case.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, product
from typing import cast

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.caching import cached_property
from rocsolid.inference.shares import Outcomes, score_limits
from rocsolid.inference.variance import bessel
from rocsolid.measures.metric import Context
from rocsolid.measures.rates import FPR, PREVALENCE, RECALL, Proportion, Rate, cells_of
from rocsolid.measures.rounding import ROUNDING

_AXES = (RECALL, FPR, PREVALENCE)
# The imaginary step by which a rational function gives its derivative to the last digit.
_STEP = 1e-30
_STEPS = 1j * _STEP * np.eye(4)


def rates_of(rates: Sequence[Rate], cells: Numbers, prevalence: float | None) -> Floats:
    """`Rate.of`, with a row for each of several rates."""
    return np.array([rate.of(tuple(cells), Context(prevalence)) for rate in rates])


def _directions() -> Floats:
    """Points on the unit sphere, a row each. They are close enough to miss at most 2.5% of an interval's reach."""
    around, up = (grid.ravel() * np.pi for grid in np.meshgrid(np.arange(32) / 16, np.arange(-3, 4) / 8))
    points = np.column_stack([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)])
    return np.vstack([np.where(abs(points) > ROUNDING, points, 0), [0, 0, 1], [0, 0, -1]])


_DIRECTIONS = _directions()
CORNERS = np.array(list(product([-1.0, 1.0], repeat=3)))
"""Directions to the corners of a box that holds every plausible population."""


@dataclass(frozen=True)
class Noise:
    """How far the outcomes of one threshold on one group may be from the population's."""

    outcomes: Outcomes
    units: Floats
    """The rows, or clusters, of each class."""
    prevalence: float | None
    """As stated."""
    confidence_level: float

    @cached_property
    def _root(self) -> Floats:
        """A root of the covariance of the cells as shares of their sum, for any function that their scale leaves as is.

        The covariance itself would turn a variance of 0 into rounding, whose root is no longer small.
        """
        cells, _, by_cluster = outcomes = self.outcomes
        root = np.sqrt(outcomes.variances) * np.eye(4) if by_cluster is None else np.linalg.qr(by_cluster.cells.T, "r")
        return np.asarray(root / cells.sum())

    @property
    def _stepped(self) -> Floats:
        """The cells' shares, with the step taken in each cell in turn."""
        return np.asarray(self.outcomes.cells / self.outcomes.cells.sum() + _STEPS)

    def standard_errors(self, rates: Sequence[Rate]) -> Floats:
        """Of finite rates, by the delta method; NaN for one that rests on a class of one row or cluster."""
        gradients = rates_of(rates, self._stepped, self.prevalence).imag / _STEP
        with np.errstate(invalid="ignore", over="ignore"):
            gradients = np.where(gradients == 0, 0, gradients * np.sqrt(bessel(self.units))[[0, 1, 0, 1]])
            return np.asarray(np.linalg.norm(gradients @ self._root.T, axis=1))

    @cached_property
    def directions(self) -> Floats:
        """The directions to the edge of the plausible populations, bent by the correlation of the three axes."""
        if self.outcomes.squares is None and self.outcomes.by_cluster is None:
            return _DIRECTIONS
        gradients = np.array([share(self._stepped).imag / _STEP for share in _AXES])
        gradients[-1] *= self.prevalence is None
        loadings = gradients @ self._root.T
        deviations = np.linalg.norm(loadings, axis=1, keepdims=True)
        # An axis that varies only by rounding, such as a recall of 1, goes with no other.
        loadings /= np.where(deviations > ROUNDING, deviations, np.inf)
        correlation = np.nan_to_num(loadings @ loadings.T)
        np.fill_diagonal(correlation, 1)
        scales, axes = np.linalg.eigh(correlation)
        bent = _DIRECTIONS @ (axes * np.sqrt(np.where(scales > ROUNDING, scales, 0))) @ axes.T
        return np.where(abs(bent) > ROUNDING, bent, 0)

    @cached_property
    def _quantiles(self) -> Numbers:
        return self.outcomes.quantiles(_AXES, self.confidence_level)

    def plausible(self, directions: Floats, cells: Floats, squares: Floats | None) -> Floats:
        """For each direction, and each of some thresholds whose cells are a last axis, the most distant population."""
        own, z = self.outcomes, directions[..., None] * self._quantiles
        tpr, fpr = score_limits(_AXES[:2], cells, squares, z[:, :2]).swapaxes(0, 1)
        if self.prevalence is not None:
            return cells_of(tpr, fpr, *PREVALENCE.sides(own.cells))
        positives = score_limits(_AXES[2:], own.cells, own.squares, z[:, 2])
        return cells_of(tpr, fpr, positives, 1 - positives)

    def ends(self, rates: Sequence[Rate]) -> Floats:
        """For each end and rate, the end of that rate's interval at this threshold."""
        own, ends = self.outcomes, np.empty((2, len(rates)))
        is_share = np.array(
            [isinstance(rate.formula, Proportion) and not (self.prevalence and rate.mixes_classes) for rate in rates]
        )
        shares = [cast(Proportion, rate.formula) for rate in compress(rates, is_share)]
        ends[:, is_share] = own.ends(shares, self.confidence_level)[..., 0]
        populations = self.plausible(self.directions, own.cells, own.squares)[..., 0]
        ends[:, ~is_share] = span(rates_of(list(compress(rates, ~is_share)), populations, self.prevalence).T)
        return ends


def span(values: Floats) -> Floats:
    """Down the first axis, the least and the largest of the values that are not NaN, if there are any."""
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
