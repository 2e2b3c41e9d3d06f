"""The record in which a command or a report gathers all that it was asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from rocsolid.results.record import Record, plain

Main = TypeVar("Main", bound=Record, covariant=True)


@dataclass(frozen=True, repr=False, eq=False)
class Findings(Record, Generic[Main]):
    """A result, and further ones under their names."""

    main: Main
    more: Mapping[str, Record | Sequence[Record]] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    """On how to read the text. The JSON has no need of them."""

    def records(self, name: str) -> Sequence[Any]:
        """The further results of one name."""
        found = self.more.get(name, ())
        return [found] if isinstance(found, Record) else found

    def first(self, name: str) -> Any:
        """The first of those, or None."""
        return next(iter(self.records(name)), None)

    @property
    def further(self) -> list[Record]:
        """All the further results."""
        return [record for name in self.more for record in self.records(name)]

    def to_dict(self) -> dict[str, Any]:
        """One object: the fields of the main result, then the others. A breakdown's table and mean come to the top."""
        found: dict[str, Any] = self.main.to_dict() | plain(self.more)
        if breakdown := found.get("breakdown"):
            grouped = "grouped_" + breakdown.get("metric", "roc_auc").removeprefix("roc_")
            found |= {grouped: breakdown.pop("mean"), "segments": breakdown.pop("segments")}
        return found
