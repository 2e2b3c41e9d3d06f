"""A figure of our own, which looks the same under any Matplotlib style and takes the size that its chart wants."""

import os
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from rocsolid.display.charts.layout import Margins
from rocsolid.display.charts.lettering import is_all_truetype
from rocsolid.display.palette import COLOURS

SQUARE, WIDE = (4.2, 4.1), (6.8, 3.4)
"""In inches. Both stay legible when a journal reduces them to one column and to two."""
_TRUETYPE = 42


class Sheet(Figure):
    """A figure for one chart."""

    def __init__(self, *args: Any, width: float | None = None, **options: Any) -> None:
        super().__init__(*args, **{**options, "facecolor": COLOURS["paper"], "layout": Margins()})
        self._width = width

    def savefig(self, fname: Any, **options: Any) -> None:
        """Saves a PDF with TrueType fonts, since journals refuse Type 3. No setting changes."""
        # `PdfPages` embeds its fonts later, when it closes, and so must have its text in the type that is set then.
        is_file = isinstance(fname, str | os.PathLike) or hasattr(fname, "write")
        with rc_context({"pdf.fonttype": _TRUETYPE} if is_file and is_all_truetype(self) else {}):
            super().savefig(fname, **options)

    def blank_axes(self) -> Axes:
        """The axes to draw on."""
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


def is_free(ax: Axes) -> bool:
    """Whether the figure is ours, with nothing drawn on it yet."""
    return isinstance(ax.figure, Sheet) and not ax.has_data()


def fit_sheet(ax: Axes, size: tuple[float, float]) -> None:
    """Sizes the figure if `is_free`."""
    if is_free(ax):
        sheet: Any = ax.figure
        sheet.set_size_inches(sheet._width or size[0], size[1])
