"""Checks the arguments that are not data. Each function returns the value that it has checked."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, TypeVar

from rocsolid.errors import InputError, option, quoted

T = TypeVar("T")
DateOrder: TypeAlias = Literal["day-first", "month-first"]


def one_of(name: str, value: T, choices: Collection[Any]) -> T:
    """Checks that a value is among the choices."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise InputError(f"{option(name, value)} is not known. Choose from {', '.join(map(quoted, choices))}.")
    return value


def direction(value: T) -> T:
    """Checks that a value says which scores mean positive."""
    return one_of("direction", value, ("higher", "lower"))


def missing(value: T) -> T:
    """Checks that a value says what to do about missing cells."""
    return one_of("missing", value, ("raise", "drop"))


def positive(value: Any) -> Any:
    """Checks that a value can be a label or is None, and converts it to plain Python."""
    label = plain(value)
    if label.__hash__ is None or type(label).__name__ == "NAType":
        raise InputError(f"{option('positive', label)} is not a label. Pass the one label of the positive class.")
    return label


def plain(value: Any) -> Any:
    """Converts a NumPy or torch scalar to Python's own, and leaves anything else as it is."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def number(name: str, value: Any) -> float:
    """Checks that a value is a number and not NaN, and converts it to Python's own. An integer stays exact."""
    given = plain(value)
    if not isinstance(given, Real) or given != given:
        raise InputError(f"{option(name, value)} is not a number. Pass one.")
    return int(given) if isinstance(given, Integral) else float(given)


def written_number(name: str, text: str) -> float:
    """Reads a number or a percentage. A whole one stays exact, since an integer score may exceed a float's digits."""
    from decimal import Decimal, InvalidOperation

    try:
        digits = text.strip().replace("\N{MINUS SIGN}", "-")
        exact = Decimal(digits[:-1] + "e-2" if digits.endswith("%") else digits)
        is_whole = exact.copy_abs() <= 2**64 and exact == int(exact)
    except InvalidOperation:
        raise InputError(f"{option(name, text)} is not a number. Pass one such as 0.05 or 5%.") from None
    return int(exact) if is_whole else float(exact)


def percentage(name: str, text: str) -> float:
    """Reads text such as `10%` as a share from 0 to 1."""
    if not 0 <= (value := written_number(name, text)) <= 1:
        raise InputError(f"{option(name, text)} must lie from 0% to 100%.")
    return float(value)


def share(name: str, value: Any, *, ends: bool = False) -> float:
    """Checks that a value lies between 0 and 1, or with `ends` also on them."""
    checked = number(name, value)
    if not (0 <= checked <= 1 if ends else 0 < checked < 1):
        hint = f" For {checked:g}%, pass {checked / 100:g}." if 1 < checked < 100 else ""
        raise InputError(f"{option(name, value)} must lie {'from 0 to 1' if ends else 'above 0 and below 1'}.{hint}")
    return float(checked)


def at_least(name: str, value: Any, least: float) -> float:
    """Checks that a value is finite and no less than `least`."""
    checked = number(name, value)
    if not least <= checked < math.inf:
        raise InputError(f"{option(name, value)} must be finite and at least {least:g}.")
    return checked


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    """Checks that a value is a whole number within the bounds."""
    checked = number(name, value)
    if not least <= checked <= most or checked != int(checked):
        raise InputError(f"{option(name, value)} must be a whole number from {least:,} to {most:,}.")
    return int(checked)


def range_of_shares(name: str, value: Any) -> tuple[float, float]:
    """Checks that a value is a pair of rising shares."""
    if isinstance(value, str) or not hasattr(value, "__len__") or len(value) != 2:
        raise InputError(f"{option(name, value)} is not a range. Pass its two ends, such as {name}=(0, 0.1).")
    low, high = (share(name, end, ends=True) for end in value)
    if low >= high:
        raise InputError(f"{option(name, value)} is an empty range. Pass the lower end first.")
    return low, high


def exactly_one(**given: Any) -> tuple[str, Any]:
    """Checks that exactly one of these options is not None, and gives its name and value."""
    found = [(name, value) for name, value in given.items() if value is not None]
    if len(found) != 1:
        got = " and ".join(option(name) for name, _ in found) or "none"
        raise InputError(f"Pass exactly one of {', '.join(map(option, given))}; got {got}.")
    return found[0]
