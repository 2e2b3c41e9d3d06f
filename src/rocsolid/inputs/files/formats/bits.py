"""A flag for each byte of a text, packed 64 to a word, lowest bit first. A pass over these costs little."""

import numpy as np

from rocsolid.arrays import Array

_CACHED_BYTES = 1 << 18


def where(text: bytes, *marks: str) -> Array:
    """For each ASCII mark, a row of words that flag it. The last word is filled up with zeros."""
    codes = np.frombuffer(text, np.uint8)
    words = np.zeros((len(marks), len(codes) // 64 + 1), "<u8")
    for start in range(0, len(codes), _CACHED_BYTES):
        for octets, mark in zip(words.view(np.uint8), marks, strict=True):
            packed = np.packbits(codes[start : start + _CACHED_BYTES] == ord(mark), bitorder="little")
            octets[start // 8 :][: len(packed)] = packed
    return words


def count(words: Array) -> int:
    """How many flags are set."""
    return int(np.bitwise_count(words).sum())


def places(words: Array) -> Array:
    """Where the flags are set."""
    return np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little").view(np.bool_))


def count_before(words: Array, ends: Array) -> Array:
    """How many flags are set before each of some places."""
    through, own = np.cumsum(np.bitwise_count(words), dtype=np.int64), ends >> 6
    counts: Array = through[own] - np.bitwise_count(words[own] >> (ends & 63).astype(np.uint64))
    return counts


def end_of_last(words: Array) -> int:
    """The place after the last flag, or 0 if there is none."""
    return int.from_bytes(words.tobytes(), "little").bit_length()


def moved_on(words: Array) -> Array:
    """Each flag in the place after its own."""
    moved = words << 1
    moved[1:] |= words[:-1] >> 63
    return moved


def between(marks: Array) -> Array:
    """Set from each opening mark up to, but not at, the mark that closes it."""
    inside = marks.copy()
    for shift in 1, 2, 4, 8, 16, 32:
        inside ^= inside << shift
    odd = inside >> 63
    inside ^= np.negative(np.bitwise_xor.accumulate(odd) ^ odd)
    return inside


def most_between(marks: Array, ends: Array) -> int:
    """A bound on the marks between one end and the next, which is up to three words too high."""
    through = np.cumsum(np.bitwise_count(marks), dtype=np.int32)
    return int(np.diff(through[ends != 0], prepend=0, append=through[-1]).max()) + 64


def alternate(marks: Array, ends: Array, each: int) -> bool:
    """Whether every one of the `ends` comes just `each` marks after the one before it."""
    surplus = np.bitwise_count(marks) - np.multiply(np.bitwise_count(ends), each, dtype=np.int32)
    surplus = np.cumsum(surplus, dtype=np.int32) - surplus
    # Each turn tests the first end that is left in every word, given the surplus of marks before the word.
    while (is_left := ends != 0).any():
        surplus -= each
        borrowed = ends - 1
        if (is_left & (surplus + np.bitwise_count(marks & (ends ^ borrowed)) != 0)).any():
            return False
        ends = ends & borrowed
    return True
