"""Reads delimited text with the `csv` module, and mends quotes that do not stand where RFC 4180 puts them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from rocsolid.files import limits
from rocsolid.files.formats.header import Row
from rocsolid.files.formats.lines import Lines

# Between tabs, this matches a cell in quotes, or else captures one whose first quote does not close on its line.
_CLOSED_OR_OPEN = re.compile(rb'(?<![^\t])(?:"(?:[^"]|"")*+"|("(?:[^"\t\r]|"")*+))(?![^\t\r])')


class Record(NamedTuple):
    """A record is a row's stripped cells, with its lines as written and the number of lines above them."""

    lines_above: int
    cells: Row
    lines: list[str]


def records(text: str, separator: str) -> Iterator[Record]:
    """Splits text into records. Only a quote at the start of a cell opens it."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
    lines = io.StringIO(text, newline="").readlines()
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    above = 0
    for cells in reader:
        yield Record(above, list(map(str.strip, cells)), lines[above : reader.line_num])
        above = reader.line_num


def cells_of_line(line: str, separator: str) -> Row:
    """Splits one line into its cells as written, taking a quote that does not close on it for text."""
    mark = re.escape(separator)
    return re.findall(rf'(?:^|{mark}) *+("(?:[^"]|"")*+"(?= *(?:{mark}|$))|[^{mark}]*)', line.strip(" \r\n"))


def with_doubled_quotes(lines: Lines) -> Lines:
    """Doubles the backslashed quotes that Spark and R write, if that makes all the quotes standard."""
    if lines.has_standard_quotes:
        return lines
    doubled = lines.changed_to(re.sub(rb'\\[\\"]', lambda pair: b'""' if pair[0] == b'\\"' else pair[0], lines.data))
    return doubled if doubled.has_standard_quotes else lines


def with_lone_quotes_escaped(lines: Lines, is_row: Callable[[str], bool]) -> Lines:
    """Escapes any quote between tabs that starts a cell and would swallow a whole row below it."""
    if lines.has_standard_quotes or lines.separator != "\t":
        return lines
    split = lines.data.split(b"\n")
    for at, pair in enumerate(pairwise(split)):
        is_open = b'"' in pair[0] and any(_CLOSED_OR_OPEN.findall(pair[0]))
        if is_open and all(is_row(line.decode(errors="replace")) for line in pair):
            split[at] = _CLOSED_OR_OPEN.sub(_quoted_if_open, pair[0])
    return lines.changed_to(b"\n".join(split))


def _quoted_if_open(cell: re.Match[bytes]) -> bytes:
    return b'"' + cell[0].replace(b'"', b'""') + b'"' if cell[1] else cell[0]


def end_of_rows(lines: Lines) -> int:
    """Gives the length of the whole rows, up to any quoted cell that does not close."""
    if lines.has_standard_quotes:
        return lines.end_of_rows()
    mark = re.escape(lines.separator)
    rest = rf"[^{mark}\r\n]*+"
    # Text may follow a closing quote only where the quotes cannot have swallowed a cell or a row.
    cell = rf' *+(?:"(?:[^"]++|"")*+" *(?=[{mark}\r\n]|\Z)|"[^"{mark}\r\n]*+"(?!"){rest}|(?!"){rest})'
    rows = re.match(rf"(?:{cell}(?:{mark}{cell})*+(?:[\r\n]|\Z))*+".encode(), lines.data)
    return rows.end() if rows else 0
