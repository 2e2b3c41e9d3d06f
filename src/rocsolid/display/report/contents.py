"""What a report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocsolid.arrays import Floats
from rocsolid.display.chart_data import Chart, Curves
from rocsolid.display.result import Result


@dataclass(frozen=True, eq=False)
class Stops:
    """The thresholds that a slider takes on one curve, from flagging nothing to all. NaN is a rate of no rows."""

    name: str | None
    direction: str
    is_weighted: bool
    prevalence: float
    """That of `rates`: the stated one or, with none, the sample's."""
    is_restated: bool
    thresholds: Sequence[str | None]
    """Each with the digits that give the same counts when it is passed back."""
    n_thresholds: int
    """The number of distinct scores, of which the stops may be only some."""
    start: int
    counts: dict[str, list[float]]
    """`tp`, `fp`, `fn` and `tn` at each stop: whole numbers, or sums of weight."""
    rates: dict[str, Floats]
    """The rates at each stop, by their names in an operating point."""
    restated: dict[str, Floats]
    """`precision` and `npv`, by other prevalence and stop."""


@dataclass(frozen=True, eq=False)
class Explorer:
    """ROC and precision-recall curves, and the stops on each."""

    noun: str
    """What each curve is of: a model, a class or a segment."""
    roc: Curves
    pr: Curves
    stops: Sequence[Stops]
    prevalences: Sequence[float]
    """The others to choose from."""


@dataclass(frozen=True, eq=False)
class Section:
    """A result, which brings its own text and charts."""

    record: Result
    details: Sequence[Result] = ()
    """Further results that are shown under it."""


@dataclass(frozen=True, eq=False)
class Report:
    """The result that a report is about, and what it goes on to."""

    main: Section
    subject: Result
    """What all its figures are of."""
    methods: Sequence[str]
    """How the methods paragraph starts, before the sentences of each result."""
    explorer: Explorer | None = None
    score_charts: Sequence[Chart] = ()
    more: Sequence[Section] = ()
