"""The records of a comparison of models."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from rocsolid.results.estimate import Estimate, Significance
from rocsolid.results.evaluation import Subject
from rocsolid.results.record import Record

if TYPE_CHECKING:
    import polars as pl

Verdict: TypeAlias = Literal["better", "not worse", "worse", "inconclusive"]


@dataclass(frozen=True, repr=False, kw_only=True)
class Difference(Estimate):
    """A candidate's figure less the baseline's. The intervals of several candidates hold together."""

    pvalue: float | None
    """Two-sided, of no difference, for this candidate alone."""
    adjusted_pvalue: float | None
    """Holm's, for the number of candidates. It is below the significance level when the interval leaves out 0."""
    verdict: Verdict
    """Whether the interval lies above 0, at or above `-margin`, below `-margin`, or across it."""


@dataclass(frozen=True, repr=False)
class Compared(Record):
    """Some models compared on one figure."""

    name: str
    """Of the figure."""
    baseline: Any
    paired: bool
    """Whether the models scored the same rows."""
    margin: float
    confidence_level: float
    estimates: dict[Any, Estimate]
    """Of each model, the baseline first."""
    differences: dict[Any, Difference]
    """Of each model but the baseline."""
    overall: Significance
    """The test that all models are equal."""
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Models(Record):
    """What was compared."""

    baseline: Any
    paired: bool
    """Whether the models scored the same rows."""
    models: dict[Any, Subject]


@dataclass(frozen=True, repr=False)
class ComparisonSummary(Models):
    """The main figures of a comparison."""

    gaps: dict[str, int]
    """The rows dropped from all models for a gap in each column that has any. A row may have several."""
    roc_auc: Compared
    average_precision: Compared


@dataclass(frozen=True, repr=False, eq=False)
class SegmentComparisonSummary(Record):
    """Some models compared on one figure within each segment, and on average."""

    name: str
    """Of the figure."""
    metric: str
    """The figure's column in `segments`."""
    segments: "pl.DataFrame"
    """A row for each segment and candidate."""
    n_groups: int
    n_groups_used: int
    """The segments that have both classes."""
    confidence_level: float
    mean: Compared | None
    """None if no segment has both classes."""
