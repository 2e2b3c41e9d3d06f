"""Text and ids as rows of machine words that are equal exactly where the values are, for kernels to tell apart.

Importing this module imports Numba.
"""

import secrets
from collections.abc import Callable, Sequence
from functools import partial
from math import gcd
from typing import Any, NamedTuple

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Flags, Ints, read_only
from rocsolid.inputs import word_kernels
from rocsolid.inputs.arrow import INLINE, Chunk, read_text

# Every row takes the room of the longest, so text that needs more bytes than this is left to its library.
_MOST_BYTES = 256
# A slot of the hash table has 32 bits.
_MOST_ROWS = 2**31
# No result depends on the hash, and no input can be made to collide under one that is not known.
_SEED = np.uint64(secrets.randbits(64))


class Piece(NamedTuple):
    """Rows that stay in the cache, and the way to their words: a flat array, row after row."""

    rows: slice
    read: Callable[[], Array]


def distinct(cells: Any) -> tuple[Array, Ints] | None:
    """As `distinct.distinct`, or None if the cells are too many or too long."""
    if len(cells) > _MOST_ROWS:
        return None
    return _of_array(cells) if isinstance(cells, np.ndarray) else read_text(cells, _of_chunks)


def are_either(integers: Array, first: Any, second: Any, is_second: Flags) -> bool:
    """Whether all are one of two unlike values, and if so where the second stands. They are read once."""
    word, split = np.dtype(f"u{integers.itemsize}"), word_kernels.splitter(1)
    pair = np.array([first, second], integers.dtype).view(word)
    stretches = threads.stretches(len(integers))
    return all(threads.spread(lambda own: split(_fixed(integers[own], word), pair, is_second[own]), stretches))


def _of_array(cells: Array) -> tuple[Array, Ints] | None:
    if cells.itemsize > _MOST_BYTES:
        return None
    word = np.dtype(f"u{gcd(cells.itemsize, 8)}")
    pieces = [Piece(rows, partial(_fixed, cells[rows], word)) for rows in threads.stretches(len(cells))]
    return _told_apart(pieces, len(cells), cells.itemsize // word.itemsize, word)


def _of_chunks(chunks: list[Chunk]) -> tuple[Array, Ints] | None:
    are_views = chunks[0].are_views
    measure = word_kernels.longest_in_views if are_views else word_kernels.longest_in_offsets
    if (longest := max(threads.spread(measure, [chunk.entries for chunk in chunks]))) > _MOST_BYTES:
        return None
    are_inline = are_views and longest <= INLINE
    width, pieces, size = 2 if are_inline else max(-(-longest // 8), 1), [], 0
    for chunk in chunks:
        read = chunk.entries.view if are_inline else partial(_packed, chunk, width)
        pieces.append(Piece(slice(size, size + chunk.size), read))
        size += chunk.size
    return _told_apart(pieces, size, width)


def _fixed(cells: Array, word: np.dtype[Any]) -> Array:
    words = np.ascontiguousarray(cells).view(word)
    return read_only(words if words.flags.aligned else words.copy())


def _packed(chunk: Chunk, width: int) -> Array:
    words = np.empty(chunk.size * width, np.uint64)
    word_kernels.packer(chunk.are_views, width)(chunk.entries, chunk.buffers, words)
    return read_only(words)


def _told_apart(pieces: Sequence[Piece], size: int, width: int, word: Any = np.uint64) -> tuple[Array, Ints]:
    return _one_or_two(pieces, size, width) or _any_number(pieces, size, width, word)


def _one_or_two(pieces: Sequence[Piece], size: int, width: int) -> tuple[Array, Ints] | None:
    """Labels need no hash table, so threads can share them once the second value has been met."""
    split, is_second, words = word_kernels.splitter(width), np.empty(size, np.bool_), pieces[0].read()
    pair = np.concatenate([words[:width], words[:width]])
    for done, piece in enumerate(pieces, 1):
        own = is_second[piece.rows]
        if not split(words if done == 1 else piece.read(), pair, own):
            return None
        if own[second := own.argmax()]:
            rest = pieces[done:]
            if rest and not all(threads.spread(lambda later: split(later.read(), pair, is_second[later.rows]), rest)):
                return None
            return is_second.view(np.uint8), np.array([0, piece.rows.start + int(second)])
    return is_second.view(np.uint8), np.zeros(1, np.int64)


def _any_number(pieces: Sequence[Piece], size: int, width: int, word: Any) -> tuple[Array, Ints]:
    bits = (size + size // 4).bit_length()
    # Only the pages of the levels that occur are ever touched.
    room = np.empty(size * width, word), np.empty(size, np.int64)
    levels = word_kernels.Levels(*room, np.zeros(1 << bits, np.uint32), bits, _SEED)
    number, codes, n_levels = word_kernels.numberer(width), np.empty(size, np.int64), 0
    for piece in pieces:
        n_levels = number(piece.read(), piece.rows.start, levels, n_levels, codes[piece.rows])
    return codes, levels.first_rows[:n_levels].copy()
