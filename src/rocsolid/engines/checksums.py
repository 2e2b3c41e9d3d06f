"""Checksums tell whether rows that are read again are those that were read before.

A checksum is the sum of a hash of every row, so it depends neither on the order of the rows nor on their batches.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from rocsolid.arrays import Array, Ints
from rocsolid.errors import InputError
from rocsolid.inputs.sample import Sample
from rocsolid.runtime import threads

REBUILT_FROM_OTHER_ROWS = (
    "Part of the counts was lost and made again, and the data now gives other rows. "
    "Write the data to files that do not change, and evaluate those."
)
_ROWS_AT_ONCE = 1 << 15


def checksum(
    sample: Sample, groups: Ints | None = None, keys: pl.DataFrame | None = None, more: Sequence[Array] = ()
) -> int:
    """Returns the checksum of every row's class, score, weight and count, its group's key and any `more` numbers."""
    rows = sample.rows
    of_keys = None if keys is None else keys.hash_rows().to_numpy()

    def of_stretch(start: int) -> int:
        own = slice(start, start + _ROWS_AT_ONCE)
        fields = [number_bits(column[own]) for column in (sample.scores, *more)]
        fields += [] if rows.weight is None else [rows.weight[own] * rows.weight_unit]
        fields += [] if rows.count is None else [rows.count[own]]
        fields += [] if groups is None or of_keys is None else [of_keys.take(groups[own])]
        hashes = sample.is_positive[own] * np.uint64(0x9E3779B97F4A7C15)
        for field in fields:
            mix_into(hashes, field.view(np.uint64))
        return int(hashes.sum())

    return total(threads.parallel_map(of_stretch, range(0, len(sample.scores), _ROWS_AT_ONCE)))


def total(checksums: Iterable[int]) -> int:
    """Returns the checksum of the rows of several batches together."""
    return sum(checksums) % 2**64


def require_unchanged(is_unchanged: bool) -> None:
    """Refuses counts that a worker has made again from rows that have changed."""
    if not is_unchanged:
        raise InputError(REBUILT_FROM_OTHER_ROWS)


def number_bits(scores: Array) -> Array:
    """Gives a number the same bits in any type, since a text file may give it as an integer or as a float."""
    floats: Array = np.add(scores, 0.0, dtype=np.float64)
    if scores.dtype.kind != "f" and (is_rounded := np.abs(floats) >= 2**53).any():
        return np.where(is_rounded, scores.view(np.uint64), floats.view(np.uint64))
    return floats.view(np.uint64)


def mix_into(hashes: Array, field: Array) -> None:
    """Makes every bit of a field bear on every bit of its row's hash, by the rounds of SplitMix64."""
    hashes += field
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes ^= hashes >> np.uint64(shift)
        hashes *= np.uint64(factor)
    hashes ^= hashes >> np.uint64(31)
