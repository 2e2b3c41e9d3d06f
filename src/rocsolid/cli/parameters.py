"""How Cyclopts lists and parses options: the groups of the help in their order, and the kinds of value."""

from collections.abc import Sequence
from typing import Any

from cyclopts import Group, Parameter, Token

from rocsolid.inputs.options import written_number

COLUMNS = Group.create_ordered("Columns, by name or 1-based number")
MEANING = Group.create_ordered("What the values mean")
READING = Group.create_ordered("Reading the file")
ANALYSIS = Group.create_ordered("Analysis")
POINTS = Group.create_ordered("Operating points; each may be repeated")
CUT_OFFS = Group.create_ordered("Cut-offs, for a table of the markers")
CLASSES = Group.create_ordered("More than two classes")
SURVIVAL = Group.create_ordered("Times to an event")
SEGMENTS = Group.create_ordered("Segments")
INTERVALS = Group.create_ordered("Intervals")
OUTPUT = Group.create_ordered("Output")


def _shares(_: Any, tokens: Sequence[Token]) -> float | tuple[float, ...]:
    name = (tokens[0].keyword or "").removeprefix("--")
    shares = tuple(float(written_number(name, token.value)) for token in tokens)
    return shares if len(shares) > 1 else shares[0]


SHARE = Parameter(converter=_shares)
"""Marks an option whose values may be typed as 0.05 or as 5%."""
SWITCH = Parameter(show_default=False)
REPEATED = Parameter(show_default=False, consume_multiple=False)
