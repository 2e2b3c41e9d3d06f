"""Reads what a `Request` asks for: the columns of one dataset, or of several whose rows are paired."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from rocsolid.errors import InputError, option, quoted
from rocsolid.files import candidates, join, names
from rocsolid.files.by_class import FilesByClass
from rocsolid.files.cells import value_labels
from rocsolid.files.cells.integers import as_integers_if_whole
from rocsolid.files.cells.keys import KeyReader
from rocsolid.files.cells.labels import LabelReader
from rocsolid.files.cells.numbers import Numbers
from rocsolid.files.cells.reader import MISSING_WORDS, Reader
from rocsolid.files.cells.roleless import typed
from rocsolid.files.cells.scores import Grades, Scores
from rocsolid.files.cells.times import TimeReader
from rocsolid.files.confidence import refuse_if_confidence
from rocsolid.files.dataset import Dataset, Field
from rocsolid.files.request import Column, Request, Role, columns_in
from rocsolid.inputs.columns import to_column
from rocsolid.inputs.ignored import masked
from rocsolid.inputs.predicted import positive_probability

_SIDE_ROLES = Role.WEIGHT, Role.COUNT, Role.AMOUNT, Role.COST, Role.CLUSTER, Role.SEGMENT, Role.TIME, Role.EVENT_TIME
_UNLISTED = "\0"
"""This starts the name of a column that is read only to check a join."""


class Predictions:
    """These are files that have been opened, with their columns found. `frame` or `batches` reads their rows."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.columns: dict[Role, list[str]] = {role: [] for role in Role}
        """Maps each role to the frame's columns. With several files, the scores are named after them."""
        self._fields: dict[Dataset, list[Field]] = defaultdict(list)
        self._ids: dict[Dataset, list[Field]] = defaultdict(list)
        self._rows: dict[Dataset, pl.Series] = {}
        self._labels = LabelReader(request.positive)
        self._grades = None if request.grades is None else Grades(request.grades)
        self._inferred: list[str] = []
        self.are_labels_guessed = False
        self.predicted: dict[str, str | None] = {}
        """Maps each score that the caller spoke of to its predicted class, or to None if it is no confidence."""
        self._models = [self._open_model(path) for path in request.files]
        self._truth = self._models[0]
        if request.labels_from is not None:
            self._truth = self._open(request.labels_from, request.named(Role.LABELS) + self._labels_id)
        self._datasets = list(dict.fromkeys([*self._models, self._truth]))
        self._find_columns()

    @property
    def paths(self) -> list[Path]:
        """Gives every file that is read, which no output may replace."""
        return [path for dataset in self._datasets for path in dataset.paths]

    @property
    def notes(self) -> list[str]:
        """Lists what was decided on the caller's behalf."""
        readers = ((field.name, field.reader) for fields in self._fields.values() for field in fields)
        of_cells = [f"In {quoted(name)}, {note}." for name, reader in readers if reader for note in reader.notes]
        return [note for dataset in self._datasets for note in dataset.notes] + self._inferred + of_cells

    @property
    def positive(self) -> object:
        """Gives the positive class that was asked for, as a value of the labels read so far."""
        return self._labels.positive

    @property
    def ignored(self) -> tuple[object, ...]:
        """Gives the labels to leave out, as values that the columns of labels may have."""
        return self._labels.ignored

    @property
    def is_joined(self) -> bool:
        """Tells whether the rows of several files are paired, which needs them all in memory."""
        return len(self._datasets) > 1

    def column(self, role: Role) -> str | None:
        """Gives the frame's column for a role that has at most one."""
        return next(iter(self.columns[role]), None)

    def typed(self, keys: pl.Series) -> pl.Series:
        """Gives a whole column of keys as numbers, if that is what its text stands for."""
        return typed(keys, self._models[0].decimal, self._request.decimal)

    def with_grades(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Turns the numbers of any grades into an Enum, which ranks alike and lets a result name them."""
        graded = [own.name for fields in self._fields.values() for own in fields if isinstance(own.reader, Grades)]
        grades = list(self._request.grades or ())
        return frame.with_columns(pl.Series(name, grades, pl.Enum(grades)).gather(frame[name]) for name in graded)

    def estimated_rows(self) -> int:
        """Estimates the number of rows without reading them."""
        return self._models[0].estimated_rows()

    def position(self, row: int) -> str:
        """Says where a person finds a row that has been read, counting from the first batch."""
        others = ", ".join(own.position(rows[row]) for own, rows in self._rows.items() if rows[row] is not None)
        return self._models[0].position(row) + (f" (joined to {others})" if others else "")

    def batches(self) -> Iterator[pl.DataFrame]:
        """Reads the rows in bounded memory, unless files are joined. A column's type may change between batches."""
        if self.is_joined or not self._fields:
            return iter([self.frame()])
        dataset = self._models[0]
        # Text does not say whether its scores are integers, and a batch that is yet to come may hold long ones.
        untyped = [] if dataset.decimal is None else self.columns[Role.SCORES]
        batches = map(self._with_probabilities, dataset.batches(self._fields[dataset]))
        return (batch.with_columns(as_integers_if_whole(batch[name]) for name in untyped) for batch in batches)

    def frame(self, check_rows: Callable[[int], None] = lambda _: None) -> pl.DataFrame:
        """Returns all the rows, in the order of the first file. `check_rows` is as for `Dataset.frame`."""
        first, *others = self._datasets
        if not self._fields:
            return self._every_column(first)
        if not others:
            return self._with_probabilities(first.frame(self._fields[first], check_rows))
        ids, columns = self._with_ids(first, check_rows)
        for other in others:
            other_ids, joined = self._with_ids(other, check_rows)
            if self._request.by_order:
                self._rows[other] = join.rows_in_order(len(columns[0]), first, len(joined[0]), other)
            else:
                may_lack = self._request.drop_missing and other not in self._models
                self._rows[other] = join.matching_rows(ids, first, other_ids, other, may_lack=may_lack)
            columns += [column.gather(self._rows[other]) for column in joined]
        frame = pl.DataFrame([*map(pl.Series.alias, ids, self.columns[Role.ID]), *columns])
        frame = self._with_probabilities(self._with_agreeing_labels(frame))
        if self.are_labels_guessed and self._truth not in self._models:
            scores = map(frame.get_column, self.columns[Role.SCORES])
            candidates.refuse_if_cut(self._truth, frame[self.columns[Role.LABELS][0]], scores)
        return frame

    def _with_probabilities(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Puts the positive's probability in place of each confidence in a predicted class."""
        # Polars would take a name such as "*" or "^s.*$" for a pattern, so no column is selected by name.
        columns = frame.to_dict()
        for score, predicted in self.predicted.items():
            if predicted is not None:
                confidence = to_column(columns[score].cast(pl.Float64).fill_null(float("nan")), "")
                classes, labels = to_column(columns.pop(predicted), ""), columns[self.columns[Role.LABELS][0]]
                probability = positive_probability(
                    confidence, classes, masked(to_column(labels, ""), self.ignored), self.positive
                )
                columns[score] = pl.Series(probability.values)
        return pl.DataFrame(columns)

    @property
    def _labels_id(self) -> list[Column]:
        return columns_in(self._request.labels_id) or self._request.named(Role.ID)

    def _open_model(self, path: str | os.PathLike[str]) -> Dataset:
        request = self._request
        scores, negatives = request.named(Role.SCORES), columns_in(request.negatives)
        others = request.named(Role.ID) + columns_in(request.predicted.values())
        dataset = self._open(
            path, scores + others + (request.named(Role.LABELS) if request.labels_from is None else [])
        )
        if not request.is_by_class:
            return dataset
        of_negatives = self._open(request.negatives_from or path, (negatives or scores) + others)
        return FilesByClass(dataset, of_negatives, list(zip(scores, negatives, strict=False)))

    def _open(self, path: str | os.PathLike[str], named: list[Column]) -> Dataset:
        """Opens a file in which these columns were named, and which may have those of weights and the like."""
        request = self._request
        expected = [column for column in named + request.named(*_SIDE_ROLES) if isinstance(column, str)]
        named_all = all(request.named(role) for role in (Role.LABELS, Role.SCORES))
        return Dataset(path, expected if expected or named_all else None, request.sheet)

    def _find_columns(self) -> None:
        request = self._request
        for column, among_labels in zip(request.named(Role.ID), self._labels_id, strict=True):
            if not self.is_joined:
                self._add(Role.ID, self._models[0], column)
                continue
            name = self._new_column(Role.ID, self._title(self._models[0], column))
            for dataset in self._datasets:
                index = dataset.find(column if dataset in self._models else among_labels)
                self._ids[dataset].append(Field(index, name, KeyReader()))
        if isinstance(self._truth, FilesByClass):
            self._add(Role.LABELS, self._truth, self._truth.labels)
        for column in request.named(Role.LABELS):
            self._truth.find(column, lambda index: not candidates.is_decision(self._truth, self._named_scores(), index))
            self._add(Role.LABELS, self._truth, column)
        for model in self._models:
            for column in request.named(Role.SCORES):
                self._add(Role.SCORES, model, column)
        for role in _SIDE_ROLES:
            for column in request.named(role):
                holders = (dataset for dataset in self._datasets if names.matches(column, dataset.names))
                self._add(role, next(holders, self._models[0]), column)
        if request.infer or self.is_joined or request.is_by_class:
            self._infer()
        if request.labels_from is None:
            self._add_labels_to_compare()
        for model in self._models if request.infer else ():
            self._find_predicted(model)

    def _named_scores(self) -> list[int]:
        """Gives the columns beside the labels that were named as scores."""
        named = self._request.named(Role.SCORES) if self._request.labels_from is None else []
        return [index for column in named for index in names.matches(column, self._truth.names)]

    def _find_predicted(self, model: Dataset) -> None:
        """Adds the predicted classes that were named, and refuses any other score that seems to need one."""
        scores = {field.index: field.name for field in self._fields[model] if field.name in self.columns[Role.SCORES]}
        for score, predicted in self._request.predicted.items():
            index = next(iter(scores)) if score is None else model.find(score)
            if index not in scores or (score is None and predicted is not None and len(scores) > 1):
                raise InputError(
                    f"{option('predicted')} must say which of the scores it goes with. Repeat it for each "
                    f"{option('scores')} in order, or pass {option('predicted', 'SCORE=COL')}."
                )
            if predicted is None:
                self.predicted |= dict.fromkeys(scores.values() if score is None else [scores[index]])
                continue
            if model.find(predicted) in (*scores, *self._labels_in(model)):
                raise InputError(
                    f"{option('predicted', predicted)} names the labels or the scores. Name the column of the classes "
                    "that the model predicted."
                )
            self._add(Role.PREDICTED, model, predicted)
            self.predicted[scores[index]] = self.columns[Role.PREDICTED][-1]
        for index, name in scores.items():
            if name not in self.predicted and len(self.columns[Role.LABELS]) == 1:
                refuse_if_confidence(model, index, self._labels_in(model)[:1], self._request)

    def _infer(self) -> None:
        if not self.columns[Role.LABELS]:
            if self._truth not in self._models and len(self._truth.names) == 1:
                self._add(Role.LABELS, self._truth, 1)
            else:
                taken, scores = self._taken(self._truth), self._named_scores()
                index = candidates.only_labels(self._truth, taken, scores, self._request)
                self._add_inferred(Role.LABELS, self._truth, index)
                self.are_labels_guessed = True
        for model in [] if self.columns[Role.SCORES] else self._models:
            taken = self._taken(model) | set(self._labels_in(model))
            if 0 not in taken and len(model.names) == 1 + isinstance(model, FilesByClass):
                self._add(Role.SCORES, model, 1)
            else:
                self._add_inferred(Role.SCORES, model, candidates.only_scores(model, taken, self._grades))

    def _taken(self, dataset: Dataset) -> set[int]:
        predicted = (names.matches(column, dataset.names) for column in self._request.predicted.values() if column)
        return {field.index for field in self._fields[dataset] + self._ids[dataset]}.union(*predicted)

    def _add_inferred(self, role: Role, dataset: Dataset, index: int) -> None:
        self._add(role, dataset, index + 1)
        self._inferred.append(f"Took the {role} from {quoted(dataset.title(index))} in {dataset.name}.")

    def _add(self, role: Role, dataset: Dataset, column: Column) -> None:
        index, name = dataset.find(column), self._title(dataset, column)
        for field in self._fields[dataset]:
            if field.index == index and role in (Role.LABELS, Role.SCORES) and not isinstance(field.reader, KeyReader):
                raise InputError(
                    f"Column {quoted(dataset.title(index))} of {dataset.name} is named twice among the labels and "
                    "scores. Name a different column for each."
                )
        if role is Role.SCORES and len(self._models) > 1:
            several = len(self._request.named(Role.SCORES)) > 1
            name = f"{self._model_name(dataset)}:{name}" if several else self._model_name(dataset)
        reader = self._reader(role, dataset, index)
        in_words = role is Role.SEGMENT or isinstance(reader, Grades)
        if role in (Role.LABELS, Role.PREDICTED):
            words, request = dataset.value_labels(index), self._request
            in_words = value_labels.name_the_classes(words, request.positive)
            self._labels.ignore(value_labels.with_synonyms(request.ignore, words))
        self._fields[dataset].append(Field(index, self._new_column(role, name), reader, in_words))

    def _new_column(self, role: Role, name: str) -> str:
        """Lists a column of the frame under its role, by a name that no other has."""
        while any(name in taken for taken in self.columns.values()):
            name = f"{name} ({role})"
        self.columns[role].append(name)
        return name

    def _title(self, dataset: Dataset, column: Column) -> str:
        as_typed = self._request.names_as_typed and isinstance(column, str)
        return str(column) if as_typed else dataset.title(dataset.find(column))

    def _model_name(self, dataset: Dataset) -> str:
        stems = {model: Path(re.sub(r"\.(?:gz|zst|bz2|xz)$", "", model.name)).stem for model in self._models}
        return stems[dataset] if len(set(stems.values())) == len(stems) else dataset.name

    def _reader(self, role: Role, dataset: Dataset, index: int) -> Reader:
        whole_column = partial(dataset.cells, index)
        match role:
            case Role.LABELS:
                return self._labels
            case Role.PREDICTED:
                # Unless the positive class is given, the two columns may imply it in different words.
                return LabelReader() if self._request.positive is None else self._labels
            case Role.SCORES:
                has_others = len(self._models) > 1 or len(self._request.named(Role.SCORES)) > 1
                if self._grades and not (has_others and candidates.has_plain_numbers(dataset, index, self._grades)):
                    return self._grades
                return Scores(self._request.decimal, whole_column)
            case Role.EVENT_TIME | Role.WEIGHT | Role.COUNT | Role.AMOUNT | Role.COST:
                return Numbers(self._request.decimal, whole_column)
            case Role.TIME:
                return TimeReader(self._request.date_order, whole_column)
            case Role.CLUSTER:
                return KeyReader(MISSING_WORDS)
            case Role.SEGMENT | Role.ID:
                return KeyReader()

    @property
    def _label_fields(self) -> list[Field]:
        return [field for field in self._fields[self._truth] if field.name in self.columns[Role.LABELS]]

    def _labels_in(self, model: Dataset) -> list[int]:
        """Gives the indexes of a model's own copy of the labels, if it has one."""
        if self._request.labels_from is not None:
            return []
        if model is self._truth:
            return [field.index for field in self._label_fields]
        return [index for field in self._label_fields for index in self._copy_in(model, field)]

    def _copy_in(self, model: Dataset, field: Field) -> list[int]:
        column = self._truth.names[field.index] or field.index + 1
        return names.matches(column, model.names)[:1] if isinstance(column, str) or len(model.names) > 1 else []

    def _add_labels_to_compare(self) -> None:
        for number, model in enumerate(self._models[1:]):
            for field in self._label_fields:
                name = f"{_UNLISTED}{number} {field.name}"
                self._fields[model] += [replace(field, index=at, name=name) for at in self._copy_in(model, field)]

    def _with_agreeing_labels(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Drops the later files' copies of the labels, which must be those of the first."""
        copies = [name for name in frame.columns if name.startswith(_UNLISTED)]
        for copy in copies:
            join.check_labels_agree(frame[copy.partition(" ")[2]], frame[copy], self.position)
        return pl.DataFrame([column for column in frame if column.name not in copies])

    def _with_ids(self, dataset: Dataset, check_rows: Callable[[int], None]) -> tuple[pl.DataFrame, list[pl.Series]]:
        ids = self._ids[dataset]
        columns = dataset.frame(ids + self._fields[dataset], check_rows).get_columns()
        return join.key_of(columns[: len(ids)], dataset) if ids else pl.DataFrame(), columns[len(ids) :]

    def _every_column(self, dataset: Dataset) -> pl.DataFrame:
        titles = [dataset.title(index) for index in range(len(dataset.names))]
        if len(set(titles)) < len(titles):
            dataset.find(next(title for title in titles if titles.count(title) > 1))
        frame = dataset.frame([Field(index, title) for index, title in enumerate(titles)])
        own = len(dataset.tables[0].names) if dataset.decimal is None else 0
        columns = (c if i < own else typed(c, dataset.decimal, self._request.decimal) for i, c in enumerate(frame))
        return pl.DataFrame([value_labels.as_enum(cells, dataset.value_labels(at)) for at, cells in enumerate(columns)])
