"""The label and score columns of a file, where the caller names none and only one reading is possible."""

import re
from collections.abc import Collection, Iterable

import polars as pl

from rocsolid.errors import InputError, listed, option
from rocsolid.inputs.files.cells.labels import Meaning, meaning
from rocsolid.inputs.files.cells.reader import as_text, without
from rocsolid.inputs.files.dataset import Dataset
from rocsolid.inputs.files.formats.header import is_number
from rocsolid.inputs.files.names import NAMES_SHOWN, folded
from rocsolid.inputs.files.request import Role

_LABEL_NAME = re.compile(r"labels?|target|y|y_true|truth|outcome|class|actual")
_SCORE_NAME = re.compile(r"(?:y_)?(?:score|prob|proba|probability|prediction|confidence|logit)s?")
_TELLING_NAME = {
    Role.LABELS: re.compile(_LABEL_NAME.pattern + r"|diagnosis|disease|event|status|result|fraud|default|churn"),
    Role.SCORES: re.compile(_SCORE_NAME.pattern + r"|pred|risk"),
}
_ID_NAME = re.compile(r"(?:.*[_ .])?(?:id|idx|index)|unnamed: 0|__index_level_\d+__")


def only_labels(dataset: Dataset, taken: Collection[int], positive: object) -> int:
    """The one column that has two values, or a name that says it holds the labels."""

    def could_be(index: int) -> bool:
        if _LABEL_NAME.fullmatch(folded(dataset.names[index])):
            return True
        # A file sorted by label shows only one in its first rows.
        values = _up_to_three([dataset.first_cells(index)])
        values = _up_to_three(dataset.cells(index)) if len(values) < 2 else values
        fractions = any(isinstance(value, float) for value in values)
        return len(values) == 2 and (not fractions if positive is None else meaning(positive) in values)

    return _only(Role.LABELS, dataset, list(filter(could_be, _free(dataset, taken))))


def only_scores(dataset: Dataset, taken: Collection[int]) -> int:
    """The one column of numbers that does not just number the rows, or has a name that says it holds the scores."""

    def could_be(index: int) -> bool:
        if _SCORE_NAME.fullmatch(folded(dataset.names[index])):
            return True
        cells = without(as_text(dataset.first_cells(index))).drop_nulls()
        if cells.is_empty():
            cells = next(filter(len, (without(as_text(c)).drop_nulls() for c in dataset.cells(index))), cells).head(100)
        counts_up = len(cells) > 2 and (cells.cast(pl.Int64, strict=False).diff().slice(1) == 1).all(ignore_nulls=False)
        return 2 * sum(map(is_number, cells)) > len(cells) and not counts_up

    return _only(Role.SCORES, dataset, list(filter(could_be, _free(dataset, taken))))


def _free(dataset: Dataset, taken: Collection[int]) -> list[int]:
    """The columns that have no other role, and are neither an id nor the unnamed index under a header."""
    ids = {index for index, name in enumerate(dataset.names) if _ID_NAME.fullmatch(folded(name))}
    ids |= {0} if any(dataset.names) and not dataset.names[0] else set()
    free = (index for index in range(len(dataset.names)) if index not in taken and index not in ids)
    return [index for index in free if not _is_opaque(dataset.first_cells(index).dtype)]


def _is_opaque(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or dtype.is_temporal() or dtype in (pl.Binary, pl.Object)


def _up_to_three(batches: Iterable[pl.Series]) -> set[Meaning]:
    values: set[Meaning] = set()
    for cells in batches:
        for cell in cells.unique():
            values |= {meaning(cell)} - {None}
            if len(values) > 2:
                return values
    return values


def _likeliest(role: Role, names: list[str]) -> str | None:
    """The one name with a word that tells of the role. People copy an example, so a poor one is worse than none."""
    telling = [name for name in names if any(map(_TELLING_NAME[role].fullmatch, re.split(r"[\W_]", folded(name))))]
    return telling[0] if len(telling) == 1 else None


def _only(role: Role, dataset: Dataset, candidates: list[int]) -> int:
    if len(candidates) == 1:
        return candidates[0]
    titles = listed([dataset.title(index) for index in candidates or range(len(dataset.names))], NAMES_SHOWN)
    if not candidates:
        raise InputError(
            f"No column of {dataset.name} is plainly the {role}. Name one of {titles} with {option(role)}."
        )
    example = _likeliest(role, [dataset.names[index] for index in candidates])
    how = f" with {option(role)}" if example is None else f", as with {option(role, example)}"
    raise InputError(f"Several columns of {dataset.name} could hold the {role}: {titles}. Choose one{how}.")
