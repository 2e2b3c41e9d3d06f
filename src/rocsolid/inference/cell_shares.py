"""The interval of a share of the rows in a confusion matrix, for one sample or for each group of a ranking."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import intervals
from rocsolid.inference.variance import Clusters, bessel
from rocsolid.measures.confusion import Share
from rocsolid.measures.fit import ratio

# The weights of a class count for this many rows beside those seen in one of its cells.
_UNSEEN = 4.0


def _row_weight(side: tuple[int, ...], cells: Floats, squares: Floats) -> Floats:
    """The weight of an effective row in some cells (Kish, 1965).

    A few rows tend to miss the heavy ones, so the fewer they are, the more it is raised to that of their classes.
    """
    of_classes = [cell for cell in range(4) if cell % 2 in {member % 2 for member in side}]
    own, in_classes, in_all = (
        ratio(squares[some].sum(axis=0), cells[some].sum(axis=0)) for some in (list(side), of_classes, slice(None))
    )
    usual = np.where(np.isnan(in_classes), in_all, in_classes)
    own = np.where((own > 0) & (own < np.inf), own, usual)
    rows = cells[list(side)].sum(axis=0) / own
    raised: Floats = own * np.maximum(usual / own, 1) ** (_UNSEEN / (_UNSEEN + rows))
    return raised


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

    def quantile(self, share: Share, squares: Floats, confidence_level: float) -> Floats:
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
