"""What the separators, line ends and quotes of delimited text show, before any cell is parsed."""

from collections.abc import Iterator

import numpy as np

from rocsolid.arrays import Ints
from rocsolid.inputs.files.formats import bits


class Lines:
    """Some lines of text, in which every quote is taken to open or close a cell, as Polars takes it."""

    def __init__(self, data: bytes, separator: str) -> None:
        self.data, self.separator = data, separator
        self._separators, self._line_ends = bits.where(data, separator, "\n")
        if data and not data.endswith(b"\n"):
            self._line_ends[-1] |= 1 << len(data) % 64
        self.has_quotes = b'"' in data
        self.is_orderly = True
        """Whether quotes stand only where RFC 4180 puts them, and around no tab: many writers of tabs never quote."""
        self.has_quoted_breaks = False
        self._cell_ends, self._record_ends = self._separators, self._line_ends
        if self.has_quotes:
            self._find_quoted()

    def _find_quoted(self) -> None:
        quotes, returns = bits.where(self.data, '"', "\r")
        quoted = bits.between(quotes)
        content = ~(quotes | returns | self._separators | self._line_ends)
        # No quote opens right after a cell's content, and none closes right before it.
        strays = (bits.moved_on(content) & quotes & quoted) | (bits.moved_on(quotes & ~quoted) & content)
        self.is_orderly = not strays.any() and not (self.separator == "\t" and (self._separators & quoted).any())
        self.has_quoted_breaks = bool((self._line_ends & quoted).any())
        self._cell_ends, self._record_ends = self._separators & ~quoted, self._line_ends & ~quoted

    def changed_to(self, data: bytes) -> "Lines":
        """Lines of this data, which costs nothing if it is the same."""
        return self if data == self.data else Lines(data, self.separator)

    def count(self) -> int:
        """How many lines there are."""
        return bits.count(self._line_ends)

    def are_table(self, width: int) -> bool:
        """Whether each record has `width` cells. Polars pads a short one, and cuts a long one, without a word."""
        return self.is_orderly and bits.alternate(self._cell_ends, self._record_ends, width - 1)

    def widths(self) -> Ints:
        """How many cells each record has."""
        return np.diff(bits.count_before(self._cell_ends, bits.places(self._record_ends)), prepend=0) + 1

    def end_of_records(self) -> int:
        """The length of the whole records, up to a quoted cell that does not close."""
        if not self.has_quoted_breaks:
            return len(self.data)
        return min(bits.end_of_last(self._record_ends), len(self.data))

    def records_like_rows(self, width: int) -> Iterator[list[str]]:
        """The lines of each record in which several have, in quotes or not, the separators of a whole row."""
        if not self.has_quoted_breaks:
            return
        line_ends = bits.places(self._line_ends)
        separators = np.diff(bits.count_before(self._separators, line_ends), prepend=0)
        rows_within = np.bincount(bits.count_before(self._record_ends, line_ends[separators >= width - 1]))
        for record in self._each(np.flatnonzero(rows_within > 1)):
            yield record.decode(errors="replace").split("\n")

    def only(self, records: Ints) -> "Lines":
        """The records with these numbers."""
        return Lines(b"".join(self._each(records)), self.separator)

    def _each(self, records: Ints) -> Iterator[bytes]:
        if len(records):
            bounds = np.r_[0, bits.places(self._record_ends) + 1, len(self.data)]
            yield from (self.data[bounds[record] : bounds[record + 1]] for record in records)
