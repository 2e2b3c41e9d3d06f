"""Keeps integers past 2**53 exact, such as nanoseconds and 64-bit ranks, which float64 would round into ties."""

import math
from itertools import filterfalse
from typing import cast

import polars as pl

from rocsolid.files.cells.reader import refuse
from rocsolid.inputs.cells import EXACT_IN_FLOAT


def has_long(numbers: pl.Series) -> bool:
    """Tells whether a finite number is so large that float64 does not hold every integer near it."""
    size = max(abs(cast(float, end or 0)) for end in (numbers.min(), numbers.max()))
    return has_long(numbers.filter(numbers.is_finite())) if size == math.inf else size >= EXACT_IN_FLOAT


def unrounded(text: pl.Series) -> pl.Series:
    """Parses plain numbers as float64, or as 64-bit integers if they are all whole and some are long."""
    floats = text.cast(pl.Float64)
    if not has_long(floats):
        return floats
    digits = text.str.replace(r"\.0*$", "")
    for dtype in pl.Int64, pl.UInt64:
        if (integers := digits.cast(dtype, strict=False)).count() == floats.is_not_nan().sum():
            return integers
    long = digits.filter(digits.str.contains(r"^[-+]?\d{16,}$")).unique(maintain_order=True)
    for rounded in filterfalse(_spells_a_float, long):
        refuse(
            digits == rounded,
            "which float64 would round, in a column that is not all 64-bit integers. "
            "Subtract a constant from the column, or write the number as a float, as in 1.7e18.",
        )
    return floats


def as_integers_if_whole(numbers: pl.Series) -> pl.Series:
    """Casts floats that are all small integers to integers, which go with both fractions and long ones later."""
    are_whole = (
        ((part == part.floor()) & (part.abs() < EXACT_IN_FLOAT)).all() for part in (numbers.head(100), numbers)
    )
    return numbers.cast(pl.Int64) if numbers.dtype.is_float() and all(are_whole) else numbers


def _spells_a_float(digits: str) -> bool:
    """Tells whether a float was written out in full, with all its digits or with zeros after those that count."""
    size, number = digits.lstrip("+-0"), abs(float(digits))
    return size == f"{number:.0f}" or size.rstrip("0") == repr(number).partition("e")[0].replace(".", "").rstrip("0")
