"""The rates at a threshold as estimates, allowing for how the threshold came about."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsolid.arrays import SIDES, Floats
from rocsolid.caching import cached_property
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import bootstrap, intervals
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.shares import Outcomes
from rocsolid.inference.variance import degrees_of_freedom
from rocsolid.measures import cuts
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Context
from rocsolid.measures.rates import FPR, PREVALENCE, RECALL, Rate, cells_of
from rocsolid.measures.rules import Constraint
from rocsolid.thresholds.neighbourhood import runs_around
from rocsolid.thresholds.noise import Noise, rates_of, span
from rocsolid.thresholds.rivals import chosen_again


@dataclass(frozen=True)
class Cut:
    """A ranking cut after the last key that a threshold flags, and all that is counted or redrawn there."""

    ranking: Ranking
    key: int
    prevalence: float | None
    asked: IntervalOptions
    constraint: Constraint | None = None

    @cached_property
    def outcomes(self) -> Outcomes:
        """The sample's."""
        return Outcomes.at(self.ranking, self.key)

    @cached_property
    def redrawn(self) -> list[Floats]:
        """The cells of each bootstrap replicate at this threshold and, under a constraint, at the replicate's own."""
        batches = []
        for (tally,) in bootstrap.redrawn([self.ranking], self.asked):
            own = [] if self.constraint is None else [self.constraint.cut(tally, Context.of(self.ranking)).cells]
            batches.append([cuts.Cut.at_key(tally, self.key).cells, *own])
        return [np.hstack(cells) for cells in zip(*batches, strict=True)]


@dataclass(frozen=True)
class PointRates:
    """The rates at a cut.

    Under a constraint, an interval holds two things: what this threshold gives in the population, and what the
    population's own threshold for that constraint gives.
    """

    cut: Cut
    optimism: tuple[float, float] = (0.0, 0.0)
    """What to take off the recall and the FPR."""
    recall: Estimate | None = None
    """Within an FPR, the recall's own estimate."""

    def _corrected(self, cells: Floats) -> Floats:
        if not any(self.optimism):
            return cells
        tpr, fpr = (np.clip(share(cells) - by, 0, 1) for share, by in zip((RECALL, FPR), self.optimism, strict=True))
        return cells_of(tpr, fpr, *PREVALENCE.sides(cells))

    @cached_property
    def _noise(self) -> Noise:
        cut, tally, (counts, squares, by_cluster) = self.cut, self.cut.ranking.tally, self.cut.outcomes
        cells = self._corrected(counts)
        if squares is not None:
            # Weight that the correction moves between cells takes its noise along.
            squares = np.where(cells < counts, squares * ratio(cells, np.maximum(counts, cells)), squares)
            squares += np.maximum(cells - counts, 0) * np.tile(tally.squares / tally.totals, 2).T
        units = tally.rows[0] if by_cluster is None else by_cluster.clusters.counts[0, :2]
        return Noise(Outcomes(cells, squares, by_cluster), units, cut.prevalence, cut.asked.confidence_level)

    def _by_formula(self, rates: Sequence[Rate], values: Floats, errors: Floats) -> tuple[Floats, Floats]:
        cut, ends, z = self.cut, self._noise.ends(rates), intervals.quantile(self.cut.asked.confidence_level)
        if cut.constraint is not None:
            least_recall = self.recall.low if self.recall is not None and cut.asked.method == "auto" else None
            bound = float(np.ravel(cut.constraint.bound(cut.ranking.tally, Context.of(cut.ranking)))[0])
            picks = chosen_again(
                self._noise, runs_around(cut.ranking.tally, cut.key), cut.constraint, bound, least_recall
            )
            moving = np.where(np.isnan(ends).any(axis=0), np.nan, span(rates_of(rates, picks, cut.prevalence).T))
            ends, (low, high) = span(np.vstack([ends, moving])), np.where(np.isfinite(moving).all(axis=0), moving, 0)
            errors = np.maximum(errors, (high - low) / (2 * z))
        if cut.asked.method == "delong":
            least, most = np.array([(rate.least, rate.most) for rate in rates]).T
            ends = np.clip(values + SIDES * z * errors, least, most)
        return ends, errors

    def _by_bootstrap(self, rates: Sequence[Rate], values: Floats, errors: Floats) -> tuple[Floats, Floats]:
        cut, by_cluster = self.cut, self.cut.outcomes.by_cluster
        freedom = degrees_of_freedom(cut.ranking, None if by_cluster is None else by_cluster.clusters)
        z, found = intervals.quantile(cut.asked.confidence_level, freedom), np.full((3, len(rates)), np.nan)
        # A rate with no standard error is infinite, or rests on a single unit, and is so in every replicate.
        for at in np.flatnonzero(~np.isnan(errors)).tolist():
            for cells in cut.redrawn:
                drawn = rates[at].of(self._corrected(cells), Context(cut.prevalence))
                if len(drawn := drawn[~np.isnan(drawn)]) > 1:
                    ends = np.ravel(intervals.percentile(drawn[:, None], values[at : at + 1], z))
                    found[:2, at] = span(np.append(found[:2, at], ends))
                    found[2, at] = np.fmax(found[2, at], drawn.std(ddof=1) if np.isfinite(drawn).all() else np.inf)
        return found[:2], found[2]

    def estimates(self, fields: Mapping[str, Rate]) -> dict[str, Any]:
        """Each rate with its interval; None for a rate of no rows."""
        rates, asked = list(fields.values()), self.cut.asked
        values = rates_of(rates, self._noise.outcomes.cells[:, 0], self.cut.prevalence)
        errors = np.where(np.isfinite(values), self._noise.standard_errors(rates), np.nan)
        find = self._by_bootstrap if asked.method == "bootstrap" else self._by_formula
        (low, high), errors = find(rates, values, errors)
        figures = np.array([values, np.minimum(low, values), np.maximum(high, values), errors]).T
        figures[errors == np.inf, -1] = np.nan
        how = (asked.confidence_level, asked.method.replace("auto", "score"))
        found = {
            field: None
            if math.isnan(value)
            else Estimate.of(
                rate.title, value, low, high, error, *how, better=rate.better, least=rate.least, most=rate.most
            )
            for (field, rate), (value, low, high, error) in zip(fields.items(), figures.tolist(), strict=True)
        }
        return found if self.recall is None else _with_recall(found, self.recall)


def _with_recall(rates: dict[str, Any], recall: Estimate) -> dict[str, Any]:
    """The rates with another interval for the recall, and the same for the FNR."""
    low, high = (None if end is None else 1 - end for end in (recall.high, recall.low))
    mirrored = {"recall": recall, "fnr": replace(recall, low=low, high=high, better="lower")}
    return rates | {
        field: replace(found, name=rates[field].name, value=rates[field].value) for field, found in mirrored.items()
    }
