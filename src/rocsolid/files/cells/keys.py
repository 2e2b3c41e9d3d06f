"""Reads ids, clusters and segments, whose values are only ever compared."""

import polars as pl

from rocsolid.files.cells.reader import Reader, as_text, without
from rocsolid.files.request import DecimalMark

_UUID_BYTES = 16


class KeyReader(Reader):
    """This reader keeps text as text, so that `007` is not `7`. Only the `missing` words become nulls."""

    def __init__(self, missing: frozenset[str] = frozenset({""})) -> None:
        self._missing = missing

    def __call__(self, cells: pl.Series, decimal: DecimalMark | None) -> pl.Series:
        """Typed columns keep their type, but UUIDs are written out. Text loses its padding, and composes accents."""
        if cells.dtype.is_numeric() or cells.dtype.is_temporal() or cells.dtype == pl.Boolean:
            return cells
        if cells.dtype == pl.Binary and (cells.bin.size() == _UUID_BYTES).all():
            return cells.bin.encode("hex").str.replace(r"(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
        text = without(as_text(cells), self._missing)
        return text if text.str.len_bytes().equals(text.str.len_chars()) else text.str.normalize("NFC")
