"""`sample_size`: how many rows a study of one AUC, or of the difference between two, needs."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.keys import Order
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Entries, HeldTally
from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Heading, Remark
from rocsolid.display.result import Result
from rocsolid.errors import InputError, option
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs import options
from rocsolid.measures.auc import ROC_AUC

_USUAL_POWER = 0.9
_MOST_POSITIVES, _MOST_LOPSIDED = 10**12, 1e9
_FEW = 10
# An expected sample has this many distinct scores.
_STEPS = 2000
# Two neighbouring Fibonacci numbers, which make a lattice that fills a square evenly.
_LATTICE = 987, 1597


@dataclass(frozen=True, repr=False)
class SampleSize(Result):
    """The rows of each class that a study needs, rounded up, and the aim that they meet. The other aim is `None`."""

    n_positive: int
    n_negative: int
    auc: float
    """The AUC that the model is expected to have."""
    negatives_per_positive: float
    power: float | None = None
    """The chance that a two-sided test at `significance_level` tells that AUC from 0.5, or from `baseline_auc`."""
    significance_level: float | None = None
    width: float | None = None
    """The width of the default interval at `confidence_level`, from end to end."""
    confidence_level: float | None = None
    baseline_auc: float | None = None
    """The AUC of the model that it is to be compared with on the same rows, if any."""
    correlation: float | None = None
    """The correlation of the two models' scores within a class."""

    def describe(self) -> Document:
        """Returns the sizes, and the aim that they meet."""
        counts = {
            "Positives": self.n_positive,
            "Negatives": self.n_negative,
            "In all": self.n_positive + self.n_negative,
        }
        too_few = Remark(f"The formula is for large samples, and is rough with fewer than {_FEW} rows of a class.")
        return [
            Heading("Sample size"),
            Facts([(name, numbers.amount(count)) for name, count in counts.items()]),
            f"{_aim(self)} The rows are taken to be independent and of equal weight.",
            *[too_few] * (min(counts.values()) < _FEW),
        ]


def _aim(size: SampleSize) -> str:
    if size.confidence_level is not None:
        return (
            f"If the AUC is {size.auc:g}, its {numbers.interval(size.confidence_level)} will be about "
            f"{size.width:g} wide from end to end, and wider in some samples."
        )
    if size.baseline_auc is not None:
        return (
            f"If the AUCs are {size.auc:g} and {size.baseline_auc:g}, and the scores correlate by {size.correlation:g} "
            f"within a class, a two-sided paired test at the level {size.significance_level:g} tells them apart with a "
            f"power of {size.power:g}. The scores are taken to be normal, with one spread in both classes."
        )
    return (
        f"If the AUC is {size.auc:g}, a two-sided test at the level {size.significance_level:g} tells it from 0.5 "
        f"with a power of {size.power:g}. That shows only that the model beats chance; to learn how good it is, plan "
        "for the width of its interval."
    )


def sample_size(
    auc: float,
    *,
    baseline_auc: float | None = None,
    correlation: float | None = None,
    power: float | None = None,
    significance_level: float = 0.05,
    negatives_per_positive: float = 1,
    width: float | None = None,
    confidence_level: float = 0.95,
) -> SampleSize:
    """Returns the positives and negatives needed to tell an AUC from 0.5 or from another, or to estimate it closely.

    Args:
        auc: The AUC that the model is expected to have.
        baseline_auc: The AUC of a model that scores the same rows, to tell `auc` from in place of 0.5.
        correlation: With `baseline_auc`, the correlation of the two models' scores within a class.
        power: The chance that a two-sided test shows the difference. It is 0.9 unless this or `width` is given.
        significance_level: Of that test.
        negatives_per_positive: The mix of the classes in the study.
        width: In place of `power`: the width of the AUC's default interval, from end to end.
        confidence_level: Of that interval.

    Raises:
        InputError: An argument is out of range, both aims are given, or the aim takes over 10**12 positives.
    """
    auc, mix = options.share("auc", auc), options.number("negatives_per_positive", negatives_per_positive)
    significance_level = options.share("significance_level", significance_level)
    confidence_level = options.share("confidence_level", confidence_level)
    if not 1 / _MOST_LOPSIDED <= mix <= _MOST_LOPSIDED:
        raise InputError(
            f"{option('negatives_per_positive', mix)} must lie from {1 / _MOST_LOPSIDED:g} to {_MOST_LOPSIDED:g}."
        )
    is_paired = baseline_auc is not None or correlation is not None
    if width is not None:
        width = options.share(*options.exactly_one(power=power, width=width))
        if is_paired:
            raise InputError(f"A comparison is planned for its {option('power')}. Leave out {option('width')}.")
        sizes = _both_classes(_positives_for_width(auc, mix, width, confidence_level), mix)
        return SampleSize(*sizes, auc, mix, width=width, confidence_level=confidence_level)
    power = _USUAL_POWER if power is None else options.share("power", power)
    if power <= significance_level:
        raise _any_study_has(power)
    if is_paired:
        baseline_auc, correlation = _checked_baseline(auc, baseline_auc, correlation)
        positives = _positives_for_difference(auc, baseline_auc, correlation, mix, power, significance_level)
    else:
        positives = _positives_for_power(auc, mix, power, significance_level)
    sizes = _both_classes(positives, mix)
    return SampleSize(*sizes, auc, mix, power, significance_level, baseline_auc=baseline_auc, correlation=correlation)


def _any_study_has(power: float) -> InputError:
    return InputError(f"{option('power', power)} is so low that any study has it. Pass one such as 0.8 or 0.9.")


def _checked_baseline(auc: float, baseline_auc: float | None, correlation: float | None) -> tuple[float, float]:
    if baseline_auc is None or correlation is None:
        raise InputError(
            f"A comparison needs both {option('baseline_auc')} and {option('correlation')}, which is that of the two "
            "models' scores within a class. Take it from a pilot study, or pass 0 to be safe."
        )
    baseline_auc, correlation = options.share("baseline_auc", baseline_auc), options.number("correlation", correlation)
    if not -1 < correlation < 1:
        raise InputError(f"{option('correlation', correlation)} must lie above -1 and below 1.")
    if baseline_auc == auc:
        raise InputError("The two AUCs are equal, so no study can tell them apart. Pass the least gap that matters.")
    return baseline_auc, correlation


def _both_classes(positives: float, mix: float) -> tuple[int, int]:
    if positives > _MOST_POSITIVES:
        raise InputError(
            f"This aim takes over {_MOST_POSITIVES:,} positives. Pass an {option('auc')} further from 0.5 or from the "
            f"baseline's, or a larger {option('width')}."
        )
    # 1.1 * 50 is 55.00000000000001.
    return math.ceil(positives), math.ceil(positives * mix * (1 - 1e-15))


def _positives_for_power(auc: float, mix: float, power: float, significance_level: float) -> float:
    """Applies the binormal formula of Obuchowski, Lieber and Wians (2004), with pROC's rounded constants."""
    if auc <= 0.5:
        raise InputError(
            f"{option('auc', auc)} is no better than chance, so no study can show that it is. Pass one above 0.5."
        )
    normal = NormalDist()
    square = (1.414 * normal.inv_cdf(auc)) ** 2
    by_chance = 0.0792 * (1 + 1 / mix)
    expected = 0.0099 * math.exp(-square / 2) * (5 * square + 8 + (square + 8) / mix)
    gap = normal.inv_cdf(power) * math.sqrt(expected) - normal.inv_cdf(significance_level / 2) * math.sqrt(by_chance)
    if gap <= 0:
        raise _any_study_has(power)
    return (gap / (auc - 0.5)) ** 2


def _normal_pairs(correlation: float) -> tuple[Floats, Floats]:
    """Returns points that stand for two correlated standard normal numbers, and their shares. Many lie in the tails."""
    from scipy.special import ndtri

    step, size = _LATTICE
    first, second = 1.5 * ndtri((np.outer([1, step], np.arange(size)) % size + 0.5) / size)
    shares = np.exp((first**2 + second**2) * (1 / 1.5**2 - 1) / 2)
    return np.array([first, correlation * first + math.sqrt(1 - correlation**2) * second]), shares / shares.sum()


def _positives_for_difference(
    auc: float, baseline_auc: float, correlation: float, mix: float, power: float, significance_level: float
) -> float:
    """Finds the fewest positives at which the paired test of DeLong and others (1988) has a power, on binormal scores.

    The test asks whether the difference less `z` standard errors is above 0. Both parts vary from sample to sample, and
    together, so that quantity gets a variance of its own from its influence function. The negatives' scores mirror the
    positives', so one set of points serves both classes.
    """
    from scipy.special import ndtr, ndtri

    (noise, shares), z = _normal_pairs(correlation), -ndtri(significance_level / 2)
    scores = noise + math.sqrt(2) * ndtri(np.sort([baseline_auc, auc]))[:, None]
    placements = np.diff(ndtr(scores), axis=0)[0]
    placements -= shares @ placements
    pairs = (scores[1, :, None] > -noise[1]).astype(np.float64) - (scores[0, :, None] > -noise[0])
    of_rows = shares @ placements**2
    of_pairs = max(shares @ pairs**2 @ shares - (shares @ pairs @ shares) ** 2 - 2 * of_rows, 0)
    # A row moves the variance of its own class's placements, and that of the other class's.
    on_own, on_other = placements**2 - of_rows, 2 * (shares * placements) @ pairs
    on_other -= shares @ on_other

    def is_enough(positives: int) -> bool:
        sizes = np.array([[positives], [positives * mix]])
        from_pairs = of_pairs / sizes.prod()
        squared_error = of_rows * (1 / sizes).sum() + 2 * from_pairs
        on_error = (on_own / sizes + on_other / sizes[::-1]) / (2 * math.sqrt(squared_error))
        error = math.sqrt(max(squared_error - (on_error**2 / sizes).sum(axis=0) @ shares, 0))
        variance = ((placements - z * on_error) ** 2 / sizes).sum(axis=0) @ shares + from_pairs
        return bool(abs(auc - baseline_auc) - z * error >= ndtri(power) * math.sqrt(variance))

    return _fewest(is_enough, mix)


def _fewest(is_enough: Callable[[int], bool], mix: float) -> int:
    """Returns the fewest positives that are enough. An interval needs two rows of each class."""
    return bisect_left(range(_MOST_POSITIVES + 1), True, lo=math.ceil(2 / min(mix, 1)), key=is_enough)


def _positives_for_width(auc: float, mix: float, width: float, confidence_level: float) -> int:
    """Finds the fewest positives at which the expected sample has a default interval of that width.

    Its scores are exponential, as in the model of Hanley and McNeil (1982), so that the positives vary more.
    """
    thresholds = np.append(np.geomspace(40 / min(auc, 1 - auc), 1e-3, _STEPS - 1), 0)
    shares = np.diff(np.exp(-np.outer(thresholds, [auc, 1 - auc])), axis=0, prepend=0)
    order, asked = Order(np.dtype(np.int64), "lower"), IntervalOptions(confidence_level)

    def is_enough(positives: int) -> bool:
        rows = shares * [positives * mix, positives]
        found = estimates(Ranking(HeldTally(order, Entries(np.arange(_STEPS), rows, rows))), ROC_AUC, asked)
        return bool(found.high[0] - found.low[0] <= width)

    return _fewest(is_enough, mix)
