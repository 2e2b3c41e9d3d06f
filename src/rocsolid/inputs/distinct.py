"""The distinct values of a long column of text or scattered ids, several times faster than by sorting or by a cast.

Each row is hashed to a slot, and one row of each slot stands for it. Rows that equal that one are done. The few others
go round again under another hash, so the result is exact.
"""

from typing import Any

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Ints

# The temporary arrays for this many rows stay in the cache.
_CHUNK = 1 << 16


def distinct(cells: Any, seed: int = 0) -> tuple[Ints, Ints]:
    """A number from 0 for each cell's value, leaving none out, and a row that has each of those values.

    `cells` is a flat NumPy array of integers or fixed-width text, or a Polars Series without nulls.
    """
    size, bits = len(cells), len(cells).bit_length()
    chunks = [slice(start, min(start + _CHUNK, size)) for start in range(0, size, _CHUNK)]
    codes, table = np.empty(size, np.int64), np.zeros(1 << bits, np.min_scalar_type(size))

    def find_slots(chunk: slice) -> None:
        np.right_shift(_hashes(cells[chunk], seed), 64 - bits, out=codes[chunk].view(np.uint64))

    threads.spread(find_slots, chunks)
    for chunk in chunks:
        table.put(codes[chunk], np.arange(chunk.start + 1, chunk.stop + 1, dtype=table.dtype))
    slots = np.flatnonzero(table > 0)
    rows = table[slots].astype(np.int64) - 1
    table[slots], levels = np.arange(len(slots)), cells[rows]

    def settle(chunk: slice) -> Ints:
        found = table.take(codes[chunk])
        codes[chunk] = found
        return np.flatnonzero(np.asarray(_taken(levels, found) != cells[chunk])) + int(chunk.start)

    others = np.concatenate(threads.spread(settle, chunks))
    if not len(others):
        return codes, rows
    codes_of_others, rows_of_others = distinct(cells[others], seed + 1)
    codes[others] = codes_of_others + len(rows)
    return codes, np.concatenate([rows, others[rows_of_others]])


def _taken(cells: Any, rows: Array) -> Any:
    return cells.take(rows) if isinstance(cells, np.ndarray) else cells.gather(rows)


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
