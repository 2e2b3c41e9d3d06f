"""From contrasts to their record: intervals, adjusted p-values, and the verdicts that are read off those intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rocsolid.comparison import multiplicity
from rocsolid.comparison.contrasts import Contrasts
from rocsolid.comparison.result import Compared, Difference, Verdict
from rocsolid.errors import InputError, option, quoted
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Significance, known
from rocsolid.inputs import options
from rocsolid.measures.metric import Metric


def checked_margin(margin: Any, metric: Metric) -> float:
    """The margin, if it is one that a model could miss."""
    checked = options.share("margin", margin, ends=True)
    if checked >= metric.width:
        raise InputError(
            f"No model can miss {option('margin', margin)}, since two differ by at most {metric.width:.4g} on this "
            "figure. Pass the loss that you would accept, in the figure's own units."
        )
    return checked


def verdict(low: float, high: float, margin: float) -> Verdict:
    """What an interval shows. One whose ends are NaN shows nothing."""
    return "better" if low > 0 else "not worse" if low >= -margin else "worse" if high < -margin else "inconclusive"


def judged(
    names: Sequence[Any],
    found: Contrasts,
    metric: Metric,
    margin: float,
    asked: IntervalOptions,
    remarks: Sequence[str],
) -> Compared:
    """The record of some contrasts. The first name is the baseline's."""
    differences, level = found.differences, asked.confidence_level
    pvalues, errors = differences.pvalue(), np.sqrt(differences.variance)
    adjusted, _ = multiplicity.holm(pvalues)
    low, high = np.clip(multiplicity.joint_ends(differences, level), -metric.width, metric.width)
    methods = np.where((asked.method == "auto") | (errors == 0), "score", asked.method).tolist()
    of_candidates = {
        name: Difference.of(
            f"{found.estimates[0].name}, {quoted(name)} less {quoted(names[0])}",
            *(differences.value[at], low[at], high[at], errors[at], level, methods[at]),
            error_bound=float(differences.error_bound[at]),
            remarks=_doubts(name, names[0], differences.value[at], errors[at]),
            better=metric.better,
            least=-metric.width,
            most=metric.width,
            pvalue=known(pvalues[at]),
            adjusted_pvalue=known(adjusted[at]),
            verdict=verdict(low[at], high[at], margin),
        )
        for at, name in enumerate(names[1:])
    }
    overall = Significance("All models equal", *map(known, multiplicity.overall(differences, found.covariance)))
    of_models = dict(zip(names, found.estimates, strict=True))
    doubts = [remark for difference in of_candidates.values() for remark in difference.remarks]
    name = found.estimates[0].name
    return Compared(name, names[0], found.paired, margin, level, of_models, of_candidates, overall, (*remarks, *doubts))


def _doubts(name: Any, baseline: Any, value: float, standard_error: float) -> tuple[str, ...]:
    both = f"{quoted(name)} and {quoted(baseline)}"
    if np.isnan(standard_error):
        return (f"A class has too few rows or clusters to tell {both} apart.",)
    if standard_error > 0:
        return ()
    seen = f"{both} do equally well on every row" if value == 0 else f"The gap between {both} is the same on every row"
    return (f"{seen}, so the interval is set by what a sample of this size could have missed.",)
