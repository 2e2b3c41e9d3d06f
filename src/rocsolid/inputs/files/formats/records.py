"""JSON Lines and JSON arrays of records. Polars parses strict JSON, and the standard library what Python writes."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from polars.exceptions import PolarsError

from rocsolid.errors import InputError, quoted
from rocsolid.inputs.files import limits
from rocsolid.inputs.files.formats import bits
from rocsolid.inputs.files.formats.table import LAST_ROWS, SAMPLE_ROWS, Table, Wanted, first_exact
from rocsolid.inputs.files.formats.text import Text, overlapped
from rocsolid.inputs.files.names import matches

Record = dict[str, Any]
Numbered = tuple[int, Record]
"""A record, flattened, after the line on which it starts."""

_ALL_BUT_BRACKETS = r'"(?:[^"\\]|\\.)*"|[^\[\]{}"]+|"'
_BETWEEN_RECORDS = re.compile(r"\s*([,\]])\s*")
_REPEATED = object()


def _with_repeats_marked(pairs: list[tuple[str, Any]]) -> Record:
    if len(record := dict(pairs)) < len(pairs):
        record |= {key: _REPEATED for key, times in Counter(key for key, _ in pairs).items() if times > 1}
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_with_repeats_marked)


class _Block(NamedTuple):
    lines_above: int
    data: bytes


class Records(Table):
    """Objects whose keys are the columns. A key within an object is the column `outer.inner`."""

    fixed_columns = False

    def __init__(self, text: Text, expected: Sequence[str] | None) -> None:
        super().__init__(text.source)
        self._text, self._end = text, b""
        self._is_array = text.start.lstrip().startswith(b"[")
        self._check_depth(text.start.decode(errors="ignore").encode())
        records = (record for block in self._blocks(1 << 16) for record in self._records(block))
        self._first = list(islice(records, SAMPLE_ROWS))
        self.names = _keys(self._first)
        if expected is None or not all(matches(name, self.names) for name in expected):
            self._add_late_keys(expected)
        self._check_width(len(self.names))
        if len(self._first) == 1 and not self._is_array:
            self._check_is_a_row(self._first[0][1], expected or ())

    def first_cells(self, index: int) -> pl.Series:
        """As text."""
        return self._text_frame(self._first, [index]).to_series()

    def last_cells(self, index: int) -> pl.Series:
        """As text."""
        return pl.Series([_as_text(record.get(self.names[index])) for record in self._last], dtype=pl.String)

    @cached_property
    def _last(self) -> list[Record]:
        end = self._end.decode(errors="replace")
        found = re.findall(r"\{[^{}]*\}", end) if self._is_array else end.split("\n")
        records = []
        for source in found[-LAST_ROWS:]:
            with suppress(ValueError, TypeError, AttributeError):
                records.append(_flattened(json.loads(source)))
        return records

    def estimated_rows(self) -> int:
        """Going by the length of the first records."""
        return self._text.estimated_count(b"}" if self._is_array else b"\n")

    def batches(self, wanted: Wanted) -> Iterator[pl.DataFrame]:
        """A block of lines at a time, or a whole array."""
        return overlapped(partial(self._parsed, wanted), self._blocks())

    def place(self, row: int) -> str:
        """The line on which the record starts and, in an array, its number."""
        if self._is_array:
            lines = (line for block in self._blocks() for line, _ in self._records(block))
            return f"record {row + 1} on line {next(islice(lines, row, None))}"
        lines = (
            line
            for above, data in self._blocks()
            for line, source in enumerate(data.split(b"\n"), above + 1)
            if source.strip()
        )
        return f"line {next(islice(lines, row, None))}"

    def _check_is_a_row(self, record: Record, expected: Sequence[str]) -> None:
        """A file's only object may be a whole table, as `to_json` of pandas writes it by default."""
        cells = [key for key, value in record.items() if not isinstance(value, list)]
        is_nested = len(cells) < len(record) or any("." in key for key in cells)
        if is_nested and expected and not any(matches(name, cells) for name in expected):
            raise InputError(
                f"{self.source.name} is one JSON object, and not a record for each row. Save it as an array of "
                'objects, or with one on each line; in pandas, to_json(orient="records").'
            )

    def _add_late_keys(self, expected: Sequence[str] | None) -> None:
        leaves = [name.rpartition(".")[2].strip().lower().encode() for name in expected or ()]
        absent = [leaf for leaf, name in zip(leaves, expected or (), strict=True) if not matches(name, self.names)]
        for block in self._blocks():
            may_hold = expected is None or any(not leaf.isascii() or leaf in block.data.lower() for leaf in absent)
            if may_hold and (self._is_array or not self._has_only_known_keys(block.data)):
                self.names = list(dict.fromkeys(self.names + _keys(self._records(block))))
                self._check_width(len(self.names))
                if expected is not None and all(matches(name, self.names) for name in expected):
                    return

    def _has_only_known_keys(self, block: bytes) -> bool:
        try:
            schema = pl.scan_ndjson(block, infer_schema_length=None).collect_schema()
        except PolarsError:
            return False
        return set(_leaves(schema)) <= set(self.names)

    def _blocks(self, size: int | None = None) -> Iterator[_Block]:
        above = 0
        for data in [b"".join(self._text.blocks(whole_lines=False))] if self._is_array else self._text.blocks(size):
            squares, braces, line_ends = bits.where(data, "[", "{", "\n")
            if self._is_array or bits.most_between(squares | braces, line_ends) > limits.JSON_DEPTH:
                self._check_depth(data)
            self._end = data[-(1 << 16) :]
            yield _Block(above, data)
            above += bits.count(line_ends)

    def _check_depth(self, block: bytes) -> None:
        """Parsers recurse, and one would take the process down with it."""
        text = pl.Series([self._text.decoded(block)])
        lines = text if self._is_array else text.str.split("\n").explode()
        lines = lines.filter(lines.str.count_matches(r"[\[{]") > limits.JSON_DEPTH)
        for brackets in lines.str.replace_all(_ALL_BUT_BRACKETS, ""):
            opens = np.isin(np.frombuffer(brackets.encode(), np.uint8), list(b"[{"))
            if np.cumsum(2 * opens.view(np.int8) - 1, dtype=np.int32).max(initial=0) > limits.JSON_DEPTH:
                raise InputError(
                    f"{self.source.name} has JSON nested deeper than the limit of {limits.JSON_DEPTH} levels. "
                    "Save only the fields that are needed."
                )

    def _parsed(self, wanted: Wanted, block: _Block) -> pl.DataFrame:
        as_text = dict.fromkeys(wanted, pl.String())
        # In an array Polars forces a value into the type asked for: a label 0.5 into 0, a score false into 0.0.
        attempts = [as_text] if self._is_array else [wanted, as_text]
        is_nested = any("." in self.names[index] for index in wanted)
        frame = None if is_nested else first_exact(partial(self._read, block.data), attempts)
        if frame is None or any(self._may_repeat(index, frame[str(index)].count(), block.data) for index in wanted):
            return self._text_frame(self._records(block), wanted)
        return frame

    def _read(self, data: bytes, wanted: Wanted) -> pl.DataFrame:
        read = pl.read_json if self._is_array else pl.read_ndjson
        frame = read(data, schema={self.names[index]: dtype for index, dtype in wanted.items()})
        return frame.rename({self.names[index]: str(index) for index in wanted})

    def _may_repeat(self, index: int, values: int, data: bytes) -> bool:
        """Whether a record may have a key twice, given how many values were read. Of two, Polars takes the first."""
        key = json.dumps(self.names[index], ensure_ascii=False)
        key = key if key.isascii() or key.encode() in data else json.dumps(self.names[index])
        # A key is written no more often than its rarest byte, which is much quicker to count.
        rarest = min(key.encode(), key=self._text.start[:4096].count)
        if np.count_nonzero(np.frombuffer(data, np.uint8) == rarest) == values:
            return False
        text, as_key = pl.Series([data]).cast(pl.String), pl.escape_regex(key) + r"\s*:"
        if not self._is_array:
            return bool(text.str.contains(f"{as_key}.*{as_key}").item())
        if (written := text.str.count_matches(as_key).item()) == values:
            return False
        never_null = first_exact(partial(self._read, data.replace(b"null", b"0")), [{index: pl.String()}])
        return never_null is None or written != never_null.to_series().count()

    def _records(self, block: _Block) -> Iterator[Numbered]:
        text = self._text.decoded(block.data)
        for line, value in self._array_items(text) if self._is_array else self._line_items(text, block.lines_above):
            if not isinstance(value, dict):
                raise self._not_a_record(line, str(_as_text(value)), "Expecting an object")
            yield line, _flattened(value)

    def _line_items(self, text: str, above: int) -> Iterator[tuple[int, object]]:
        for line, source in enumerate(text.split("\n"), above + 1):
            try:
                if source.strip():
                    yield line, _DECODER.decode(source)
            except ValueError as error:
                raise self._not_a_record(line, source, getattr(error, "msg", "Number too long")) from None

    def _array_items(self, text: str) -> Iterator[tuple[int, object]]:
        decode, line, counted = _DECODER.raw_decode, 1, 0
        at = len(text) - len(text.lstrip()[1:].lstrip())
        closed = text[at:].rstrip() == "]"
        while not closed:
            line, counted = line + text.count("\n", counted, at), at
            try:
                value, end = decode(text, at)
            except ValueError as error:
                raise self._not_a_record(line, text[at : at + 200], getattr(error, "msg", "Number too long")) from None
            after = _BETWEEN_RECORDS.match(text, end)
            if after is None or (after[1] == "]" and after.end() < len(text)):
                raise self._not_a_record(line, text[at : at + 200], "Expecting a comma or the end of the array")
            yield line, value
            at, closed = after.end(), after[1] == "]"

    def _text_frame(self, records: Iterable[Numbered], columns: Iterable[int]) -> pl.DataFrame:
        keys = {str(index): self.names[index] for index in columns}
        rows = [[self._cell(line, record, key) for key in keys.values()] for line, record in records]
        return pl.DataFrame(rows, schema=dict.fromkeys(keys, pl.String), orient="row")

    def _cell(self, line: int, record: Record, key: str) -> str | None:
        outer = key
        while outer not in record and "." in outer:
            outer = outer.rpartition(".")[0]
        if record.get(outer) is _REPEATED:
            raise InputError(
                f"The key {quoted(outer)} is repeated in the record on line {line} of {self.source.name}. "
                "Keep the value that is meant, or rename the others."
            )
        return _as_text(record.get(key))

    def _not_a_record(self, line: int, source: str, reason: str) -> InputError:
        return InputError(
            f"Line {line} of {self.source.name} is not a JSON record ({reason}): {quoted(source.strip())}. "
            "The file may be cut off; if not, save it with one object on each line, or as an array of objects."
        )


def _keys(records: Iterable[Numbered]) -> list[str]:
    return list(dict.fromkeys(key for _, record in records for key in record))


def _leaves(schema: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, dtype in schema.items():
        if isinstance(dtype, pl.Struct):
            yield from _leaves(dtype.to_schema(), f"{prefix}{key}.")
        else:
            yield prefix + key


def _flattened(record: Record) -> Record:
    if dict not in map(type, record.values()):
        return record
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": leaf for inner, leaf in _flattened(value).items()}
        else:
            flat[key] = value
    return flat


def _as_text(value: object) -> str | None:
    """A value as Polars gives it when asked for text."""
    if value is None:
        return None
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, default=lambda _: None)
