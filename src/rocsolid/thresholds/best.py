"""The operating point that is best by a criterion, and its rates corrected for having been chosen on the sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.engines.job import Counted
from rocsolid.inference.cells import FLAGGING_ONES, design_effect, ranking_of_cells
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.measures.amounts import RowCost, known_amounts, valued_tally
from rocsolid.measures.cuts import threshold_of
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Context
from rocsolid.measures.peaks import best_cut
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rates import FPR, PREVALENCE, RECALL, cells_of
from rocsolid.measures.rules import rule_of
from rocsolid.thresholds import remarks
from rocsolid.thresholds.criteria import criterion_of
from rocsolid.thresholds.neighbourhood import runs_around
from rocsolid.thresholds.optimism import Choice, Optimism, optimism
from rocsolid.thresholds.rates import PointEstimates
from rocsolid.thresholds.result import BestPoint, Rates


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


def _moved(seen: Estimate | None, by: float) -> Estimate | None:
    """Returns a figure of amounts on new data. Its interval allows for any correction from none to twice this one."""
    if seen is None:
        return None
    value, low, high = (
        None if own is None else min(max(own + shift, seen.least), seen.most)
        for own, shift in ((seen.value, by), (seen.low, min(2 * by, 0)), (seen.high, max(2 * by, 0)))
    )
    return replace(seen, value=value or 0.0, low=low, high=high)


def best(counted: Counted, name: str, asked: IntervalOptions, **settings: Any) -> BestPoint:
    """Returns the point that is best on this sample, with its rates corrected for that."""
    ranking, criterion = counted.ranking, criterion_of(counted, name, **settings)
    tally, context, costs = ranking.tally, Context.of(ranking), criterion.row_costs
    chosen_on = tally
    if costs is not None:
        # A stated prevalence is a share of the rows, and not of their costs.
        chosen_on, context = (
            valued_tally(ranking, costs),
            Context(None, context.negative_weight(*tally.totals[0, ::-1])),
        )
    key = best_cut(criterion.merit, chosen_on, context).last_key
    threshold, runs = threshold_of(tally.order, key), runs_around(tally, key)
    choice = Choice(criterion.merit, context, (runs if costs is None else runs_around(chosen_on, key)).weights)

    def optimism_in(measured: Floats) -> Optimism:
        return Optimism(0.0, 0.0) if threshold is None else optimism(runs, choice, measured, asked.generator())

    point = PointEstimates(ranking, rule_of("threshold", threshold), asked)
    seen = point.rates(criterion.further)
    on_new_data = dict(seen)
    if any(by := optimism_in(runs.weights)):
        corrected = _corrected(point, by).rates(criterion.further)
        on_new_data = {field: _on_new_data(corrected[field], seen.get(field)) for field in corrected}
    if ranking.amount_by_row is not None:
        amounts = runs_around(valued_tally(ranking, known_amounts(ranking)), key).weights
        on_new_data["amount_recall"] = _moved(seen["amount_recall"], -optimism_in(amounts).recall)
    if costs is not None:
        fit, by = RowCost(ranking, point.cut, costs), optimism_in(choice.weights)
        seen["cost"] = point.of_rows(fit.metric, fit)
        on_new_data["cost"] = _moved(seen["cost"], float((fit.per_unit * fit.totals)[0] @ [-by.fpr, by.recall]))
    return BestPoint(
        **seen,
        **point.counts(),
        **criterion.settings,
        threshold=threshold,
        rule=name,
        limit=None,
        remarks=remarks.on_best(ranking, threshold),
        on_new_data=Rates(**on_new_data),
    )
