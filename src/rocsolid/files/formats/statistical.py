"""Reads the files of Stata, SPSS and SAS through pyreadstat, which makes nulls of their missing codes."""

from collections.abc import Sequence

from rocsolid.errors import InputError
from rocsolid.files import limits
from rocsolid.files.formats.table import FrameTable, check_width, reading
from rocsolid.files.sources import Source


def open_statistical(kind: str, function: str, source: Source, expected: Sequence[str]) -> FrameTable:
    """Opens a file of the format named `kind` with this function of pyreadstat."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f'{source.name} is {kind}. To read it, install the extra: pip install "rocsolid[readstat]"'
        ) from None
    read = getattr(pyreadstat, function)
    with reading(source, kind, pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        _, about = read(source.path, metadataonly=True, output_format="dict")
        check_width(source, about.number_columns)
        most_rows = limits.CELLS // max(about.number_columns, 1)
        # Some files do not state their number of rows, and are read no further than the limit.
        _check_rows(source, about.number_rows or 0, most_rows)
        frame, about = read(source.path, output_format="polars", row_limit=0 if about.number_rows else most_rows + 1)
        _check_rows(source, len(frame), most_rows)
    table = FrameTable(source, kind, frame.lazy())
    table.value_labels = about.variable_value_labels
    return table


def _check_rows(source: Source, n_rows: int, most_rows: int) -> None:
    if n_rows > most_rows:
        raise InputError(
            f"{source.name} has more than the limit of {limits.CELLS:,} cells. Save only the columns that are needed."
        )
