"""The default interval as docs/methods.md describes it, one row at a time and with none of our code."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import stats

from tests.every_metric import RATES, by_definition

STEP = 1e-6
NO_DRIFT = (0.0, 0.0)


def typical(weights):
    return np.sum(weights**2) / np.sum(weights)


@dataclass(frozen=True)
class Rows:
    labels: np.ndarray
    scores: np.ndarray
    weight: np.ndarray
    cluster: np.ndarray | None = None

    @cached_property
    def distinct(self):
        return np.unique(self.scores)[::-1]

    @cached_property
    def at_score(self):
        """The share of each row that lies at each distinct score."""
        return 1.0 * (self.scores == self.distinct[:, None])

    def typical(self, label):
        return typical(self.weight[self.labels == label])

    def ratio(self, label):
        """Step 2, as the typical weight of this class over the other's."""
        weights = [[self.weight[(at > 0) & (self.labels == own)] for own in (0, 1)] for at in self.at_score]
        meetings = [(negatives, positives) for negatives, positives in weights if len(negatives) and len(positives)]
        for first, second in [*pairwise(weights), *pairwise(weights[::-1])]:
            if not len(first[1]) and not len(second[0]):
                meetings.append((first[0], second[1]))
        ratios = [typical(positives) / typical(negatives) for negatives, positives in meetings]
        return stats.gmean(ratios) ** (2 * label - 1)

    def covariance(self, first, second, *, by_cluster=True):
        units = self.cluster if by_cluster and self.cluster is not None else np.arange(len(self.labels))
        (b, a), (d, c) = ([np.bincount(units, psi * (self.labels == own)) for own in (0, 1)] for psi in (first, second))
        i0, i1, i = (len(set(units[own])) for own in (self.labels == 0, self.labels == 1, self.labels >= 0))
        return i1 / (i1 - 1) * a @ c + i0 / (i0 - 1) * b @ d + i / (i - 1) * (a @ d + b @ c)

    def cells(self, flagged):
        return np.array(
            [self.weight @ (own * (self.labels == label)) for own in (flagged, 1 - flagged) for label in (1, 0)]
        )

    def flagging(self, n_scores):
        """The flagged share of each row on flagging so many distinct scores. A fraction splits the last."""
        return np.clip(n_scores - np.arange(len(self.distinct)), 0, 1) @ self.at_score

    def along(self, rate):
        """A rate on flagging nothing, and then down to each distinct score."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.array([rate(*self.cells(self.flagging(n))) for n in range(len(self.distinct) + 1)])


@dataclass(frozen=True)
class Figure:
    """A value with its range, and its gradient for each class at each of its scores."""

    rows: Rows
    value: float
    gradient: np.ndarray
    at_score: np.ndarray
    bounds: tuple = (0, 1)
    is_area: bool = False
    matters: tuple = (0, 1)
    drifts: tuple = (NO_DRIFT, NO_DRIFT)
    """The drift and the correlation for the lower and for the upper end."""
    shifts: tuple = (0.0, 0.0)
    """The allowance for a best value at each end."""

    @property
    def psi(self):
        return self.rows.weight * np.choose(self.rows.labels, self.gradient @ self.at_score)

    @property
    def variance(self):
        return self.rows.covariance(self.psi, self.psi)

    def z(self, level=0.95):
        rows, chance = self.rows, (1 + level) / 2
        if rows.cluster is None:
            return stats.norm.ppf(chance)
        return stats.t.ppf(chance, min(len(set(rows.cluster[rows.labels == own])) for own in self.matters) - 1)

    def added_row(self, side, label, *, near=False):
        """Steps 3 and 4. The `near` row of a paired difference is ordinary, and of half the weight."""
        rows, own, u = self.rows, side * self.gradient[label], self.rows.typical(label)
        others = self.at_score * (rows.labels != label)
        x, chances, pulling = u * max(own[0], own[-1], 0), others @ rows.weight, (own > 1e-7) & others.any(axis=1)
        ordinary = np.array([x, x**2])
        if pulling.any():
            heavy = rows.ratio(label) * (others @ rows.weight**2)[pulling] / chances[pulling]
            pulls = own[pulling] * np.maximum(u, heavy)
            ordinary = np.average([pulls, pulls**2], axis=1, weights=chances[pulling])
        moments = np.array([x, x**2]) / 8 + 7 / 8 * ordinary
        if self.is_area and label and len(own) != 2:
            y = abs(self.bounds[side > 0] - self.value) * u / (rows.weight @ rows.labels)
            moments = np.maximum(moments, [y / 8, y**2 / 8])
        n = d = 1
        if rows.cluster is not None:
            weights = rows.weight * (rows.labels == label)
            n = np.sum(np.bincount(rows.cluster, weights) ** 2) / np.sum(weights**2)
            of_rows = rows.covariance(self.psi, self.psi, by_cluster=False)
            d = np.clip(self.variance / of_rows, 1, n) if of_rows > 1e-20 else n
        return ordinary * [d / 2, d**2 / 4] if near else moments * [np.sqrt(d * n), d * n]

    def moments(self, side, *, near=False):
        return np.max([self.added_row(side, label, near=near) for label in (0, 1)], axis=0)

    def reach(self, side, z, *, near=False):
        shift, (drift, c) = self.shifts[side > 0], self.drifts[side > 0]
        a = shift + beta_reach(
            self.value + side * shift, self.variance, self.moments(side, near=near), side, z, self.bounds
        )
        widened = max(a, np.sqrt(a**2 + (z * drift) ** 2 + 2 * c * a * z * drift))
        return min(widened, abs(self.bounds[side > 0] - self.value))

    def ends(self, level=0.95):
        return np.array([self.value + side * self.reach(side, self.z(level)) for side in (-1, 1)])


def beta_reach(value, variance, moments, side, z, bounds=(0, 1)):
    """Step 5."""
    width = bounds[1] - bounds[0]
    theta = abs(value - bounds[side < 0]) / width
    m1, m2 = moments / np.array([width, width**2])
    if theta > 1 - 1e-12:
        return 0.0
    k = (1 - theta) / (1 - theta + m1)
    mean = 1 - k * (1 - theta)
    a, b = np.array([mean, 1 - mean]) * mean * (1 - mean) / (k**2 * (variance / width**2 + k * m2))
    of_a, of_b = min(1 / (9 * a), 1 / 3), min(1 / (9 * b), 1 / 3)
    c = (1 - of_b) ** 2 - z**2 * of_b
    f = (((1 - of_a) * (1 - of_b) + z * np.sqrt((1 - of_a) ** 2 * of_b + of_a * c)) / c) ** 3 if c > 0 else np.inf
    return width * max(a / (a + b / f) - theta, 0)


def smooth(metric, rows, bounds=(0, 1)):
    """An area or a mean loss, with its gradient by finite differences."""

    def with_row(label, score):
        return by_definition(metric, [*rows.labels, label], [*rows.scores, score], [*rows.weight, STEP])

    value = by_definition(metric, rows.labels, rows.scores, rows.weight)
    gradient = (np.array([[with_row(label, score) for score in rows.distinct] for label in (0, 1)]) - value) / STEP
    return Figure(rows, value, gradient, rows.at_score, bounds, is_area=metric not in ("brier", "log_loss"))


def held(rate, rows, n_scores, bounds=(0, 1)):
    """A rate at a fixed threshold, whose two scores are flagged and not flagged."""
    flagged = rows.flagging(n_scores)
    cells = rows.cells(flagged)
    tp, fp, fn, tn = ((rate(*(cells + step)) - rate(*(cells - step))) / (2 * STEP) for step in STEP * np.eye(4))
    gradient = np.array([[fp, tn], [tp, fn]])
    matters = tuple(label for label in (0, 1) if gradient[label].any())
    return Figure(rows, rate(*cells), gradient, np.array([flagged, 1 - flagged]), bounds, matters=matters)


def best(rate, rows, sign, bounds):
    """The best value at any threshold."""
    values = rows.along(rate)
    figure = held(rate, rows, np.argmax(sign * values.round(12)), bounds)
    error, gain = np.sqrt(figure.variance), abs(figure.value - values[[0, -1]]).min()
    shift = error * max(0.5, 0.8 * min(error / gain, 1) ** (1 / 3))
    return replace(figure, shifts=(shift, 0.0)[::sign], matters=(0, 1))


def limited(figure, limit, moved):
    """Adds the drifts to a rate at its threshold, given the limited rate and the rate's value on moving the limit."""
    rows, error = figure.rows, np.sqrt(figure.variance)
    heavy = [max(rows.typical(own), rows.ratio(own) * rows.typical(1 - own)) for own in (0, 1)]
    e = max(np.sqrt(limit.variance), *(heavy * abs(limit.gradient).max(axis=1)))
    r = np.clip(rows.covariance(figure.psi, limit.psi) / (error * e), -1, 1) if error > 1e-9 else 0
    changes = {t: moved(t * e) - figure.value for t in (-2, -(2**0.5), 2**0.5, 2)}
    drifts = []
    for side in (-1, 1):
        offers = [(abs(change / t), -np.sign(change * t) * r) for t, change in changes.items() if side * change > 1e-9]
        drifts.append(max(offers, key=lambda own: own[0] ** 2 + 2 * own[1] * own[0] * error, default=NO_DRIFT))
    return replace(figure, drifts=tuple(drifts), matters=(0, 1))


def crossing(values, level):
    """The number of distinct scores, and the part of the next, at which some rising values reach a level."""
    return np.interp(level, values, np.arange(len(values)))


def under_a_limit(rate, rows, keyword, limit):
    """A rate under a rule. `edge` is the allowed threshold that is nearest to a limit."""
    values, recall = rows.along(rate), rows.along(RATES["recall"])
    if keyword == "min_precision":

        def of_limit(tp, fp, fn, tn):
            return (tp - limit * (tp + fp)) / (tp + fp + fn + tn)

    else:
        of_limit = RATES[{"max_fpr": "fpr", "min_recall": "recall", "top": "flagged_share"}[keyword]]
    limits = rows.along(of_limit)

    def edge(shift):
        if keyword == "min_precision":
            return np.argmax(recall * (limits >= shift))
        if keyword == "min_recall":
            return np.argmax(limits >= min(limit + shift, 1))
        return np.flatnonzero(limits <= max(limit + shift, 0))[-1]

    chosen = np.argmax(recall >= recall[edge(0)]) if keyword == "max_fpr" else edge(0)
    meets = edge(0) if keyword == "min_precision" else crossing(limits, limit)
    figure = replace(held(rate, rows, edge(0)), value=values[chosen])
    return limited(figure, held(of_limit, rows, meets), lambda shift: values[edge(shift)])


def equal_error_rate(rows):
    def mean(*cells):
        return (RATES["fpr"](*cells) + RATES["fnr"](*cells)) / 2

    def gap(*cells):
        return RATES["fpr"](*cells) - RATES["fnr"](*cells)

    def moved(shift):
        return mean(*rows.cells(rows.flagging(crossing(rows.along(gap), shift))))

    at = crossing(rows.along(gap), 0)
    return limited(held(mean, rows, at), held(gap, rows, at), moved)


def paired(baseline, candidate, variances, of_difference, level=0.95):
    """The ends of a difference, given the models' squared standard errors and that of the difference."""
    value, z = candidate.value - baseline.value, max(baseline.z(level), candidate.z(level))

    def combined(side, *, near):
        reaches, gains = [], []
        for figure, own in [(baseline, -side), (candidate, side)]:
            reaches.append(replace(figure, shifts=(0.0, 0.0)).reach(own, z, near=near))
            gains.append(min(figure.drifts[own > 0][0] ** 2, of_difference) + (0 if near else figure.moments(own)[1]))
        r = (sum(variances) - of_difference) / 2 / np.sqrt(np.prod(np.add(variances, gains)))
        return np.sqrt(np.sum(np.square(reaches)) - 2 * r * np.prod(reaches))

    ends = []
    for side in (-1, 1):
        near, lead = combined(side, near=True), -side * value
        far = max(combined(side, near=False), near)
        reach = min(far, (lead + near) / 2) if lead > near else far - (far - near) * (max(lead, 0) / near) ** 8
        ends.append(value + side * reach)
    return ends
