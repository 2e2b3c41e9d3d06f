"""What all results share: strict JSON, and one text for a terminal and a notebook."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

UNEXPORTED = {"exported": False}
"""The metadata of a field that `to_dict` leaves out."""


def plain(value: Any) -> Any:
    """A value as strict JSON has it."""
    if isinstance(value, Record):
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


class Record:
    """The base of a frozen dataclass that is a result. Declare it with `repr=False`."""

    def __post_init__(self) -> None:
        vars(self).update({name: FrozenDict(value) for name, value in vars(self).items() if type(value) is dict})

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON: infinities are `"inf"` and `"-inf"`, and what is unknown is `None`."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {
            field.name: plain(getattr(self, field.name)) for field in fields if field.metadata.get("exported", True)
        }

    def _shown(self, form: str) -> str:
        from rocsolid.display.summaries import show

        return show(self, form)

    def __repr__(self) -> str:
        return self._shown("text")

    def _repr_html_(self) -> str:
        return self._shown("html")

    def to_markdown(self) -> str:
        """The result as Markdown, for a pull request or a wiki."""
        return self._shown("markdown")


class Summarized:
    """The base of a result that has verbs. It is shown as the record that its `summary` gives."""

    def summary(self) -> Record:
        """The main figures as a frozen record."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The summary as strict JSON."""
        return self.summary().to_dict()

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
