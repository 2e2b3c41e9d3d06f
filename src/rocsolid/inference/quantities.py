"""The figures that we report: each one's measure, its default interval, and its scale.

Every default is a score interval in closed form. Its constants were set by simulation: see docs/methods.md.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option
from rocsolid.inference import intervals
from rocsolid.inference.intervals import Ends
from rocsolid.inference.variance import Clusters
from rocsolid.measures import areas, rates
from rocsolid.measures.fit import Fit, Measure

# Until its errors show otherwise, a share varies as a rate out of this multiple of the smaller class does. An AUC
# varies at most as one out of that class itself (Birnbaum and Klose, 1957).
_MODEL_ROWS = 1.5
# That model counts for this many errors.
_DOUBT = 0.5
# KS is too large by about this multiple of `error * (error / KS) ** (1 / 3)`, where `error` is its standard error.
_KS_BIAS = 0.8
# Where many thresholds are equally good, as on a straight stretch of the curve, it is by this many standard errors.
_KS_BIAS_IF_FLAT = 0.55
# Each positive counts itself in its own precision, which flatters most a model whose first rows are negatives.
_PRECISION_BIAS = 2.0
# In a narrower range of rates, rounding decides the area.
_NARROWEST = 1e-12


class Evidence(NamedTuple):
    """What an interval rests on, with a value for each group."""

    ranking: Ranking
    clusters: Clusters | None
    fit: Fit
    variance: Floats
    sizes: Floats
    """For each group and class, the independent rows of equal weight that it is worth."""

    @property
    def value(self) -> Floats:
        """The share that the measure gives."""
        return self.fit.value

    @property
    def smaller_class(self) -> Floats:
        """For each group, the lesser of its `sizes`."""
        return np.minimum(self.sizes[:, NEGATIVE], self.sizes[:, POSITIVE])


class Part(NamedTuple):
    """A share of one class, `NEGATIVE` or `POSITIVE`."""

    of_class: int
    share: float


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

    def of_share(self, share: Numbers) -> Numbers:
        """The figure that a share stands for."""
        return self.factor * share + self.offset


def share_interval(value: Numbers, variance: Numbers, smaller_class: Numbers, z: Numbers) -> Ends:
    """The default interval of an AUC, or of any share that rests on two classes."""
    implied = intervals.implied_size(value, variance, smaller_class, _MODEL_ROWS * smaller_class, _DOUBT)
    return intervals.skewed_wilson(value, implied, z)


def _share_interval(evidence: Evidence, z: Numbers) -> Ends:
    return share_interval(evidence.value, evidence.variance, evidence.smaller_class, z)


def _partial_interval(evidence: Evidence, z: Numbers, within: areas.Range, part: Part) -> Ends:
    """Over the whole range this is the AUC's. Over a narrow one, the other class gives a plain rate."""
    cut, other = evidence.sizes[:, part.of_class] * part.share, evidence.sizes[:, 1 - part.of_class]
    model = np.minimum(_MODEL_ROWS * cut, (1 + (_MODEL_ROWS - 1) * within.width) * other)
    doubt = _DOUBT * (1 + within.width) / 2
    implied = intervals.implied_size(evidence.value, evidence.variance, np.minimum(cut, other), model, doubt)
    low, high = intervals.skewed_wilson(evidence.value, implied, z)
    # A sample may have missed two or so rows that come before all others, and each costs its share of the range.
    return np.minimum(low, evidence.value * np.maximum(1 - (1 - within.width) * z**2 / 2 / cut, 0)), high


def _precision_interval(evidence: Evidence, z: Numbers, prevalence: float | None) -> Ends:
    """One negative at the top costs much, and a sample that happens to lack it shows no sign of that in its variance.

    So the lower end also allows for such a negative, which takes up half of `z ** 2`.
    """
    tally, (negatives, positives) = evidence.ranking.tally, evidence.sizes.T
    implied = intervals.implied_size(evidence.value, evidence.variance, positives, _MODEL_ROWS * positives, _DOUBT)
    low, high = intervals.skewed_wilson(evidence.value, implied, z)
    lead = z * z / 4 * tally.totals[:, NEGATIVE] / negatives

    def guarded(behind: Floats) -> Floats:
        return np.minimum(low, intervals.skewed_limit(np.maximum(behind, 0), implied, -z / 2**0.5))

    # In a large sample it cannot matter, which spares a pass.
    if np.array_equal(guarded(evidence.value - areas.most_precision_lost(tally, prevalence, lead)), low):
        return low, high
    return guarded(areas.average_precision_behind(tally, prevalence, lead)), high


def _ks_interval(evidence: Evidence, z: Numbers) -> Ends:
    """That of the balanced accuracy `(1 + KS) / 2`, less the bias of having chosen the best threshold.

    The lower end allows for the most bias that is likely. The upper takes off less where ties leave less choice.
    """
    tally, value, error = evidence.ranking.tally, evidence.value, np.sqrt(evidence.variance)
    bias = _KS_BIAS * error * np.cbrt(np.fmin(error / value, 1))
    distinct = np.diff(tally.entry_starts[tally.group_starts]) / tally.rows.sum(axis=1)
    centres = np.maximum(1 + value - np.array([np.maximum(bias, _KS_BIAS_IF_FLAT * error), distinct * bias]), 0) / 2
    (low, _), (_, high) = share_interval(centres, error**2 / 4, evidence.smaller_class, z)
    per_row = (1 / evidence.sizes).sum(axis=1)
    # Classes that score alike reach this far by chance (Smirnov, 1939).
    by_chance = np.sqrt(intervals.most_unseen(z) / 2 * per_row)
    # Flagging nothing has no noise, so a KS of 0 takes that of the middle of the curve.
    least_high = np.where(value > 0, value, np.minimum(z * np.sqrt(per_row) / 2, 1))
    return np.clip(2 * low - 1, 0, value) * (value > by_chance), np.maximum(2 * high - 1, least_high)


def sizes_at_threshold(flagged: Floats, spread: Floats, row_sizes: Floats) -> Floats:
    """The rows that each class is worth for its rate `flagged`, since weights may be unlike the rest on one side."""
    return intervals.implied_size(flagged, spread, row_sizes, row_sizes, 4 * _DOUBT)


def _recall_interval(evidence: Evidence, z: Numbers, max_fpr: float) -> Ends:
    tally, sizes = evidence.ranking.tally, evidence.sizes
    if evidence.ranking.is_weighted:
        fit, row_sizes = cast(rates.AtThreshold, evidence.fit), rates.effective_sizes(tally)
        sizes = sizes / row_sizes * sizes_at_threshold(fit.threshold.rates, fit.rate_spread, row_sizes)
    return intervals.recall_profile(partial(rates.recall_within, tally), max_fpr, sizes, z)


_BOTH = (NEGATIVE, POSITIVE)

ROC_AUC = Quantity("ROC AUC", areas.roc_auc, _share_interval, merges=_BOTH)
GINI = replace(ROC_AUC, name="Gini", factor=2.0, offset=-1.0)
KS = Quantity("KS", rates.ks, _ks_interval, method="bias-adjusted score", merges=_BOTH)
EER = Quantity("Equal error rate", rates.eer, _share_interval, merges=_BOTH)


def average_precision(prevalence: float | None) -> Quantity:
    """Average precision, at the sample's prevalence or a stated one."""
    measure = partial(areas.average_precision, prevalence=prevalence)
    interval = partial(_precision_interval, prevalence=prevalence)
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
        partial(_partial_interval, within=within, part=part),
        *within.scale(standardize),
        rests_on=part,
        merges=_BOTH,
    )


def recall(max_fpr: float) -> Quantity:
    """The recall at a fixed FPR, whose interval allows for the threshold having been chosen on the sample."""
    return Quantity(
        f"Recall at FPR {max_fpr:g}",
        partial(rates.recall_at_fpr, max_fpr=max_fpr),
        partial(_recall_interval, max_fpr=max_fpr),
        method="profile score",
        rests_on=Part(NEGATIVE, max_fpr),
        merges=_BOTH,
    )
