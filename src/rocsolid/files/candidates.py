"""Finds the label and score columns of a file, where the caller names none and only one can be meant."""

import re
from collections.abc import Callable, Collection, Iterable, Set
from functools import partial
from itertools import islice, pairwise

import numpy as np
import polars as pl

from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.files.cells.labels import LabelReader, Meaning, meaning
from rocsolid.files.cells.reader import NO_NUMBER, as_text, without
from rocsolid.files.cells.scores import Grades, Scores
from rocsolid.files.dataset import Dataset, Field
from rocsolid.files.formats.header import is_number
from rocsolid.files.names import NAMES_SHOWN, folded
from rocsolid.files.request import Request, Role
from rocsolid.inputs.predicted import is_cut, is_named_as_prediction

_LABEL_NAME = re.compile(r"labels?|target|y|y_true|truth|outcome|class|actual")
_SCORE_NAME = re.compile(r"(?:y_)?(?:score|prob|proba|probability|prediction|confidence|logit)s?")
_TELLING_NAME = {
    Role.LABELS: re.compile(_LABEL_NAME.pattern + r"|diagnosis|disease|event|status|result|fraud|default|churn"),
    Role.SCORES: re.compile(_SCORE_NAME.pattern + r"|pred|risk"),
}
_ID_NAME = re.compile(r"(?:.*[_ .])?(?:id|idx|index)|unnamed: 0|__index_level_\d+__")
_INTEGER = re.compile(r"-?\d{1,18}")
_MOST_SCORES_COMPARED, _MOST_BANDS, _CELLS_SAMPLED = 20, 10, 40


def only_labels(dataset: Dataset, taken: Collection[int], scores: Collection[int], request: Request) -> int:
    """Finds the one column that has two values or is named as the labels, and is not a model's decision."""
    free, positive = free_columns(dataset, taken), request.positive
    named = {index for index in free if _LABEL_NAME.fullmatch(folded(dataset.names[index]))}
    values = few_values(dataset, [index for index in free if index not in named], set(map(meaning, request.ignore)))

    def could_be(index: int) -> bool:
        if positive is None:
            return not any(isinstance(value, float) for value in values[index])
        return meaning(positive) in values[index] | set(map(meaning, dataset.value_labels(index).values()))

    found = [index for index in free if index in named or (len(values[index]) == 2 and could_be(index))]
    compared = _scores_to_compare(dataset, scores) if found else []
    # Among more than a message lists, none is taken, and only those that it may name need be looked at.
    telling = [index for index in found if _is_telling(Role.LABELS, dataset.names[index])]
    suspects = dict.fromkeys(found[: 2 * NAMES_SHOWN] + telling[:NAMES_SHOWN] + found[-1:])
    decisions = {index: reason for index in suspects if (reason := _why_a_decision(dataset, index, compared))}
    rest = [index for index in found if index not in decisions]
    # True labels that a model separates perfectly look like its decision, so what is left needs a telling name.
    if not decisions or len(rest) > 1 or (rest and _LABEL_NAME.fullmatch(folded(dataset.names[rest[0]]))):
        return _only(Role.LABELS, dataset, rest)
    index, reason = next(iter(decisions.items()))
    other = f" The only other column with two values is {quoted(dataset.title(rest[0]))}." if rest else ""
    raise _decision_error(dataset, dataset.title(index), reason, other)


def refuse_if_cut(dataset: Dataset, labels: pl.Series, scores: Iterable[pl.Series]) -> None:
    """Refuses labels that were guessed in `dataset`, if they are a cut of scores that have been paired with them."""
    for score in scores:
        if _is_cut([pl.DataFrame({"class": labels, "score": score})]):
            raise _decision_error(dataset, labels.name, _cut_from(score.name))


def _decision_error(dataset: Dataset, title: str, reason: str, remark: str = "") -> InputError:
    return InputError(
        f"No column of {dataset.name} is plainly the labels: {quoted(title)} {reason}, so it seems to be the model's "
        f"own decision.{remark} Name the true outcomes with {option('labels')}, or take them from another file with "
        f"{option('labels_from')}."
    )


def _cut_from(title: str) -> str:
    return f"is just {quoted(title)} cut at a threshold"


def is_decision(dataset: Dataset, scores: Collection[int], index: int) -> bool:
    """Tells whether a column seems to be a model's own decision, given the columns that were named as scores."""
    return _why_a_decision(dataset, index, _scores_to_compare(dataset, scores)) is not None


def only_scores(dataset: Dataset, taken: Collection[int], grades: Grades | None) -> int:
    """Finds the one column that has the grades, is named as the scores, or has numbers that do not count the rows."""
    free = free_columns(dataset, taken)
    if grades is None:
        return _only(Role.SCORES, dataset, _possible_scores(dataset, free))
    return _only(
        Role.SCORES, dataset, [i for i, cells in _samples(dataset, free).items() if _most(grades.knows, cells)]
    )


def has_plain_numbers(dataset: Dataset, index: int, grades: Grades) -> bool:
    """Tells whether a column of scores starts with numbers that are not the grades, as a model's beside a reader's."""
    cells = _samples(dataset, [index])[index]
    return all(map(is_number, cells)) and not all(map(grades.knows, cells))


def few_values(dataset: Dataset, indexes: list[int], ignored: Set[Meaning] = frozenset()) -> dict[int, set[Meaning]]:
    """Gives the values of each column, or three of them if it has more than two."""
    values: dict[int, set[Meaning]] = {index: set() for index in indexes}

    def add(index: int, cells: Iterable[object]) -> None:
        for cell in cells:
            if len(values[index]) > 2:
                return
            values[index] |= {meaning(cell)} - {None} - ignored

    for index in indexes:
        add(index, dict.fromkeys(dataset.first_cells(index).to_list()))
    # A file sorted by label shows only one in its first rows.
    unsettled = [index for index in indexes if len(values[index]) < 2]
    for batch in dataset.columns(unsettled) if unsettled else ():
        for index, cells in zip(unsettled, batch, strict=True):
            add(index, cells.unique() if len(values[index]) <= 2 else ())
        if all(len(values[index]) > 2 for index in unsettled):
            break
    return values


def _samples(dataset: Dataset, indexes: list[int]) -> dict[int, list[str]]:
    """Gives some cells of each column that are not missing. All that start with none share one pass over the file."""

    def present(cells: pl.Series) -> list[str]:
        written = (str(cell).strip().removesuffix(".0") for cell in cells.drop_nulls().head(_CELLS_SAMPLED).to_list())
        return [cell for cell in written if cell.lower() not in NO_NUMBER]

    samples = {index: present(dataset.first_cells(index)) for index in indexes}
    empty = [index for index in indexes if not samples[index]]
    for batch in dataset.columns(empty) if empty else ():
        for index, cells in zip(empty, batch, strict=True):
            samples[index] = samples[index] or present(without(as_text(cells), NO_NUMBER))
        if all(samples[index] for index in empty):
            break
    return samples


def _most(test: Callable[[str], bool], cells: list[str]) -> bool:
    return 2 * sum(map(test, cells)) > len(cells)


def _possible_scores(dataset: Dataset, indexes: list[int]) -> list[int]:
    def are_scores(cells: list[str]) -> bool:
        counts_up = len(cells) > 2 and all(map(_INTEGER.fullmatch, cells))
        return not (counts_up and all(int(b) - int(a) == 1 for a, b in pairwise(cells))) and _most(is_number, cells)

    named = {index for index in indexes if _SCORE_NAME.fullmatch(folded(dataset.names[index]))}
    samples = _samples(dataset, [index for index in indexes if index not in named])
    return [index for index in indexes if index in named or are_scores(samples[index])]


def _scores_to_compare(dataset: Dataset, named: Collection[int]) -> list[int]:
    """Lists the scores that a decision may be cut from: those named so, and other columns of numbers."""
    free = free_columns(dataset, named)
    telling = [index for index in free if _is_telling(Role.SCORES, dataset.names[index])]
    numbers = _possible_scores(dataset, list(dict.fromkeys(telling + free)))
    # A column of two values is not what a decision is cut from, but may be a copy of the labels.
    graded = (index for index, values in few_values(dataset, numbers).items() if len(values) > 2)
    return [*named, *islice(graded, _MOST_SCORES_COMPARED)]


def _why_a_decision(dataset: Dataset, index: int, scores: list[int]) -> str | None:
    for score in scores:
        if score != index and _is_cut_of(dataset, index, score):
            return _cut_from(dataset.title(score))
        if _is_from_pipeline(dataset, index, score):
            return "is written as a Hugging Face pipeline writes its prediction, beside scores from 0.5 to 1"
    return "is named as a prediction" if is_named_as_prediction(dataset.names[index]) else None


def _is_from_pipeline(dataset: Dataset, index: int, score: int) -> bool:
    classes, confidences = (as_text(dataset.first_cells(at)) for at in (index, score))
    return (
        (dataset.names[index], dataset.names[score]) == ("label", "score")
        and set(classes) <= {"POSITIVE", "NEGATIVE", "LABEL_0", "LABEL_1"}
        and bool(confidences.cast(pl.Float64, strict=False).is_between(0.5, 1).all())
    )


def _is_cut_of(dataset: Dataset, index: int, score: int) -> bool:
    """Tells whether a column is a score cut at thresholds. The first rows nearly always show that it is not."""
    numbers = Scores(None, partial(dataset.cells, score))
    fields = [Field(index, "class", LabelReader()), Field(score, "score", numbers)]
    try:
        return _is_cut(dataset.head_then_batches(fields))
    except InputError:
        # If the column is used, its fault is reported when it is read.
        return False


def _is_cut(batches: Iterable[pl.DataFrame]) -> bool:
    """Tells whether the column `class` is the column `score` cut at thresholds, and reads no further than it must."""
    ranges: dict[Meaning, tuple[float, float]] = {}
    for batch in batches:
        value = pl.col("score").cast(pl.Float64)
        known = batch.with_columns(value.fill_nan(None)).drop_nulls()
        for label, low, high in known.group_by("class").agg(low=value.min(), high=value.max()).iter_rows():
            earlier = ranges.get(meaning(label), (low, high))
            ranges[meaning(label)] = min(low, earlier[0]), max(high, earlier[1])
        ranges.pop(None, None)
        if len(ranges) > _MOST_BANDS or (ranges and not is_cut(*np.array(list(ranges.values())).T)):
            return False
    return len(set(ranges.values())) > 1


def free_columns(dataset: Dataset, taken: Collection[int]) -> list[int]:
    """Lists the columns that have no other role, and are neither an id nor the unnamed index under a header."""
    ids = {index for index, name in enumerate(dataset.names) if is_named_as_id(name)}
    ids |= {0} if any(dataset.names) and not dataset.names[0] else set()
    free = (index for index in range(len(dataset.names)) if index not in taken and index not in ids)
    return [index for index in free if not _is_opaque(dataset.first_cells(index).dtype)]


def is_named_as_id(name: str) -> bool:
    """Tells whether a column's name is like `id` or `row_index`."""
    return _ID_NAME.fullmatch(folded(name)) is not None


def _is_opaque(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or dtype.is_temporal() or dtype in (pl.Binary, pl.Object)


def _is_telling(role: Role, name: str) -> bool:
    return any(map(_TELLING_NAME[role].fullmatch, re.split(r"[\W_]", folded(name))))


def _likeliest(role: Role, names: list[str]) -> str | None:
    """Gives the one name that suggests the role. People copy an example, so a poor one is worse than none."""
    telling = [name for name in names if _is_telling(role, name)]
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
