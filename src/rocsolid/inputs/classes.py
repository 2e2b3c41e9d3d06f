"""Reads multiclass and multilabel inputs: which column is whose, and which of its rows are positive."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Ints
from rocsolid.errors import InputError, listed, option, position, quoted
from rocsolid.inputs import options
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.ignored import ignored_cells, why_dropped
from rocsolid.inputs.images import Images, require_same_shapes
from rocsolid.inputs.labels import LEFT_OUT, Classes, read_labels
from rocsolid.inputs.matrix import Matrix, Positives
from rocsolid.inputs.rows import Missing, Rows, check_rows, missing_rows, require_class_weights
from rocsolid.inputs.sample import Direction, SampleNames, flat_labels, owned
from rocsolid.inputs.softmax import softmax_log_odds
from rocsolid.inputs.tensors import fetched
from rocsolid.inputs.wide import Wide, of_each_output, read_wide

# Shares that were rounded to two decimals may miss a sum of 1 by this much.
_ROUNDING = 0.0101


@dataclass(frozen=True)
class Tasks:
    """This is a checked matrix with the names of its columns, each of which is a binary task."""

    matrix: Matrix
    names: list[Any]
    namings: list[SampleNames]
    is_log_odds: bool = False
    """Whether the scores stand for the probabilities of a softmax."""
    as_given: "Tasks | None" = None
    """All the columns, if some were left out for having no positive or no negative rows."""

    @property
    def left_out(self) -> list[Any]:
        """Lists the classes or labels that cannot be ranked on their own."""
        kept = set(self.names)
        return [name for name in (self.as_given or self).names if name not in kept]

    def for_average(self, average: str) -> "Tasks":
        """Gives the columns of an average. A micro average ranks all cells together, so it needs to lose none."""
        return (self.as_given or self) if average == "micro" and self.matrix.prevalence is None else self


def _one_each(keyword: str, given: Any, scores: Wide) -> list[Any]:
    """Lists an option's item for each column, in plain Python."""
    is_sized = hasattr(given, "__len__") and getattr(given, "ndim", 1) > 0
    if isinstance(given, str | set | frozenset | Mapping) or not is_sized:
        raise InputError(f"{option(keyword)} must be a list with an item for each score column, in column order.")
    items = list(map(options.plain, given))
    if len(items) != scores.width:
        raise InputError(
            f"{option(keyword)} has {len(items):,} items, but there are {scores.width:,} columns in {scores.title}. "
            "Pass one for each column, in column order."
        )
    return items


def _distinct(keyword: str, names: list[Any], scores: Wide) -> list[Any]:
    """Checks that no name is repeated, and that the columns' own names do not put them in another order."""
    if any(name.__hash__ is None for name in names):
        raise InputError(f"{option(keyword)} holds lists or the like. Pass one name for each column.")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"{listed(repeated)} stands for more than one column. Name each once in {option(keyword)}.")
    own = scores.names
    in_order = list(range(len(names)))
    # pandas numbers the columns that nobody named, so those numbers say nothing.
    places = in_order if own is None or own == in_order else _columns_of(names, own)
    if own is not None and places != in_order and set(places) == set(in_order):
        raise InputError(
            f"The columns of {scores.title} are {listed(own)}, but are to be taken for {listed(names)}. "
            "Put both in the same order."
        )
    return names


def _columns_of(labels: list[Any], classes: Sequence[Any]) -> list[int | None]:
    """Finds the column of each label. A header or a command line spells the class 3 as "3"."""
    column = {str(name): at for at, name in enumerate(classes)} | {name: at for at, name in enumerate(classes)}
    spelt = [str(int(label) if isinstance(label, float) and label.is_integer() else label) for label in labels]
    return [
        column.get(label, column.get(str(label), column.get(text))) for label, text in zip(labels, spelt, strict=True)
    ]


def _implied_classes(labels: list[Any], title: str, scores: Wide) -> list[Any]:
    if scores.names is not None and None not in _columns_of(labels, scores.names):
        return scores.names
    # Without a 0, the labels may count from 1 and lack the last class.
    if 0 in labels and set(labels) <= set(range(scores.width)):
        return list(range(scores.width))
    raise InputError(
        f"Found the labels {listed(labels)} in {title}, and nothing says which of the {scores.width:,} score columns "
        f"is whose. Pass {option('classes')} with the class of each column, in column order."
    )


def read_classes(column: Column, scores: Wide, classes: Any) -> tuple[list[Any], Ints]:
    """Gives the class of each column of scores, and the column of each row's class."""
    codes, distinct = numbered(column.values)
    labels = [column.value_of(code) for code in distinct]
    names = _implied_classes(labels, column.title, scores) if classes is None else _one_each("classes", classes, scores)
    columns = _columns_of(labels, _distinct("classes", names, scores))
    if strays := [label for label, at in zip(labels, columns, strict=True) if at is None]:
        raise InputError(
            f"Found {listed(strays)} in {column.title}, but the classes of the score columns are {listed(names)}. "
            f"Correct {option('classes')}, or remove those rows."
        )
    label_of = dict(zip(columns, labels, strict=True))
    return [label_of.get(at, name) for at, name in enumerate(names)], np.array(columns).take(codes)


def _rankable(tasks: Tasks) -> Tasks:
    """Leaves out the columns that lack positives or negatives, and refuses the input if that leaves none."""
    matrix, is_empty = tasks.matrix, tasks.matrix.totals(None) == 0
    if (is_left_out := is_empty.any(axis=1)).any():
        # A class cannot be reweighted to its stated share without rows.
        if is_left_out.all() or (matrix.is_exclusive and matrix.prevalence is not None):
            raise _unrankable(tasks, is_empty)
        kept = np.flatnonzero(~is_left_out)
        names, namings = [tasks.names[at] for at in kept], [tasks.namings[at] for at in kept]
        tasks = replace(tasks, matrix=matrix.chosen(~is_left_out), names=names, namings=namings, as_given=tasks)
    if matrix.rows.weight is not None:
        sides = [f"{side} {quoted(name)}" for name in tasks.names for side in ("the rows that are not", "the rows of")]
        require_class_weights(tasks.matrix.totals(matrix.rows.weight).ravel(), sides)
    return tasks


def _unrankable(tasks: Tasks, is_empty: Flags) -> InputError:
    matrix, side = tasks.matrix, POSITIVE if is_empty[:, POSITIVE].any() else NEGATIVE
    first, *others = [tasks.names[at] for at in np.flatnonzero(is_empty[:, side])]
    lack = "no negative rows" if side == NEGATIVE else "no rows" if matrix.is_exclusive else "no positive rows"
    unused = "" if matrix.rows.kept is None and matrix.known is None else f" {LEFT_OUT}"
    return InputError(
        f"The {'class' if matrix.is_exclusive else 'label'} {quoted(first)} has {lack}{unused}, so it cannot be "
        f"ranked{f'; nor can {listed(others)}' if others else ''}. Add such rows, or leave out its column."
    )


def _stated(prevalence: Any, names: list[Any], scores: Wide) -> Floats:
    if hasattr(prevalence, "keys"):
        keys = list(prevalence.keys())
        columns = _columns_of(keys, names)
        if len(keys) != len(names) or set(columns) != set(range(len(names))):
            raise InputError(f"{option('prevalence')} names {listed(keys)}. Give a share for each of {listed(names)}.")
        prevalence = [prevalence[keys[at]] for at in np.argsort(np.array(columns))]
    return np.array([options.share("prevalence", share) for share in _one_each("prevalence", prevalence, scores)])


def _class_mix(shares: Floats) -> Floats:
    if abs(shares.sum() - 1) > _ROUNDING:
        raise InputError(
            f"The shares in {option('prevalence')} sum to {shares.sum():.4g}. Each row has one class, so make it 1."
        )
    mix: Floats = shares / shares.sum()
    return mix


def _softmax(logits: Any, rows: Rows, title: str) -> Any:
    odds = softmax_log_odds(logits)
    if (undefined := fetched((odds != odds).sum(0)) > 0).any():
        row = int(rows.in_input_order(undefined.astype(np.float64)).argmax())
        raise InputError(
            f"The softmax of {title} is not defined at {position(row)}, whose largest logits are infinite and equal. "
            "Correct or remove such rows."
        )
    return odds


def _require_same_rows(labels: Wide, of_models: Sequence[Wide]) -> None:
    for scores in of_models:
        if isinstance(labels.shape, Images) and isinstance(scores.shape, Images):
            require_same_shapes(scores.shape.shapes, scores.title, labels.shape.shapes, labels.title)
        if labels.shape != scores.shape:
            found = [" x ".join(f"{size:,}" for size in wide.shape) for wide in (labels, scores)]
            raise InputError(
                f"Found {found[0]} rows in {labels.title} but {found[1]} in {scores.title}. Pass the same rows in "
                "both, with the classes or labels along the second axis."
            )


def _shared_rows(
    columns: list[Column], shape: tuple[int, ...], data: Any, missing: Missing, given: dict[str, Any]
) -> Rows:
    return owned(check_rows(columns, shape, data=data, missing=options.missing(missing), **given))


def _score_columns(scores: Wide) -> list[Column]:
    return scores.parts * (scores.width // len(scores.parts))


def _one_class_a_row(labels: Column) -> Wide:
    advice = "Pass one class for each row, such as the argmax of one-hot rows, or use evaluate_multilabel."
    flat, shape = flat_labels(labels, advice)
    return Wide(labels.title, [flat], [labels.name], shape)


def _read_scores(scores: Sequence[tuple[str, Any]], data: Any) -> list[Wide]:
    """Reads each model's scores, which must have the first model's columns in the same order."""
    first, *others = wides = [read_wide(given, role, data).numeric() for role, given in scores]
    for wide in others:
        _require_same_width(first, wide)
        if first.names is not None and first.names != list(range(first.width)):
            _distinct("scores", first.names, wide)
    return wides


def _require_same_width(first: Wide, second: Wide) -> None:
    if first.width != second.width:
        raise InputError(
            f"Found {first.width:,} columns in {first.title} but {second.width:,} in {second.title}. "
            "Pass one of each for every class or label."
        )


def read_multiclass(
    labels: Any,
    scores: Sequence[tuple[str, Any]],
    classes: Any,
    softmax: bool,
    data: Any,
    direction: Direction,
    prevalence: Any,
    missing: Missing,
    of_rows: dict[str, Any],
) -> list[Tasks]:
    """Checks the arguments of `evaluate_multiclass` for one or more models, which then have the same rows.

    `scores` has what a message calls each model's scores, and those. The result shares no memory with the arguments.
    """
    if not isinstance(softmax, bool | np.bool_):
        raise InputError(f"{option('softmax', softmax)} is neither True nor False. Pass one of them.")
    if options.direction(direction) == "lower" and softmax:
        raise InputError(
            f"A softmax favours high logits, so it does not go with {option('direction', 'lower')}. Negate the scores."
        )
    given, wides = _one_class_a_row(column_of(labels, "labels", data)), _read_scores(scores, data)
    if wides[0].width < 2:
        raise InputError(f"There is one column in {wides[0].title}. Pass one for each class, or use evaluate.")
    _require_same_rows(given, wides)
    rows = _shared_rows([part for wide in (given, *wides) for part in wide.parts], given.shape, data, missing, of_rows)
    names, codes = read_classes(given.parts[0].where(rows.kept), wides[0], classes)
    stated = None if prevalence is None else _class_mix(_stated(prevalence, names, wides[0]))
    positives, labels_name = Positives.of_classes(codes, len(names)), given.parts[0].name
    why = why_dropped(missing, of_rows["ignore"])

    def tasks_of(wide: Wide) -> Tasks:
        stacked = _softmax(wide.stacked(rows.kept), rows, wide.title) if softmax else wide.stacked(rows.kept)
        namings = [
            SampleNames(
                Classes(name, "any other"), labels_name, column.name, None if softmax else column.narrow_type, why
            )
            for name, column in zip(_distinct("classes", names, wide), _score_columns(wide), strict=True)
        ]
        return Tasks(Matrix(stacked, positives, rows, direction, True, stated), names, namings, bool(softmax))

    return [_rankable(tasks_of(wide)) for wide in wides]


def _rows_and_known_cells(
    labels: Wide, scores: Sequence[Wide], data: Any, missing: Missing, given: dict[str, Any]
) -> tuple[Rows, Flags | None]:
    """Finds the rows in use and, if any cell is to be dropped, flags those that have a label and every score."""
    columns = [part for wide in (labels, *scores) for part in wide.parts]
    gaps = [ignored := labels.flagged(partial(ignored_cells, ignore=given["ignore"]))]
    for wide in labels, *scores:
        if options.missing(missing) == "drop":
            gaps.append(wide.flagged(lambda part: part.missing()))
        elif ignored is not None:
            for part, own in zip(wide.parts, [ignored] if wide.names is None else ignored, strict=True):
                missing_rows(part, missing, own)
    if not (found := [cells for cells in gaps if cells is not None]):
        return _shared_rows(columns, labels.shape, data, missing, given | {"ignore": None}), None
    is_missing = np.logical_or.reduce(found)
    # A row is dropped only if all its cells are.
    is_blank = is_missing.all(axis=0)
    blanks = [Column(column.title, is_blank, index=column.index) for column in columns]
    rows = _shared_rows(blanks, labels.shape, data, missing, given | {"ignore": True})
    known = np.ascontiguousarray(~(is_missing if rows.kept is None else is_missing[:, rows.kept]))
    return rows, None if known.all() else known


def _read_flags(labels: Wide, rows: Rows, known: Flags | None, positive: Any) -> tuple[Positives, list[Classes]]:
    """Finds the positive cells, and each column's two labels."""
    parts = [part.where(rows.kept) for part in labels.parts]
    of_parts = [None] * len(parts) if known is None else known.reshape(len(parts), -1)

    def read(part: Column, kept: Flags | None) -> tuple[Flags, Classes]:
        if kept is not None and not kept.any():
            return np.zeros(0, np.bool_), Classes(positive, None)
        return read_labels(replace(part, values=part.values.T.ravel()), positive, kept, both=False)

    flags, classes = zip(*map(read, parts, of_parts), strict=True)
    if known is None:
        cells = np.concatenate(flags).reshape(labels.width, -1)
    else:
        cells = np.zeros_like(known)
        cells[known] = np.concatenate(flags)
    return Positives.of_flags(cells), list(classes) * (labels.width // len(parts))


def read_multilabel(
    labels: Any,
    scores: Sequence[tuple[str, Any]],
    names: Any,
    positive: Any,
    data: Any,
    direction: Direction,
    prevalence: Any,
    missing: Missing,
    of_rows: dict[str, Any],
) -> list[Tasks]:
    """Checks the arguments of `evaluate_multilabel` for one or more models, as `read_multiclass` does."""
    options.direction(direction)
    given = read_wide(labels, "labels", data)
    wides = _read_scores([(role, of_each_output(own, given, positive)) for role, own in scores], data)
    _require_same_rows(given, wides)
    _require_same_width(given, first := wides[0])
    rows, known = _rows_and_known_cells(given, wides, data, missing, of_rows)
    own = list(range(first.width)) if given.names is None else _distinct("labels", given.names, first)
    names = (given.names or first.names or own) if names is None else _one_each("names", names, first)
    positives, classes = _read_flags(given, rows, known, positive)
    stated = None if prevalence is None else _stated(prevalence, names, first)
    _distinct("names", names, given)

    def tasks_of(wide: Wide) -> Tasks:
        stacked = wide.stacked(rows.kept) if known is None else fetched(wide.stacked(rows.kept))
        namings = [
            SampleNames(two, str(name), column.name, column.narrow_type, why_dropped(missing, of_rows["ignore"]))
            for two, name, column in zip(classes, _distinct("names", names, wide), _score_columns(wide), strict=True)
        ]
        return Tasks(Matrix(stacked, positives, rows, direction, False, stated, known), names, namings)

    return [_rankable(tasks_of(wide)) for wide in wides]
