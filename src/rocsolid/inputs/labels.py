"""Which rows are positive."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Flags
from rocsolid.errors import InputError, option, position, quoted, verb
from rocsolid.inputs import options
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import split_in_two

_IMPLIED = [(1, 0), (1, -1), ("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no"), ("positive", "negative")]
_WORDS = {word for pair in _IMPLIED for word in pair if isinstance(word, str)}
LEFT_OUT = "once the rows with a missing value, or a weight or count of 0, are left out"
_LABELS_SHOWN, _MOST_SPELLINGS = 6, 100


class Classes(NamedTuple):
    """The two labels. One that does not occur and was not named is None."""

    positive: Any
    negative: Any


def _plain(label: Any) -> Any:
    """The words that imply a class mean the same in any letter case."""
    word = label.strip().lower() if isinstance(label, str) else None
    return word if word in _WORDS else label


@lru_cache(64)
def _implied(labels: frozenset[Any]) -> Any:
    return next((pair[0] for pair in _IMPLIED if labels <= set(pair)), None)


def sizes_of(column: Column) -> dict[Any, int]:
    """The rows of each label, commonest first."""
    codes, sizes = np.unique(column.values, return_counts=True)
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_SPELLINGS]
    return {column.value_of(codes[at]): int(sizes[at]) for at in commonest}


def _first_place(column: Column, label: Any, kept: Flags | None) -> str:
    codes = [label] if column.levels is None else np.unique(column.values)
    code = next(code for code in codes if column.value_of(code) == label)
    row = int(np.argmax(column.values == code))
    return position(row if kept is None else int(np.flatnonzero(kept)[row]))


def _listed(sizes: Mapping[Any, int]) -> str:
    shown = [
        f"{quoted(label)} ({size:,} row{'s' * (size != 1)})" for label, size in list(sizes.items())[:_LABELS_SHOWN]
    ]
    shown += ["more"] * (len(sizes) > _LABELS_SHOWN)
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def choose_classes(labels: Sequence[Any], positive: Any) -> Classes | None:
    """The classes among the labels that occur, if these are the positive one and at most one other."""
    spelt = {_plain(label): label for label in reversed(labels)}
    wanted = _implied(frozenset(spelt)) if positive is None else _plain(positive)
    others = [label for plain, label in spelt.items() if plain != wanted]
    if wanted is None or len(others) > 1:
        return None
    return Classes(spelt.get(wanted, positive), others[0] if others else None)


def label_error(
    title: str, sizes: Mapping[Any, int], positive: Any, rarest_at: str | None, are_all: bool
) -> InputError:
    """Why labels that occur this often, commonest first, make no two classes. `are_all` if no row was left out."""
    found, labels = f"Found the label{'s' * (len(sizes) > 1)} {_listed(sizes)} in {title}", list(sizes)
    n_labels = len({_plain(label) for label in labels})
    if n_labels > 2:
        swapped = sum(isinstance(label, float) and label % 1 != 0 for label in labels) > 1
        fix = (
            "Are the labels and the scores swapped?"
            if swapped
            else f"Correct or remove the other rows or, with a score for each class, use {verb('evaluate_multiclass')}."
        )
        where = "" if rarest_at is None else f" The first {quoted(labels[-1])} is at {rarest_at}."
        return InputError(f"{found}, but there must be exactly two.{where} {fix}")
    if n_labels == 1:
        found += "" if are_all else f" {LEFT_OUT}"
        return InputError(f"{found}: only one class, so there is nothing to rank. Pass rows of both classes.")
    choices = " or ".join(option("positive", label) for label in labels)
    if positive is None:
        return InputError(f"{found}, and neither is obviously the positive one. Pass {choices}.")
    return InputError(f"{found}, and {option('positive', positive)} is neither. Pass {choices}.")


def read_labels(
    column: Column, positive: Any, kept: Flags | None = None, *, both: bool = True
) -> tuple[Flags, Classes]:
    """Whether each row that is kept is positive, and the classes. Unless `both` are required, one may be absent."""
    column = column.where(kept)
    positive = options.positive(positive)
    if column.levels is None and column.values.dtype == np.float32 and isinstance(positive, float):
        positive = float(np.float32(positive))
    split = split_in_two(column.values)
    # More than two values may still be two labels: "Yes", "yes" and "no".
    codes = split[0] if split else [] if column.levels is None else np.unique(column.values)[:_MOST_SPELLINGS]
    labels = [column.value_of(code) for code in codes]
    classes = choose_classes(labels, positive) if labels else None
    wanted = None if classes is None else _plain(classes.positive)
    is_positive = [_plain(label) == wanted for label in labels]
    if classes is None or len(labels) == _MOST_SPELLINGS or (both and (all(is_positive) or not any(is_positive))):
        sizes = sizes_of(column)
        raise label_error(column.title, sizes, positive, _first_place(column, list(sizes)[-1], kept), kept is None)
    if split is None or is_positive == [is_positive[0]] * 2:
        return np.isin(column.values, np.compress(is_positive, codes)), classes
    return split[1] if is_positive[-1] else np.logical_not(split[1], out=split[1]), classes
