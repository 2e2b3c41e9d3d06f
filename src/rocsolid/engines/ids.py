"""A cluster or a segment has a 64-bit *id*, which every process finds from its key alone.

Whole numbers in one column have ids of their own. Among a hundred million other keys, two share an id in one data set
out of 3,700, and are then taken for one.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rocsolid.arrays import Array, Flags
from rocsolid.engines.checksums import mix_into, number_bits
from rocsolid.inputs.columns import Column
from rocsolid.inputs.key_columns import polars_series
from rocsolid.runtime import threads

BUCKET_SHIFT = np.uint64(48)
"""The leading bits of an id, which are left after this shift, are its *bucket*."""


def ids_of(columns: Sequence[Column], kept: Flags | None) -> tuple[Array, tuple[str, ...]]:
    """Returns the id of each kept row's key, and the kind of each column, which must be the same in all the data."""
    kinds, of_levels = zip(*map(_of_levels, columns), strict=True)
    values = [column.where(kept).values for column in columns]
    ids = np.zeros(len(values[0]), np.uint64)

    def fill(own: slice) -> None:
        for column, bits in zip(values, of_levels, strict=True):
            mix_into(ids[own], number_bits(column[own]) if bits is None else bits.take(column[own]))

    threads.parallel_map(fill, threads.stretches(len(ids), 1 << 15))
    return ids, kinds


def _of_levels(column: Column) -> tuple[str, Array | None]:
    if column.levels is None:
        return "number", None
    levels = polars_series(column.levels)
    if levels.dtype.is_integer() or levels.dtype.is_float():
        return "number", number_bits(levels.to_numpy())
    # Each process numbers categories in its own way.
    levels = levels.cast(pl.String) if levels.dtype in (pl.Categorical, pl.Enum) else levels
    return str(levels.dtype), levels.hash(0).to_numpy()


def buckets_of(ids: Array) -> Array:
    """Returns the bucket of each id."""
    return np.asarray(np.right_shift(ids, BUCKET_SHIFT, out=np.empty(len(ids), np.uint16), casting="unsafe"))
