"""Quotes in delimited text. Polars takes any quote to open a cell, and so loses the rows between two inch marks."""

import csv
import io
import mmap
import re
from collections.abc import Iterator

import numpy as np

from rocsolid.inputs.files import limits

_QUOTE = ord('"')
_CACHED_BYTES = 1 << 18


def separators_in(data: bytes | mmap.mmap, separator: str, start: int = 0) -> int | None:
    """How many separators stand outside quotes, or `None` unless every quote stands where RFC 4180 puts it."""
    octets = np.frombuffer(data, np.uint8)[start:]
    is_border = np.zeros(256, np.bool_)
    is_border[list(f'{separator}"\r\n'.encode())] = True
    count, inside = 0, 0
    for offset in range(0, len(octets), _CACHED_BYTES):
        is_separator = octets[offset : offset + _CACHED_BYTES] == ord(separator)
        if not inside and data.find(b'"', start + offset, start + offset + _CACHED_BYTES) < 0:
            count += int(np.count_nonzero(is_separator))
            continue
        quotes = np.flatnonzero(octets[offset : offset + _CACHED_BYTES] == _QUOTE)
        neighbours = offset + np.concatenate([quotes[inside::2] - 1, quotes[1 - inside :: 2] + 1])
        if not is_border[octets.take(neighbours, mode="clip")].all():
            return None
        count += int(np.count_nonzero(np.searchsorted(quotes, np.flatnonzero(is_separator)) & 1 == inside))
        inside = (inside + len(quotes)) & 1
    return None if inside else count


def with_doubled_quotes(block: bytes, separator: str) -> bytes:
    """The block with the backslashed quotes of Spark and R doubled instead, if that is what they are."""

    def is_orderly(lines: bytes) -> bool:
        return any(separators_in(lines + closing, separator) is not None for closing in (b"", b'"'))

    if b"\\" not in block or is_orderly(block):
        return block
    doubled = re.sub(rb'\\[\\"]', lambda escape: b'""' if escape[0] == b'\\"' else escape[0], block)
    return doubled if is_orderly(doubled) else block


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
