"""`sample_size`: how many rows a study of one AUC needs."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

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


@dataclass(frozen=True, repr=False)
class SampleSize(Result):
    """The rows of each class that a study needs, rounded up, and the aim that they meet. The other aim is `None`."""

    n_positive: int
    n_negative: int
    auc: float
    """The AUC that the model is expected to have."""
    negatives_per_positive: float
    power: float | None = None
    """The chance that a two-sided test at `significance_level` tells that AUC from 0.5."""
    significance_level: float | None = None
    width: float | None = None
    """The width of the default interval at `confidence_level`, from end to end."""
    confidence_level: float | None = None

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
    return (
        f"If the AUC is {size.auc:g}, a two-sided test at the level {size.significance_level:g} tells it from 0.5 "
        f"with a power of {size.power:g}. That shows only that the model beats chance; to learn how good it is, plan "
        "for the width of its interval."
    )


def sample_size(
    auc: float,
    *,
    power: float | None = None,
    significance_level: float = 0.05,
    negatives_per_positive: float = 1,
    width: float | None = None,
    confidence_level: float = 0.95,
) -> SampleSize:
    """Returns the positives and negatives needed to show that an AUC beats 0.5, or to estimate it to a wanted width.

    Args:
        auc: The AUC that the model is expected to have.
        power: The chance that a two-sided test tells `auc` from 0.5. It is 0.9 unless this or `width` is given.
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
    if width is None:
        power = _USUAL_POWER if power is None else options.share("power", power)
        sizes = _both_classes(_positives_for_power(auc, mix, power, significance_level), mix)
        return SampleSize(*sizes, auc, mix, power=power, significance_level=significance_level)
    width = options.share(*options.exactly_one(power=power, width=width))
    sizes = _both_classes(_positives_for_width(auc, mix, width, confidence_level), mix)
    return SampleSize(*sizes, auc, mix, width=width, confidence_level=confidence_level)


def _both_classes(positives: float, mix: float) -> tuple[int, int]:
    if positives > _MOST_POSITIVES:
        raise InputError(
            f"This aim takes over {_MOST_POSITIVES:,} positives. Pass an {option('auc')} further from 0.5, "
            f"or a larger {option('width')}."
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
    if power <= significance_level or gap <= 0:
        raise InputError(f"{option('power', power)} is so low that any study has it. Pass one such as 0.8 or 0.9.")
    return (gap / (auc - 0.5)) ** 2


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

    # An interval needs two rows of each class.
    return bisect_left(range(_MOST_POSITIVES + 1), True, lo=math.ceil(2 / min(mix, 1)), key=is_enough)
