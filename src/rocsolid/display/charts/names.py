"""Users' names, shortened to fit a chart while different names still read differently.

Widths are in characters, of which an ideograph counts as two.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate, chain, pairwise, takewhile

from rocsolid.display.document import cells_wide, printable
from rocsolid.errors import escaped

_JOINT = " / "
# Fewer characters than this tell nothing of a name.
_LEAST_START = 5


def _whole(name: object) -> str:
    return escaped(str(name)).encode(errors="backslashreplace").decode()


def _ends(text: str, width: int) -> str:
    """Cuts the middle of a text that is too wide, since names often differ only at one end."""
    if cells_wide(text) <= width:
        return text
    head, tail = (
        sum(used <= room for used in accumulate(map(cells_wide, side)))
        for side, room in ((text, (width - 1) * 2 // 3), (text[::-1], (width - 1) // 3))
    )
    return f"{text[:head]}…{text[len(text) - tail :]}"


def _around(text: str, places: set[int], reach: int) -> str:
    """Keeps the characters within reach of some places, with an ellipsis for each longer gap."""
    near = {at for place in places for at in range(max(place - reach, 0), min(place + reach + 1, len(text)))}
    return "".join(
        ("…" if at - before > 2 else text[before + 1 : at]) + text[at : at + 1]
        for before, at in pairwise([-1, *sorted(near), len(text)])
    )


def _shared(text: str, other: str) -> int:
    """Returns the length of the start that two texts have in common."""
    return sum(takewhile(bool, map(str.__eq__, text, other)))


def _departures(text: str, others: Collection[str]) -> set[int]:
    """Returns where a text first departs from each of the others, with all the digits of a number that stands there."""
    places = {_shared(text, other) for other in others if other != text}
    numbers = (range(*found.span()) for found in re.finditer(r"\d+", text))
    return places.union(*(digits for digits in numbers if any(digits.start <= at <= digits.stop for at in places)))


def _telling(text: str, others: Collection[str], width: int) -> str:
    """Keeps what fits of a text around the places where it departs from others, and its start if that fits too."""
    if cells_wide(text) <= width:
        return text
    places = _departures(text, others)
    if all(at < width // 2 for at in places):
        return _ends(text, width)
    late = {at for at in places if at >= _LEAST_START}
    tries = chain(
        (_around(text, places | {0}, reach) for reach in range(width, _LEAST_START - 2, -1)),
        (_around(text, late, reach) for reach in range(width, -1, -1)),
    )
    return next((own for own in tries if cells_wide(own) <= width), _ends(text, width))


def _by_part(texts: Sequence[str], width: int) -> dict[str, str]:
    """Shortens texts that have equally many parts, such as a segment and a model, one part at a time."""
    columns = list(zip(*(text.split(_JOINT) for text in texts), strict=True))
    needs = [max(map(cells_wide, column)) for column in columns]
    room = width - len(_JOINT) * (len(columns) - 1)
    share = max((own for own in range(width + 1) if sum(min(own, need) for need in needs) <= room), default=0)
    if share < _LEAST_START:
        columns, share = [tuple(texts)], width
    parts = ([_telling(part, column, share) for part in column] for column in columns)
    return dict(zip(texts, map(_JOINT.join, zip(*parts, strict=True)), strict=True))


def shorten(name: object, width: int) -> str:
    """Fits one name on a line of this width."""
    return printable(_ends(_whole(name), width))


def shorten_apart(names: Sequence[object], width: int) -> list[str]:
    """Fits each name in this width. Each shows where it differs from the others, or else gets a number."""
    texts = list(map(_whole, names))
    cuts: dict[str, str] = {}
    for n_joints in {text.count(_JOINT) for text in texts}:
        cuts |= _by_part([text for text in texts if text.count(_JOINT) == n_joints], width)
    labels = [text if cells_wide(text) <= width else cuts[text] for text in texts]
    uses = Counter(labels)
    return [
        printable(label) if uses[label] == 1 else f"{shorten(text, max(width - 4, 4))} ({number})"
        for number, (text, label) in enumerate(zip(texts, labels, strict=True), 1)
    ]
