"""Defines the options that every command shares: which files and columns to read, and what their values mean."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from rocsolid.cli.parameters import COLUMNS, MEANING, READING, REPEATED, SWITCH
from rocsolid.cli.printing import tell
from rocsolid.errors import InputError, listed, option, quoted, rows_named_by
from rocsolid.files.names import folded, matches
from rocsolid.files.request import Column, DecimalMark, Request, Role
from rocsolid.inputs.options import DateOrder

if TYPE_CHECKING:
    from rocsolid.files.predictions import Predictions

Files = Annotated[
    str,
    Parameter(
        name="FILE",
        help="Delimited text, JSON, a workbook, Parquet, Arrow, NumPy, Stata, SPSS or SAS; a folder or quoted glob of "
        "parts; or - for standard input. Several files are one model each, matched by --id or --by-order.",
    ),
]
Prevalence = Annotated[
    str | None,
    Parameter(group=MEANING, metavar="P", help="The share of positives in the population, where the file's differs."),
]
MaxMemory = Annotated[
    str | None,
    Parameter(group=READING, metavar="SIZE", help="The memory to use, such as 2GB. By default, half of what is free."),
]

_COLUMN = Parameter(group=COLUMNS, metavar="COL")
_DIRECTIONS = ("higher", "lower")


def items_of(text: str) -> list[str]:
    """Splits an option's value at its commas. An item that has one stands in double quotes."""
    return next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])


def _refuse_saved_counts(files: Sequence[str]) -> None:
    from rocsolid.engines.saved import holds_counts

    if file := next(filter(holds_counts, files), None):
        raise InputError(f"{quoted(file)} holds saved counts, and no rows. Evaluate it with rocsolid merge.") from None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """These options say how to read predictions."""

    label: Annotated[tuple[str, ...], _COLUMN, REPEATED] = ()
    """The true classes; repeat it for a multilabel model. May be left out where only one column can be meant."""
    score: Annotated[tuple[str, ...], _COLUMN, REPEATED] = ()
    """The scores, or COL[1] for an element of vectors; repeat it for several. May be left out likewise."""
    predicted: Annotated[tuple[str, ...], Parameter(group=COLUMNS, metavar="[SCORE=]COL"), REPEATED] = ()
    """The predicted class, where the score is the confidence in it; or none, where it only seems so."""
    weight: Annotated[str | None, _COLUMN] = None
    """Sampling weights."""
    count: Annotated[str | None, _COLUMN] = None
    """How many identical rows each row stands for."""
    amount: Annotated[str | None, _COLUMN] = None
    """What each row is worth, such as money. It adds the rate amount_recall."""
    cluster: Annotated[tuple[str, ...], _COLUMN, REPEATED] = ()
    """What dependent rows share, such as a patient or a card; repeat it for a key of several columns."""
    id: Annotated[tuple[str, ...], _COLUMN, REPEATED] = ()
    """The ids by which the rows of different files are matched; repeat it for a key of several columns."""
    labels_id: Annotated[tuple[str, ...], _COLUMN, REPEATED] = ()
    """The ids in the file of --labels-from, where it has other names for them."""
    negatives: Annotated[tuple[str, ...], _COLUMN, REPEATED] = ()
    """The negatives' scores, where --score has only the positives' and there are no labels."""
    positive: Annotated[str | None, Parameter(group=MEANING, metavar="VALUE")] = None
    """The positive class. Needed unless the labels are 0/1, -1/1, true/false, yes/no or positive/negative."""
    ignore: Annotated[
        tuple[str, ...], Parameter(group=MEANING, metavar="VALUE", allow_leading_hyphen=True), REPEATED
    ] = ()
    """Leave out and count the rows with this label; repeat it for several."""
    grades: Annotated[str | None, Parameter(group=MEANING, metavar="A,B,C", allow_leading_hyphen=True)] = None
    """The scores are these words, from the lowest up."""
    direction: Annotated[tuple[str, ...], Parameter(group=MEANING, metavar="[COL=]lower"), REPEATED] = ()
    """Say that lower scores mean positive, in every score column or in one."""
    prevalence: Prevalence = None
    drop_missing: Annotated[bool, Parameter(group=MEANING), SWITCH] = False
    """Leave out and count the rows with a missing value, which are otherwise an error."""
    labels_from: Annotated[str | None, Parameter(group=READING, metavar="FILE")] = None
    """Take the labels from this file, matched by --id or --by-order."""
    by_order: Annotated[bool, Parameter(group=READING), SWITCH] = False
    """Pair the rows of different files by their position."""
    negatives_from: Annotated[str | None, Parameter(group=READING, metavar="FILE")] = None
    """Take the negatives' scores from this file, where the first has the positives'."""
    sheet: Annotated[str | None, Parameter(group=READING, metavar="NAME")] = None
    """The sheet of a workbook."""
    decimal: Annotated[DecimalMark | None, Parameter(group=READING, metavar="MARK")] = None
    """The decimal mark of numbers such as 1,234 and 1.234, where the file does not show it."""
    date_order: Annotated[DateOrder | None, Parameter(group=READING, metavar="ORDER")] = None
    """The order of dates such as 01/02/2024, where the file does not show it."""
    max_memory: MaxMemory = None

    @contextmanager
    def open(
        self, files: Sequence[str], *, by: Sequence[str] = (), costs: Sequence[str] = (), **more: str | None
    ) -> Iterator["Predictions"]:
        """Opens the files, with `more` columns by role. Within this context, an error names a row by its line."""
        from rocsolid.files.predictions import Predictions

        if not files:
            raise InputError("Give the file that holds the predictions, or - for standard input. See --help.")
        columns = {
            Role.LABELS: self.label,
            Role.SCORES: self.score,
            Role.WEIGHT: self.weight,
            Role.COUNT: self.count,
            Role.AMOUNT: self.amount,
            Role.COST: costs,
            Role.CLUSTER: self.cluster,
            Role.SEGMENT: by,
            Role.ID: self.id,
            **{Role(role): column for role, column in more.items()},
        }
        request = Request(
            files,
            columns,
            self.positive,
            self.labels_from,
            self.sheet,
            self.decimal,
            self.date_order,
            infer=True,
            predicted=self.predicted_by_score(),
            by_order=self.by_order,
            labels_id=self.labels_id,
            negatives_from=self.negatives_from,
            negatives=self.negatives,
            ignore=self.ignore,
            drop_missing=self.drop_missing,
            grades=None if self.grades is None else items_of(self.grades),
        )
        try:
            predictions = Predictions(request)
        except InputError:
            _refuse_saved_counts(files)
            raise
        for note in (told := predictions.notes):
            tell(note)
        with rows_named_by(predictions.position):
            yield predictions
        for note in predictions.notes:
            if note not in told:
                tell(note)

    def predicted_by_score(self) -> dict[Column | None, Column | None]:
        """Maps each score that --predicted speaks of, or None for the only one, to its predicted class."""
        found: dict[Column | None, Column | None] = {}
        in_order = len(self.predicted) == len(self.score)
        for at, given in enumerate(self.predicted):
            named, _, column = given.rpartition("=")
            if (score := named or (self.score[at] if in_order else None)) in found:
                raise InputError("--predicted is given twice for one score. Pass one for each --score, or SCORE=COL.")
            found[score] = None if folded(column) == "none" else column
        return found

    def directions(self, predictions: "Predictions") -> dict[str, Any]:
        """Gives the direction of each score column of the frame."""
        from rocsolid.inputs.predicted import require_higher

        scores = predictions.columns[Role.SCORES]
        chosen: dict[str | None, str] = {}
        for given in self.direction:
            column, _, word = given.rpartition("=")
            if folded(word) not in _DIRECTIONS:
                raise InputError(f"{option('direction', given)} is not known. Pass higher, lower or COL=lower.")
            for score in self.scores_named("direction", column, scores) if column else [None]:
                if chosen.setdefault(score, folded(word)) != folded(word):
                    raise InputError(f"{option('direction')} says both higher and lower. Keep one, or pass COL=lower.")
        directions = {score: chosen.get(score, chosen.get(None, "higher")) for score in scores}
        for score in filter(predictions.predicted.get, scores):
            require_higher(directions[score])
        return directions

    def scores_named(self, flag: str, column: str, scores: list[str]) -> list[str]:
        """Finds the frame's scores that `column` stands for, as it was given to --score or as the result names it."""
        if column in self.score:
            return scores[self.score.index(column) :: len(self.score)]
        found = [
            scores[index] for index in matches(column, scores) if not column.isdecimal() or scores[index] == column
        ]
        if not found:
            raise InputError(f"{option(flag)} names {quoted(column)}, but the scores are {listed(scores)}.")
        return found
