"""A figure with its uncertainty, and a test."""

import math
from dataclasses import dataclass
from typing import Any, Self

from rocsolid.results.record import Record


def known(figure: Any) -> float | None:
    """A figure as a Python float, or None for NaN."""
    return None if figure is None or math.isnan(figure) else float(figure)


@dataclass(frozen=True, repr=False)
class Estimate(Record):
    """A figure and its confidence interval. What the sample cannot tell is `None`, never 0."""

    name: str
    value: float
    low: float | None
    high: float | None
    standard_error: float | None
    confidence_level: float
    method: str
    """How the interval was made."""
    error_bound: float = 0.0
    """The most that `value` can be off for having been computed from bins; 0 when it is exact."""
    remarks: tuple[str, ...] = ()
    better: str | None = "higher"
    """Whether `"higher"` or `"lower"` values are better, or `None` if neither are."""
    least: float = 0.0
    """The least value that the figure can take."""
    most: float = 1.0
    """The largest value that the figure can take."""

    @classmethod
    def of(
        cls,
        name: str,
        value: Any,
        low: Any,
        high: Any,
        standard_error: Any,
        confidence_level: float,
        method: str,
        **more: Any,
    ) -> Self:
        """An estimate from NumPy's numbers, with NaN for what is unknown."""
        return cls(name, float(value), known(low), known(high), known(standard_error), confidence_level, method, **more)

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else repr(self)


@dataclass(frozen=True, repr=False)
class Significance(Record):
    """A two-sided test."""

    name: str
    statistic: float | None
    pvalue: float | None
