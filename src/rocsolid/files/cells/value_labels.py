"""Applies the words that a file of Stata or SPSS has for a column's codes, such as 1 for "alive" and 2 for "dead"."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import polars as pl

from rocsolid.files.cells.labels import meaning
from rocsolid.files.cells.reader import as_text
from rocsolid.inputs.labels import choose_classes

Words: TypeAlias = Mapping[Any, str]


def in_words(cells: pl.Series, words: Words) -> pl.Series:
    """Puts its word in place of each code that has one."""
    return as_text(cells).replace({str(code).removesuffix(".0"): word for code, word in words.items()})


def as_enum(cells: pl.Series, words: Words) -> pl.Series:
    """Gives a column whose codes all have different words as those words, in the order of their codes."""
    codes = sorted(cells.drop_nulls().unique()) if words else []
    names = [words.get(code) for code in codes]
    if not codes or None in names or len(set(names)) < len(names):
        return cells
    return in_words(cells, words).cast(pl.Enum(map(str, names)))


def name_the_classes(words: Words, positive: object) -> bool:
    """Tells whether labels are read as their words: where those name the positive class, or the codes do not."""
    if positive is not None:
        return meaning(positive) in map(meaning, words.values())
    # A code for "unknown" may have a word too, so the classes are looked for among all the words.
    are_answers = sum(choose_classes([word], None) is not None for word in words.values()) > 1
    return are_answers or not (words.keys() >= {0, 1} or words.keys() <= {0, 1})


def with_synonyms(labels: Iterable[object], words: Words) -> list[object]:
    """Adds to some labels the code of each word and the word of each code."""
    meant = set(map(meaning, labels))
    pairs = (pair for pair in words.items() if meant & set(map(meaning, pair)))
    return [*labels, *(own for pair in pairs for own in pair if meaning(own) is not None)]
