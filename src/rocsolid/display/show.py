"""What the `plot` and `report` of every result do around their records."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from rocsolid.display.chart_data import Chart
from rocsolid.display.report.contents import Report
from rocsolid.errors import InputError, method_name, option
from rocsolid.inputs import options
from rocsolid.runtime.outputs import check_output

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def checked_kind(kind: str, choices: Sequence[str], log_fpr: bool, name: str = "kind") -> Any:
    """Returns a kind of plot if it is among the choices and goes with `log_fpr`. `name` names its option."""
    if options.one_of(name, kind, choices) != "roc" and log_fpr:
        raise InputError(f"{option('log_fpr')} is for {option(name, 'roc')}. Leave it out.")
    return kind


def check_part(name: str, given: Any, wanted: type, made_by: str, is_own: Callable[[Any], bool]) -> None:
    """Refuses an option that adds to a report, unless it is what a method of the same result gave."""
    if given is not None and not isinstance(given, wanted):
        raise InputError(f"{option(name)} is a {type(given).__name__}. Pass the result of {method_name(made_by)}.")
    if given is not None and not is_own(given):
        raise InputError(
            f"{option(name)} comes from another evaluation. Pass what this one's {method_name(made_by)} gives."
        )


def plot(chart: Chart, ax: "Axes | None", title: str | None = None) -> "Axes":
    """Draws a chart."""
    from matplotlib.axes import Axes

    from rocsolid.display.charts import draw

    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"{option('ax')} is a {type(ax).__name__}. Pass one Matplotlib Axes, such as axes[0].")
    return draw(chart, ax, title)


def write(path: str | os.PathLike[str], title: str | None, gather: Callable[[], Report]) -> None:
    """Writes a report, which is gathered only once the path is known to be good."""
    check_output(path)
    from rocsolid.display.report.page import write_report

    write_report(path, gather(), title)
