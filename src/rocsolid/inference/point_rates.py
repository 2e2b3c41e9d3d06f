"""The rates at a threshold as estimates, allowing for how the threshold came about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import bootstrap, intervals
from rocsolid.inference.cell_noise import CellNoise, span
from rocsolid.inference.request import Request
from rocsolid.inference.variance import Clusters, degrees_of_freedom
from rocsolid.measures import confusion
from rocsolid.measures.choices import Constraint
from rocsolid.measures.confusion import FN, FP, FPR, PREVALENCE, RECALL, TN, TP, Rate
from rocsolid.measures.fit import ratio
from rocsolid.measures.neighbourhood import DISTANCES, Runs, cells_along, runs_around
from rocsolid.results.estimate import Estimate


@dataclass(frozen=True)
class Cut:
    """A ranking cut after the last key that a threshold flags, and all that is counted or redrawn there."""

    ranking: Ranking
    key: int
    prevalence: float | None
    request: Request
    constraint: Constraint | None = None
    is_chosen: bool = False

    @cached_property
    def counts(self) -> Floats:
        """The sample's cells."""
        return confusion.cells_at_key(self.ranking.tally, self.key)[:, 0]

    @cached_property
    def runs(self) -> Runs:
        """The tally around the threshold; for a given one, only its two sides."""
        return runs_around(self.ranking.tally, self.key, DISTANCES if self.is_chosen else DISTANCES[:1])

    @cached_property
    def redrawn(self) -> list[Floats]:
        """The cells of each bootstrap replicate at this threshold and, under a constraint, at the replicate's own."""
        batches = []
        for (tally,) in bootstrap.redrawn([self.ranking], self.request):
            own = [] if self.constraint is None else [confusion.cells_at(tally, self.constraint.choose(tally))]
            batches.append([confusion.cells_at_key(tally, self.key), *own])
        return [np.hstack(cells) for cells in zip(*batches, strict=True)]


def _chosen_on(curves: Floats, constraint: Constraint) -> Floats:
    """The cells that a constraint picks on each of some curves, whose axes are cell, curve and threshold."""
    with np.errstate(invalid="ignore"):
        holds = constraint.holds(curves)
    if not constraint.is_strictest:
        curves, holds = curves[..., ::-1], holds[:, ::-1]
    picked: Floats = curves[:, np.arange(len(holds)), holds.argmax(axis=1)]
    # Where no point will do, the choice is to flag everything or nothing.
    into, out_of = ([FP, TP], [TN, FN]) if constraint.is_strictest else ([TN, FN], [FP, TP])
    moved = picked[out_of] * ~holds.any(axis=1)
    picked[into] += moved
    picked[out_of] -= moved
    return picked


@dataclass(frozen=True)
class PointRates:
    """The rates at a cut.

    Under a constraint, an interval holds two things: what this threshold gives in the population, and what the
    population's own threshold for that constraint gives.
    """

    cut: Cut
    optimism: tuple[float, float] = (0.0, 0.0)
    """What to take off the recall and the FPR."""

    def _corrected(self, cells: Floats) -> Floats:
        if not any(self.optimism):
            return cells
        tpr, fpr = (np.clip(share(cells) - by, 0, 1) for share, by in zip((RECALL, FPR), self.optimism, strict=True))
        return confusion.cells_of(tpr, fpr, *PREVALENCE.sides(cells))

    @cached_property
    def _noise(self) -> CellNoise:
        cut, tally = self.cut, self.cut.ranking.tally
        cells, squares = self._corrected(cut.counts), cells_along(cut.runs.squares)[:, cut.runs.n_flagged]
        # Weight that the correction moves between cells takes its noise along.
        squares = np.where(cells < cut.counts, squares * ratio(cells, np.maximum(cut.counts, cells)), squares)
        squares += np.maximum(cells - cut.counts, 0) * np.tile(tally.squares[0] / tally.totals[0], 2)
        return CellNoise.of(cut.ranking, cut.key, cells, squares, cut.prevalence, cut.request.confidence_level)

    @cached_property
    def _chosen_again(self) -> Floats | None:
        """The cells that the constraint picks on each plausible curve, if there is a constraint."""
        constraint, runs = self.cut.constraint, self.cut.runs
        if constraint is None:
            return None
        return _chosen_on(self._noise.plausible_along(cells_along(runs.weights), cells_along(runs.squares)), constraint)

    @cached_property
    def _student(self) -> Numbers:
        ranking = self.cut.ranking
        return intervals.quantile(self.cut.request.confidence_level, degrees_of_freedom(ranking, Clusters.of(ranking)))

    def _by_bootstrap(self, rate: Rate, value: float) -> tuple[Floats, float]:
        # An infinite ratio comes of an empty cell, which stays empty in every replicate.
        if np.isnan(self._noise.standard_error(rate)):
            return np.full(2, np.nan), np.nan
        ends, errors = [np.full(1, np.nan)], [np.nan]
        for cells in self.cut.redrawn:
            values = rate.of(self._corrected(cells), self.cut.prevalence)
            if len(values := values[~np.isnan(values)]) > 1:
                ends += intervals.percentile(values[:, None], np.array([value]), self._student)
                errors.append(values.std(ddof=1) if np.isfinite(values).all() else np.inf)
        return span(np.concatenate(ends)), span(np.array(errors))[1]

    def _by_formula(self, rate: Rate, value: float) -> tuple[Floats, float]:
        ends, error = self._noise.interval(rate), self._noise.standard_error(rate)
        if self._chosen_again is not None and not np.isnan(ends).any():
            moving = span(rate.of(self._chosen_again, self.cut.prevalence))
            ends = span(np.append(ends, moving))
            if np.isfinite(moving).all():
                error = np.maximum(error, (moving[1] - moving[0]) / (2 * self._noise.z))
        if self.cut.request.method == "delong":
            ends = np.clip(value + np.array([-1, 1]) * self._noise.z * error, rate.least, rate.most)
        return ends, error

    def estimate(self, rate: Rate) -> Estimate | None:
        """A rate with its interval; None if it is a rate of no rows."""
        value, request = rate.of(self._noise.cells, self.cut.prevalence), self.cut.request
        if np.isnan(value):
            return None
        (low, high), error = (self._by_bootstrap if request.method == "bootstrap" else self._by_formula)(rate, value)
        figures = (value, np.minimum(low, value), np.maximum(high, value), error if error < np.inf else np.nan)
        return Estimate.of(rate.name, *figures, request.confidence_level, request.method.replace("auto", "score"))
