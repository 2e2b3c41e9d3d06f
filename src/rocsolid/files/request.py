"""Describes what a caller wants from a file. The command line loads this module early, so it imports little."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Integral
from typing import Literal, get_args

from rocsolid.errors import InputError, option

Column = str | int
"""A column is given by its name or, where no column has that name, by its 1-based number."""

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]


class Role(StrEnum):
    """A role says what a column is for, which decides its type. Its value is the keyword that names the column."""

    LABELS = "labels"
    SCORES = "scores"
    WEIGHT = "weight"
    COUNT = "count"
    CLUSTER = "cluster"
    SEGMENT = "by"
    TIME = "time"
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

    def __post_init__(self) -> None:
        for name, choices in ("decimal", get_args(DecimalMark)), ("date_order", get_args(DateOrder)):
            if getattr(self, name) not in (None, *choices):
                fixes = " or ".join(option(name, choice) for choice in choices)
                raise InputError(f"{option(name, getattr(self, name))} is not known. Pass {fixes}.")

    def named(self, *roles: Role) -> list[Column]:
        """Gives the columns that the caller named for these roles."""
        given = (self.columns.get(role) for role in roles)
        listed = ([each] if isinstance(each, str) or not isinstance(each, Iterable) else each for each in given)
        return [_checked(column) for columns in listed for column in columns if column is not None]


def _checked(column: object) -> Column:
    if isinstance(column, str):
        return column
    if isinstance(column, Integral):
        return int(column)
    raise InputError(f"{column!r} does not name a column. Pass its name or its 1-based number.")
