"""Results go to standard output, and everything else to standard error."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

from rocsolid.display.document import Document, Heading, printable, render

if TYPE_CHECKING:
    from rocsolid.results.record import Record


def rendered(results: "Mapping[str, Record]", form: str) -> str:
    """One result, or several under their names, as `text`, `markdown` or `json`."""
    if form == "json":
        data = {name: result.to_dict() for name, result in results.items()}
        return json.dumps(data if len(data) > 1 else data.popitem()[1], indent=2, allow_nan=False)
    from rocsolid.display.summaries import describe

    document: Document = []
    for name, result in results.items():
        document += [*[Heading(f"== {name} ==")] * (len(results) > 1), *describe(result)]
    return render(document, form)


def show(text: str) -> None:
    """Print a result."""
    _write(text, sys.stdout)


def tell(message: str) -> None:
    """Print a note or an error, if anyone is listening."""
    if sys.stderr is not None:
        with suppress(OSError):
            _write(message, sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    """Print text that a terminal will not act on, and that its encoding can hold."""
    inert = "\n".join(map(printable, text.split("\n")))
    encoding = stream.encoding or "utf-8"
    print(inert.encode(encoding, "backslashreplace").decode(encoding), file=stream)
