"""One batch of a larger input, read by the rules for a whole one. Faults are noted in its census, and not raised."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Flags
from rocsolid.inputs import options
from rocsolid.inputs.census import MOST_LABELS, Census, Gaps, Refusal, exact_types, or_refusal
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import has_nan, split_in_two
from rocsolid.inputs.labels import choose_classes, read_labels
from rocsolid.inputs.numeric import as_numbers
from rocsolid.inputs.rows import Missing, Rows, check_rows, flattened
from rocsolid.inputs.sample import Sample, countable, one_score_a_row, shape_of


class Batch(NamedTuple):
    """The census of a batch, and its rows in use if it has any and no fault. They may be the caller's arrays."""

    census: Census
    sample: Sample | None = None


def check_options(positive: Any, direction: Any, missing: Any) -> Any:
    """The positive class in plain Python, if it and the other options of an input in batches are valid."""
    options.direction(direction)
    options.missing(missing)
    return options.positive(positive)


def have_same_positive(first: Any, second: Any) -> bool:
    """Whether two values of `positive=` flag the same labels, where None stands for the implied ones."""
    if first is None or second is None:
        named = second if first is None else first
        implied = None if named is None else choose_classes([named], None)
        return named is None or (implied is not None and implied.negative is None)
    classes = choose_classes([first], second)
    return classes is not None and classes.negative is None


def read_batch(
    labels: Column,
    scores: Column,
    weight: Column | None,
    count: Column | None,
    positive: Any,
    missing: Missing,
    segments: Sequence[Column] = (),
) -> Batch:
    """A batch, which may be empty or hold one class. A row's class follows from its own label alone."""
    beside = labels.title

    def checked() -> tuple[Column, Column, Rows]:
        shape = shape_of(labels)
        flat = flattened(labels, shape, beside), one_score_a_row(scores, shape, beside)
        return *flat, check_rows([*flat, *segments], shape, weight=weight, count=count, missing="drop")

    if isinstance(found := or_refusal(checked), Refusal):
        return Batch(Census(labels.values.size, refusal=found))
    labels, scores, rows = found
    if rows.gaps and missing == "raise":
        amounts = (
            as_numbers(flattened(column, rows.shape, beside)) for column in (weight, count) if column is not None
        )
        return Batch(Census(len(labels.values), gaps=_gaps([labels, scores, *amounts, *segments])))
    return _batch_of(labels, scores, rows, positive)


def _batch_of(labels: Column, scores: Column, rows: Rows, positive: Any) -> Batch:
    census = Census(len(labels.values), n_dropped=rows.n_dropped)
    labels = labels.where(rows.kept)
    if not len(labels.values):
        return Batch(census)
    sizes, first_rows, is_positive = _classes(labels, positive)
    if rows.kept is not None:
        first_rows = dict(zip(first_rows, np.flatnonzero(rows.kept)[list(first_rows.values())].tolist(), strict=True))
    census = replace(census, labels=sizes, first_rows=first_rows, is_weighted=rows.weight is not None)
    if is_positive is None:
        return Batch(census)
    numbers = countable(scores.where(rows.kept).values)
    n_rows = len(numbers) if rows.count is None else int(rows.count.sum())
    n_positive = int(np.count_nonzero(is_positive) if rows.count is None else rows.count[is_positive].sum())
    census = replace(
        census,
        n_negative=n_rows - n_positive,
        n_positive=n_positive,
        score_types=exact_types(numbers),
        narrow_type=scores.narrow_type,
    )
    return Batch(census, Sample(is_positive, numbers, rows))


def _gaps(columns: Sequence[Column]) -> dict[str, Gaps]:
    return {
        column.title: Gaps(rank, int(np.count_nonzero(gaps)), int(gaps.argmax()))
        for rank, column in enumerate(columns)
        if (gaps := column.missing()) is not None
    }


def _classes(labels: Column, positive: Any) -> tuple[dict[Any, int], dict[Any, int], Flags | None]:
    """The rows of each label, the first of them, and which rows are positive unless the labels make no two classes."""
    split = split_in_two(labels.values)
    if split is None:
        found = np.unique(labels.values, return_index=True, return_counts=True)
        codes, firsts, counts = (of_labels[np.argsort(-found[2], kind="stable")[:MOST_LABELS]] for of_labels in found)
    else:
        n_last, own = np.count_nonzero(split[1]), slice(-len(split[0]), None)
        firsts = np.array([split[1].argmin(), split[1].argmax()])[own]
        codes, counts = labels.values[firsts], np.array([len(labels.values) - n_last, n_last])[own]
    names = [labels.value_of(code) for code in codes]
    if labels.levels is None and labels.values.dtype == np.float32 and isinstance(positive, float):
        names = [positive if name == float(np.float32(positive)) else name for name in names]
    sizes, first_rows = (dict(zip(names, values.tolist(), strict=True)) for values in (counts, firsts))
    classes = choose_classes(names, positive)
    if classes is None:
        return sizes, first_rows, None
    if split is not None and names == [classes.negative, classes.positive]:
        return sizes, first_rows, split[1]
    return sizes, first_rows, read_labels(labels, positive, both=False)[0]


class Routine(NamedTuple):
    """The form of a batch that was found sound. Further batches of that form need only a few comparisons."""

    label_type: np.dtype[Any]
    score_type: np.dtype[Any]
    positive: Any
    negative: Any

    @classmethod
    def of(cls, labels: Any, scores: Any, census: Census, positive: Any) -> "Routine | None":
        """The form of these two inputs, if they are plain arrays and `census`, which holds them, has both classes."""
        classes = choose_classes(list(census.labels), positive)
        if type(labels) is not np.ndarray or type(scores) is not np.ndarray or classes is None:
            return None
        is_plain = labels.dtype.kind in "biuf" and scores.dtype in (np.float32, np.float64)
        is_numeric = all(label in (-1, 0, 1, 2) and label in census.labels for label in classes)
        return cls(labels.dtype, scores.dtype, *classes) if is_plain and is_numeric else None

    def positives(self, labels: Any, scores: Any) -> Flags | None:
        """Which rows are positive, if the batch has this form and no fault."""
        if not (_is_column(labels, self.label_type) and _is_column(scores, self.score_type)):
            return None
        is_positive: Flags = labels == self.positive
        n_labelled = np.count_nonzero(is_positive) + np.count_nonzero(labels == self.negative)
        return is_positive if n_labelled == len(labels) == len(scores) > 0 and not has_nan(scores) else None

    def census(self, n_negative: int, n_positive: int) -> Census:
        """Of this many rows of this form."""
        labels, types = {self.negative: n_negative, self.positive: n_positive}, exact_types(np.ones(1, self.score_type))
        return Census(n_negative + n_positive, labels, n_negative, n_positive, score_types=types)


def _is_column(given: Any, dtype: np.dtype[Any]) -> bool:
    return type(given) is np.ndarray and given.ndim == 1 and given.dtype == dtype
