"""Charts along an axis of scores."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from rocsolid.arrays import NEGATIVE, POSITIVE
from rocsolid.display import numbers
from rocsolid.display.chart_data import Distributions, RatesByThreshold, ScoreAxis
from rocsolid.display.charts import style
from rocsolid.display.charts.lettering import cells_across, label_x, shortened, type_size
from rocsolid.display.charts.sheet import SQUARE, fit_sheet
from rocsolid.display.palette import COLOURS

_SIZE = (SQUARE[0], 3.2)


def _frame(ax: Axes) -> None:
    fit_sheet(ax, _SIZE)
    style.frame(ax, "y")


def _locator() -> MaxNLocator:
    return MaxNLocator(6, steps=[1, 2, 5, 10])


def _score_axis(axis: ScoreAxis, ax: Axes, label: str, low: float, high: float) -> None:
    room = (high - low) * style.UNIT[0]
    ax.set_xlim(low + room, high - room)
    ax.xaxis.set_major_locator(_locator())
    outside = f"{numbers.percent(axis.share_outside)} of rows lie beyond this axis" if axis.share_outside else None
    label_x(ax, label, outside or ("Binned: rows stand at the edge of their bin" if axis.is_binned else None))


def _threshold(axis: ScoreAxis, ax: Axes) -> list[style.Entry]:
    if axis.threshold is None or not axis.low <= axis.threshold <= axis.high:
        return []
    line = ax.axvline(axis.threshold, color=COLOURS["pointer"], linewidth=1.1)
    return [(line, f"Threshold {numbers.threshold(axis.threshold)}")]


def _name(axis: ScoreAxis, ax: Axes) -> str:
    return "score" if axis.name is None else shortened(axis.name, max(cells_across(ax, type_size(ax)) - 18, 12))


def draw_distributions(chart: Distributions, ax: Axes) -> None:
    """A histogram of each class, as shares of that class so that a rare one shows."""
    _frame(ax)
    entries: list[style.Entry] = []
    cells = max(cells_across(ax, type_size(ax, 0.85)) - 18, 12)
    for side, role, dashes in ((NEGATIVE, "negative", (0, (3, 1))), (POSITIVE, "positive", "solid")):
        look: dict[str, Any] = {
            "facecolor": to_rgba(COLOURS[role], 0.2),
            "edgecolor": COLOURS[role],
            "linestyle": dashes,
        }
        bars = ax.stairs(chart.shares[:, side], chart.edges, fill=True, linewidth=1.2, **look)
        entries.append((bars, f"{role.title()}: {shortened(chart.classes[side], cells)}"))
    style.legend_inside(ax, [*entries, *_threshold(chart.axis, ax)], "best")
    _score_axis(
        chart.axis, ax, "Score" if chart.axis.name is None else f"Score: {_name(chart.axis, ax)}", *chart.edges[[0, -1]]
    )
    top = 1.2 * chart.shares.max() or 1
    ax.set(ylabel="Share of the class", ylim=(0, top))
    # The room for the legend may reach past 100%, which is no share.
    style.percent_ticks(ax.yaxis, [tick for tick in _locator().tick_values(0, top) if tick <= min(top, 1.001)])


def draw_rates(chart: RatesByThreshold, ax: Axes) -> None:
    """Recall, precision and the false positive rate, as the steps that they are."""
    _frame(ax)
    rates = [("Recall", chart.recall, "positive"), ("Precision", chart.precision, "area")]
    entries: list[style.Entry] = []
    for index, (name, values, role) in enumerate([*rates, ("False positive rate", chart.fpr, "negative")]):
        look: dict[str, Any] = style.series(index) | {"color": COLOURS[role], "drawstyle": "steps-post", "label": name}
        entries.append((ax.plot(chart.thresholds, values, **look)[0], name))
    style.legend_over(ax, entries)
    _threshold(chart.axis, ax)
    sign = "≥" if chart.axis.direction == "higher" else "≤"
    _score_axis(
        chart.axis, ax, f"Threshold t, flagging {_name(chart.axis, ax)} {sign} t", chart.axis.low, chart.axis.high
    )
    ax.set(ylabel="Rate", ylim=style.UNIT)
