"""What the `plot` and `report` of every result do around their records."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rocsolid.errors import InputError, option, verb
from rocsolid.outputs import check_output
from rocsolid.results.charts import Chart
from rocsolid.results.report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def check_result(name: str, given: Any, wanted: type, made_by: str) -> None:
    """Refuses an option that is given and is not the result of a verb."""
    if given is not None and not isinstance(given, wanted):
        raise InputError(f"{option(name)} is a {type(given).__name__}. Pass the result of {verb(made_by)}.")


def plot(chart: Chart, ax: "Axes | None", title: str | None) -> "Axes":
    """Draws a chart."""
    from matplotlib.axes import Axes

    from rocsolid.display.charts import draw

    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"{option('ax')} is a {type(ax).__name__}. Pass one Matplotlib Axes, such as axes[0].")
    return draw(chart, ax, title)


def write(path: str | os.PathLike[str], title: str | None, gather: Callable[[], Report]) -> None:
    """Writes a report, which is gathered only once the path is known to be good."""
    check_output(path)
    from rocsolid.display.report import write_report

    write_report(path, gather(), title)
