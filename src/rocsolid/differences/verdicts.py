"""The verdicts of a comparison, which are read off the intervals of the differences."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.differences import multiplicity
from rocsolid.differences.contrasts import Estimator, contrasts
from rocsolid.differences.result import Compared, Difference, Verdict
from rocsolid.errors import method_name, quoted
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate, Significance, known
from rocsolid.measures.metric import Metric

_PICKED = (
    "The baseline {baseline} is the best of these {size:,} models. If it was chosen for that, its figure flatters it "
    'and others are called "worse" too often. {leaderboard} allows for picking the winner.'
)


def verdict(low: float, high: float, margin: float, sign: int) -> Verdict:
    """Says what the interval of a difference shows, given the metric's `sign`. An end that is NaN shows nothing."""
    least_gain, most_gain = (low, high) if sign > 0 else (-high, -low)
    if least_gain >= -margin:
        return "better" if least_gain > 0 else "not worse"
    return "worse" if most_gain < -margin else "inconclusive"


def compare_estimates(
    metric: Metric,
    models: Mapping[Any, Estimator],
    covariance: Floats | None,
    margin: float,
    asked: IntervalOptions,
    remarks: Sequence[str] = (),
    *,
    all_pairs: bool = False,
    noun: str = "model",
) -> Compared:
    """Compares some models with the first of them, whatever their estimates are made from.

    Args:
        metric: What is estimated. It gives the better direction and the range of a difference.
        models: Each model's estimator by its name, with the baseline first.
        covariance: The covariance of the candidates' differences from the baseline, by the method that was asked for.
            It is None for independent samples, whose variances add.
        margin: The loss that is still "not worse", from `checked_margin`.
        asked: The level and the method of the intervals.
        remarks: What the reader should know about the rows.
        all_pairs: Whether to allow for every pair of models, so that the baseline may have been picked on these rows.
        noun: What is compared: a model or a segment.
    """
    own, differences, of_differences = contrasts(models, covariance, asked)
    (baseline, *candidates), title, level = models, own[0].name, asked.confidence_level
    estimates = dict(zip(models, own, strict=True))
    n_tests = math.comb(len(models), 2) if all_pairs else len(candidates)
    with np.errstate(invalid="ignore"):
        pvalues, errors = differences.pvalue(), np.sqrt(differences.variance)
        low, high = np.clip(multiplicity.joint_ends(differences, level, n_tests), -metric.width, metric.width)
        overall = multiplicity.overall(differences, of_differences)
    adjusted, _ = multiplicity.holm(pvalues, n_tests)
    methods = np.where((asked.method == "auto") | (errors == 0), "beta", asked.method).tolist()
    of_candidates = {
        name: Difference.of(
            f"{title}, {quoted(name)} less {quoted(baseline)}",
            *(differences.value[at], low[at], high[at], errors[at], level, methods[at]),
            error_bound=float(differences.error_bound[at]),
            remarks=tuple(_doubts({name: own[at + 1], baseline: own[0]}, differences.value[at], errors[at])),
            better=metric.better,
            least=-metric.width,
            most=metric.width,
            pvalue=known(pvalues[at]),
            adjusted_pvalue=known(adjusted[at]),
            verdict=verdict(low[at], high[at], margin, metric.sign),
        )
        for at, name in enumerate(candidates)
    }
    gains = [metric.sign * one.value for one in of_candidates.values()]
    if noun == "model" and covariance is not None and n_tests == len(gains) > 1 and max(gains) < 0:
        remarks = [
            *remarks,
            _PICKED.format(baseline=quoted(baseline), size=len(models), leaderboard=method_name("leaderboard")),
        ]
    return Compared(
        name=title,
        metric=metric.name,
        better="higher" if metric.sign > 0 else "lower",
        baseline=baseline,
        paired=covariance is not None,
        margin=margin,
        confidence_level=level,
        method=asked.method,
        interval_options=asked,
        estimates=estimates,
        differences=of_candidates,
        n_tests=n_tests,
        overall=Significance(f"All {noun}s equal", *map(known, overall)),
        remarks=tuple(dict.fromkeys([*remarks, *(text for one in of_candidates.values() for text in one.remarks)])),
        noun=noun,
    )


def _doubts(pair: Mapping[Any, Estimate], difference: float, standard_error: float) -> Iterator[str]:
    """Says why the difference of two models has no interval, or one that does not come from its standard error."""
    both = " and ".join(map(quoted, pair))
    if not np.isfinite(difference):
        for name, own in pair.items():
            if np.isinf(own.value):
                yield (
                    f"The value of {quoted(name)} is infinite on these rows, so a difference from it has no interval "
                    "and shows nothing. Compare on a metric that is finite for every model."
                )
    elif np.isnan(standard_error):
        yield f"There are too few rows or clusters to tell {both} apart."
    elif standard_error == 0:
        seen = f"The gap between {both} is the same" if difference else f"{both} do equally well"
        yield f"{seen} on every row, so the interval is set by what a sample of this size could have missed."
