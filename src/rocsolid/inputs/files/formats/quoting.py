"""Quotes in delimited text. Polars takes any quote to open a cell, and so loses the rows between two inch marks."""

import csv
import io
import mmap
import re
from collections.abc import Iterator

import numpy as np

from rocsolid.arrays import Array, Flags, Ints
from rocsolid.inputs.files import limits

_QUOTE = ord('"')
_CACHED_BYTES = 1 << 18
_TABBED_NUMBER = re.compile(rb"(?<![^\t])-?\d[-+.,\deE]*(?![^\t\r])")
_OPEN_CELL = re.compile(rb'(?<![^\t])"(?:[^"\t\r]|"")*+(?![^\t\r])')


def separators_in(data: bytes | mmap.mmap, separator: str, start: int = 0, width: int | None = None) -> int | None:
    """How many separators stand outside quotes, or `None` if the text needs a closer look than Polars takes.

    It does if a quote is not where RFC 4180 puts it, if a tab is within quotes, since many who write tabs mean nothing
    by a quote, or if a row has an empty cell and more than `width` in all.
    """
    total, inside = 0, 0
    while start < len(data):
        end = data.find(b"\n", start + _CACHED_BYTES) + 1 or len(data)
        lines = np.frombuffer(data, np.uint8, end - start, start)
        is_separator = lines == ord(separator)
        is_outside = None
        if inside or data.find(b'"', start, end) >= 0:
            quotes = np.flatnonzero(lines == _QUOTE)
            if not _stand_at_borders(lines, quotes, inside, separator):
                return None
            is_outside = np.repeat(
                np.arange(len(quotes) + 1) & 1 == inside, np.diff(quotes, prepend=0, append=len(lines))
            )
            if separator == "\t" and (is_separator & ~is_outside).any():
                return None
            is_separator &= is_outside
            inside = (inside + len(quotes)) & 1
        if width is not None and _may_have_empty_cell(lines, is_separator):
            is_end = lines == ord("\n") if is_outside is None else (lines == ord("\n")) & is_outside
            starts = np.concatenate([[0], np.flatnonzero(is_end[:-1]) + 1])
            if np.add.reduceat(is_separator.view(np.uint8), starts, dtype=np.min_scalar_type(2 * width)).max() >= width:
                return None
        total += int(np.count_nonzero(is_separator))
        start = end
    return None if inside else total


def _stand_at_borders(lines: Array, quotes: Ints, inside: int, separator: str) -> bool:
    """Whether each opening quote follows the end of a cell, and each closing one comes before it."""
    is_border = np.zeros(256, np.bool_)
    is_border[list(f'{separator}"\r\n'.encode())] = True
    neighbours = np.concatenate([quotes[inside::2] - 1, quotes[1 - inside :: 2] + 1])
    return bool(is_border[lines.take(neighbours, mode="clip")].all())


def _may_have_empty_cell(lines: Array, is_separator: Flags) -> bool:
    """Whether a separator is last, or is followed by another, a line end, a space or a quote."""
    ends_cell = lines[1:] <= _QUOTE
    ends_cell |= is_separator[1:]
    ends_cell &= is_separator[:-1]
    return bool(is_separator[-1] or ends_cell.any())


def with_doubled_quotes(block: bytes, separator: str) -> bytes:
    """The block with the backslashed quotes of Spark and R doubled instead, if that is what they are."""

    def is_orderly(lines: bytes) -> bool:
        return any(separators_in(lines + closing, separator) is not None for closing in (b"", b'"'))

    if b"\\" not in block or is_orderly(block):
        return block
    doubled = re.sub(rb'\\[\\"]', lambda escape: b'""' if escape[0] == b'\\"' else escape[0], block)
    return doubled if is_orderly(doubled) else block


def with_bare_quotes_quoted(block: bytes, width: int) -> bytes:
    """Lines of tabs, with quotes put around any cell whose own first quote would swallow a whole row below it."""
    if b'"' not in block or separators_in(block, "\t") is not None:
        return block
    lines = block.split(b"\n")
    is_row = [line.count(b"\t") == width - 1 and _TABBED_NUMBER.search(line) is not None for line in lines]
    for at, line in enumerate(lines):
        if is_row[at] and any(is_row[at + 1 : at + 2]) and _OPEN_CELL.search(line):
            lines[at] = _OPEN_CELL.sub(lambda cell: b'"' + cell[0].replace(b'"', b'""') + b'"', line)
    return b"\n".join(lines)


def end_of_records(block: bytes, separator: str) -> int:
    """The length of the whole records at the start of a block, up to any quoted cell that does not close."""
    if b'"' not in block or separators_in(block, separator) is not None:
        return len(block)
    mark = re.escape(separator)
    rest = rf"[^{mark}\r\n]*+"
    # Text may follow a closing quote only where the quotes cannot have swallowed a cell or a row.
    cell = rf' *+(?:"(?:[^"]++|"")*+" *(?=[{mark}\r\n]|\Z)|"[^"{mark}\r\n]*+"(?!"){rest}|(?!"){rest})'
    records = re.match(rf"(?:{cell}(?:{mark}{cell})*+(?:[\r\n]|\Z))*+".encode(), block)
    return records.end() if records else 0


def records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's stripped cells, after the number of lines above it."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    above = 0
    for cells in reader:
        yield above, [cell.strip() for cell in cells]
        above = reader.line_num


def count(block: bytes, character: str) -> int:
    """How often an ASCII character occurs, several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))
