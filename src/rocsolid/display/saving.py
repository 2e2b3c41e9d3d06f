"""A result's plot as a file. Neither pyplot nor Matplotlib's settings are touched."""

import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rocsolid.errors import InputError, quoted
from rocsolid.outputs import written_atomically

# A date would only make a file differ from the last run's.
_METADATA: dict[str, dict[str, Any]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_DOTS_AN_INCH = 300


def check_plot_path(path: str | os.PathLike[str]) -> None:
    """Refuses a path whose suffix is not that of a picture."""
    if Path(path).suffix.lower() not in (".png", *_METADATA):
        raise InputError(f"Cannot tell the format of {quoted(os.fspath(path))}. End its name in .png, .svg or .pdf.")


def _save_png(sheet: Any, path: Path) -> None:
    """`savefig` would draw it twice, the first time for the layout, and pack its flat colours like a photograph."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    canvas: Any = FigureCanvasAgg(sheet)
    pixels, size = canvas.print_to_buffer()
    picture = Image.frombuffer("RGBA", size, pixels).convert("RGB")
    picture.save(path, "png", dpi=(sheet.dpi, sheet.dpi), compress_type=zlib.Z_RLE)


def save_plot(plot: Callable[..., object], path: str | os.PathLike[str], **options: Any) -> None:
    """Writes what `plot(ax=..., **options)` draws as PNG, SVG or PDF, by the suffix of `path`."""
    check_plot_path(path)
    from rocsolid.display.charts.sheet import Sheet

    sheet, suffix = Sheet(dpi=_DOTS_AN_INCH), Path(path).suffix.lower()
    with written_atomically(path) as draft:
        plot(ax=sheet.blank_axes(), **options)
        if suffix == ".png":
            _save_png(sheet, draft)
        else:
            sheet.savefig(draft, format=suffix[1:], metadata=_METADATA[suffix], facecolor="auto")
