"""Alerts for a drop in AUC: one-sided tests of the latest periods against a reference, under one budget for a run.

After each period, the last 1, 2, 4, ... periods are each tested as one. The chance of a false alert is shared out in
advance among those windows and among all periods to come, so it holds however long the run, and no alert depends on
later data.
"""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.inference.variance import Clusters, effective_sizes, variance
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.fit import ratio
from rocsolid.segments.design import cluster_of_each

WINDOWS = (1, 2, 4, 8, 16, 32)
# The windows overlap, so that on normal noise they raise no more false alerts than this many independent tests.
_TESTS_A_PERIOD = 4
# Half of the chance of a false alert is spent on this many first periods.
_HALF_SPENT = 20
# The largest variance that an AUC can have counts as this many observations of the spread.
_PRIOR = 1
# A period this many standard errors above a level that raised an alert shows that the drop is over.
_RECOVERED = 2.5


class Level(NamedTuple):
    """A weighted mean of AUCs, and the size of a binomial sample whose rate would be as precise."""

    auc: Floats
    size: Floats

    @property
    def variance(self) -> Floats:
        """Of `auc`."""
        return self.auc * (1 - self.auc) / self.size


class Sums(NamedTuple):
    """What each period adds to the level of a window. Its `weight` depends on its size, and not on its scores."""

    weight: Floats
    weighted_auc: Floats
    observed: Floats
    """The variance of `weighted_auc`, or 0 where a class has a single row or cluster."""
    unobserved: Floats
    """`bound` where a class has a single row or cluster, and 0 elsewhere."""
    bound: Floats
    """Times `auc * (1 - auc)`, the most variance that `weighted_auc` can have (Birnbaum and Klose, 1957)."""
    freedom: Floats

    def level(self) -> Level:
        """The level of sums over windows."""
        auc = np.clip(self.weighted_auc / self.weight, 0, 1)
        observed = np.nan_to_num(ratio(self.observed, auc * (1 - auc)), posinf=0) + self.unobserved
        trust = 2 * self.freedom * np.minimum(auc, 1 - auc)
        return Level(auc, self.weight**2 * (trust + _PRIOR) / (trust * observed + _PRIOR * self.bound))


class Influences(NamedTuple):
    """Each cluster's influence on the weighted AUC of each period, in order of cluster and then of period."""

    cluster: Ints
    period: Ints
    psi: Floats

    def shared(self, window: int, n_periods: int) -> Floats:
        """For the window that ends at each period, the variance that comes of clusters lasting several periods."""
        keys, sums = self.cluster * (n_periods + window) + self.period, np.append(0, np.cumsum(self.psi))
        earlier = sums[:-1] - sums[np.searchsorted(keys, keys - window, side="right")]
        later = sums[np.searchsorted(keys, keys + window)] - sums[1:]
        entering = np.bincount(self.period, self.psi * earlier, n_periods)
        leaving = np.bincount(self.period + window, self.psi * later, n_periods + window)[:n_periods]
        shared: Floats = np.maximum(2 * np.cumsum(entering - leaving), 0)
        return shared


class History(NamedTuple):
    """The evidence of some periods that have both classes, in order of time."""

    sums: Sums
    influences: Influences | None

    @classmethod
    def of(cls, ranking: Ranking, *stretches: Flags) -> list["History"]:
        """The history of each stretch of a ranking's groups, which are in order of time."""
        fit, clusters = ROC_AUC.fit(ranking), Clusters.of(ranking)
        sizes, spread = effective_sizes(ranking, clusters), variance(ranking, fit, clusters)
        # The weights rest on rows, so that clusters change no AUC.
        rows = effective_sizes(ranking, None)
        weight, rarer = ratio(rows.prod(axis=1), rows.sum(axis=1)), sizes.min(axis=1)
        bound, is_known = ratio(weight**2, rarer), ~np.isnan(spread)
        observed, unobserved = np.where(is_known, weight**2 * spread, 0), np.where(is_known, 0, bound)
        sums = np.array([weight, weight * fit.value, observed, unobserved, bound, np.where(is_known, rarer - 1, 0)])
        if clusters is None:
            return [cls(Sums(*sums[:, chosen]), None) for chosen in stretches]
        psi = clusters.sums(ranking.for_each_row(fit.gradient())).sum(axis=1) * weight[clusters.group]
        cluster = cluster_of_each(clusters)
        ranked = np.argsort(cluster, kind="stable")

        def influences(chosen: Flags) -> Influences:
            units = ranked[chosen[clusters.group[ranked]]]
            return Influences(cluster[units], (np.cumsum(chosen) - 1)[clusters.group[units]], psi[units])

        return [cls(Sums(*sums[:, chosen]), influences(chosen)) for chosen in stretches]

    def levels(self, window: int) -> Level:
        """The level of the window that ends at each period. Early ones are cut short."""
        n_periods = len(self.sums.weight)
        if window < n_periods:
            sums = Sums(*(np.convolve(terms, np.ones(window))[:n_periods] for terms in self.sums))
        else:
            sums = Sums(*np.cumsum(self.sums, axis=1))
        shared = 0.0 if self.influences is None else self.influences.shared(window, n_periods)
        return sums._replace(observed=sums.observed + shared).level()

    def overall(self) -> Level:
        """The level of all the periods together."""
        return Level(*(of_windows[-1] for of_windows in self.levels(len(self.sums.weight))))


def _shortfall(level: Level, reference: Level) -> Floats:
    """How many standard errors a level lies below the reference: the signed root of the binomial deviance.

    Unlike a difference over its standard error, this follows the skew of an AUC near 1 far into the tail.
    """
    from scipy.special import rel_entr

    pooled = (level.auc * level.size + reference.auc * reference.size) / (level.size + reference.size)
    deviance = sum(
        2 * size * (rel_entr(auc, pooled) + rel_entr(1 - auc, 1 - pooled)) for auc, size in (level, reference)
    )
    shortfall: Floats = np.sign(reference.auc - level.auc) * np.sqrt(np.maximum(deviance, 0))
    return shortfall


def alert_windows(history: History, reference: Level, confidence_level: float) -> Ints:
    """For each period, the number of latest periods that show a drop most clearly, or 0 for no alert."""
    from scipy.special import ndtri

    turns = np.arange(1, len(history.sums.weight) + 1)
    if not len(turns):
        return turns
    spent = _HALF_SPENT / ((turns + _HALF_SPENT) * (turns + _HALF_SPENT - 1))
    n_tests = np.minimum(np.searchsorted(WINDOWS, turns) + 1, _TESTS_A_PERIOD)
    critical = -ndtri((1 - confidence_level) * spent / n_tests)
    levels = [history.levels(window) for window in WINDOWS]
    excess = np.column_stack([_shortfall(level, reference) - critical for level in levels])
    return _until_recovery(excess, levels, reference)


def _until_recovery(excess: Floats, levels: list[Level], reference: Level) -> Ints:
    """Long windows remember a drop after it is over, so the evidence starts afresh once a period shows a recovery."""
    found, own = np.zeros(len(excess), np.int64), levels[0]
    start, dropped = 0, None
    for turn in np.flatnonzero(excess.max(axis=1) > 0).tolist():
        latest = Level(own.auc[turn], own.size[turn])
        if dropped and 2 * latest.auc > dropped.auc + reference.auc and _shortfall(dropped, latest) > _RECOVERED:
            start, dropped = turn, None
        lengths = np.minimum(WINDOWS, turn + 1)
        best = np.where(lengths <= turn + 1 - start, excess[turn], -np.inf).argmax()
        if excess[turn, best] > 0 and latest.auc < reference.auc:
            found[turn], dropped = lengths[best], Level(levels[best].auc[turn], levels[best].size[turn])
    return found
