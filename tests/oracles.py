"""Answers straight from the definitions, and samples to ask them about."""

from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

AWKWARD = [0.0, -0.0, 1.0, 1 + 2**-52, 5e-324, -5e-324, 1e308, -1e308, 0.25, 0.5, -3.0]


@st.composite
def samples(draw, finite=False, max_rows=40):
    """Labels with both classes, and scores that tie, nearly tie or lie far apart."""
    awkward = st.sampled_from(AWKWARD[:6] if finite else [*AWKWARD, np.inf, -np.inf])
    score = draw(st.sampled_from([st.floats(-10, 10), st.integers(-3, 3).map(float), awkward]))
    labels = draw(st.permutations([0, 1, *draw(st.lists(st.integers(0, 1), max_size=max_rows))]))
    return np.array(labels), np.array(draw(st.lists(score, min_size=len(labels), max_size=len(labels))))


def binormal(rows, prevalence=0.4, seed=0, shift=1.0):
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < prevalence).astype(np.int64)
    return labels, rng.standard_normal(rows) + shift * labels


def pair_counts(labels, scores):
    """The concordant, tied and discordant pairs, by looking at each."""
    positives, negatives = scores[labels == 1][:, None], scores[labels == 0]
    return tuple(int(found.sum()) for found in (positives > negatives, positives == negatives, positives < negatives))


def share_of_pairs_won(labels, scores):
    concordant, tied, discordant = pair_counts(labels, scores)
    return float(Fraction(2 * concordant + tied, 2 * (concordant + tied + discordant)))


def true_rates(tpr, fpr, prevalence):
    """Returns the rates of a population, from their definitions."""
    tp, fp, fn, tn = prevalence * tpr, (1 - prevalence) * fpr, prevalence * (1 - tpr), (1 - prevalence) * (1 - fpr)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "recall": tpr,
            "fpr": fpr,
            "precision": tp / (tp + fp),
            "npv": tn / (tn + fn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "accuracy": tp + tn,
            "youden": tpr - fpr,
            "lift": tpr / (tp + fp),
            "positive_likelihood_ratio": tpr / fpr,
            "negative_likelihood_ratio": (1 - tpr) / (1 - fpr),
        }
