"""Saves a result's plot as a file, without pyplot."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rocsolid.errors import InputError, quoted
from rocsolid.runtime.outputs import written_atomically

# The options of `savefig` by suffix. A date would make a file differ from the last run's.
_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"pil_kwargs": {"compress_level": 3}},
    ".svg": {"metadata": {"Date": None}},
    ".pdf": {"metadata": {"CreationDate": None}},
}
_DPI = 300


def check_plot_path(path: str | os.PathLike[str]) -> None:
    """Refuses a path whose suffix is not that of a picture."""
    if Path(path).suffix.lower() not in _OPTIONS:
        raise InputError(f"Cannot tell the format of {quoted(os.fspath(path))}. End its name in .png, .svg or .pdf.")


def save_plot(plot: Callable[..., object], path: str | os.PathLike[str], **options: Any) -> None:
    """Writes what `plot(ax=..., **options)` draws as PNG, SVG or PDF, by the suffix of `path`."""
    check_plot_path(path)
    from rocsolid.display.charts.figure import ChartFigure

    figure, suffix = ChartFigure(dpi=_DPI), Path(path).suffix.lower()
    with written_atomically(path) as draft:
        plot(ax=figure.add_chart_axes(), **options)
        figure.freeze_layout()
        figure.savefig(draft, format=suffix[1:], dpi=_DPI, facecolor="auto", **_OPTIONS[suffix])
