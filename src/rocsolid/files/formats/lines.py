"""Checks the widths of rows of delimited text, since Polars pads a short row and cuts a long one without a word."""

import numpy as np

from rocsolid.arrays import Array, Flags, Ints

_LINE_END, _QUOTE = b'\n"'


def counts_up_to(ends: Ints, flags: Flags) -> Array:
    """Counts the flags from the start to the first of the `ends`, and from each of them to the next."""
    starts = np.concatenate([[0], ends[:-1]])
    # Sums in bytes are several times faster, and their total shows whether one has wrapped around.
    counts = np.add.reduceat(flags.view(np.uint8), starts, dtype=np.uint8)
    return counts if counts.sum() == np.count_nonzero(flags) else np.add.reduceat(flags, starts, dtype=np.int32)


class Lines:
    """These are some lines of text, in which every quote is taken to open or close a cell, as Polars takes it."""

    def __init__(self, data: bytes, separator: str) -> None:
        self.data, self.separator = data, separator
        self._codes = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
        self._line_ends = np.flatnonzero(self._codes == _LINE_END)
        self._is_quoted: Flags | None = None
        self.has_standard_quotes = True
        """Quotes stand only where RFC 4180 puts them, and around no tab, since many writers of tabs never quote."""
        if _QUOTE in data:
            self._find_quoted()

    def _find_quoted(self) -> None:
        quotes = np.flatnonzero(self._codes == _QUOTE)
        lengths = np.diff(quotes, prepend=0, append=len(self._codes))
        self._is_quoted = np.repeat(np.arange(len(lengths)) & 1 == 1, lengths)
        outside = self._codes[quotes[::2] - 1].tobytes() + self._codes[quotes[1::2] + 1].tobytes()
        has_quoted_tabs = self.separator == "\t" and (self._is_quoted & (self._codes == ord("\t"))).any()
        self.has_standard_quotes = (
            not outside.translate(None, f'{self.separator}"\r\n'.encode()) and not has_quoted_tabs
        )

    def changed_to(self, data: bytes) -> "Lines":
        """Gives the lines of other data, which costs nothing if it is the same."""
        return self if data == self.data else Lines(data, self.separator)

    def count(self) -> int:
        """Counts the lines."""
        return len(self._line_ends) if self.data else 0

    def end_of_rows(self) -> int:
        """Gives the length of the whole rows, up to one with a quoted cell that does not close."""
        if self._is_quoted is None or not self._is_quoted[-1]:
            return len(self.data)
        return int(self._line_ends[~self._is_quoted[self._line_ends]].max(initial=-1)) + 1

    def are_rows(self, width: int) -> bool:
        """Tells whether every row has `width` cells, and no quotes join lines that could each be a row."""
        is_separator, ends = self._codes == ord(self.separator), self._line_ends
        if self._is_quoted is not None:
            ends_row = ~self._is_quoted[ends]
            if not self.has_standard_quotes or not ends_row[-1]:
                return False
            if not ends_row.all():
                could_be_row = counts_up_to(ends, is_separator) >= width - 1
                if (np.diff(np.cumsum(could_be_row)[ends_row], prepend=0) > 1).any():
                    return False
            is_separator, ends = is_separator & ~self._is_quoted, ends[ends_row]
        return bool((counts_up_to(ends, is_separator) == width - 1).all())
