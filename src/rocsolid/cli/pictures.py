"""The options that ask for a report or a plot."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Annotated, Any, Literal, TypeAlias

from cyclopts import Parameter

from rocsolid.cli.parameters import OUTPUT, SWITCH
from rocsolid.cli.values import refuse
from rocsolid.errors import InputError, option
from rocsolid.results.findings import Findings

View: TypeAlias = Literal["evaluation", "comparison", "multiclass", "monitor"]
"""The module in `views` of a command's result. It is loaded only if a picture is wanted."""


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Pictures:
    """The pages and plots to write."""

    report: Annotated[str | None, Parameter(metavar="OUT.html")] = None
    """Write the results as one page that opens offline."""
    plot: Annotated[str | None, Parameter(metavar="OUT.png")] = None
    """Write a plot as PNG, SVG or PDF."""
    plot_kind: Annotated[str | None, Parameter(metavar="KIND")] = None
    """roc, pr, det or gains; for one model scores, thresholds or reliability; for several, or segments, forest;
    for a monitor, only timeline."""
    log_fpr: Annotated[bool, SWITCH] = False
    """Stretch the low false positive rates of a roc plot."""

    @property
    def paths(self) -> dict[str, str | None]:
        """The files to write, by the name of their option."""
        return {"report": self.report, "plot": self.plot}

    def check(self, view: View, *, by_segment: bool = False, **fixed: Any) -> None:
        """Refuses what is wrong whatever the data. No picture follows the `fixed` options."""
        if self.plot is None:
            refuse("is for a plot. Name its file with --plot.", plot_kind=self.plot_kind, log_fpr=self.log_fpr)
        else:
            from rocsolid.views.doors import checked_kind

            kinds = (*import_module(f"rocsolid.views.{view}").KINDS, *["forest"] * by_segment)
            if view == "evaluation" and self.plot_kind == "forest" and not by_segment:
                raise InputError(f"{option('plot_kind', 'forest')} shows segments. Name them with eval's --by.")
            checked_kind(self.plot_kind or kinds[0], kinds, self.log_fpr, "plot_kind")
        if self.report is not None or self.plot is not None:
            refuse("does not go with --report or --plot, which show the default. Use a run for each.", **fixed)

    def write(self, view: View, result: Any, findings: Findings[Any], **for_plot: Any) -> None:
        """Writes what was asked for of a result and its findings. `for_plot` has keywords of the result's `plot`."""
        # The plot goes first, since the data may not suit its kind.
        if self.plot is not None:
            self._save_plot(self.plot, result, findings, for_plot)
        if self.report is not None:
            from rocsolid.views import doors

            doors.write(self.report, None, partial(import_module(f"rocsolid.views.{view}").report_on, result, findings))

    def _save_plot(self, path: str, result: Any, findings: Findings[Any], keywords: dict[str, Any]) -> None:
        from rocsolid.display.saving import save_plot
        from rocsolid.views import doors, records

        if self.plot_kind == "forest":
            save_plot(doors.plot, path, chart=records.forest_of(findings))
        else:
            chosen = {name: value for name, value in (("kind", self.plot_kind), ("log_fpr", self.log_fpr)) if value}
            save_plot(result.plot, path, **chosen, **keywords)
