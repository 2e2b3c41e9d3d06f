"""Gathers the evidence of each period, from which the level of any window of periods follows by sums."""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.parts import sum_parts
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.units import Part
from rocsolid.inference.variance import effective_sizes, variance
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Metric
from rocsolid.monitoring.levels import Level, distances, unit_of, unit_variance

# The largest variance that a value can have counts as this many observations of its variance.
_PRIOR = 1


class Sums(NamedTuple):
    """What each period adds to the level of a window. Its `weight` depends on its size, and not on its scores."""

    weight: Floats
    weighted_value: Floats
    observed: Floats
    """The variance of `weighted_value`, or 0 where a class has a single row."""
    unobserved: Floats
    """The part of `bound` that `observed` cannot show, which is all of it where a class has a single row."""
    bound: Floats
    """The most variance that `weighted_value` can have, as a multiple of `unit_variance`."""
    degrees_of_freedom: Floats
    weighted_bias: Floats
    squared_weight: Floats

    def level(self, metric: Metric) -> Level:
        """Returns the level of these sums. The fewer errors there are, the more its size leans on `bound`."""
        value = np.clip(self.weighted_value / self.weight, metric.least, metric.most)
        observed = np.nan_to_num(ratio(self.observed, unit_variance(metric, value)), posinf=0) + self.unobserved
        trust = 2 * self.degrees_of_freedom * reduce(np.minimum, distances(metric, value) or [np.ones(())])
        size = self.weight**2 * (trust + _PRIOR) / (trust * observed + _PRIOR * self.bound)
        n_periods = self.weight**2 / self.squared_weight
        return Level(metric, value, size, self.weight, self.weighted_bias / self.weight, n_periods)


class Influences(NamedTuple):
    """Each cluster's influence on the weighted value of each period, in order of cluster and then of period."""

    cluster: Ints
    period: Ints
    influence: Floats

    def shared(self, window: int, n_periods: int) -> Floats:
        """Returns, for the window that ends at each period, twice the products of a cluster's influences in it."""
        keys, sums = self.cluster * (n_periods + window) + self.period, np.append(0, np.cumsum(self.influence))
        earlier = sums[:-1] - sums[np.searchsorted(keys, keys - window, side="right")]
        later = sums[np.searchsorted(keys, keys + window)] - sums[1:]
        entering = np.bincount(self.period, self.influence * earlier, n_periods)
        leaving = np.bincount(self.period + window, self.influence * later, n_periods + window)[:n_periods]
        shared: Floats = 2 * np.cumsum(entering - leaving)
        return shared


def _shared_in(weight: Floats, chosen: Flags, windows: Ints, part: Part) -> list[Floats]:
    """Returns `Influences.shared` among the chosen groups, with a column for each window."""
    units, periods = part.units, np.cumsum(chosen) - 1
    ranked = np.argsort(units.cluster, kind="stable")
    own = ranked[chosen[units.group[ranked]]]
    with np.errstate(invalid="ignore", over="ignore"):
        of_units = part.influences()[0].sum(axis=1) * weight[units.group]
    influences = Influences(units.cluster[own], periods[units.group[own]], of_units[own])
    return [np.column_stack([influences.shared(window, periods[-1] + 1) for window in windows])]


def _shared(ranking: Ranking, fit: Fit, weight: Floats, chosen: Flags, windows: Ints) -> Floats:
    return np.maximum(sum_parts([ranking], [fit], partial(_shared_in, weight, chosen, windows))[0], 0)


class History(NamedTuple):
    """The evidence of some periods in which a metric is defined and finite, in order of time."""

    metric: Metric
    sums: Sums
    shared: Callable[[Ints], Floats] | None
    """Gives, for each period and each window that ends there, the variance due to clusters that span periods."""

    @classmethod
    def of(cls, ranking: Ranking, metric: Metric, fit: Fit, *stretches: Flags) -> list["History"]:
        """Returns the history of each stretch of a ranking's groups, which are in order of time."""
        clusters = Clusters.of(ranking)
        with np.errstate(invalid="ignore", over="ignore"):
            sums = _sums(ranking, metric, fit, clusters)
        return [
            cls(
                metric,
                Sums(*(terms[chosen] for terms in sums)),
                None if clusters is None else partial(_shared, ranking, fit, sums.weight, chosen),
            )
            for chosen in stretches
        ]

    @classmethod
    def of_shares(cls, metric: Metric, shares: Floats, sizes: Floats) -> "History":
        """Returns the history of a plain share of so many rows in each period."""
        none = np.zeros(len(sizes))
        return cls(metric, Sums(sizes, sizes * shares, none, sizes, sizes, none, none, sizes**2), None)

    @property
    def n_periods(self) -> int:
        """The number of periods."""
        return len(self.sums.weight)

    def levels(self, windows: Ints) -> Level:
        """Returns the level of each window (in columns) that ends at each period. The first windows are cut short."""
        table = np.pad(self.sums, [(0, 0), (windows.max(), 0)])
        latest = sliding_window_view(table, windows.max(), axis=1)[:, 1:, ::-1]
        sums = Sums(*np.stack([latest[..., :window].sum(axis=2) for window in windows], axis=2))
        if self.shared is not None:
            sums = sums._replace(observed=sums.observed + self.shared(windows))
        return sums.level(self.metric)

    def each(self) -> Level:
        """Returns the level of each period."""
        return self.sums.level(self.metric)

    def overall(self) -> Level:
        """Returns the level of all the periods together."""
        sums = Sums(*np.sum(self.sums, axis=1))
        shared = 0.0 if self.shared is None else self.shared(np.array([self.n_periods]))[-1, 0]
        return sums._replace(observed=sums.observed + shared).level(self.metric)


def _sums(ranking: Ranking, metric: Metric, fit: Fit, clusters: Clusters | None) -> Sums:
    """Returns what each group adds to a level.

    A value is as precise as a plain sample of some least size. For the AUC that is the rarer class (Birnbaum and Klose,
    1957). For any metric it is no more than 1 over the most that one row can move it, as for a precision of few rows.
    """
    rows, reach = np.nan_to_num(effective_sizes(ranking, None)), _range_of_influence(fit) / unit_of(metric)
    weight = ratio(rows.prod(axis=1), rows.sum(axis=1)) if metric.needs == "ranks" else rows.sum(axis=1)
    # Where no row seems to move the value, as when a threshold flags nothing, it may rest on the rarer class alone.
    takes_rarer = (metric.needs == "ranks") | (reach * rows.sum(axis=1) < 1e-9)
    most = np.where(takes_rarer & rows.all(axis=1), rows.min(axis=1), rows.sum(axis=1))
    size = most / np.maximum(reach * most, 1)
    # What a period's few clusters fail to show of their own variance is learnt as variation between periods.
    found = variance(ranking, fit, None)
    found = found if clusters is None else np.fmax(found, variance(ranking, fit, clusters))
    is_known, bound = np.isfinite(found), ratio(weight**2, size)
    # Bessel's correction goes by the classes, so a value of fewer rows than those shows too little of its variance.
    part = metric.rests_on
    deciding = size if part is None else np.minimum(size, rows[:, part.of_class] * part.share)
    unseen = np.where(is_known, np.minimum(ratio(1.0, deciding) - ratio(1.0, most), 1), 1)
    bias = weight / np.sqrt(np.maximum(rows.min(axis=1), 1))
    observed, degrees_of_freedom = np.where(is_known, [weight**2 * found, np.maximum(size - 1, 0)], 0)
    return Sums(weight, weight * fit.value, observed, unseen * bound, bound, degrees_of_freedom, bias, weight**2)


def _range_of_influence(fit: Fit) -> Floats:
    """Returns, for each group, the range of the influence that a row of usual weight has at any score and class."""
    tally, of_groups = fit.tally, fit.extreme_gradients()
    of_classes = ratio(tally.squares, tally.totals)
    row_weights = np.where(tally.totals > 0, of_classes, of_classes[:, ::-1])
    return np.asarray(np.nan_to_num(of_groups * row_weights[:, None], posinf=0, neginf=0).max(axis=2).sum(axis=1))
