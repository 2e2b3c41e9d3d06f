"""What all charts share. On the caller's axes, text keeps the caller's colours and sizes."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from matplotlib.transforms import offset_copy

from rocsolid.display import numbers
from rocsolid.display.chart_data import Reading
from rocsolid.display.charts.lettering import ink, literally, type_size
from rocsolid.display.palette import COLOURS, SERIES

Entry: TypeAlias = tuple[Artist | tuple[Artist, ...], str]

GUIDE: dict[str, Any] = {"color": COLOURS["guide"], "linewidth": 0.9, "linestyle": (0, (1.5, 2)), "zorder": 1.8}
"""A line to read the data against."""

_DASHES = ["solid", (0, (4, 1.4)), (0, (1.2, 1.2)), (0, (6, 1.4, 1.2, 1.4)), (0, (9, 2))]
_MARGIN = 0.02
UNIT = (-_MARGIN, 1 + _MARGIN)
"""The limits of a rate, with room for a line that runs along an edge."""


def series(index: int) -> dict[str, Any]:
    """The look of one line among several. They differ without their colours too."""
    return {"color": SERIES[index % len(SERIES)], "linestyle": _DASHES[index % len(_DASHES)], "linewidth": 1.7}


def frame(ax: Axes, grid: Literal["both", "x", "y"] = "both") -> None:
    """Two spines and a faint grid."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(False)
    ax.grid(True, axis=grid, color=COLOURS["guide"], alpha=0.22, linewidth=0.6, linestyle="solid")
    ax.set_axisbelow(True)


def _percent(share: float, _: object) -> str:
    return (f"{100 * share:.0e}" if 0 < share < 5e-8 else f"{100 * share:.6f}".rstrip("0").rstrip(".")) + "%"


def percent_ticks(axis: Axis, shares: list[float]) -> None:
    """Ticks at these shares and no others."""
    axis.set(major_locator=FixedLocator(shares), minor_locator=NullLocator(), major_formatter=FuncFormatter(_percent))


def reading(found: Reading, *, signed: bool = False) -> str:
    """`0.912 (0.880 to 0.940)`."""
    form = numbers.signed if signed else numbers.figure
    value, low, high = (form(figure, 3).replace("-", "\N{MINUS SIGN}") for figure in found[1:])
    return value if found.low is None else f"{value} ({low} to {high})"


def _legend(ax: Axes, entries: Sequence[Entry], **options: Any) -> None:
    handles, labels = zip(*entries, strict=True)
    size = type_size(ax, 0.85)
    # The labels are set afterwards, since Matplotlib would hide one that starts with an underscore.
    legend = ax.legend(handles, ["-"] * len(handles), fontsize=size, title_fontsize=size, alignment="left", **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, color=ink(ax), **literally(label))
    legend.get_title().set(color=ink(ax), alpha=0.75, parse_math=False)


def legend_inside(ax: Axes, entries: Sequence[Entry], place: str, title: str | None = None) -> None:
    """A legend in a corner of the axes."""
    look = {"frameon": True, "facecolor": ax.get_facecolor(), "edgecolor": "none", "framealpha": 0.85}
    _legend(ax, entries, loc=place, title=title, labelspacing=0.35, handlelength=2.2, borderaxespad=0.4, **look)
    ax.get_legend().set_in_layout(False)  # type: ignore[union-attr]


def legend_under(ax: Axes, entries: Sequence[Entry], title: str, lines_of_label: int) -> None:
    """A legend in two columns below the label of the horizontal axis, for a figure that has made room for it."""
    drop = type_size(ax, 2.5 + 1.5 * lines_of_label)
    anchor = {
        "bbox_to_anchor": (0.5, 0),
        "bbox_transform": offset_copy(ax.transAxes, ax.get_figure(root=True), 0, -drop, "points"),
    }
    spacing = {"borderpad": 0, "borderaxespad": 0, "columnspacing": 1.2, "labelspacing": 0.35, "handlelength": 2.2}
    _legend(ax, entries, loc="upper center", title=title, ncols=2, frameon=False, **anchor, **spacing)


def legend_over(ax: Axes, entries: Sequence[Entry]) -> None:
    """A legend in one row over the axes, for a chart that has no corner to spare."""
    spacing = {"borderpad": 0, "borderaxespad": 0, "columnspacing": 1.2, "handlelength": 1.6, "handletextpad": 0.5}
    _legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1.03), ncols=len(entries), frameon=False, **spacing)
