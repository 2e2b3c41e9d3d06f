"""The options that ask for a report or a plot."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from rocsolid.cli.outputs import OUTPUT
from rocsolid.cli.values import refuse

if TYPE_CHECKING:
    from rocsolid.results.findings import Findings


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Pictures:
    """The pages and plots to write."""

    report: Annotated[str | None, Parameter(metavar="OUT.html")] = None
    """Write all the results as one page that opens offline."""
    plot: Annotated[str | None, Parameter(metavar="OUT.png")] = None
    """Write a plot as PNG, SVG or PDF."""
    plot_kind: Annotated[str | None, Parameter(metavar="KIND")] = None
    """What to plot."""

    @property
    def paths(self) -> dict[str, str | None]:
        """The files to write, by the name of their option."""
        return {"report": self.report, "plot": self.plot}

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if self.plot is None:
            refuse("is for a plot. Name its file with --plot.", plot_kind=self.plot_kind)

    def write(self, findings: "Findings", result: Any, within: Any = None) -> None:
        """Writes what was asked for of a result and, if it has one, of its breakdown."""
        refuse("is not available yet.", **self.paths)
