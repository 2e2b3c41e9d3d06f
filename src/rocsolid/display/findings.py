"""The record in which a command or a report gathers all that it was asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from rocsolid.display.document import Document, Remark, remarks
from rocsolid.display.result import Result, plain

if TYPE_CHECKING:
    from rocsolid.display.chart_data import Chart


Main = TypeVar("Main", bound=Result, covariant=True)


@dataclass(frozen=True, repr=False, eq=False)
class Findings(Result, Generic[Main]):
    """A result, and further ones under their names."""

    main: Main
    more: Mapping[str, Result | Sequence[Result]] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    """Remarks on how to read the text. The JSON has no need of them."""
    breakdown: Any = None
    """The `Breakdown` whose summary is among the further results. A report draws its segments' curves."""

    def records(self, name: str) -> Sequence[Any]:
        """Returns the further results of one name."""
        found = self.more.get(name, ())
        return [found] if isinstance(found, Result) else found

    def first(self, name: str) -> Any:
        """Returns the first further result of one name, or None."""
        return next(iter(self.records(name)), None)

    @property
    def further(self) -> list[Result]:
        """All the further results."""
        return [record for name in self.more for record in self.records(name)]

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields of the main result and then the others. A breakdown's table and mean come to the top."""
        found: dict[str, Any] = self.main.to_dict() | plain(self.more)
        if breakdown := found.get("breakdown"):
            grouped = "grouped_" + breakdown.get("metric", "roc_auc").removeprefix("roc_")
            found |= {grouped: breakdown.pop("mean"), "segments": breakdown.pop("segments")}
        return found

    def describe(self) -> Document:
        """Returns the main result, then the others without the remarks that it has made already."""
        main, further = self.main.describe(), (part for record in self.further for part in record.titled())
        said = {part for part in main if isinstance(part, Remark)}
        unsaid = (part for part in further if not (isinstance(part, Remark) and part in said))
        return [*main, *unsaid, *remarks(self.remarks)]

    def charts(self) -> list["Chart"]:
        """Returns the charts of the segments, then those of all results in order."""
        return [chart for record in (*self.records("breakdown"), self.main, *self.further) for chart in record.charts()]
