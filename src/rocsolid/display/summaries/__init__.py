"""What each record says. The records of `results/NAME.py` are described in `NAME.py` here."""

from functools import singledispatch
from importlib import import_module

from rocsolid.display.document import Document, render
from rocsolid.results.record import Record


@singledispatch
def describes(record: Record) -> Document:
    """Register a record's description with `@describes.register`."""
    raise NotImplementedError(type(record))


def describe(record: Record) -> Document:
    """The record in words and tables."""
    import_module(f"{__name__}.{type(record).__module__.rpartition('.')[2]}")
    return describes(record)


def show(record: Record, form: str) -> str:
    """The record as `text`, `markdown` or `html`."""
    return render(describe(record), form)
