"""The operating point that is best by a criterion, and its rates corrected for having been chosen on the sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option
from rocsolid.inference.cells import FLAGGING_ONES, design_effect, ranking_of_cells
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inputs import options
from rocsolid.measures.cuts import threshold_of
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Context
from rocsolid.measures.peaks import best_cut
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rates import FPR, PREVALENCE, RATES, RECALL, cells_of, cost_per_row
from rocsolid.measures.rules import rule_of
from rocsolid.thresholds import remarks
from rocsolid.thresholds.neighbourhood import runs_around
from rocsolid.thresholds.optimism import Optimism, optimism
from rocsolid.thresholds.rates import PointEstimates
from rocsolid.thresholds.result import BestPoint, Rates

# The square of this cost, in a variance, is still finite.
_MOST_COST = 1e100


def _costs(criterion: str, **given: Any) -> dict[str, float]:
    """Checks the two costs. A criterion that has no use for them gets none."""
    named = [option(name) for name, value in given.items() if value is not None]
    if criterion != "cost":
        if named:
            raise InputError(f'The criterion "{criterion}" takes no {" or ".join(named)}. Choose the criterion "cost".')
        return {}
    if len(named) < 2:
        raise InputError(
            f"The least cost needs both {option('fp_cost')} and {option('fn_cost')}. "
            "Pass what one false positive and one false negative cost."
        )
    if max(options.at_least(name, value, 0) for name, value in given.items()) > _MOST_COST:
        raise InputError(f"A cost is past the limit of {_MOST_COST:g}. Pass both in a larger unit.")
    costs = {name: float(value) for name, value in given.items()}
    if not any(costs.values()):
        raise InputError("Both costs are 0, so every threshold is as good as any. Pass a cost above 0.")
    return costs


def _corrected(point: PointEstimates, by: Optimism) -> PointEstimates:
    """Returns the point on rows whose cells have the optimism taken off their recall and their FPR."""
    ranking, seen = point.ranking, point.cut.cells
    tpr, fpr = np.clip([RECALL(seen) - by.recall, FPR(seen) - by.fpr], 0, 1)
    cells = cells_of(tpr, fpr, *PREVALENCE.sides(seen))
    # Weight that leaves a cell takes its share of the squares along, and arrives as rows that are usual for its class.
    squares: Floats = point.cut.squares(ranking.tally) * np.fmin(ratio(cells, seen), 1)
    squares += np.maximum(cells - seen, 0) * np.tile(ranking.tally.squares / ranking.tally.totals, 2).T
    squares *= np.nan_to_num(design_effect(replace(ranking, error_bound=None), rate_at("youden", point.rule)), nan=1)
    return PointEstimates(ranking_of_cells(ranking, cells, squares), FLAGGING_ONES, point.asked)


def _on_new_data(corrected: Estimate | None, seen: Estimate | None) -> Estimate | None:
    """The correction is itself uncertain, so the interval holds both the corrected one and the sample's own."""
    if corrected is None or seen is None:
        return corrected and replace(corrected, metric=None)
    if corrected.low is None or corrected.high is None or seen.low is None or seen.high is None:
        return replace(seen, value=corrected.value, low=None, high=None)
    return replace(seen, value=corrected.value, low=min(corrected.low, seen.low), high=max(corrected.high, seen.high))


def best(
    ranking: Ranking, criterion: str, fp_cost: float | None, fn_cost: float | None, asked: IntervalOptions
) -> BestPoint:
    """Returns the point that is best on this sample, with its rates corrected for that."""
    options.one_of("criterion", criterion, ("youden", "f1", "cost"))
    costs, tally, context = _costs(criterion, fp_cost=fp_cost, fn_cost=fn_cost), ranking.tally, Context.of(ranking)
    further = {"cost": cost_per_row(**costs)} if costs else {}
    merit = (RATES | further)[criterion]
    key = best_cut(merit, tally, context).last_key
    threshold = threshold_of(tally.order, key)
    point = PointEstimates(ranking, rule_of("threshold", threshold), asked)
    seen = on_new_data = point.rates(further)
    if threshold is not None and any(by := optimism(runs_around(tally, key), merit, context, asked.generator())):
        corrected = _corrected(point, by).rates(further)
        on_new_data = {name: _on_new_data(corrected[name], seen[name]) for name in seen}
    return BestPoint(
        **seen,
        **point.counts(),
        threshold=threshold,
        rule=criterion,
        limit=None,
        remarks=remarks.on_best(ranking, threshold),
        fp_cost=costs.get("fp_cost"),
        fn_cost=costs.get("fn_cost"),
        on_new_data=Rates(**on_new_data),
    )
