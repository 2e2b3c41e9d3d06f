"""The records of an evaluation and of a comparison on times to an event, and their text."""

from dataclasses import dataclass, field
from typing import Any

from rocsolid.differences.result import Compared
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart
from rocsolid.display.document import Document, Facts, remarks
from rocsolid.display.result import UNEXPORTED, Opening, Result
from rocsolid.errors import option, quoted
from rocsolid.inference.result import Estimate, estimate_table, methods_on, with_interval
from rocsolid.subject import methods_on_design, methods_on_dropped, row_facts
from rocsolid.survival.reading import Followed


@dataclass(frozen=True, repr=False)
class Cohort(Result):
    """The rows that were followed."""

    title = "Evaluated"

    time: str | None
    """The name of the column, if it has one; likewise `event`."""
    event: str | None
    positive: Any
    n_events: int
    n_competing: int
    n_censored: int
    n_dropped: int
    dropped_for: str = field(metadata=UNEXPORTED)
    n_clusters: int | None
    is_weighted: bool
    longest_time: float

    @classmethod
    def of(cls, model: Followed) -> "Cohort":
        """Returns the cohort that a model scored."""
        follow_up, naming, rows = model.follow_up, model.counted.naming, model.follow_up.rows
        n_events, n_competing, n_censored = map(
            follow_up.n_rows, (follow_up.is_event, follow_up.is_competing, follow_up.is_censored)
        )
        n_clusters = None if rows.cluster is None else int(rows.cluster.max()) + 1
        sizes = n_events, n_competing, n_censored, rows.n_dropped, naming.dropped_for, n_clusters
        return cls(
            model.time,
            naming.labels,
            naming.classes.positive,
            *sizes,
            rows.weight is not None,
            float(follow_up.times[-1]),
        )

    def describe(self) -> Document:
        """Returns how many rows ended in each way."""
        among, of_times = ("" if name is None else f" in {quoted(name)}" for name in (self.event, self.time))
        items = [("Events", f"{numbers.counted(self.n_events, 'row')} labelled {quoted(self.positive)}{among}")]
        if self.n_competing:
            items.append(("Competing", f"{numbers.counted(self.n_competing, 'row')} with another event"))
        items.append(("Censored", numbers.counted(self.n_censored, "row")))
        items.append(("Follow-up", f"up to {self.longest_time:g}{of_times}" + ", weighted" * self.is_weighted))
        return [Facts([*items, *row_facts(self.n_clusters, self.n_dropped, self.dropped_for)])]

    def general_methods(self) -> list[str]:
        """Returns how the methods paragraph of a report starts."""
        competing = f", {self.n_competing:,} with a competing event" * bool(self.n_competing)
        with_competing = " A competing event outlasted every later event (Wolbers and others, 2014)."
        return [
            f"We followed {self.n_events:,} observations with the event{competing} and {self.n_censored:,} censored.",
            *methods_on_dropped(self.n_dropped, self.dropped_for),
            *methods_on_design(self.is_weighted, self.n_clusters),
            "The concordance is that of Harrell and others (1982) or, where so named, of Uno and others (2011), with "
            "tied scores counted as one half and the chance of being censored taken as known."
            + with_competing
            * bool(self.n_competing),
        ]


@dataclass(frozen=True, repr=False)
class SurvivalSummary(Cohort):
    """How well one model puts the times in order."""

    direction: str
    concordance: Estimate

    def describe(self) -> Document:
        """Returns the cohort, the concordance and what that means."""
        found, notes = self.concordance, list(self.concordance.remarks)
        if found.high is not None and found.high < 0.5:
            other = "lower" if self.direction == "higher" else "higher"
            notes.append(
                f"The concordance is below 0.5 beyond doubt. If {other} scores mean sooner, pass "
                f"{option('direction', other)}."
            )
        return [*super().describe(), estimate_table([found]), self._finding, *remarks(notes)]

    @property
    def _finding(self) -> str:
        return (
            f"The row that has the event first has the {self.direction} score in "
            f"{numbers.percent(self.concordance.value)} of the pairs whose order is known, counting ties as half."
        )

    def methods(self) -> list[str]:
        """Says how the interval was made."""
        return methods_on([self.concordance], self.concordance.name)

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        evaluated, *rest = self.describe()
        support = f"That share is {self.concordance.name}, {with_interval(self.concordance)}."
        return Opening.of("Model evaluation", self._finding, support, [evaluated], rest)


@dataclass(frozen=True, repr=False)
class SurvivalComparisonSummary(Cohort):
    """Several models compared on how well they put the times in order."""

    concordance: Compared

    def describe(self) -> Document:
        """Returns the cohort and the comparison on the concordance."""
        return [*super().describe(), *self.concordance.describe()]

    def charts(self) -> list[Chart]:
        """Returns the differences from the baseline."""
        return self.concordance.charts()
