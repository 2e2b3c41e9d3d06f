"""Results go to standard output, and everything else to standard error."""

import sys
from contextlib import suppress
from typing import TextIO

from rocsolid.display.document import printable


def show(text: str) -> None:
    """Prints a result."""
    _write(text, sys.stdout)


def tell(message: str) -> None:
    """Prints a note or an error, if anyone is listening."""
    if sys.stderr is not None:
        with suppress(OSError):
            _write(message, sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    """Prints text that a terminal will not act on, and that its encoding can hold."""
    inert = "\n".join(map(printable, text.split("\n")))
    encoding = stream.encoding or "utf-8"
    print(inert.encode(encoding, "backslashreplace").decode(encoding), file=stream)
