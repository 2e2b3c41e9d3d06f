"""The text of a chart. Users' names are never read as mathematics.

Widths are in characters, of which an ideograph counts as two.
"""

import textwrap
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes

from rocsolid.display.charts.names import shorten
from rocsolid.display.document import cells_wide

# The usual width of a character, as a share of the font size.
_CHARACTER_WIDTH = 0.6
_TITLE_LINES = 2
# Matplotlib takes a character that the current font lacks from the first of these that has it.
_FALLBACK_FONTS = (
    *("DejaVu Sans", "Noto Sans CJK JP", "Droid Sans Fallback", "IPAGothic", "NanumGothic"),
    *(f"Noto Sans {script}" for script in ("JP", "SC", "KR", "Devanagari", "Bengali", "Tamil", "Telugu", "Thai")),
    *("Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
)


def _wrap(text: str, width: int) -> str:
    # `textwrap` counts characters, so a wide one is padded to two. No NUL is left in shortened text.
    padded = "".join(char.ljust(cells_wide(char), "\0") for char in shorten(text, _TITLE_LINES * width))
    return textwrap.fill(padded, width).replace("\0", "")


def characters_across(ax: Axes, size: float) -> int:
    """Estimates how many characters of this font size fit across the axes."""
    return max(int(ax.bbox.width * 72 / ax.figure.dpi / (_CHARACTER_WIDTH * size)), 8)


def _font_families(text: str) -> list[str]:
    """Lists the current font families and, if the text needs more, the fallback fonts that are installed."""
    current = font_manager.FontProperties()
    font = font_manager.get_font(font_manager.findfont(current))
    if all(char.isascii() or font.get_char_index(ord(char)) for char in text):
        return current.get_family()
    installed = font_manager.get_font_names()
    return [*current.get_family(), *(family for family in _FALLBACK_FONTS if family in installed)]


def literal_text(*texts: str) -> dict[str, Any]:
    """Returns the properties with which Matplotlib writes these texts as they stand."""
    return {"parse_math": False, "usetex": False, "fontfamily": _font_families("".join(texts))}


def text_colour(ax: Axes) -> Any:
    """Returns the colour of the axis labels, so that other text matches the caller's style."""
    return ax.xaxis.label.get_color()


def font_size(ax: Axes, relative: float = 1.0) -> float:
    """Returns a font size in proportion to that of the axis labels."""
    return float(ax.xaxis.label.get_fontsize()) * relative


def set_xlabel(ax: Axes, text: str, note: str | None = None) -> None:
    """Labels the horizontal axis. A note on what the chart leaves out goes on a second line."""
    ax.set_xlabel(text if note is None else f"{text}\n{note}", linespacing=1.5, **literal_text(text))


def set_title(ax: Axes, title: str) -> None:
    """Sets a wrapped title, leaving room for a legend that is above the axes."""
    size, legend = font_size(ax, 1.1), ax.get_legend()
    is_legend_above = legend is not None and legend.get_bbox_to_anchor().y0 >= ax.bbox.y1 - 1
    # The layout has yet to move the axes over for their tick labels, which in a forest plot are names.
    beside = (label for label in ax.get_yticklabels() if label.get_horizontalalignment() == "right")
    indent = max((cells_wide(label.get_text()) for label in beside), default=0)
    text = _wrap(title, max(characters_across(ax, size) + 6 - max(indent, 3), 8))
    ax.set_title(
        text,
        loc="left",
        color=text_colour(ax),
        fontsize=size,
        pad=size * (2.4 if is_legend_above else 0.8),
        **literal_text(text),
    )
