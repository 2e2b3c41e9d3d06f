"""Finds the distinct values of a column, and numbers each row by its value."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from rocsolid.arrays import Array, Flags, Ints
from rocsolid.runtime import threads

# From this many rows, sorting hashes is faster than sorting integers along with their positions.
_MANY_ROWS = 100_000
# A second label is looked for one row at a time, and then in this many first rows at once.
_ROWS_ONE_BY_ONE, _FIRST_ROWS = 8, 20_000
# Up to this many values, the time of a reduction goes into setting it up, which `argmin` does not need.
_FEW_ROWS = 2_000


def extremes(values: Array) -> tuple[Any, Any]:
    """Gives the least and the largest of some values, reading them from memory once."""
    if len(values) <= _FEW_ROWS:
        return values[values.argmin()], values[values.argmax()]
    ends = threads.parallel_map(lambda own: (values[own].min(), values[own].max()), threads.stretches(len(values)))
    return ends[0] if len(ends) == 1 else (np.min(ends), np.max(ends))


def has_nan(values: Array) -> bool:
    """Tells whether any of some floats, of any shape, is NaN."""
    if values.size <= _FEW_ROWS:
        return bool(np.count_nonzero(np.isnan(values)))
    return any(map(math.isnan, threads.parallel_map(lambda share: values[share].min(), threads.shares(len(values)))))


def split_in_two(values: Array) -> tuple[list[Any], Flags] | None:
    """Gives the one or two distinct numbers, rising, and flags the rows of the last. With more, it gives None."""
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

    are_bits = values.dtype.kind in "iu" and values.dtype.isnative and (low, high) == (0, 1)

    def are_known(own: slice) -> bool:
        if are_bits:
            largest = values[own].view(f"u{values.itemsize}").max()
            np.copyto(is_high[own].view(np.uint8), values[own], casting="unsafe")
            return bool(largest <= 1)
        return bool((np.equal(values[own], high, out=is_high[own]) | (values[own] == low)).all())

    return ([low] if low == high else [low, high], is_high) if all(threads.parallel_map(are_known, stretches)) else None


def numbered(values: Array, *, rising: bool = True) -> tuple[Ints, Array]:
    """Numbers some flat values from 0, leaving no number out, and gives the value that each number stands for.

    The numbers rise with the values. Without `rising` they may come in any order, which is faster for scattered ids.
    """
    if values.dtype.kind in "biu":
        integers = values.view(np.uint8) if values.dtype.kind == "b" else values
        low, high = map(int, extremes(integers))
        if high - low < 4 * len(values) + 1024 and high < 2**63:
            codes, occurring = _numbered_in_range(integers, low, high)
            return codes, occurring.astype(values.dtype)
        if not rising and len(values) >= _MANY_ROWS:
            codes, rows = numbered_by_first_row(values)
            return codes, values[rows]
    levels, codes = np.unique(values, return_inverse=True)
    return codes, levels


def _numbered_in_range(values: Array, low: int, high: int) -> tuple[Ints, Ints]:
    codes, occurs = np.empty(values.shape, np.int64), np.zeros(high - low + 1, np.bool_)
    stretches = threads.stretches(len(values))

    def mark(own: slice) -> None:
        np.subtract(values[own], low, dtype=np.int64, casting="unsafe", out=codes[own])
        # Once every value has been seen, the rest need no marking. Looking must cost less than marking does.
        if len(occurs) > 8 * codes[own].size or not occurs.all():
            # Threads that all wrote to the common values would fight over their cache lines.
            occurs[codes[own][~occurs.take(codes[own])]] = True

    threads.parallel_map(mark, stretches)
    if not occurs.all():
        numbers = np.cumsum(occurs) - 1
        threads.parallel_map(lambda own: np.copyto(codes[own], numbers.take(codes[own])), stretches)
    return codes, np.flatnonzero(occurs) + low


def rows_of_each(codes: Ints) -> list[Ints]:
    """Gives the positions of the rows that have each number."""
    sizes = np.bincount(codes)
    return np.split(np.argsort(codes.astype(np.min_scalar_type(len(sizes))), kind="stable"), np.cumsum(sizes)[:-1])


def numbered_by_first_row(cells: Any) -> tuple[Array, Ints]:
    """Numbers the values from 0 in the order in which they first appear, and gives the rows where they do.

    `cells` is a flat NumPy array of integers, text or hashable objects, or a Polars Series of text without nulls.
    """
    if not len(cells):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    if two := _two_texts(cells):
        return two
    if not isinstance(cells, np.ndarray) and len(cells) >= _MANY_ROWS and _suits_hashing(cells):
        import polars as pl

        rows = cells.arg_unique().sort().to_numpy().astype(np.int64)
        return cells.cast(pl.Enum(cells.gather(rows))).to_physical().to_numpy().astype(np.int64), rows
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "OT":
        row_of: dict[Any, int] = {}
        first_rows = np.fromiter(map(row_of.setdefault, cells.tolist(), range(len(cells))), np.int64, len(cells))
    else:
        first_rows = _first_rows(cells)
    rows = np.flatnonzero(first_rows == np.arange(len(cells)))
    numbers = np.empty(len(cells), np.int64)
    numbers[rows] = np.arange(len(rows))
    return numbers.take(first_rows), rows


def _suits_hashing(cells: Any) -> bool:
    """Tells whether Polars has the threads to hash some texts, and from a sample whether that beats a sort."""
    from rocsolid.inputs.forks import may_be_forked

    return not may_be_forked() and bool(
        cells.sample(_FIRST_ROWS, with_replacement=True, seed=0).n_unique() <= _FEW_ROWS
    )


def _two_texts(cells: Any) -> tuple[Array, Ints] | None:
    """Numbers a column that holds two texts and nothing else, as labels do, by two comparisons in place of a sort."""
    first = cells[0]
    if not isinstance(first, str):
        return None
    is_second = np.empty(len(cells), np.bool_)

    def are_known(own: slice) -> bool:
        part = cells[own]
        is_second[own] = _flags(part == second)
        return bool(np.count_nonzero(is_second[own]) + np.count_nonzero(_flags(part == first)) == len(part))

    with suppress(TypeError, ValueError):  # pandas' NA and arrays do not compare to a plain truth value.
        rows = (row for row in range(1, min(len(cells), _ROWS_ONE_BY_ONE)) if cells[row] != first)
        second = cells[second_row := next(rows, 0) or int(_flags(cells[:_FIRST_ROWS] != first).argmax())]
        # NumPy compares its strings of any length only as far as a NUL.
        if second_row and isinstance(second, str) and "\0" not in first + second:
            first_stretch, *others = threads.stretches(len(cells))
            if are_known(first_stretch) and (not others or all(threads.parallel_map(are_known, others))):
                return is_second.view(np.uint8), np.array([0, second_row])
    return None


def _flags(comparison: Any) -> Flags:
    return comparison if isinstance(comparison, np.ndarray) else comparison.to_numpy()


def _first_rows(cells: Any, seed: int = 0) -> Ints:
    """Gives, for each cell, the first row that has its value.

    Each row's number is written over the low bits of its hash, so one sort of integers brings equal values together in
    the order of their rows. The few rows that share only a hash go round again under another, so the result is exact.
    """
    size, row_bits = len(cells), len(cells).bit_length()
    packed = _hashes(cells, seed) >> row_bits << row_bits
    packed |= np.arange(size, dtype=np.uint64)
    packed.sort()
    rows, hashes = (packed & ((1 << row_bits) - 1)).view(np.int64), packed >> row_bits
    starts = np.append(0, np.flatnonzero(hashes[1:] != hashes[:-1]) + 1)
    first_rows = np.empty(size, np.int64)
    first_rows[rows] = np.repeat(rows[starts], np.diff(starts, append=size))
    differ = threads.parallel_map(lambda own: _flags(cells[first_rows[own]] != cells[own]), threads.stretches(size))
    if len(others := np.flatnonzero(np.concatenate(differ))):
        first_rows[others] = others[_first_rows(cells[others], seed + 1)]
    return first_rows


def _hashes(cells: Any, seed: int) -> Array:
    """Gives a 64-bit hash of each cell, whose leading bits are as good as random."""
    if not isinstance(cells, np.ndarray):
        return np.asarray(cells.hash(seed))
    integers = np.ascontiguousarray(cells).view(f"u{math.gcd(cells.itemsize, 8)}").reshape(len(cells), -1)
    factors = np.random.default_rng(seed).integers(2**64, size=integers.shape[1] + 1, dtype=np.uint64) | 1
    mixed: Array = np.einsum("ij,j->i", integers, factors[1:])
    mixed ^= mixed >> 32
    mixed *= factors[0]
    return mixed
