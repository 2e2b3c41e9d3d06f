"""Operating points: at a given threshold, within a constraint, or best by a criterion."""

from types import EllipsisType
from typing import Any, cast

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs import options
from rocsolid.measures.cuts import NOTHING, key_of, threshold_of
from rocsolid.measures.metric import Context
from rocsolid.measures.peaks import best_cut
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rates import PREVALENCE, RATES, Rate, cost_per_row
from rocsolid.measures.rules import Constraint, MaxFpr, rule_of
from rocsolid.thresholds import remarks
from rocsolid.thresholds.neighbourhood import runs_around
from rocsolid.thresholds.optimism import optimism
from rocsolid.thresholds.rates import Cut, PointRates
from rocsolid.thresholds.result import BestPoint, OperatingPoint, Rates

# Its square, in a variance, is still finite.
_MOST_COST = 1e100


def _rates(point: PointRates, cost: Rate | None = None) -> dict[str, Any]:
    """The fields of `Rates`."""
    return {"cost": None} | point.estimates(RATES if cost is None else RATES | {"cost": cost})


def _fields(point: PointRates, cost: Rate | None = None) -> dict[str, Any]:
    """The fields of `OperatingPoint` that do not depend on what set the threshold."""
    cut, counts = point.cut, point.cut.outcomes.cells[:, 0].tolist()
    in_sample = PREVALENCE(counts)
    return {
        **_rates(point, cost),
        **dict(zip(("fp", "tp", "tn", "fn"), map(cut.ranking.amount, counts), strict=True)),
        "direction": cut.ranking.tally.order.direction,
        "prevalence": cut.prevalence or in_sample,
        "sample_prevalence": in_sample,
    }


def at_threshold(ranking: Ranking, threshold: float | None, asked: IntervalOptions) -> OperatingPoint:
    """The point at a given threshold, or for None at flagging nothing."""
    if threshold is not None:
        threshold = options.number("threshold", threshold)
        ranking.require_exact("A given threshold")
    cut = Cut(ranking, key_of(ranking.tally.order, threshold, ranking.narrow_type), ranking.prevalence, asked)
    return OperatingPoint(**_fields(PointRates(cut)), threshold=threshold, rule="threshold", limit=None, remarks=())


def _unreachable(ranking: Ranking, least: float) -> InputError:
    tally, context = ranking.tally, Context.of(ranking)
    cut = best_cut(RATES["precision"], tally, context)
    return InputError(
        f"No threshold reaches {option('min_precision', least)}. The best precision is "
        f"{RATES['precision'].of(cut.cells, context)[0]}, at the threshold {threshold_of(tally.order, cut.last_key)}. "
        "Ask for that or less."
    )


def within(ranking: Ranking, keyword: str, value: Any, asked: IntervalOptions) -> OperatingPoint:
    """The best point within the constraint that a keyword of `at` names."""
    rule, tally, context = cast(Constraint, rule_of(keyword, value)), ranking.tally, Context.of(ranking)
    key, kind = rule.cut(tally, context).last_key, "max_fpr" if isinstance(rule, MaxFpr) else keyword
    if keyword == "min_precision" and key == NOTHING:
        raise _unreachable(ranking, rule.limit)
    recall = estimate(ranking, rate_at("recall", rule), asked) if kind == "max_fpr" else None
    fields = _fields(PointRates(Cut(ranking, key, ranking.prevalence, asked, rule), recall=recall))
    bound = float(np.ravel(rule.bound(tally, context))[0])
    if keyword == "top":
        bound = min(rule.limit, float(tally.totals.sum()) * ranking.weight_unit) / ranking.weight_unit
    doubts = remarks.on_constraint(ranking, kind, bound, key)
    return OperatingPoint(
        **fields, threshold=threshold_of(tally.order, key), rule=keyword, limit=rule.limit, remarks=doubts
    )


def at(
    ranking: Ranking, asked: IntervalOptions, threshold: float | EllipsisType | None, **limits: Any
) -> OperatingPoint:
    """The point at a threshold, or within the one limit that is not None. A threshold of `...` was not given."""
    rule, value = options.exactly_one(threshold=None if threshold is ... else [threshold], **limits)
    return at_threshold(ranking, value[0], asked) if rule == "threshold" else within(ranking, rule, value, asked)


def _costs(criterion: str, **given: Any) -> dict[str, float]:
    """The two costs, checked; none for a criterion that has no use for them."""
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


def best(
    ranking: Ranking, criterion: str, fp_cost: float | None, fn_cost: float | None, asked: IntervalOptions
) -> BestPoint:
    """The point that is best on this sample, and its rates corrected for that."""
    options.one_of("criterion", criterion, ("youden", "f1", "cost"))
    costs, prevalence = _costs(criterion, fp_cost=fp_cost, fn_cost=fn_cost), ranking.prevalence
    cost = cost_per_row(**costs) if costs else None
    merit = cost or RATES[criterion]
    key = best_cut(merit, ranking.tally, Context.of(ranking)).last_key
    cut = Cut(ranking, key, prevalence, asked)
    flattery = (0.0, 0.0)
    if key != NOTHING:
        flattery = optimism(runs_around(ranking.tally, key), merit, prevalence, asked.generator())
    return BestPoint(
        **_fields(PointRates(cut), cost),
        threshold=threshold_of(ranking.tally.order, key),
        rule=criterion,
        limit=None,
        remarks=remarks.on_best(ranking, key),
        fp_cost=costs.get("fp_cost"),
        fn_cost=costs.get("fn_cost"),
        on_new_data=Rates(**_rates(PointRates(cut, flattery), cost)),
    )
