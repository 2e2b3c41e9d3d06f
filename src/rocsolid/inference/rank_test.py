"""The Mann-Whitney test."""

import math

import numpy as np

from rocsolid.counting.tally import Tally
from rocsolid.measures.pairs import count_pairs, rank_variance
from rocsolid.results.estimate import Significance

# SciPy's rule: the exact distribution when a class has at most this many rows and no scores tie.
_FEW = 8


def mann_whitney(tally: Tally) -> Significance:
    """The test on a tally of one group, whose weights are counts."""
    concordant, tied, _ = count_pairs(tally, whole=True)
    return Significance("Mann-Whitney U", concordant + tied / 2, _pvalue(tally, concordant + tied / 2))


def _pvalue(tally: Tally, u: float) -> float:
    """The two-sided p-value: exact for a small class without ties, else normal with a continuity correction."""
    smaller, larger = sorted(map(int, tally.rows[0]))
    nearer_tail = min(u, smaller * larger - u)
    if smaller <= _FEW and tally.pieces.entries.sum() == smaller + larger:
        return min(2 * _exact_tail(int(nearer_tail), smaller, larger), 1.0)
    variance = rank_variance(tally)
    if variance == 0:
        return 1.0
    return min(math.erfc((smaller * larger / 2 - nearer_tail - 0.5) / math.sqrt(2 * variance)), 1.0)


def _exact_tail(u: int, smaller: int, larger: int) -> float:
    """The chance of at most `u`. The orderings by U are the coefficients of a Gaussian binomial (Harding, 1984)."""
    orderings = np.zeros(u + 1)
    orderings[0] = 1
    for i in range(1, smaller + 1):
        orderings[larger + i :] -= orderings[: max(u + 1 - larger - i, 0)].copy()
        for remainder in range(i):
            np.cumsum(orderings[remainder::i], out=orderings[remainder::i])
    return float(orderings.sum() / math.comb(smaller + larger, smaller))
