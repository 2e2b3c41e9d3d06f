"""What flagging at one threshold brings."""

from dataclasses import dataclass
from typing import Any

from rocsolid.results.estimate import Estimate
from rocsolid.results.record import Record


@dataclass(frozen=True, repr=False)
class Rates(Record):
    """The rates at a threshold. A rate of no rows is `None`, and those that mix the classes are at `prevalence`."""

    recall: Estimate
    fpr: Estimate
    fnr: Estimate
    specificity: Estimate
    precision: Estimate | None
    npv: Estimate | None
    f1: Estimate
    accuracy: Estimate
    flagged_share: Estimate
    """Of all rows: the alerts that the threshold brings."""
    youden: Estimate
    """`recall - fpr`."""
    lift: Estimate | None
    """The precision over the prevalence."""
    positive_likelihood_ratio: Estimate | None
    negative_likelihood_ratio: Estimate | None
    cost: Estimate | None
    """Per row, where the costs of the errors were given."""

    @property
    def tpr(self) -> Estimate:
        """The recall."""
        return self.recall

    @property
    def sensitivity(self) -> Estimate:
        """The recall."""
        return self.recall


@dataclass(frozen=True, repr=False)
class OperatingPoint(Rates):
    """The counts and rates at a threshold. Counts are the sample's: rows, or with `weight` sums of weight."""

    threshold: float | None
    """`None` flags nothing."""
    tp: float
    fp: float
    fn: float
    tn: float
    direction: str
    prevalence: float
    """The stated prevalence or, with none, the sample's."""
    sample_prevalence: float
    rule: str
    """What set the threshold: a keyword of `at`, or a criterion of `best`."""
    limit: float | None
    """The constraint's value, if there was one."""
    remarks: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON, with the threshold and the counts first."""
        return dict.fromkeys(["threshold", "tp", "fp", "fn", "tn"]) | super().to_dict()


@dataclass(frozen=True, repr=False)
class BestPoint(OperatingPoint):
    """The operating point that is best on this sample."""

    fp_cost: float | None
    fn_cost: float | None
    on_new_data: Rates
    """The rates to expect of this threshold, corrected for its having been chosen on this sample."""
