"""The line styles, grid, ticks and legends that all charts share."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from matplotlib.transforms import offset_copy

from rocsolid.display import numbers
from rocsolid.display.chart_data import LegendFigure
from rocsolid.display.charts.labels import font_size, literal_text, text_colour
from rocsolid.display.palette import COLOURS, SERIES

LegendEntry: TypeAlias = tuple[Artist | tuple[Artist, ...], str]

GUIDE_LINE: dict[str, Any] = {"color": COLOURS["guide"], "linewidth": 0.9, "linestyle": (0, (1.5, 2)), "zorder": 1.8}
"""The style of a reference line, such as that of chance."""

_DASHES = ["solid", (0, (4, 1.4)), (0, (1.2, 1.2)), (0, (6, 1.4, 1.2, 1.4)), (0, (9, 2))]
_MARGIN = 0.02
RATE_LIMITS = (-_MARGIN, 1 + _MARGIN)
"""The limits of an axis of rates, which leave room for a line that runs along an edge."""


def line_style(index: int) -> dict[str, Any]:
    """Returns the style of one line among several, which differ in dashes as well as in colour."""
    return {"color": SERIES[index % len(SERIES)], "linestyle": _DASHES[index % len(_DASHES)], "linewidth": 1.7}


def style_axes(ax: Axes, grid: Literal["both", "x", "y"] = "both") -> None:
    """Hides the top and right spines, and draws a faint grid."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(False)
    ax.grid(True, axis=grid, color=COLOURS["guide"], alpha=0.22, linewidth=0.6, linestyle="solid")
    ax.set_axisbelow(True)


def _percent(share: float, _: object) -> str:
    return (f"{100 * share:.0e}" if 0 < share < 5e-8 else f"{100 * share:.6f}".rstrip("0").rstrip(".")) + "%"


def set_percent_ticks(axis: Axis, shares: list[float]) -> None:
    """Puts ticks at these shares only, and labels them as percentages."""
    axis.set(major_locator=FixedLocator(shares), minor_locator=NullLocator(), major_formatter=FuncFormatter(_percent))


def format_estimate(estimate: LegendFigure, *, signed: bool = False) -> str:
    """Writes a value and its interval, as in `0.912 (0.880 to 0.940)`."""
    format_number = numbers.signed if signed else numbers.figure
    value, low, high = (format_number(number, 3).replace("-", "\N{MINUS SIGN}") for number in estimate[1:])
    return value if estimate.low is None else f"{value} ({low} to {high})"


def _legend(ax: Axes, entries: Sequence[LegendEntry], **options: Any) -> None:
    handles, labels = zip(*entries, strict=True)
    size = font_size(ax, 0.85)
    legend = ax.legend(handles, labels, fontsize=size, title_fontsize=size, alignment="left", **options)
    for text in legend.get_texts():
        text.set(color=text_colour(ax), **literal_text(text.get_text()))
    legend.get_title().set(color=text_colour(ax), alpha=0.75, parse_math=False)


def legend_inside(ax: Axes, entries: Sequence[LegendEntry], location: str, title: str | None = None) -> None:
    """Adds a legend in a corner of the axes."""
    box = {"frameon": True, "facecolor": ax.get_facecolor(), "edgecolor": "none", "framealpha": 0.85}
    _legend(ax, entries, loc=location, title=title, labelspacing=0.35, handlelength=2.2, borderaxespad=0.4, **box)
    ax.get_legend().set_in_layout(False)  # type: ignore[union-attr]


def legend_below(ax: Axes, entries: Sequence[LegendEntry], title: str, label_lines: int, n_columns: int) -> None:
    """Adds a legend below the label of the horizontal axis. The figure must have room for it."""
    offset = font_size(ax, 2.5 + 1.5 * label_lines)
    anchor = {
        "bbox_to_anchor": (0.5, 0),
        "bbox_transform": offset_copy(ax.transAxes, ax.get_figure(root=True), 0, -offset, "points"),
    }
    spacing = {"borderpad": 0, "borderaxespad": 0, "columnspacing": 1.2, "labelspacing": 0.35, "handlelength": 2.2}
    _legend(ax, entries, loc="upper center", title=title, ncols=n_columns, frameon=False, **anchor, **spacing)


def legend_above(ax: Axes, entries: Sequence[LegendEntry]) -> None:
    """Adds a legend in one row above the axes, for a chart that has no corner to spare."""
    spacing = {"borderpad": 0, "borderaxespad": 0, "columnspacing": 1.2, "handlelength": 1.6, "handletextpad": 0.5}
    _legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1.03), ncols=len(entries), frameon=False, **spacing)
