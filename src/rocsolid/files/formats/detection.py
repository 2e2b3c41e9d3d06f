"""Chooses the reader of a file by its first bytes, and never by its name."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from rocsolid.files.formats.arrays import open_array, open_arrays
from rocsolid.files.formats.delimited import Delimited
from rocsolid.files.formats.foreign import refuse_foreign
from rocsolid.files.formats.records import open_json
from rocsolid.files.formats.statistical import open_statistical
from rocsolid.files.formats.table import FileTable, FrameTable, reading
from rocsolid.files.formats.text import Text
from rocsolid.files.formats.vectors import with_elements
from rocsolid.files.sources import Source, opening


def _by_polars(
    kind: str, read: Callable[[Path], pl.DataFrame | pl.LazyFrame], source: Source, expected: Sequence[str]
) -> FileTable:
    with reading(source, kind):
        return FrameTable(source, kind, read(source.path).lazy())


# A format whose columns come typed needs only a row here: a pattern for how its files start, and what opens one.
_TYPED_FORMATS: dict[bytes, Callable[[Source, Sequence[str]], FileTable]] = {
    rb"PAR1(?:\x15|PAR1)": partial(
        _by_polars, "Parquet", partial(pl.scan_parquet, glob=False, hive_partitioning=False)
    ),
    rb"ARROW1": partial(_by_polars, "Arrow", partial(pl.scan_ipc, glob=False, hive_partitioning=False)),
    rb"\xff{4}": partial(_by_polars, "Arrow", pl.read_ipc_stream),
    rb"\x93NUMPY": open_array,
    rb"(?s)PK\x03\x04.{26}[^\x00]*\.npy": open_arrays,
    rb"<stata_dta>|[h-s][\x01\x02]\x01": partial(open_statistical, "a Stata file", "read_dta"),
    rb"\$FL[23]": partial(open_statistical, "an SPSS file", "read_sav"),
    rb"\x00{12}\xc2\xea\x81\x60": partial(open_statistical, "a SAS file", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": partial(open_statistical, "a SAS transport file", "read_xport"),
}
_WORKBOOK_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# The last choice is an array of plain values, after which nothing may follow, since a row may start with a vector.
_JSON_START = re.compile(rb'\s*(?:(?://|#|```).*\s*)*(?:\{\s*["\'}]|\[\s*[{\[\]]|\[[^\[\]]*+(?:\]\s*)?\Z)')


def open_table(source: Source, expected: Sequence[str] | None, sheet: str | None) -> FileTable:
    """Opens the table in a file. The `expected` column names help to find it, and None means that all are wanted."""
    return with_elements(_table(source, expected, sheet), expected or ())


def _table(source: Source, expected: Sequence[str] | None, sheet: str | None) -> FileTable:
    with opening(source.name), source.path.open("rb") as file:
        start = file.read(512)
    for pattern, open_typed in _TYPED_FORMATS.items():
        if re.match(pattern, start):
            return open_typed(source, expected or ())
    if start.startswith(_WORKBOOK_STARTS):
        # The library for workbooks is slow to load.
        from rocsolid.files.formats.workbook import open_sheet

        refuse_foreign(source, start)
        return open_sheet(source, expected or (), sheet)
    text = Text(source)
    return open_json(text, expected) if _JSON_START.match(text.start) else Delimited(text, expected or ())
