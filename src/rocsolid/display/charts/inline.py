"""A chart as SVG to put inside a page.

Matplotlib's own SVG is a document: its ids clash with those of the next chart, and its letters are outlines unless a
global setting says otherwise. Here text stays text, in the reader's fonts, and nothing has an id.
"""

from html import escape
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, Transform

from rocsolid.arrays import Floats
from rocsolid.display.chart_data import Chart
from rocsolid.display.charts import draw
from rocsolid.display.charts.lettering import CELL
from rocsolid.display.charts.sheet import Sheet
from rocsolid.display.document import cells_wide

_POINTS_AN_INCH = 72
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
_ANCHORS = {"left": ("start", 0.0), "center": ("middle", 0.5), "right": ("end", 1.0)}


def _number(value: float) -> str:
    return f"{round(value, 2):g}"


def _command(code: Any, points: list[list[float]]) -> str:
    """A run of a path's points that have one code."""
    if code in (Path.STOP, Path.CLOSEPOLY):
        return "Z" if code == Path.CLOSEPOLY else ""
    return _COMMANDS[code] + ("M" if code == Path.MOVETO else " ").join(f"{x:g} {y:g}" for x, y in points)


def _paint(name: str, colour: Any) -> str:
    return f'{name}="{to_hex(colour)}"' + f' {name}-opacity="{_number(colour[3])}"' * bool(colour[3] < 1)


def _stroke(gc: GraphicsContextBase) -> str:
    dashes: Any = gc.get_dashes()[1]
    dashed = "" if dashes is None else f' stroke-dasharray="{" ".join(map(_number, dashes))}"'
    return f' {_paint("stroke", gc.get_rgb())} stroke-width="{_number(gc.get_linewidth())}"{dashed}'


def _upright(height: float) -> Affine2D:
    """From Matplotlib's coordinates, which rise, to those of SVG."""
    return Affine2D().scale(1, -1).translate(0, height)


class _Renderer(RendererBase):
    """Draws in points. Lines are cut at the edge of their axes, so that nothing needs a clip path."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__()
        self.width, self.height, self.elements = width, height, list[str]()

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        wide, narrow = (sum(map(s.count, letters)) for letters in ("%…+<>mwMW", " .,:()il"))
        return CELL * size * (cells_wide(s) + 0.7 * wide - 0.4 * narrow), size, 0.22 * size

    def draw_path(self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None) -> None:  # noqa: N803
        data = self._outline(path.transformed(transform), gc.get_clip_rectangle(), is_filled=rgbFace is not None)
        stroke = _stroke(gc) if gc.get_linewidth() > 0 and gc.get_rgb()[3] > 0 else ""
        if data and (stroke or rgbFace is not None):
            fill = 'fill="none"' if rgbFace is None else _paint("fill", rgbFace)
            self.elements.append(f'<path d="{data}" {fill}{stroke}/>')

    def _outline(self, path: Path, clip: Bbox | None, *, is_filled: bool) -> str:
        box = None
        if clip is not None and is_filled:
            # What is filled and reaches over an edge is a box or a band, which this cuts rightly.
            path = Path(np.clip(path.vertices, clip.min, clip.max), path.codes)
        elif clip is not None:
            box = (clip.x0, self.height - clip.y1, clip.x1, self.height - clip.y0)
        shown: Any = path.cleaned(
            _upright(self.height), remove_nans=True, clip=box, simplify=path.codes is None, curves=True
        )
        steps = groupby(zip(shown.codes.tolist(), shown.vertices.round(2).tolist(), strict=True), itemgetter(0))
        return "".join(_command(code, [point for _, point in run]) for code, run in steps)

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        # The reader's font is not the one measured, so the text is pinned where it is aligned. Only labels of axes have
        # several lines, and those are centred.
        anchor, along = _ANCHORS["center" if mtext is None else mtext.get_horizontalalignment()]
        reach, turn = along * self.get_text_width_height_descent(s, prop, False)[0], np.radians(angle)
        place = f"translate({_number(x + reach * np.cos(turn))} {_number(y - reach * np.sin(turn))})"
        look = f'font-size="{_number(prop.get_size_in_points())}" text-anchor="{anchor}" {_paint("fill", gc.get_rgb())}'
        self.elements.append(
            f'<text transform="{place}{f" rotate({-angle:g})" * bool(angle)}" {look}>{escape(s)}</text>'
        )

    def draw_tex(self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, *, mtext: Any = None) -> None:
        self.draw_text(gc, x, y, s, prop, angle, mtext=mtext)


class _Canvas(FigureCanvasBase):
    """Lets the layout measure text as the renderer does."""

    def get_renderer(self) -> _Renderer:
        return _Renderer(*self.figure.bbox.size)


class Inline(NamedTuple):
    """The inside of an `<svg>` of this size."""

    markup: str
    width: float
    height: float
    from_data: Transform

    def places(self, x: Floats, y: Floats) -> list[list[float]]:
        """Where these points of the data lie in the picture."""
        places: list[list[float]] = self.from_data.transform(np.column_stack([x, y])).round(2).tolist()
        return places


def inline(chart: Chart, width: float | None = None) -> Inline:
    """The chart as `plot` draws it, at its own width or at this many inches."""
    sheet = Sheet(dpi=_POINTS_AN_INCH, width=width)
    canvas = _Canvas(sheet)
    ax = draw(chart, sheet.blank_axes())
    renderer = canvas.get_renderer()
    sheet.draw(renderer)
    from_data = ax.transData + _upright(renderer.height)
    return Inline("".join(renderer.elements), round(renderer.width, 2), round(renderer.height, 2), from_data)
