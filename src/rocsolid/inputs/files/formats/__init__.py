"""Each format turns one file into a `Table` of cells. A file's first bytes say which it is, never its name."""

import re
from collections.abc import Sequence

from rocsolid.inputs.files.formats.table import Table
from rocsolid.inputs.files.sources import Source, opening

_JSON_START = re.compile(rb'\s*(?:(?://|#|```).*\s*)*(?:\{\s*["\'}]|\[\s*[{\[\]])')


def open_table(source: Source, expected: Sequence[str] | None, sheet: str | None) -> Table:
    """The table in `source`. The `expected` column names help to find it; `None` means that all are wanted."""
    with opening(source.name), source.path.open("rb") as file:
        magic = file.read(8)
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from rocsolid.inputs.files.formats.workbook import open_sheet

        return open_sheet(source, expected or (), sheet)
    if magic.startswith((b"PAR1\x15", b"PAR1PAR1", b"ARROW1", b"\xff\xff\xff\xff")):
        from rocsolid.inputs.files.formats.columnar import Columnar

        return Columnar(source, magic)
    return _open_text(source, expected)


def _open_text(source: Source, expected: Sequence[str] | None) -> Table:
    from rocsolid.inputs.files.formats.text import Text

    text = Text(source)
    if _JSON_START.match(text.start):
        from rocsolid.inputs.files.formats.records import Records

        return Records(text, expected)
    from rocsolid.inputs.files.formats.delimited import Delimited

    return Delimited(text, expected or ())
