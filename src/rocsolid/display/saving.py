"""A result's plot as a file. Neither pyplot nor Matplotlib's settings are touched."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

from rocsolid.errors import InputError, quoted
from rocsolid.outputs import check_output, written_atomically

# A date would only make a file differ from the last run's.
_METADATA: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_DOTS_AN_INCH = 300


class Plottable(Protocol):
    """A result that has a `plot`."""

    @property
    def plot(self) -> Any:
        """The method that draws it."""


def check_plot_path(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    """The file that `path` leads to, if a plot can be written there and it is none of `inputs`."""
    target = check_output(path, inputs)
    if Path(path).suffix.lower() not in _METADATA:
        raise InputError(f"Cannot tell the format of {quoted(os.fspath(path))}. End its name in .png, .svg or .pdf.")
    return target


def save_plot(result: Plottable, path: str | os.PathLike[str], kind: str | None = None, **options: Any) -> None:
    """Write `result.plot(kind, **options)` as PNG, SVG or PDF, by the suffix of `path`. `None` is its default kind."""
    check_plot_path(path)
    from rocsolid.display.charts.sheet import Sheet

    sheet, suffix = Sheet(), Path(path).suffix.lower()
    result.plot(ax=sheet.blank_axes(), **options, **({} if kind is None else {"kind": kind}))
    with written_atomically(path) as draft:
        sheet.savefig(draft, format=suffix[1:], dpi=_DOTS_AN_INCH, metadata=_METADATA[suffix], facecolor="auto")
