"""Describes what a caller wants from a file. The command line loads this module early, so it imports little."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Integral
from typing import Literal, get_args

from rocsolid.errors import InputError, option
from rocsolid.inputs.options import DateOrder

Column = str | int
"""A column is given by its name or, where no column has that name, by its 1-based number."""

DecimalMark = Literal["point", "comma"]


class Role(StrEnum):
    """A role says what a column is for, which decides its type. Its value is the keyword that names the column."""

    LABELS = "labels"
    SCORES = "scores"
    WEIGHT = "weight"
    COUNT = "count"
    AMOUNT = "amount"
    COST = "cost"
    CLUSTER = "cluster"
    SEGMENT = "by"
    TIME = "time"
    EVENT_TIME = "event_time"
    ID = "id"
    PREDICTED = "predicted"


@dataclass(frozen=True)
class Request:
    """A request has the files to read, the columns by role, and the choices that a file cannot always settle."""

    files: Sequence[str | os.PathLike[str]]
    columns: Mapping[Role, Column | Sequence[Column] | None]
    positive: object = None
    labels_from: str | os.PathLike[str] | None = None
    sheet: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    infer: bool = False
    """If this is true, labels or scores that are not named are looked for."""
    predicted: Mapping[Column | None, Column | None] = field(default_factory=dict)
    """Maps a score column, or None for the only one, to the predicted class that it is the confidence in, if any."""
    names_as_typed: bool = False
    """If this is true, the frame's columns are spelt as the caller spelt them, and not as the file does."""
    by_order: bool = False
    """If this is true, the rows of several files are paired by position."""
    labels_id: Column | Sequence[Column] = ()
    """These are the id columns of the labels' file, where it has other names for them."""
    negatives_from: str | os.PathLike[str] | None = None
    negatives: Column | Sequence[Column] = ()
    """These are the columns of the negatives' scores, one for each column of the positives'."""
    ignore: Sequence[object] = ()
    drop_missing: bool = False
    """If this is true, an id that the labels' file lacks has a missing label."""
    grades: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for name, choices in ("decimal", get_args(DecimalMark)), ("date_order", get_args(DateOrder)):
            if getattr(self, name) not in (None, *choices):
                fixes = " or ".join(option(name, choice) for choice in choices)
                raise InputError(f"{option(name, getattr(self, name))} is not known. Pass {fixes}.")
        self._check_pairing()

    def named(self, *roles: Role) -> list[Column]:
        """Gives the columns that the caller named for these roles."""
        return [column for role in roles for column in columns_in(self.columns.get(role))]

    @property
    def is_by_class(self) -> bool:
        """Tells whether each class has a file or a column of its own."""
        return self.negatives_from is not None or bool(columns_in(self.negatives))

    def _check_pairing(self) -> None:
        """Refuses files whose rows cannot be paired as asked, and ways of pairing that have nothing to pair."""
        ids, labels_id, negatives = self.named(Role.ID), columns_in(self.labels_id), columns_in(self.negatives)
        is_joined, by_order = self.labels_from is not None or len(self.files) > 1, option("by_order", True)
        if self.is_by_class and (is_joined or self.named(Role.LABELS) or self.positive is not None or self.ignore):
            raise InputError(
                f"With {option('negatives' if negatives else 'negatives_from')}, the scores need no labels. Give one "
                f"file, and none of {', '.join(map(option, ('labels', 'labels_from', 'positive', 'ignore')))}."
            )
        if negatives and len(negatives) != len(self.named(Role.SCORES)):
            raise InputError(f"Give {option('negatives')} a column for each of the positives' in {option('scores')}.")
        if self.by_order and (ids or not is_joined):
            raise InputError(f"{by_order} pairs files' rows. Pass it with {option('labels_from')}, and with no id.")
        if labels_id and (self.labels_from is None or len(labels_id) != len(ids)):
            raise InputError(
                f"{option('labels_id')} names the ids in the file of {option('labels_from')}. "
                f"Give it a column for each one in {option('id')}."
            )
        if is_joined and not ids and not self.by_order:
            how = f"Name the id column with {option('id')} or, if the rows are in the same order, pass {by_order}."
            if self.labels_from is not None:
                raise InputError(f"{option('labels_from')} matches rows by id. {how}")
            raise InputError(
                f"Several files are one model each, matched by id. {how} "
                "If they are parts of one table, give their folder, or a glob in quotes."
            )


def columns_in(given: object) -> list[Column]:
    """Lists the columns in an argument that may name none, one or several."""
    listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    return [_checked(column) for column in listed if column is not None]


def _checked(column: object) -> Column:
    if isinstance(column, str):
        return column
    if isinstance(column, Integral):
        return int(column)
    raise InputError(f"{column!r} does not name a column. Pass its name or its 1-based number.")
