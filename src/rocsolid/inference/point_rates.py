"""The rates at a threshold as estimates, allowing for how the threshold came about."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import bootstrap
from rocsolid.inference.cell_noise import CellNoise, span
from rocsolid.inference.request import Request
from rocsolid.measures import confusion
from rocsolid.measures.choices import Constraint
from rocsolid.measures.confusion import FN, FP, FPR, PREVALENCE, RECALL, TN, TP, Rate
from rocsolid.measures.neighbourhood import DISTANCES, Runs, cells_along, runs_around
from rocsolid.results.estimate import Estimate


@dataclass(frozen=True)
class PointRates:
    """The rates on flagging every entry up to a key.

    Under a constraint, an interval holds two things: what this threshold gives in the population, and what the
    population's own threshold for that constraint gives.
    """

    ranking: Ranking
    key: int
    prevalence: float | None
    request: Request
    constraint: Constraint | None = None
    is_chosen: bool = False
    optimism: tuple[float, float] = (0.0, 0.0)
    """What to take off the recall and the FPR."""

    @cached_property
    def counts(self) -> Floats:
        """The sample's cells."""
        return confusion.cells_at_key(self.ranking.tally, self.key)[:, 0]

    @cached_property
    def runs(self) -> Runs:
        """The tally around the threshold; for a given one, only its two sides."""
        return runs_around(self.ranking.tally, self.key, DISTANCES if self.is_chosen else DISTANCES[:1])

    def less(self, optimism: tuple[float, float]) -> "PointRates":
        """The same point with its rates corrected, and nothing counted or redrawn again."""
        corrected = replace(self, optimism=optimism)
        vars(corrected).update({name: vars(self)[name] for name in vars(self).keys() & {"counts", "runs", "_redrawn"}})
        return corrected

    def _corrected(self, cells: Floats) -> Floats:
        if not any(self.optimism):
            return cells
        tpr, fpr = (np.clip(share(cells) - by, 0, 1) for share, by in zip((RECALL, FPR), self.optimism, strict=True))
        return np.asarray(confusion.cells_of(tpr, fpr, PREVALENCE(cells)) * cells.sum(axis=0))

    @cached_property
    def _noise(self) -> CellNoise:
        cells, squares = self._corrected(self.counts), cells_along(self.runs.squares)[:, self.runs.n_flagged]
        # Weight that the correction moves between cells takes its noise along.
        per_weight = np.tile(self.ranking.tally.squares[0] / self.ranking.tally.totals[0], 2)
        squares = np.where(cells < self.counts, squares * cells / np.where(self.counts, self.counts, 1), squares)
        squares += np.maximum(cells - self.counts, 0) * per_weight
        return CellNoise.of(self.ranking, self.key, cells, squares, self.prevalence, self.request.confidence_level)

    @cached_property
    def _chosen_again(self) -> Floats:
        """The cells that the constraint picks on each plausible curve."""
        assert self.constraint is not None
        curves = self._noise.plausible_along(cells_along(self.runs.weights), cells_along(self.runs.squares))
        with np.errstate(invalid="ignore"):
            holds = self.constraint.holds(curves)
        if not self.constraint.is_strictest:
            curves, holds = curves[..., ::-1], holds[:, ::-1]
        picked: Floats = curves[:, np.arange(len(holds)), holds.argmax(axis=1)]
        # Where no point will do, the choice is to flag everything or nothing.
        into, out_of = ([FP, TP], [TN, FN]) if self.constraint.is_strictest else ([TN, FN], [FP, TP])
        moved = picked[out_of] * ~holds.any(axis=1)
        picked[into] += moved
        picked[out_of] -= moved
        return picked

    @cached_property
    def _redrawn(self) -> list[Floats]:
        """The cells of each bootstrap replicate at this threshold and, under a constraint, at the replicate's own."""
        batches = []
        for (tally,) in bootstrap.redrawn([self.ranking], self.request):
            own = [] if self.constraint is None else [confusion.cells_at(tally, self.constraint.choose(tally))]
            batches.append([confusion.cells_at_key(tally, self.key), *own])
        return [np.hstack(cells) for cells in zip(*batches, strict=True)]

    def _by_bootstrap(self, rate: Rate) -> tuple[Floats, float]:
        tail, ends, errors = (1 - self.request.confidence_level) / 2, [np.nan], [np.nan]
        for cells in self._redrawn:
            values = rate.of(self._corrected(cells), self.prevalence)
            if len(values := values[~np.isnan(values)]) > 1:
                ends += [np.quantile(values, tail, method="lower"), np.quantile(values, 1 - tail, method="higher")]
                errors.append(values.std(ddof=1) if np.isfinite(values).all() else np.inf)
        return span(np.array(ends)), span(np.array(errors))[1]

    def _by_formula(self, rate: Rate, value: float) -> tuple[Floats, float]:
        ends, error = self._noise.interval(rate), self._noise.standard_error(rate)
        if self.constraint is not None and not np.isnan(ends).any():
            moving = span(rate.of(self._chosen_again, self.prevalence))
            ends = span(np.append(ends, moving))
            if np.isfinite(moving).all():
                error = np.maximum(error, (moving[1] - moving[0]) / (2 * self._noise.z))
        if self.request.method == "delong":
            ends = np.clip(value + np.array([-1, 1]) * self._noise.z * error, rate.least, rate.most)
        return ends, error

    def estimate(self, rate: Rate) -> Estimate | None:
        """A rate with its interval; None if it is a rate of no rows."""
        value, method = rate.of(self._noise.cells, self.prevalence), self.request.method
        if np.isnan(value):
            return None
        if method != "bootstrap":
            (low, high), error = self._by_formula(rate, value)
        elif np.isfinite(value) and np.isnan(self._noise.standard_error(rate)):
            low = high = error = np.nan
        else:
            (low, high), error = self._by_bootstrap(rate)
        figures = (value, np.minimum(low, value), np.maximum(high, value), error if error < np.inf else np.nan)
        return Estimate.of(rate.name, *figures, self.request.confidence_level, "score" if method == "auto" else method)
