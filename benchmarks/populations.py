"""Simulated populations whose true figures are known, and many samples of one at a time as the groups of a ranking."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr, ndtri

import rocsolid
from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample


def _heavy_tailed(z, shift, auc):
    """Student's t with 2 degrees of freedom, which has no variance."""
    return (2 * ndtr(z) - 1) / np.sqrt(2 * ndtr(z) * ndtr(-z)) + shift


def _bimodal(z, shift, auc):
    """Some positives score just as negatives do, and make 80% of the errors."""
    u, hidden = ndtr(z), 1.6 * (1 - auc)
    return np.where(u < hidden, ndtri(u / hidden), shift - ndtri(ndtr(-z) / (1 - hidden)))


# Each shape turns standard normal numbers into the scores of negatives, and into those of positives.
SHAPES = {
    "binormal": (lambda z, shift, auc: z, lambda z, shift, auc: z + shift),
    "wide positives": (lambda z, shift, auc: z, lambda z, shift, auc: 2 * z + shift),
    "exponential": (lambda z, shift, auc: -log_ndtr(-z), lambda z, shift, auc: -log_ndtr(-z) * np.exp(shift)),
    "five grades": (
        lambda z, shift, auc: np.clip(np.round(z - shift / 2), -2, 2),
        lambda z, shift, auc: np.clip(np.round(z + shift / 2), -2, 2),
    ),
    "bimodal": (lambda z, shift, auc: z, _bimodal),
    "heavy-tailed": (lambda z, shift, auc: _heavy_tailed(z, 0, auc), _heavy_tailed),
}
SMOOTH = list(SHAPES)[:3]


def _true_curve(shape, shift, auc, points):
    """The ROC curve of evenly spaced quantiles of each class."""
    z = ndtri((np.arange(points) + 0.5) / points)
    classes = [np.sort(scores(z, shift, auc)) for scores in SHAPES[shape]]
    thresholds = np.unique(np.concatenate([*classes, [np.inf]]))[::-1]
    return [1 - np.searchsorted(scores, thresholds) / points for scores in classes]


@dataclass(frozen=True)
class Population:
    """Get one from `population`. Its true figures come from its curve, and owe nothing to the package."""

    shape: str
    auc: float
    shift: float

    def scores(self, labels, z):
        """The scores of rows, given a standard normal number for each. Correlate those to correlate the scores."""
        scores, labels = np.empty(z.shape), np.broadcast_to(labels, z.shape)
        for label, of_class in enumerate(SHAPES[self.shape]):
            scores[labels == label] = of_class(z[labels == label], self.shift, self.auc)
        return scores

    @cached_property
    def curve(self):
        """`fpr` and `tpr` at every threshold."""
        return _true_curve(self.shape, self.shift, self.auc, 200_000)

    def roc_auc(self):
        return np.trapezoid(self.curve[1], self.curve[0])


@cache
def population(shape, auc):
    """The population of this shape whose AUC is `auc`, to about four decimals."""

    def excess(shift):
        fpr, tpr = _true_curve(shape, shift, auc, 20_000)
        return np.trapezoid(tpr, fpr) - auc

    return Population(shape, auc, 0.0 if auc == 0.5 else brentq(excess, 0, 30, xtol=1e-5))


@dataclass(frozen=True)
class Design:
    """How a sample is drawn."""

    positives: int
    negatives: int
    random_split: bool = False
    """Whether the class sizes are only the expected ones."""
    weight_sigma: float = 0.0
    """Of the logarithm of the weights."""
    clusters: int = 0
    """How many there are. The scores of one class in one cluster correlate by 0.5."""

    def __str__(self):
        clusters = f", {self.clusters} clusters" * bool(self.clusters)
        return f"{self.positives}/{self.negatives}{clusters}{', weighted' * bool(self.weight_sigma)}"

    def draw(self, source, samples, rng):
        """Labels, scores, weights and clusters, each with a row a sample. The last two may be None."""
        rows = self.positives + self.negatives
        positives = np.full((samples, 1), self.positives)
        if self.random_split:
            positives = np.clip(rng.binomial(rows, positives / rows), 2, rows - 2)
        labels, z, cluster = np.arange(rows) < positives, rng.standard_normal((samples, rows)), None
        if self.clusters:
            # A cluster has an effect on each class. One that moved both alike would mostly cancel out.
            cluster = rng.integers(self.clusters, size=z.shape)
            effects = np.take_along_axis(rng.standard_normal((samples, 2 * self.clusters)), 2 * cluster + labels, 1)
            z = (effects + z) / np.sqrt(2)
        weight = rng.lognormal(0, self.weight_sigma, z.shape) if self.weight_sigma else None
        return labels, source.scores(labels, z), weight, cluster

    def evaluations(self, source, samples, as_probability=np.asarray):
        """Yields the evaluation of each of so many samples."""
        drawn = self.draw(source, samples, np.random.default_rng(0))
        for sample in range(samples):
            labels, scores, weight, cluster = (None if column is None else column[sample] for column in drawn)
            yield rocsolid.evaluate(labels, as_probability(scores), weight=weight, cluster=cluster)


def as_groups(labels, scores, weight=None, cluster=None):
    """One ranking whose groups are the rows of these arrays."""
    samples, rows = scores.shape
    weight, cluster = (None if column is None else column.ravel() for column in (weight, cluster))
    cluster = None if cluster is None else np.cumsum(np.bincount(cluster) > 0)[cluster] - 1
    sample = Sample(np.ravel(labels), scores.ravel(), Rows((scores.size,), weight=weight, cluster=cluster))
    return Ranking.of(sample, np.repeat(np.arange(samples), rows))


def rankings(source, design, samples, seed=0):
    """So many samples, as rankings of about a million rows whose groups are samples."""
    rng, at_once = np.random.default_rng(seed), max(1_000_000 // (design.positives + design.negatives), 1)
    for done in range(0, samples, at_once):
        yield as_groups(*design.draw(source, min(at_once, samples - done), rng))
