"""Applies the rules that hold across columns: shape, alignment, missing cells, and what each row stands for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal, TypeAlias

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.errors import InputError, option, position
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.distinct import extremes, numbered
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.ignored import ignored_cells
from rocsolid.inputs.images import Images, require_same_shapes
from rocsolid.inputs.keys import combined, listed_columns
from rocsolid.inputs.numeric import as_numbers
from rocsolid.runtime.caching import cached_property

Missing: TypeAlias = Literal["raise", "drop"]

MOST_ROWS = 2**53
"""Counts are exact up to here."""
# Weights are held near 1 if the largest is beyond this power of two, since variances multiply four of them.
_MODERATE_EXPONENT = 100
_LIGHTEST_CLASS = 2.0 ** (-3 * _MODERATE_EXPONENT)


@dataclass(frozen=True)
class Rows:
    """This says which of the input's rows are used, and what each of those stands for."""

    shape: tuple[int, ...]
    """Of the input: `(n,)`, or that of the pixel maps."""
    kept: Flags | None = None
    """Of each input row, flattened, whether it is used: not dropped, and not of weight or count 0. None for all."""
    weight: Floats | None = None
    count: Floats | None = None
    cluster: Ints | None = None
    """Numbered from 0, leaving no number out."""
    weight_unit: float = 1.0
    """The power of two by which to multiply a sum of `weight` to have it in the caller's units."""
    n_dropped: int = 0
    gaps: dict[str, int] = field(default_factory=dict)
    """The rows dropped for a gap in each column that has any, by the column's title."""
    missing: Missing = "raise"
    index: Any = None
    """The pandas index of the input, if any came with one."""
    amount: Floats | None = None
    """What each row is worth, or NaN where that is missing."""

    def __getstate__(self) -> dict[str, Any]:
        # An index may hold names or addresses, and no figure rests on it.
        return vars(self) | {"index": None}

    @cached_property
    def mass(self) -> Any:
        """Gives each row's weight times its count, or None if all are 1."""
        if self.weight is None or self.count is None:
            return self.count if self.weight is None else self.weight
        return self.weight * self.count

    @property
    def squares(self) -> Any:
        """Gives each row's squared weight times its count, or None if all are 1."""
        return self.mass if self.weight is None else self.mass * self.weight

    def where(self, chosen: Flags) -> "Rows":
        """Keeps only the chosen ones among the rows in use."""
        kept = np.ones(math.prod(self.shape), np.bool_) if self.kept is None else self.kept.copy()
        kept[kept.copy()] = chosen
        weight, count, amount = (None if own is None else own[chosen] for own in (self.weight, self.count, self.amount))
        cluster = None if self.cluster is None else numbered(self.cluster[chosen])[0]
        return replace(self, kept=kept, weight=weight, count=count, cluster=cluster, amount=amount)

    def divided_by(self, chance: Floats) -> "Rows":
        """Weights each row by the inverse of its chance of being among these."""
        return replace(self, weight=(1.0 if self.weight is None else self.weight) / chance)

    def at(self, positions: Ints) -> "Rows":
        """Takes some of the rows in use, in a time that does not grow with the number of the others."""
        weight, count, amount = (
            None if values is None else values[positions] for values in (self.weight, self.count, self.amount)
        )
        cluster = None if self.cluster is None else numbered(self.cluster[positions])[0]
        return Rows((len(positions),), None, weight, count, cluster, self.weight_unit, amount=amount)

    def in_input_order(self, values: Floats) -> Floats:
        """Lays out a value for each row in use as the input was, with 0 for the other rows."""
        if self.kept is None:
            return values.reshape(self.shape)
        placed = np.zeros(len(self.kept))
        placed[self.kept] = values
        return placed.reshape(self.shape)


def flattened(column: Column, shape: tuple[int, ...], beside: str) -> Column:
    """Flattens a column to go with an input of this shape. Beside pixel maps, one value for each image will do."""
    found = column.values.shape
    if isinstance(shape, Images):
        require_same_shapes(column.image_shapes, column.title, shape.shapes, beside)
        if found != shape and found == (len(shape.shapes),):
            gaps = None if column.gaps is None else np.repeat(column.gaps, shape.sizes)
            return replace(column, values=np.repeat(column.values, shape.sizes), gaps=gaps)
    if found == shape and len(shape) == 1:
        return column
    if found not in (shape, shape[:1], (shape[0], 1)):
        if len(found) == len(shape) == 1:
            raise InputError(
                f"Found {found[0]:,} values in {column.title} but {shape[0]:,} in {beside}. "
                "Pass one of each for every row."
            )
        raise InputError(
            f"The shape of {column.title} is {found}, which does not go with {shape} of {beside}. "
            "Pass one value for each row, or pixel maps of one shape."
        )
    copies = 1 if found == shape else math.prod(shape[1:])

    def flat(array: Array) -> Array:
        return array.ravel() if copies == 1 else np.repeat(array.ravel(), copies)

    return replace(column, values=flat(column.values), gaps=None if column.gaps is None else flat(column.gaps))


def aligned_index(columns: Sequence[Column]) -> Any:
    """Gives the first pandas index, if any. It refuses indexes that pair the rows otherwise than by position."""
    indexed = [column for column in columns if column.index is not None]
    for first, second in combinations(indexed, 2):
        a, b = first.index, second.index
        if not a.equals(b) and a.nlevels == b.nlevels and a[0] in b and a.isin(b).all() and b.isin(a).all():
            raise InputError(
                f"The pandas indexes of {first.title} and {second.title} hold the same labels in a different order, so "
                "pairing them by position is probably wrong. Align them first with b.loc[a.index], or pass "
                "b.to_numpy() if the positions are right."
            )
    return indexed[0].index if indexed else None


def missing_rows(column: Column, missing: Missing | None, ignored: Flags | None = None) -> Flags | None:
    """Flags the rows that have a missing cell in this column, which are an error unless they are to be dropped.

    `missing` is None at an interface that has no such option. `ignored` flags the rows that may lack anything or,
    with a row for each of the column's own columns, the cells.
    """
    gaps = column.missing()
    if gaps is not None and ignored is not None and not (gaps := (gaps.T & ~ignored).T).any():
        return None
    if gaps is not None and gaps.ndim > 1:
        gaps = np.asarray(gaps.any(axis=1))
    if gaps is not None and missing != "drop":
        raise missing_error(column.title, int(np.count_nonzero(gaps)), position(int(gaps.argmax())), missing)
    return gaps


def missing_error(title: str, n_missing: int, first: str | None, missing: Missing | None = "raise") -> InputError:
    """Makes the error for missing cells in a column. `first` says where the first one is, if that is known."""
    found = "1 missing value" if n_missing == 1 else f"{n_missing:,} missing values"
    where = "" if first is None else f", {'at' if n_missing == 1 else 'the first at'} {first}"
    fix = "remove those rows" if missing is None else f"pass {option('missing', 'drop')} to leave those rows out"
    return InputError(f"Found {found} in {title}{where}. Fill them in, or {fix}.")


def _amounts(column: Column, present: Flags | None, *, whole: bool) -> tuple[Floats, Flags | None, float]:
    """Checks weights or counts. It gives them as float64, flags the `present` rows above 0, and gives the largest."""
    values = np.ascontiguousarray(column.values, dtype=np.float64)
    values = values if present is None else np.where(present, values, 0.0)
    least, largest = extremes(values)
    fractional = values != np.floor(values) if whole and column.values.dtype.kind == "f" else np.False_
    if least < 0 or largest == np.inf or fractional.any():
        row = int(np.argmax((values < 0) | (values == np.inf) | fractional))
        rule = f"A count is a whole number, 0 or more; for other amounts use {option('weight')}."
        raise InputError(
            f"Found {values[row]:g} in {column.title} at {position(row)}. "
            + (rule if whole else "A weight is finite, and 0 or more: correct or remove such rows.")
        )
    if whole and (largest > MOST_ROWS or values.sum() >= MOST_ROWS):
        raise InputError(f"The sum of {column.title} passes the limit of 2**53 rows. Pass it as {option('weight')}.")
    return values, values > 0 if least == 0 else present, largest


def _near_one(weights: Floats, largest: float, title: str) -> tuple[Floats, float]:
    """Scales weights to a moderate size, and gives the power of two by which they were divided."""
    exponent = math.frexp(largest)[1] - 1
    if abs(exponent) <= _MODERATE_EXPONENT:
        return weights, 1.0
    scaled = np.ldexp(weights, -exponent)
    if (is_lost := (scaled < np.finfo(np.float64).tiny) & (weights > 0)).any():
        row = int(is_lost.argmax())
        raise InputError(
            f"Found {weights[row]:g} in {title} at {position(row)}, and {largest:g} in another row: too far apart for "
            "float64 to hold their ratio. Check them, or give the lightest rows a weight of 0."
        )
    return scaled, 2.0**exponent


def _n_rows(chosen: Flags, count: Column | None) -> int:
    """Counts the chosen rows with `count` expanded. A row whose own count is missing stands for one."""
    if count is None:
        return int(np.count_nonzero(chosen))
    gaps = count.missing()
    return int((count.values if gaps is None else np.where(gaps, 1, count.values))[chosen].sum())


def _cluster_columns(cluster: Any, shape: tuple[int, ...], data: Any) -> list[Column]:
    """Reads the columns whose values together make a cluster. With none given, each image is one."""
    if cluster is not None:
        return [to_column(values, "clusters", name) for name, values in listed_columns(cluster, "cluster", shape, data)]
    if isinstance(shape, Images):
        return [Column("the images", np.arange(len(shape.shapes)))]
    return [Column("the images", np.arange(shape[0]))] if len(shape) > 1 else []


def check_rows(
    columns: Sequence[Column],
    shape: tuple[int, ...],
    *,
    data: Any = None,
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    missing: Missing | None = "raise",
    ignore: Any = None,
    may_be_empty: bool = False,
) -> Rows:
    """Checks an input's rows, and finds those to use. Every interface and every engine checks its input here.

    Args:
        columns: The labels, the scores and any segments, each with one row for each element of `shape`.
        shape: The shape that the labels had: `(n,)`, or that of pixel maps.
        data: The table in which the next three may name columns.
        weight: The weights as the caller gave them, or as a `Column`.
        count: The counts, likewise.
        cluster: The clusters, likewise, or several such columns.
        missing: What to do about missing cells, or None for an interface that has no such option.
        ignore: The labels, in the first of the columns, whose rows are dropped.
        may_be_empty: Whether these rows are one batch of several, and so need not have any in use.
    """

    def read(given: Any, role: str) -> Column:
        return flattened(given if isinstance(given, Column) else column_of(given, role, data), shape, columns[0].title)

    weight = None if weight is None else as_numbers(read(weight, "weights"))
    count = None if count is None else as_numbers(read(count, "counts"))
    clusters = [read(column, "clusters") for column in _cluster_columns(cluster, shape, data)]
    if not math.prod(shape):
        return Rows(shape) if may_be_empty else require_rows(Rows(shape))
    used = [column for column in (*columns, weight, count, *clusters) if column is not None]
    index = aligned_index(used)
    ignored = ignored_cells(columns[0], ignore)
    gaps = [(column.title, found) for column in used if (found := missing_rows(column, missing, ignored)) is not None]
    causes = [found for _, found in gaps] + ([] if ignored is None else [ignored])
    dropped = np.logical_or.reduce(causes) if causes else None
    kept, weights, counts, unit = None if dropped is None else ~dropped, None, None, 1.0
    if count is not None:
        counts, kept, _ = _amounts(count, kept, whole=True)
    if weight is not None:
        weights, kept, largest = _amounts(weight, kept, whole=False)
        weights, unit = _near_one(weights, largest, weight.title)
    rows = Rows(
        shape,
        kept,
        weights if weights is None or kept is None else weights[kept],
        counts if counts is None or kept is None else counts[kept],
        combined([column.where(kept) for column in clusters])[0] if clusters and (kept is None or kept.any()) else None,
        unit,
        n_dropped=0 if dropped is None else _n_rows(dropped, count),
        gaps={title: _n_rows(found, count) for title, found in gaps},
        missing=missing or "raise",
        index=index,
    )
    return rows if may_be_empty else require_rows(rows)


def require_rows(rows: Rows) -> Rows:
    """Refuses an input of which nothing is left."""
    if not math.prod(rows.shape):
        raise InputError("There are no rows to evaluate. Pass at least one row of each class.")
    if rows.kept is not None and not rows.kept.any():
        cause = f"{rows.n_dropped:,} are missing or ignored, and any others" if rows.n_dropped else "all"
        raise InputError(f"No rows are left to evaluate: {cause} have a weight or a count of 0. Check those columns.")
    return rows


def require_class_weights(totals: Array, classes: Sequence[str] = ("the negatives", "the positives")) -> None:
    """Refuses weights by which a class is so light that its variance would vanish from float64."""
    if (is_light := totals < _LIGHTEST_CLASS).any():
        raise InputError(
            f"The weights of {classes[int(is_light.argmax())]} are more than 1e60 times smaller than the others. Check "
            f"them, or bring the classes' weights together and pass {option('prevalence')}."
        )


def require_weighty_groups(totals: Array, rows: Array) -> None:
    """Refuses a class that is too light within a segment or period, given the weight and rows of each in each."""
    if ((totals < _LIGHTEST_CLASS) & (rows > 0)).any():
        raise InputError(
            "In one segment or period, the weights of a class are more than 1e60 times smaller than the largest of "
            "all. Check them, give the lightest rows a weight of 0, or evaluate those rows on their own."
        )


def require_sample_weights(is_positive: Flags, rows: Rows) -> None:
    """Refuses a sample in which one class is too light. The first row of each class nearly always settles it."""
    if rows.weight is not None and rows.weight[[is_positive.argmin(), is_positive.argmax()]].min() < _LIGHTEST_CLASS:
        require_class_weights(np.bincount(is_positive, rows.weight))
