"""Draws a chart as SVG to put inside a page. Its text stays text, in the reader's fonts."""

import io
import re
import warnings
from typing import NamedTuple

import numpy as np
from matplotlib import rcdefaults, rcParams
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.transforms import Affine2D, Transform

from rocsolid.arrays import Floats
from rocsolid.display.chart_data import Chart
from rocsolid.display.charts import draw
from rocsolid.display.charts.figure import ChartFigure, temporary_settings

# SVG is measured in points, so at this resolution its coordinates are the figure's.
_DPI = 72
# These are the ids of groups, which every chart would repeat, digits past a hundredth of a point, and line breaks.
_UNNEEDED = re.compile(r'(?<=<g) id="[^"]*"|(?<=\.\d\d)\d+|\n *')
_PATH = re.compile(r'<path d="[^"]*"')
_MARKERS = re.compile(r'<use [^>]*( style="[^"]*")/>(?:<use [^>]*\1/>)+')


class InlineSvg(NamedTuple):
    """The contents of an `<svg>` element, its size, and the transform from the data's coordinates to its own."""

    markup: str
    width: float
    height: float
    from_data: Transform

    def coordinates(self, x: Floats, y: Floats) -> list[list[float]]:
        """Converts points of the data to coordinates in the picture."""
        points: list[list[float]] = self.from_data.transform(np.column_stack([x, y])).round(2).tolist()
        return points


def _compact(path: re.Match[str]) -> str:
    """Writes a path to a tenth of a point, and without the commands that SVG implies."""
    rounded = re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.1f}".removesuffix(".0"), path[0])
    return rounded if "C" in rounded or "Q" in rounded else rounded.replace(" L ", " ")


def _styled_once(markers: re.Match[str]) -> str:
    """Moves the style that a run of markers shares to a group around them."""
    return f"<g{markers[1]}>{markers[0].replace(markers[1], '').replace('xlink:', '')}</g>"


def _contents(document: str) -> str:
    """Takes the drawing out of an SVG document. Only tags are trimmed, so users' text stays as it is."""
    drawing = document[document.index("<g ") : document.rindex("</svg>")]
    drawing = re.sub(r"<[^>]*>(\n *)?", lambda tag: _UNNEEDED.sub("", tag[0]), drawing)
    return _MARKERS.sub(_styled_once, _PATH.sub(_compact, drawing))


def inline_svg(chart: Chart, width: float | None = None) -> InlineSvg:
    """Draws a chart as `plot` does under Matplotlib's default style, at its own width or at `width` inches."""
    with temporary_settings({}), warnings.catch_warnings():
        rcdefaults()
        rcParams.update({"svg.fonttype": "none", "font.family": "DejaVu Sans"})
        # Matplotlib only measures the text. The browser draws it, and has fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, document = ChartFigure(dpi=_DPI, fixed_width=width), io.StringIO()
        FigureCanvasSVG(figure)
        ax = draw(chart, figure.add_chart_axes())
        figure.freeze_layout()
        # The salt makes the ids of markers and clip paths differ between charts, and stay the same between runs.
        rcParams["svg.hashsalt"] = f"{ax.get_xlabel()} {ax.get_ylabel()} {width}"
        figure.savefig(document, format="svg")
    size = figure.bbox.size
    from_data = ax.transData + Affine2D().scale(1, -1).translate(0, size[1])
    return InlineSvg(_contents(document.getvalue()), round(size[0], 2), round(size[1], 2), from_data)
