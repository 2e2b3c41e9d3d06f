"""The options that ask for a report or a plot."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from rocsolid.cli.options import SWITCH
from rocsolid.cli.outputs import OUTPUT
from rocsolid.cli.values import refuse
from rocsolid.errors import InputError, option

if TYPE_CHECKING:
    from rocsolid.results.findings import Findings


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

    def check(self, subject: str, *, by_segment: bool = False, **fixed: Any) -> None:
        """Refuses what is wrong whatever the data, for this kind of result. No picture follows `fixed` options."""
        if self.plot is None:
            refuse("is for a plot. Name its file with --plot.", plot_kind=self.plot_kind, log_fpr=self.log_fpr)
        else:
            from rocsolid.inputs.options import one_of
            from rocsolid.views.findings import plot_kinds

            kinds = plot_kinds(subject, by_segment)
            if self.plot_kind not in kinds and self.plot_kind in plot_kinds(subject, by_segment=True):
                raise InputError(f"{option('plot_kind', self.plot_kind)} shows segments. Name them with eval's --by.")
            if one_of("plot_kind", self.plot_kind or kinds[0], kinds) != "roc":
                refuse("is for --plot-kind roc. Leave it out.", log_fpr=self.log_fpr)
        if self.report is not None or self.plot is not None:
            refuse("does not go with --report or --plot, which show the default. Use a run for each.", **fixed)

    def write(self, findings: "Findings", level: float, result: Any, within: Any = None) -> None:
        """Writes what was asked for of a result and, if it has one, of its breakdown."""
        if self.report is None and self.plot is None:
            return
        from rocsolid.display.saving import save_plot
        from rocsolid.views.findings import Run

        run = Run(findings, level, result, within)
        # The plot goes first, since the data may not suit its kind.
        if self.plot is not None:
            save_plot(run, self.plot, self.plot_kind, log_fpr=self.log_fpr)
        if self.report is not None:
            run.report(self.report)
