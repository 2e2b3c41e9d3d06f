"""Operating points: at a given threshold, within a constraint, or best by a criterion."""

from functools import partial
from types import EllipsisType
from typing import Any

from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option
from rocsolid.inference import quantities
from rocsolid.inference.estimates import estimate
from rocsolid.inference.request import Request
from rocsolid.inputs import options
from rocsolid.measures import choices, confusion
from rocsolid.measures.confusion import RATES, Rate
from rocsolid.measures.thresholds import NOTHING, key_at, key_of, threshold_of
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
    in_sample = confusion.PREVALENCE(counts)
    return {
        **_rates(point, cost),
        **dict(zip(("fp", "tp", "tn", "fn"), map(cut.ranking.amount, counts), strict=True)),
        "direction": cut.ranking.tally.order.direction,
        "prevalence": cut.prevalence or in_sample,
        "sample_prevalence": in_sample,
    }


def at_threshold(ranking: Ranking, threshold: float | None, request: Request) -> OperatingPoint:
    """The point at a given threshold, or for None at flagging nothing."""
    if threshold is not None:
        threshold = options.number("threshold", threshold)
        ranking.require_exact("A given threshold")
    cut = Cut(ranking, key_of(ranking.tally.order, threshold, ranking.narrow_type), ranking.prevalence, request)
    return OperatingPoint(**_fields(PointRates(cut)), threshold=threshold, rule="threshold", limit=None, remarks=())


def _bound(ranking: Ranking, rule: str, limit: float) -> tuple[str, float]:
    """A rule and its limit in the tally's terms: a specificity as an FPR, and `top` in the tally's weights."""
    if rule == "min_specificity":
        # The subtraction is exact, but the specificity itself was rounded by up to this much.
        return "max_fpr", min(1 - limit + 2.0**-54 * (limit < 1), 1.0)
    if rule == "top":
        return rule, min(limit, float(ranking.tally.totals.sum()) * ranking.weight_unit) / ranking.weight_unit
    return rule, limit


def _constraint(ranking: Ranking, kind: str, bound: float, prevalence: float | None) -> choices.Constraint:
    if kind == "max_fpr":
        return choices.max_fpr(bound)
    if kind == "top":
        return choices.top(bound, float(ranking.tally.totals.sum()))
    return choices.min_recall(bound) if kind == "min_recall" else choices.min_precision(bound, prevalence)


def _unreachable(ranking: Ranking, least: float, prevalence: float | None) -> InputError:
    tally = ranking.tally
    point = choices.most_precise(tally, prevalence)
    highest = float(RATES["precision"].of(confusion.cells_at(tally, point), prevalence)[0])
    return InputError(
        f"No threshold reaches {option('min_precision', least)}. The best precision is {highest}, at the threshold "
        f"{threshold_of(tally.order, key_at(point))}. Ask for that or less."
    )


def within(ranking: Ranking, rule: str, value: Any, request: Request) -> OperatingPoint:
    """The best point within the constraint that a keyword of `at` names."""
    limit = options.at_least(rule, value, 0) if rule == "top" else options.share(rule, value, ends=True)
    (kind, bound), prevalence = _bound(ranking, rule, limit), ranking.prevalence
    constraint = _constraint(ranking, kind, bound, prevalence)
    key = key_at(constraint.choose(ranking.tally))
    if rule == "min_precision" and key == NOTHING:
        raise _unreachable(ranking, limit, prevalence)
    recall = estimate(ranking, quantities.recall(bound), request) if kind == "max_fpr" else None
    fields = _fields(PointRates(Cut(ranking, key, prevalence, request, constraint), recall=recall))
    doubts = remarks.on_constraint(ranking, kind, bound, key)
    threshold = threshold_of(ranking.tally.order, key)
    return OperatingPoint(**fields, threshold=threshold, rule=rule, limit=limit, remarks=doubts)


def at(ranking: Ranking, request: Request, threshold: float | EllipsisType | None, **limits: Any) -> OperatingPoint:
    """The point at a threshold, or within the one limit that is not None. A threshold of `...` was not given."""
    rule, value = options.exactly_one(threshold=None if threshold is ... else [threshold], **limits)
    return at_threshold(ranking, value[0], request) if rule == "threshold" else within(ranking, rule, value, request)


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


def best(ranking: Ranking, criterion: str, fp_cost: float | None, fn_cost: float | None, request: Request) -> BestPoint:
    """The point that is best on this sample, and its rates corrected for that."""
    options.one_of("criterion", criterion, ("youden", "f1", "cost"))
    costs, prevalence = _costs(criterion, fp_cost=fp_cost, fn_cost=fn_cost), ranking.prevalence
    merits: dict[str, choices.Criterion] = {"youden": choices.youden, "f1": choices.f1}
    merit, cost = (partial(choices.saving, **costs), confusion.cost(**costs)) if costs else (merits[criterion], None)
    key = key_at(choices.best(ranking.tally, merit, prevalence))
    cut = Cut(ranking, key, prevalence, request)
    flattery = (0.0, 0.0)
    if key != NOTHING:
        flattery = optimism(runs_around(ranking.tally, key), merit, prevalence, request.generator())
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
