"""Several differences at once: Holm's p-values, intervals that agree with them, and the test that all are 0."""

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.differences.intervals import Differences
from rocsolid.measures.fit import ratio

# A direction in which correlated differences have less variance than this has none but for rounding.
_SINGULAR = 1e-10


def holm(pvalues: Floats, n_tests: int | None = None) -> tuple[Floats, Floats]:
    """Returns Holm's (1979) adjusted p-values, and the number that each was multiplied by at its step.

    `n_tests` is the size of the family, if these are only some of its tests.
    """
    ranked, adjusted, steps = np.argsort(pvalues, kind="stable"), np.empty(len(pvalues)), np.empty(len(pvalues))
    steps[ranked] = (n_tests or len(pvalues)) - np.arange(len(pvalues))
    adjusted[ranked] = np.minimum(np.maximum.accumulate((pvalues * steps)[ranked]), 1)
    return adjusted, steps


def joint_ends(differences: Differences, confidence_level: float, n_tests: int | None = None) -> tuple[Floats, Floats]:
    """Returns intervals that hold together, and that leave out 0 exactly where Holm's test rejects.

    They are Bonferroni's. Where only Holm's test rejects, the end that faces 0 is at the level of that test's step.
    """
    pvalues, alpha = differences.pvalue(), 1 - confidence_level
    (adjusted, step), size = holm(pvalues, n_tests), n_tests or len(pvalues)
    facing_zero = np.where((adjusted < alpha) & (size * pvalues >= alpha), step, size)
    below, above = (np.where(side * differences.value > 0, facing_zero, size) for side in (1, -1))
    return differences.ends(alpha / 2 / below, alpha / 2 / above)


def overall(differences: Differences, covariance: Floats) -> tuple[float, float]:
    """Tests that all differences are 0, by chi-square or, on finite degrees of freedom, by Hotelling's test.

    It returns the statistic and the p-value, which are NaN if the sample is too small for so many models. A model that
    repeats others adds nothing.
    """
    if not differences.excess.any():
        return 0.0, 1.0
    if not np.isfinite(differences.variance).all():
        return np.nan, np.nan
    if len(covariance) == 1:
        return float(differences.statistic[0] ** 2), float(differences.pvalue()[0])
    from scipy.special import chdtrc, fdtrc

    varies, unseen = differences.variance > 0, differences.unseen_variance
    seen = covariance * np.outer(varies, varies)
    statistic, _ = _distance(differences.excess, seen + np.diag(unseen))
    by_textbook, rank = _distance(differences.excess, seen + np.diag(unseen * ~varies))
    if np.isnan(by_textbook):
        return np.nan, np.nan
    freedom = float(np.min(differences.degrees_of_freedom[varies | (differences.excess != 0)]))
    if freedom == np.inf:
        return statistic, float(chdtrc(rank, statistic))
    left = freedom - rank + 1
    return statistic, float(fdtrc(rank, left, statistic * left / (rank * freedom))) if left >= 1 else np.nan


def _distance(values: Floats, covariance: Floats) -> tuple[float, int]:
    """Returns Mahalanobis's squared distance from 0, or NaN if part of it has no variance, and the matrix's rank."""
    scale = np.nan_to_num(ratio(1.0, np.sqrt(np.diag(covariance))), posinf=0)
    variances, directions = np.linalg.eigh(covariance * np.outer(scale, scale))
    squares, varies = ((values * scale) @ directions) ** 2, variances > _SINGULAR
    is_unexplained = squares[~varies].sum() > np.sqrt(_SINGULAR) * squares.sum()
    return np.nan if is_unexplained else float((squares[varies] / variances[varies]).sum()), int(varies.sum())
