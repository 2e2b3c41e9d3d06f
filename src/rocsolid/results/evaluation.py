"""The records of one model's evaluation."""

from dataclasses import dataclass
from typing import Any

from rocsolid.results.estimate import Estimate
from rocsolid.results.record import Record


@dataclass(frozen=True, repr=False)
class Pairs(Record):
    """The positive-negative pairs that are in the right order, tied, and in the wrong order."""

    concordant: float
    tied: float
    discordant: float
    u: float
    """Mann-Whitney's U: the concordant pairs and half of the tied ones."""


@dataclass(frozen=True, repr=False)
class Subject(Record):
    """What was evaluated."""

    labels: str | None
    """The name of the column, if it has one; likewise `scores`."""
    scores: str | None
    positive: Any
    negative: Any
    direction: str
    n_positive: int
    n_negative: int
    n_dropped: int
    n_clusters: int | None
    is_weighted: bool
    prevalence: float
    """The stated prevalence or, with none, the sample's."""
    sample_prevalence: float


@dataclass(frozen=True, repr=False)
class Summary(Subject):
    """The main figures of an evaluation."""

    roc_auc: Estimate
    average_precision: Estimate
    gini: Estimate
    ks: Estimate
    eer: Estimate
    tied_share: float
    """Of the positive-negative pairs."""
    n_distinct_scores: int
    remarks: tuple[str, ...]
