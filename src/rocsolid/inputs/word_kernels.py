"""The compiled loops that read and compare rows of words. Importing this module imports Numba.

Arrow's text is read where it lies, from the fields of a `Chunk`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Flags, Ints
from rocsolid.inputs.arrow import INLINE
from rocsolid.intrinsics import GOLDEN, ONE, prefetch, u64, word_at

_HALF = u64(2**32 - 1)
_FIRST_BYTES = np.array([256**size - 1 for size in range(9)], np.uint64)
# A row's level is fetched from memory this many rows before it is needed, and its slot twice as many.
_AHEAD = 24
# The least size of a page of memory.
_PAGE = 4096


@jit.portable
def _in_offsets(entries: Array, _: int, first_buffer: Any, row: Any) -> tuple[Any, Any]:
    """The address and the length of a row's text, where each entry says where one ends and the next starts."""
    return first_buffer + entries[row], np.int64(entries[row + ONE] - entries[row])


@jit.portable
def _in_views(entries: Array, buffers: int, _: Any, row: Any) -> tuple[Any, Any]:
    """Likewise, where two words hold the length, and then the text or else its buffer and its offset there."""
    length, place = np.int64(entries[row + row] & _HALF), entries[row + row + ONE]
    # A mask in place of a branch, which labels of unlike lengths would mispredict.
    is_apart = (INLINE - length) >> 63
    apart = np.int64(word_at(buffers + 8 * (np.int64(place & _HALF) & is_apart)) + (place >> u64(32)))
    inline = np.int64(entries.ctypes.data + u64(16) * row) + 4
    return inline + ((apart - inline) & is_apart), length


@jit.portable
def _word_near_edge(address: int, size: Any) -> Any:
    """A word that starts with from 1 to 8 bytes, read without leaving their pages."""
    if address & (_PAGE - 1) <= _PAGE - 8:
        return word_at(address)
    return word_at(address + size - 8) >> u64(64 - 8 * size)


@jit.kernel
def longest_in_offsets(entries: Array) -> int:
    """The length of the longest text in a chunk."""
    most = 0
    for row in range(u64(len(entries) - 1)):
        most = max(most, entries[row + ONE] - entries[row])
    return most


@jit.kernel
def longest_in_views(entries: Array) -> int:
    """Likewise. Masking out every second word is three times as fast as stepping over it."""
    most = u64(0)
    for at in range(u64(len(entries))):
        most = max(most, entries[at] & _HALF & ((at & ONE) - ONE))
    return int(most)


@jit.portable
def _put(words: Array, row: Any, width: int, address: int, length: int, may_read_on: bool) -> None:
    """Fills a row's words with its text, inverted: no byte of UTF-8 is then 0, so that can pad it."""
    for place in range(width):
        start, size = address + 8 * place, min(u64(max(length - 8 * place, 0) if place else length), u64(8))
        word = word_at(start) if may_read_on else _word_near_edge(start, np.int64(size)) if size else u64(0)
        words[row * u64(width) + u64(place)] = ~word & _FIRST_BYTES[size]


@cache
def packer(are_views: bool, width: int) -> Callable[[Array, int, Array], None]:
    """A loop that fills `width` words for each text of a chunk."""
    locate = _in_views if are_views else _in_offsets

    def pack(entries: Array, buffers: int, words: Array) -> None:
        first_buffer, size = np.int64(word_at(buffers)), len(words) // width
        # Bytes past a text are read and masked out, where they belong to later rows or at least are on its page.
        n_followed = 0 if are_views else size
        while n_followed and entries[size] - entries[n_followed - 1] < 8 * width:
            n_followed -= 1
        for row in range(u64(n_followed)):
            address, length = locate(entries, buffers, first_buffer, row)
            _put(words, row, width, address, length, True)
        for row in range(u64(n_followed), u64(size)):
            address, length = locate(entries, buffers, first_buffer, row)
            _put(words, row, width, address, length, length > 0 and address & (_PAGE - 1) <= _PAGE - 8 * width)

    return jit.kernel(pack)


@jit.portable
def _are_equal(words: Array, row: int, others: Array, other: Any, width: int) -> bool:
    are_equal = True
    for place in range(width):
        are_equal &= words[u64(row * width + place)] == others[u64(other * width + place)]
    return are_equal


@cache
def splitter(width: int) -> Callable[[Array, Array, Flags], bool]:
    """A loop that flags the rows that are unlike the first of a pair, and says whether all are one of the two.

    While the two are alike, the first row that is unlike them becomes the second.
    """

    def split(words: Array, pair: Array, is_second: Flags) -> bool:
        for row in range(len(is_second)):
            if not _are_equal(pair, 0, pair, 1, width):
                break
            for place in range(width):
                pair[width + place] = words[row * width + place]
        own, are_known = pair.copy(), True
        for row in range(len(is_second)):
            is_first = _are_equal(words, row, own, 0, width)
            are_known &= is_first | _are_equal(words, row, own, 1, width)
            is_second[row] = not is_first
        return are_known

    return jit.kernel(split)


@jit.portable
def _hash(words: Array, row: int, width: int, seed: Any) -> Any:
    for place in range(width):
        seed = (seed ^ u64(words[u64(row * width + place)])) * GOLDEN
        seed = (seed ^ (seed >> u64(32))) * GOLDEN
    return seed


class Levels(NamedTuple):
    """The distinct values met so far, with room for as many as there are rows."""

    words: Array
    first_rows: Ints
    slots: Array
    """A hash table of `2**bits` uint32. Each holds 0, or a level's number plus 1, with more of its hash above that."""
    bits: int
    seed: Any


@cache
def numberer(width: int) -> Callable[[Array, int, Levels, int, Ints], int]:
    """A loop that fills in the codes of the rows from `start` on, adds new values to the levels, and counts those."""

    def number(words: Array, start: int, levels: Levels, n_levels: int, codes: Ints) -> int:
        known, first_rows, slots, bits, seed = levels
        last, shift = u64((1 << bits) - 1), u64(64 - bits)
        hashes = np.zeros(len(codes) + 2 * _AHEAD, np.uint64)
        for row in range(len(codes)):
            hashes[u64(row)] = _hash(words, row, width, seed)
        for row in range(len(codes)):
            prefetch(slots, hashes[u64(row + 2 * _AHEAD)] >> shift)
            coming = max(slots[hashes[u64(row + _AHEAD)] >> shift] & last, ONE) - ONE
            prefetch(known, u64(width) * coming)
            slot, tag = hashes[u64(row)] >> shift, u64(np.uint32(hashes[u64(row)] >> u64(8) << u64(bits)))
            while slots[slot]:
                held = u64(slots[slot]) ^ tag
                if held <= last and _are_equal(words, row, known, np.int64(held) - 1, width):
                    break
                slot = (slot + ONE) & last
            if not slots[slot]:
                for place in range(width):
                    known[u64(n_levels * width + place)] = words[u64(row * width + place)]
                first_rows[n_levels] = start + row
                n_levels += 1
                slots[slot] = tag | u64(n_levels)
            codes[u64(row)] = np.int64(slots[slot] & last) - 1
        return n_levels

    return jit.kernel(number)
