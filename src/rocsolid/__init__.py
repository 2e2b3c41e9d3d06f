"""Exact, fast ROC AUC and precision-recall, with intervals, model comparison and thresholds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rocsolid import metrics as metrics
    from rocsolid.accumulator import Accumulator as Accumulator
    from rocsolid.comparison.comparison import Comparison as Comparison
    from rocsolid.comparison.comparison import compare as compare
    from rocsolid.comparison.comparison import compare_independent as compare_independent
    from rocsolid.comparison.markers import marker_table as marker_table
    from rocsolid.errors import InputError as InputError
    from rocsolid.evaluation import Evaluation as Evaluation
    from rocsolid.evaluation import evaluate as evaluate
    from rocsolid.experiments.cross_validation import cross_validate as cross_validate
    from rocsolid.experiments.leaderboard import Leaderboard as Leaderboard
    from rocsolid.experiments.leaderboard import leaderboard as leaderboard
    from rocsolid.files.reading import read as read
    from rocsolid.gating import gate as gate
    from rocsolid.inference.result import Estimate as Estimate
    from rocsolid.monitoring.monitor import Monitor as Monitor
    from rocsolid.multiclass.comparison import MulticlassComparison as MulticlassComparison
    from rocsolid.multiclass.comparison import compare_multiclass as compare_multiclass
    from rocsolid.multiclass.comparison import compare_multilabel as compare_multilabel
    from rocsolid.multiclass.evaluation import MulticlassEvaluation as MulticlassEvaluation
    from rocsolid.multiclass.evaluation import evaluate_multiclass as evaluate_multiclass
    from rocsolid.multiclass.evaluation import evaluate_multilabel as evaluate_multilabel
    from rocsolid.planning import sample_size as sample_size
    from rocsolid.segments.breakdown import Breakdown as Breakdown
    from rocsolid.segments.weak import WeakSegments as WeakSegments
    from rocsolid.survival.comparison import SurvivalComparison as SurvivalComparison
    from rocsolid.survival.comparison import compare_survival as compare_survival
    from rocsolid.survival.evaluation import SurvivalEvaluation as SurvivalEvaluation
    from rocsolid.survival.evaluation import evaluate_survival as evaluate_survival
    from rocsolid.thresholds.result import OperatingPoint as OperatingPoint
    from rocsolid.tuning import score as score
    from rocsolid.tuning import scorer as scorer

# A name is imported on first use, so that a program pays only for what it uses.
_HOMES = {
    "Accumulator": "accumulator",
    "Breakdown": "segments.breakdown",
    "Comparison": "comparison.comparison",
    "Estimate": "inference.result",
    "Evaluation": "evaluation",
    "InputError": "errors",
    "Leaderboard": "experiments.leaderboard",
    "Monitor": "monitoring.monitor",
    "MulticlassComparison": "multiclass.comparison",
    "MulticlassEvaluation": "multiclass.evaluation",
    "OperatingPoint": "thresholds.result",
    "SurvivalComparison": "survival.comparison",
    "SurvivalEvaluation": "survival.evaluation",
    "WeakSegments": "segments.weak",
    "compare": "comparison.comparison",
    "compare_independent": "comparison.comparison",
    "compare_multiclass": "multiclass.comparison",
    "compare_multilabel": "multiclass.comparison",
    "compare_survival": "survival.comparison",
    "cross_validate": "experiments.cross_validation",
    "evaluate": "evaluation",
    "evaluate_multiclass": "multiclass.evaluation",
    "evaluate_multilabel": "multiclass.evaluation",
    "evaluate_survival": "survival.evaluation",
    "gate": "gating",
    "leaderboard": "experiments.leaderboard",
    "marker_table": "comparison.markers",
    "read": "files.reading",
    "sample_size": "planning",
    "score": "tuning",
    "scorer": "tuning",
}
_MODULES = ("metrics", "spark", "torch")

__all__ = ["metrics", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
