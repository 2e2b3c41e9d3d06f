"""The records in which a command gathers all that it was asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rocsolid.results.evaluation import Subject
from rocsolid.results.record import Record, plain

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False, eq=False)
class SegmentOutcomes(Record):
    """What one threshold does in each segment."""

    by: tuple[str, ...]
    threshold: float | None
    confidence_level: float
    segments: "pl.DataFrame"
    """The rows of `Breakdown.at`."""


@dataclass(frozen=True, repr=False)
class Models(Record):
    """What was compared: some models on the same rows."""

    baseline: Any
    paired: bool
    models: dict[Any, Subject]


@dataclass(frozen=True, repr=False, eq=False)
class Findings(Record):
    """A result, and further ones under their names."""

    main: Record
    more: Mapping[str, Record | Sequence[Record]] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    """On how to read the text. The JSON has no need of them."""

    def records(self, name: str) -> Sequence[Any]:
        """The further results of one name."""
        found = self.more.get(name, ())
        return [found] if isinstance(found, Record) else found

    def to_dict(self) -> dict[str, Any]:
        """One object: the fields of the main result, then the others. A breakdown's table and mean come to the top."""
        found: dict[str, Any] = self.main.to_dict() | plain(self.more)
        if breakdown := found.get("breakdown"):
            found |= {"grouped_auc": breakdown.pop("mean"), "segments": breakdown.pop("segments")}
        return found
