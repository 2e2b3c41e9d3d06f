"""Quotes in delimited text that do not stand where RFC 4180 puts them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from rocsolid.inputs.files import limits
from rocsolid.inputs.files.formats.header import Row
from rocsolid.inputs.files.formats.lines import Lines

# Between tabs, a cell in quotes, or else one whose first quote does not close on its line.
_CLOSED_OR_OPEN = re.compile(rb'(?<![^\t])(?:"(?:[^"]|"")*+"|("(?:[^"\t\r]|"")*+))(?![^\t\r])')


def with_doubled_quotes(lines: Lines) -> Lines:
    """The lines with the backslashed quotes of Spark and R doubled instead, if that is what they are."""
    if lines.is_orderly:
        return lines
    doubled = lines.changed_to(re.sub(rb'\\[\\"]', lambda pair: b'""' if pair[0] == b'\\"' else pair[0], lines.data))
    return doubled if doubled.is_orderly else lines


def with_bare_quotes_quoted(lines: Lines, is_row: Callable[[str], bool]) -> Lines:
    """Lines of tabs, with quotes put around any cell whose own first quote would swallow a whole row below it."""
    if lines.is_orderly or lines.separator != "\t":
        return lines
    split = lines.data.split(b"\n")
    for at, pair in enumerate(pairwise(split)):
        if (
            b'"' in pair[0]
            and any(_CLOSED_OR_OPEN.findall(pair[0]))
            and all(is_row(each.decode(errors="replace")) for each in pair)
        ):
            split[at] = _CLOSED_OR_OPEN.sub(_quoted_if_open, pair[0])
    return lines.changed_to(b"\n".join(split))


def _quoted_if_open(cell: re.Match[bytes]) -> bytes:
    return b'"' + cell[0].replace(b'"', b'""') + b'"' if cell[1] else cell[0]


def end_of_records(lines: Lines) -> int:
    """The length of the whole records, up to any quoted cell that does not close."""
    if lines.is_orderly:
        return lines.end_of_records()
    mark = re.escape(lines.separator)
    rest = rf"[^{mark}\r\n]*+"
    # Text may follow a closing quote only where the quotes cannot have swallowed a cell or a row.
    cell = rf' *+(?:"(?:[^"]++|"")*+" *(?=[{mark}\r\n]|\Z)|"[^"{mark}\r\n]*+"(?!"){rest}|(?!"){rest})'
    records = re.match(rf"(?:{cell}(?:{mark}{cell})*+(?:[\r\n]|\Z))*+".encode(), lines.data)
    return records.end() if records else 0


class Record(NamedTuple):
    """The number of lines above a record, its stripped cells, and its lines as written."""

    above: int
    cells: Row
    lines: list[str]


def records(text: str, separator: str) -> Iterator[Record]:
    """The records, where only a quote at the start of a cell opens it."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
    lines = io.StringIO(text, newline="").readlines()
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    above = 0
    for cells in reader:
        yield Record(above, list(map(str.strip, cells)), lines[above : reader.line_num])
        above = reader.line_num


def cells_alone(line: str, separator: str) -> Row:
    """A line's cells as written, if a quote that does not close on it is only text."""
    mark = re.escape(separator)
    return re.findall(rf'(?:^|{mark}) *+("(?:[^"]|"")*+"(?= *(?:{mark}|$))|[^{mark}]*)', line.strip(" \r\n"))
