"""What the default interval of any fit rests on: its added row, its clusters, and the choice of its threshold."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, SIDES, Floats, Numbers
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.ranking import Ranking
from rocsolid.inference.beta import Tails
from rocsolid.inference.variance import covariance_by_group, row_variance, variance
from rocsolid.measures import added_row
from rocsolid.measures.fit import Basis, Constrained, Fit, ratio
from rocsolid.measures.metric import Metric
from rocsolid.measures.rounding import ROUNDING

# A rule is applied again with its limit moved by these multiples of the limited rate's standard error.
_SHIFTS = np.array([[-2.0], [-(2**0.5)], [2**0.5], [2.0]])
# The best value at any threshold is too good by about this multiple of `error * (error / gain) ** (1 / 3)`.
_OPTIMISM = 0.8
# Where many thresholds are equally good, as on a straight stretch of the curve, it is by this many standard errors.
_OPTIMISM_IF_FLAT = 0.5


def _named(**steps: object) -> frozenset[str]:
    """Returns the names of the steps that are neither None nor False."""
    return frozenset(name for name, step in steps.items() if step is not None and step is not False)


def cluster_factors(ranking: Ranking, clusters: Clusters, fit: Fit, found: Floats) -> tuple[Floats, Floats]:
    """Returns the rows that the added one counts for, and the design effect, for each class and group.

    The design effect is what a cluster's rows are seen to count for. A sample may lack the cluster whose rows all go
    wrong together, so the added row lies midway, as a geometric mean, between that and a whole cluster.
    """
    whole = np.fmax(ratio(clusters.squares, ranking.tally.squares).T, 1)
    return _between_seen_and_whole(whole, fit.value, found, row_variance(ranking, fit))


def _between_seen_and_whole(whole: Numbers, value: Floats, found: Floats, of_rows: Numbers) -> tuple[Floats, Floats]:
    # A variance that is 0 but for rounding shows nothing.
    seen = np.where(of_rows > (ROUNDING * value) ** 2, ratio(found, of_rows), np.inf)
    effect = np.fmax(np.fmin(seen, whole), 1)
    return np.sqrt(effect * whole), effect


def _drift(ranking: Ranking, held: Fit, rule: Constrained, error: Floats) -> tuple[Floats, Floats]:
    """Returns the `drift` and the `correlation` of `Tails`, from the change that takes each end furthest."""
    clusters = Clusters.of(ranking)
    of_rule = np.fmax(np.sqrt(variance(ranking, rule.fit, clusters)), rule.one_row)
    shared = covariance_by_group(ranking, held, rule.fit, clusters) / (error * of_rule)
    shared = np.where(error > 0, np.minimum(np.maximum(shared, -1), 1), 0)
    changes = rule.moved(_SHIFTS * np.where(of_rule > 0, of_rule, 0)) - held.value
    drift, correlation = abs(changes / _SHIFTS), -np.sign(changes * _SHIFTS) * shared
    is_toward = SIDES[:, None] * changes > ROUNDING
    chosen = np.where(is_toward, drift * (drift + 2 * correlation * error), -np.inf).argmax(axis=1)
    groups, has_any = np.arange(len(error)), is_toward.any(axis=1)
    return np.where(has_any, drift[chosen, groups], 0), np.where(has_any, correlation[chosen, groups], 0)


def tails_of(ranking: Ranking, metric: Metric, basis: Basis) -> Tails:
    """Returns the tails of a metric in each group."""
    clusters, fit, freedom = Clusters.of(ranking), basis.fit, np.inf
    pulls, (least, most) = fit.pulls, (metric.least, metric.most) if basis.bounds is None else basis.bounds
    # A rate at a given threshold needs no second row to show its spread, nor any row of a class that it ignores.
    is_plain_rate = basis.is_counted and basis.rule is None and basis.gain is None
    matters = (pulls[0] > 0).any(axis=1).T if is_plain_rate else None
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        found = variance(ranking, fit, clusters, matters)
        if metric.needs == "ranks" and not basis.is_counted:
            pulls = added_row.beyond_all(fit.tally, pulls, np.array([fit.value - least, most - fit.value]))
        if clusters is not None:
            factor, effect = cluster_factors(ranking, clusters, fit, found)
            pulls, counts = added_row.scaled(pulls, factor[:, None], effect[:, None]), clusters.counts[:, :2]
            is_counted = (counts > 0) & (True if matters is None else matters)
            freedom = np.fmax(np.fmin(*np.where(is_counted, counts, np.nan).T) - 1, 1)
        pulls = np.fmax(pulls[:, NEGATIVE], pulls[:, POSITIVE])
        steps = _named(
            weights=ranking.is_weighted, clusters=clusters, rule=basis.rule, best=basis.gain, odds=basis.is_odds
        )
        tails = Tails(fit.value, least, most, found, pulls, freedom, is_odds=basis.is_odds, allows_for=steps)
        if basis.rule is not None:
            drift, correlation = _drift(ranking, fit, basis.rule, np.sqrt(found))
            tails = tails._replace(drift=drift, correlation=correlation)
        if basis.gain is not None:
            error = np.sqrt(found)
            optimism = error * np.maximum(_OPTIMISM * np.cbrt(np.fmin(error / basis.gain, 1)), _OPTIMISM_IF_FLAT)
            tails = tails._replace(optimism=optimism * (metric.sign * SIDES < 0))
    return tails


class Parts(NamedTuple):
    """What the interval of a mean needs of each of its parts, whose rows are taken to be independent."""

    pulls: Floats
    optimism: Floats
    """How far each part is moved toward each end, for tending to flatter the model."""

    @classmethod
    def of(cls, ranking: Ranking, metric: Metric, fit: Fit) -> "Parts":
        """Returns the groups of a ranking as parts. The mean's own variance allows for the choice of a threshold."""
        return cls.of_tails(tails_of(ranking.without_rows(), metric, fit.basis()._replace(rule=None)))

    @classmethod
    def of_tails(cls, tails: Tails) -> "Parts":
        """Returns the groups of some tails as parts, on the metric's own scale."""
        with np.errstate(invalid="ignore"):
            pulls = added_row.scaled(tails.pulls, tails.scale, tails.scale) if tails.is_odds else tails.pulls
        return cls(pulls, np.nan_to_num(tails.optimism) + np.zeros(pulls.shape[1:]))

    @classmethod
    def joined(cls, parts: "list[Parts]") -> "Parts":
        """Returns several sets of parts as one."""
        return cls(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))

    def averaged(self, shares: Floats, rows: Numbers = 1.0) -> "Parts":
        """Returns the mean as one part. Its added row is the largest of the parts', and counts for so many `rows`."""
        with np.errstate(invalid="ignore"):
            pulls = np.fmax.reduce(added_row.scaled(self.pulls, shares * rows, shares * rows), axis=-1, keepdims=True)
        return Parts(pulls, (self.optimism * shares).sum(axis=-1, keepdims=True))

    def tails(
        self, metric: Metric, value: float, variance: float, freedom: float | None, clustering: "Clustering | None"
    ) -> Tails:
        """Returns the tails of a mean, which must be the only part."""
        pulls, values, variances = self.pulls, np.array([value]), np.array([variance])
        if clustering is not None:
            factors = _between_seen_and_whole(clustering.rows, values, variances, clustering.row_variance)
            pulls = added_row.scaled(pulls, *factors)
        with np.errstate(invalid="ignore"):
            optimism = np.minimum(self.optimism, [values - metric.least, metric.most - values])
        tails = Tails(values, metric.least, metric.most, variances, pulls, np.inf if freedom is None else freedom)
        return tails._replace(optimism=optimism, allows_for=_named(mean=True, clusters=clustering))


class Clustering(NamedTuple):
    """What clusters do to a mean."""

    rows: float
    """The rows that a whole cluster counts for."""
    row_variance: float
    """The variance that the mean would have if its rows were independent."""
