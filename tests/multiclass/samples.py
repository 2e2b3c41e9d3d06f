"""Samples of three classes or labels with probabilities, and their averages by definition."""

from functools import partial

import numpy as np
from scipy.special import expit, softmax

from rocsolid import evaluate_multiclass, evaluate_multilabel
from tests.every_metric import by_definition

AVERAGES = ("macro", "weighted", "micro")
KINDS = ("classes", "labels", "gaps")
MIX = np.array([0.2, 0.3, 0.5])


def logits_of(rows, classes=3, signal=1.5, noise=0):
    """Labels of unequal classes, and logits. Each value of `noise` gives another model of the same rows."""
    sizes = np.linspace(2, 1, classes)
    labels = np.random.default_rng(0).choice(classes, rows, p=sizes / sizes.sum())
    return labels, 1.3 * (
        np.random.default_rng([1, noise]).normal(size=(rows, classes)) + signal * np.eye(classes)[labels]
    )


def sample_of(kind, rows=300, signal=1.5, noise=0):
    """The function that evaluates a sample, its labels, and its probabilities, which have ties."""
    if kind == "classes":
        labels, logits = logits_of(rows, 3, signal, noise)
        return evaluate_multiclass, labels, softmax(logits, axis=1).round(2).clip(0.01, 0.99)
    rng = np.random.default_rng(0)
    labels = (rng.random((rows, 3)) < [0.3, 0.4, 0.6]).astype(float)
    scores = expit(np.random.default_rng([1, noise]).normal(size=(rows, 3)) + signal * (labels - 0.5))
    if kind == "gaps":
        labels[(rng.random((rows, 3)) < 0.2) & (np.arange(3) != np.arange(rows)[:, None] % 3)] = np.nan
    return partial(evaluate_multilabel, missing="drop"), labels, scores.round(2).clip(0.01, 0.99)


def averages_by_definition(metric, labels, scores, weight=None):
    """The macro, weighted and micro averages. `weight` is one for each row, or for each cell."""
    flags = np.eye(scores.shape[1])[labels] if labels.ndim == 1 else labels
    known = ~np.isnan(flags + scores)
    weights = np.ones(flags.shape) * (1 if weight is None else weight.reshape(len(flags), -1))
    columns = [(flags[own, at], scores[own, at], weights[own, at]) for at, own in enumerate(known.T)]
    each = [by_definition(metric, *column) for column in columns]
    pooled = by_definition(metric, flags[known], scores[known], weights[known])
    return np.mean(each), np.average(each, weights=[y @ w for y, _, w in columns]), pooled
