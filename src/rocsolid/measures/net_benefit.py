"""The net benefit of acting on the rows whose probability reaches a threshold (Vickers and Elkin, 2006)."""

from functools import partial

from rocsolid.arrays import Numbers
from rocsolid.counting.tally import Tally
from rocsolid.errors import InputError, option
from rocsolid.inputs import options
from rocsolid.measures.fit import Fit
from rocsolid.measures.metric import Context, Metric
from rocsolid.measures.rate_at import RuleOnTally
from rocsolid.measures.rates import FP, TP, Rate, cells_of
from rocsolid.measures.rules import Rule, rule_of


def _formula(odds: Numbers, cells: Numbers) -> Numbers:
    return (cells[TP] - odds * cells[FP]) / sum(cells)


def net_benefit(threshold: Numbers) -> Rate:
    """Returns the rate that is the true positives of a row, less the false positives at the odds of the threshold."""
    odds = threshold / (1 - threshold)
    return Rate("Net benefit", partial(_formula, odds), least=-odds)


def of_flagging_all(threshold: Numbers, prevalence: float) -> Numbers:
    """Returns the net benefit of acting on every row."""
    return net_benefit(threshold).of(cells_of(1.0, 1.0, prevalence, 1 - prevalence))


def _by_chance(threshold: float, prevalence: float) -> float:
    return max(float(of_flagging_all(threshold, prevalence)), 0.0)


def require_higher(tally: Tally) -> None:
    """Refuses scores that are the probability of a negative, whose threshold would weigh the errors the wrong way."""
    if tally.order.direction == "lower":
        raise InputError(
            f"Net benefit reads a threshold as the probability of a positive, so it does not go with "
            f"{option('direction', 'lower')}. Pass 1 less each score."
        )


def _measure(rule: Rule, tally: Tally, context: Context) -> Fit:
    require_higher(tally)
    return RuleOnTally(rule, tally, context).fit(net_benefit(rule.limit))


def net_benefit_at(threshold: float) -> Metric:
    """Returns the metric of the net benefit at a threshold. Its chance level is that of acting on all or on none."""
    rule = rule_of("threshold", options.share("threshold", threshold))
    return Metric(
        f"net_benefit@threshold={rule.written}",
        f"Net benefit {rule.words}",
        partial(_measure, rule),
        least=net_benefit(rule.limit).least,
        chance=partial(_by_chance, rule.limit),
        needs="probabilities",
        depends_on_prevalence=True,
        is_unbiased=True,
    )
