"""Checks the widths of rows of delimited text, since Polars pads a short row and cuts a long one without a word."""

import copy
from collections.abc import Callable

import numpy as np

from rocsolid.arrays import Array, Flags, Ints

_LINE_END, _RETURN, _QUOTE = b'\n\r"'


def counts_up_to(ends: Ints, flags: Flags) -> Array:
    """Counts the flags from the start to the first of the `ends`, and from each of them to the next."""
    return _bits_up_to(ends, _bits(flags))


def _bits_up_to(ends: Ints, bits: Array) -> Array:
    words = ends >> 6
    from_the_end_on = np.bitwise_count(bits[words] >> (ends & 63).view(np.uint64))
    before: Array = np.cumsum(np.bitwise_count(bits), dtype=np.int32)[words] - from_the_end_on
    return np.diff(before, prepend=0)


def _bits(flags: Flags) -> Array:
    """Packs flags into words of 64, the first flag in the lowest bit, on which each step takes far less time."""
    packed = np.packbits(flags, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


def _after(bits: Array) -> Array:
    """Moves each bit to the next place."""
    moved = bits << 1
    moved[1:] |= bits[:-1] >> 63
    return moved


def _between_pairs(bits: Array) -> Array:
    """Sets the bits from each odd set bit up to the next, by a running exclusive or (Langdale and Lemire 2019)."""
    for shift in 1, 2, 4, 8, 16, 32:
        bits = bits ^ (bits << shift)
    is_left_open = np.bitwise_xor.accumulate(bits >> 63)
    bits[1:] ^= -is_left_open[:-1]
    return bits


class Lines:
    """These are some lines of text, in which every quote is taken to open or close a cell, as Polars takes it."""

    def __init__(self, data: bytes, separator: str) -> None:
        self.data, self.separator = data, separator
        codes = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
        is_end = codes == _LINE_END
        self._line_ends = np.flatnonzero(is_end)
        self._separators = self._outer_separators = _bits(codes == ord(separator))
        self._ends_row = np.ones(len(self._line_ends), bool)
        self.has_standard_quotes = True
        """Quotes stand only where RFC 4180 puts them, and around no tab, since many writers of tabs never quote."""
        if _QUOTE in data:
            self._find_quoted(_bits(codes == _QUOTE), _bits(is_end | (codes == _RETURN) if _RETURN in data else is_end))

    def _find_quoted(self, quotes: Array, breaks: Array) -> None:
        quoted = _between_pairs(quotes)
        self._outer_separators = self._separators & ~quoted
        self._ends_row = quoted.view(np.uint8)[self._line_ends >> 3] >> (self._line_ends & 7).astype(np.uint8) & 1 == 0
        bare = ~(quoted | quotes | breaks | self._separators)
        is_astray = (_after(bare) & quotes).any() or (_after(quotes) & bare).any()
        self.has_standard_quotes = not is_astray and not (self.separator == "\t" and (self._separators & quoted).any())

    def changed_to(self, data: bytes) -> "Lines":
        """Gives the lines of other data, which costs nothing if it is the same."""
        return self if data == self.data else Lines(data, self.separator)

    def up_to(self, end: int) -> "Lines":
        """Gives the lines before the one that starts at `end`, without going over standard quotes again."""
        if not self.has_standard_quotes or end in (0, len(self.data)):
            return self.changed_to(self.data[:end])
        first, n_lines = copy.copy(self), np.searchsorted(self._line_ends, end)
        first.data = self.data[:end]
        first._line_ends, first._ends_row = self._line_ends[:n_lines], self._ends_row[:n_lines]
        return first

    def count(self) -> int:
        """Counts the lines."""
        return len(self._line_ends) if self.data else 0

    def end_of_rows(self) -> int:
        """Gives the length of the whole rows, up to one with a quoted cell that does not close."""
        return len(self.data) if self._ends_row[-1] else int(self._line_ends[self._ends_row].max(initial=-1)) + 1

    def are_rows(self, width: int, is_row: Callable[[str], bool]) -> bool:
        """Tells whether every row has `width` cells, and no quotes join two lines of which each `is_row`."""
        if not self.has_standard_quotes or not self._ends_row[-1]:
            return False
        are_joined = not self._ends_row.all()
        ends = self._line_ends[self._ends_row] if are_joined else self._line_ends
        if (_bits_up_to(ends, self._outer_separators) != width - 1).any():
            return False
        return not are_joined or not self._joins_rows(width, is_row)

    def _joins_rows(self, width: int, is_row: Callable[[str], bool]) -> bool:
        """Asks `is_row` only of the lines that have enough separators and are joined to another that has."""
        lines = np.flatnonzero(_bits_up_to(self._line_ends, self._separators) >= width - 1)
        rows = (np.cumsum(self._ends_row) - self._ends_row)[lines]
        is_shared = np.bincount(rows)[rows] > 1
        lines, rows = lines[is_shared], rows[is_shared]
        spans = zip(np.append(0, self._line_ends + 1)[lines].tolist(), self._line_ends[lines].tolist(), strict=True)
        are_rows = np.array([is_row(self.data[start:end].decode(errors="replace")) for start, end in spans], bool)
        return bool((np.diff(rows[are_rows]) == 0).any())
