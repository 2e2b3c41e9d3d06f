"""What charts are drawn from. Each record is of bounded size, however many rows are behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from rocsolid.arrays import Flags, Floats

CurveKind: TypeAlias = Literal["roc", "pr", "det", "gains"]

PRINT_PIXELS, PAGE_PIXELS = 2000, 600
"""The pixels along an axis of a plot at 600 dots an inch, and along an axis of a chart in a report."""


_CURVES = {
    "roc": ("ROC curve", "Positives found against negatives flagged by mistake. Nearer the top left is better."),
    "pr": ("Precision and recall", "How many flags are right against how many positives are found. Higher is better."),
    "gains": ("Gains", "The positives found by working down the ranking."),
}


class LegendFigure(NamedTuple):
    """A named figure and its interval. What is not known is `None`."""

    name: str
    value: float | None
    low: float | None = None
    high: float | None = None


class Trace(NamedTuple):
    """One curve, and the figure that sums it up."""

    name: str | None
    x: Floats
    y: Floats
    figure: LegendFigure


class Band(NamedTuple):
    """The pointwise interval around a curve."""

    x: Floats
    low: Floats
    high: Floats


class Spot(NamedTuple):
    """An operating point, on a chart's axes."""

    threshold: float | None
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Curves:
    """The curves of one kind, of one model or of several."""

    kind: CurveKind
    traces: Sequence[Trace]
    confidence_level: float
    prevalence: float | None
    """The prevalence of all the curves, or None if theirs differ."""
    least_rates: tuple[float, float] | None = None
    """The false positive and false negative rates at which the axes start, if they are stretched near 0."""
    band: Band | None = None
    spot: Spot | None = None
    note: str | None = None
    """Which curves these are, if there are more."""

    def caption(self) -> tuple[str, str]:
        """Returns the title of the chart in a report, and a sentence on how to read it."""
        if self.kind == "roc" and self.least_rates is not None:
            return "At low false positive rates", "The ROC curve with its left edge stretched."
        return _CURVES[self.kind]


@dataclass(frozen=True, eq=False)
class ScoreAxis:
    """A range of scores."""

    name: str | None
    direction: str
    low: float
    high: float
    share_outside: float
    """The share of the rows whose scores are infinite or lie far outside the range."""
    is_binned: bool
    """Whether each row stands at an edge of its bin, and not at its own score."""
    threshold: float | None = None
    """One to mark."""


@dataclass(frozen=True, eq=False)
class Distributions:
    """How each class scores."""

    axis: ScoreAxis
    classes: tuple[Any, Any]
    """The labels of the negatives and of the positives."""
    edges: Floats
    shares: Floats
    """The share of each class that lies in each bin, with a row for each bin."""

    def caption(self) -> tuple[str, str]:
        """Returns the title of the chart in a report, and a sentence on how to read it."""
        return "Scores of each class", "The less the two overlap, the better the ranking."


@dataclass(frozen=True, eq=False)
class RatesByThreshold:
    """The rates at thresholds from the strictest on. Each holds until the next threshold."""

    axis: ScoreAxis
    thresholds: Floats
    recall: Floats
    fpr: Floats
    precision: Floats

    def caption(self) -> tuple[str, str]:
        """Returns the title of the chart in a report, and a sentence on how to read it."""
        return "Rates by threshold", "What flagging at each threshold brings."


@dataclass(frozen=True, eq=False)
class Reliability:
    """The share of positives against the predicted probability, as the steps of an isotonic fit."""

    fit: Trace
    """Its figure is the Brier score."""
    predicted: Floats
    """The mean probability in each of a few pools of steps, with its share of positives and of the population."""
    observed: Floats
    share: Floats
    band: Band
    """The interval of each step."""
    confidence_level: float

    def caption(self) -> tuple[str, str]:
        """Returns the title of the chart in a report, and a sentence on how to read it."""
        return "Reliability", "Where probabilities mean what they say, the diagonal runs within the band."


@dataclass(frozen=True, eq=False)
class Benefits:
    """The net benefit of acting on one or several models, at each threshold."""

    names: Sequence[str | None]
    thresholds: Floats
    values: Floats
    """It has a row for each model, as `low` and `high` do."""
    low: Floats
    high: Floats
    treat_all: Floats
    confidence_level: float
    note: str | None = None
    """Which models these are, if there are more."""

    def caption(self) -> tuple[str, str]:
        """Returns the title of the chart in a report, and a sentence on how to read it."""
        return "Decision curve", "A model is worth acting on at the thresholds where it lies above both guides."


@dataclass(frozen=True, eq=False)
class Forest:
    """Figures with their intervals, a row each."""

    name: str
    rows: Sequence[LegendFigure]
    confidence_level: float
    overall: LegendFigure | None = None
    baseline: str | None = None
    """The name of the baseline, if the figures are differences from one."""
    note: str | None = None
    """Which rows these are, if there are more."""
    margin: float = 0.0
    """The loss against the baseline that is still not worse."""
    better: str = "higher"
    """Whether `"higher"` or `"lower"` differences are gains."""

    def caption(self) -> tuple[str, str]:
        """Returns the title of the chart in a report, and a sentence on how to read it."""
        if self.baseline is None:
            return self.name, "Each bar is a confidence interval: the longer it is, the less sure the figure."
        side = "right" if self.better == "higher" else "left"
        or_not_worse = f", and one wholly {side} of the dashed margin is not worse" * (self.margin > 0)
        return (
            f"{self.name} against the baseline",
            f"A bar wholly {side} of 0 is better than the baseline{or_not_worse}.",
        )


@dataclass(frozen=True, eq=False)
class TimelineChart:
    """A figure in each period, with NaN for what is not known."""

    name: str
    clock: str | None
    periods: Any
    """The start of each, as `datetime64` on the wall clock or as a whole number."""
    value: Floats
    low: Floats
    high: Floats
    is_alert: Flags
    reference: float | None
    n_reference: int
    confidence_level: float
    note: str | None = None
    """Which periods these are, if there are more."""
    mark: str = "Alert"
    """What `is_alert` stands for: `"Alert"`, or `"Drift"` for a change in either direction."""

    def caption(self) -> tuple[str, str]:
        """Returns the title of the chart in a report, and a sentence on how to read it."""
        change = "An alert is a change for the worse" if self.mark == "Alert" else "Drift is a change, up or down,"
        return f"{self.name} in each period", f"{change} that ordinary variation does not explain."


@dataclass(frozen=True, eq=False)
class ByHorizon:
    """A figure for having an event by each of some times, with NaN for what is not known."""

    name: str
    time: str | None
    """The name of the column of times, if it has one."""
    horizons: Floats
    value: Floats
    low: Floats
    high: Floats
    confidence_level: float

    def caption(self) -> tuple[str, str]:
        """Returns the title of the chart in a report, and a sentence on how to read it."""
        return f"{self.name} by horizon", "How well the scores tell which rows have the event by each time."


Chart: TypeAlias = (
    ByHorizon | Curves | Distributions | RatesByThreshold | Reliability | Benefits | Forest | TimelineChart
)
