"""Reads one batch of a larger input by the rules for a whole one. Faults are noted in its statistics, not raised."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Flags
from rocsolid.inputs import options
from rocsolid.inputs.batch_stats import BatchStats, Gaps, Refusal, exact_types, or_refusal
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import has_nan
from rocsolid.inputs.ignored import ignored_cells
from rocsolid.inputs.labels import choose_classes, find_labels
from rocsolid.inputs.numeric import as_numbers, grades_of
from rocsolid.inputs.rows import Missing, Rows, check_rows, flattened, missing_rows
from rocsolid.inputs.sample import Sample, countable, flat_labels, one_score_a_row


class Batch(NamedTuple):
    """A batch has statistics and, if it has no fault, any rows in use. Those may be the caller's own arrays."""

    stats: BatchStats
    sample: Sample | None = None


def check_options(positive: Any, direction: Any, missing: Any) -> Any:
    """Checks the options of an input that comes in batches, and gives the positive class in plain Python."""
    options.direction(direction)
    options.missing(missing)
    return options.positive(positive)


def have_same_positive(first: Any, second: Any) -> bool:
    """Tells whether two values of `positive=` flag the same labels, where None stands for the implied ones."""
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
    ignore: Any = None,
) -> Batch:
    """Reads a batch, which may be empty or hold one class. A row's class follows from its own label alone."""

    def checked() -> tuple[Column, Column, Rows]:
        flat, shape = flat_labels(labels)
        columns = flat, one_score_a_row(scores, shape, labels.title)
        rows = check_rows(
            [*columns, *segments], shape, weight=weight, count=count, missing="drop", ignore=ignore, may_be_empty=True
        )
        return *columns, rows

    if isinstance(found := or_refusal(checked), Refusal):
        return Batch(BatchStats(labels.values.size, refusal=found))
    grades, (labels, scores, rows) = grades_of(scores), found
    if rows.gaps and missing == "raise":
        amounts = (flattened(column, rows.shape, labels.title) for column in (weight, count) if column is not None)
        gaps = _gaps([labels, scores, *map(as_numbers, amounts), *segments], ignored_cells(labels, ignore))
        return Batch(BatchStats(len(labels.values), gaps=gaps))
    stats, sample = _batch_of(labels, scores, rows, positive)
    return Batch(stats if grades is None else replace(stats, grades=grades), sample)


def _batch_of(column: Column, scores: Column, rows: Rows, positive: Any) -> Batch:
    stats = BatchStats(len(column.values), n_dropped=rows.n_dropped, dropped_by=rows.gaps)
    if not len((column := column.where(rows.kept)).values):
        return Batch(stats)
    labels = find_labels(column)
    sizes, first_rows = labels.counted(positive, rows.kept)
    stats = replace(stats, labels=sizes, first_rows=first_rows, is_weighted=rows.weight is not None)
    if (found := labels.two_classes(positive)) is None:
        return Batch(stats)
    is_positive, numbers = found[0], countable(scores.where(rows.kept).values)
    n_rows = len(numbers) if rows.count is None else int(rows.count.sum())
    n_positive = int(np.count_nonzero(is_positive) if rows.count is None else rows.count[is_positive].sum())
    stats = replace(
        stats,
        n_negative=n_rows - n_positive,
        n_positive=n_positive,
        score_types=exact_types(numbers),
        narrow_type=scores.narrow_type,
    )
    return Batch(stats, Sample(is_positive, numbers, rows))


def _gaps(columns: Sequence[Column], ignored: Flags | None) -> dict[str, Gaps]:
    return {
        column.title: Gaps(rank, int(np.count_nonzero(gaps)), int(gaps.argmax()))
        for rank, column in enumerate(columns)
        if (gaps := missing_rows(column, "drop", ignored)) is not None
    }


class CheckedForm(NamedTuple):
    """This is the form of a batch that passed every check. Further batches of that form need only a few comparisons."""

    label_type: np.dtype[Any]
    score_type: np.dtype[Any]
    positive: Any
    negative: Any

    @classmethod
    def of(cls, labels: Any, scores: Any, stats: BatchStats, positive: Any) -> "CheckedForm | None":
        """Gives the form of two inputs, if they are plain arrays and `stats`, which counts them, has both classes."""
        classes = choose_classes(list(stats.labels), positive)
        if type(labels) is not np.ndarray or type(scores) is not np.ndarray or classes is None:
            return None
        is_plain = labels.dtype.kind in "biuf" and scores.dtype in (np.float32, np.float64)
        is_numeric = all(label in (-1, 0, 1, 2) and label in stats.labels for label in classes)
        return cls(labels.dtype, scores.dtype, *classes) if is_plain and is_numeric else None

    def positives(self, labels: Any, scores: Any) -> Flags | None:
        """Flags the positive rows, or gives None unless the batch has this form and no fault."""
        if not (_is_column(labels, self.label_type) and _is_column(scores, self.score_type)):
            return None
        is_positive: Flags = labels == self.positive
        n_labelled = np.count_nonzero(is_positive) + np.count_nonzero(labels == self.negative)
        return is_positive if n_labelled == len(labels) == len(scores) > 0 and not has_nan(scores) else None

    def stats(self, n_negative: int, n_positive: int) -> BatchStats:
        """Gives the statistics of this many rows of this form."""
        labels, types = {self.negative: n_negative, self.positive: n_positive}, exact_types(np.ones(1, self.score_type))
        return BatchStats(n_negative + n_positive, labels, n_negative, n_positive, score_types=types)


def _is_column(given: Any, dtype: np.dtype[Any]) -> bool:
    return type(given) is np.ndarray and given.ndim == 1 and given.dtype == dtype
