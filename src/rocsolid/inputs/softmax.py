"""The softmax of logits as log-odds, which rank as its probabilities do and never round to a tie at 0 or 1."""

from typing import Any

import numpy as np

from rocsolid.arrays import Numbers


def log_odds(logits: Numbers, xp: Any = np) -> Numbers:
    """Each class's log-odds against the rest, from float64 logits whose first axis is the class.

    `xp` is NumPy or torch. Where the largest logit of a row is infinite and not alone, the row gets NaN.
    """
    # Sums of integers do not depend on the order of the classes, so rows with the same logits in any order tie.
    unit = 2.0 ** (62 - len(logits).bit_length())

    def relative(values: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        largest = xp.amax(values, axis=0)
        gaps = xp.where(values == largest, 0.0, values - largest)
        return largest, gaps, xp.asarray(xp.exp(gaps) * unit, dtype=xp.int64)

    def log(sums: Numbers) -> Numbers:
        return xp.log(xp.asarray(sums, dtype=xp.float64) / unit)

    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        largest, gaps, terms = relative(logits)
        odds = gaps - log(terms.sum(axis=0) - terms)
        # The rest may be too small to show beside the largest, so they are summed again without it.
        top = (logits.argmax(axis=0), xp.arange(logits.shape[1], device=logits.device))
        others = xp.asarray(logits, copy=True)
        others[top] = -np.inf
        second, _, terms = relative(others)
        odds[top] = (largest - second) - log(terms.sum(axis=0))
    return odds


def probabilities(odds: Numbers, xp: Any = np) -> Numbers:
    """The probabilities that have these log-odds."""
    with np.errstate(over="ignore"):
        return 1 / (1 + xp.exp(-odds))
