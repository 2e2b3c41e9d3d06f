"""Quotes in delimited text. Polars takes any quote to open a cell, and so loses the rows between two inch marks."""

import csv
import io
import mmap
import re
from collections.abc import Iterator

import numpy as np

from rocsolid.inputs.files import limits
from rocsolid.inputs.files.formats import bits

_CACHED_BYTES = 1 << 18
_TABBED_NUMBER = re.compile(rb"(?<![^\t])-?\d[-+.,\deE]*(?![^\t\r])")
_OPEN_CELL = re.compile(rb'(?<![^\t])"(?:[^"\t\r]|"")*+(?![^\t\r])')


def separators_in(data: bytes | mmap.mmap, separator: str, start: int = 0, width: int | None = None) -> int | None:
    """How many separators stand outside quotes, or `None` if the text needs a closer look than Polars takes.

    It does if a quote is not where RFC 4180 puts it, if a tab is within quotes, since many who write tabs mean nothing
    by a quote, or if a row has more than `width` cells, which takes longer to find.
    """
    total, inside = 0, False
    while start < len(data):
        end = data.find(b"\n", start + _CACHED_BYTES) + 1 or len(data)
        lines = np.frombuffer(data, np.uint8, end - start, start)
        separators, quoted = bits.packed(lines == ord(separator)), np.zeros(1, np.uint64)
        if inside or data.find(b'"', start, end) >= 0:
            quotes = bits.packed(lines == ord('"'))
            quoted = bits.between(quotes, inside)
            inside = bool(quoted[-1] >> 63)
            text = bits.packed((lines != ord("\n")) & (lines != ord("\r"))) & ~(quotes | separators)
            # No quote opens right after a cell's text, and none closes right before it.
            strays = (bits.moved_on(text) & quotes & quoted) | (bits.moved_on(quotes & ~quoted) & text)
            if strays.any() or (separator == "\t" and (separators & quoted).any()):
                return None
            separators &= ~quoted
        if width is not None:
            ends = np.flatnonzero(lines == ord("\n"))
            ends = ends[~bits.at(quoted, ends)] if quoted.any() else ends
            if np.diff(bits.set_through(separators, np.append(ends, len(lines) - 1)), prepend=0).max() >= width:
                return None
        total += int(np.bitwise_count(separators).sum())
        start = end
    return None if inside else total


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
