"""The areas as scikit-learn and torchmetrics state them."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.inputs import options
from rocsolid.jit import portable
from rocsolid.measures import auc, average_precision
from rocsolid.measures.fit import Measure
from rocsolid.measures.metric import Context
from rocsolid.measures.partial_auc import Range, mean_height, recall_between
from rocsolid.metrics.shortcut import Shortcut
from rocsolid.metrics.undefined import warn_undefined


class Area(NamedTuple):
    """A measure, the way around it for small inputs, and scikit-learn's answer for values that are not defined."""

    measure: Measure
    shortcut: Shortcut
    undefined: Callable[[Floats], Floats]
    factor: float = 1.0
    offset: float = 0.0

    def standardized(self, values: Numbers) -> Numbers:
        """The measure's values on the scale on which they are stated."""
        return self.factor * values + self.offset

    def settled(self, values: Floats) -> Floats:
        """The same, by scikit-learn's rule for those that are not defined, which warns."""
        settled: Floats = self.standardized(self.undefined(values) if np.isnan(values).any() else values)
        return settled


def _no_roc(values: Floats) -> Floats:
    warn_undefined("Only one class is present in y_true. ROC AUC score is not defined in that case.")
    return values


def _no_precision(values: Floats) -> Floats:
    warn_undefined("No positive class found in y_true, so average precision is set to zero.")
    return np.nan_to_num(values)


@portable
def _none(positives: float, negatives: float, setting: float) -> tuple[float, ...]:
    return ()


@portable
def _setting(positives: float, negatives: float, setting: float) -> tuple[float, ...]:
    return (setting,)


@portable
def _up_to_fpr(positives: float, negatives: float, max_fpr: float) -> tuple[float, ...]:
    return 0.0, max_fpr * negatives, positives


ROC_AUC = Area(lambda tally: auc.ROC_AUC.measure(tally, Context()), Shortcut(auc.pairs_won, _none), _no_roc)
AVERAGE_PRECISION = Area(
    lambda tally: average_precision.AVERAGE_PRECISION.measure(tally, Context()),
    Shortcut(average_precision.precision_gained, _setting, 1.0),
    _no_precision,
)


def roc_area(max_fpr: Any) -> Area:
    """The AUC, or the standardized partial area up to an FPR."""
    if max_fpr is None:
        return ROC_AUC
    return _partial_area(max_fpr if type(max_fpr) is float else options.number("max_fpr", max_fpr))


@lru_cache(64)
def _partial_area(max_fpr: float) -> Area:
    if max_fpr == 1:
        return ROC_AUC
    within = Range("fpr", 0.0, options.share("max_fpr", max_fpr))
    shortcut = Shortcut(recall_between, _up_to_fpr, within.high)
    return Area(partial(mean_height, within=within), shortcut, _no_roc, *within.scale(standardize=True))
