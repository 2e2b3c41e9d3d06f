"""Takes the softmax of logits as log-odds, which rank as its probabilities do and never round to a tie at 0 or 1."""

import sys
from typing import Any

import numpy as np

from rocsolid.arrays import Numbers
from rocsolid.runtime import threads

# This many cells stay in a CPU's cache, and this many fill a GPU.
_CELLS_ON_HOST, _CELLS_ON_DEVICE = 1 << 16, 1 << 23


def softmax_log_odds(logits: Numbers) -> Numbers:
    """Gives each class's log-odds against the rest in float64, from an array or tensor whose first axis is the class.

    Where the largest logit of a row is infinite and not alone, the row gets NaN.
    """
    xp, cells = (np, _CELLS_ON_HOST) if isinstance(logits, np.ndarray) else (sys.modules["torch"], _CELLS_ON_DEVICE)
    odds, step = xp.empty_like(logits, dtype=xp.float64), max(cells // len(logits), 1)

    def fill(share: slice) -> None:
        for start in range(share.start, share.stop, step):
            rows = slice(start, min(start + step, share.stop))
            odds[:, rows] = logits[:, rows]
            odds[:, rows] = _log_odds(odds[:, rows], xp)

    size = logits.shape[1]
    threads.parallel_map(fill, threads.shares(size, least=4 * step) if xp is np else [slice(0, size)])
    return odds


def _log_odds(logits: Numbers, xp: Any) -> Numbers:
    """Gives the log-odds of float64 logits, which it overwrites. `xp` is NumPy or torch."""
    # Sums of integers do not depend on the order of the classes, so rows with the same logits in any order tie.
    unit = 2.0 ** (62 - len(logits).bit_length())

    def relative(values: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        largest = xp.amax(values, axis=0)
        gaps = xp.where(values == largest, 0.0, values - largest)
        return largest, gaps, xp.asarray(xp.exp(gaps) * unit, dtype=xp.int64, device=values.device)

    def log(sums: Numbers) -> Numbers:
        return xp.log(xp.asarray(sums, dtype=xp.float64, device=sums.device) / unit)

    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        largest, gaps, terms = relative(logits)
        odds = gaps - log(terms.sum(axis=0) - terms)
        # The rest may be too small to show beside the largest, so they are summed again without it.
        top = (logits.argmax(axis=0), xp.arange(logits.shape[1], device=logits.device))
        logits[top] = -np.inf
        second, _, terms = relative(logits)
        odds[top] = (largest - second) - log(terms.sum(axis=0))
    return odds


def probabilities(odds: Numbers) -> Numbers:
    """Converts log-odds to probabilities."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-odds))
