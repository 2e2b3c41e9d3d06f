"""The records of an evaluation by segment."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rocsolid.results.estimate import Estimate
from rocsolid.results.record import UNEXPORTED, Record

if TYPE_CHECKING:
    import polars as pl

SEGMENTS_SHOWN = 30
"""The most segments that a text or a forest plot shows."""


def largest(segments: "pl.DataFrame", most: int = SEGMENTS_SHOWN) -> "pl.DataFrame":
    """The rows of a table of segments that have the most positives and negatives, in the table's order."""
    sizes = segments["n_positive"].to_numpy() + segments["n_negative"].to_numpy()
    rows = sorted((-sizes).argsort(kind="stable")[:most].tolist())
    # Column by column, since Polars' `filter` hangs in a forked process.
    return type(segments)([column.gather(rows) for column in segments])


@dataclass(frozen=True, repr=False)
class GroupedEstimate(Estimate):
    """A mean over the segments that have both classes, and how much of the sample those are."""

    weighting: str = "rows"
    n_groups: int = 0
    n_groups_used: int = 0
    n_rows: int = 0
    n_rows_used: int = 0


@dataclass(frozen=True, repr=False, eq=False)
class BreakdownSummary(Record):
    """The figures of each segment, beside those of all rows together."""

    by: tuple[str, ...]
    """The names of the columns that make the segments."""
    segments: "pl.DataFrame"
    """The rows of `Breakdown.table`: all `n_groups` of them, unless fewer were asked for."""
    n_groups: int
    n_groups_used: int
    """The segments that have both classes."""
    n_dropped: int
    """The rows of the evaluation that were left out for having no segment."""
    pooled: Estimate | None
    """The AUC of the rows of all segments together. None if dropping rows left one class."""
    mean: GroupedEstimate | None
    """Weighted by rows. None if no segment has both classes; likewise `lowest` and `highest`."""
    lowest: float | None
    """The least AUC of any segment."""
    highest: float | None
    confidence_level: float
    stated_prevalence: float | None = field(default=None, metadata=UNEXPORTED)


@dataclass(frozen=True, repr=False, eq=False)
class SegmentOutcomes(Record):
    """What one threshold does in each segment."""

    by: tuple[str, ...]
    threshold: float | None
    confidence_level: float
    segments: "pl.DataFrame"
    """The rows of `Breakdown.at`."""


@dataclass(frozen=True, repr=False, eq=False)
class Cross(Record):
    """The pooled AUC split by segment: `pooled = within_share * within + (1 - within_share) * between`."""

    table: "pl.DataFrame"
    """A row for each `positives_from` and `negatives_from`: `roc_auc`, `low`, `high` and its `share` of all pairs."""
    pooled: float
    within: float | None
    """The AUC over the pairs whose rows are in one segment; None if there are no such pairs. Likewise `between`."""
    between: float | None
    within_share: float
    confidence_level: float
