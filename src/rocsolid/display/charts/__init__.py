"""Charts, drawn with Matplotlib from the records of `display.chart_data`."""

from typing import Any

from matplotlib.axes import Axes

from rocsolid.display.chart_data import (
    Benefits,
    ByHorizon,
    Chart,
    Curves,
    Distributions,
    Forest,
    RatesByThreshold,
    Reliability,
    TimelineChart,
)
from rocsolid.display.charts import benefits, curves, intervals, scores
from rocsolid.display.charts.figure import ChartFigure
from rocsolid.display.charts.labels import set_title

_DRAWERS: dict[type, Any] = {
    Curves: curves.draw_curves,
    Reliability: curves.draw_reliability,
    Benefits: benefits.draw_benefits,
    Distributions: scores.draw_distributions,
    RatesByThreshold: scores.draw_rates,
    ByHorizon: intervals.draw_by_horizon,
    Forest: intervals.draw_forest,
    TimelineChart: intervals.draw_timeline,
}


def draw(chart: Chart, ax: Axes | None = None, title: str | None = None) -> Axes:
    """Draws a chart on `ax`, or else on a new pyplot figure, which a notebook or `plt.show()` then shows."""
    if ax is None:
        from matplotlib import pyplot

        figure: Any = pyplot.figure(FigureClass=ChartFigure)
        ax = figure.add_chart_axes()
    _DRAWERS[type(chart)](chart, ax)
    if title is not None:
        set_title(ax, title)
    return ax
