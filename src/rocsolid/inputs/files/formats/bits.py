"""Flags packed 64 to a word, lowest bit first, on which a pass over a file's bytes costs little."""

import numpy as np

from rocsolid.arrays import Array, Flags, Ints


def packed(flags: Flags) -> Array:
    """The flags as words, the last filled up with zeros."""
    words = np.zeros((len(flags) + 63) // 64, "<u8")
    octets = np.packbits(flags, bitorder="little")
    words.view(np.uint8)[: len(octets)] = octets
    return words


def moved_on(words: Array) -> Array:
    """Each flag in the place after its own."""
    moved = words << 1
    moved[1:] |= words[:-1] >> 63
    return moved


def between(marks: Array, starts_inside: bool) -> Array:
    """Set from each opening mark up to, but not at, the mark that closes it."""
    inside = marks.copy()
    for shift in 1, 2, 4, 8, 16, 32:
        inside ^= inside << shift
    odd = inside >> 63
    odd_before = np.bitwise_xor.accumulate(odd) ^ odd ^ int(starts_inside)
    inside ^= np.negative(odd_before)
    return inside


def at(words: Array, places: Ints) -> Flags:
    """The flags in these places."""
    return np.asarray(words[places >> 6] >> (places & 63).astype(np.uint64) & 1, np.bool_)


def set_through(words: Array, places: Ints) -> Ints:
    """How many flags are set up to and in each of these places."""
    word = places >> 6
    later = np.bitwise_count(words[word] >> (places & 63).astype(np.uint64) >> 1)
    return np.asarray(np.cumsum(np.bitwise_count(words), dtype=np.int64)[word] - later, np.int64)
