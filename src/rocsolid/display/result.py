"""The base of all results: strict JSON, text in several forms, and a place in a report."""

import dataclasses
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from rocsolid.display.document import Document, Heading, Remark

if TYPE_CHECKING:
    from rocsolid.display.chart_data import Chart


UNEXPORTED = {"exported": False}
"""The metadata of a field that `to_dict` leaves out."""


def plain(value: Any) -> Any:
    """Returns a value as strict JSON has it."""
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(name): plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "to_dicts"):
        return plain(value.to_dicts())
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


class FrozenDict(dict[Any, Any]):
    """A dict that cannot be changed, and unlike a mapping proxy can be pickled."""

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise TypeError("A result is frozen. Make a copy with dict(...) to change it.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class Opening(NamedTuple):
    """The first screen of a report."""

    title: str
    finding: str
    support: str
    """The figures behind the finding, in a sentence or two."""
    cautions: Document
    evaluated: Document
    figures: Document

    @classmethod
    def of(cls, title: str, finding: str, support: str, evaluated: Document, rest: Document) -> "Opening":
        """Moves the remarks up from the rest, to where they are read before the figures."""
        cautions: Document = [part for part in rest if isinstance(part, Remark)]
        figures: Document = [part for part in rest if not isinstance(part, Remark) and part not in (finding, support)]
        return cls(title, finding, support, cautions, evaluated, figures)


class Result:
    """What every result can do. A result is a frozen dataclass that is declared with `repr=False`.

    One that is a record of figures overrides `describe`, and for a report any of `title`, `lead`, `charts`, `methods`
    and `opening`. One that computes its figures on demand overrides `summary`, and is shown as that record is.
    """

    title: ClassVar[str | None] = None
    """The heading under which the result follows another, unless its description starts with one."""

    def __post_init__(self) -> None:
        vars(self).update({name: FrozenDict(value) for name, value in vars(self).items() if type(value) is dict})

    def summary(self) -> "Result":
        """Returns the main figures as a frozen record. A record is its own summary."""
        return self

    def describe(self) -> Document:
        """Returns the result in words and tables."""
        if (summary := self.summary()) is self:
            raise NotImplementedError(f"{type(self).__name__} must override describe or summary.")
        return summary.describe()

    def titled(self) -> Document:
        """Returns the description of a result that follows another, under a heading if it needs one."""
        return self.describe() if self.title is None else [Heading(self.title), *self.describe()]

    def lead(self) -> str | None:
        """Returns the paragraph of the description, if any, that goes first in the result's section of a report."""
        return None

    def charts(self) -> list["Chart"]:
        """Returns the charts that the result holds all the numbers for, so that drawing them computes nothing."""
        return []

    def methods(self) -> list[str]:
        """Returns what the result adds to the methods paragraph of a report, in the words of a paper."""
        return []

    def opening(self, subject: "Result") -> Opening:
        """Returns the first screen of a report on this result, whose figures are those of `subject`."""
        raise NotImplementedError(f"No report opens on a {type(self).__name__}.")

    def to_dict(self) -> dict[str, Any]:
        """Returns the result as strict JSON: infinities are `"inf"` and `"-inf"`, and what is unknown is `None`."""
        if (summary := self.summary()) is not self:
            return summary.to_dict()
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {
            field.name: plain(getattr(self, field.name)) for field in fields if field.metadata.get("exported", True)
        }

    def to_flat_dict(self) -> dict[str, float]:
        """Returns the finite numbers under dotted names, such as `roc_auc.low`, for a tracker such as MLflow."""
        from rocsolid.display.flat import flattened

        return flattened(self.to_dict())

    def to_markdown(self) -> str:
        """Returns the result as Markdown, for a pull request or a wiki."""
        return self._shown("markdown")

    def to_latex(self) -> str:
        """Returns the result as LaTeX that needs no package, with each table as a `tabular`."""
        return self._shown("latex")

    def __repr__(self) -> str:
        return self._shown("text")

    def _repr_html_(self) -> str:
        return self._shown("html")

    def _shown(self, form: str) -> str:
        from rocsolid.display.forms import render

        return render(self.describe(), form)
