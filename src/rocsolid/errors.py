"""The error for bad input, and the words in which each interface names an option, a method or a row."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_LONGEST_QUOTE, _START_OF_QUOTE = 200, 70
# In Python, and in a shell.
_METHODS = {
    "marker_table": ("marker_table()", "rocsolid table"),
    "at": ("at()", "--threshold"),
    "by": ("by()", "--by"),
    "cross": ("cross()", "--cross"),
    "evaluate_multiclass": ("evaluate_multiclass()", "rocsolid eval --classes"),
    "leaderboard": ("leaderboard()", "rocsolid leaderboard"),
    "monitor": ("monitor()", "rocsolid monitor"),
    "weak_segments": ("weak_segments()", "--weak-segments"),
    "table": ("The result's .table", "--json"),
}


class InputError(ValueError):
    """The data or the options cannot be evaluated as given. The message names the cause and the fix."""

    __module__ = "rocsolid"


_on_command_line = ContextVar("on_command_line", default=False)
_row_namer: ContextVar[Callable[[int], str]] = ContextVar("row_namer", default=lambda row: f"position {row}")


def escaped(text: str) -> str:
    """Returns text in which no character can move a terminal's cursor or reverse the line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda found: ascii(found[0])[1:-1], text)


def quoted(value: object) -> str:
    """Returns a user's value as it stands in a sentence: text in double quotes, with control characters escaped.

    Text too long for a name is cut, and ends in a checksum so that two such texts still read differently.
    """
    if not isinstance(value, str):
        return str(value)
    if len(value) > _LONGEST_QUOTE:
        from zlib import crc32

        value = f"{value[:_START_OF_QUOTE]}...#{crc32(ascii(value).encode()):08x}"
    return f'"{escaped(value)}"'


def listed(values: Sequence[object], most: int = 6) -> str:
    """The first few of a user's values as they stand in a message."""
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + more


def did_you_mean(wanted: object, names: Sequence[object], may_suggest: Callable[[int], bool] = lambda _: True) -> str:
    """Gives a sentence, after a space, that suggests the nearest name whose index `may_suggest` allows, or nothing."""
    from difflib import get_close_matches

    indexes = {str(name).casefold(): index for index, name in enumerate(names)}
    nearest = (indexes[name] for name in get_close_matches(str(wanted).casefold(), indexes, cutoff=0.5))
    return next((f" Did you mean {quoted(names[index])}?" for index in nearest if may_suggest(index)), "")


def option(name: str, value: object = ...) -> str:
    """An option as the caller would type it: `positive="Poor"` in Python, `--positive Poor` in a shell."""
    if not _on_command_line.get():
        typed = re.sub(r'["\\]', r"\\\g<0>", value) if isinstance(value, str) else value
        return f"{name}=" if value is ... else f"{name}={quoted(typed)}"
    if (name, value) == ("missing", "drop"):
        return "--drop-missing"
    if name == "predicted" and value is False:
        return "--predicted none"
    flag = "--" + {"labels": "label", "scores": "score"}.get(name, name).replace("_", "-")
    import shlex

    return flag if value is ... or value is True else f"{flag} {shlex.quote(str(value))}"


def method_name(name: str) -> str:
    """A method as the caller would ask for it: `cross()` in Python, `--cross` in a shell."""
    return _METHODS[name][_on_command_line.get()]


def position(row: int) -> str:
    """Where the caller finds the row with this 0-based index: a position in Python, a line of a file."""
    return _row_namer.get()(row)


@contextmanager
def _setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def command_line() -> Iterator[None]:
    """Within this context, messages spell options and methods as a shell does."""
    with _setting(_on_command_line, True):
        yield


@contextmanager
def rows_named_by(namer: Callable[[int], str]) -> Iterator[None]:
    """Within this context, messages name a row as `namer` does."""
    with _setting(_row_namer, namer):
        yield
