"""A result in words and tables, before it becomes text, Markdown, HTML or LaTeX."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias


class Heading(NamedTuple):
    """The title of a result, or of a part of it."""

    text: str


class Facts(NamedTuple):
    """Named values, a line each."""

    items: Sequence[tuple[str, str]]


class Bold(str):
    """A cell that stands out. Plain text gives it a star."""

    __slots__ = ()


class Table(NamedTuple):
    """Cells that are text already. The first `text_columns` are aligned left, and the rest right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    folds_at: int | None = None
    """The column from which a wide table goes on below, in a terminal and in a report."""

    def folded(self) -> list["Table"]:
        """Returns the table whole, or in two parts that both have its first column."""
        if (at := self.folds_at) is None:
            return [self]
        header, *rows = ([row[0], *row[at:]] for row in (self.header, *self.rows))
        return [Table(self.header[:at], [row[:at] for row in self.rows], self.text_columns), Table(header, rows)]


class Remark(NamedTuple):
    """Something that the reader should know before trusting the figures."""

    text: str


Part: TypeAlias = Heading | Facts | Table | Remark | str
Document: TypeAlias = list[Part]
"""A plain string is a paragraph. Any string may hold the user's text, which every form keeps as text."""

_CLINICAL_NAMES = {"Recall": "sensitivity", "Precision": "positive predictive value"}


def printable(text: str) -> str:
    """Returns text in which no character can move a terminal's cursor or reorder the line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda found: ascii(found[0])[1:-1], text)


def mid_sentence(name: str) -> str:
    """Returns a figure's name as it stands within a sentence: `average precision`, but `ROC AUC` and `Gini`."""
    keeps_capital = name[:2].isupper() or re.match(r"Brier|Gini|Matthews|\w+'s", name)
    return name if keeps_capital else name[0].lower() + name[1:]


def with_clinical_name(title: str) -> str:
    """Returns the title of a figure that starts with a rate, with the name that clinicians have for that rate."""
    return re.sub(r"^(Recall|Precision)\b", lambda found: f"{found[0]} ({_CLINICAL_NAMES[found[0]]})", title)


def cells_wide(text: str) -> int:
    """Returns the columns of a terminal that text takes: two for an ideograph, and none for an accent."""
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def remarks(texts: Iterable[str]) -> Document:
    """Returns each remark once."""
    return [Remark(text) for text in dict.fromkeys(texts)]
