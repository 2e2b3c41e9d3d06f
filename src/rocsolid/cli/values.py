"""The values of options, as they are typed, and the options that do not go together."""

from dataclasses import fields
from typing import Any

from rocsolid.errors import InputError, option
from rocsolid.inputs.options import share, written_number


def stated_prevalence(text: str | None) -> float | None:
    """Returns the value of --prevalence, checked."""
    return None if text is None else share("prevalence", written_number("prevalence", text))


def given(options: Any) -> dict[str, Any]:
    """Returns the fields of a group of options that are not at their defaults."""
    return {own.name: value for own in fields(options) if (value := getattr(options, own.name)) != own.default}


def refuse(why: str, **flags: Any) -> None:
    """Refuses the first of these flags that was passed. `why` goes on from its name."""
    for name, value in flags.items():
        if value is not None and value is not False and value != ():
            raise InputError(f"{option(name)} {why}")


def check(*groups: Any) -> None:
    """Refuses what is wrong in these groups of options whatever the data, before any is read."""
    for group in groups:
        group.check()
