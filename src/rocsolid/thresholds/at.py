"""The operating point at a given threshold, or at the best one within a constraint."""

from types import EllipsisType
from typing import Any

from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option
from rocsolid.inference.estimates import abridged
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs import options
from rocsolid.measures.amounts import on_missing_amounts
from rocsolid.measures.cuts import threshold_of
from rocsolid.measures.metric import Context, are_probabilities
from rocsolid.measures.net_benefit import net_benefit
from rocsolid.measures.peaks import best_cut
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rates import RATES
from rocsolid.measures.rules import MinPrecision, Top, rule_of
from rocsolid.thresholds import remarks
from rocsolid.thresholds.rates import PointEstimates
from rocsolid.thresholds.result import OperatingPoint


def _unreachable(ranking: Ranking, least: float) -> InputError:
    precision, context = RATES["precision"], Context.of(ranking)
    cut = best_cut(precision, ranking.tally, context)
    return InputError(
        f"No threshold reaches {option('min_precision', least)}. The best precision is "
        f"{precision.of(cut.cells, context)[0]}, at the threshold {threshold_of(ranking.tally.order, cut.last_key)}. "
        "Ask for that or less."
    )


def _is_risk(ranking: Ranking, threshold: float | None) -> bool:
    """Tells whether a threshold is a probability of a positive, which is what gives it a net benefit."""
    is_share = threshold is not None and 0 < threshold < 1
    return is_share and ranking.tally.order.direction == "higher" and are_probabilities(ranking.tally)


def at(
    ranking: Ranking, asked: IntervalOptions, threshold: float | EllipsisType | None, **limits: Any
) -> OperatingPoint:
    """Returns the point at a threshold, or within the one limit that is not None. A threshold of `...` is not given."""
    keyword, value = options.exactly_one(threshold=None if threshold is ... else [threshold], **limits)
    rule = rule_of(keyword, threshold if keyword == "threshold" else value)
    if keyword == "threshold":
        point = PointEstimates(
            ranking if threshold is None else ranking.require_exact("A given threshold"), rule, asked
        )
        return OperatingPoint(
            **point.rates({"net_benefit": net_benefit(rule.limit)} if _is_risk(ranking, rule.limit) else {}),
            **point.counts(),
            threshold=rule.limit,
            rule=keyword,
            limit=None,
            remarks=tuple(on_missing_amounts(ranking)),
        )
    ranking = abridged(ranking, rate_at("recall", rule), asked)
    point = PointEstimates(ranking, rule, asked)
    if isinstance(rule, MinPrecision) and point.threshold is None:
        raise _unreachable(ranking, rule.limit)
    return OperatingPoint(
        **point.rates(),
        **point.counts(),
        threshold=point.threshold,
        rule=keyword,
        limit=rule.written if isinstance(rule, Top) and rule.is_share else rule.limit,
        remarks=remarks.on_constraint(ranking, rule, point.threshold),
    )
