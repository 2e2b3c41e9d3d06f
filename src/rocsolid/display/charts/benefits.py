"""The chart of net benefit against the threshold."""

import numpy as np
from matplotlib.axes import Axes

from rocsolid.display import numbers
from rocsolid.display.chart_data import Benefits
from rocsolid.display.charts import style
from rocsolid.display.charts.figure import SQUARE, resize_figure
from rocsolid.display.charts.labels import characters_across, font_size, set_xlabel
from rocsolid.display.charts.names import shorten_apart

# More bands than these would hide one another.
_MOST_BANDS = 3


def _last_threshold(chart: Benefits) -> float:
    """Returns where the axis ends: a little past the last threshold at which any model gains or loses."""
    in_use = np.flatnonzero(chart.values.any(axis=0))
    return float(chart.thresholds[min(int(1.2 * in_use[-1]) + 2, len(chart.thresholds) - 1) if len(in_use) else -1])


def draw_benefits(chart: Benefits, ax: Axes) -> None:
    """Draws each model's net benefit with its band, beside those of acting on all rows and on none."""
    resize_figure(ax, *SQUARE)
    style.style_axes(ax)
    entries: list[style.LegendEntry] = []
    width, marker = characters_across(ax, font_size(ax, 0.85)) * 2 // 3, "o" if len(chart.thresholds) < 10 else "none"
    for index, name in enumerate(shorten_apart(["Model" if own is None else own for own in chart.names], width)):
        properties = style.line_style(index)
        (line,) = ax.plot(chart.thresholds, chart.values[index], marker=marker, markersize=4, zorder=2.5, **properties)
        entries.append((line, name))
        if len(chart.names) <= _MOST_BANDS:
            ends = chart.low[index], chart.high[index]
            band = ax.fill_between(chart.thresholds, *ends, color=properties["color"], alpha=0.16, linewidth=0)
            entries[-1] = ((band, line), entries[-1][1])
    (treat_all,) = ax.plot(chart.thresholds, chart.treat_all, **style.GUIDE_LINE)
    treat_all.set_linestyle("solid")
    entries += [(treat_all, "Treat all"), (ax.axhline(0, **style.GUIDE_LINE), "Treat none")]
    title = f"{numbers.level(chart.confidence_level)} pointwise band" if len(chart.names) <= _MOST_BANDS else None
    top = np.nanmax([chart.values.max(), chart.treat_all.max(), *chart.high.ravel(), 1e-9])
    ax.set(ylabel="Net benefit", ylim=(-0.15 * top, 1.1 * top), xlim=(0, min(1.02 * _last_threshold(chart), 1)))
    style.set_percent_ticks(ax.xaxis, [tick for tick in ax.get_xticks() if tick <= ax.get_xlim()[1]])
    style.legend_inside(ax, entries, "best", title)
    set_xlabel(ax, "Threshold probability", chart.note)
