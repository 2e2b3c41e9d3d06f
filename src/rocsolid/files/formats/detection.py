"""Chooses the reader of a file by its first bytes, and never by its name."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from rocsolid.files.formats.delimited import Delimited
from rocsolid.files.formats.records import JsonArray, JsonLines
from rocsolid.files.formats.table import FrameTable, Table, reading
from rocsolid.files.formats.text import Text
from rocsolid.files.sources import Source, opening

# A format whose columns come typed needs only a row here: how its files start, its name, and what gives their frame.
_TYPED_FORMATS: list[tuple[tuple[bytes, ...], str, Callable[[Path], pl.DataFrame | pl.LazyFrame]]] = [
    ((b"PAR1\x15", b"PAR1PAR1"), "Parquet", partial(pl.scan_parquet, glob=False, hive_partitioning=False)),
    ((b"ARROW1",), "Arrow", partial(pl.scan_ipc, glob=False, hive_partitioning=False)),
    ((b"\xff\xff\xff\xff",), "Arrow", pl.read_ipc_stream),
]
_WORKBOOK_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(rb'\s*(?:(?://|#|```).*\s*)*(?:\{\s*["\'}]|\[\s*[{\[\]])')


def open_table(source: Source, expected: Sequence[str] | None, sheet: str | None) -> Table:
    """Opens the table in a file. The `expected` column names help to find it, and None means that all are wanted."""
    with opening(source.name), source.path.open("rb") as file:
        start = file.read(64)
    for starts, kind, read in _TYPED_FORMATS:
        if start.startswith(starts):
            with reading(source, kind):
                return FrameTable(source, kind, read(source.path).lazy())
    if start.startswith(_WORKBOOK_STARTS):
        # The library for workbooks is slow to load.
        from rocsolid.files.formats.workbook import open_sheet

        return open_sheet(source, expected or (), sheet)
    text = Text(source)
    if not _JSON_START.match(text.start):
        return Delimited(text, expected or ())
    return JsonArray(text) if text.start.lstrip().startswith(b"[") else JsonLines(text, expected)
