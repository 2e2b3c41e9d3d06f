"""The page that shows why the area under the ROC curve is the share of pairs ranked correctly."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.resources import files
from typing import Any, Literal

from rocsolid.display.numbers import counted, figure
from rocsolid.display.pages import write_page
from rocsolid.display.score_line import Score, hundredths_line, make_score_line
from rocsolid.inputs.ignored import MISSING_VALUE

MAX_ROWS = 60
"""A lesson has at most this many rows. With more, dots and pairs are too small to point at."""


@dataclass(frozen=True)
class FullData:
    """The class counts and metrics of all the rows, with their weights."""

    n_positive: int
    n_negative: int
    roc_auc: float
    average_precision: float


@dataclass(frozen=True)
class Lesson:
    """A user's rows to show, from 1 to `MAX_ROWS` of them, with no missing score.

    Give `full` whenever the rows are only a sample, or their weights or a stated prevalence are left out.
    """

    is_positive: Sequence[bool]
    scores: Sequence[Score]
    direction: Literal["higher", "lower"] = "higher"
    positive_name: str = "positive"
    negative_name: str = "negative"
    score_name: str = "score"
    full: FullData | None = None
    n_dropped: int = 0
    dropped_for: str = MISSING_VALUE

    @property
    def n_rows(self) -> int:
        """Returns the number of rows in the data, dropped ones included."""
        return (self.full.n_positive + self.full.n_negative if self.full else len(self.scores)) + self.n_dropped

    @property
    def is_sample(self) -> bool:
        """Tells whether the data has evaluated rows that are not shown."""
        return self.n_rows - self.n_dropped > len(self.scores)


def write_explainer(path: str | os.PathLike[str], lesson: Lesson | None = None) -> None:
    """Writes the explainer as one HTML file, which opens on `lesson` or else on an example of eight rows."""
    examples = tomllib.loads(files("rocsolid.display").joinpath("templates/explainer/examples.toml").read_text("utf-8"))
    lines = {"hundredths": asdict(hundredths_line())}
    if lesson is not None:
        line, stops = make_score_line(lesson.scores, descending=lesson.direction == "lower")
        lines["own"] = asdict(line)
        examples = {"own": _own_example(lesson, stops), **examples}
    write_page(
        path, "explainer/page.html", lesson=lesson, examples=examples, lines=lines, figure=figure, counted=counted
    )


def _own_example(lesson: Lesson, stops: Sequence[int]) -> dict[str, Any]:
    # Sorted, so that the page does not tell which row of the user's file a dot is.
    rows = sorted(zip(stops, lesson.is_positive, strict=True))
    return {
        "title": "Your sample" if lesson.is_sample else "Your data",
        "line": "own",
        "positives": [stop for stop, positive in rows if positive],
        "negatives": [stop for stop, positive in rows if not positive],
    }
