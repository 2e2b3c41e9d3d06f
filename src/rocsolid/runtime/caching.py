"""Results that are computed once and kept."""

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):  # noqa: N801
        """A property that is computed on first use. Before Python 3.12, the standard one makes other threads wait."""

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


class Recent(Generic[T]):
    """The last two results of a computation, by the contents of the array that it was given."""

    def __init__(self) -> None:
        self._results: dict[bytes, T] = {}

    def get(self, array: Any, compute: Callable[[Any], T]) -> T:
        """Returns `compute(array)`, and computes it only if it is not kept."""
        key, results = array.tobytes(), self._results
        if key not in results:
            self._results = results = dict([*list(results.items())[-1:], (key, compute(array))])
        return results[key]


__all__ = ["Recent", "cached_property"]
