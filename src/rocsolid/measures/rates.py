"""The rates that follow from the four cells of a confusion matrix, each defined once.

Cells are an array whose first axis is `FP, TP, TN, FN`: the flagged weight of each class, and then the rest of each.
A rate here gives a field of an operating point, a column of the sweep, and a metric under each rule for a threshold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.measures.metric import AS_SAMPLED, Better, Context

FP, TP, TN, FN = range(4)

# The imaginary step by which a formula gives its derivative to the last digit (Squire and Trapp, 1998).
_STEP = 1e-30


def _sum(cells: Numbers, side: tuple[int, ...]) -> Numbers:
    return cells[side[0]] + cells[side[1]] if side[1:] else cells[side[0]]


@dataclass(frozen=True)
class Proportion:
    """The formula `boost * hits / (boost * hits + misses)`, where each side is the sum of one or two cells."""

    hits: tuple[int, ...]
    misses: tuple[int, ...]
    boost: float = 1.0

    def sides(self, cells: Numbers) -> tuple[Numbers, Numbers]:
        """Returns the sum of the hits' cells and the sum of the misses' cells."""
        return _sum(cells, self.hits), _sum(cells, self.misses)

    def __call__(self, cells: Numbers) -> Numbers:
        """Returns the proportion."""
        hits, misses = self.sides(cells)
        hits = hits if self.boost == 1 else self.boost * hits
        return hits / (hits + misses)


RECALL, FNR = Proportion((TP,), (FN,)), Proportion((FN,), (TP,))
FPR, SPECIFICITY = Proportion((FP,), (TN,)), Proportion((TN,), (FP,))
PRECISION = Proportion((TP,), (FP,))
PREVALENCE = Proportion((TP, FN), (FP, TN))
FLAGGED = Proportion((TP, FP), (FN, TN))


@dataclass(frozen=True)
class Ratio:
    """The formula that is one proportion over another."""

    numerator: Proportion
    denominator: Proportion

    def __call__(self, cells: Numbers) -> Numbers:
        """Returns the ratio."""
        return self.numerator(cells) / self.denominator(cells)

    def share(self, cells: Numbers) -> Numbers:
        """Returns the share whose odds are the ratio. It is finite, and has a gradient, where the ratio has not."""
        numerator = self.numerator(cells)
        return numerator / (numerator + self.denominator(cells))


def _youden(cells: Numbers) -> Numbers:
    return RECALL(cells) - FPR(cells)


def _balanced_accuracy(cells: Numbers) -> Numbers:
    return (RECALL(cells) + SPECIFICITY(cells)) / 2


def _mcc(cells: Numbers) -> Numbers:
    fp, tp, tn, fn = cells
    of_flags, of_labels = (tp + fp) * (tn + fn), (tp + fn) * (fp + tn)
    # In this form, rounding cannot take a perfect correlation past 1 or -1.
    return (tp * tn - fp * fn) / of_flags * np.sqrt(of_flags / of_labels)


def _distance(cells: Numbers) -> Numbers:
    return np.sqrt(FNR(cells) ** 2 + FPR(cells) ** 2)


def _f_beta(beta: float, cells: Numbers) -> Numbers:
    return cells[TP] / (cells[TP] + (beta**2 * cells[FN] + cells[FP]) / (1 + beta**2))


def cells_of(tpr: Numbers, fpr: Numbers, positives: Numbers, negatives: Numbers) -> Floats:
    """Returns the cells that these rates give, for classes of these weights."""
    return np.array([negatives * fpr, positives * tpr, negatives * (1 - fpr), positives * (1 - tpr)])


def cells_flagging(flagged: Floats, totals: Floats) -> Floats:
    """Returns the cells on flagging this weight of each class. In both arguments the class is the last axis."""
    cells = np.concatenate([flagged, np.maximum(totals - flagged, 0)], axis=-1)
    return cells.transpose(-1, *range(cells.ndim - 1))


class Rate(NamedTuple):
    """A function of the cells that stays the same when all of them are scaled alike."""

    title: str
    formula: Callable[[Numbers], Numbers]
    better: Better = "higher"
    least: float = 0.0
    most: float = 1.0
    mixes_classes: bool = True
    """Whether it changes with the prevalence."""

    def of(self, cells: Numbers, context: Context = AS_SAMPLED) -> Numbers:
        """Returns the rate in the population that these cells of a sample stand for, or NaN for a rate of no rows."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            if self.mixes_classes and (context.prevalence is not None or np.count_nonzero(context.per_negative != 1)):
                factor = context.negative_weight(*PREVALENCE.sides(cells))
                cells = (cells[FP] * factor, cells[TP], cells[TN] * factor, cells[FN])
            return self.formula(cells)

    def gradient(self, cells: Floats, context: Context = AS_SAMPLED) -> Floats:
        """Returns the derivative of the rate in each cell."""
        total = cells.sum(axis=0)
        shares = list(cells / total)
        stepped = ([*shares[:cell], shares[cell] + 1j * _STEP, *shares[cell + 1 :]] for cell in range(4))
        return np.asarray(np.array([self.of(own, context).imag for own in stepped]) / _STEP / total)

    @property
    def is_ratio(self) -> bool:
        """Whether it is one proportion over another."""
        return isinstance(self.formula, Ratio)

    def as_share(self) -> "Rate":
        """Returns, for a ratio, the share whose odds it is. Any other rate is returned as it is."""
        return self._replace(formula=self.formula.share, most=1.0) if isinstance(self.formula, Ratio) else self


RATES = {
    "recall": Rate("Recall", RECALL, mixes_classes=False),
    "fpr": Rate("False positive rate", FPR, "lower", mixes_classes=False),
    "fnr": Rate("False negative rate", FNR, "lower", mixes_classes=False),
    "specificity": Rate("Specificity", SPECIFICITY, mixes_classes=False),
    "precision": Rate("Precision", PRECISION),
    "npv": Rate("Negative predictive value", Proportion((TN,), (FN,))),
    "f1": Rate("F1", Proportion((TP,), (FP, FN), boost=2.0)),
    "accuracy": Rate("Accuracy", Proportion((TP, TN), (FP, FN))),
    "flagged_share": Rate("Share flagged", FLAGGED, "lower"),
    "youden": Rate("Youden's J", _youden, least=-1.0, mixes_classes=False),
    "lift": Rate("Lift", Ratio(RECALL, FLAGGED), most=np.inf),
    "positive_likelihood_ratio": Rate(
        "Positive likelihood ratio", Ratio(RECALL, FPR), most=np.inf, mixes_classes=False
    ),
    "negative_likelihood_ratio": Rate(
        "Negative likelihood ratio", Ratio(FNR, SPECIFICITY), "lower", most=np.inf, mixes_classes=False
    ),
    "balanced_accuracy": Rate("Balanced accuracy", _balanced_accuracy, mixes_classes=False),
    "mcc": Rate("Matthews correlation", _mcc, least=-1.0),
}
"""Every operating point's rates, by the name of their field."""

OTHER_NAMES = {"tpr": "recall", "sensitivity": "recall"}
"""The rates that an operating point also has under another name."""

DISTANCE = Rate("Distance to the corner", _distance, "lower", most=2**0.5, mixes_classes=False)
"""The distance in the ROC plot from the top left corner, where every row is judged rightly."""


def f_beta(beta: float) -> Rate:
    """Returns the rate that is the harmonic mean of precision and recall, with recall `beta` times as important."""
    return Rate(f"F{beta:g}", partial(_f_beta, beta))


def cost_per_row(fp_cost: float, fn_cost: float) -> Rate:
    """Returns the rate that is the mean cost of the errors, over all rows."""
    return Rate(
        "Cost per row",
        lambda cells: (fp_cost * cells[FP] + fn_cost * cells[FN]) / sum(cells),
        "lower",
        most=max(fp_cost, fn_cost),
    )
