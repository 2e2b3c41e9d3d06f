"""A result's plot as a file. Neither pyplot nor Matplotlib's settings are touched."""

import os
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


def save_plot(plot: Callable[..., object], path: str | os.PathLike[str], **options: Any) -> None:
    """Writes what `plot(ax=..., **options)` draws as PNG, SVG or PDF, by the suffix of `path`."""
    check_plot_path(path)
    from rocsolid.display.charts import png
    from rocsolid.display.charts.sheet import Sheet

    sheet, suffix = Sheet(dpi=_DOTS_AN_INCH), Path(path).suffix.lower()
    with written_atomically(path) as draft:
        plot(ax=sheet.blank_axes(), **options)
        if suffix == ".png":
            # `savefig` would draw it twice, the first time for the layout.
            png.FigureCanvas(sheet).print_png(draft)
        else:
            sheet.savefig(draft, format=suffix[1:], metadata=_METADATA[suffix], facecolor="auto")
