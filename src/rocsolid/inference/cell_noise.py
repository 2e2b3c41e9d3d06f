"""The sampling noise in a confusion matrix, and the intervals of its rates.

A share of rows gets Wilson's interval. Any other rate gets its range over the *plausible* populations: those whose
recall, FPR and prevalence lie within `z` of the sample's, taken together, each measured by its score statistic. For
a likelihood ratio that is Koopman's (1984) interval. It needs no derivative, so an empty cell is no special case.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import intervals
from rocsolid.inference.variance import Clusters
from rocsolid.measures.confusion import FPR, PREVALENCE, RECALL, Rate, Share, cells_of
from rocsolid.measures.fit import ratio

_AXES = (RECALL, FPR, PREVALENCE)
# The imaginary step by which a rational function gives its derivative to the last digit.
_STEP = 1e-30


def _directions() -> Floats:
    """Points on the unit sphere, a column each. They are close enough to miss at most 2.5% of an interval's reach."""
    around, up = (grid.ravel() * np.pi for grid in np.meshgrid(np.arange(32) / 16, np.arange(-3, 4) / 8))
    points = np.stack([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)])
    return np.column_stack([points, [0, 0, 1], [0, 0, -1]])


_DIRECTIONS = _directions()


def _row_weight(side: tuple[int, ...], cells: Floats, squares: Floats) -> Floats:
    """The weight of an effective row in some cells (Kish, 1965). If they are empty, that of one in their classes."""
    own, of_classes = list(side), [cell for cell in range(4) if cell % 2 in {member % 2 for member in side}]
    in_own, in_classes = (ratio(squares[some].sum(axis=0), cells[some].sum(axis=0)) for some in (own, of_classes))
    return np.where((in_own > 0) & (in_own < np.inf), in_own, in_classes)


def score_limit(share: Share, cells: Floats, squares: Floats, z: Numbers) -> Floats:
    """The upper limit of a share for a positive `z`, and the lower for a negative one.

    It is Wilson's for the effective rows on each side, turned back into weights. So a side with no rows is known no
    better than one heavy row of its class would allow.
    """
    per_hit, per_miss = (_row_weight(side, cells, squares) for side in (share.hits, share.misses))
    hits, misses = share.sides(cells)
    size = hits / per_hit + misses / per_miss
    with np.errstate(divide="ignore", invalid="ignore"):
        limit = np.where(z < 0, *intervals.wilson(hits / per_hit / size, size, abs(z)))
        weighted = share.boost * per_hit * limit
        return np.asarray(weighted / (weighted + per_miss * (1 - limit)))


def _by_cluster(ranking: Ranking, key: int) -> Floats | None:
    """The cells of each cluster, a row each."""
    clusters = Clusters.of(ranking)
    if clusters is None:
        return None
    flagged = (ranking.tally.order.keys(clusters.sample.scores) <= key).astype(np.float64)
    return np.hstack([clusters.sums(flagged), clusters.sums(1 - flagged)])


@dataclass(frozen=True)
class CellNoise:
    """The cells at one threshold, with what says how far they may be from the population's."""

    cells: Floats
    squares: Floats
    """The sum of squared weights in each cell."""
    units: Floats
    """The rows, or clusters, of each class."""
    by_cluster: Floats | None
    prevalence: float | None
    """As stated."""
    confidence_level: float

    @classmethod
    def of(
        cls, ranking: Ranking, key: int, cells: Floats, squares: Floats, prevalence: float | None, level: float
    ) -> "CellNoise":
        """The noise on flagging every entry up to a key."""
        by_cluster = _by_cluster(ranking, key)
        units = ranking.tally.rows[0]
        if by_cluster is not None:
            units = np.count_nonzero(by_cluster[:, :2] + by_cluster[:, 2:], axis=0)
        return cls(cells, squares, units, by_cluster, prevalence, level)

    @cached_property
    def z(self) -> float:
        """The normal quantile of the confidence level."""
        return float(intervals.quantile(self.confidence_level))

    @cached_property
    def _covariance(self) -> Floats:
        """Of the cells as shares of their sum, for any function of them that their scale leaves as it is."""
        products = np.diag(self.squares) if self.by_cluster is None else self.by_cluster.T @ self.by_cluster
        return np.asarray(products / self.cells.sum() ** 2)

    def _gradient(self, rate: Rate, prevalence: float | None = None) -> Floats:
        stepped = (self.cells / self.cells.sum())[:, None] + 1j * _STEP * np.eye(4)
        return np.asarray(rate.of(stepped, prevalence).imag / _STEP)

    def standard_error(self, rate: Rate) -> float:
        """By the delta method; NaN where the rate is infinite, or rests on a class of one row or cluster."""
        if not np.isfinite(rate.of(self.cells, self.prevalence)):
            return np.nan
        gradient = self._gradient(rate, self.prevalence)
        bessel = np.sqrt(self.units / np.where(self.units > 1, self.units - 1, np.nan))
        gradient = np.where(gradient == 0, 0, gradient * bessel[[NEGATIVE, POSITIVE] * 2])
        return float(np.sqrt(np.maximum(gradient @ self._covariance @ gradient, 0)))

    def _widening(self, share: Share) -> float:
        """The factor on `z` for clusters: Student's quantile, and the root of the design effect, at least 1."""
        if self.by_cluster is None:
            return 1.0
        hits, misses = share.sides(self.by_cluster.T)
        units, (of_hits, of_misses) = np.count_nonzero(hits + misses), share.sides(self.squares)
        if units < 2:
            return np.nan
        rate = hits.sum() / (hits.sum() + misses.sum())
        if 0 < rate < 1:
            gaps = hits * (1 - rate) - misses * rate
            effect = units / (units - 1) * (gaps @ gaps) / (of_hits * (1 - rate) ** 2 + of_misses * rate**2)
        else:
            # Nothing shows how alike a cluster's rows are, so each cluster counts as one.
            effect = (hits @ hits + misses @ misses) / (of_hits + of_misses)
        student = intervals.quantile(self.confidence_level, np.array(units - 1.0))
        return float(student / self.z * np.sqrt(max(effect, 1.0)))

    def _moved(self, share: Share, cells: Floats, squares: Floats, reach: Numbers) -> Floats:
        """A share's limit at `reach` times the full `z`."""
        return score_limit(share, cells, squares, reach * self.z * self._widening(share))

    @cached_property
    def _reaches(self) -> Floats:
        """`_DIRECTIONS`, bent by the correlation of the three axes."""
        gradients = np.stack([self._gradient(Rate("", share)) for share in _AXES])
        gradients[-1] *= self.prevalence is None
        covariance = gradients @ self._covariance @ gradients.T
        deviations = np.sqrt(np.maximum(np.diag(covariance), 0))
        correlation = np.nan_to_num(ratio(covariance, np.outer(deviations, deviations)), posinf=0, neginf=0)
        np.fill_diagonal(correlation, 1)
        scales, axes = np.linalg.eigh(correlation.clip(-1, 1))
        return np.asarray((axes * np.sqrt(scales.clip(0))) @ axes.T @ _DIRECTIONS)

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
