"""The user's text in a chart: never read as mathematics, short enough to fit, and in a font that has its letters."""

import textwrap
from functools import cache
from itertools import accumulate
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from rocsolid.display.document import cells_wide, printable

# The width of a letter, or half that of an ideograph, in units of the font's size.
CELL = 0.6
_TITLE_LINES = 2


def shortened(text: object, cells: int) -> str:
    """Text on one line of so many cells. Names often differ only at one end, so the middle gives way."""
    whole = printable(str(text)).encode(errors="backslashreplace").decode()
    if cells_wide(whole) <= cells:
        return whole
    head, tail = (
        sum(width <= room for width in accumulate(map(cells_wide, side)))
        for side, room in ((whole, (cells - 1) * 2 // 3), (whole[::-1], (cells - 1) // 3))
    )
    return f"{whole[:head]}…{whole[len(whole) - tail :]}"


def _wrapped(text: str, cells: int) -> str:
    # `textwrap` counts characters, so a wide one is padded to two. No NUL is left in shortened text.
    padded = "".join(char.ljust(cells_wide(char), "\0") for char in shortened(text, _TITLE_LINES * cells))
    return textwrap.fill(padded, cells).replace("\0", "")


def cells_across(ax: Axes, size: float) -> int:
    """How many cells of this font size fit across the axes."""
    return max(int(ax.bbox.width * 72 / ax.figure.dpi / (CELL * size)), 8)


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list of fonts outlives those that are removed.
        return frozenset()


def _families(text: str) -> list[str]:
    """The style's fonts, then installed ones for any letters that those lack."""
    own = font_manager.FontProperties()
    families = list(own.get_family())
    missing = set(map(ord, text)) - _letters(font_manager.findfont(own)) if not text.isascii() else set()
    fonts = [font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400]
    for font in sorted(fonts, key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name)):
        if not missing:
            break
        if "Last Resort" not in font.name and missing & _letters(font.fname):
            missing -= _letters(font.fname)
            families.append(font.name)
    return families


def is_all_truetype(figure: Figure) -> bool:
    """Whether no text needs a font with PostScript outlines, which as TrueType would make a PDF invalid."""
    families = {family for text in figure.findobj(Text) for family in text.get_fontfamily()}
    paths = (font_manager.findfont(font_manager.FontProperties(family=[family])) for family in families)
    profiles: list[Any] = [FT2Font(path).get_sfnt_table("maxp") for path in paths]
    return all(profile and profile["version"][0] == 1 for profile in profiles)


def literally(*texts: str) -> dict[str, Any]:
    """The properties with which Matplotlib writes these texts as they stand."""
    return {"parse_math": False, "usetex": False, "fontfamily": _families("".join(texts))}


def ink(ax: Axes) -> Any:
    """The colour of the axes' text, which is the caller's choice where the axes are."""
    return ax.xaxis.label.get_color()


def type_size(ax: Axes, relative: float = 1.0) -> float:
    """A font size in proportion to the axes' labels."""
    return float(ax.xaxis.label.get_fontsize()) * relative


def label_x(ax: Axes, text: str, note: str | None = None) -> None:
    """Names the horizontal axis, with a line under it for what the chart leaves out."""
    ax.set_xlabel(text if note is None else f"{text}\n{note}", linespacing=1.5, **literally(text))


def entitle(ax: Axes, title: str) -> None:
    """Sets a title, above a legend that stands over the axes."""
    size, legend = type_size(ax, 1.1), ax.get_legend()
    is_over = legend is not None and legend.get_bbox_to_anchor().y0 >= ax.bbox.y1 - 1
    # The layout has yet to move the axes over for their tick labels, which in a forest plot are names.
    indent = max((cells_wide(label.get_text()) for label in ax.get_yticklabels()), default=0)
    text = _wrapped(title, max(cells_across(ax, size) + 6 - max(indent, 3), 8))
    ax.set_title(
        text, loc="left", color=ink(ax), fontsize=size, pad=size * (2.4 if is_over else 0.8), **literally(text)
    )
