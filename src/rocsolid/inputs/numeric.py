"""Converts a column of scores, weights or counts to numbers, whatever objects it came as."""

import re
from dataclasses import replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from rocsolid.arrays import Array
from rocsolid.errors import InputError, position, quoted
from rocsolid.inputs.columns import Column

_SPELT_NUMBER = re.compile(r"[-+]?[.,\d]*\d(?:[eE][-+]?\d+)?%?")


def as_scores(column: Column) -> Column:
    """Converts scores as `as_numbers` does, but numbers ordered categories from 0 in their order."""
    return as_numbers(column) if grades_of(column) is None else replace(column, levels=None, is_ordered=False)


def grades_of(column: Column) -> tuple[Any, ...] | None:
    """Gives the ordered categories of a column, unless it has none or they are numbers that rise anyway."""
    if not column.is_ordered:
        return None
    grades = list(column.levels)
    return None if all(map(_is_real, grades)) and grades == sorted(grades) else tuple(grades)


def as_numbers(column: Column) -> Column:
    """Converts a column to real numbers of a NumPy type, in which values that differed still differ."""
    if column.levels is None:
        return column
    present = np.ones(column.values.shape, np.bool_) if column.gaps is None else ~column.gaps
    used, codes = np.unique(column.values[present], return_inverse=True)
    levels = [column.value_of(code) for code in used]
    if others := {code: level for code, level in zip(used, levels, strict=True) if not _is_real(level)}:
        # Among texts, the one that spells no number is why the column is text.
        culprits = [code for code, level in others.items() if not _SPELT_NUMBER.fullmatch(str(level))] or list(others)
        row = int(np.argmax(np.isin(column.values, culprits) & present))
        found = others[column.values.flat[row]]
        fix = "Convert them to numbers first."
        if isinstance(found, str) and found.startswith(("<", ">")):
            fix = "rocsolid.read(scores=) ranks results past a detection limit. Leaving them out biases the figures."
        elif isinstance(found, str) and not any(_SPELT_NUMBER.fullmatch(str(level)) for level in levels):
            fix = "If the words are grades, pass them as an ordered categorical of pandas or an Enum of Polars."
        raise InputError(
            f"Expected numbers in {column.title}, but found {quoted(found)} ({type(found).__name__}) at "
            f"{position(row)}. {fix}"
        )
    numbers = _without_new_ties(levels, column.title)
    values = np.zeros(column.values.shape, numbers.dtype)
    values[present] = numbers[codes]
    return replace(column, values=values, levels=None, is_numbered=False, is_ordered=False)


def _is_real(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, np.timedelta64)


def _without_new_ties(levels: list[Any], title: str) -> Array:
    if levels and all(isinstance(number, Integral) for number in levels):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(levels) and max(levels) <= np.iinfo(dtype).max:
                return np.array(levels, dtype)
    try:
        numbers = np.array([float(number) for number in levels])
    except OverflowError:
        numbers = np.empty(0)
    if len(np.unique(numbers)) < len(levels):
        raise InputError(
            f"Some numbers in {title} differ by less than float64 can hold, or exceed it, and would tie. "
            "Pass them all as 64-bit integers or all as floats, or pass their ranks."
        )
    return numbers
