"""scikit-learn's ranking metrics, with its signatures, return types and values.

They differ in that infinite scores are valid; negative weights, masked cells and pandas indexes in different orders
are errors; and `roc_auc_score` also takes `pos_label`.
"""

from rocsolid.metrics.curves import auc, confusion_matrix_at_thresholds, det_curve, precision_recall_curve, roc_curve
from rocsolid.metrics.scores import average_precision_score, roc_auc_score

__all__ = [
    "auc",
    "average_precision_score",
    "confusion_matrix_at_thresholds",
    "det_curve",
    "precision_recall_curve",
    "roc_auc_score",
    "roc_curve",
]
