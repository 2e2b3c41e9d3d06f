"""The records of a multiclass or multilabel evaluation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from rocsolid.results.estimate import Estimate
from rocsolid.results.record import Record

if TYPE_CHECKING:
    import polars as pl


def weakest(classes: "pl.DataFrame", most: int) -> "pl.DataFrame":
    """A table of classes or, if it has more than `most`, those with the lowest AUC from the lowest up."""
    return classes if len(classes) <= most else classes.sort("roc_auc", maintain_order=True).head(most)


@dataclass(frozen=True, repr=False, kw_only=True)
class Averaged(Estimate):
    """An estimate that is an average over classes or labels."""

    strategy: str
    """`ovr` for each against the rest, or `ovo` for each against each other."""
    average: str
    """`macro`, `weighted` or `micro`."""


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassSummary(Record):
    """The main figures of a multiclass or multilabel evaluation."""

    task: Literal["multiclass", "multilabel"]
    labels: str | None
    """The name of the column of classes, if it has one."""
    direction: str
    softmax: bool
    n_rows: int
    n_dropped: int
    """The rows left out of every column for a missing value."""
    n_dropped_cells: int
    """The cells left out for a missing value, those of the dropped rows among them."""
    n_clusters: int | None
    is_weighted: bool
    is_prevalence_stated: bool
    roc_auc: Averaged
    """The one-vs-rest macro average, as is `average_precision`."""
    average_precision: Averaged
    other_averages: tuple[Averaged, ...]
    table: "pl.DataFrame"
    """A row for each class or label, in column order."""
    remarks: tuple[str, ...]
