"""The rates that follow from the four cells of a confusion matrix, each defined once.

Cells are an array whose first axis is `FP, TP, TN, FN`: the flagged weight of each class, then the rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Array, Floats, Numbers
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY
from rocsolid.counting.tally import Tally
from rocsolid.measures.curves import Point, at_key
from rocsolid.measures.fit import ratio
from rocsolid.measures.thresholds import squares_around

FP, TP, TN, FN = range(4)


def _sum(cells: Numbers, side: tuple[int, ...]) -> Numbers:
    return cells[side[0]] + cells[side[1]] if side[1:] else cells[side[0]]


@dataclass(frozen=True, eq=False)
class Share:
    """The rate `boost * hits / (boost * hits + misses)`, where each side is the sum of one or two cells."""

    hits: tuple[int, ...]
    misses: tuple[int, ...]
    boost: float = 1.0

    def sides(self, cells: Numbers) -> tuple[Numbers, Numbers]:
        """The sum of the hits' cells, and of the misses'."""
        return _sum(cells, self.hits), _sum(cells, self.misses)

    def __call__(self, cells: Numbers) -> Numbers:
        """The rate."""
        hits, misses = self.sides(cells)
        hits = hits if self.boost == 1 else self.boost * hits
        return hits / (hits + misses)


RECALL, FNR = Share((TP,), (FN,)), Share((FN,), (TP,))
FPR, SPECIFICITY = Share((FP,), (TN,)), Share((TN,), (FP,))
PRECISION = Share((TP,), (FP,))
F1 = Share((TP,), (FP, FN), boost=2.0)
PREVALENCE = Share((TP, FN), (FP, TN))
FLAGGED = Share((TP, FP), (FN, TN))


def _with_the_rest(tally: Tally, flagged: Floats) -> Floats:
    return np.hstack([flagged, np.maximum(tally.totals - flagged, 0)]).T


def cells_at_key(tally: Tally, key: int) -> Floats:
    """The cells of each group, as a last axis, on flagging every entry up to a key."""
    return _with_the_rest(tally, at_key(tally, key))


def squares_at_key(tally: Tally, key: int) -> Floats:
    """The sum of the squared weights in each of those cells."""
    if key < FIRST_KEY:
        return np.hstack([np.zeros(tally.squares.shape), tally.squares]).T
    before, at, after = squares_around(tally, np.full(tally.n_groups, min(key, LAST_KEY))).swapaxes(0, 1)
    return np.hstack([before + at, after]).T


def cells_at(tally: Tally, point: Point) -> Floats:
    """The cells of each group, as a last axis, at its own point."""
    return _with_the_rest(tally, np.column_stack([point.fp, point.tp]))


def cells_of(tpr: Numbers, fpr: Numbers, positives: Numbers, negatives: Numbers) -> Floats:
    """The cells that these rates give, for classes of these weights."""
    return np.array([negatives * fpr, positives * tpr, negatives * (1 - fpr), positives * (1 - tpr)])


def per_negative(positives: Numbers, negatives: Numbers, prevalence: float) -> Floats:
    """The factor on each negative's weight that gives classes of these weights this prevalence."""
    return ratio((1 - prevalence) * positives, prevalence * negatives)


def restated(cells: Array, prevalence: float | None) -> Array:
    """The cells with the negatives weighted to give the stated prevalence, if there is one."""
    if prevalence is None:
        return cells
    factor = per_negative(*PREVALENCE.sides(cells), prevalence)
    return np.array([cells[FP] * factor, cells[TP], cells[TN] * factor, cells[FN]])


class Rate(NamedTuple):
    """A function of the cells that scaling them all leaves as it is, and the values that it can take."""

    name: str
    formula: Callable[[Numbers], Numbers]
    least: float = 0.0
    most: float = 1.0
    better: str = "higher"

    @property
    def is_fixed(self) -> bool:
        """Whether it is a share within one class, and so the same at any prevalence."""
        return self.formula in (RECALL, FNR, FPR, SPECIFICITY)

    def of(self, cells: Array, prevalence: float | None = None) -> Numbers:
        """The rate at the stated prevalence or the cells' own; NaN for a rate of no rows."""
        return rates_of([self], cells, prevalence)[0]


def rates_of(rates: Sequence[Rate], cells: Array, prevalence: float | None) -> Array:
    """`Rate.of`, with a row for each of several rates."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        own, stated = tuple(cells), tuple(restated(cells, prevalence))
        return np.array([rate.formula(stated if prevalence and not rate.is_fixed else own) for rate in rates])


RATES = {
    "recall": Rate("Recall", RECALL),
    "fpr": Rate("False positive rate", FPR, better="lower"),
    "fnr": Rate("False negative rate", FNR, better="lower"),
    "specificity": Rate("Specificity", SPECIFICITY),
    "precision": Rate("Precision", PRECISION),
    "npv": Rate("Negative predictive value", Share((TN,), (FN,))),
    "f1": Rate("F1", F1),
    "accuracy": Rate("Accuracy", Share((TP, TN), (FP, FN))),
    "flagged_share": Rate("Share flagged", FLAGGED, better="lower"),
    "youden": Rate("Youden's J", lambda cells: RECALL(cells) - FPR(cells), least=-1.0),
    "lift": Rate("Lift", lambda cells: RECALL(cells) / FLAGGED(cells), most=np.inf),
    "positive_likelihood_ratio": Rate(
        "Positive likelihood ratio", lambda cells: RECALL(cells) / FPR(cells), most=np.inf
    ),
    "negative_likelihood_ratio": Rate(
        "Negative likelihood ratio", lambda cells: FNR(cells) / SPECIFICITY(cells), most=np.inf, better="lower"
    ),
}
"""Every operating point's rates, by the name of their field."""


def cost(fp_cost: float, fn_cost: float) -> Rate:
    """The mean cost of the errors, over all rows."""
    return Rate(
        "Cost per row",
        lambda cells: (fp_cost * cells[FP] + fn_cost * cells[FN]) / sum(cells),
        most=max(fp_cost, fn_cost),
        better="lower",
    )
