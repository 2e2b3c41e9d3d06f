"""The size that a study needs."""

from dataclasses import dataclass

from rocsolid.results.record import Record


@dataclass(frozen=True, repr=False)
class SampleSize(Record):
    """The rows of each class that a study needs, rounded up, and the aim that they meet. The other aim is `None`."""

    n_positive: int
    n_negative: int
    auc: float
    """The AUC that the model is expected to have."""
    negatives_per_positive: float
    power: float | None = None
    """The chance that a two-sided test at `significance_level` tells that AUC from 0.5."""
    significance_level: float | None = None
    width: float | None = None
    """From end to end, of the default interval at `confidence_level`."""
    confidence_level: float | None = None
