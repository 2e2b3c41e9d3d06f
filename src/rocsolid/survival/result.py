"""The records of an evaluation and of a comparison on times to an event, and their text."""

from dataclasses import dataclass, field
from typing import Any

from rocsolid.differences.result import Compared
from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, remarks
from rocsolid.display.result import UNEXPORTED, Result
from rocsolid.errors import option, quoted
from rocsolid.inference.result import Estimate, estimate_table
from rocsolid.subject import row_facts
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
            model.time, naming.labels, naming.classes.positive, *sizes, rows.weight is not None, follow_up.times[-1]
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


@dataclass(frozen=True, repr=False)
class SurvivalSummary(Cohort):
    """How well one model puts the times in order."""

    direction: str
    concordance: Estimate

    def describe(self) -> Document:
        """Returns the cohort, Harrell's C and what that means."""
        found, notes = self.concordance, list(self.concordance.remarks)
        if found.high is not None and found.high < 0.5:
            other = "lower" if self.direction == "higher" else "higher"
            notes.append(
                f"The concordance is below 0.5 beyond doubt. If {other} scores mean sooner, pass "
                f"{option('direction', other)}."
            )
        finding = (
            f"The row that has the event first has the {self.direction} score in {numbers.percent(found.value)} of the "
            "pairs whose order is known, counting ties as half."
        )
        return [*super().describe(), estimate_table([found]), finding, *remarks(notes)]


@dataclass(frozen=True, repr=False)
class SurvivalComparisonSummary(Cohort):
    """Several models compared on how well they put the times in order."""

    concordance: Compared

    def describe(self) -> Document:
        """Returns the cohort and the comparison on Harrell's C."""
        return [*super().describe(), *self.concordance.describe()]
