"""The columns of a table that has a row for each group of a ranking, with NaN for what a group cannot tell.

A stated prevalence is that of all groups together. It fixes one factor on the weight of every negative, `per_negative`,
so each group keeps a prevalence of its own.
"""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from rocsolid.arrays import POSITIVE, Array, Floats
from rocsolid.caching import cached_property
from rocsolid.counting.ranking import Ranking
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.shares import Outcomes
from rocsolid.measures import losses, rates
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.cuts import key_of
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Context, are_probabilities

Columns: TypeAlias = dict[str, Array]


def _with_ends(name: str, value: Floats, low: Floats, high: Floats) -> Columns:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


@dataclass(frozen=True)
class GroupFigures:
    """The figures of each group."""

    ranking: Ranking
    per_negative: float
    asked: IntervalOptions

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
        ranking = replace(self.ranking, per_negative=self.per_negative)
        auc, average = (estimates(ranking, metric, self.asked) for metric in (ROC_AUC, AVERAGE_PRECISION))
        return {
            "roc_auc": auc.value,
            "low": auc.low,
            "high": auc.high,
            "standard_error": auc.standard_error,
            **_with_ends("average_precision", *average[:3]),
            "prevalence": self.prevalence,
        }

    def calibration(self) -> Columns:
        """The mean probability and its losses, if all scores lie from 0 to 1."""
        if not are_probabilities(self.ranking.tally):
            return {}
        means = {"mean_probability": losses.forecast, "brier": losses.brier, "log_loss": losses.log_loss}
        fits = losses.mean_losses(self.ranking.tally, Context(per_negative=self.per_negative), list(means.values()))
        return {name: fit.value for name, fit in zip(means, fits, strict=True)}

    def outcomes(self, threshold: float | None, narrow_type: str | None) -> Columns:
        """The counts on flagging at a threshold, and the recall, FPR and precision with their intervals."""
        ranking, shares = self.ranking, (rates.RECALL, rates.FPR, rates.PRECISION)
        outcomes = Outcomes.at(ranking, key_of(ranking.tally.order, threshold, narrow_type))
        with np.errstate(invalid="ignore"):
            values = [share(outcomes.cells) for share in shares]
        recall, fpr, precision = zip(values, *outcomes.ends(shares, self.asked.confidence_level), strict=True)
        fp, tp, tn, fn = outcomes.cells
        counts = {"flagged": tp + fp, "tp": tp, "fp": fp, "fn": fn, "tn": tn}
        return {
            **{name: ranking.amounts(count) for name, count in counts.items()},
            **_with_ends("recall", *recall),
            **_with_ends("fpr", *fpr),
            **_with_ends("precision", *map(self._restated, precision)),
        }

    def _restated(self, share: Floats) -> Floats:
        return share if self.per_negative == 1 else share / (share + (1 - share) * self.per_negative)
