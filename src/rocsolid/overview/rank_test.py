"""The Mann-Whitney test."""

import math

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.errors import InputError, option
from rocsolid.inference.result import Significance
from rocsolid.overview.pairs import count_pairs, rank_variance

# SciPy's rule: the exact distribution when a class has at most this many rows and no scores tie.
_FEW = 8


def mann_whitney(ranking: Ranking) -> Significance:
    """Returns the test on a ranking of one group."""
    if ranking.is_weighted or ranking.is_clustered:
        raise InputError(
            f"The Mann-Whitney test takes rows as independent and equal, so it is wrong with {option('weight')} or "
            f"{option('cluster')}. Use roc_auc(), and see whether its interval holds 0.5."
        )
    tally = ranking.require_exact("mann_whitney()").tally
    concordant, tied, _ = count_pairs(tally, whole=True)
    return Significance("Mann-Whitney U", concordant + tied / 2, _pvalue(tally, concordant + tied / 2))


def _pvalue(tally: Tally, u: float) -> float:
    """Returns the two-sided p-value: exact for a small class without ties, else normal with a continuity correction."""
    smaller, larger = sorted(map(int, tally.rows[0]))
    nearer_tail = min(u, smaller * larger - u)
    if smaller <= _FEW and tally.pieces.entries.sum() == smaller + larger:
        return min(2 * _exact_tail(int(nearer_tail), smaller, larger), 1.0)
    variance = rank_variance(tally)
    if variance == 0:
        return 1.0
    return min(math.erfc((smaller * larger / 2 - nearer_tail - 0.5) / math.sqrt(2 * variance)), 1.0)


def _exact_tail(u: int, smaller: int, larger: int) -> float:
    """Returns the chance of at most `u`, from the coefficients of a Gaussian binomial (Harding, 1984)."""
    orderings = np.zeros(u + 1)
    orderings[0] = 1
    for i in range(1, smaller + 1):
        orderings[larger + i :] -= orderings[: max(u + 1 - larger - i, 0)].copy()
        for remainder in range(i):
            np.cumsum(orderings[remainder::i], out=orderings[remainder::i])
    return float(orderings.sum() / math.comb(smaller + larger, smaller))
