"""The options that split the rows into segments."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from rocsolid.cli.parameters import REPEATED, SEGMENTS
from rocsolid.cli.values import refuse
from rocsolid.files.request import Role

if TYPE_CHECKING:
    from rocsolid.files.predictions import Predictions


@Parameter(name="*", group=SEGMENTS)
@dataclass(frozen=True, kw_only=True)
class Segments:
    """Which segments, and how their figures are averaged."""

    by: Annotated[tuple[str, ...], Parameter(metavar="COL"), REPEATED] = ()
    """Within each value of this column, and on average over them. Repeat it for each combination of several."""
    weighting: Annotated[Literal["rows", "equal", "pairs", "positives"] | None, Parameter(metavar="BY")] = None
    """What each segment counts for in the mean: by default, its rows."""

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if not self.by:
            refuse("averages over segments. Name their column with --by.", weighting=self.weighting)

    def of(self, result: Any, predictions: "Predictions", **keywords: Any) -> Any:
        """Calls `by` on an evaluation or a comparison with these keywords, or returns None without segments."""
        names = predictions.columns[Role.SEGMENT]
        if not names:
            return None
        # A column that is the cluster too is read twice, and the second copy has its role added to its name.
        titled = {name.removesuffix(f" ({Role.SEGMENT})"): name for name in names}
        is_twice = predictions.column(Role.CLUSTER) in titled and len(titled) == len(names)
        return result.by(titled if is_twice else names, **keywords)

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords for the mean over the segments."""
        return {} if self.weighting is None else {"weighting": self.weighting}
