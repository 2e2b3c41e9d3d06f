"""JSON Lines and JSON arrays of records. Polars parses strict JSON, and the standard library what Python writes."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from polars.exceptions import PolarsError

from rocsolid.errors import InputError, quoted
from rocsolid.inputs.files import limits
from rocsolid.inputs.files.formats.quoting import count
from rocsolid.inputs.files.formats.table import SAMPLE_ROWS, Table, Wanted
from rocsolid.inputs.files.formats.text import Text
from rocsolid.inputs.files.names import matches

Record = dict[str, Any]

_ALL_BUT_BRACKETS = r'"(?:[^"\\]|\\.)*"|[^\[\]{}"]+|"'
_BETWEEN_RECORDS = re.compile(r"\s*([,\]])\s*")


def _with_distinct_keys(pairs: list[tuple[str, Any]]) -> Record:
    if len(record := dict(pairs)) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise json.JSONDecodeError(f"The key {quoted(key)} is repeated", "", 0)
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_with_distinct_keys)


class Records(Table):
    """Objects whose keys are the columns. A key within an object is the column `outer.inner`."""

    fixed_columns = False

    def __init__(self, text: Text, expected: Sequence[str] | None) -> None:
        super().__init__(text.source)
        self._text = text
        self._is_array = text.start.lstrip().startswith(b"[")
        self._check_depth(text.start.decode(errors="ignore").encode())
        self._first = list(islice(self._all_records(1 << 16), SAMPLE_ROWS))
        self.names = _keys(self._first)
        if expected is None or not all(matches(name, self.names) for name in expected):
            self._add_late_keys(expected)
        self._check_width(len(self.names))
        if len(self._first) == 1 and not self._is_array:
            self._check_is_a_row(self._first[0], expected or ())

    def first_cells(self, index: int) -> pl.Series:
        """As text."""
        return self._text_frame(self._first, [index]).to_series()

    def estimated_rows(self) -> int:
        """Going by the length of the first records."""
        return self._text.estimated_count(b"}" if self._is_array else b"\n")

    def batches(self, wanted: Wanted) -> Iterator[pl.DataFrame]:
        """A block of lines at a time, or a whole array."""
        for above, block in self._blocks():
            frame = self._parsed_by_polars(block, wanted)
            yield (
                self._text_frame((each for _, each in self._records(block, above)), wanted) if frame is None else frame
            )

    def place(self, row: int) -> str:
        """The line on which the record starts and, in an array, its number."""
        if self._is_array:
            lines = (line for above, block in self._blocks() for line, _ in self._records(block, above))
            return f"record {row + 1} on line {next(islice(lines, row, None))}"
        lines = (
            above + offset + 1
            for above, block in self._blocks()
            for offset, line in enumerate(block.split(b"\n"))
            if line.strip()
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
        for above, block in self._blocks():
            may_hold = expected is None or any(not leaf.isascii() or leaf in block.lower() for leaf in absent)
            if may_hold and (self._is_array or not self._has_only_known_keys(block)):
                self.names = list(dict.fromkeys(self.names + _keys(each for _, each in self._records(block, above))))
                self._check_width(len(self.names))
                if expected is not None and all(matches(name, self.names) for name in expected):
                    return

    def _has_only_known_keys(self, block: bytes) -> bool:
        try:
            schema = pl.scan_ndjson(block, infer_schema_length=None).collect_schema()
        except PolarsError:
            return False
        return set(_leaves(schema)) <= set(self.names)

    def _blocks(self, size: int | None = None) -> Iterator[tuple[int, bytes]]:
        """Whole records, after the number of lines above them."""
        above = 0
        for block in [b"".join(self._text.blocks(whole_lines=False))] if self._is_array else self._text.blocks(size):
            self._check_depth(block)
            yield above, block
            above += count(block, "\n")

    def _check_depth(self, block: bytes) -> None:
        """Parsers recurse, and one would take the process down with it."""
        if not self._is_array and not _has_line_longer_than(block, limits.JSON_DEPTH):
            return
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

    def _parsed_by_polars(self, block: bytes, wanted: Wanted) -> pl.DataFrame | None:
        keys = {self.names[index]: index for index in wanted}
        if any("." in key for key in keys):
            return None
        read = pl.read_json if self._is_array else pl.read_ndjson
        # In an array Polars forces a value into the type asked for: a label 0.5 into 0, a score false into 0.0.
        for hoped in [{}] if self._is_array else [wanted, {}]:
            schema = {key: hoped.get(index, pl.String()) for key, index in keys.items()}
            try:
                return read(block, schema=schema).rename({key: str(index) for key, index in keys.items()})
            except PolarsError:
                continue
        return None

    def _all_records(self, size: int) -> Iterator[Record]:
        return (record for above, block in self._blocks(size) for _, record in self._records(block, above))

    def _records(self, block: bytes, above: int) -> Iterator[tuple[int, Record]]:
        """Each record, flattened, with its line."""
        text = self._text.decoded(block)
        for line, value in self._array_items(text) if self._is_array else self._line_items(text, above):
            if not isinstance(value, dict):
                raise self._not_a_record(line, json.dumps(value), "Expecting an object")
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

    def _text_frame(self, records: Iterable[Record], columns: Iterable[int]) -> pl.DataFrame:
        keys = {str(index): self.names[index] for index in columns}
        rows = [[_as_text(record.get(key)) for key in keys.values()] for record in records]
        return pl.DataFrame(rows, schema=dict.fromkeys(keys, pl.String), orient="row")

    def _not_a_record(self, line: int, source: str, reason: str) -> InputError:
        return InputError(
            f"Line {line} of {self.source.name} is not a JSON record ({reason}): {quoted(source.strip())}. "
            "The file may be cut off; if not, save it with one object on each line, or as an array of objects."
        )


def _has_line_longer_than(block: bytes, length: int) -> bool:
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    return bool(np.diff(ends, prepend=0, append=len(block)).max() > length)


def _keys(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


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
    return json.dumps(value)
