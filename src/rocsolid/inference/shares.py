"""The interval of a share of the rows in a confusion matrix, for one sample or for each group of a ranking."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import SIDES, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import intervals
from rocsolid.inference.variance import Clusters, bessel
from rocsolid.measures.cuts import Cut
from rocsolid.measures.fit import ratio
from rocsolid.measures.rates import Proportion

# The weights of a class count for this many rows beside those seen in one of its cells.
_UNSEEN = 4.0


@cache
def _tables(*shares: Proportion) -> tuple[Floats, Floats, Floats]:
    """For the hits and the misses of each share, 1 at their cells, and 1 at all cells of their classes; its boost."""
    sides = np.array([share.sides(np.eye(4)) for share in shares]).swapaxes(0, 1)
    return sides, np.maximum(sides, np.roll(sides, 2, axis=-1)), np.array([[share.boost] for share in shares])


def _row_weights(sides: Floats, classes: Floats, cells: Floats, squares: Floats) -> Floats:
    """The weight of an effective row on each side (Kish, 1965).

    A few rows tend to miss the heavy ones, so the fewer they are, the more it is raised to that of their classes.
    """
    weights, in_classes = sides @ cells, (classes @ squares) / (classes @ cells)
    usual, own = np.where(np.isnan(in_classes), squares.sum(0) / cells.sum(0), in_classes), (sides @ squares) / weights
    own = np.where((own > 0) & (own < np.inf), own, usual)
    raised: Floats = own * np.maximum(usual / own, 1) ** (_UNSEEN / (_UNSEEN + weights / own))
    return raised


def score_limits(shares: Sequence[Proportion], cells: Floats, squares: Floats | None, z: Numbers) -> Floats:
    """For each share and each column of cells, the upper limit for a positive `z` and the lower for a negative one.

    It is Wilson's for the effective rows on each side, turned back into weights. So a side with no rows is known no
    better than one heavy row of its class would allow. `squares` is None for rows that have no weights.
    """
    sides, classes, boost = _tables(*shares)
    with np.errstate(divide="ignore", invalid="ignore"):
        per_row = np.ones((2, 1, 1)) if squares is None else _row_weights(sides, classes, cells, squares)
        hits, misses = (sides @ cells) / per_row
        limit = intervals.wilson_limit(hits / (hits + misses), hits + misses, z)
        weighted = boost * per_row[0] / per_row[1] * limit
        return np.asarray(weighted / (weighted + (1 - limit)))


class ClusterCells(NamedTuple):
    """The confusion matrix of each cluster in each group."""

    clusters: Clusters
    cells: Floats

    @classmethod
    def of(cls, ranking: Ranking, key: int) -> "ClusterCells | None":
        """Those on flagging every entry up to a key, if the ranking has clusters."""
        if (clusters := Clusters.of(ranking)) is None:
            return None
        flagged = (ranking.tally.order.keys(clusters.sample.scores) <= key).astype(np.float64)
        return cls(clusters, np.hstack([clusters.sums(flagged), clusters.sums(1 - flagged)]).T)

    def quantile(self, share: Proportion, squares: Floats, confidence_level: float) -> Floats:
        """For each group, Student's quantile times the root of a share's design effect, which is at least 1."""
        (hits, misses), (of_hits, of_misses) = share.sides(self.cells), share.sides(squares)
        sizes, by_group = hits + misses, self.clusters.by_group
        units, rate = by_group((sizes > 0) * 1.0), ratio(by_group(hits), by_group(sizes))
        own = rate[self.clusters.group]
        of_rows = of_hits * (1 - rate) ** 2 + of_misses * rate**2
        seen = bessel(units) * ratio(by_group((hits * (1 - own) - misses * own) ** 2), of_rows)
        # Where a rate is 0 or 1, nothing shows how alike a cluster's rows are, so each cluster counts as one.
        effect = np.where((rate > 0) & (rate < 1), seen, ratio(by_group(sizes**2), of_hits + of_misses))
        student = intervals.quantile(confidence_level, np.maximum(units - 1, 1))
        return np.where(units > 1, student * np.sqrt(np.maximum(effect, 1)), np.nan)


class Outcomes(NamedTuple):
    """What a threshold flags in each group of a ranking. The groups are the last axis."""

    cells: Floats
    squares: Floats | None
    """The sum of squared weights in each cell, or None for rows that have no weights."""
    by_cluster: ClusterCells | None

    @classmethod
    def at(cls, ranking: Ranking, key: int) -> "Outcomes":
        """Those of flagging every entry up to a key."""
        cut = Cut.at_key(ranking.tally, key)
        return cls(
            cut.cells, cut.squares(ranking.tally) if ranking.is_weighted else None, ClusterCells.of(ranking, key)
        )

    @property
    def variances(self) -> Floats:
        """Of the cells, if the rows are independent."""
        return self.cells if self.squares is None else self.squares

    def quantiles(self, shares: Sequence[Proportion], confidence_level: float) -> Numbers:
        """The `z` of each share in each group, which clusters widen."""
        if self.by_cluster is None:
            return intervals.quantile(confidence_level)
        return np.array([self.by_cluster.quantile(share, self.variances, confidence_level) for share in shares])

    def ends(self, shares: Sequence[Proportion], confidence_level: float) -> Floats:
        """For each end, share and group, the end of that share's interval."""
        z = SIDES[:, None] * self.quantiles(shares, confidence_level)
        return score_limits(shares, self.cells, self.squares, z)
