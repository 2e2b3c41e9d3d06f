"""Finds the labels of a column, and decides which rows are positive."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Array, Flags
from rocsolid.errors import InputError, method_name, option, position, quoted
from rocsolid.inputs import options
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import numbered

_IMPLIED = [(1, 0), (1, -1), ("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no"), ("positive", "negative")]
_WORDS = {word for pair in _IMPLIED for word in pair if isinstance(word, str)}
LEFT_OUT = "once the rows with a missing value, an ignored label, or a weight or count of 0, are left out"
MOST_LABELS = 100
"""Two classes may have several spellings, such as "Yes" and "yes", but not this many. No more are counted."""
_LABELS_SHOWN = 6


class Classes(NamedTuple):
    """These are the labels of the two classes. One that does not occur and was not named is None."""

    positive: Any
    negative: Any

    def are_both_in(self, labels: Sequence[Any]) -> bool:
        """Tells whether both classes occur among the labels from which they were chosen."""
        return self.negative is not None and self.positive in labels


class Labels(NamedTuple):
    """These are the distinct labels of a column that has rows, and the label of each row."""

    column: Column
    codes: Any
    """The distinct values of the column, in rising order."""
    inverse_index: Array
    """The index of each row's value in `codes`. With one or two codes, it flags the rows of the last."""

    def names(self, positive: Any = None, most: int | None = None) -> list[Any]:
        """Gives the labels as the caller wrote them, or only the first so many."""
        return self._spelt_as(positive, [self.column.value_of(code) for code in self.codes[:most]])

    def two_classes(self, positive: Any) -> tuple[Flags, Classes] | None:
        """Flags the positive rows and names the classes, or gives None unless there is at most one other class."""
        names = self.names(positive, MOST_LABELS)
        if len(names) == MOST_LABELS or (classes := choose_classes(names, positive)) is None:
            return None
        wanted = plain_label(classes.positive)
        is_positive = [plain_label(name) == wanted for name in names]
        if len(names) > 2:
            return np.take(is_positive, self.inverse_index), classes
        is_last: Flags = self.inverse_index
        if is_positive[0] == is_positive[-1]:
            return is_last | True if is_positive[0] else is_last & False, classes
        return is_last if is_positive[-1] else ~is_last, classes

    def counted(self, positive: Any, kept: Flags | None) -> tuple[dict[Any, int], dict[Any, int]]:
        """Gives the number of rows of each of the commonest labels, and its first row among all that `kept` flags."""
        index, own = self.inverse_index, slice(-len(self.codes), None)
        if len(self.codes) <= 2:
            n_last = np.count_nonzero(index)
            codes, sizes = self.codes, [len(index) - n_last, n_last][own]
            first_rows = np.array([index.argmin(), index.argmax()][own])
        else:
            _, first_rows, all_sizes = np.unique(index, return_index=True, return_counts=True)
            commonest = np.argsort(-all_sizes, kind="stable")[:MOST_LABELS]
            codes, sizes, first_rows = self.codes[commonest], all_sizes[commonest].tolist(), first_rows[commonest]
        names = self._spelt_as(positive, [self.column.value_of(code) for code in codes])
        in_input = first_rows if kept is None else np.flatnonzero(kept)[first_rows]
        return dict(zip(names, map(int, sizes), strict=True)), dict(zip(names, in_input.tolist(), strict=True))

    def _spelt_as(self, positive: Any, names: list[Any]) -> list[Any]:
        """Reads `positive=0.1` in the type of the labels, where float32 holds another number than Python does."""
        if isinstance(positive, float) and self.column.levels is None and self.column.values.dtype == np.float32:
            return [positive if name == float(np.float32(positive)) else name for name in names]
        return names


def two_labels(column: Column) -> Labels | None:
    """Finds the labels of a column, on the host or on a device, if it has only one or two."""
    split = column.split_in_two()
    return None if split is None else Labels(column, *split)


def find_labels(column: Column) -> Labels:
    """Finds the labels of a column on the host, however many they are."""
    return two_labels(column) or Labels(column, *numbered(column.values.ravel())[::-1])


def read_labels(
    column: Column, positive: Any, kept: Flags | None = None, *, both: bool = True
) -> tuple[Flags, Classes]:
    """Flags the positive rows among those kept, and names the classes. Without `both`, one class may be absent."""
    labels, positive = find_labels(column.where(kept)), options.positive(positive)
    found = labels.two_classes(positive)
    if found is None or (both and not found[1].are_both_in(labels.names(positive))):
        raise label_error(column.title, *labels.counted(positive, kept), positive, are_all=kept is None)
    return found


def plain_label(label: Any) -> Any:
    """Gives one spelling to the words that imply a class, which mean the same in any letter case."""
    word = label.strip().lower() if isinstance(label, str) else None
    return word if word in _WORDS else label


@lru_cache(64)
def _implied(labels: frozenset[Any]) -> Any:
    return next((pair[0] for pair in _IMPLIED if labels <= set(pair)), None)


def choose_classes(labels: Sequence[Any], positive: Any) -> Classes | None:
    """Names the classes, if the labels that occur are the positive one and at most one other."""
    spelt = {plain_label(label): label for label in reversed(labels)}
    wanted = _implied(frozenset(spelt)) if positive is None else plain_label(positive)
    others = [label for plain, label in spelt.items() if plain != wanted]
    if wanted is None or len(others) > 1:
        return None
    return Classes(spelt.get(wanted, positive), others[0] if others else None)


def label_error(
    title: str, sizes: Mapping[Any, int], first_rows: Mapping[Any, int], positive: Any, *, are_all: bool
) -> InputError:
    """Explains why labels that occur this often make no two classes. `are_all` says that no row was left out."""
    labels = sorted(sizes, key=lambda label: (-sizes[label], str(label)))
    shown = [f"{quoted(label)} ({sizes[label]:,} row{'s' * (sizes[label] != 1)})" for label in labels[:_LABELS_SHOWN]]
    *others, last = shown + ["more"] * (len(labels) > _LABELS_SHOWN)
    found = (
        f"Found the labels {', '.join(others)} and {last} in {title}"
        if others
        else f"Found the label {last} in {title}"
    )
    n_labels = len({plain_label(label) for label in labels})
    if n_labels > 2:
        swapped = sum(isinstance(label, float) and label % 1 != 0 for label in labels) > 1
        fix = (
            "Are the labels and the scores swapped?"
            if swapped
            else f"Correct the other rows, leave them out with {option('ignore', labels[-1])} or, with a score for "
            f"each class, use {method_name('evaluate_multiclass')}."
        )
        row = first_rows.get(labels[-1])
        where = "" if row is None else f" The first {quoted(labels[-1])} is at {position(row)}."
        return InputError(f"{found}, but there must be exactly two.{where} {fix}")
    if n_labels == 1:
        found += "" if are_all else f" {LEFT_OUT}"
        return InputError(f"{found}: only one class, so there is nothing to rank. Pass rows of both classes.")
    choices = " or ".join(option("positive", label) for label in labels)
    if positive is None:
        return InputError(f"{found}, and neither is obviously the positive one. Pass {choices}.")
    return InputError(f"{found}, and {option('positive', positive)} is neither. Pass {choices}.")
