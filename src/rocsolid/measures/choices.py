"""The rules that choose a threshold: constraints, and criteria to make the most of. Each gives a point a group."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Numbers
from rocsolid.counting.tally import Tally
from rocsolid.measures import confusion
from rocsolid.measures.areas import negative_weight
from rocsolid.measures.curves import Point, peak
from rocsolid.measures.fit import class_weights
from rocsolid.measures.rounding import SLACK
from rocsolid.measures.steps import step_past

# A sum of weights times this lies below the sum, in whichever order it was added up.
_JUST_UNDER = 1 - 2.0**-50


def _reaching(tally: Tally, tp: Floats) -> Point:
    """The strictest point that has this many true positives."""
    key, _, end = step_past(tally, 1.0, 0.0, tp * _JUST_UNDER)
    return Point(end[:, POSITIVE] * (tp > 0), end[:, NEGATIVE] * (tp > 0), key)


def _within(tally: Tally, most: Numbers) -> Point:
    """The point with the most recall, then the fewest false positives, that has at most so many of those."""
    return _reaching(tally, step_past(tally, 0.0, 1.0, most * SLACK).start[:, POSITIVE])


def _as_many_as_fit(tally: Tally, most: Numbers) -> Point:
    """The last point that flags at most this weight."""
    flagged = step_past(tally, 1.0, 1.0, most * SLACK).start
    key = step_past(tally, 1.0, 1.0, flagged.sum(axis=1) * _JUST_UNDER).key
    return Point(flagged[:, POSITIVE], flagged[:, NEGATIVE], key)


def _precision(tp: Numbers, fp: Numbers, per_negative: Numbers) -> Numbers:
    return confusion.PRECISION((fp * per_negative, tp))


def _recall_if_precise(tp: Numbers, fp: Numbers, per_negative: Numbers, positives: Numbers, least: Numbers) -> Numbers:
    return tp / positives * (_precision(tp, fp, per_negative) * SLACK >= least)


def most_precise(tally: Tally, prevalence: float | None) -> Point:
    """The first point with the highest precision."""
    return peak(tally, _precision, negative_weight(tally, prevalence))


class Constraint(NamedTuple):
    """A bound on one rate."""

    choose: Callable[[Tally], Point]
    holds: Callable[[Floats], Flags]
    """Whether each of some cells meets the bound."""
    is_strictest: bool = False
    """Whether the first point that meets it is chosen, and not the last."""


def max_fpr(most: float) -> Constraint:
    """The most recall within a false positive rate."""
    return Constraint(
        lambda tally: _within(tally, most * class_weights(tally)[1]),
        lambda cells: confusion.FPR(cells) <= most * SLACK,
    )


def top(most: float, out_of: float) -> Constraint:
    """As many rows as fit within this much of the sample's whole weight, whatever their labels."""
    return Constraint(
        lambda tally: _as_many_as_fit(tally, most / out_of * tally.totals.sum(axis=1)),
        lambda cells: confusion.FLAGGED(cells) <= most / out_of * SLACK,
    )


def min_precision(least: float, prevalence: float | None) -> Constraint:
    """The most recall with this precision; nothing is flagged where there is none."""
    return Constraint(
        lambda tally: peak(
            tally, _recall_if_precise, negative_weight(tally, prevalence), class_weights(tally)[0], least
        ),
        lambda cells: confusion.RATES["precision"].of(cells, prevalence) * SLACK >= least,
    )


def min_recall(least: float) -> Constraint:
    """The strictest threshold with this recall."""
    needed = least if least == 1 else least / SLACK
    return Constraint(
        lambda tally: _reaching(tally, needed * class_weights(tally)[0]),
        lambda cells: confusion.RECALL(cells) >= needed,
        is_strictest=True,
    )


Criterion: TypeAlias = Callable[[Numbers, Numbers, Numbers], Numbers]
"""What to make the most of, given `tpr`, `fpr` and the prevalence. Its scale is about 1."""


def youden(tpr: Numbers, fpr: Numbers, prevalence: Numbers) -> Numbers:
    """Youden's (1950) J."""
    return tpr - fpr


def f1(tpr: Numbers, fpr: Numbers, prevalence: Numbers) -> Numbers:
    """The harmonic mean of precision and recall."""
    return confusion.F1(((1 - prevalence) * fpr, prevalence * tpr, None, prevalence * (1 - tpr)))


def saving(tpr: Numbers, fpr: Numbers, prevalence: Numbers, *, fp_cost: float, fn_cost: float) -> Numbers:
    """The cost saved against flagging nothing, as a share of the cost of getting every row wrong."""
    of_misses, of_alarms = fn_cost * prevalence, fp_cost * (1 - prevalence)
    return (of_misses * tpr - of_alarms * fpr) / (of_misses + of_alarms)


def _merit(criterion: Criterion, tp: Numbers, fp: Numbers, *given: Numbers) -> Numbers:
    positives, negatives, prevalence = given
    return criterion(tp / positives, fp / negatives, prevalence)


def best(tally: Tally, criterion: Criterion, prevalence: float | None) -> Point:
    """The strictest of the points at which a criterion is largest."""
    positives, negatives = class_weights(tally)
    share = positives / (positives + negatives) if prevalence is None else prevalence
    return peak(tally, partial(_merit, criterion), positives, negatives, share)
