"""A result in words and tables, before it becomes text, Markdown, HTML or LaTeX."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from rocsolid.errors import escaped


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
    marked: Collection[int] = ()
    """The positions of the rows that a report highlights."""

    def of_columns(self, columns: Sequence[int]) -> "Table":
        """Returns the table of some columns, in rising order."""
        header, *rows = ([row[column] for column in columns] for row in (self.header, *self.rows))
        return Table(header, rows, sum(column < self.text_columns for column in columns), marked=self.marked)

    def folded(self) -> list["Table"]:
        """Returns the table whole, or in two parts that both have its first column."""
        if (at := self.folds_at) is None:
            return [self]
        return [self.of_columns(range(at)), self.of_columns([0, *range(at, len(self.header))])]


class Remark(NamedTuple):
    """Something that the reader should know before trusting the figures."""

    text: str


Part: TypeAlias = Heading | Facts | Table | Remark | str
Document: TypeAlias = list[Part]
"""A plain string is a paragraph. Any string may hold the user's text, which every form keeps as text."""

_CLINICAL_NAMES = {"Recall": "sensitivity", "Precision": "positive predictive value"}

LEFT_TO_RIGHT_MARK = "\u200e"
"""An invisible letter. After Hebrew or Arabic, it keeps the numbers that follow from being set right to left."""
# A name runs from such a letter to its closing quote, to an operator, or to the end of the text.
_RIGHT_TO_LEFT_NAME = re.compile(
    r"[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
    r'.*?(?="(?!\w)| [/<>=]=? |$)'
)


def printable(text: str) -> str:
    """Returns text in which no character can move a terminal's cursor or reorder what stands beside it."""
    return _RIGHT_TO_LEFT_NAME.sub(rf"\g<0>{LEFT_TO_RIGHT_MARK}", escaped(text))


def mid_sentence(name: str) -> str:
    """Returns a figure's name as it stands within a sentence: `average precision`, but `ROC AUC` and `Gini`."""
    keeps_capital = name[:2].isupper() or re.match(r"Brier|Gini|Matthews|\w+'s", name)
    return name if keeps_capital else name[0].lower() + name[1:]


def with_clinical_name(title: str) -> str:
    """Returns the title of a figure that starts with a rate, with the name that clinicians have for that rate."""
    return re.sub(r"^(Recall|Precision)\b", lambda found: f"{found[0]} ({_CLINICAL_NAMES[found[0]]})", title)


def cells_wide(text: str) -> int:
    """Returns the columns of a terminal that text takes: two for an ideograph, and none for an accent."""
    spacing = (char for char in text if not unicodedata.combining(char) and char != LEFT_TO_RIGHT_MARK)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in spacing)


def remarks(texts: Iterable[str]) -> Document:
    """Returns each remark once."""
    return [Remark(text) for text in dict.fromkeys(texts)]
