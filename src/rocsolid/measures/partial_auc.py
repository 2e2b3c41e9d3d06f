"""The area under part of the ROC curve, plain or as McClish's (1989) index."""

from functools import partial
from typing import Literal, NamedTuple

from rocsolid.arrays import BOTH_CLASSES, NEGATIVE, POSITIVE, Numbers
from rocsolid.counting.tally import Tally
from rocsolid.counting.terms import Entry, Share
from rocsolid.errors import InputError, option
from rocsolid.inputs import options
from rocsolid.measures.fit import Fit, Rescaled, TermFit
from rocsolid.measures.metric import ClassShare, Context, Metric
from rocsolid.measures.rounding import ROUNDING
from rocsolid.runtime.jit import portable

# In a narrower range of rates, rounding decides the area.
_NARROWEST = 1e-12


@portable
def reached(cut: Numbers, at: Numbers, length: Numbers) -> Numbers:
    """Returns the share of a step that lies before a cut. A step that ends on the cut but for rounding is whole."""
    distance, nearly_all = cut - at, length - ROUNDING * cut
    is_inside = (distance > 0) & (distance < nearly_all)
    return (distance >= nearly_all) + is_inside * distance / (length + (length == 0))


@portable
def _stretch(entry: Entry, at: Numbers, length: Numbers, low: Numbers, high: Numbers) -> tuple[Numbers, ...]:
    """Returns the share of an entry's step that lies between two cuts, its middle, and the four derivatives."""
    start = reached(low, at, length) * (low - at > ROUNDING * low)
    stop = reached(high, at, length)
    inside, middle = stop - start, (start + stop) / 2
    per_negative, per_positive = -entry.positives * inside, entry.negatives * inside
    return inside, middle, per_negative * middle, per_positive * middle, per_negative, per_positive


@portable
def recall_between(entry: Entry, low: Numbers, high: Numbers, all_positives: Numbers) -> Share:
    """Measures the area under this entry's step of the ROC curve, between two numbers of false positives."""
    part = _stretch(entry, entry.fp, entry.negatives, low, high)
    width = entry.negatives * part[0]
    return Share(width * (entry.tp + entry.positives * part[1]), width * all_positives, *part[2:])


@portable
def specificity_between(entry: Entry, low: Numbers, high: Numbers, all_negatives: Numbers) -> Share:
    """Measures the area beside this entry's step of the ROC curve, between two numbers of true positives."""
    part = _stretch(entry, entry.tp, entry.positives, low, high)
    height = entry.positives * part[0]
    return Share(height * (all_negatives - entry.fp - entry.negatives * part[1]), height * all_negatives, *part[2:])


class Range(NamedTuple):
    """The part of the ROC curve that a partial area covers."""

    axis: Literal["fpr", "tpr"]
    low: float
    high: float

    @classmethod
    def of(cls, fpr: tuple[float, float] | None, tpr: tuple[float, float] | None) -> "Range":
        """Checks that exactly one of the two is given, and that it is a range."""
        axis, ends = options.exactly_one(fpr=fpr, tpr=tpr)
        return cls("fpr" if axis == "fpr" else "tpr", *options.range_of_shares(axis, ends))

    @property
    def width(self) -> float:
        """The area that a perfect model has."""
        return self.high - self.low

    @property
    def chance(self) -> float:
        """The mean height of the diagonal."""
        middle = (self.low + self.high) / 2
        return middle if self.axis == "fpr" else 1 - middle

    def scale(self, standardize: bool) -> tuple[float, float]:
        """Returns the factor and the offset that turn a mean height into the area, or into McClish's index."""
        if not standardize:
            return self.width, 0.0
        factor = 0.5 / (1 - self.chance)
        return factor, 1 - factor


def mean_height(tally: Tally, within: Range) -> Fit:
    """Fits the mean recall over a range of FPR, or the mean specificity over a range of TPR."""
    term, cut = (recall_between, NEGATIVE) if within.axis == "fpr" else (specificity_between, POSITIVE)
    ends = within.low * tally.totals[:, cut], within.high * tally.totals[:, cut]
    low, high = tally.table_of(ends).T
    is_outside = (tally.ends[:, cut] < low) | (tally.above[:, cut] > high)
    return TermFit(tally, term, *ends, tally.totals[:, 1 - cut], flat=is_outside, merges=BOTH_CLASSES)


def _measure(within: Range, standardize: bool, tally: Tally, _: Context) -> Fit:
    return Rescaled(mean_height(tally, within), *within.scale(standardize))


def partial_auc(within: Range, standardize: bool = False) -> Metric:
    """Returns the metric of the area over a range."""
    if within.width < _NARROWEST:
        raise InputError(
            f"{option(within.axis, within[1:])} is too narrow for an area. Pass one at least {_NARROWEST:g} wide."
        )
    rate, (factor, offset) = "fpr" if within.axis == "fpr" else "recall", within.scale(standardize)
    limits = [f"min_{rate}={within.low!r}"] * (within.low > 0) + [f"max_{rate}={within.high!r}"] * (within.high < 1)
    kind = "Standardized partial" if standardize else "Partial"
    return Metric(
        f"{'standardized_' * standardize}partial_auc@{','.join(limits) or f'max_{rate}=1'}",
        f"{kind} AUC, {within.axis.upper()} {within.low:g} to {within.high:g}",
        partial(_measure, within, standardize),
        least=offset,
        most=factor + offset,
        chance=factor * within.chance + offset,
        rests_on=ClassShare(NEGATIVE, within.high) if within.axis == "fpr" else ClassShare(POSITIVE, 1 - within.low),
        merges=BOTH_CLASSES,
        last_fpr=within.high if within.axis == "fpr" else None,
    )
