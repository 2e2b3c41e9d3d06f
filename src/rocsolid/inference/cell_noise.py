"""The sampling noise in a confusion matrix, and the intervals of its rates.

A share of rows gets Wilson's interval. Any other rate gets its range over the *plausible* populations: those whose
recall, FPR and prevalence lie within `z` of the sample's, taken together, each measured by its score statistic. For
a likelihood ratio that is Koopman's (1984) interval. It needs no derivative, so an empty cell is no special case.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import intervals
from rocsolid.inference.cell_shares import ClusterCells, score_limit
from rocsolid.inference.variance import bessel
from rocsolid.measures.confusion import FPR, PREVALENCE, RECALL, Rate, Share, cells_of
from rocsolid.measures.rounding import ROUNDING

_AXES = (RECALL, FPR, PREVALENCE)
# The imaginary step by which a rational function gives its derivative to the last digit.
_STEP = 1e-30


def _directions() -> Floats:
    """Points on the unit sphere, a column each. They are close enough to miss at most 2.5% of an interval's reach."""
    around, up = (grid.ravel() * np.pi for grid in np.meshgrid(np.arange(32) / 16, np.arange(-3, 4) / 8))
    points = np.stack([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)])
    return np.column_stack([points, [0, 0, 1], [0, 0, -1]])


_DIRECTIONS = _directions()


@dataclass(frozen=True)
class CellNoise:
    """The cells at one threshold, with what says how far they may be from the population's."""

    cells: Floats
    squares: Floats
    """The sum of squared weights in each cell."""
    units: Floats
    """The rows, or clusters, of each class."""
    by_cluster: ClusterCells | None
    prevalence: float | None
    """As stated."""
    confidence_level: float

    @classmethod
    def of(
        cls, ranking: Ranking, key: int, cells: Floats, squares: Floats, prevalence: float | None, level: float
    ) -> "CellNoise":
        """The noise on flagging every entry up to a key."""
        by_cluster = ClusterCells.of(ranking, key)
        units = ranking.tally.rows[0] if by_cluster is None else by_cluster.clusters.counts[0, :2]
        return cls(cells, squares, units, by_cluster, prevalence, level)

    @cached_property
    def z(self) -> float:
        """The normal quantile of the confidence level."""
        return float(intervals.quantile(self.confidence_level))

    @cached_property
    def _root(self) -> Floats:
        """A root of the covariance of the cells as shares of their sum, for any function that their scale leaves as is.

        The covariance itself would turn a variance of 0 into rounding, whose root is no longer small.
        """
        root = np.diag(np.sqrt(self.squares)) if self.by_cluster is None else np.linalg.qr(self.by_cluster.cells.T, "r")
        return np.asarray(root / self.cells.sum())

    def _gradient(self, rate: Rate, prevalence: float | None = None) -> Floats:
        stepped = (self.cells / self.cells.sum())[:, None] + 1j * _STEP * np.eye(4)
        return np.asarray(rate.of(stepped, prevalence).imag / _STEP)

    def standard_error(self, rate: Rate) -> float:
        """By the delta method; NaN where the rate is infinite, or rests on a class of one row or cluster."""
        if not np.isfinite(rate.of(self.cells, self.prevalence)):
            return np.nan
        gradient = self._gradient(rate, self.prevalence)
        gradient = np.where(gradient == 0, 0, gradient * np.sqrt(np.tile(bessel(self.units), 2)))
        return float(np.linalg.norm(self._root @ gradient))

    def _moved(self, share: Share, cells: Floats, squares: Floats, reach: Numbers) -> Floats:
        """A share's limit at `reach` times the full `z`, which clusters widen."""
        z = self.z if self.by_cluster is None else self.by_cluster.quantile(share, self.squares, self.confidence_level)
        return score_limit(share, cells, squares, reach * z)

    @cached_property
    def _reaches(self) -> Floats:
        """`_DIRECTIONS`, bent by the correlation of the three axes."""
        gradients = np.stack([self._gradient(Rate("", share)) for share in _AXES])
        gradients[-1] *= self.prevalence is None
        loadings = gradients @ self._root.T
        deviations = np.linalg.norm(loadings, axis=1, keepdims=True)
        # An axis that varies only by rounding, such as a recall of 1, goes with no other.
        loadings /= np.where(deviations > ROUNDING, deviations, np.inf)
        correlation = np.nan_to_num(loadings @ loadings.T)
        np.fill_diagonal(correlation, 1)
        scales, axes = np.linalg.eigh(correlation)
        reaches = (axes * np.sqrt(np.where(scales > ROUNDING, scales, 0))) @ axes.T @ _DIRECTIONS
        return np.where(abs(reaches) > ROUNDING, reaches, 0)

    def plausible_along(self, cells: Floats, squares: Floats) -> Floats:
        """For each direction, and each of some thresholds whose cells are a last axis, the most distant population."""
        of_recall, of_fpr, of_prevalence = self._reaches[..., None]
        tpr, fpr = self._moved(RECALL, cells, squares, of_recall), self._moved(FPR, cells, squares, of_fpr)
        if self.prevalence is not None:
            return cells_of(tpr, fpr, *PREVALENCE.sides(self.cells))
        positives = self._moved(PREVALENCE, self.cells, self.squares, of_prevalence)
        return cells_of(tpr, fpr, positives, 1 - positives)

    @cached_property
    def _plausible(self) -> Floats:
        return self.plausible_along(self.cells[:, None], self.squares[:, None])[..., 0]

    def interval(self, rate: Rate) -> Floats:
        """The two ends of a rate's interval at this threshold."""
        share = rate.formula
        if isinstance(share, Share) and (self.prevalence is None or share.is_within_a_class):
            return self._moved(share, self.cells, self.squares, np.array([-1.0, 1.0]))
        return span(rate.of(self._plausible, self.prevalence))


def span(values: Floats) -> Floats:
    """The least and the largest of the values that are not NaN, if there are any."""
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
