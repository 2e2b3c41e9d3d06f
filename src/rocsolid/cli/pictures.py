"""The options that ask for a report or a plot."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from cyclopts import Parameter

from rocsolid.cli.parameters import OUTPUT, SWITCH
from rocsolid.cli.values import refuse
from rocsolid.display.findings import Findings
from rocsolid.errors import InputError, option


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Pictures:
    """The pages and plots to write."""

    report: Annotated[str | None, Parameter(metavar="OUT.html")] = None
    """Write the results as one page that opens offline."""
    plot: Annotated[str | None, Parameter(metavar="OUT.png")] = None
    """Write a plot as PNG, SVG or PDF."""
    plot_kind: Annotated[str | None, Parameter(metavar="KIND")] = None
    """roc, pr, det, gains or decision; for one model scores, thresholds or reliability; for several, or segments,
    forest; for a monitor, only timeline."""
    log_fpr: Annotated[bool, SWITCH] = False
    """Stretch the low false positive rates of a roc plot."""

    @property
    def paths(self) -> dict[str, str | None]:
        """The files to write, by the name of their option."""
        return {"report": self.report, "plot": self.plot}

    @property
    def drawing(self) -> dict[str, Any]:
        """The options that say how to draw the plot."""
        return {"plot_kind": self.plot_kind, "log_fpr": self.log_fpr}

    def check(self, result_type: Any, *, by_segment: bool = False, **fixed: Any) -> None:
        """Refuses what is wrong for a type of result, whatever the data. No picture follows the `fixed` options."""
        if self.plot is None:
            refuse("is for a plot. Name its file with --plot.", **self.drawing)
        else:
            from rocsolid.display.show import checked_kind

            kinds = (*result_type.plot_kinds, *["forest"] * by_segment)
            if self.plot_kind == "forest" and "forest" not in kinds and hasattr(result_type, "by"):
                raise InputError(f"{option('plot_kind', 'forest')} shows segments. Name them with eval's --by.")
            checked_kind(self.plot_kind or kinds[0], kinds, self.log_fpr, "plot_kind")
        if self.report is not None or self.plot is not None:
            refuse("does not go with --report or --plot, which show the default. Use a run for each.", **fixed)

    def write(self, result: Any, findings: Findings[Any], **for_plot: Any) -> None:
        """Writes what was asked for of a result and its findings. `for_plot` has keywords of the result's `plot`."""
        # The plot goes first, since the data may not suit its kind.
        if self.plot is not None:
            self._save_plot(self.plot, result, findings, for_plot)
        if self.report is not None:
            from rocsolid.display import show

            show.write(self.report, None, partial(result.report_on, findings))

    def _save_plot(self, path: str, result: Any, findings: Findings[Any], keywords: dict[str, Any]) -> None:
        from rocsolid.display import show
        from rocsolid.display.chart_data import Forest
        from rocsolid.display.saving import save_plot

        if self.plot_kind == "forest":
            save_plot(show.plot, path, chart=next(chart for chart in findings.charts() if isinstance(chart, Forest)))
        else:
            chosen = {name: value for name, value in (("kind", self.plot_kind), ("log_fpr", self.log_fpr)) if value}
            save_plot(result.plot, path, **chosen, **keywords)
