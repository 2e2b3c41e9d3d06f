"""A result's numbers under flat names, as experiment trackers such as MLflow take them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

_ROW_KEYS = ("segment", "model", "class", "period", "positives_from", "negatives_from", "name")
"""The columns that say which row of a table is which."""
_LABELS = (*_ROW_KEYS, "positive", "negative", "baseline", "by")
"""The fields that name something, and so are no figures even where the name is a number."""
# MLflow takes names of up to 250 characters, and a name has at most two parts that a user chose.
_LONGEST_PART = 64


def flattened(data: dict[str, Any]) -> dict[str, float]:
    """Returns the numbers in a result's strict JSON, each under the path that leads to it, joined by dots."""
    return dict(_numbers(data, ""))


def _numbers(data: Any, path: str) -> Iterator[tuple[str, float]]:
    if isinstance(data, int | float):
        yield path, float(data)
    elif isinstance(data, dict | list):
        children = _fields(data) if isinstance(data, dict) else _rows(data)
        for name, (keys, child) in zip(_distinct([keys for keys, _ in children]), children, strict=True):
            if path and keys == ["value"] and not isinstance(child, dict):
                yield from _numbers(child, path)
            else:
                yield from _numbers(child, f"{path}.{name}" if path else name)


def _fields(data: dict[str, Any]) -> list[tuple[list[str], Any]]:
    return [([name], child) for name, child in data.items() if name not in _LABELS or isinstance(child, dict)]


def _rows(rows: list[Any]) -> list[tuple[list[str], Any]]:
    """Returns each row of a table under its keys or, if it has none, under its position."""
    return [
        ([str(row[key]) for key in _ROW_KEYS if key in row] or [str(position)], row)
        for position, row in enumerate(rows)
        if isinstance(row, dict)
    ]


def _safe(key: str) -> str:
    """Replaces every symbol in a key, since dots join keys and a tracker reads slashes as folders."""
    return re.sub(r" *[^\w -]+ *", "_", key)[:_LONGEST_PART].strip() or "_"


def _distinct(keys: Sequence[Sequence[str]]) -> list[str]:
    """Names each list of keys safely. Of those that would share a name, all but the least changed get a number."""
    names = [".".join(map(_safe, own)) for own in keys]
    taken = set(names)
    if len(taken) == len(names):
        return names
    uses = Counter[str]()
    for at in sorted(range(len(names)), key=lambda at: names[at] != ".".join(keys[at])):
        name = names[at]
        uses[name] += 1
        if uses[name] > 1:
            while (numbered := f"{name}_{uses[name]}") in taken:
                uses[name] += 1
            names[at] = numbered
            taken.add(numbered)
    return names
