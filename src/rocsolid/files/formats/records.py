"""Reads JSON records, whose keys are the columns. A key within an object is the column `outer.inner`.

An object of lists has a column in each list. The `json` module reads such objects, and arrays of values. Of records
it reads the head and any block that Polars refuses, as for a `NaN`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from polars.exceptions import PolarsError

from rocsolid.errors import InputError, quoted
from rocsolid.files import limits
from rocsolid.files.formats.array_items import items_on_lines
from rocsolid.files.formats.lines import counts_up_to
from rocsolid.files.formats.parallel import parallel
from rocsolid.files.formats.table import (
    FIRST_ROWS,
    LAST_ROWS,
    ColumnTypes,
    FileTable,
    check_unpacked_size,
    check_width,
    parse_exactly,
)
from rocsolid.files.formats.text import Text, two_at_a_time
from rocsolid.files.names import behind, matches
from rocsolid.files.sources import Source

Record = dict[str, Any]

_ALL_BUT_BRACKETS = r'"(?:[^"\\]|\\.)*"|[^\[\]{}"]+|"'
_HEAD_BYTES = 1 << 16
_REPEATED = object()
_ARRAY_OF_RECORDS = re.compile(rb"\s*\[\s*[{\]]")
_ONE_OF_SEVERAL_LINES = re.compile(rb"\s*+(?:[^{]|.*\}\s*\n\s*\S)")


def _record(pairs: list[tuple[str, Any]]) -> Record:
    """Makes a flat record of an object's pairs, and marks the values of the keys that are repeated."""
    record = dict(pairs)
    repeated = [key for key, n in Counter(key for key, _ in pairs).items() if n > 1] if len(record) < len(pairs) else []
    if not repeated and dict not in map(type, record.values()):
        return record
    flat: Record = {}
    for key, value in pairs:
        leaves = {f"{key}.{inner}": leaf for inner, leaf in value.items()} if isinstance(value, dict) else {key: value}
        flat |= dict.fromkeys(leaves, _REPEATED) if key in repeated else leaves
    return flat


_decode = json.JSONDecoder(object_pairs_hook=_record).decode


def open_json(text: Text, expected: Sequence[str] | None) -> FileTable:
    """Opens JSON Lines, an array of records or of values, or an object of lists."""
    if _ARRAY_OF_RECORDS.match(text.start):
        return JsonArray(text, expected)
    if text.start.lstrip().startswith(b"["):
        return JsonLists(text, {text.source.stem: _document(text)})
    # An object of lists is often one line, which may be longer than a record's.
    heads = (next(text.blocks(size, whole_lines=False)) for size in (_HEAD_BYTES, limits.LINE_BYTES))
    if any(map(_ONE_OF_SEVERAL_LINES.match, heads)):
        return JsonLines(text, expected)
    record, names = _document(text), expected or ()
    for key in [key for key, value in record.items() if value is _REPEATED]:
        if expected is None or any(behind(name, [key]) for name in names):
            raise _repeated(text.source, key, "the object")
    # A part file may have a single record, with a vector beside the label.
    single = [key for key, value in record.items() if not isinstance(value, list)]
    is_one_record = any(not name.isdecimal() and matches(name, single) for name in names)
    if {"columns", "data"} <= record.keys() <= {"columns", "index", "data"} and not is_one_record:
        raise _as_pandas_writes(text.source)
    if (lists := _lists(record)) and not is_one_record:
        lengths = {key: len(values) for key, values in lists.items()}
        return JsonLists(text, {key: lists[key] for key in parallel(text.source, lengths, names)})
    if any("." in key for key in record) and names and not any(matches(name, list(record)) for name in names):
        raise _as_pandas_writes(text.source)
    table = JsonLists(text, {key: [value] for key, value in record.items()})
    table.declares_columns = False
    return table


def _document(text: Text) -> Any:
    """Parses a file that is one JSON value."""
    data = bytearray()
    for block in text.blocks(whole_lines=False):
        data += block
        check_unpacked_size(text.source, len(data))
    source = text.decoded(data)
    _check_depth(text, pl.Series([source]))
    return _parsed_json(text, source)


def _lists(record: Record) -> dict[str, list[Any]]:
    """Gives an object's lists. A list of records gives one for each of their keys, named `outer.inner`."""
    lists: dict[str, list[Any]] = {}
    for key, items in record.items():
        if isinstance(items, list) and set(map(type, items)) == {dict}:
            lists |= {f"{key}.{inner}": [item.get(inner) for item in items] for inner in _keys(items[:FIRST_ROWS])}
        elif isinstance(items, list):
            lists[key] = items
    return lists


class JsonLists(FileTable):
    """This table has a list of values for each column, and is held in memory."""

    def __init__(self, text: Text, lists: Mapping[str, list[Any]]) -> None:
        super().__init__(text.source, list(lists))
        self._lists = list(lists.values())

    def first_cells(self, index: int) -> pl.Series:
        """Gives a column's first cells as text."""
        return _column(self._lists[index][:FIRST_ROWS])

    def last_cells(self, index: int) -> pl.Series:
        """Gives a column's last cells as text."""
        return _column(self._lists[index][-LAST_ROWS:])

    def estimated_rows(self) -> int:
        """Gives the exact number of rows."""
        return len(self._lists[0])

    def batches(self, types: ColumnTypes) -> Iterator[pl.DataFrame]:
        """Gives all the rows as one batch."""
        for index in types:
            if _REPEATED in self._lists[index]:
                raise _repeated(self.source, self.names[index], self.position(self._lists[index].index(_REPEATED)))
        yield pl.DataFrame({str(index): _column(self._lists[index], dtype) for index, dtype in types.items()})

    def position(self, row: int) -> str:
        """Names a row by its place in the lists."""
        return f"item {row + 1}"


class _Block(NamedTuple):
    lines_above: int
    data: bytes


class JsonLines(FileTable):
    """This table has an object on each line."""

    declares_columns = False
    _unit = "line"

    def __init__(self, text: Text, expected: Sequence[str] | None) -> None:
        self._text, self._last_block = text, b""
        records = (record for block in self._blocks(_HEAD_BYTES) for record in self._records(block))
        self._first = list(islice(records, FIRST_ROWS))
        super().__init__(text.source, _keys(self._first))
        self._add_late_keys(expected)

    def first_cells(self, index: int) -> pl.Series:
        """Gives a column's first cells as text."""
        return _column([record.get(self.names[index]) for record in self._first])

    def last_cells(self, index: int) -> pl.Series:
        """Gives a column's last cells as text."""
        return _column([record.get(self.names[index]) for record in self._last_records])

    def estimated_rows(self) -> int:
        """Estimates the number of records from the length of the first lines."""
        return self._text.estimated_lines()

    def batches(self, types: ColumnTypes) -> Iterator[pl.DataFrame]:
        """Reads a block of lines at a time."""
        return two_at_a_time(partial(self._parsed, types), self._blocks())

    def position(self, row: int) -> str:
        """Names the line of a record."""
        numbers = (number for block in self._blocks() for number, _ in self._lines(block))
        return f"{self._unit} {next(islice(numbers, row, None))}"

    @cached_property
    def _last_records(self) -> list[Record]:
        lines = self._last_block.rstrip().rsplit(b"\n", LAST_ROWS)[-LAST_ROWS:]
        with suppress(InputError):  # A line that only Polars can parse hides no total.
            return list(self._records(_Block(0, b"\n".join(lines))))
        return []

    def _add_late_keys(self, expected: Sequence[str] | None) -> None:
        """Reads on for the keys that the first records lack, until the expected ones are found."""
        for block in self._blocks() if self._lacks(expected) else ():
            with suppress(PolarsError):
                schema = pl.scan_ndjson(block.data, infer_schema_length=None).collect_schema()
                if set(_leaves(schema)) <= set(self.names):
                    continue
            self.names = list(dict.fromkeys(self.names + _keys(self._records(block))))
            check_width(self.source, len(self.names))
            if not self._lacks(expected):
                return

    def _lacks(self, expected: Sequence[str] | None) -> bool:
        return expected is None or not all(behind(name, self.names) for name in expected)

    def _whole_lines(self, size: int | None) -> Iterator[bytes]:
        return self._text.blocks(size)

    def _blocks(self, size: int | None = None) -> Iterator[_Block]:
        above = 0
        for data in self._whole_lines(size):
            codes = np.frombuffer(data, np.uint8)
            ends = np.append(np.flatnonzero(codes[:-1] == ord("\n")), len(codes) - 1)
            # An opening bracket and an opening brace differ in one bit.
            if len(codes) and counts_up_to(ends, codes | 32 == ord("{")).max() > limits.JSON_DEPTH:
                _check_depth(self._text, pl.Series(self._text.decoded(data).split("\n")))
            self._last_block = data if len(data) > _HEAD_BYTES or not above else self._last_block + data
            yield _Block(above, data)
            above += len(ends)

    def _parsed(self, types: ColumnTypes, block: _Block) -> pl.DataFrame:
        keys = {index: self.names[index] for index in types}

        def read(attempt: ColumnTypes) -> pl.DataFrame:
            # Polars 1 panics if it is to parse JSON as the narrowest integers.
            schema = {keys[index]: pl.Int32() if dtype == pl.Int8 else dtype for index, dtype in attempt.items()}
            frame = pl.read_ndjson(block.data, schema=schema)
            return frame.rename({key: str(index) for index, key in keys.items()})

        frame = None if any("." in key for key in keys.values()) else parse_exactly(read, types)
        if frame is not None and not any(_may_repeat(keys[at], frame[str(at)].count(), block.data) for at in keys):
            return frame
        records = list(self._records(block))
        columns = {index: [record.get(key) for record in records] for index, key in keys.items()}
        for index, values in columns.items():
            if _REPEATED in values:
                number, _ = next(islice(self._lines(block), values.index(_REPEATED), None))
                raise _repeated(self.source, keys[index], f"{self._unit} {number}")
        return pl.DataFrame({str(index): _column(values, types[index]) for index, values in columns.items()})

    def _lines(self, block: _Block) -> Iterator[tuple[int, str]]:
        """Gives each line that is not blank after its number."""
        lines = enumerate(self._text.decoded(block.data).split("\n"), block.lines_above + 1)
        return ((number, line) for number, line in lines if line.strip())

    def _records(self, block: _Block) -> Iterator[Record]:
        for number, line in self._lines(block):
            where = f"{self._unit.title()} {number}"
            if not isinstance(value := _parsed_json(self._text, line, where), dict):
                raise _not_a_record(self._text, where, line, "Expecting an object")
            yield value


class JsonArray(JsonLines):
    """This table is an array of objects."""

    _unit = "record"

    def estimated_rows(self) -> int:
        """Estimates the number of records from the length of the first ones."""
        first = next(self._whole_lines(_HEAD_BYTES))
        return round(self._text.estimated_bytes * max(first.count(b"\n"), 1) / max(len(first), 1))

    def _whole_lines(self, size: int | None) -> Iterator[bytes]:
        return items_on_lines(self._text, size)


def _column(values: list[Any], likely: pl.DataType | None = None) -> pl.Series:
    """Makes a column of floats if those are likely and are all that it holds, and otherwise one of text."""
    are_floats = likely is not None and likely.is_float() and set(map(type, values)) == {float}
    return pl.Series(values) if are_floats else pl.Series(list(map(_as_text, values)), dtype=pl.String)


def _as_pandas_writes(source: Source) -> InputError:
    return InputError(
        f"{source.name} is one JSON object, with no list for each column and no record for each row. Save it as an "
        'array of objects, or with one on each line; in pandas, to_json(orient="records").'
    )


def _repeated(source: Source, key: str, where: str) -> InputError:
    return InputError(
        f"The key {quoted(key)} is repeated in {where} of {source.name}. "
        "Keep the value that is meant, or rename the others."
    )


def _parsed_json(text: Text, source: str, where: str | None = None) -> Any:
    """Parses the part of a file that stands at `where`, or else all of it."""
    try:
        return _decode(source)
    except ValueError as error:
        start = max(getattr(error, "pos", 0) - 40, 0)
        line, reason = getattr(error, "lineno", 1), getattr(error, "msg", "Number too long")
        raise _not_a_record(text, where or f"Line {line}", source[start : start + 200], reason) from None


def _not_a_record(text: Text, where: str, source: str, reason: str) -> InputError:
    return InputError(
        f"{where} of {text.source.name} is not a JSON record ({reason}): {quoted(source.strip())}. "
        "The file may be cut off; if not, save it with an object on each line, as an array of objects, or as an object "
        "of lists."
    )


def _check_depth(text: Text, documents: pl.Series) -> None:
    """Refuses deep nesting, on which a parser that recurses could take the process down."""
    suspects = documents.filter(documents.str.count_matches(r"[\[{]") > limits.JSON_DEPTH)
    for brackets in suspects.str.replace_all(_ALL_BUT_BRACKETS, ""):
        opens = np.isin(np.frombuffer(brackets.encode(), np.uint8), list(b"[{"))
        if np.cumsum(2 * opens.view(np.int8) - 1, dtype=np.int32).max(initial=0) > limits.JSON_DEPTH:
            raise InputError(
                f"{text.source.name} has JSON nested deeper than the limit of {limits.JSON_DEPTH} levels. "
                "Save only the fields that are needed."
            )


def _may_repeat(key: str, n_values: int, lines: bytes) -> bool:
    """Tells whether a line may have this key twice, given how many values Polars read. Of two, it takes the first."""
    spelt = json.dumps(key, ensure_ascii=False)
    spelt = spelt if spelt.isascii() or spelt.encode() in lines else json.dumps(key)
    # A key is written no more often than its rarest byte, which is much quicker to count.
    rarest = min(spelt.encode(), key=lines[:4096].count)
    if np.count_nonzero(np.frombuffer(lines, np.uint8) == rarest) == n_values:
        return False
    as_key = pl.escape_regex(spelt) + r"\s*:"
    return bool(pl.Series([lines]).cast(pl.String).str.contains(f"{as_key}.*{as_key}").item())


def _keys(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _leaves(schema: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, dtype in schema.items():
        if isinstance(dtype, pl.Struct):
            yield from _leaves(dtype.to_schema(), f"{prefix}{key}.")
        else:
            yield prefix + key


def _as_text(value: object) -> str | None:
    """Spells a value as Polars does when it is asked for text."""
    if isinstance(value, float) or type(value) is int:
        return repr(value).removesuffix(".0")
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return None if value is None else json.dumps(value, default=lambda _: None)
