"""Rewrites a JSON array with each item on a line of its own, so that it is read as JSON Lines are, in batches."""

from collections.abc import Iterator

import numpy as np

from rocsolid.errors import InputError
from rocsolid.files import limits
from rocsolid.files.formats.text import Text, line_too_long

_LINE_END, _SPACE, _QUOTE, _COMMA, _OPEN, _CLOSE = b'\n ",{}'


class _Items:
    """This follows an array from block to block. Whether each item is valid JSON is left to its parser."""

    def __init__(self) -> None:
        self.depth, self.has_ended, self.is_broken = 0, False, False
        self._in_string, self._escape = False, b""

    def on_lines(self, data: bytes) -> bytes:
        """Blanks the array's own brackets and its line ends, and puts line ends in place of its own commas."""
        if self.has_ended:
            self.is_broken |= bool(data.strip())
            return b""
        codes = np.frombuffer(self._without_escapes(data), np.uint8)
        # A bracket and a brace differ in one bit.
        braces = codes | 32
        places = np.flatnonzero((braces == _OPEN) | (braces == _CLOSE) | (codes == _QUOTE) | (codes == _COMMA))
        marks = codes[places]
        is_quote = marks == _QUOTE
        is_outside = np.logical_xor.accumulate(is_quote) == self._in_string
        steps = ((marks | 32 == _OPEN).view(np.int8) - (marks | 32 == _CLOSE).view(np.int8)) * is_outside
        depths = self.depth + np.cumsum(steps, dtype=np.int32)

        lines = np.frombuffer(data.replace(b"\n", b" "), np.uint8).copy()
        lines[places[(depths == 1) & (steps > 0)]] = _SPACE
        lines[places[(depths == 1) & is_outside & (marks == _COMMA)]] = _LINE_END
        for end in places[depths == 0][:1]:
            self.has_ended, self.is_broken = True, data[end:].strip() != b"]"
            return lines[:end].tobytes()
        self.depth += int(steps.sum())
        self._in_string ^= bool(np.count_nonzero(is_quote) % 2)
        return lines.tobytes()

    def _without_escapes(self, data: bytes) -> bytes:
        """Masks each escaped quote, though its backslash may have ended the block before."""
        if not self._escape and b"\\" not in data:
            return data
        masked = (self._escape + data).replace(b"\\\\", b"__").replace(b'\\"', b"__")[len(self._escape) :]
        self._escape = b"\\" if masked.endswith(b"\\") else b""
        return masked


def items_on_lines(text: Text, size: int | None) -> Iterator[bytes]:
    """Reads about `size` bytes of whole items at a time."""
    items, rest = _Items(), bytearray()
    for data in text.blocks(size, whole_lines=False):
        lines = items.on_lines(data)
        if end := lines.rfind(b"\n") + 1:
            yield b"".join([rest, memoryview(lines)[:end]])
            rest.clear()
        rest += lines[end:]
        if len(rest) > limits.LINE_BYTES:
            raise line_too_long(text.source, "a record")
    yield bytes(rest)
    if items.is_broken:
        raise InputError(f"{text.source.name} goes on after its array of JSON records. Save them all in one array.")
    if not items.has_ended:
        raise InputError(f"The JSON array in {text.source.name} does not close, so it is cut off. Write it again.")
