"""Charts of one rate against another."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rocsolid.arrays import Floats
from rocsolid.display import numbers
from rocsolid.display.chart_data import Curves, Reliability, Spot, Trace
from rocsolid.display.charts import style
from rocsolid.display.charts.figure import SQUARE, can_resize, resize_figure
from rocsolid.display.charts.labels import characters_across, font_size, set_xlabel
from rocsolid.display.charts.names import shorten_apart
from rocsolid.display.document import cells_wide
from rocsolid.display.palette import COLOURS


class _CurveLabels(NamedTuple):
    xlabel: str
    ylabel: str
    legend_location: str


_LABELS = {
    "roc": _CurveLabels("False positive rate (1 \N{MINUS SIGN} specificity)", "Recall (sensitivity)", "lower right"),
    "pr": _CurveLabels("Recall (sensitivity)", "Precision (positive predictive value)", "best"),
    "det": _CurveLabels("False positive rate", "False negative rate", "best"),
    "gains": _CurveLabels("Share of rows flagged", "Recall (share of positives found)", "lower right"),
}
# Beyond this many, a legend gives each curve's metric without its interval.
_MAX_CURVES_WITH_INTERVALS = 3
# The characters that a label has in a legend inside a square figure, and in one of so many columns below it.
_INSIDE, _BELOW = 42, {1: 48, 2: 22}
_DET_END = 0.8
_LINE_INCHES = 0.17
# The ids of curves start with this, so that a later call on the same axes can tell which styles are taken.
_CURVE_ID = "rocsolid-curve"


def _label(trace: Trace, *, with_interval: bool) -> str:
    value = style.format_estimate(trace.figure if with_interval else trace.figure._replace(low=None))
    return value if trace.name is None else f"{trace.name}: {value}"


def _draw_lines(chart: Curves, labels: list[str], ax: Axes) -> list[Line2D]:
    """Draws the curves, and returns them after those that rocsolid drew on these axes before."""
    lines = [line for line in ax.get_lines() if str(line.get_gid()).startswith(_CURVE_ID)]
    properties: dict[str, Any] = {"drawstyle": "steps-pre" if chart.kind == "pr" else "default", "marker": "none"}
    for trace, label in zip(chart.traces, labels, strict=True):
        properties |= style.line_style(len(lines))
        lines += ax.plot(trace.x, trace.y, label=label, gid=f"{_CURVE_ID}-{len(lines)}", zorder=2.5, **properties)
    return lines


def _entries(lines: list[Line2D], width: int) -> list[style.LegendEntry]:
    """Labels the curves within a width. Their names are shortened together, so that no two read alike."""
    labels = [str(line.get_label()).rpartition(": ") for line in lines]
    room = max(width - max(len(value) for _, _, value in labels), 12)
    names = iter(shorten_apart([name for name, colon, _ in labels if colon], room))
    return [
        (line, f"{next(names)}: {value}" if colon else value)
        for line, (_, colon, value) in zip(lines, labels, strict=True)
    ]


def _draw_reference_lines(chart: Curves, ax: Axes) -> list[style.LegendEntry]:
    if chart.kind == "pr":
        if chart.prevalence is None:
            return []
        return [(ax.axhline(chart.prevalence, **style.GUIDE_LINE), f"Prevalence, {numbers.percent(chart.prevalence)}")]
    rates = np.union1d(np.geomspace(1e-12, 1, 400), np.linspace(0, 1, 101)) if chart.least_rates else np.array([0, 1])
    entries: list[style.LegendEntry] = [
        (ax.plot(rates, 1 - rates if chart.kind == "det" else rates, **style.GUIDE_LINE)[0], "Chance")
    ]
    if chart.kind == "gains" and chart.prevalence is not None:
        (best,) = ax.plot([0, chart.prevalence, 1], [0, 1, 1], **style.GUIDE_LINE)
        best.set_linestyle("solid")
        entries.append((best, "Perfect ranking"))
    return entries


def _mark_point(spot: Spot, ax: Axes) -> style.LegendEntry:
    """Marks an operating point with a dot, or with a ring at the edge if the axes do not reach it."""
    x, y = np.clip(spot.x, *ax.get_xlim()), np.clip(spot.y, *ax.get_ylim())
    is_off, pointer, paper = (x, y) != (spot.x, spot.y), COLOURS["pointer"], ax.get_facecolor()
    face, edge = (paper, pointer) if is_off else (pointer, paper)
    (mark,) = ax.plot(x, y, "o", color=face, markeredgecolor=edge, markersize=8, zorder=3, clip_on=False)
    mark.set_in_layout(False)
    name = "Flagging nothing" if spot.threshold is None else f"Threshold {numbers.threshold(spot.threshold)}"
    return mark, name + ", off the axes" * bool(is_off)


def _powers_of_ten(low: float, last: int, max_count: int) -> list[float]:
    """Lists at most `max_count` powers of ten, from `10 ** last` down to `low`."""
    powers = range(last, round(np.log10(low)) - 1, -1)
    return [10.0**power for power in powers[:: -(-len(powers) // max_count) or 1]]


def _set_log_axis(min_fpr: float, ax: Axes) -> None:
    if ax.get_xscale() == "log":
        min_fpr = min(min_fpr, ax.get_xlim()[0])
    ax.set(xscale="log", ylim=style.RATE_LIMITS)
    ax.set_xlim(min_fpr, min_fpr ** style.RATE_LIMITS[0])
    style.set_percent_ticks(ax.xaxis, _powers_of_ten(min_fpr, 0, 5))


def _det_limits(chart: Curves, min_rate: float) -> tuple[float, float]:
    """Chooses limits from a power of ten below the lowest rate to 80%, or nearly to 1 for a curve below chance."""
    high = _DET_END if all(np.maximum(trace.x, trace.y).min() < 0.6 for trace in chart.traces) else 0.999
    rates = np.concatenate([np.minimum(x, y)[np.maximum(x, y) <= high] for _, x, y, _ in chart.traces])
    return max(10 ** np.floor(np.log10(rates[rates > 0].min(initial=0.02) / 1.5)), min(min_rate, 0.01)), high


def _set_deviate_axes(low: float, high: float, ax: Axes) -> None:
    from scipy.special import ndtr, ndtri

    def deviate(rates: Any) -> Floats:
        deviates: Floats = ndtri(np.clip(np.asarray(rates, np.float64), 1e-15, 1 - 1e-15))
        return deviates

    ax.set_xscale("function", functions=(deviate, ndtr))
    ax.set_yscale("function", functions=(deviate, ndtr))
    ax.set(xlim=(low, high), ylim=(low, high))
    middle = [0.1, 0.5, 0.9, 0.99] if high > _DET_END else [0.05, 0.2, 0.5, 0.8][int(low < 5e-5) :]
    for axis in (ax.xaxis, ax.yaxis):
        style.set_percent_ticks(axis, [*_powers_of_ten(low, -2, 2), *middle])


def _set_square_axes(ax: Axes, extra_height: float = 0) -> None:
    resize_figure(ax, SQUARE[0], SQUARE[1] + extra_height)
    style.style_axes(ax)
    ax.set_box_aspect(1)
    if ax.get_xscale() == "linear":
        ax.set(xlim=style.RATE_LIMITS, ylim=style.RATE_LIMITS)


def _set_scales(chart: Curves, ax: Axes) -> None:
    """Sets a logarithmic or normal-deviate scale, if the chart has one."""
    if chart.least_rates is not None and chart.kind == "roc":
        _set_log_axis(chart.least_rates[0], ax)
    elif chart.least_rates is not None:
        _set_deviate_axes(*_det_limits(chart, min(chart.least_rates)), ax)


def _draw_band_and_point(chart: Curves, ax: Axes, colour: Any) -> list[style.LegendEntry]:
    """Draws the band and the operating point."""
    entries: list[style.LegendEntry] = []
    if chart.band is not None:
        band = ax.fill_between(*chart.band, color=colour, alpha=0.16, linewidth=0)
        entries.append((band, f"{numbers.level(chart.confidence_level)} pointwise band"))
    return entries if chart.spot is None else [*entries, _mark_point(chart.spot, ax)]


def _empty_chart_note(chart: Curves) -> str | None:
    """Explains an empty DET chart: at an equal error rate of 0 or 1, the whole curve is beyond the axes."""
    if chart.kind != "det" or any(0 < round(trace.figure.value or 0, 12) < 1 for trace in chart.traces):
        return None
    return "One rate is always 0% or 100%, off these axes"


def draw_curves(chart: Curves, ax: Axes) -> None:
    """Draws ROC, precision-recall, DET or gains curves."""
    kind, metric, n_curves = _LABELS[chart.kind], chart.traces[0].figure, len(chart.traces)
    is_crowded = n_curves > (1 if chart.kind == "det" else _MAX_CURVES_WITH_INTERVALS)
    labels = [_label(trace, with_interval=not is_crowded) for trace in chart.traces]
    widest, has_note = max(map(cells_wide, labels)), chart.note is not None
    has_legend_below = can_resize(ax) and (is_crowded or (n_curves > 1 and widest > _INSIDE))
    n_columns = 2 if widest <= _BELOW[2] else 1
    n_guides = (chart.kind != "pr") + (chart.kind in ("pr", "gains") and chart.prevalence is not None)
    n_lines = 1.8 + math.ceil((n_curves + n_guides + (chart.band is not None)) / n_columns)
    _set_square_axes(ax, _LINE_INCHES * (has_note + has_legend_below * n_lines))
    _set_scales(chart, ax)
    lines = _draw_lines(chart, labels, ax)
    width = _BELOW[n_columns] if has_legend_below else characters_across(ax, font_size(ax, 0.85)) - 4
    entries = _entries(lines, width)
    entries += [*_draw_band_and_point(chart, ax, lines[-n_curves].get_color()), *_draw_reference_lines(chart, ax)]
    heading = metric.name
    if not is_crowded and metric.low is not None:
        heading += f" ({numbers.interval(chart.confidence_level)})"
    if has_legend_below:
        style.legend_below(ax, entries, heading, 1 + has_note, n_columns)
    else:
        is_corner_free = chart.least_rates is None and all((trace.figure.value or 0) > 0.45 for trace in chart.traces)
        style.legend_inside(ax, entries, kind.legend_location if is_corner_free else "best", heading)
    set_xlabel(ax, kind.xlabel, chart.note or _empty_chart_note(chart))
    ax.set_ylabel(kind.ylabel)


def draw_reliability(chart: Reliability, ax: Axes) -> None:
    """Draws the isotonic fit of the outcomes to the probabilities, with dots as large as their share of the rows."""
    _set_square_axes(ax)
    properties = style.line_style(0)
    (steps,) = ax.plot(chart.fit.x, chart.fit.y, **properties)
    dots = {"color": properties["color"], "alpha": 0.3}
    ax.scatter(chart.predicted, chart.observed, 700 * chart.share, linewidths=0, clip_on=False, in_layout=False, **dots)
    band = ax.fill_between(*chart.band, color=properties["color"], alpha=0.16, linewidth=0)
    entries: list[style.LegendEntry] = [
        (steps, "Isotonic fit"),
        (band, f"{numbers.interval(chart.confidence_level)} of each step"),
        (Line2D([], [], linestyle="", marker="o", markersize=8, markeredgewidth=0, **dots), "Share of rows"),
        (ax.plot([0, 1], [0, 1], **style.GUIDE_LINE)[0], "Calibrated"),
    ]
    brier = style.format_estimate(chart.fit.figure._replace(low=None))
    style.legend_inside(ax, entries, "best", f"Brier score {brier}")
    ax.set(xlabel="Predicted probability of a positive", ylabel="Observed share of positives")
