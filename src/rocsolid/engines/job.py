"""What an engine is asked to count, and what it gives back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from rocsolid.arrays import Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction, Naming

if TYPE_CHECKING:
    import polars as pl

    from rocsolid.engines.driver import Driver
    from rocsolid.inputs.periods import Times


@dataclass(frozen=True)
class Job:
    """The arguments of `evaluate` that bear on counting, as the caller gave them."""

    labels: Any
    scores: Any
    data: Any = None
    positive: Any = None
    direction: Direction = "higher"
    weight: Any = None
    count: Any = None
    cluster: Any = None
    missing: Missing = "raise"
    max_memory: int | str | None = None
    predicted: Any = None


class Groups(NamedTuple):
    """A ranking with a group for each segment, and a table with a row for each group and the segment's columns."""

    ranking: Ranking
    keys: "pl.DataFrame"


class Timeline(NamedTuple):
    """A ranking with a group for each period that has rows, in order of time."""

    ranking: Ranking
    periods: Ints
    """The number of each group's period."""
    starts: "pl.Series"
    """Of all periods."""
    times: "Times"


@dataclass(frozen=True)
class Counted:
    """A counted job."""

    ranking: Ranking
    naming: Naming
    n_dropped: int = 0
    remarks: tuple[str, ...] = ()
    data: Any = None
    """The table in memory in which a later verb may name columns."""
    regroup: "Driver | None" = None
    """Counts again by some columns or by period, where the rows are not in memory."""
