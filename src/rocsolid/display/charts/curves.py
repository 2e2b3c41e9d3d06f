"""Charts of one rate against another."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rocsolid.arrays import Floats
from rocsolid.display import numbers
from rocsolid.display.chart_data import Curves, Reliability, Spot, Trace
from rocsolid.display.charts import style
from rocsolid.display.charts.lettering import cells_across, label_x, shortened, type_size
from rocsolid.display.charts.sheet import SQUARE, fit_sheet, is_free
from rocsolid.display.palette import COLOURS


class _Kind(NamedTuple):
    x: str
    y: str
    legend: str


_KINDS = {
    "roc": _Kind("False positive rate (1 \N{MINUS SIGN} specificity)", "Recall (sensitivity)", "lower right"),
    "pr": _Kind("Recall (sensitivity)", "Precision", "best"),
    "det": _Kind("False positive rate", "False negative rate", "best"),
    "gains": _Kind("Share of rows flagged", "Recall (share of positives found)", "lower right"),
}
# Beyond this many, a legend gives each curve's figure without its interval.
_FEW_CURVES = 3
_DET_END = 0.8
_LINE_INCHES = 0.18


class _Traced(Line2D):
    """A curve of ours, by which a later call on the same axes knows which looks are taken."""


def _label(trace: Trace, cells: int, *, in_full: bool) -> str:
    figure = style.reading(trace.figure if in_full else trace.figure._replace(low=None))
    return figure if trace.name is None else f"{shortened(trace.name, max(cells - len(figure), 12))}: {figure}"


def _trace(chart: Curves, ax: Axes, cells: int, *, in_full: bool) -> list[Line2D]:
    """Draws the curves, and gives all that the axes now have."""
    lines: list[Line2D] = [line for line in ax.get_lines() if isinstance(line, _Traced)]
    look: dict[str, Any] = {
        "drawstyle": "steps-pre" if chart.kind == "pr" else "default",
        "marker": "none",
        "zorder": 2.5,
    }
    for trace in chart.traces:
        label = _label(trace, cells, in_full=in_full)
        lines.append(ax.add_line(_Traced(trace.x, trace.y, label=label, **look, **style.series(len(lines)))))
    return lines


def _chance(chart: Curves, ax: Axes) -> list[style.Entry]:
    if chart.kind == "pr":
        if chart.prevalence is None:
            return []
        return [(ax.axhline(chart.prevalence, **style.GUIDE), f"Prevalence, {numbers.percent(chart.prevalence)}")]
    rates = np.union1d(np.geomspace(1e-12, 1, 400), np.linspace(0, 1, 101)) if chart.least_rates else np.array([0, 1])
    entries: list[style.Entry] = [
        (ax.plot(rates, 1 - rates if chart.kind == "det" else rates, **style.GUIDE)[0], "Chance")
    ]
    if chart.kind == "gains" and chart.prevalence is not None:
        (best,) = ax.plot([0, chart.prevalence, 1], [0, 1, 1], **style.GUIDE)
        best.set_linestyle("solid")
        entries.append((best, "Perfect ranking"))
    return entries


def _mark(spot: Spot, ax: Axes) -> style.Entry:
    """A dot or, for a rate that stretched axes do not reach, a ring at their edge."""
    x, y = np.clip(spot.x, *ax.get_xlim()), np.clip(spot.y, *ax.get_ylim())
    is_off, pointer, paper = (x, y) != (spot.x, spot.y), COLOURS["pointer"], ax.get_facecolor()
    face, edge = (paper, pointer) if is_off else (pointer, paper)
    (mark,) = ax.plot(x, y, "o", color=face, markeredgecolor=edge, markersize=8, zorder=3, clip_on=False)
    mark.set_in_layout(False)
    name = "Flagging nothing" if spot.threshold is None else f"Threshold {numbers.threshold(spot.threshold)}"
    return mark, name + ", off the axes" * bool(is_off)


def _decades(least: float, last: int, most: int) -> list[float]:
    """At most `most` powers of ten, from `10 ** last` down to `least`."""
    powers = range(last, round(np.log10(least)) - 1, -1)
    return [10.0**power for power in powers[:: -(-len(powers) // most) or 1]]


def _log_axis(least_fpr: float, ax: Axes) -> None:
    if ax.get_xscale() == "log":
        least_fpr = min(least_fpr, ax.get_xlim()[0])
    ax.set(xscale="log", ylim=style.UNIT)
    ax.set_xlim(least_fpr, least_fpr ** style.UNIT[0])
    style.percent_ticks(ax.xaxis, _decades(least_fpr, 0, 5))


def _det_limits(chart: Curves, least_rate: float) -> tuple[float, float]:
    """From the power of ten under the least rate in view, to past chance or, for a curve beyond that, nearly to 1."""
    most = _DET_END if all(np.maximum(trace.x, trace.y).min() < 0.6 for trace in chart.traces) else 0.999
    rates = np.concatenate([np.minimum(x, y)[np.maximum(x, y) <= most] for _, x, y, _ in chart.traces])
    return max(10 ** np.floor(np.log10(rates[rates > 0].min(initial=0.02) / 1.5)), min(least_rate, 0.01)), most


def _deviate_axes(least: float, most: float, ax: Axes) -> None:
    from scipy.special import ndtr, ndtri

    def deviate(rates: Any) -> Floats:
        deviates: Floats = ndtri(np.clip(np.asarray(rates, np.float64), 1e-15, 1 - 1e-15))
        return deviates

    ax.set_xscale("function", functions=(deviate, ndtr))
    ax.set_yscale("function", functions=(deviate, ndtr))
    ax.set(xlim=(least, most), ylim=(least, most))
    middle = [0.1, 0.5, 0.9, 0.99] if most > _DET_END else [0.05, 0.2, 0.5, 0.8][int(least < 5e-5) :]
    for axis in (ax.xaxis, ax.yaxis):
        style.percent_ticks(axis, [*_decades(least, -2, 2), *middle])


def _square(ax: Axes, more_inches: float = 0) -> None:
    fit_sheet(ax, (SQUARE[0], SQUARE[1] + more_inches))
    style.frame(ax)
    ax.set_box_aspect(1)
    if ax.get_xscale() == "linear":
        ax.set(xlim=style.UNIT, ylim=style.UNIT)


def _scale(chart: Curves, ax: Axes) -> None:
    """Gives the rates near 0 room, where the chart calls for that."""
    if chart.least_rates is not None and chart.kind == "roc":
        _log_axis(chart.least_rates[0], ax)
    elif chart.least_rates is not None:
        _deviate_axes(*_det_limits(chart, min(chart.least_rates)), ax)


def _others(chart: Curves, ax: Axes, colour: Any) -> list[style.Entry]:
    """Draws the band and the operating point."""
    entries: list[style.Entry] = []
    if chart.band is not None:
        band = ax.fill_between(*chart.band, color=colour, alpha=0.16, linewidth=0)
        entries.append((band, f"{numbers.level(chart.confidence_level)} pointwise band"))
    return entries if chart.spot is None else [*entries, _mark(chart.spot, ax)]


def _out_of_view(chart: Curves) -> str | None:
    """Why a DET chart is empty: at an equal error rate of 0 or 1, the curve runs along edges that it does not reach."""
    if chart.kind != "det" or any(0 < round(trace.figure.value or 0, 12) < 1 for trace in chart.traces):
        return None
    return "One rate is always 0% or 100%, off these axes"


def draw_curves(chart: Curves, ax: Axes) -> None:
    """ROC, precision-recall, DET or gains curves."""
    kind, figure, n_curves = _KINDS[chart.kind], chart.traces[0].figure, len(chart.traces)
    is_crowded = n_curves > (1 if chart.kind == "det" else _FEW_CURVES)
    has_legend_under, has_note = is_crowded and is_free(ax), chart.note is not None
    _square(ax, _LINE_INCHES * (has_note + has_legend_under * (2.8 + n_curves // 2)))
    _scale(chart, ax)
    cells = cells_across(ax, type_size(ax, 0.85))
    lines = _trace(chart, ax, cells // 2 - 1 if has_legend_under else cells - 4, in_full=not is_crowded)
    entries: list[style.Entry] = [(line, str(line.get_label())) for line in lines]
    entries += [*_others(chart, ax, lines[-1].get_color()), *_chance(chart, ax)]
    heading = figure.name + f" ({numbers.interval(chart.confidence_level)})" * (
        not is_crowded and figure.low is not None
    )
    if has_legend_under:
        style.legend_under(ax, entries, heading, 1 + has_note)
    else:
        is_corner_free = chart.least_rates is None and all((trace.figure.value or 0) > 0.45 for trace in chart.traces)
        style.legend_inside(ax, entries, kind.legend if is_corner_free else "best", heading)
    label_x(ax, kind.x, chart.note or _out_of_view(chart))
    ax.set_ylabel(kind.y)


def draw_reliability(chart: Reliability, ax: Axes) -> None:
    """The isotonic fit of the outcomes to the probabilities, with dots as large as their share of the rows."""
    _square(ax)
    look = style.series(0)
    (steps,) = ax.plot(chart.fit.x, chart.fit.y, **look)
    dots = {"color": look["color"], "alpha": 0.3}
    ax.scatter(chart.predicted, chart.observed, 700 * chart.share, linewidths=0, clip_on=False, **dots).set_in_layout(
        False
    )
    entries: list[style.Entry] = [
        (steps, "Isotonic fit"),
        (Line2D([], [], linestyle="", marker="o", markersize=8, markeredgewidth=0, **dots), "Share of rows"),
        (ax.plot([0, 1], [0, 1], **style.GUIDE)[0], "Calibrated"),
    ]
    style.legend_inside(ax, entries, "best", f"Brier score {style.reading(chart.fit.figure._replace(low=None))}")
    ax.set(xlabel="Predicted probability of a positive", ylabel="Observed share of positives")
