"""Charts along an axis of scores."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from rocsolid.arrays import NEGATIVE, POSITIVE
from rocsolid.display import numbers
from rocsolid.display.chart_data import Distributions, RatesByThreshold, ScoreAxis
from rocsolid.display.charts import style
from rocsolid.display.charts.figure import SQUARE, resize_figure
from rocsolid.display.charts.labels import characters_across, font_size, set_xlabel
from rocsolid.display.charts.names import shorten, shorten_apart
from rocsolid.display.palette import COLOURS

_SIZE = (SQUARE[0], 3.2)


def _set_up_axes(ax: Axes) -> None:
    resize_figure(ax, *_SIZE)
    style.style_axes(ax, "y")


def _locator() -> MaxNLocator:
    return MaxNLocator(6, steps=[1, 2, 5, 10])


def _set_score_axis(axis: ScoreAxis, ax: Axes, label: str, low: float, high: float) -> None:
    room = (high - low) * style.RATE_LIMITS[0]
    ax.set_xlim(low + room, high - room)
    ax.xaxis.set_major_locator(_locator())
    outside = f"{numbers.percent(axis.share_outside)} of rows lie beyond this axis" if axis.share_outside else None
    set_xlabel(ax, label, outside or ("Binned: rows stand at the edge of their bin" if axis.is_binned else None))


def _mark_threshold(axis: ScoreAxis, ax: Axes) -> list[style.LegendEntry]:
    if axis.threshold is None or not axis.low <= axis.threshold <= axis.high:
        return []
    line = ax.axvline(axis.threshold, color=COLOURS["pointer"], linewidth=1.1)
    return [(line, f"Threshold {numbers.threshold(axis.threshold)}")]


def _score_name(axis: ScoreAxis, ax: Axes) -> str:
    return "score" if axis.name is None else shorten(axis.name, max(characters_across(ax, font_size(ax)) - 18, 12))


def draw_distributions(chart: Distributions, ax: Axes) -> None:
    """Draws a histogram of each class, in shares of that class so that a rare one shows."""
    _set_up_axes(ax)
    entries: list[style.LegendEntry] = []
    names = shorten_apart(chart.classes, max(characters_across(ax, font_size(ax, 0.85)) - 18, 12))
    for side, role, dashes in ((NEGATIVE, "negative", (0, (3, 1))), (POSITIVE, "positive", "solid")):
        properties: dict[str, Any] = {
            "facecolor": to_rgba(COLOURS[role], 0.2),
            "edgecolor": COLOURS[role],
            "linestyle": dashes,
        }
        bars = ax.stairs(chart.shares[:, side], chart.edges, fill=True, linewidth=1.2, **properties)
        entries.append((bars, f"{role.title()}: {names[side]}"))
    style.legend_inside(ax, [*entries, *_mark_threshold(chart.axis, ax)], "best")
    label = "Score" if chart.axis.name is None else f"Score: {_score_name(chart.axis, ax)}"
    _set_score_axis(chart.axis, ax, label, *chart.edges[[0, -1]])
    top = 1.2 * chart.shares.max() or 1
    ax.set(ylabel="Share of the class", ylim=(0, top))
    # The room for the legend may reach past 100%, where a tick would make no sense.
    style.set_percent_ticks(ax.yaxis, [tick for tick in _locator().tick_values(0, top) if tick <= min(top, 1.001)])


def draw_rates(chart: RatesByThreshold, ax: Axes) -> None:
    """Draws recall, precision and the false positive rate as step functions of the threshold."""
    _set_up_axes(ax)
    rates = [("Recall", chart.recall, "positive"), ("Precision", chart.precision, "area")]
    entries: list[style.LegendEntry] = []
    for index, (name, values, role) in enumerate([*rates, ("False positive rate", chart.fpr, "negative")]):
        properties: dict[str, Any] = style.line_style(index) | {
            "color": COLOURS[role],
            "drawstyle": "steps-post",
            "label": name,
        }
        entries.append((ax.plot(chart.thresholds, values, **properties)[0], name))
    style.legend_above(ax, entries)
    _mark_threshold(chart.axis, ax)
    sign = "≥" if chart.axis.direction == "higher" else "≤"
    label = f"Threshold t, flagging {_score_name(chart.axis, ax)} {sign} t"
    _set_score_axis(chart.axis, ax, label, chart.axis.low, chart.axis.high)
    ax.set(ylabel="Rate", ylim=style.RATE_LIMITS)
