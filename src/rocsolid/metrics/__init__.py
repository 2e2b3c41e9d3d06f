"""scikit-learn's ranking metrics, with its signatures, return types and values.

They differ in that infinite scores are valid; negative weights, masked cells and pandas indexes in different orders
are errors; and `roc_auc_score` also takes `pos_label`.
"""

from typing import TYPE_CHECKING, Any

from rocsolid.metrics.scores import average_precision_score, roc_auc_score

if TYPE_CHECKING:
    from rocsolid.metrics.curves import (
        auc,
        confusion_matrix_at_thresholds,
        det_curve,
        precision_recall_curve,
        roc_curve,
    )

__all__ = [
    "auc",
    "average_precision_score",
    "confusion_matrix_at_thresholds",
    "det_curve",
    "precision_recall_curve",
    "roc_auc_score",
    "roc_curve",
]


def __getattr__(name: str) -> Any:
    """Imports the curves on first use, so that a program that wants one area does not wait for them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from rocsolid.metrics import curves

    return globals().setdefault(name, getattr(curves, name))


def __dir__() -> list[str]:
    return __all__
