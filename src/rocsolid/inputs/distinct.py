"""The distinct values of a column, and a number for each row's, without sorting wherever that can be spared."""

import math
from typing import Any

import numpy as np

from rocsolid import jit, threads
from rocsolid.arrays import Array, Flags, Ints

LONG = 100_000
"""From this many rows, hashing is worth its set-up."""

# The rows that a first look takes in.
_GLANCE = 20_000
# Up to this many values, the time of a reduction goes into setting it up, which `argmin` does not need.
_FEW = 2_000


def extremes(values: Array) -> tuple[Any, Any]:
    """The least and the largest of some values, reading them from memory once."""
    if len(values) <= _FEW:
        return values[values.argmin()], values[values.argmax()]
    ends = threads.spread(lambda own: (values[own].min(), values[own].max()), threads.stretches(len(values)))
    return ends[0] if len(ends) == 1 else (np.min(ends), np.max(ends))


def has_nan(values: Array) -> bool:
    """Whether any of some floats, of any shape, is NaN."""
    if values.size <= _FEW:
        return bool(np.count_nonzero(np.isnan(values)))
    return any(map(math.isnan, threads.spread(lambda share: values[share].min(), threads.shares(len(values)))))


def split_in_two(values: Array) -> tuple[list[Any], Flags] | None:
    """The one or two distinct values, rising, and where the last of them stands. None if there are more."""
    if values.dtype.kind == "b":
        flags = values.view(np.uint8) != 0
        n_true = np.count_nonzero(flags)
        return ([values[0]], np.ones(len(values), np.bool_)) if n_true in (0, len(values)) else ([False, True], flags)
    stretches = threads.stretches(len(values))
    low, high = extremes(values[stretches[0]])
    if len(stretches) == 1 and values.dtype.kind != "f" and int(high) - int(low) == 1:
        return [low, high], values == high
    if low == high and len(stretches) > 1:
        low, high = extremes(values)
    is_high = np.empty(len(values), np.bool_)

    def are_known(own: slice) -> bool:
        return bool((np.equal(values[own], high, out=is_high[own]) | (values[own] == low)).all())

    if low != high and values.dtype.kind != "f" and len(stretches) > 1 and jit.would_pay_for(len(values)):
        from rocsolid.inputs import words

        return ([low, high], is_high) if words.are_either(values, low, high, is_high) else None
    return ([low] if low == high else [low, high], is_high) if all(threads.spread(are_known, stretches)) else None


def numbered(values: Array, *, rising: bool = True) -> tuple[Ints, Array]:
    """A number from 0 for each of some flat values, leaving none out, and the value that each number stands for.

    Unless the numbers must be `rising` with the values, many scattered integers are hashed in place of sorted.
    """
    if values.dtype.kind in "biu":
        integers = values.view(np.uint8) if values.dtype.kind == "b" else values
        low, high = map(int, extremes(integers))
        if high - low < 4 * len(values) + 1024 and high < 2**63:
            codes, occurring = _renumbered(integers, low, high)
            return codes, occurring.astype(values.dtype)
        if not rising and len(values) >= LONG:
            codes, rows = distinct(values)
            return codes.astype(np.int64, copy=False), values[rows]
    levels, codes = np.unique(values, return_inverse=True)
    return codes, levels


def _renumbered(values: Array, low: int, high: int) -> tuple[Ints, Ints]:
    codes, occurs = np.empty(values.shape, np.int64), np.zeros(high - low + 1, np.bool_)
    stretches = threads.stretches(len(values))

    def mark(own: slice) -> None:
        np.subtract(values[own], low, dtype=np.int64, casting="unsafe", out=codes[own])
        # Once every value has been seen, the rest need no marking. Looking must cost less than marking does.
        if len(occurs) > 8 * codes[own].size or not occurs.all():
            occurs[codes[own]] = True

    threads.spread(mark, stretches)
    if not occurs.all():
        numbers = np.cumsum(occurs) - 1
        threads.spread(lambda own: np.copyto(codes[own], numbers.take(codes[own])), stretches)
    return codes, np.flatnonzero(occurs) + low


def distinct(cells: Any) -> tuple[Array, Ints]:
    """A number from 0 for each cell's value, in the order in which they first appear, and the rows where they do.

    `cells` is a flat NumPy array of integers or fixed-width text, or a Polars or Arrow column of text without nulls.
    """
    if not len(cells):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    if jit.would_pay_for(len(cells)):
        from rocsolid.inputs import words

        if found := words.distinct(cells):
            return found
    if not isinstance(cells, np.ndarray):
        import polars as pl

        cells = pl.Series(cells)
    if two := two_texts(cells):
        return two
    first_rows = _first_rows(cells)
    rows = np.flatnonzero(first_rows == np.arange(len(cells)))
    numbers = np.empty(len(cells), np.int64)
    numbers[rows] = np.arange(len(rows))
    return numbers.take(first_rows), rows


def two_texts(cells: Any) -> tuple[Array, Ints] | None:
    """As `distinct`, for an array or a Polars Series that holds two texts and nothing else, as labels do.

    Two comparisons find those several times faster than hashing or sorting.
    """
    first = cells[0]
    if not isinstance(first, str):
        return None
    second_row = int(np.asarray(cells[:_GLANCE] != first).argmax())
    # NumPy compares its strings of any length only as far as a NUL.
    if not second_row or not isinstance(second := cells[second_row], str) or "\0" in first + second:
        return None

    def is_second(share: slice) -> Flags | None:
        are_first, are_second = (np.asarray(cells[share] == text) for text in (first, second))
        return are_second if (are_first | are_second).all() else None

    if len(cells) > _GLANCE and is_second(slice(_GLANCE)) is None:
        return None
    parts: list[Any] = threads.spread(is_second, threads.shares(len(cells)))
    if any(part is None for part in parts):
        return None
    return np.concatenate(parts).view(np.uint8), np.array([0, second_row])


def _first_rows(cells: Any, seed: int = 0) -> Ints:
    """For each cell, the first row that has its value.

    Each row is hashed to a slot, and the first row of each slot stands for it. Rows that equal that one are done. The
    few others go round again under another hash, so the result is exact.
    """
    size, bits = len(cells), len(cells).bit_length()
    slots = (_hashes(cells, seed) >> (64 - bits)).view(np.int64)
    table = np.full(1 << bits, size, np.min_scalar_type(size))
    np.minimum.at(table, slots, np.arange(size, dtype=table.dtype))
    first_rows = table.take(slots).astype(np.int64)

    def differ(own: slice) -> Flags:
        return np.asarray(cells[first_rows[own]] != cells[own])

    others = np.flatnonzero(np.concatenate(threads.spread(differ, threads.stretches(size))))
    if len(others):
        first_rows[others] = others[_first_rows(cells[others], seed + 1)]
    return first_rows


def _hashes(cells: Any, seed: int) -> Array:
    """A 64-bit word for each cell, whose leading bits are as good as random."""
    if not isinstance(cells, np.ndarray):
        return np.asarray(cells.hash(seed))
    width = np.gcd(cells.itemsize, 8)
    words = np.ascontiguousarray(cells).view(f"u{width}").reshape(len(cells), -1)
    factors = np.random.default_rng(seed).integers(2**64, size=words.shape[1] + 1, dtype=np.uint64) | 1
    mixed: Array = words[:, 0] * factors[1] if words.shape[1] == 1 else words @ factors[1:]
    mixed ^= mixed >> 32
    mixed *= factors[0]
    return mixed
