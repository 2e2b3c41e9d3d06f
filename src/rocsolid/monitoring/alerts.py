"""Raises alerts by one-sided tests of the latest periods against a reference, under one budget for a whole run.

After each period, the last 1, 2, 4, ... periods are each tested as one. The chance of a false alert is shared out in
advance among those windows and among all periods to come, so no alert depends on later data.
"""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.monitoring import variation
from rocsolid.monitoring.history import History
from rocsolid.monitoring.levels import Level, distances, shortfall, unit_of

_WINDOWS = np.array([1, 2, 4, 8, 16, 32])
# Each window's part of a period's budget. The windows overlap so much that the parts may add up to more than 1.
# A single period gets little, since real metrics have a heavy tail of bad periods, and long ones need little.
_PARTS = np.array([0.03, 0.6, 0.6, 0.2, 0.2, 0.2])
# Half of the chance of a false alert is spent on this many first periods.
_HALF_SPENT = 8
# A period this many standard errors better than a level that raised an alert shows that the drop is over.
_RECOVERED = 2.5
# An alert is open for this many periods after it, unless there is such a recovery.
_OPEN = 2
# A period with less than this share of the weight of the one before, as one that has just begun, cannot end an alert.
_SLIGHT = 0.25
# The periods to come are taken to be like this many latest ones.
_RECENT = 8


def _budget(turn: Ints | int, confidence_level: float) -> Floats:
    """Returns the p-value below which each window alerts, after the tested period that is numbered `turn` from 0."""
    share = _HALF_SPENT / ((turn + _HALF_SPENT) * (turn + _HALF_SPENT + 1))
    return np.asarray(np.multiply.outer((1 - confidence_level) * share, _PARTS))


class Alerts(NamedTuple):
    """The tests of one run of periods, and what they have learnt by its end."""

    windows: Ints
    """For each period, the number of latest periods that show a worsening most clearly, or 0 for no alert."""
    posterior: Floats
    """The posterior of the variation, from the reference and all periods that are in no alert's window."""
    reference: Level
    margin: float
    confidence_level: float

    @classmethod
    def of(cls, early: History, later: History, margin: float, confidence_level: float) -> "Alerts":
        """Tests whether the later periods are worse than the early ones by more than a margin.

        A metric that has no better direction is tested both ways, each with half of the chance of a false alert.
        """
        sides = early.metric.sides
        level = 1 - (1 - confidence_level) / len(sides)
        found = [cls._one_way(early._replace(metric=own), later._replace(metric=own), margin, level) for own in sides]
        clearest = max(found, key=lambda own: np.count_nonzero(own.windows))
        return clearest._replace(windows=np.max([own.windows for own in found], axis=0))

    @classmethod
    def _one_way(cls, early: History, later: History, margin: float, confidence_level: float) -> "Alerts":
        """Tests each later period in turn, for a metric that has a better direction."""
        from scipy.special import ndtr

        reference, turns = early.overall(), np.arange(later.n_periods)
        limit, budget = reference.worsened(margin), _budget(turns, confidence_level)
        levels, found = later.levels(_WINDOWS), np.zeros(len(turns), np.int64)
        own = later.each()
        evidence = _Evidence(early.each(), own)
        start, dropped = 0, None
        # Variation only raises a p-value, so there is nothing to do where the rows' noise explains every window.
        least_pvalues, whole_budget = ndtr(-shortfall(levels, limit)), (1 - confidence_level) * _PARTS
        for turn in np.flatnonzero((least_pvalues < whole_budget).any(axis=1)).tolist():
            if not dropped and (least_pvalues[turn] >= budget[turn]).all():
                continue
            latest, windows, lengths = own.at(turn), levels.at(turn), np.minimum(_WINDOWS, turn + 1)
            loss = latest.loss_against(limit)
            # Long windows remember a drop that is over, so none reaches back past a recovery.
            if dropped and 2 * loss < dropped.loss_against(limit) and shortfall(dropped, latest) > _RECOVERED:
                start, dropped = turn, None
            if loss <= 0 and not (dropped and found[turn - 1] and latest.weight < _SLIGHT * own.weight[turn - 1]):
                continue
            pvalues = (evidence.posteriors(turn, lengths) * variation.pvalues_by_deviation(windows, limit)).sum(axis=1)
            # To go on with an alert is no further false alert, so it needs less evidence and does not flicker.
            allowed = whole_budget if found[max(turn - _OPEN, start) : turn].any() else budget[turn]
            shares = np.where(lengths <= turn + 1 - start, pvalues / allowed, np.inf)
            # A window that the start of the run has cut short repeats the one before it.
            best = shares[: np.searchsorted(_WINDOWS, turn + 1) + 1].argmin()
            if shares[best] < 1:
                found[turn], dropped = lengths[best], windows.at(best)
                evidence.is_quiet[turn + 1 - lengths[best] : turn + 1] = False
        learnt = evidence.posteriors(len(turns) - 1, np.zeros(1, np.int64))[0]
        return cls(found, learnt, reference, margin, confidence_level)

    @property
    def variation(self) -> float:
        """The standard deviation of the metric between periods beyond their rows' noise, in the metric's own units."""
        return float(variation.median_deviation(self.posterior) * self.reference.per_logit)

    def smallest_drop(self, periods: History, window: int) -> float | None:
        """Returns the least worsening of the next `window` periods that would alert, if they are like the latest.

        It is None if not even the worst value would.
        """
        if not periods.n_periods:
            return None
        metric, recent = self.reference.metric, periods.each().at(slice(-_RECENT, None))
        room = float(np.max([*distances(metric, self.reference.value), 1.0]))
        reach = unit_of(metric) if metric.width < np.inf else 100 * room
        worse = self.reference.worsened(self.margin + reach * np.geomspace(1e-6, 1, 700))
        size, weight, bias = (np.median(figure) for figure in (recent.size, recent.weight, recent.bias))
        coming = Level(metric, *np.broadcast_arrays(worse.value, window * size, window * weight, bias, window))
        pvalues = variation.pvalues_by_deviation(coming, self.reference.worsened(self.margin)) @ self.posterior
        budget = _budget(len(self.windows) + window - 1, self.confidence_level)[np.searchsorted(_WINDOWS, window)]
        alerting = coming.loss_against(self.reference)[pvalues < budget]
        return float(alerting[0]) if len(alerting) else None


class _Evidence:
    """The evidence on variation as a run goes on. A period that has been in an alert's window is not quiet."""

    def __init__(self, early: Level, later: Level) -> None:
        self._of_reference = variation.log_likelihood(variation.likelihood_terms(early).sum(axis=0))
        self._terms, self.is_quiet = variation.likelihood_terms(later), np.ones(len(later.value), np.bool_)
        self._early_noise, self._later_noise = early.logit_variance, later.logit_variance
        # No window reaches the settled periods any more, so their terms are summed once.
        self._n_settled, self._settled = 0, self._terms[:0].sum(axis=0)

    def posteriors(self, turn: int, lengths: Ints) -> Floats:
        """Returns a posterior for each window that ends at a turn. The turns must come in order.

        The reference, the quiet periods before the window, and the window each vary about a mean of their own.
        """
        done, first = self._n_settled, max(turn + 1 - int(_WINDOWS[-1]), 0)
        self._settled += np.tensordot(self.is_quiet[done:first], self._terms[done:first], 1)
        self._n_settled, recent = first, np.arange(first, turn + 1)
        is_within = recent > turn - lengths[:, None]
        within, before = np.tensordot([is_within, ~is_within & self.is_quiet[recent]], self._terms[recent], 1)
        of_later = variation.log_likelihood(within) + variation.log_likelihood(self._settled + before)
        noise = np.median(np.append(self._early_noise, self._later_noise[recent]))
        return variation.posterior(self._of_reference + of_later, float(noise))
