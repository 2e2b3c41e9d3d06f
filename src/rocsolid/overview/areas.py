"""A partial area on both of its scales, and each row's pull on the whole area."""

from dataclasses import replace

from rocsolid.arrays import Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import quantities
from rocsolid.inference.estimates import estimate
from rocsolid.inference.request import Request
from rocsolid.inference.result import Estimate
from rocsolid.inputs import options
from rocsolid.measures import areas


def range_of(fpr: tuple[float, float] | None, tpr: tuple[float, float] | None) -> areas.Range:
    """The range of a partial area, checked."""
    axis, ends = options.exactly_one(fpr=fpr, tpr=tpr)
    return areas.Range("fpr" if axis == "fpr" else "tpr", *options.range_of_shares(axis, ends))


def partial_auc(ranking: Ranking, within: areas.Range, standardize: bool, request: Request) -> Estimate:
    """The area over a range, with a remark that gives it both plain and standardized."""
    quantity, other = (quantities.partial_auc(within, scale) for scale in (standardize, not standardize))
    found = estimate(ranking, quantity, request)
    converted = other.of_share((found.value - quantity.offset) / quantity.factor)
    area, index = (converted, found.value) if standardize else (found.value, converted)
    both_scales = (
        f"The area is {area:.4g} out of {within.width:.4g}, and {within.width * within.chance:.4g} by chance. "
        f"Standardized, it is {index:.4f} out of 1, and 0.5 by chance."
    )
    return replace(found, remarks=(both_scales, *found.remarks))


def influence(ranking: Ranking) -> Floats:
    """Each row's pull on the AUC, in the input's order and shape."""
    rows = ranking.require_sample("influence()").rows
    slopes = ranking.for_each_row(areas.roc_auc(ranking.tally).slopes())
    return rows.in_input_order(slopes if rows.mass is None else slopes * rows.mass)
