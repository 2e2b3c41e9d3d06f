"""The record of a gate."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from rocsolid.results.comparison import Compared
from rocsolid.results.estimate import Estimate
from rocsolid.results.record import Record

Outcome: TypeAlias = Literal["passed", "failed", "cannot tell"]


@dataclass(frozen=True, repr=False)
class Gate(Record):
    """Whether a model has been shown to be good enough."""

    outcome: Outcome
    at_least: float | None
    """The least value that an estimate may have. A comparison has no bounds, since it holds its own margin."""
    at_most: float | None
    evidence: Estimate | Compared

    def __bool__(self) -> bool:
        return self.outcome == "passed"
