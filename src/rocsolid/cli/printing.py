"""Results go to standard output, and everything else to standard error."""

import json
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Protocol, TextIO

from cyclopts import Group, Parameter

OUTPUT = Group("Output", sort_key=9)

AsJson = Annotated[
    bool, Parameter(name="--json", show_default=False, group=OUTPUT, help="Print the result as JSON and nothing else.")
]

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Result(Protocol):
    """A record that reads as text through `str`."""

    def to_dict(self) -> dict[str, Any]:
        """The record as strict JSON."""


def show(result: Result | Mapping[str, Result], as_json: bool) -> None:
    """Print a result, or several under their names."""
    if as_json:
        data = (
            {name: each.to_dict() for name, each in result.items()} if isinstance(result, Mapping) else result.to_dict()
        )
        print(json.dumps(data, indent=2, allow_nan=False))
    elif isinstance(result, Mapping):
        _write("\n\n".join(f"{name}\n{'=' * len(name)}\n{each}" for name, each in result.items()), sys.stdout)
    else:
        _write(str(result), sys.stdout)


def tell(message: str) -> None:
    """Print a note or an error, if anyone is listening."""
    if sys.stderr is not None:
        with suppress(OSError):
            _write(message, sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    """Print text that a terminal will not act on, and that its encoding can hold."""
    inert = _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    print(inert.encode(encoding, "backslashreplace").decode(encoding), file=stream)
