"""Makes a column of one element of the vectors in another, as `probability[1]` asks."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from rocsolid.errors import InputError, quoted
from rocsolid.files.cells.reader import without
from rocsolid.files.formats.table import ColumnTypes, FileTable
from rocsolid.files.names import ELEMENT, behind, matches

_ITEM = r"[^\s,;()\[\]{}]+"
_IN_QUOTES = rf"""(?:"({_ITEM})"|'({_ITEM})')"""
# One separator must serve throughout, or the commas could be decimal marks.
_ITEMS = "|".join(rf"{_ITEM}(?:{separator}{_ITEM})*" for separator in (",", r",\s+", r"\s+"))
_WRITTEN_VECTOR = rf"^\w*\(?[\[({{]\s*({_ITEMS})\s*[\])}}](?:(?:, \w+=[^,]+)*\))?$"


class _Element(NamedTuple):
    column: int
    at: int
    layout: int | None
    """This is the column in which Spark's JSON says whether a vector is dense."""


def with_elements(table: FileTable, expected: Sequence[str]) -> FileTable:
    """Adds a column for each expected name that stands for an element of one of the table's columns."""
    elements = {}
    for name in expected:
        if (parts := ELEMENT.fullmatch(name)) and not matches(name, table.names):
            for column in behind(name, table.names)[:1]:
                layout = matches(table.names[column].removesuffix(".values") + ".type", table.names)
                elements[name] = _Element(column, int(parts[2]), next(iter(layout), None))
    return _WithElements(table, elements) if elements else table


class _WithElements(FileTable):
    def __init__(self, table: FileTable, elements: dict[str, _Element]) -> None:
        super().__init__(table.source, [*table.names, *elements])
        self._table, self._elements = table, dict(enumerate(elements.values(), len(table.names)))
        self.notes, self.decimal, self.declares_columns = table.notes, table.decimal, table.declares_columns

    def first_cells(self, index: int) -> pl.Series:
        return self._some(self._table.first_cells, index)

    def last_cells(self, index: int) -> pl.Series:
        return self._some(self._table.last_cells, index)

    def _some(self, cells_of: Callable[[int], pl.Series], index: int) -> pl.Series:
        element = self._elements.get(index)
        return cells_of(index) if element is None else _picked(cells_of(element.column), element.at)[0]

    def batches(self, types: ColumnTypes) -> Iterator[pl.DataFrame]:
        elements = {index: self._elements[index] for index in types if index in self._elements}
        own = {index: dtype for index, dtype in types.items() if index not in elements}
        own |= {at: pl.String() for each in elements.values() for at in (each.column, each.layout) if at is not None}
        above = 0
        for frame in self._table.batches(own):
            yield frame.with_columns(self._checked(frame, each, above).alias(str(at)) for at, each in elements.items())
            above += frame.height

    def estimated_rows(self) -> int:
        return self._table.estimated_rows()

    def position(self, row: int) -> str:
        return self._table.position(row)

    def text_columns(self) -> list[int]:
        return self._table.text_columns()

    def _checked(self, frame: pl.DataFrame, element: _Element, above: int) -> pl.Series:
        cells = frame[str(element.column)]
        picked, is_wrong = _picked(cells, element.at)
        if element.layout is not None:
            is_wrong |= frame[str(element.layout)].cast(pl.String).eq_missing("0")
        for row in is_wrong.arg_true().head(1):
            raise InputError(
                f"Column {quoted(self.names[element.column])} has {quoted(str(cells.slice(row, 1).to_list()[0]))} at "
                f"{self.position(above + row)} of {self.source.name}, which is not a dense vector with an element "
                f"{element.at}, counting from 0. Write each vector in full, as in [0.1, 0.9], or name another element."
            )
        return picked


def _picked(cells: pl.Series, at: int) -> tuple[pl.Series, pl.Series]:
    """Takes an element of each vector, and flags the cells that hold something and have no such element."""
    vectors = cells
    if isinstance(cells.dtype, pl.Struct) and {"type", "values"} <= set(cells.struct.fields):
        # Spark gives a sparse vector the type 0, and leaves the zeros out of its values.
        vector = cells.struct.unnest()
        vectors = vector.select(pl.when(pl.col("type") != 0).then("values")).to_series()
    elif isinstance(cells.dtype, pl.Array):
        vectors = cells.arr.to_list()
    elif not isinstance(cells.dtype, pl.List):
        text = cells.is_null().cast(pl.String) if cells.dtype.is_nested() else cells.cast(pl.String, strict=False)
        cells = without(text.str.strip_chars().str.replace_all(r"np\.float\d+\(([^)]*)\)", "$1"))
        # NumPy prints only the ends of a long vector.
        whole = cells.str.replace("...", ";", literal=True).str.replace_all(_IN_QUOTES, "$1$2")
        vectors = whole.str.extract(_WRITTEN_VECTOR).str.extract_all(_ITEM)
    return vectors.list.get(at, null_on_oob=True), cells.is_not_null() & (vectors.list.len().fill_null(0) <= at)
