"""The figure that rocsolid makes for a chart when the caller gives no axes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter

from rocsolid.display.charts.style import RATE_LIMITS
from rocsolid.display.palette import COLOURS

SQUARE, WIDE = (4.2, 4.1), (6.8, 3.4)
"""Figure sizes in inches, which stay legible when a journal reduces them to one column and to two."""
_SQUARE_MARGINS = {"left": 0.138, "right": 0.967, "bottom": 0.127, "top": 0.976}
_TRUETYPE = 42
_SETTINGS_LOCK = RLock()


@contextmanager
def temporary_settings(settings: Any) -> Iterator[None]:
    """Changes Matplotlib's settings within a block. Threads take turns, or one could restore another's changes."""
    with _SETTINGS_LOCK, rc_context(settings):
        yield


class ChartFigure(Figure):
    """A figure for one chart, with the same colours under any Matplotlib style. `fixed_width` is in inches."""

    def __init__(self, *args: Any, fixed_width: float | None = None, **options: Any) -> None:
        super().__init__(*args, **{**options, "facecolor": COLOURS["paper"], "layout": "compressed"})
        self.fixed_width = fixed_width

    def add_chart_axes(self) -> Axes:
        """Adds the axes that the chart is drawn on."""
        ax = self.add_subplot(facecolor=COLOURS["paper"])
        # The labels reach further out than the spines, which are slow to measure.
        ax.spines[:].set(color=COLOURS["guide"], linewidth=0.8, in_layout=False)
        ax.tick_params(which="both", color=COLOURS["guide"], labelcolor=COLOURS["muted"], labelsize=9, direction="out")
        ax.tick_params(length=3)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(ScalarFormatter(useMathText=False, usetex=False))
            axis.label.set(color=COLOURS["ink"], fontsize=10)
            axis.get_offset_text().set(color=COLOURS["muted"], fontsize=9)
        return ax

    def freeze_layout(self) -> None:
        """Fixes the position of a finished chart, so that `savefig` draws it once and not twice."""
        (ax,) = self.axes
        engine: Any = self.get_layout_engine()
        self.set_layout_engine(None)
        if tuple(self.get_size_inches()) == SQUARE and ax.get_ylim() == RATE_LIMITS and not ax.get_title("left"):
            # A plain square of rates always needs the same margins. Measuring them would add a third to its time.
            self.subplots_adjust(**_SQUARE_MARGINS)
            ax.xaxis.set_label_coords(0.5, -0.085)
            ax.yaxis.set_label_coords(-0.105, 0.5)
        else:
            engine.execute(self)

    def savefig(self, fname: Any, **options: Any) -> None:
        """Saves the figure. A PDF gets TrueType fonts where that is valid, since journals refuse Type 3."""
        # `PdfPages` embeds its fonts when it closes, by the setting of that moment, so its pages must use that too.
        is_file = isinstance(fname, str | os.PathLike) or hasattr(fname, "write")
        use_truetype = is_file and options.get("format") not in ("png", "svg") and self._has_only_truetype_fonts()
        with temporary_settings({"pdf.fonttype": _TRUETYPE} if use_truetype else {}):
            super().savefig(fname, **options)

    def _has_only_truetype_fonts(self) -> bool:
        """Checks that no font has PostScript outlines, which would make a PDF invalid if embedded as TrueType."""
        families = {family for text in self.findobj(Text) for family in text.get_fontfamily()}
        paths = (font_manager.findfont(font_manager.FontProperties(family=[family])) for family in families)
        tables: list[Any] = [font_manager.get_font(path).get_sfnt_table("maxp") for path in paths]
        return all(table and table["version"][0] == 1 for table in tables)


def can_resize(ax: Axes) -> bool:
    """Tells whether the axes are still empty and in a figure that rocsolid made."""
    return isinstance(ax.figure, ChartFigure) and not ax.has_data()


def resize_figure(ax: Axes, width: float, height: float) -> None:
    """Sets the figure's size in inches, if `can_resize` allows it."""
    if can_resize(ax):
        figure: Any = ax.figure
        figure.set_size_inches(figure.fixed_width or width, height)
