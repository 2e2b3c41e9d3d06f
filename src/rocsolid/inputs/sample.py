"""A checked sample: two classes, one score a row, and what each row stands for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Flags
from rocsolid.errors import InputError
from rocsolid.inputs import options
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.labels import Classes, read_labels
from rocsolid.inputs.numeric import as_numbers
from rocsolid.inputs.rows import Missing, Rows, check_rows, flattened, require_both_to_weigh, require_rows

Direction: TypeAlias = Literal["higher", "lower"]


@dataclass(frozen=True)
class Sample:
    """The rows in use. Scores are float32, float64, int32, int64 or uint64, and all else is contiguous."""

    is_positive: Flags
    scores: Array
    rows: Rows
    direction: Direction = "higher"
    unlabelled: "Sample | None" = None
    """The rows that were dropped only for having no label, whose scores can still show drift. None is positive."""

    def where(self, chosen: Flags) -> "Sample":
        """Some of the rows."""
        return Sample(self.is_positive[chosen], self.scores[chosen], self.rows.where(chosen), self.direction)


@dataclass(frozen=True)
class Naming:
    """What the classes and the columns of a sample are called, and the type that its scores came in."""

    classes: Classes
    labels: str | None = None
    scores: str | None = None
    narrow_type: str | None = None


def countable_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which such numbers are counted. Widening changes no order."""
    kind, size = dtype.kind, dtype.itemsize
    return dtype if kind == "f" or size == 8 else np.dtype(np.int64 if (kind, size) == ("u", 4) else np.int32)


def countable(scores: Array, *, copy: bool = False) -> Array:
    """Numbers as the kernels take them: of that type, contiguous and aligned."""
    dtype = countable_type(scores.dtype)
    if not copy and dtype == scores.dtype and scores.flags.c_contiguous and scores.flags.aligned:
        return scores
    if len(shares := threads.shares(len(scores))) == 1:
        return scores.astype(dtype, order="C")
    own = np.empty(scores.shape, dtype)
    threads.spread(lambda share: np.copyto(own[share], scores[share]), shares)
    return own


def shape_of(labels: Column) -> tuple[int, ...]:
    """The shape that labels give a sample: `(n,)`, or that of pixel maps."""
    shape = labels.values.shape
    if len(shape) == 2 and shape[1] != 1:
        raise InputError(
            f"The shape of {labels.title} is {shape}. Pass one label for each row, use evaluate_multilabel for a "
            "column a label, or give a single image a first axis of length 1."
        )
    return shape if len(shape) > 2 else shape[:1]


def one_score_a_row(scores: Column, shape: tuple[int, ...], beside: str) -> Column:
    """The scores as flat numbers, if they go with labels of this shape."""
    found = scores.values.shape
    if len(shape) == 1 and len(found) == 2 and found[1] > 1 and found != (1, *shape):
        fix = "such as proba[:, 1]" if found[1] == 2 else "or use evaluate_multiclass"
        raise InputError(f"The shape of {scores.title} is {found}. Pass only the positive class's column, {fix}.")
    if len(shape) > 1 and found != shape:
        raise InputError(f"The shape of {scores.title} is {found}, and of {beside} {shape}. Pass maps of one shape.")
    return as_numbers(flattened(scores, shape, beside))


def read_rows(columns: Sequence[Column], shape: tuple[int, ...], data: Any, missing: Missing, **given: Any) -> Rows:
    """`check_rows`, with the weight, count and cluster as the caller gave them."""
    roles = {role: column_of(value, f"{role}s", data) for role, value in given.items() if value is not None}
    return check_rows(columns, shape, missing=options.missing(missing), **roles)


def owned(rows: Rows) -> Rows:
    """Rows that share no memory with the caller's arrays."""
    if rows.kept is not None or (rows.weight is None and rows.count is None):
        return rows
    weight, count = (None if values is None else countable(values, copy=True) for values in (rows.weight, rows.count))
    return replace(rows, weight=weight, count=count)


def _unlabelled(
    labels: Column, scores: Column, direction: Direction, shape: tuple[int, ...], data: Any, **amounts: Any
) -> Sample | None:
    """Gives the rows that lack a label and nothing else, unless there are none or their weights are unusable."""
    if (has_no_label := labels.missing()) is not None:
        with suppress(InputError):
            rows = owned(
                read_rows(
                    [Column(labels.title, has_no_label, gaps=~has_no_label), scores], shape, data, "drop", **amounts
                )
            )
            if len(values := countable(scores.where(rows.kept).values)):
                return Sample(np.zeros(len(values), np.bool_), values, replace(rows, cluster=None), direction)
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
    missing: Missing = "raise",
) -> list[tuple[Sample, Naming]]:
    """A sample for each column of scores, all on the same rows, and sharing no memory with the inputs."""
    for direction in directions:
        options.direction(direction)
    given = column_of(labels, "labels", data)
    shape = shape_of(given)
    label_column = flattened(given, shape, given.title)
    columns = [one_score_a_row(column, shape, given.title) for column in scores]
    rows = owned(read_rows([label_column, *columns], shape, data, missing, weight=weight, count=count, cluster=cluster))
    require_rows(rows)
    is_positive, classes = read_labels(label_column, positive, rows.kept)
    require_both_to_weigh(is_positive, rows)
    found = []
    for column, direction in zip(columns, directions, strict=True):
        values = countable(column.where(rows.kept).values, copy=rows.kept is None)
        unlabelled = (
            _unlabelled(label_column, column, direction, shape, data, weight=weight, count=count)
            if rows.n_dropped
            else None
        )
        naming = Naming(classes, given.name, column.name, column.narrow_type)
        found.append((Sample(is_positive, values, rows, direction, unlabelled), naming))
    return found
