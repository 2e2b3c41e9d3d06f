"""Reads a checked sample: two classes, one score a row, and what each row stands for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from rocsolid.arrays import Array, Flags, Ints
from rocsolid.errors import InputError
from rocsolid.inputs import options
from rocsolid.inputs.amounts import with_amounts
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.ignored import MISSING_VALUE, why_dropped
from rocsolid.inputs.images import Images
from rocsolid.inputs.labels import Classes, read_labels
from rocsolid.inputs.numeric import as_scores, grades_of
from rocsolid.inputs.rows import Missing, Rows, check_rows, flattened, require_sample_weights
from rocsolid.runtime import threads

Direction: TypeAlias = Literal["higher", "lower"]

_ONE_LABEL_A_ROW = (
    "Pass one label for each row, use evaluate_multilabel for a column a label, or give a single image a first axis of "
    "length 1."
)


@dataclass(frozen=True)
class Sample:
    """A sample holds the rows in use, contiguously. Its scores are float32, float64, int32, int64 or uint64."""

    is_positive: Flags
    scores: Array
    rows: Rows
    direction: Direction = "higher"
    unlabelled: "Sample | None" = None
    """The rows that were dropped only for having no label, whose scores can still show drift. None is positive."""
    stages: Ints | None = None
    """Where some rows are censored by a horizon: the order in which the rows left, which is odd for a censored one."""

    def first_scores(self, n_rows: int) -> Array:
        """Gives the scores of the first few rows."""
        return self.scores[:n_rows]

    def where(self, chosen: Flags) -> "Sample":
        """Keeps only the chosen rows."""
        rows, stages = self.rows.where(chosen), None if self.stages is None else self.stages[chosen]
        return Sample(self.is_positive[chosen], self.scores[chosen], rows, self.direction, stages=stages)


@dataclass(frozen=True)
class SampleNames:
    """This says what the classes and the columns of a sample are called, and the type that its scores came in."""

    classes: Classes
    labels: str | None = None
    scores: str | None = None
    narrow_type: str | None = None
    dropped_for: str = MISSING_VALUE
    """What each row that was left out has."""
    origin: str | None = None
    """How the classes and the weights were made, in the words of a paper, where they were not given."""
    grades: tuple[Any, ...] | None = None
    """The ordered categories that the scores stand for, from 0 up."""


def countable_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Gives the type in which such numbers are counted. Widening changes no order."""
    kind, size = dtype.kind, dtype.itemsize
    return dtype if kind == "f" or size == 8 else np.dtype(np.int64 if (kind, size) == ("u", 4) else np.int32)


def countable(scores: Array, *, copy: bool = False) -> Array:
    """Converts numbers as the kernels take them: of the type that they are counted in, contiguous and aligned."""
    dtype = countable_type(scores.dtype)
    if not copy and dtype == scores.dtype and scores.flags.c_contiguous and scores.flags.aligned:
        return scores
    if len(shares := threads.shares(len(scores))) == 1:
        return scores.astype(dtype, order="C")
    own = np.empty(scores.shape, dtype)
    threads.parallel_map(lambda share: np.copyto(own[share], scores[share]), shares)
    return own


def flat_labels(labels: Column, advice: str = _ONE_LABEL_A_ROW) -> tuple[Column, tuple[int, ...]]:
    """Flattens one label a row, and gives the shape that it had: `(n,)`, or that of pixel maps."""
    if labels.image_shapes is not None:
        return labels, Images.of(labels.image_shapes)
    shape = labels.values.shape
    if len(shape) == 2 and shape[1] != 1:
        raise InputError(f"The shape of {labels.title} is {shape}. {advice}")
    shape = shape if len(shape) > 2 else shape[:1]
    return flattened(labels, shape, labels.title), shape


def one_score_a_row(scores: Column, shape: tuple[int, ...], beside: str) -> Column:
    """Checks that the scores go with labels of this shape, and converts them to flat numbers."""
    found = scores.values.shape
    if len(shape) == 1 and len(found) == 2 and found[1] > 1 and found != (1, *shape):
        fix = "such as proba[:, 1]" if found[1] == 2 else "or use evaluate_multiclass"
        raise InputError(f"The shape of {scores.title} is {found}. Pass only the positive class's column, {fix}.")
    if (len(shape) > 1 or isinstance(shape, Images)) and found != shape and scores.image_shapes is None:
        raise InputError(f"The shape of {scores.title} is {found}, and of {beside} {shape}. Pass maps of one shape.")
    return as_scores(flattened(scores, shape, beside))


def owned(rows: Rows) -> Rows:
    """Copies any weights and counts that may still be the caller's arrays."""
    if rows.kept is not None or (rows.weight is None and rows.count is None):
        return rows
    weight, count = (None if values is None else countable(values, copy=True) for values in (rows.weight, rows.count))
    return replace(rows, weight=weight, count=count)


def _unlabelled(
    labels: Column, scores: Column, shape: tuple[int, ...], direction: Direction, **amounts: Any
) -> Sample | None:
    """Gives the rows that lack a label and nothing else, unless there are none or their weights are unusable."""
    if (has_no_label := labels.missing()) is not None:
        only_those = Column(labels.title, has_no_label, gaps=~has_no_label)
        with suppress(InputError):
            rows = replace(check_rows([only_those, scores], shape, missing="drop", **amounts), cluster=None)
            values = countable(scores.where(rows.kept).values)
            return Sample(np.zeros(len(values), np.bool_), values, rows, direction)
    return None


def read_samples(
    labels: Any,
    scores: Sequence[Column],
    directions: Sequence[Direction],
    *,
    data: Any = None,
    positive: Any = None,
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    amount: Any = None,
    missing: Missing = "raise",
    ignore: Any = None,
) -> list[tuple[Sample, SampleNames]]:
    """Reads a sample for each column of scores, all on the same rows. They share no memory with the inputs."""
    for direction in directions:
        options.direction(direction)
    given, shape = flat_labels(column_of(labels, "labels", data))
    columns = [one_score_a_row(column, shape, given.title) for column in scores]
    amounts = {"data": data, "weight": weight, "count": count}
    options.missing(missing)
    rows = owned(check_rows([given, *columns], shape, cluster=cluster, missing=missing, ignore=ignore, **amounts))
    rows = with_amounts(rows, amount, data)
    is_positive, classes = read_labels(given, positive, rows.kept)
    require_sample_weights(is_positive, rows)
    found, dropped_for = [], why_dropped(missing, ignore)
    for column, direction, grades in zip(columns, directions, map(grades_of, scores), strict=True):
        values = countable(column.where(rows.kept).values, copy=rows.kept is None)
        unlabelled = _unlabelled(given, column, shape, direction, **amounts) if rows.n_dropped else None
        naming = SampleNames(classes, given.name, column.name, column.narrow_type, dropped_for, grades=grades)
        found.append((Sample(is_positive, values, rows, direction, unlabelled), naming))
    return found
