"""Exact, fast ROC AUC and precision-recall, with intervals, model comparison and thresholds."""

from rocsolid.errors import InputError

__all__ = ["InputError"]
