"""The record of an evaluation over time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocsolid.results.estimate import Estimate
from rocsolid.results.record import Record

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False, eq=False)
class MonitorSummary(Record):
    """The figures of each period, and whether the AUC has dropped."""

    time: str | None
    """The name of the column, if it has one."""
    every: str
    clock: str | None
    """The time zone whose days and hours the periods follow, if the times have one."""
    periods: "pl.DataFrame"
    """The rows of `Monitor.table`."""
    reference: Estimate
    """The AUC that each period is held to."""
    n_reference: int
    """The first periods that are the reference; 0 if that is another evaluation."""
    n_tested: int
    """The later periods that have both classes."""
    n_alerts: int
    threshold: float | None
    n_dropped: int
    """The rows that are in no period's AUC, for having any missing value."""
    n_unlabelled: int
    """Those among them that lack only a label, and so count in the median score and the drift of their period."""
    confidence_level: float
    stated_prevalence: float | None
