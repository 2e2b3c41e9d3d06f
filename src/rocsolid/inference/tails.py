"""What the default interval of any fit rests on: its added row, its clusters, and the choice of its threshold."""

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, SIDES, Floats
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


def cluster_factors(ranking: Ranking, clusters: Clusters, fit: Fit, found: Floats) -> tuple[Floats, Floats]:
    """Returns the rows that the added one counts for, and the design effect, for each class and group.

    The design effect is what a cluster's rows are seen to count for. A sample may lack the cluster whose rows all go
    wrong together, so the added row lies midway, as a geometric mean, between that and a whole cluster.
    """
    whole = np.fmax(ratio(clusters.squares, ranking.tally.squares).T, 1)
    of_rows = row_variance(ranking, fit)
    # A variance that is 0 but for rounding shows nothing.
    seen = np.where(of_rows > (ROUNDING * fit.value) ** 2, ratio(found, of_rows), np.inf)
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
    clusters, fit, freedom = Clusters.of(ranking), basis.fit, None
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
        tails = Tails(fit.value, least, most, found, pulls, freedom, is_odds=basis.is_odds)
        if basis.rule is not None:
            drift, correlation = _drift(ranking, fit, basis.rule, np.sqrt(found))
            tails = tails._replace(drift=drift, correlation=correlation)
        if basis.gain is not None:
            error = np.sqrt(found)
            optimism = error * np.maximum(_OPTIMISM * np.cbrt(np.fmin(error / basis.gain, 1)), _OPTIMISM_IF_FLAT)
            tails = tails._replace(optimism=optimism * (metric.sign * SIDES < 0))
    return tails
