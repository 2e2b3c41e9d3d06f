"""How right a model's scores are as probabilities."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocsolid.results.estimate import Estimate
from rocsolid.results.record import Record

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Record):
    """The scores as probabilities, at `prevalence`. `brier` is `miscalibration - discrimination + uncertainty`."""

    brier: float
    log_loss: float
    """In nats; infinite if a row's own class was given the probability 0."""
    miscalibration: float
    """The part of the Brier score that the best recalibration of this sample would remove."""
    discrimination: float
    """By how much the recalibrated scores beat giving every row the prevalence."""
    uncertainty: float
    """The Brier score of giving every row the prevalence."""
    mean_probability: float
    """Of a positive."""
    bias: float
    """The mean probability less the prevalence."""
    estimates: dict[str, Estimate]
    """`brier`, `log_loss` and `bias`, with their intervals."""
    prevalence: float
    """The stated prevalence or, with none, the sample's."""
    sample_prevalence: float
    direction: str
    """Under `"lower"`, a score is the probability of a negative."""
    curve: "pl.DataFrame"
    """A row for each isotonic step, by rising probability of a positive.

    `least`, `most` and `predicted` are the range and the mean of that probability, `observed` is the share of
    positives with its interval `low` to `high`, and `share` is the step's part of the population. `positives` and
    `negatives` are the sample's.
    """
    remarks: tuple[str, ...]
