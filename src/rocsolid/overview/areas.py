"""A partial area on both of its scales, and each row's pull on the whole area."""

from rocsolid.arrays import Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.inference.estimates import abridged, estimate, rescaled
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate, with_remarks
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.partial_auc import Range, partial_auc


def partial_area(ranking: Ranking, within: Range, standardize: bool, asked: IntervalOptions) -> Estimate:
    """Returns the area over a range, with a remark that gives it both plain and standardized."""
    metric, other = (partial_auc(within, scale) for scale in (standardize, not standardize))
    found = estimate(abridged(ranking, metric, asked), metric, asked)
    converted = rescaled(found, other).value
    area, index = (converted, found.value) if standardize else (found.value, converted)
    both_scales = (
        f"The area is {area:.4g} out of {within.width:.4g}, and {within.width * within.chance:.4g} by chance. "
        f"Standardized, it is {index:.4f} out of 1, and 0.5 by chance."
    )
    return with_remarks(found, [both_scales])


def influence(ranking: Ranking) -> Floats:
    """Returns each row's pull on the AUC, in the input's order and shape."""
    rows = ranking.require_sample("influence()").rows
    slopes = ROC_AUC.fit(ranking).gradient_by_row(ranking)
    return rows.in_input_order(slopes if rows.mass is None else slopes * rows.mass)
