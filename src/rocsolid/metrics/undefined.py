"""The warning for a metric that one class cannot define."""

import sys
import warnings
from pathlib import Path


class UndefinedMetricWarning(UserWarning):
    """Stands in for scikit-learn's class of this name, where that library is not loaded."""


def warn_undefined(message: str) -> None:
    """Warns at the caller's line, in the category that a filter written for scikit-learn catches."""
    category = getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", UndefinedMetricWarning)
    frame, depth = sys._getframe(), 1
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, category, stacklevel=depth)
