"""Each model's mean ROC and precision-recall curve over its folds, runs and data sets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rocsolid.arrays import NEGATIVE, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.curves import outlines
from rocsolid.curves.charts import MOST_CURVES
from rocsolid.curves.readings import note_on, reading
from rocsolid.display.chart_data import Chart, Curves, Trace
from rocsolid.display.document import Document
from rocsolid.display.result import Result
from rocsolid.experiments.means import means_of
from rocsolid.experiments.predictions import Entrant
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.metric import Context


def _heights(kind: str, ranking: Ranking, group: int, across: Floats, pixels: int) -> Floats:
    """Returns the height of one group's curve at some false positive rates, or at some recalls."""
    if kind == "roc":
        return np.asarray(np.interp(across, *outlines.roc(ranking.tally, pixels, group)))
    recall, precision = outlines.precision_recall(ranking.tally, pixels, ranking.prevalence, group)
    # At a recall of 0, the curve starts from the precision at the first positive.
    steps = np.searchsorted(recall, np.maximum(across, np.finfo(np.float64).tiny))
    return np.asarray(precision.take(steps, mode="clip"))


def mean_curves(
    kind: Literal["roc", "pr"], entrants: Mapping[Any, Entrant], level: float, pixels: int, *, log_fpr: bool = False
) -> Curves:
    """Returns the curves of the first models. Each is averaged vertically, so its area is the mean of the areas."""
    shown = {name: own._replace(predictions=own.predictions.as_drawn()) for name, own in entrants.items()}
    shown = dict(list(shown.items())[:MOST_CURVES])
    means, traces = means_of(shown, ROC_AUC if kind == "roc" else AVERAGE_PRECISION), []
    rankings = [list(own.predictions.rankings(own.layout)) for own in shown.values()]
    first = rankings[0][0][0].tally
    least = min(outlines.least_rate(first, NEGATIVE, group) for group in range(first.n_groups))
    across = np.append(0, np.geomspace(least, 1, pixels)) if log_fpr else np.linspace(0, 1, pixels + 1)
    for model, name in enumerate(shown):
        heights = sum(
            share * _heights(kind, ranking, group, across, pixels)
            for ranking, shares in rankings[model]
            for group, share in enumerate(shares)
        )
        start = [0.0] * (kind == "roc")
        figure = reading(means.estimate(model, IntervalOptions(level)))
        traces.append(Trace(str(name), np.append(start, across), np.append(start, heights), figure))
    prevalence = sum(Context.of(ranking).prevalence_of(ranking.tally) @ shares for ranking, shares in rankings[0])
    note = note_on("The best {} models", len(shown), len(entrants))
    return Curves(kind, traces, level, float(prevalence), (least, least) if log_fpr else None, note=note)


@dataclass(frozen=True, repr=False, eq=False)
class MeanCurves(Result):
    """The section of a report that shows the curves."""

    title = "The curves"

    curves: list[Chart]

    def describe(self) -> Document:
        """Says how the curves were averaged."""
        return [self.lead()]

    def lead(self) -> str:
        """Says how the curves were averaged."""
        return "Each curve is a model's mean height over any classes, folds, runs and data sets."

    def methods(self) -> list[str]:
        """Says how the curves were averaged."""
        return ["ROC and precision-recall curves were averaged vertically."]

    def charts(self) -> list[Chart]:
        """Returns the curves."""
        return self.curves
