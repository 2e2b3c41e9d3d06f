"""A figure with its uncertainty, and a test."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, SupportsFloat, cast

from rocsolid.display import numbers
from rocsolid.display.document import Document, Table, mid_sentence, remarks, with_clinical_name
from rocsolid.display.result import UNEXPORTED, Result
from rocsolid.inference.wording import in_words, on_intervals

if TYPE_CHECKING:
    import polars as pl


def known(figure: Any) -> float | None:
    """Returns a figure as a Python float, or None for NaN."""
    return None if figure is None or math.isnan(figure) else float(figure)


def _value_of(figure: Any) -> float:
    return figure.value if isinstance(figure, Estimate) else cast(float, figure)


@dataclass(frozen=True, repr=False)
class Estimate(Result):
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
    metric: str | None = None
    """The name by which the figure is asked for, if it has one."""
    better: str | None = "higher"
    """Whether `"higher"` or `"lower"` values are better, or `None` if neither are."""
    least: float = 0.0
    """The least value that the figure can take."""
    most: float = 1.0
    """The largest value that the figure can take."""
    allows_for: frozenset[str] = field(default=frozenset(), compare=False, metadata=UNEXPORTED)
    """The steps of the default interval that `methods` describes beyond the plain ones."""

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
        allows_for: frozenset[str] = frozenset(),
        **more: Any,
    ) -> Self:
        """Makes an estimate from NumPy's numbers, with NaN for what is unknown."""
        return cls(
            name,
            float(value),
            known(low),
            known(high),
            known(standard_error),
            confidence_level,
            method,
            allows_for=allows_for,
            **more,
        )

    def __float__(self) -> float:
        return self.value

    def __round__(self, ndigits: int | None = None) -> float:
        return round(self.value, ndigits)

    def __lt__(self, other: SupportsFloat) -> bool:
        return self.value < _value_of(other)

    def __le__(self, other: SupportsFloat) -> bool:
        return self.value <= _value_of(other)

    def __gt__(self, other: SupportsFloat) -> bool:
        return self.value > _value_of(other)

    def __ge__(self, other: SupportsFloat) -> bool:
        return self.value >= _value_of(other)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else repr(self)

    def describe(self) -> Document:
        """Returns the estimate in a sentence, and its remarks."""
        return [sentence(self), *remarks(self.remarks)]

    def methods(self) -> list[str]:
        """Returns the sentences in which a paper can say how the interval was made."""
        return methods_on([self])


def methods_on(estimates: Iterable[Estimate | None], name: str | None = None) -> list[str]:
    """Says how the intervals of some estimates were made. A `name` stands for all of them."""
    by_method: dict[tuple[str, float], dict[str, frozenset[str]]] = {}
    given = [own for own in estimates if own is not None]
    for own in given:
        if own.low is not None:
            figures = by_method.setdefault((own.method, own.confidence_level), {})
            called = name or mid_sentence(own.name)
            figures[called] = figures.get(called, frozenset()) | own.allows_for
    found = [text for how, figures in by_method.items() for text in on_intervals(figures, *how)]
    bare = dict.fromkeys(name or mid_sentence(own.name) for own in given if own.low is None and not (name and found))
    return [*found, f"We give {in_words(list(bare))} without an interval."] if bare else found


def methods_by_default(name: str, confidence_level: float) -> list[str]:
    """Says that some figures have the default interval."""
    return list(on_intervals({name: frozenset()}, level=confidence_level))


@dataclass(frozen=True, repr=False)
class Significance(Result):
    """A two-sided test."""

    name: str
    statistic: float | None
    pvalue: float | None

    def describe(self) -> Document:
        """Returns the test in a sentence."""
        statistic = numbers.UNKNOWN if self.statistic is None else numbers.amount(self.statistic)
        return [f"{self.name}: statistic {statistic}, p-value {numbers.pvalue(self.pvalue)}"]


def with_remarks(estimate: Estimate, texts: Sequence[str]) -> Estimate:
    """An estimate with some remarks ahead of its own, each made once."""
    return replace(estimate, remarks=tuple(dict.fromkeys([*texts, *estimate.remarks]))) if texts else estimate


def cells(estimate: Estimate) -> list[str]:
    """Returns an estimate's name, value and interval, as part of a table's row."""
    return [
        with_clinical_name(estimate.name),
        numbers.figure(estimate.value),
        numbers.span(estimate.low, estimate.high),
    ]


def estimate_table(estimates: Sequence[Estimate]) -> Table:
    """Returns a row for each of some estimates of one confidence level."""
    return Table(["", "Value", numbers.interval(estimates[0].confidence_level)], list(map(cells, estimates)))


def as_frame(estimates: Mapping[str, Estimate | None]) -> "pl.DataFrame":
    """Returns a row for each estimate: its `metric`, `value`, `low`, `high` and `standard_error`."""
    import polars as pl

    figures = ("value", "low", "high", "standard_error")
    rows = [(name, *(getattr(found, figure, None) for figure in figures)) for name, found in estimates.items()]
    return pl.DataFrame(rows, {"metric": pl.String, **dict.fromkeys(figures, pl.Float64)}, orient="row")


def sentence(estimate: Estimate) -> str:
    """Words an estimate with its interval, and how they were made."""
    method = "" if estimate.low is None else f", {estimate.method} method"
    bound = f", binned to within {estimate.error_bound:.2g}" if estimate.error_bound else ""
    return f"{with_clinical_name(estimate.name)}: {with_interval(estimate)}{method}{bound}"


def with_interval(estimate: Estimate) -> str:
    """Words an estimate for use in a sentence."""
    if estimate.low is None:
        reason = "too few rows or clusters for an interval" if math.isfinite(estimate.value) else "no interval"
        return f"{numbers.figure(estimate.value)} ({reason})"
    interval = f"{numbers.interval(estimate.confidence_level)} {numbers.span(estimate.low, estimate.high)}"
    return f"{numbers.figure(estimate.value)} ({interval})"
