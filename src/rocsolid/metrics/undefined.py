"""What scikit-learn returns, and how it warns, where a metric is not defined because a class is absent."""

import sys
import warnings
from pathlib import Path

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.metric import Metric


class UndefinedMetricWarning(UserWarning):
    """Stands in for scikit-learn's class of this name, where that library is not loaded."""


def warn_undefined(message: str) -> None:
    """Warns at the caller's line, in the category that a filter written for scikit-learn catches."""
    category = getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", UndefinedMetricWarning)
    frame, depth = sys._getframe(), 1
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, category, stacklevel=depth)


def fill_undefined(metric: Metric, values: Floats) -> Floats:
    """Warns if any of a metric's values is NaN. An average precision then becomes 0, and an AUC stays NaN."""
    if not np.isnan(values).any():
        return values
    if metric is AVERAGE_PRECISION:
        warn_undefined("No positive class found in y_true, so average precision is set to zero.")
        return np.nan_to_num(values)
    warn_undefined("Only one class is present in y_true. ROC AUC score is not defined in that case.")
    return values
