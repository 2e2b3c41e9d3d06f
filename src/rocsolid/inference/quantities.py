"""The figures that we report: each one's measure, its default interval, and its scale."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rocsolid.arrays import NEGATIVE, POSITIVE, Numbers
from rocsolid.counting.tally import Tally
from rocsolid.errors import InputError, option
from rocsolid.inference import defaults
from rocsolid.inference.defaults import Evidence, Part
from rocsolid.inference.intervals import Ends
from rocsolid.measures import areas, rates
from rocsolid.measures.fit import Measure

# Each positive counts itself in its own precision, which flatters most a model whose first rows are negatives.
_PRECISION_BIAS = 2.0
# In a narrower range of rates, rounding decides the area.
_NARROWEST = 1e-12


@dataclass(frozen=True)
class Quantity:
    """A figure that is `factor * share + offset`, for a share between 0 and 1 that a measure gives."""

    name: str
    measure: Measure
    interval: Callable[[Evidence, Numbers], Ends]
    """The default interval of the share, at a quantile `z`."""
    factor: float = 1.0
    offset: float = 0.0
    method: str = "score"
    """The name of that interval."""
    rests_on: Part | None = None
    """The rows that decide the figure, where they may be few of many."""
    merges: tuple[int, ...] = ()
    """The classes in which the measure cannot tell a run of neighbouring scores from a tie."""
    bias: float = 0.0
    """How far a small sample may flatter one model more than another, in standard errors times the root of its size."""
    better: str = "higher"
    remarks: Callable[[Tally], Iterable[str]] = lambda _: ()
    """What a reader should know about the figure on a tally."""

    @property
    def scale(self) -> dict[str, Any]:
        """The better direction and the range, as an `Estimate` takes them."""
        return {"better": self.better, "least": self.offset, "most": self.factor + self.offset}

    def of_share(self, share: Numbers) -> Numbers:
        """The figure that a share stands for."""
        return self.factor * share + self.offset


_BOTH = (NEGATIVE, POSITIVE)

ROC_AUC = Quantity("ROC AUC", areas.roc_auc, defaults.of_area, merges=_BOTH)
GINI = replace(ROC_AUC, name="Gini", factor=2.0, offset=-1.0)
KS = Quantity("KS", rates.LargestGap, defaults.of_ks, method="bias-adjusted score", merges=_BOTH)
EER = Quantity("Equal error rate", rates.EqualErrors, defaults.of_eer, merges=_BOTH, better="lower")


def average_precision(prevalence: float | None) -> Quantity:
    """Average precision, at the sample's prevalence or a stated one."""
    measure = partial(areas.average_precision, prevalence=prevalence)
    interval = partial(defaults.of_average_precision, prevalence=prevalence)
    return Quantity(
        "Average precision", measure, interval, method="guarded score", merges=(NEGATIVE,), bias=_PRECISION_BIAS
    )


def partial_auc(within: areas.Range, standardize: bool) -> Quantity:
    """The area over a range, plain or standardized."""
    if within.width < _NARROWEST:
        raise InputError(
            f"{option(within.axis, within[1:])} is too narrow for an area. Pass one at least {_NARROWEST:g} wide."
        )
    kind = "Standardized partial" if standardize else "Partial"
    part = Part(NEGATIVE, within.high) if within.axis == "fpr" else Part(POSITIVE, 1 - within.low)
    return Quantity(
        f"{kind} AUC, {within.axis.upper()} {within.low:g} to {within.high:g}",
        partial(areas.mean_height, within=within),
        partial(defaults.of_partial_area, within=within, part=part),
        *within.scale(standardize),
        rests_on=part,
        merges=_BOTH,
    )


def recall(max_fpr: float) -> Quantity:
    """The recall at a fixed FPR, whose interval allows for the threshold having been chosen on the sample."""
    return Quantity(
        f"Recall at FPR {max_fpr:g}",
        partial(rates.RecallAtFpr, max_fpr=max_fpr),
        partial(defaults.of_recall, max_fpr=max_fpr),
        method="profile score",
        rests_on=Part(NEGATIVE, max_fpr),
        merges=_BOTH,
        remarks=partial(rates.held_by_ties, max_fpr=max_fpr),
    )
