"""What was evaluated: the record of the rows, its text, and the methods that hold for all their figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rocsolid.counting.clusters import n_clusters
from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts
from rocsolid.display.result import UNEXPORTED, Result
from rocsolid.engines.job import Counted
from rocsolid.errors import quoted
from rocsolid.inputs.ignored import MISSING_VALUE

_GRADES_SHOWN = 30

AREAS = (
    "We measured discrimination by the area under the empirical receiver operating characteristic curve (ROC AUC), "
    "counting tied pairs as one half, and by average precision, summed over steps without interpolation."
)
"""The sentence of a methods paragraph that defines the two areas."""


@dataclass(frozen=True, repr=False)
class Subject(Result):
    """What was evaluated."""

    title = "Evaluated"

    labels: str | None
    """The name of the column, if it has one; likewise `scores`."""
    scores: str | None
    positive: Any
    negative: Any
    direction: str
    n_positive: int
    n_negative: int
    n_dropped: int
    n_clusters: int | None
    is_weighted: bool
    prevalence: float
    """The stated prevalence or, with none, the sample's."""
    sample_prevalence: float
    dropped_for: str = field(metadata=UNEXPORTED)
    """What each dropped row has, in words."""
    origin: str | None = field(metadata=UNEXPORTED)
    """How the classes and the weights were made, where they were not given."""
    grades: tuple[Any, ...] | None = field(metadata=UNEXPORTED)
    """The ordered categories that the scores stand for, from 0 up."""

    @classmethod
    def of(cls, counted: Counted) -> "Subject":
        """Returns the subject of some counted rows."""
        naming, ranking = counted.naming, counted.ranking
        return cls(
            naming.labels,
            naming.scores,
            *naming.classes,
            ranking.tally.order.direction,
            counted.n_positive,
            counted.n_negative,
            counted.n_dropped,
            n_clusters(ranking),
            ranking.is_weighted,
            counted.prevalence,
            counted.sample_prevalence,
            naming.dropped_for,
            naming.origin,
            naming.grades,
        )

    def describe(self) -> Document:
        """Returns the classes, the prevalence and the direction."""
        return [facts(self)]


def facts(subject: Subject) -> Facts:
    """Returns what was evaluated."""
    among = "" if subject.labels is None else f" in {quoted(subject.labels)}"
    scores = "scores" if subject.scores is None else f"values of {quoted(subject.scores)}"
    prevalence = numbers.percent(subject.prevalence)
    if subject.prevalence != subject.sample_prevalence:
        prevalence += f" as stated; {numbers.percent(subject.sample_prevalence)} in the sample"
    items = [
        ("Positives", f"{numbers.counted(subject.n_positive, 'row')} labelled {quoted(subject.positive)}{among}"),
        ("Negatives", f"{numbers.counted(subject.n_negative, 'row')} labelled {quoted(subject.negative)}"),
        ("Prevalence", prevalence + ", weighted" * subject.is_weighted),
        ("Direction", f"{subject.direction} {scores} mean positive"),
    ]
    if subject.grades is not None:
        shown = ", ".join(f"{score} is {quoted(grade)}" for score, grade in enumerate(subject.grades[:_GRADES_SHOWN]))
        items.append(("Grades", shown + ", and so on" * (len(subject.grades) > _GRADES_SHOWN)))
    return Facts([*items, *row_facts(subject.n_clusters, subject.n_dropped, subject.dropped_for)])


def row_facts(n_clusters: int | None, n_dropped: int, dropped_for: str = MISSING_VALUE) -> Iterator[tuple[str, str]]:
    """Returns the clusters and the dropped rows, where there are any."""
    if n_clusters is not None:
        yield "Clusters", f"{n_clusters:,}"
    if n_dropped:
        yield "Dropped", f"{numbers.counted(n_dropped, 'row')} with {dropped_for}"


def general_methods(subjects: Sequence[Subject]) -> list[str]:
    """Returns how the methods paragraph of a report on some distinct sets of rows starts."""
    sizes = "; ".join(f"{own.n_positive:,} positive and {own.n_negative:,} negative observations" for own in subjects)
    causes = dict.fromkeys(own.dropped_for for own in subjects if own.n_dropped)
    found = [
        f"We evaluated {f'{len(subjects)} samples: ' * (len(subjects) > 1)}{sizes}.",
        *dict.fromkeys(own.origin for own in subjects if own.origin),
        *methods_on_dropped(sum(own.n_dropped for own in subjects), " or ".join(causes)),
        *methods_on_design(any(own.is_weighted for own in subjects), sum(own.n_clusters or 0 for own in subjects)),
    ]
    if stated := {own.prevalence for own in subjects if own.prevalence != own.sample_prevalence}:
        at = " and ".join(map(numbers.percent, sorted(stated)))
        found.append(f"Measures that depend on the prevalence are stated at a prevalence of {at}.")
    return found


def methods_on_dropped(n_dropped: int, dropped_for: str = MISSING_VALUE) -> Iterator[str]:
    """Returns the sentence on the dropped rows, if there are any."""
    if n_dropped:
        yield f"We excluded {numbers.counted(n_dropped, 'observation')} with {dropped_for}."


def methods_on_design(is_weighted: bool, n_clusters: int | None) -> Iterator[str]:
    """Returns the sentences on weights and clusters, where there are any."""
    if is_weighted:
        yield "Observations were weighted, and variances allow for the weights."
    if n_clusters:
        yield f"Variances allow for dependence within {numbers.counted(n_clusters, 'cluster')} (Obuchowski, 1997)."
