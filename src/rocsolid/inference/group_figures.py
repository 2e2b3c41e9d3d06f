"""The columns of a table that has a row for each group of a ranking, with NaN for what a group cannot tell.

A stated prevalence is that of all groups together. It fixes one factor on the weight of every negative, `per_negative`,
so each group keeps a prevalence of its own.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from rocsolid.arrays import POSITIVE, Array, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Block
from rocsolid.inference import intervals, quantities
from rocsolid.inference.estimates import estimates
from rocsolid.inference.group_means import has_both_classes
from rocsolid.inference.request import Request
from rocsolid.inference.variance import Clusters
from rocsolid.measures import areas, calibration, confusion
from rocsolid.measures.fit import Fit, class_weights, ratio
from rocsolid.measures.thresholds import flagged_at, key_of

Columns: TypeAlias = dict[str, Array]


def _with_ends(name: str, value: Floats, low: Floats, high: Floats) -> Columns:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


@dataclass(frozen=True)
class GroupFigures:
    """The figures of each group."""

    ranking: Ranking
    per_negative: float
    request: Request

    @cached_property
    def _class_weights(self) -> Floats:
        weights: Floats = self.ranking.tally.totals * np.array([self.per_negative, 1])
        return weights

    @property
    def prevalence(self) -> Floats:
        """The positives' share of each group's weight."""
        return ratio(self._class_weights[:, POSITIVE], self._class_weights.sum(axis=1))

    def sizes(self) -> Columns:
        """The rows of each class."""
        negatives, positives = self.ranking.tally.rows.astype(np.int64).T
        return {"n_positive": positives, "n_negative": negatives}

    def areas(self) -> Columns:
        """The AUC and the average precision, with their intervals, and the prevalence."""
        precision = quantities.average_precision(None)
        if self.per_negative != 1:
            precision = replace(
                quantities.average_precision(self.prevalence),  # type: ignore[arg-type]
                measure=lambda tally: Fit(tally, areas.precision_gained, self.per_negative, by_class=False),
            )
        auc, average = (estimates(self.ranking, quantity, self.request) for quantity in (quantities.ROC_AUC, precision))
        is_defined = has_both_classes(self.ranking)
        return {
            "roc_auc": auc.value,
            "low": auc.low,
            "high": auc.high,
            "standard_error": auc.standard_error,
            **_with_ends("average_precision", *(np.where(is_defined, figure, np.nan) for figure in average[:3])),
            "prevalence": self.prevalence,
        }

    def calibration(self) -> Columns:
        """The mean probability and its losses, if all scores lie from 0 to 1."""
        tally, weights = self.ranking.tally, self._class_weights
        if not calibration.are_probabilities(tally):
            return {}
        losses = {
            "mean_probability": calibration.mean_score,
            "brier": calibration.brier,
            "log_loss": calibration.log_loss,
        }
        return {
            name: ratio((weights * np.where(weights > 0, loss(tally).by_class, 0)).sum(axis=1), weights.sum(axis=1))
            for name, loss in losses.items()
        }

    def outcomes(self, threshold: float | None, narrow_type: str | None) -> Columns:
        """The counts on flagging at a threshold, and the recall, FPR and precision with their intervals."""
        ranking, key = self.ranking, key_of(self.ranking.tally.order, threshold, narrow_type)
        (tp, fp), (positives, negatives) = (
            flagged_at(ranking.tally, threshold, narrow_type),
            class_weights(ranking.tally),
        )
        cells = np.stack([fp, tp, negatives - fp, positives - tp])
        noise = _Noise(cells, _squares(ranking, key) if ranking.is_weighted else cells, _clustered(ranking, key))
        recall, fpr, precision = (
            noise.estimates(share, self.request.confidence_level)
            for share in (confusion.RECALL, confusion.FPR, confusion.PRECISION)
        )
        counts = {"flagged": tp + fp, "tp": tp, "fp": fp, "fn": cells[confusion.FN], "tn": cells[confusion.TN]}
        return {
            **{
                name: count * ranking.weight_unit if ranking.is_weighted else count.astype(np.int64)
                for name, count in counts.items()
            },
            **_with_ends("recall", *recall),
            **_with_ends("fpr", *fpr),
            **_with_ends("precision", *map(self._restated, precision)),
        }

    def _restated(self, share: Floats) -> Floats:
        return share if self.per_negative == 1 else share / (share + (1 - share) * self.per_negative)


def _squares(ranking: Ranking, key: int) -> Floats:
    """For each cell and group, the sum of squared weights."""

    def count(block: Block) -> Floats:
        is_flagged = (block.keys <= key)[:, None]
        return np.add.reduceat(np.hstack([block.squares * is_flagged, block.squares * ~is_flagged]), block.starts[:-1])

    return ranking.tally.by_group(np.concatenate(ranking.tally.map(count))).T


def _clustered(ranking: Ranking, key: int) -> tuple[Clusters, Floats] | None:
    """The clusters, and for each cell and unit the weight."""
    if (clusters := Clusters.of(ranking)) is None:
        return None
    flagged = (ranking.tally.order.keys(clusters.sample.scores) <= key).astype(np.float64)
    return clusters, np.hstack([clusters.sums(flagged), clusters.sums(1 - flagged)]).T


@dataclass(frozen=True)
class _Noise:
    """The confusion matrix of each group, with the cells on the first axis."""

    cells: Floats
    squares: Floats
    clustered: tuple[Clusters, Floats] | None

    def estimates(self, share: confusion.Share, confidence_level: float) -> tuple[Floats, Floats, Floats]:
        """A rate, and Wilson's interval on the rows that it is worth."""
        (hits, misses), (of_hits, of_misses) = share.sides(self.cells), share.sides(self.squares)
        total, z = hits + misses, intervals.quantile(confidence_level)
        rate = ratio(hits, total)
        spread = of_hits * (1 - rate) ** 2 + of_misses * rate**2
        size = quantities.sizes_at_threshold(rate, ratio(spread, total**2), ratio(total**2, of_hits + of_misses))
        if self.clustered is not None:
            clusters, of_units = self.clustered
            hits, misses = share.sides(of_units)
            of_unit = hits + misses
            sums = np.column_stack([of_unit > 0, (hits - of_unit * rate[clusters.group]) ** 2, of_unit**2])
            units, gaps, squares = clusters.by_group(sums).T
            # Where a rate is 0 or 1, nothing shows how alike a cluster's rows are, so each cluster counts as one.
            effect = np.where(
                spread > 0, ratio(gaps * units, spread * (units - 1)), ratio(squares, of_hits + of_misses)
            )
            size = np.where(units > 1, size / np.maximum(effect, 1), np.nan)
            z = intervals.quantile(confidence_level, np.maximum(units - 1, 1))
        return rate, *intervals.wilson(rate, size, z)
