"""scikit-learn's conventions for `y_true` and `y_score`: the kinds of target, and which class is positive."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocsolid.arrays import Array, Flags
from rocsolid.errors import InputError, listed
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.distinct import numbered, split_in_two
from rocsolid.inputs.matrix import Matrix, Positives, by_column
from rocsolid.inputs.numeric import as_numbers
from rocsolid.inputs.rows import Rows, check_rows, flattened, require_rows
from rocsolid.inputs.sample import Sample, countable_type, one_score_a_row
from rocsolid.inputs.tensors import DeviceColumn, is_on_device, narrow_type, score_columns

if TYPE_CHECKING:
    from rocsolid.inputs.screen import Screened


class _LabelTypeError(InputError, TypeError):
    """Bad input for which scikit-learn raises a `TypeError`."""


@dataclass(frozen=True)
class Target:
    """Labels and scores, checked, with rows of weight 0 still in them."""

    kind: Literal["binary", "multiclass", "multilabel"]
    classes: list[Any]
    """The labels that occur, sorted."""
    codes: Array
    """The index of each label in `classes`: booleans where there are two."""
    scores: Column
    rows: Rows
    title: str

    def is_class(self, label: Any) -> Flags:
        """Where the label is this one."""
        if label not in self.classes or len(self.classes) == 1:
            return np.full(self.codes.shape, label in self.classes)
        index = self.classes.index(label)
        is_class: Flags = self.codes if self.codes.dtype == bool and index else self.codes == index
        return is_class

    @property
    def score_type(self) -> Any:
        """The NumPy type that holds the scores."""
        return self.scores.values.dtype

    def implied_positive(self) -> Any:
        """1, where the labels leave no doubt that it is the positive class."""
        if not (set(self.classes) <= {0, 1} or set(self.classes) <= {-1, 1}):
            raise InputError(f"{self.found()}, so the positive one is not implied. Use 0 and 1, or pass pos_label=.")
        return 1

    def found(self) -> str:
        """The start of a message about the labels."""
        return f"The labels{'' if self.title == 'the labels' else f' in {self.title}'} are {listed(self.classes)}"

    def sample(self, is_positive: Flags) -> Sample:
        """The rows in use, which have one score each."""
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
        """The rows in use, given the class of each column; of all columns, or of those whose class occurs."""
        self.require_columns(len(classes), "classes")
        scores, codes = by_column(self.scores.where(self.rows.kept).values), self._in_use(self.codes.astype(np.int64))
        if classes != self.classes:
            column_of = {label: column for column, label in enumerate(classes)}
            columns = np.array([column_of[label] for label in self.classes])
            scores, codes = (scores[columns], codes) if only_present else (scores, columns.take(codes))
        return Matrix(scores, Positives.of_classes(codes, len(scores)), self.rows, is_exclusive=True)

    def multilabel(self, positive: Any) -> Matrix:
        """The rows in use, with a column for each label."""
        self.require_columns(self.codes.shape[1], "labels")
        positives = Positives.of_flags(self._in_use(self.is_class(positive)).T)
        return Matrix(by_column(self.scores.where(self.rows.kept).values), positives, self.rows)

    def _in_use(self, values: Array) -> Array:
        return values if self.rows.kept is None else values[self.rows.kept]


@dataclass(frozen=True)
class DeviceTarget(Target):
    """A binary target whose codes and scores are tensors."""

    screened: "Screened"

    def is_class(self, label: Any) -> Any:
        """Where the label is this one."""
        codes: Any = self.codes
        if label not in self.classes:
            return codes.new_zeros(len(codes))
        return codes if label == self.classes[-1] else ~codes

    @property
    def score_type(self) -> Any:
        """The NumPy type that holds the scores."""
        scores: Any = self.scores.values
        return to_column(scores[:0], "scores").values.dtype


def _sorted_classes(column: Column) -> tuple[list[Any], Array]:
    values = column.values.ravel()
    split = split_in_two(values)
    distinct, codes = split if split else numbered(values)[::-1]
    labels = [column.value_of(code) for code in distinct]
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
        codes = ~codes if split else np.array([rank[label] for label in labels]).take(codes)
    return classes, codes.reshape(column.values.shape)


def _read_on_device(y_true: Any, y_score: Any, sample_weight: Any) -> DeviceTarget | None:
    """A binary target, unless it is another kind or has a fault."""
    from rocsolid.inputs.screen import screen

    found = screen(y_true, y_score, sample_weight, None, drop=False)
    if found is None or (split := found.split_in_two(found.labels)) is None:
        return None
    (labels, is_last), title = split, "the labels" if found.label_column is None else found.label_column.title
    classes, _ = _sorted_classes(Column(title, np.arange(len(labels)), labels))
    codes: Any = is_last if classes == labels else ~is_last
    scores = DeviceColumn("the scores", found.scores, narrow_type=narrow_type(y_score))
    return DeviceTarget("binary", classes, codes, scores, Rows((len(codes),)), title, found)


def read_target(y_true: Any, y_score: Any, sample_weight: Any) -> Target:
    """The arguments of a function of `rocsolid.metrics`, checked."""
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
    weight = None if sample_weight is None else to_column(sample_weight, "weights")
    rows = check_rows([labels, scores], shape, weight=weight, missing=None)
    require_rows(rows)
    classes, codes = _sorted_classes(labels)
    kind: Any = "multilabel" if is_matrix else "binary" if len(classes) <= 2 else "multiclass"
    target = Target(kind, classes, codes, scores, rows, labels.title)
    if is_matrix and (len(classes) > 2 or (labels.levels is not None and isinstance(classes[0], str))):
        raise InputError(f"{target.found()}. A matrix of labels must hold 0 and 1.")
    return target
