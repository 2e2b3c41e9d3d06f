"""Reads one file, or the part files of one table, as batches of typed columns."""

import os
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import polars as pl

from rocsolid.errors import InputError, listed, quoted
from rocsolid.files import names
from rocsolid.files.cells.integers import has_long, unrounded
from rocsolid.files.cells.labels import LabelReader
from rocsolid.files.cells.numbers import Numbers
from rocsolid.files.cells.reader import CellError, Reader
from rocsolid.files.cells.value_labels import in_words
from rocsolid.files.formats.detection import open_table
from rocsolid.files.formats.table import FileTable
from rocsolid.files.request import Column
from rocsolid.files.sources import shown, sources
from rocsolid.files.totals import refuse_totals
from rocsolid.runtime.progress import progress


@dataclass(frozen=True)
class Field:
    """A field is a column to read, with its name in the frame and the reader that types its cells, if any."""

    index: int
    name: str
    reader: Reader | None = None
    in_words: bool = False
    """If this is true, codes give way to the words that the file has for them."""


class Dataset:
    """A dataset has the rows of all the parts behind one path, with a column for each `key=value` folder."""

    def __init__(self, path: str | os.PathLike[str], expected: Sequence[str] | None, sheet: str | None) -> None:
        self.name = shown(path)
        found = sources(path)
        keys = {names.folded(key) for source in found for key in source.partition}
        within = expected and [name for name in expected if names.folded(name) not in keys]
        self.paths = [source.path for source in found]
        self.tables = [table for source in found if (table := open_table(source, within, sheet)).names]
        if not self.tables:
            raise InputError(f"{self.name} is empty: it has no rows. Check the step that wrote it.")
        self._first = self.tables[0]
        self.names = list(self._first.columns)
        for table in self.tables:
            if table.declares_columns and sorted(_keys(table)) != sorted(_keys(self._first)):
                raise self._parts_differ(table)
            if not table.declares_columns:
                self.names = list(dict.fromkeys(self.names + table.names))
        self.decimal = self._first.decimal
        self._heights: list[int] = []
        self._same_order: dict[FileTable, bool] = {}

    @property
    def notes(self) -> list[str]:
        """Lists what was decided about the files that the caller should know."""
        notes = dict.fromkeys(note for table in self.tables for note in table.notes)
        blank = ["skipped blank lines, which in a single column may be missing values"] if self.may_lack_rows else []
        return [f"In {self.name}, {note}." for note in [*notes, *blank]]

    @property
    def may_lack_rows(self) -> bool:
        """Tells whether blank lines were skipped in a single column, where a missing value looks the same."""
        return any(table.has_blank_rows and len(table.names) == 1 for table in self.tables)

    def title(self, index: int) -> str:
        """Gives a column's name or, if it has none, its number in words."""
        return self.names[index] or f"column {index + 1}"

    def find(self, column: Column, may_suggest: Callable[[int], bool] = lambda _: True) -> int:
        """Gives the index of the column that the caller names."""
        titles = [self.title(index) for index in range(len(self.names))]
        return names.find(column, titles, self.name, may_suggest=may_suggest)

    def estimated_rows(self) -> int:
        """Estimates the number of rows without reading them."""
        return sum(table.estimated_rows() for table in self.tables)

    def first_cells(self, index: int) -> pl.Series:
        """Gives a column's first cells, from the first part that has any."""
        for table in self.tables:
            if len(cells := self._head(table, index)):
                return cells
        raise self._no_rows()

    def head_then_batches(self, fields: Sequence[Field]) -> Iterator[pl.DataFrame]:
        """Reads the first rows and then all the rows, for a check that the first ones nearly always settle."""
        table = next((table for table in self.tables if len(table.first_cells(0))), self.tables[0])
        self._heights = [0] * (self.tables.index(table) + 1)
        yield pl.DataFrame([self._typed(table, field, self._head(table, field.index)) for field in fields])
        yield from self.batches(fields)

    def cells(self, index: int) -> Iterator[pl.Series]:
        """Reads a column in batches, as the files hold it."""
        return (cells for (cells,) in self.columns([index]))

    def columns(self, indexes: Sequence[int]) -> Iterator[list[pl.Series]]:
        """Reads several columns in batches, as the files hold them."""
        for table in self.tables:
            yield from self._untyped(table, [Field(index, "") for index in indexes])

    def value_labels(self, index: int) -> Mapping[Any, str]:
        """Gives the words that a column's codes stand for, if the file has any."""
        return self.tables[0].value_labels.get(self.names[index], {})

    def batches(self, fields: Sequence[Field]) -> Iterator[pl.DataFrame]:
        """Reads the fields in batches, typed and checked."""
        self._heights = []
        with progress(f"Reading {self.name}", self.estimated_rows()) as advance:
            for table in self.tables:
                self._heights.append(0)
                for columns in self._untyped(table, fields):
                    frame = pl.DataFrame([self._typed(table, *pair) for pair in zip(fields, columns, strict=True)])
                    self._heights[-1] += frame.height
                    advance(frame.height)
                    if frame.height:
                        yield frame
                used = (self.index_in(table, f.index) for f in fields if isinstance(f.reader, LabelReader | Numbers))
                refuse_totals(table, [at for at in used if at < len(table.names)], self._heights[-1])
        if not sum(self._heights):
            raise self._no_rows()

    def frame(self, fields: Sequence[Field], check_rows: Callable[[int], None] = lambda _: None) -> pl.DataFrame:
        """Returns all the batches as one frame. `check_rows` is given the number of rows so far, and may raise."""
        batches, n_rows = [], 0
        for batch in self.batches(fields):
            check_rows(n_rows := n_rows + batch.height)
            batches.append(batch)
        return pl.DataFrame([self._joined(field, [batch[field.name] for batch in batches]) for field in fields])

    def position(self, row: int) -> str:
        """Says where a person finds a row that has been read."""
        starts = [0, *accumulate(self._heights[:-1])]
        part = bisect_right(starts, row) - 1
        return f"{self.tables[part].position(row - starts[part])} of {self.tables[part].source.name}"

    def _head(self, table: FileTable, index: int) -> pl.Series:
        at = self.index_in(table, index)
        return table.first_cells(at) if at < len(table.names) else _folder_cells(table, at, len(table.first_cells(0)))

    def _untyped(self, table: FileTable, fields: Sequence[Field]) -> Iterator[list[pl.Series]]:
        """Reads the fields' cells in one part, without their readers."""
        indexes = [self.index_in(table, field.index) for field in fields]
        wanted: dict[int, pl.DataType] = {}
        for at, field in zip(indexes, fields, strict=True):
            if at < len(table.names):
                reader = field.reader if field.reader and table.decimal and indexes.count(at) == 1 else None
                wanted[at] = reader.likely_type(table.first_cells(at)) if reader else pl.String()
        for frame in table.batches(wanted or {0: pl.String()}):
            yield [frame[str(at)] if at in wanted else _folder_cells(table, at, frame.height) for at in indexes]

    def _typed(self, table: FileTable, field: Field, cells: pl.Series) -> pl.Series:
        with self._locating(field, cells, sum(self._heights)):
            if field.in_words and (words := table.value_labels.get(self.names[field.index])):
                cells = in_words(cells, words)
            return (cells if field.reader is None else field.reader(cells, table.decimal)).alias(field.name)

    def _joined(self, field: Field, batches: list[pl.Series]) -> pl.Series:
        """Joins a column's batches in one type that holds them all."""
        types = {batch.dtype for batch in batches} - {pl.Null()}
        if len(types) > 1 and not all(each.is_numeric() or each.is_temporal() or each == pl.Boolean for each in types):
            # The batches from before the column proved to hold words are read again as words.
            texts = [batch.cast(pl.String) for batch in batches]
            batches = [field.reader(text, self.decimal) for text in texts] if field.reader else texts
        elif len(types) > 1 and all(each.is_numeric() for each in types) and any(map(_has_long_integers, batches)):
            text = pl.concat(batch.cast(pl.String) for batch in batches)
            with self._locating(field, text, 0):
                batches = [unrounded(text)]
        try:
            return pl.concat((batch.to_frame(field.name) for batch in batches), how="vertical_relaxed").to_series()
        except pl.exceptions.PolarsError:
            raise InputError(f"The parts of {self.name} hold a column in different types. Write them alike.") from None

    @contextmanager
    def _locating(self, field: Field, cells: pl.Series, first_row: int) -> Iterator[None]:
        """Within this context, a cell that does not fit is an error that says where it is."""
        try:
            yield
        except CellError as error:
            cell = cells.slice(error.row, 1).to_list()[0]
            raise InputError(
                f"Column {quoted(self.title(field.index))} has {quoted(str(cell))} at "
                f"{self.position(first_row + error.row)}, {error.problem}"
            ) from None

    def index_in(self, table: FileTable, index: int) -> int:
        """Finds a column within one part, since parts may order their columns differently."""
        own = table.columns
        if table not in self._same_order:
            self._same_order[table] = own == self.names[: len(own)]
        if (self._same_order[table] and index < len(own)) or own[: index + 1] == self.names[: index + 1]:
            return index
        if found := names.matches(self.names[index], own):
            return found[0]
        raise self._parts_differ(table)

    def _parts_differ(self, table: FileTable) -> InputError:
        return InputError(
            f"The parts of {self.name} have different columns: {table.source.name} has "
            f"{_described(table.columns)}, where the rest have {_described(self.names)}. "
            "Give a folder or a glob of matching files."
        )

    def _no_rows(self) -> InputError:
        return InputError(f"{self.name} has no rows of data. Check the step that wrote it.")


def _has_long_integers(batch: pl.Series) -> bool:
    return batch.dtype.is_integer() and has_long(batch)


def _described(columns: list[str]) -> str:
    return listed(columns, names.NAMES_SHOWN) if any(columns) else f"{len(columns):,} without a header"


def _keys(table: FileTable) -> list[str]:
    return [names.folded(name) for name in table.columns]


def _folder_cells(table: FileTable, index: int, rows: int) -> pl.Series:
    return pl.repeat(table.source.partition[table.columns[index]], rows, dtype=pl.String, eager=True)
