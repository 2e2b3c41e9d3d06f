"""The curves of one or several rankings, as a chart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE
from rocsolid.counting.ranking import Ranking
from rocsolid.curves import outlines
from rocsolid.curves.readings import reading
from rocsolid.display.chart_data import PRINT_PIXELS, CurveKind, Curves, LegendFigure, Trace
from rocsolid.engines.job import Counted
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.eer import EER

CURVE_KINDS: tuple[str, ...] = get_args(CurveKind)
MOST_CURVES = 8
"""More cannot be told apart."""

_FIGURES = {"roc": "roc_auc", "gains": "roc_auc", "pr": "average_precision", "det": "eer"}


@dataclass(frozen=True)
class CurveSource:
    """What one curve is drawn from."""

    name: str | None
    ranking: Ranking
    prevalence: float
    is_restated: bool
    """Whether the prevalence is other than the sample's."""
    figure: Callable[[str], LegendFigure]
    """Gives a figure by the name of its metric."""
    group: int = 0

    @classmethod
    def of(cls, counted: Counted, name: object, figure: Callable[[str], LegendFigure]) -> "CurveSource":
        """Returns the source of the curve of some counted rows."""
        ranking, name = counted.ranking, None if name is None else str(name)
        return cls(name, ranking, counted.prevalence, ranking.prevalence is not None, figure)

    @property
    def stated(self) -> float | None:
        """The prevalence to restate rates at, if any."""
        return self.prevalence if self.is_restated else None


def figures_of(ranking: Ranking, level: float, **known: Estimate) -> Callable[[str], LegendFigure]:
    """Returns a function from a metric's name to its figure, which is computed on demand unless it is `known`."""
    by_method = {
        "roc_auc": ROC_AUC,
        "average_precision": AVERAGE_PRECISION,
        "eer": EER,
    }
    return lambda method: reading(known.get(method) or estimate(ranking, by_method[method], IntervalOptions(level)))


def _trace(source: CurveSource, kind: CurveKind, pixels: int, log_fpr: bool) -> Trace:
    tally, group = source.ranking.tally, source.group
    match kind:
        case "roc":
            line = (outlines.log_roc if log_fpr else outlines.roc)(tally, pixels, group)
        case "det":
            line = outlines.det(tally, pixels, group)
        case "pr":
            line = outlines.precision_recall(tally, pixels, source.stated, group)
        case "gains":
            line = outlines.gains(tally, pixels, source.stated, group)
    return Trace(source.name, *line, source.figure(_FIGURES[kind]))


def curves(
    kind: CurveKind,
    sources: Sequence[CurveSource],
    level: float,
    note: str | None = None,
    *,
    pixels: int = PRINT_PIXELS,
    log_fpr: bool = False,
) -> Curves:
    """Returns a chart with a curve for each source."""
    fpr, fnr = (
        min(outlines.least_rate(source.ranking.tally, side, source.group) for source in sources)
        for side in (NEGATIVE, POSITIVE)
    )
    prevalences = [source.prevalence for source in sources]
    return Curves(
        kind,
        [_trace(source, kind, pixels, log_fpr) for source in sources],
        level,
        prevalences[0] if np.allclose(prevalences, prevalences[0], atol=0) else None,
        (fpr, fnr) if log_fpr or kind == "det" else None,
        note=note,
    )
