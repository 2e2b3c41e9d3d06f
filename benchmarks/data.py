"""The simulated rows on which speed is measured."""

import numpy as np
from scipy.special import expit, logit


def binormal(rows, prevalence=0.5, seed=0):
    """int64 labels, and float64 scores one standard deviation apart."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < prevalence).astype(np.int64)
    return labels, rng.standard_normal(rows) + labels


def predictions(rng, rows, prevalence=0.3):
    """Returns int64 labels, and a model's probabilities whose logits have heavier tails than a normal's."""
    labels = (rng.random(rows) < prevalence).astype(np.int64)
    return labels, expit(0.7 * rng.logistic(size=rows) + 1.6 * (labels - 0.5) + logit(prevalence))


def many_classes(rows, classes):
    """Labels from 0 up, and a column of probabilities for each class."""
    rng = np.random.default_rng(0)
    labels, logits = rng.integers(0, classes, rows), rng.standard_normal((rows, classes))
    logits[np.arange(rows), labels] += 1.5
    odds = np.exp(logits, out=logits)
    return labels, odds / odds.sum(axis=1, keepdims=True)


def weights(rows):
    return np.random.default_rng(1).lognormal(size=rows)


def ids(rows, distinct):
    """Rows dealt at random to groups or clusters."""
    return np.random.default_rng(2).integers(0, distinct, rows)


def as_text(numbers):
    """Ids as a Polars column of text."""
    import polars as pl

    return "user_" + pl.Series(numbers).cast(pl.String)


def batches(size, *columns):
    """The columns, so many rows at a time."""
    for start in range(0, len(columns[0]), size):
        yield [column[start : start + size] for column in columns]
