"""The charts along the axis of scores: how each class scores, and the rates at each threshold."""

from rocsolid.arrays import Floats
from rocsolid.curves import outlines, score_axis
from rocsolid.display.chart_data import Distributions, RatesByThreshold, ScoreAxis
from rocsolid.engines.job import Counted
from rocsolid.thresholds.result import OperatingPoint


def along_scores(counted: Counted, pixels: int, point: OperatingPoint | None) -> tuple[ScoreAxis, RatesByThreshold]:
    """Returns the axis of the scores, and the rates along it."""
    tally = counted.ranking.tally
    shown = score_axis.window(tally)
    points, threshold = score_axis.by_score(tally, shown, pixels), None if point is None else point.threshold
    outside, is_binned = score_axis.share_outside(points, shown), bool(counted.ranking.error_bound)
    axis = ScoreAxis(counted.naming.scores, tally.order.direction, *shown, outside, is_binned, threshold)
    rates: list[Floats] = [
        outlines.rate_along(points, name, counted.ranking.prevalence) for name in ("recall", "fpr", "precision")
    ]
    return axis, RatesByThreshold(axis, *score_axis.steps(points, rates, shown, tally.order.direction))


def distributions(counted: Counted, axis: ScoreAxis) -> Distributions:
    """Returns how each class scores along an axis."""
    classes, shown = counted.naming.classes, score_axis.Window(axis.low, axis.high)
    return Distributions(
        axis, (classes.negative, classes.positive), *score_axis.histogram(counted.ranking.tally, shown)
    )
