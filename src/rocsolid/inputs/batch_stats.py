"""Describes rows that come in batches. The statistics of batches add up, and their sum is judged as one input is."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rocsolid.arrays import Array, Floats
from rocsolid.errors import InputError, listed, option, position, quoted, rows_named_by
from rocsolid.inputs.labels import MOST_LABELS, Classes, choose_classes, label_error
from rocsolid.inputs.rows import MOST_ROWS, Missing, Rows, missing_error, require_class_weights, require_rows

T = TypeVar("T")

UNKNOWN_ROW = "\0row\0"
"""Stands in a message for a row, until it is known how many rows came before its batch."""

_SCORE_TYPES = ("float32", "int32", "int64", "uint64", "float64")
_OTHER_GRADES = "The scores have the categories {} in one batch, and {} in another. Give all batches the same ones."


class Titles(NamedTuple):
    """These are the words by which messages name the labels and the scores."""

    labels: str = "the labels"
    scores: str = "the scores"


class Gaps(NamedTuple):
    """This counts the missing cells of one column. `rank` is the column's position among those in use."""

    rank: int
    size: int
    first_row: int


class Refusal(NamedTuple):
    """This is the message for a batch that could not be read, with the row that `UNKNOWN_ROW` stands for in it."""

    message: str
    row: int


def or_refusal(read: Callable[[], T]) -> T | Refusal:
    """Gives what `read` makes of a batch, or else its error, with the row still to be named."""
    rows_named = [0]

    def name_later(row: int) -> str:
        rows_named.append(row)
        return UNKNOWN_ROW

    try:
        with rows_named_by(name_later):
            return read()
    except InputError as error:
        return Refusal(str(error), rows_named[-1])


def exact_types(scores: Array) -> tuple[str, ...]:
    """Lists the types of the counting core that hold these scores exactly, narrowest first."""
    name = scores.dtype.name
    if scores.dtype.kind == "f":
        return tuple(dict.fromkeys([name, "float64"]))
    low, high = int(scores.min()), int(scores.max())
    holds = {"int32": name == "int32", "int64": high < 2**63, "uint64": low >= 0, "float64": max(-low, high) <= 2**53}
    if not holds["float64"]:
        floats = scores.astype(np.float64)
        holds["float64"] = float(floats.max()) <= np.iinfo(name).max and np.array_equal(floats.astype(name), scores)
    return tuple(name for name, exact in holds.items() if exact)


@dataclass(frozen=True)
class BatchStats:
    """This holds all that matters about some rows apart from the order of their scores, and any faults in them."""

    n_read: int = 0
    """The input's rows, used or not."""
    labels: Mapping[Any, int] = field(default_factory=dict)
    """The input's rows in use, by label."""
    n_negative: int = 0
    n_positive: int = 0
    n_dropped: int = 0
    score_types: tuple[str, ...] = _SCORE_TYPES
    narrow_type: str | None = None
    is_weighted: bool = False
    gaps: Mapping[str, Gaps] = field(default_factory=dict)
    """By the title of each column that has any, unless such rows are to be dropped."""
    refusal: Refusal | None = None
    first_rows: Mapping[Any, int] = field(default_factory=dict)
    """Where each label first stands, as far as that is known."""
    grades: tuple[Any, ...] | None = None
    """The ordered categories whose positions the scores are, if they came as such."""
    dropped_by: Mapping[str, int] = field(default_factory=dict, compare=False)
    """The rows dropped for a gap in each column that has any, by the column's title."""

    def __add__(self, later: "BatchStats") -> "BatchStats":
        labels, gaps = dict(self.labels), dict(self.gaps)
        for label, size in later.labels.items():
            if label in labels or len(labels) < MOST_LABELS:
                labels[label] = labels.get(label, 0) + size
        for title, (rank, size, first_row) in later.gaps.items():
            earlier = gaps.get(title, Gaps(rank, 0, self.n_read + first_row))
            gaps[title] = earlier._replace(size=earlier.size + size)
        narrow_types = {stats.narrow_type for stats in (self, later) if stats.labels}
        refusal = self.refusal or (later.refusal and later.refusal._replace(row=self.n_read + later.refusal.row))
        if self.grades and later.grades and self.grades != later.grades:
            refusal = refusal or Refusal(_OTHER_GRADES.format(listed(self.grades), listed(later.grades)), 0)
        return BatchStats(
            self.n_read + later.n_read,
            labels,
            self.n_negative + later.n_negative,
            self.n_positive + later.n_positive,
            self.n_dropped + later.n_dropped,
            tuple(name for name in self.score_types if name in later.score_types),
            narrow_types.pop() if len(narrow_types) == 1 else None,
            self.is_weighted or later.is_weighted,
            gaps,
            refusal,
            {label: self.n_read + row for label, row in later.first_rows.items() if label in labels}
            | {**self.first_rows},
            self.grades or later.grades,
            Counter(self.dropped_by) + Counter(later.dropped_by) if later.dropped_by else self.dropped_by,
        )

    @classmethod
    def total(cls, batches: Iterable["BatchStats"]) -> "BatchStats":
        """Adds up the statistics of batches that follow each other."""
        return sum(batches, cls())

    @property
    def dtype(self) -> np.dtype[Any]:
        """Gives the type in which all the scores compare as the numbers that they are."""
        return np.dtype(self.score_types[0])

    def is_sound(self, positive: Any) -> bool:
        """Tells whether more rows could still make these fit to evaluate."""
        has_faults = self.gaps or self.refusal or not self.score_types
        return not has_faults and choose_classes(list(self.labels), positive) is not None

    def check(self, titles: Titles, positive: Any, missing: Missing | None = "raise") -> None:
        """Refuses the faults that no further rows could mend."""
        if self.refusal is not None:
            message, row = self.refusal
            raise InputError(message.replace(UNKNOWN_ROW, position(row)) if UNKNOWN_ROW in message else message)
        for title, gaps in sorted(self.gaps.items(), key=lambda item: item[1].rank)[:1]:
            raise missing_error(title, gaps.size, position(gaps.first_row), missing)
        if not self.score_types:
            raise InputError(
                f"The batches of {titles.scores} mix types, and float64 cannot hold all their integers exactly. "
                "Pass them all as 64-bit integers or all as floats."
            )
        if self.n_negative + self.n_positive >= MOST_ROWS:
            raise InputError(f"The counts pass the limit of 2**53 rows. Pass them as {option('weight')}.")
        if choose_classes(list(self.labels), positive) is None:
            raise self._label_error(titles, positive) if len(self.labels) > 1 else self._unimplied(titles)

    def classes(self, titles: Titles, positive: Any) -> Classes:
        """Names the two classes, and refuses these rows unless they can be evaluated as they stand."""
        if len(self.labels) != 1 or self.gaps or self.refusal:
            self.check(titles, positive)
        if not self.labels:
            require_rows(Rows((self.n_read,), np.zeros(1, np.bool_), n_dropped=self.n_dropped))
        classes = choose_classes(list(self.labels), positive)
        if classes is None or not self.n_negative or not self.n_positive:
            raise self._label_error(titles, positive)
        return classes

    def check_weights(self, totals: Floats) -> None:
        """Refuses batches whose weights, brought to one unit, leave next to none to a class that has rows."""
        require_class_weights(np.where([self.n_negative > 0, self.n_positive > 0], totals, 1))

    def with_labels_as_text(self) -> "BatchStats":
        """Respells the labels so far as text, for a column that has turned out to hold text."""
        labels, first_rows = (
            {label if isinstance(label, str) else str(label).lower(): value for label, value in of_labels.items()}
            for of_labels in (self.labels, self.first_rows)
        )
        return replace(self, labels=labels, first_rows=first_rows)

    def _label_error(self, titles: Titles, positive: Any) -> InputError:
        are_all = sum(self.labels.values()) == self.n_read
        return label_error(titles.labels, self.labels, self.first_rows, positive, are_all=are_all)

    def _unimplied(self, titles: Titles) -> InputError:
        return InputError(
            f"Found the label {quoted(next(iter(self.labels)))} in {titles.labels}, which is not obviously positive or "
            f"negative. Pass the positive class as {option('positive')}."
        )
