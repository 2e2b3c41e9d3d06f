"""How the names of columns, sheets and labels are matched."""

import difflib
import unicodedata
from collections.abc import Callable, Sequence

from rocsolid.errors import InputError, listed, quoted
from rocsolid.inputs.files.request import Column

NAMES_SHOWN = 30


def folded(text: str) -> str:
    """What two spellings of one name share, whatever their letter case, padding and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def matches(wanted: Column, names: Sequence[str]) -> list[int]:
    """The indexes of the closest kind of match: the name as typed, in another spelling, or by 1-based number."""
    if isinstance(wanted, str):
        for spelling in str.strip, folded, lambda name: folded(name.lstrip("#")):
            if found := [index for index, name in enumerate(names) if spelling(name) == spelling(wanted)]:
                return found
    return [int(wanted) - 1] if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names) else []


def find(
    wanted: Column,
    names: Sequence[str],
    owner: str,
    kind: str = "column",
    may_suggest: Callable[[int], bool] = lambda _: True,
) -> int:
    """The index of the one column or sheet that `wanted` names."""
    found = matches(wanted, names)
    if len(found) > 1:
        raise InputError(
            f"{owner} has {len(found)} {kind}s named {quoted(wanted)}: numbers {listed([i + 1 for i in found])}. "
            f"Rename one, or give the {kind}'s number."
        )
    if not found:
        spellings = {folded(name): name for name in names}
        nearest = difflib.get_close_matches(folded(str(wanted)), spellings, cutoff=0.5)
        nearest = [name for name in nearest if may_suggest(names.index(spellings[name]))]
        hint = f" Did you mean {quoted(spellings[nearest[0]])}?" if nearest else ""
        raise InputError(f"{owner} has no {kind} {quoted(wanted)}. Its {kind}s are {listed(names, NAMES_SHOWN)}.{hint}")
    return found[0]
