"""The concordance of Harrell and others (1982) and of Uno and others (2011), as a metric with each row's influence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, TypeAlias

import numpy as np

from rocsolid.arrays import POSITIVE, SIDES, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option
from rocsolid.inference import bootstrap
from rocsolid.inference.beta import Tails
from rocsolid.inference.estimates import by_method
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.tails import tails_of
from rocsolid.inputs import options
from rocsolid.measures import added_row
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Metric
from rocsolid.runtime.caching import cached_property
from rocsolid.survival.follow_up import FollowUp
from rocsolid.survival.horizon import doubts_of_horizon
from rocsolid.survival.pairs import pairs_by_row
from rocsolid.survival.reading import Followed

Weighting: TypeAlias = Literal["harrell", "uno"]


def _not_of_a_tally(*_: Any) -> NoReturn:
    raise InputError("The concordance needs the time of each row. Pass the times to evaluate_survival.")


class ConcordanceFit(Fit):
    """The concordance of a ranking whose rows are all of one class. The chance of being observed is taken as known."""

    def __init__(self, ranking: Ranking, follow_up: FollowUp, weighting: Weighting, n_times: int) -> None:
        """Only events at the first `n_times` make pairs."""
        self.tally, self._follow_up = ranking.tally, follow_up
        self._is_case, is_competing = follow_up.is_event & (follow_up.rank < n_times), follow_up.is_competing
        ranks, mass, (starts, stops) = ranking.inverse_index.take(follow_up.order) >> 1, follow_up.mass, follow_up.ties
        # A bootstrap replicate may observe no row at a time whose rows it has not drawn.
        boost = np.nan_to_num(ratio(1.0, follow_up.observed[follow_up.rank]), posinf=0) if weighting == "uno" else 1.0
        # An event pairs with the rows that outlast it, and a row that is censored at the same time does.
        as_case = self._is_case * boost**2
        earlier, later = pairs_by_row(ranks, (as_case * mass, starts), (mass, stops))
        self._won, self._paired = (of_any + as_case * of_case for of_any, of_case in zip(earlier, later, strict=True))
        if is_competing.any():
            # It also pairs with those that have had a competing event by then (Wolbers and others, 2014).
            as_case, as_other = self._is_case * boost, is_competing * boost
            earlier, later = pairs_by_row(ranks.max() - ranks, (as_other * mass, stops), (as_case * mass, starts))
            self._won += as_case * earlier.in_order + as_other * later.in_order
            self._paired += as_case * earlier.total + as_other * later.total
        # Each pair has been counted at both of its rows.
        self._n_pairs = np.sum(self._paired * mass) / 2
        self.value = np.atleast_1d(np.clip(ratio(np.sum(self._won * mass) / 2, self._n_pairs), 0, 1))

    @cached_property
    def _squares(self) -> Floats:
        return np.broadcast_to(self._follow_up.by_time(self._follow_up.rows.squares), self._is_case.shape)

    @cached_property
    def _by_row(self) -> Floats:
        return np.asarray((self._won - self.value * self._paired) / self._n_pairs)

    def gradient(self, factor: Numbers = 1.0) -> NoReturn:
        """Refuses, since the rows of one score differ in their times."""
        _not_of_a_tally(factor)

    def gradient_by_row(self, ranking: Ranking) -> Floats:
        """Returns the derivative of the concordance in the weight of each row."""
        return self._follow_up.as_given(self._by_row)

    @cached_property
    def sum_of_squares(self) -> Floats:
        """The sum of the rows' squared influences."""
        return np.array([[0, np.sum(self._by_row**2 * self._squares)]])

    @cached_property
    def pulls(self) -> Floats:
        """The pulls of one more event: an ordinary one, or one that is in the most pairs and wins all or none."""
        cases = np.flatnonzero(self._is_case)
        mass, squares = self._follow_up.mass[cases], self._squares[cases]
        typical = squares.sum() / mass.sum()
        moves = np.maximum(SIDES * (self._by_row[cases] * np.maximum(typical, squares / mass)), 0)
        extreme = np.append(self.value, 1 - self.value) * typical * self._paired[cases].max() / self._n_pairs
        found = np.zeros((4, 2, 2, 1))
        ordinary = (
            np.array([np.einsum("sr,r->s", moves, mass), np.einsum("sr,sr,r->s", moves, moves, mass)]) / mass.sum()
        )
        found[:, POSITIVE, :, 0] = added_row.mixed(extreme, ordinary)
        return found


@dataclass(frozen=True)
class Concordance:
    """One kind of concordance: a weighting of the pairs, and a horizon up to which events make them."""

    weighting: Weighting = "harrell"
    horizon: float | None = None

    def __post_init__(self) -> None:
        options.one_of("weighting", self.weighting, ("harrell", "uno"))

    @property
    def metric(self) -> Metric:
        """Its name and its scale."""
        title = f"{self.weighting.title()}'s C" + ("" if self.horizon is None else f" to {self.horizon:g}")
        return Metric("concordance", title, _not_of_a_tally, chance=0.5, needs="scores")

    def _n_times(self, follow_up: FollowUp) -> int:
        return len(follow_up.times) if self.horizon is None else follow_up.n_times_by(self.horizon)

    def fit(self, model: Followed) -> ConcordanceFit:
        """Measures it for a model."""
        fit = ConcordanceFit(model.counted.ranking, model.follow_up, self.weighting, self._n_times(model.follow_up))
        if np.isnan(fit.value[0]):
            raise InputError(
                "No row is observed past any event, so there is no pair to put in order. Check that the times are "
                "those of the event or of censoring, and that they vary."
            )
        return fit

    def replicates(self, models: list[Followed], asked: IntervalOptions) -> Floats:
        """Returns a row for each replicate, with a column for each model. Each estimates the censoring again."""
        follow_up, found = models[0].follow_up, []
        n_times, rankings = self._n_times(follow_up), [model.counted.ranking for model in models]
        is_case = follow_up.as_given(follow_up.is_event & (follow_up.rank < n_times))
        for batch in bootstrap.multiplicities(follow_up.rows, is_case, asked):
            for redrawn in map(follow_up.redrawn, batch):
                found.append([ConcordanceFit(own, redrawn, self.weighting, n_times).value[0] for own in rankings])
        return np.array(found)[~np.isnan(found).any(axis=1)]

    def tails(self, model: Followed, fit: Fit) -> Tails:
        """Returns what the default interval rests on."""
        return tails_of(model.counted.ranking, self.metric, fit.basis())

    def estimate(self, model: Followed, fit: Fit, asked: IntervalOptions) -> Estimate:
        """Gives a fit its interval."""
        tails, metric = self.tails(model, fit), self.metric
        figures = fit.value, tails.variance, tails.degrees_of_freedom
        found = by_method(metric, asked, *figures, tails, lambda: self.replicates([model], asked))
        remarks = tuple(self.remarks(model.follow_up))
        return Estimate.of(metric.title, *found.figures(asked.confidence_level), remarks=remarks, **metric.scale)

    def remarks(self, follow_up: FollowUp) -> Iterator[str]:
        """Says where the weights for censoring make it unsteady."""
        if self.weighting == "uno" and self.horizon is not None:
            yield from doubts_of_horizon(follow_up, self._n_times(follow_up))
        elif self.weighting == "uno" and follow_up.is_censored.any():
            yield (
                "Without a horizon, Uno's C is unsteady: the last few events have very large weights. Pass a "
                f"{option('horizon')} at which many rows are still observed."
            )
