"""Matches the names of columns, sheets and labels."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from rocsolid.errors import InputError, did_you_mean, listed, quoted
from rocsolid.files.request import Column

NAMES_SHOWN = 30
ELEMENT = re.compile(r"(.+)\[(\d{1,9})\]")
"""This is the name of an element of a column of vectors, such as `probability[1]`."""


def folded(text: str) -> str:
    """Gives what two spellings of one name share, whatever their letter case, padding and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def matches(wanted: Column, names: Sequence[str]) -> list[int]:
    """Finds a name as it was typed, or else in another spelling, or else as a 1-based number."""
    if isinstance(wanted, str):
        for spelling in str.strip, folded, lambda name: folded(name.lstrip("#")):
            if found := [index for index, name in enumerate(names) if spelling(name) == spelling(wanted)]:
                return found
    return [int(wanted) - 1] if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names) else []


def behind(wanted: str, names: Sequence[str]) -> list[int]:
    """Finds a name as `matches` does, or else the column of vectors whose element it names."""
    if (found := matches(wanted, names)) or not (element := ELEMENT.fullmatch(wanted)):
        return found
    # Spark keeps a vector's numbers under "values", which is a column of its own in JSON and a field in Parquet.
    vectors = element[1].removesuffix(".values")
    return matches(f"{vectors}.values", names) or matches(vectors, names)


def find(
    wanted: Column,
    names: Sequence[str],
    owner: str,
    kind: str = "column",
    may_suggest: Callable[[int], bool] = lambda _: True,
) -> int:
    """Gives the index of the one column or sheet that `wanted` names."""
    found = matches(wanted, names)
    if len(found) > 1:
        raise InputError(
            f"{owner} has {len(found)} {kind}s named {quoted(wanted)}: numbers {listed([i + 1 for i in found])}. "
            f"Rename one, or give the {kind}'s number."
        )
    if not found:
        hint = did_you_mean(wanted, names, may_suggest)
        raise InputError(f"{owner} has no {kind} {quoted(wanted)}. Its {kind}s are {listed(names, NAMES_SHOWN)}.{hint}")
    return found[0]
