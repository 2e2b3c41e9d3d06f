"""The figures that we report: each one's measure, its default interval, and its scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import intervals
from rocsolid.inference.variance import Clusters
from rocsolid.measures import areas, rates
from rocsolid.measures.fit import Measure, ratio


class Evidence(NamedTuple):
    """What an interval rests on, with a value for each group."""

    ranking: Ranking
    clusters: Clusters | None
    value: Floats
    variance: Floats
    z: Numbers


@dataclass(frozen=True)
class Quantity:
    """A figure that is `factor * share + offset`, for a share between 0 and 1 that a measure gives."""

    name: str
    measure: Measure
    interval: Callable[[Evidence], tuple[Floats, Floats]]
    """The default interval of the share."""
    factor: float = 1.0
    offset: float = 0.0


def _area_interval(evidence: Evidence) -> tuple[Floats, Floats]:
    sizes, value = rates.effective_sizes(evidence.ranking.tally), evidence.value
    model = partial(intervals.newcombe_variance, positives=sizes[:, POSITIVE], negatives=sizes[:, NEGATIVE])
    trust = 2 * sizes.min(axis=1) * np.minimum(value, 1 - value)
    factor = (trust * np.nan_to_num(ratio(evidence.variance, model(value)), nan=1, posinf=1) + 2) / (trust + 2)
    return intervals.score_interval(value, lambda area: factor * model(area), evidence.z)


def _share_interval(evidence: Evidence) -> tuple[Floats, Floats]:
    value = evidence.value
    size = ratio(value * (1 - value), evidence.variance)
    fewest = rates.effective_sizes(evidence.ranking.tally).min(axis=1)
    return intervals.wilson(value, np.where(np.isfinite(size) & (size > 0), size, fewest), evidence.z)


ROC_AUC = Quantity("ROC AUC", areas.roc_auc, _area_interval)
GINI = replace(ROC_AUC, name="Gini", factor=2.0, offset=-1.0)
KS = Quantity("KS", rates.ks, _share_interval)
EER = Quantity("Equal error rate", rates.eer, _share_interval)


def average_precision(prevalence: float | None) -> Quantity:
    """Average precision, at the sample's prevalence or a stated one."""
    return Quantity("Average precision", partial(areas.average_precision, prevalence=prevalence), _share_interval)


def partial_auc(within: areas.Range, standardize: bool) -> Quantity:
    """The area over a range, plain or standardized."""
    name = f"{'Standardized partial' if standardize else 'Partial'} AUC, {within.axis.upper()} {within.low:g} to {within.high:g}"
    return Quantity(name, partial(areas.mean_height, within=within), _share_interval, *within.scale(standardize))


def recall(max_fpr: float) -> Quantity:
    """The recall at a fixed FPR, whose interval allows for the threshold having been chosen on the sample."""
    return Quantity(f"Recall at FPR {max_fpr:g}", partial(rates.recall_at_fpr, max_fpr=max_fpr), _share_interval)
