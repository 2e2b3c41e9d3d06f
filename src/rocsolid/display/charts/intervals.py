"""Charts of estimates with their intervals: the forest plot, the timeline and a figure by horizon."""

from datetime import UTC
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rocsolid.arrays import Floats
from rocsolid.display import numbers
from rocsolid.display.chart_data import ByHorizon, Forest, LegendFigure, TimelineChart
from rocsolid.display.charts import style
from rocsolid.display.charts.figure import WIDE, can_resize, resize_figure
from rocsolid.display.charts.labels import characters_across, font_size, literal_text, set_xlabel, text_colour
from rocsolid.display.charts.names import shorten, shorten_apart
from rocsolid.display.document import cells_wide
from rocsolid.display.palette import COLOURS, SERIES

_ROW_INCHES = 0.27
# Axes narrower than this many characters leave no room for a column of values beside them.
_MIN_WIDTH_FOR_VALUES = 60
# The characters that this column takes from the axes, less what the axes gain from having no names beside them.
_VALUES_WIDTH = 14
# A metric and a baseline with longer names than this get a line of the label each.
_SHORT_NAME = 20
_MAX_DOTS = 80
_dates: Any = dates  # It has no type annotations.


def _label_rows(names: list[str], ax: Axes, *, above: bool) -> None:
    placing: dict[str, Any] = {"horizontalalignment": "left", "verticalalignment": "bottom"} if above else {}
    ax.set_yticks(np.arange(len(names)) - 0.14 * above, names, **placing, **literal_text(*names))
    ax.tick_params(axis="y", length=0, labelcolor=text_colour(ax), labelsize=font_size(ax, 0.9))
    ax.set_ylim(len(names) - 0.4, -0.6 - 0.2 * above)
    ax.spines["left"].set_visible(False)


def _write_values(rows: list[LegendFigure], ax: Axes, *, signed: bool) -> None:
    properties = {
        "va": "center",
        "color": text_colour(ax),
        "fontsize": font_size(ax, 0.85),
        "textcoords": "offset points",
    }
    for position, row in enumerate(rows):
        text = "not defined" if row.value is None else style.format_estimate(row, signed=signed)
        ax.annotate(text, (1, position), (10, 0), xycoords=("axes fraction", "data"), **properties)


def draw_forest(chart: Forest, ax: Axes) -> None:
    """Draws a dot and a bar for each row, with a reference line at the overall value or at no difference."""
    rows, n_rows = [*chart.rows, *([] if chart.overall is None else [chart.overall])], len(chart.rows)
    # The width is set first, since the height depends on whether the label fits on one line.
    resize_figure(ax, *WIDE)
    width = characters_across(ax, font_size(ax, 0.9))
    is_wide = width >= _MIN_WIDTH_FOR_VALUES
    baseline, room = (
        [] if chart.baseline is None else [chart.baseline],
        min(width // 2, 34) if is_wide else width // 3 + 2,
    )
    # Names that have no room beside their bars go above them, if the figure can grow for that.
    are_above = can_resize(ax) and any(cells_wide(row.name) > room for row in rows)
    room = width - _VALUES_WIDTH * is_wide if are_above else room
    names = [*(row.name for row in rows), *baseline]
    is_long = any(len(chart.name + name) > _SHORT_NAME or not is_wide for name in baseline)
    lines = len(rows) * (1.4 if are_above else 1) + is_long + (chart.note is not None)
    resize_figure(ax, WIDE[0], 0.85 + _ROW_INCHES * lines)
    style.style_axes(ax, "x")
    positions, (value, low, high) = np.arange(len(rows)), np.array([row[1:] for row in rows], np.float64).T
    for part, colour, marker in ((slice(n_rows), SERIES[0], "o"), (slice(n_rows, None), text_colour(ax), "D")):
        ax.hlines(positions[part], low[part], high[part], colors=colour, linewidths=1.6)
        ax.plot(value[part], positions[part], marker, color=colour, markersize=5.5)
    reference = 0.0 if chart.baseline is not None else chart.overall and chart.overall.value
    if reference is not None:
        ax.axvline(reference, **style.GUIDE_LINE)
    if chart.margin:
        loss = -chart.margin if chart.better == "higher" else chart.margin
        ax.axvline(loss, color=COLOURS["positive"], linewidth=0.9, linestyle=(0, (4, 2)))
    _label_rows(shorten_apart(names, room)[: len(rows)], ax, above=are_above)
    if is_wide:
        _write_values(rows, ax, signed=chart.baseline is not None)
    ax.xaxis.set_major_locator(MaxNLocator(6 if is_wide else 4, steps=[1, 2, 5, 10], min_n_ticks=3))
    gap = "\n" if is_long else " "
    name = chart.name + ("" if chart.baseline is None else f"{gap}less that of {shorten_apart(names, width // 2)[-1]}")
    intervals = f", with {numbers.level(chart.confidence_level)} intervals"
    set_xlabel(ax, name + intervals * (is_wide and bool(np.isfinite(low).any())), chart.note)


def draw_by_horizon(chart: ByHorizon, ax: Axes) -> None:
    """Draws the value at each horizon, within its pointwise band."""
    resize_figure(ax, *WIDE)
    style.style_axes(ax, "y")
    ax.fill_between(chart.horizons, chart.low, chart.high, color=SERIES[0], alpha=0.16, linewidth=0)
    ax.plot(chart.horizons, chart.value, color=SERIES[0], linewidth=1.2, marker="o", markersize=3.5)
    set_xlabel(ax, "Horizon" + ("" if chart.time is None else f" ({shorten(chart.time, _SHORT_NAME)})"), None)
    ax.set_ylabel(f"{chart.name}, {numbers.interval(chart.confidence_level)}")


def _set_period_axis(chart: TimelineChart, ax: Axes) -> Floats:
    """Sets up an axis of dates or of numbers, and returns each period's position on it."""
    set_xlabel(ax, "Start of the period" + f" ({chart.clock})" * (chart.clock is not None), chart.note)
    max_ticks = max(characters_across(ax, font_size(ax)) // 8, 6)
    if chart.periods.dtype.kind != "M":
        ax.xaxis.set_major_locator(MaxNLocator(max_ticks, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        ax.xaxis.set_major_formatter("{x:.0f}")
        return np.asarray(chart.periods, np.float64)
    # The periods are on their own wall clock already, which UTC leaves as it is.
    locator = _dates.AutoDateLocator(UTC, minticks=3, maxticks=max_ticks)
    ax.xaxis_date(UTC)
    ax.xaxis.set(major_locator=locator, major_formatter=_dates.ConciseDateFormatter(locator, UTC, usetex=False))
    return np.asarray(_dates.date2num(chart.periods))


def _draw_reference(chart: TimelineChart, starts: Floats, ax: Axes) -> list[style.LegendEntry]:
    """Draws the reference value, and shades the periods that it comes from."""
    drawn: list[Artist] = []
    if 0 < chart.n_reference < len(starts):
        first, last, after = starts[0], starts[chart.n_reference - 1], starts[chart.n_reference]
        ends = first - (after - last) / 2, (last + after) / 2
        drawn.append(ax.axvspan(*ends, color=COLOURS["guide"], alpha=0.14, linewidth=0))
    if chart.reference is not None:
        drawn.append(ax.axhline(chart.reference, **style.GUIDE_LINE | {"color": text_colour(ax)}))
    return [(tuple(drawn), "Reference")] if drawn else []


def draw_timeline(chart: TimelineChart, ax: Axes) -> None:
    """Draws each period's value and interval, the reference, and the alerts."""
    resize_figure(ax, *WIDE)
    style.style_axes(ax, "y")
    # The axis is set up first, since a change of units makes the axes forget the extent of the intervals.
    starts, has_dots = _set_period_axis(chart, ax), len(chart.periods) <= _MAX_DOTS
    # Periods without a value belong on the axis too.
    ax.update_datalim([(starts[0], 0), (starts[-1], 0)], updatey=False)
    if has_dots:
        ax.vlines(starts, chart.low, chart.high, colors=SERIES[0], alpha=0.35, linewidths=2)
    else:
        ax.fill_between(starts, chart.low, chart.high, color=SERIES[0], alpha=0.16, linewidth=0)
    # A period between two empty ones is joined to nothing, and would not show without its dot.
    is_unknown = np.pad(np.isnan(chart.value), 1, constant_values=True)
    dots = {"marker": "o", "markersize": 2 + 1.5 * has_dots, "markevery": has_dots | (is_unknown[:-2] & is_unknown[2:])}
    (line,) = ax.plot(starts, chart.value, color=SERIES[0], linewidth=1.2, **dots)
    entries: list[style.LegendEntry] = [(line, "Period"), *_draw_reference(chart, starts, ax)]
    if chart.is_alert.any():
        alerts = starts[chart.is_alert], chart.value[chart.is_alert]
        shape = "v" if chart.mark == "Alert" else "X"
        entries.append((ax.plot(*alerts, shape, color=COLOURS["positive"], markersize=4 + 3 * has_dots)[0], chart.mark))
    style.legend_above(ax, entries)
    has_intervals = bool(np.isfinite(chart.low).any())
    ax.set_ylabel(chart.name + f", {numbers.interval(chart.confidence_level)}" * has_intervals)
