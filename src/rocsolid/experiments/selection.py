"""What picking the best model does: which others are tied with it, and how far its figure flatters it.

Both come from normal draws with the covariance of the models' means. Here a greater value is always a better one.
"""

from collections.abc import Callable

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.measures.fit import ratio
from rocsolid.measures.rounding import ROUNDING

_DRAWS = 4000


def _draws(covariance: Floats, generator: np.random.Generator) -> Floats:
    """Returns normal errors, with a column for each model. They come in opposite pairs, so that their mean is 0."""
    variances, directions = np.linalg.eigh(np.nan_to_num(covariance, posinf=0, neginf=0))
    # This root does not depend on which directions are picked where variances are equal.
    root = directions * np.sqrt(np.maximum(variances, 0)) @ directions.T
    half = generator.standard_normal((_DRAWS // 2, len(root))) @ root
    return np.vstack([half, -half])


def _corrected_maximum(values: Floats, errors: Floats) -> float:
    """Returns the greatest of some values, less the luck of having been picked (after Tsamardinos and others, 2018).

    Each draw picks a winner on the values plus the errors, and scores it on the values less the errors. Those two are
    independent, as a bootstrap sample and the rows that it leaves out nearly are.
    """
    winners = (values + errors).argmax(axis=1)
    return float(np.mean(values[winners] - errors[np.arange(len(errors)), winners]))


def optimism(values: Floats, covariance: Floats, generator: np.random.Generator) -> float:
    """Returns by how much the greatest value flatters the model that has it."""
    if not np.isfinite(values.max()):
        return 0.0
    found = -_corrected_maximum(values - values.max(), _draws(covariance, generator))
    return found if found > ROUNDING else 0.0


def tied_with_best(
    values: Floats,
    covariance: Floats,
    degrees_of_freedom: Callable[[Floats, Ints, Ints], Floats],
    confidence_level: float,
    generator: np.random.Generator,
) -> Flags:
    """Tells which models could be the best, by comparing each with the best of the others, as Hsu (1984) does.

    A model is out if its largest shortfall from another, in standard errors, passes the limit of a one-sided test.
    Hsu raises that limit for all the other models. Correcting the shortfall for having been picked allows only for
    those that come close to it, and so rules out more where one model leads.
    """
    from scipy.special import ndtri, stdtr

    models, variances, alpha = np.arange(len(values)), np.diag(covariance), 1 - confidence_level
    with np.errstate(invalid="ignore"):
        of_pairs = np.maximum(variances[:, None] + variances - 2 * covariance, 0)
        gaps, scales = values - values[:, None], np.nan_to_num(ratio(1.0, np.sqrt(of_pairs)), posinf=0)
    # A gap whose standard error is not known shows nothing, unless it is infinite.
    statistics = np.where(np.isinf(gaps), gaps, np.where(np.isfinite(gaps), gaps, 0) * scales)
    shortfalls = -ndtri(stdtr(degrees_of_freedom(of_pairs, models[:, None], models), -statistics))
    np.fill_diagonal(shortfalls, -np.inf)
    largest, limit = shortfalls.max(axis=1), max(-ndtri(alpha), ROUNDING)
    is_tied = largest <= limit
    # Only between a single test's limit and Bonferroni's does it take the draws to tell.
    if len(undecided := np.flatnonzero(~is_tied & (largest < -ndtri(alpha / max(len(values) - 1, 1))))):
        draws = _draws(covariance, generator)
        for model in undecided:
            is_tied[model] = _corrected_maximum(shortfalls[model], (draws - draws[:, [model]]) * scales[model]) <= limit
    return np.asarray(is_tied)
