"""Reads `y_true` and `y_score` by scikit-learn's conventions for the kinds of target and the positive class."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocsolid.arrays import Array, Flags
from rocsolid.errors import InputError, listed
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.labels import Labels, find_labels, two_labels
from rocsolid.inputs.matrix import Matrix, Positives, by_column
from rocsolid.inputs.numeric import as_numbers
from rocsolid.inputs.rows import Rows, check_rows, flattened
from rocsolid.inputs.sample import Sample, countable_type, one_score_a_row
from rocsolid.inputs.tensors import DeviceColumn, is_on_device, narrow_type, score_columns

if TYPE_CHECKING:
    from rocsolid.inputs.device_checks import DeviceInput


class _LabelTypeError(InputError, TypeError):
    """This is raised for bad input for which scikit-learn raises a `TypeError`."""


@dataclass(frozen=True)
class Target:
    """A target holds checked labels and scores, with the rows of weight 0 still in them."""

    kind: Literal["binary", "multiclass", "multilabel"]
    classes: list[Any]
    """The labels that occur, sorted."""
    codes: Array
    """The index of each label in `classes`: booleans where there are two."""
    scores: Column
    rows: Rows
    title: str

    def is_class(self, label: Any) -> Flags:
        """Flags the cells that have this label."""
        if label not in self.classes or len(self.classes) == 1:
            return np.full(self.codes.shape, label in self.classes)
        index = self.classes.index(label)
        is_class: Flags = self.codes if self.codes.dtype == bool and index else self.codes == index
        return is_class

    @property
    def score_type(self) -> Any:
        """Gives the NumPy type that holds the scores."""
        return self.scores.values.dtype

    def implied_positive(self) -> Any:
        """Gives 1, and refuses labels that leave any doubt that it is the positive class."""
        if not (set(self.classes) <= {0, 1} or set(self.classes) <= {-1, 1}):
            raise InputError(f"{self.found()}, so the positive one is not implied. Use 0 and 1, or pass pos_label=.")
        return 1

    def found(self) -> str:
        """Starts a message about the labels."""
        return f"The labels{'' if self.title == 'the labels' else f' in {self.title}'} are {listed(self.classes)}"

    def sample(self, is_positive: Flags) -> Sample:
        """Gives the rows in use as a sample, which needs one score a row."""
        scores = one_score_a_row(self.scores, self.rows.shape, self.title).values
        scores = self._in_use(scores).astype(countable_type(scores.dtype), copy=False)
        return Sample(np.ascontiguousarray(self._in_use(is_positive)), scores, self.rows)

    def require_columns(self, n_columns: int, what: str) -> None:
        """Refuses scores that lack a column for each class or label."""
        shape = tuple(self.scores.values.shape)
        if shape[1:] != (n_columns,):
            raise InputError(
                f"The shape of {self.scores.title} is {shape}, but there are {n_columns} {what}. Pass a column for each"
                + (", or remove the labels that are neither positive nor negative." if len(shape) == 1 else ".")
            )

    def multiclass(self, classes: list[Any], *, only_present: bool = False) -> Matrix:
        """Gives the rows in use as a matrix, given each column's class. `only_present` leaves out absent classes."""
        self.require_columns(len(classes), "classes")
        scores, codes = by_column(self.scores.where(self.rows.kept).values), self._in_use(self.codes.astype(np.int64))
        if classes != self.classes:
            column_of = {label: column for column, label in enumerate(classes)}
            columns = np.array([column_of[label] for label in self.classes])
            scores, codes = (scores[columns], codes) if only_present else (scores, columns.take(codes))
        return Matrix(scores, Positives.of_classes(codes, len(scores)), self.rows, is_exclusive=True)

    def multilabel(self, positive: Any) -> Matrix:
        """Gives the rows in use as a matrix with a column for each label."""
        self.require_columns(self.codes.shape[1], "labels")
        positives = Positives.of_flags(self._in_use(self.is_class(positive)).T)
        return Matrix(by_column(self.scores.where(self.rows.kept).values), positives, self.rows)

    def _in_use(self, values: Array) -> Array:
        return values if self.rows.kept is None else values[self.rows.kept]


@dataclass(frozen=True)
class DeviceTarget(Target):
    """This is a binary target whose codes and scores are tensors."""

    on_device: "DeviceInput"

    def is_class(self, label: Any) -> Any:
        """Flags the rows that have this label."""
        codes: Any = self.codes
        if label not in self.classes:
            return codes.new_zeros(len(codes))
        return codes if label == self.classes[-1] else ~codes

    @property
    def score_type(self) -> Any:
        """Gives the NumPy type that holds the scores."""
        scores: Any = self.scores.values
        return to_column(scores[:0], "scores").values.dtype


def _sorted_classes(found: Labels) -> tuple[list[Any], Array]:
    """Sorts the labels as scikit-learn does, and gives the index of each cell's label among them."""
    column, labels, codes = found.column, found.names(), found.inverse_index
    if any(isinstance(label, float) and not label.is_integer() for label in labels):
        raise InputError(
            f"Found continuous values in {column.title}, not classes. Are the labels and the scores swapped?"
        )
    if any(isinstance(label, bytes) for label in labels):
        raise _LabelTypeError(f"Found bytes in {column.title}, which scikit-learn refuses too. Decode them to text.")
    try:
        classes = sorted(labels)
    except TypeError:
        raise InputError(
            f"The labels in {column.title} mix text and numbers. Make them all one or the other."
        ) from None
    if classes != labels:
        rank = {label: index for index, label in enumerate(classes)}
        codes = ~codes if len(labels) == 2 else np.array([rank[label] for label in labels]).take(codes)
    return classes, codes.reshape(column.values.shape)


def _read_on_device(y_true: Any, y_score: Any, sample_weight: Any) -> DeviceTarget | None:
    """Reads a binary target, or gives None if it is of another kind or has a fault."""
    from rocsolid.inputs.device_checks import check_on_device

    found = check_on_device(y_true, y_score, sample_weight, None, drop=False)
    if found is None or (labels := two_labels(found.labels)) is None:
        return None
    classes, codes = _sorted_classes(labels)
    scores = DeviceColumn("the scores", found.scores, narrow_type=narrow_type(y_score))
    return DeviceTarget("binary", classes, codes, scores, Rows((len(codes),)), found.labels.title, found)


def read_target(y_true: Any, y_score: Any, sample_weight: Any) -> Target:
    """Checks the arguments of a function of `rocsolid.metrics`."""
    if is_on_device(y_score) and (on_device := _read_on_device(y_true, y_score, sample_weight)) is not None:
        return on_device
    labels, scores = to_column(y_true, "labels"), as_numbers(score_columns(y_score))
    for column in (labels, scores):
        if column.values.ndim > 2:
            raise InputError(f"The shape of {column.title} is {column.values.shape}. Flatten it, or use evaluate.")
    shape = labels.values.shape[:1]
    is_matrix = labels.values.ndim == 2 and labels.values.shape[1] > 1
    labels = labels if is_matrix else flattened(labels, shape, labels.title)
    if len(scores.values) != shape[0]:
        flattened(scores, shape, labels.title)
    rows = check_rows([labels, scores], shape, weight=sample_weight, missing=None)
    classes, codes = _sorted_classes(find_labels(labels))
    kind: Any = "multilabel" if is_matrix else "binary" if len(classes) <= 2 else "multiclass"
    target = Target(kind, classes, codes, scores, rows, labels.title)
    if is_matrix and (len(classes) > 2 or (labels.levels is not None and isinstance(classes[0], str))):
        raise InputError(f"{target.found()}. A matrix of labels must hold 0 and 1.")
    return target
