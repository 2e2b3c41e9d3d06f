"""Areas under the ROC and precision-recall curves."""

from typing import Literal, NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.tally import Tally
from rocsolid.counting.terms import Entry, Share
from rocsolid.jit import portable
from rocsolid.measures import confusion
from rocsolid.measures.fit import Fit, class_weights, outside, ratio
from rocsolid.measures.rounding import ROUNDING


@portable
def pairs_won(entry: Entry) -> Share:
    """The pairs that this entry's negatives lose, out of those and the pairs that its positives lose. Ties split."""
    tp, fp, positives, negatives = entry
    won = negatives * (tp + positives / 2)
    lost = positives * (fp + negatives / 2)
    return Share(won, won + lost, -positives / 2, negatives / 2, -positives, negatives)


def roc_auc(tally: Tally) -> Fit:
    """The share of positive-negative pairs that are in the right order (Bamber, 1975)."""
    return Fit(tally, pairs_won)


@portable
def precision_gained(entry: Entry, negative_weight: Numbers) -> Share:
    """The precision on reaching this entry, once for each of its positives."""
    tp, fp = entry.tp + entry.positives, (entry.fp + entry.negatives) * negative_weight
    flagged = tp + fp + (tp + fp == 0)
    precision, leverage = tp / flagged, entry.positives / flagged
    per_negative, per_positive = -leverage * precision * negative_weight, leverage * (1 - precision)
    gain = entry.positives * precision
    return Share(gain, entry.positives, per_negative, precision + per_positive, per_negative, per_positive)


def negative_weight(tally: Tally, prevalence: float | None) -> Numbers:
    """The factor on each negative's weight that gives the sample the stated prevalence."""
    return 1.0 if prevalence is None else confusion.per_negative(*class_weights(tally), prevalence)


def average_precision(tally: Tally, prevalence: float | None = None) -> Fit:
    """The mean, over the positives, of the precision at each one's score: the step sum, with no interpolation."""
    return Fit(tally, precision_gained, negative_weight(tally, prevalence), by_class=prevalence is not None)


@portable
def precision_behind(entry: Entry, negative_weight: Numbers, lead: Numbers) -> Share:
    """`precision_gained`, with more negatives, of weight `lead`, flagged before every row."""
    return precision_gained(Entry(entry.tp, entry.fp + lead, entry.positives, entry.negatives), negative_weight)


def average_precision_behind(tally: Tally, prevalence: float | None, lead: Numbers) -> Floats:
    """What average precision would be if further negatives, of weight `lead`, outscored every row."""
    return Fit(tally, precision_behind, negative_weight(tally, prevalence), lead).value


def most_precision_lost(tally: Tally, prevalence: float | None, lead: Numbers) -> Floats:
    """A bound on what those negatives cost, which reads no block: what they would cost a perfect model."""
    share = ratio(lead * negative_weight(tally, prevalence), tally.totals[:, POSITIVE])
    lost: Floats = share * np.log1p(ratio(1.0, share))
    return lost


@portable
def reached(cut: Numbers, at: Numbers, length: Numbers) -> Numbers:
    """How much of a step lies before a cut, from 0 to 1. One that ends on the cut, but for rounding, is whole."""
    distance, nearly_all = cut - at, length - ROUNDING * cut
    is_inside = (distance > 0) & (distance < nearly_all)
    return (distance >= nearly_all) + is_inside * distance / (length + (length == 0))


@portable
def _stretch(entry: Entry, at: Numbers, length: Numbers, low: Numbers, high: Numbers) -> tuple[Numbers, ...]:
    """The share of this entry's step that lies between two cuts on one axis, its middle, and the four derivatives."""
    start = reached(low, at, length) * (low - at > ROUNDING * low)
    stop = reached(high, at, length)
    inside, middle = stop - start, (start + stop) / 2
    per_negative, per_positive = -entry.positives * inside, entry.negatives * inside
    return inside, middle, per_negative * middle, per_positive * middle, per_negative, per_positive


@portable
def recall_between(entry: Entry, low: Numbers, high: Numbers, all_positives: Numbers) -> Share:
    """The area under this entry's step of the ROC curve, between two numbers of false positives."""
    part = _stretch(entry, entry.fp, entry.negatives, low, high)
    width = entry.negatives * part[0]
    return Share(width * (entry.tp + entry.positives * part[1]), width * all_positives, *part[2:])


@portable
def specificity_between(entry: Entry, low: Numbers, high: Numbers, all_negatives: Numbers) -> Share:
    """The area beside this entry's step of the ROC curve, between two numbers of true positives."""
    part = _stretch(entry, entry.tp, entry.positives, low, high)
    height = entry.positives * part[0]
    return Share(height * (all_negatives - entry.fp - entry.negatives * part[1]), height * all_negatives, *part[2:])


class Range(NamedTuple):
    """The part of the ROC curve that a partial area covers."""

    axis: Literal["fpr", "tpr"]
    low: float
    high: float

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
        """The factor and the offset that turn a mean height into the area, or into McClish's (1989) index."""
        if not standardize:
            return self.width, 0.0
        factor = 0.5 / (1 - self.chance)
        return factor, 1 - factor


def mean_height(tally: Tally, within: Range) -> Fit:
    """The mean recall over a range of FPR, or the mean specificity over a range of TPR."""
    term, cut = (recall_between, NEGATIVE) if within.axis == "fpr" else (specificity_between, POSITIVE)
    ends = within.low * tally.totals[:, cut], within.high * tally.totals[:, cut]
    return Fit(tally, term, *ends, tally.totals[:, 1 - cut], flat=outside(tally, [cut], *ends))
