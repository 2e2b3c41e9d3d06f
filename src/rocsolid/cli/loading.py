"""Evaluates open files: in memory where the rows fit, and otherwise out of core."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import rocsolid
from rocsolid.cli.options import InputOptions
from rocsolid.cli.values import refuse, stated_prevalence
from rocsolid.errors import InputError, option
from rocsolid.files.request import Role
from rocsolid.inputs.frames import Batched

if TYPE_CHECKING:
    import polars as pl

    from rocsolid.comparison.comparison import Comparison
    from rocsolid.evaluation import Evaluation
    from rocsolid.files.predictions import Predictions

# So few rows are read without loading the engine to ask it.
_FEW_ROWS = 50_000
# The engine allows for a row with one score, and about as much again for this many more.
_SCORES_PER_ROW = 4
# Its default leaves ample room to spare. A job that has no other way may try this many times the rows.
_WITH_ALL_THAT_IS_FREE = 6


class _TooManyRowsError(Exception):
    """The rows, whose number is the argument, do not fit in memory."""


def as_in(labels: "pl.Series", names: list[str]) -> list[object]:
    """Returns each class as the labels spell it, since `Cat` and `cat` are one label in a file."""
    from rocsolid.files.cells.labels import meaning

    spellings = {meaning(label): label for label in labels.unique().drop_nulls()}
    return [spellings.get(meaning(name), name) for name in names]


@dataclass(frozen=True)
class LoadedRows(Batched):
    """These are the rows of some open files, with the options that say what they mean."""

    predictions: "Predictions"
    options: InputOptions

    @property
    def labels(self) -> str:
        """Gives the column of labels."""
        labels, *others = self.predictions.columns[Role.LABELS]
        refuse("is given several times, which is for a multilabel model. Give it once here.", labels=bool(others))
        return labels

    @property
    def scores(self) -> list[str]:
        """Gives the columns of scores."""
        return self.predictions.columns[Role.SCORES]

    @property
    def positive(self) -> object:
        """Gives the positive class, as a value of the labels read so far."""
        return self.predictions.positive

    def estimated_rows(self) -> int:
        """Estimates the number of rows without reading them."""
        return self.predictions.estimated_rows()

    def batches(self) -> Iterator["pl.DataFrame"]:
        """Reads the rows a few at a time."""
        return map(self.predictions.with_grades, self.predictions.batches())

    def keywords(self, **more: Any) -> dict[str, Any]:
        """Gives the keywords that `evaluate` and its kin share, once the labels have been read, and some more."""
        columns = {role.value: self.predictions.column(role) for role in (Role.WEIGHT, Role.COUNT)}
        more |= {"cluster": self.predictions.columns[Role.CLUSTER] or None, "ignore": self.predictions.ignored or None}
        more |= {"amount": column} if (column := self.predictions.column(Role.AMOUNT)) else {}
        missing = "drop" if self.options.drop_missing else "raise"
        return {"positive": self.positive, "missing": missing, **columns, **more}

    def whole(self, purpose: str) -> "pl.DataFrame":
        """Reads all the rows for a `purpose` that needs them in memory."""
        limit = self.options.max_memory
        try:
            return self._frame(1 if limit else _WITH_ALL_THAT_IS_FREE)
        except _TooManyRowsError as error:
            raise InputError(
                f"{purpose} needs the rows in memory, and about {error.args[0]:,} or more do not fit in "
                f"{limit or 'what is free'}. Pass a larger {option('max_memory')}, or give a sample of the rows."
            ) from None

    def _frame(self, stretch: float = 1) -> "pl.DataFrame":
        # The estimate goes by the first rows, which may be longer than the rest, so the rows are also counted as read.
        check_rows = partial(self._require_room, stretch)
        check_rows(self.estimated_rows())
        return self.predictions.with_grades(self.predictions.frame(check_rows))

    def refuse_several(self, **outputs: str | None) -> None:
        """Refuses outputs that hold one model, if there are several."""
        if len(self.scores) > 1:
            refuse("holds one model, and there are several. Give one at a time, or use rocsolid compare.", **outputs)

    def evaluations(self, *, in_memory_for: str | None = None) -> Iterator[tuple[str, "Evaluation"]]:
        """Evaluates each score column in turn, so that only one evaluation need be in memory."""
        directions, prevalence = self.options.directions(self.predictions), stated_prevalence(self.options.prevalence)
        data = self.data(in_memory_for)
        for score, direction in directions.items():
            # A confidence has become a probability by now.
            predicted = False if score in self.predictions.predicted else None
            keywords = self.keywords(direction=direction, prevalence=prevalence, max_memory=self.options.max_memory)
            yield score, rocsolid.evaluate(self.labels, score, data=data, predicted=predicted, **keywords)

    def comparison(self, **models: Any) -> "Comparison":
        """Compares some of the score columns."""
        prevalence, data = stated_prevalence(self.options.prevalence), self.data()
        # A confidence has become a probability by now.
        settled = dict.fromkeys(self.predictions.predicted, False)
        keywords = self.keywords(prevalence=prevalence, predicted=settled, max_memory=self.options.max_memory)
        return rocsolid.compare(self.labels, data=data, **keywords, **models)

    def data(self, in_memory_for: str | None = None) -> "pl.DataFrame | LoadedRows":
        """Reads all the rows if they fit or if something needs them in memory. Otherwise they are read in batches."""
        purpose = in_memory_for or self._needs_rows
        try:
            return self.whole(purpose) if purpose else self._frame()
        except _TooManyRowsError:
            return self

    @property
    def _needs_rows(self) -> str | None:
        if self.predictions.columns[Role.AMOUNT] or self.predictions.columns[Role.COST]:
            return "A column of amounts or costs"
        return "Pairing the rows of several files" if self.predictions.is_joined else None

    def _require_room(self, stretch: float, n_rows: int) -> None:
        size = n_rows * (1 + (len(self.scores) - 1) / _SCORES_PER_ROW)
        if (size > _FEW_ROWS or self.options.max_memory is not None) and size > stretch * self._rows_that_fit:
            raise _TooManyRowsError(n_rows)

    @cached_property
    def _rows_that_fit(self) -> int:
        from rocsolid.engines.budget import rows_that_fit
        from rocsolid.engines.job import Job

        labels = self.predictions.columns[Role.LABELS][0]
        return rows_that_fit(Job(labels, self.scores[0], **self.keywords(max_memory=self.options.max_memory)))
