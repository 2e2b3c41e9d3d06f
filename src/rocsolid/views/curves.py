"""The curves of one or several rankings, as a chart and as the stops of a slider."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE
from rocsolid.counting.ranking import Ranking
from rocsolid.evaluation import Evaluation
from rocsolid.measures.confusion import FN, FP, TN, TP
from rocsolid.measures.drawing import outlines, selections
from rocsolid.measures.thresholds import key_of
from rocsolid.results.charts import PAGE_PIXELS, PRINT_PIXELS, CurveKind, Curves, Reading, Trace
from rocsolid.results.estimate import Estimate
from rocsolid.results.operating_point import OperatingPoint
from rocsolid.results.report import Explorer, Stops
from rocsolid.views.readings import reading

CURVE_KINDS: tuple[str, ...] = get_args(CurveKind)
KINDS_OF_SEVERAL = (*CURVE_KINDS, "forest")
"""The plots of several models, classes or segments."""
MOST_CURVES = 8
"""More cannot be told apart."""

_FIGURES = {"roc": "roc_auc", "gains": "roc_auc", "pr": "average_precision", "det": "eer"}
_RATES = ("recall", "fpr", "specificity", "precision", "npv", "f1", "flagged_share")
# A stop takes about 500 bytes of a report.
_STOPS_A_CURVE, _STOPS_IN_ALL = 600, 1000
_PREVALENCES = (
    *(step / 10**power for power in (5, 4, 3) for step in (1, 2, 3, 5)),
    *(percent / 100 for percent in (1, 2, 3, 4, 5, 7.5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90)),
)


@dataclass(frozen=True)
class Source:
    """What one curve is drawn from."""

    name: str | None
    ranking: Ranking
    prevalence: float
    is_restated: bool
    """Whether the prevalence is other than the sample's."""
    figure: Callable[[str], Reading]
    """By the name of the verb that gives it."""
    group: int = 0

    @classmethod
    def of(cls, evaluation: Evaluation, name: object, figure: Callable[[str], Reading]) -> "Source":
        """An evaluation's."""
        is_restated = evaluation._stated_prevalence is not None
        return cls(None if name is None else str(name), evaluation._ranking, evaluation.prevalence, is_restated, figure)

    @property
    def stated(self) -> float | None:
        """The prevalence to restate rates at, if any."""
        return self.prevalence if self.is_restated else None


def figures_of(evaluation: Evaluation, level: float, **known: Estimate) -> Callable[[str], Reading]:
    """An evaluation's figure by its verb, computed on demand unless it is `known`."""
    return lambda verb: reading(known.get(verb) or getattr(evaluation, verb)(confidence_level=level))


def _trace(source: Source, kind: CurveKind, pixels: int, log_fpr: bool) -> Trace:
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
    sources: Sequence[Source],
    level: float,
    note: str | None = None,
    *,
    pixels: int = PRINT_PIXELS,
    log_fpr: bool = False,
) -> Curves:
    """A chart with a curve for each source."""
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


def stops(
    source: Source, most: int = _STOPS_A_CURVE, point: OperatingPoint | None = None, narrow_type: str | None = None
) -> Stops:
    """The stops of a slider, which starts at `point`, or else where `tpr - fpr` is most."""
    ranking = source.ranking
    points = selections.stops(ranking.tally, most, source.group)
    start = int(outlines.rate_along(points, "youden")[1:].argmax()) + 1
    if point is not None:
        key = key_of(ranking.tally.order, point.threshold, narrow_type)
        points, start = selections.with_stop(points, ranking.tally, key)
    thresholds = [None, *map(str, points.scores)]
    if point is not None and start:
        thresholds[start] = str(point.threshold)
    cells = outlines.cells_along(points)
    return Stops(
        source.name,
        ranking.tally.order.direction,
        ranking.is_weighted,
        source.prevalence,
        source.is_restated,
        thresholds,
        start,
        {
            name: list(map(ranking.amount, cells[cell]))
            for name, cell in {"tp": TP, "fp": FP, "fn": FN, "tn": TN}.items()
        },
        {name: outlines.rate_along(points, name, source.stated) for name in _RATES},
        {
            name: np.array([outlines.rate_along(points, name, prevalence) for prevalence in _PREVALENCES])
            for name in ("precision", "npv")
        },
    )


def explorer(noun: str, sources: Sequence[Source], level: float, note: str | None = None) -> Explorer:
    """Both curves of each source, with their stops."""
    roc, pr = (curves(kind, sources, level, note, pixels=PAGE_PIXELS) for kind in ("roc", "pr"))
    most = min(_STOPS_A_CURVE, _STOPS_IN_ALL // len(sources))
    return Explorer(noun, roc, pr, [stops(source, most) for source in sources], _PREVALENCES)
