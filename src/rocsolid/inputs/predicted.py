"""Checks a model's predicted class, which is never the true label and may be what its score is the confidence in.

PyCaret and Hugging Face pipelines give the probability of whichever class they predict. With two classes that lies
from 0.5 to 1, or from 50 to 100 as a percentage, and ranking by it puts the surest negatives beside the
surest positives.
"""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.arrays import Array, Flags
from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import column_names, column_of
from rocsolid.inputs.labels import MOST_LABELS, choose_classes, find_labels
from rocsolid.inputs.numeric import as_numbers

_PREDICTION_NAME = re.compile(r"(?<![a-z])(?:y?pred(?:s|ict|icted|ictions?)?|y_?hat)(?![a-z])")
_CONFIDENCE_NAME = re.compile(r"conf|prob|certain|pred|^score$", re.IGNORECASE)
_CLASS_NAMES = ("label", "labels", "class", "decision")
# Fewer scores than this lie from 0.5 to 1 by chance too often for a remark.
LEAST_ROWS = 10
_CLEAR_Z = 3


def is_named_as_prediction(name: str) -> bool:
    """Tells whether a column's name says that a model wrote it, as `y_pred` and `predictedLabel` do."""
    return _PREDICTION_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()) is not None


def is_cut(lows: Array, highs: Array) -> bool:
    """Tells whether classes with these lowest and highest scores are the scores cut at thresholds.

    The cut may run in either direction. Two classes may share a score at their border, as they do after rounding.
    """
    order = np.lexsort((highs, lows))
    return bool((highs[order][:-1] <= lows[order][1:]).all())


def confidence_scale(scores: Array) -> int | None:
    """Gives 1 if all scores lie from 0.5 to 1, and 100 if from 50 to 100. The first few nearly always rule out both."""
    scale = 100 if (scores[:64] > 1).any() else 1
    return None if any(((part < scale / 2) | (part > scale)).any() for part in (scores[:64], scores)) else scale


def range_remark() -> str:
    """Gives the remark on scores from 0.5 to 1. Those from 50 to 100 get none, since ages and marks lie there too."""
    return (
        "All scores lie from 0.5 to 1. If each is the confidence in the predicted class, and not the probability of "
        "the positive class, these figures are wrong: give that probability as the score, or name the predicted class "
        f"with {option('predicted')}."
    )


def positive_probability(confidence: Column, predicted: Column, labels: Column, positive: Any) -> Column:
    """Turns the confidence in each predicted class into the probability of the positive class.

    A row whose predicted class is missing has a missing score.
    """
    confidence = as_numbers(confidence)
    if confidence.values.ndim != 1 or predicted.values.shape != confidence.values.shape:
        raise InputError(
            f"The shape of {predicted.title} is {predicted.values.shape}, and of {confidence.title} "
            f"{confidence.values.shape}. Pass one predicted class and one confidence for each row."
        )
    shares = confidence.values / checked_scale(confidence)
    probability = np.where(says_positive(predicted, labels, positive), shares, 1.0 - shares)
    if (gaps := predicted.missing()) is None:
        return replace(confidence, values=probability)
    probability[gaps] = np.nan
    return replace(confidence, values=probability, title=f"{confidence.title} or {predicted.title}")


def checked_scale(confidence: Column) -> int:
    """Gives 100 for percentages and 1 for shares, and refuses any other numbers beside a predicted class."""
    gaps = confidence.missing()
    if confidence_scale(confidence.where(None if gaps is None else ~gaps).values) == 100:
        return 100
    if (is_outside := (confidence.values < 0) | (confidence.values > 1)).any():
        raise InputError(
            f"With {option('predicted')}, the scores are confidences from 0 to 1, or all from 50 to 100, but "
            f"{confidence.title} has {confidence.values[is_outside.argmax()]:g}. Pass probabilities, or leave out "
            f"{option('predicted')}."
        )
    return 1


def says_positive(predicted: Column, labels: Column, positive: Any) -> Flags:
    """Flags the rows whose predicted class is the positive one."""
    return np.isin(predicted.values, _positive_codes(predicted, labels, positive))


def require_higher(direction: str) -> None:
    """Refuses the direction `lower` beside a predicted class."""
    if direction == "lower":
        raise InputError(
            f"With {option('predicted')}, the score becomes the probability of the positive class, so higher means "
            f"positive. Leave out {option('direction', 'lower')}."
        )


def refuse_confidence_in(data: Any, labels: Column, scores: Column, positive: Any) -> None:
    """Refuses scores that a column of `data` shows, by its name and its values, to be a confidence in it."""
    for name in column_names(data):
        if isinstance(name, str) and name not in (labels.name, scores.name) and may_be_named_so(name):
            predicted = None
            with suppress(InputError):
                predicted = column_of(name, "predicted classes", data)
            if predicted is not None and predicted.values.shape == scores.values.shape == labels.values.shape:
                refuse_confidence(as_numbers(scores), predicted, labels, positive, needs_both_signs=True)


def refuse_confidence(
    scores: Column, predicted: Column, labels: Column | None, positive: Any, *, needs_both_signs: bool = False
) -> None:
    """Refuses scores that seem to be the confidence in `predicted`, a column that is no cut of them.

    One sign is the column's name. The other is that it agrees with the labels, and that within each of its classes a
    higher score means more agreement, where a probability of the positive class would mean less in one of them.
    Scores from 50 to 100 may be ages or marks, so unless they are named as a confidence, that rise must be clear.
    """
    gaps = [found for column in (scores, predicted, labels) if column and (found := column.missing()) is not None]
    kept = ~np.logical_or.reduce(gaps) if gaps else None
    values, predicted, labels = scores.where(kept).values, predicted.where(kept), labels and labels.where(kept)
    if (scale := confidence_scale(values)) is None:
        return
    is_likely = scale == 1 or _CONFIDENCE_NAME.search(scores.name or "") is not None
    classes, truths = _classes(predicted), {} if labels is None else _classes(labels)
    members = [predicted.values == code for code in classes.values()] if len(classes) <= 2 else []
    is_named = may_be_named_so(predicted.name or "")
    if len(members) == 2:
        if is_cut(np.array([values[own].min() for own in members]), np.array([values[own].max() for own in members])):
            return
    elif not (members and is_named and (pair := choose_classes(list(truths), positive)) and pair.negative in classes):
        return
    if labels is None:
        is_confidence = is_named and is_likely
    elif len(truths) == 2:
        is_first = labels.values == truths.get(next(iter(classes)), next(iter(truths.values())))
        agreement = _z_score(members[0], is_first)
        is_right = (members[0] == is_first) ^ (agreement < 0)
        # A column that is always right may be a copy of the labels. One named `label` is, if the scores rank it.
        is_copy = is_right.all() and (not is_named or abs(_z_score(values, is_first)) > _CLEAR_Z)
        if is_copy and not is_named_as_prediction(predicted.name or ""):
            return
        trends = [_z_score(values[own], is_right[own]) for own in members]
        trend, is_likely = min(trends), is_likely or (min(trends) >= 0 and sum(trends) > _CLEAR_Z)
        behaves = trend >= 0 and (abs(agreement) if len(members) == 2 else trend) > _CLEAR_Z
        by_name, by_values = is_named and trend > -_CLEAR_Z, behaves and (is_named or classes.keys() == truths.keys())
        is_confidence = is_likely and (by_values or (by_name and not needs_both_signs))
    else:
        return
    if is_confidence:
        raise InputError(
            f"The scores in {scores.title} all lie from {scale / 2:g} to {scale}, and {quoted(predicted.name)} looks "
            "like a predicted class that is no cut of them. So they seem to be the confidence in that class, which "
            f"does not rank positives above negatives. Pass {option('predicted', predicted.name)}, or give the "
            f"probability of the positive class as the score. If they are no such confidence, pass "
            f"{option('predicted', False)}."
        )


def may_be_named_so(name: str) -> bool:
    """Tells whether a column's name is one that a predicted class may have."""
    return is_named_as_prediction(name) or name.lower() in _CLASS_NAMES


def _classes(column: Column) -> dict[Any, Any]:
    """Maps each class that occurs to its code. Two classes may have several spellings, but not a hundred."""
    present = column.where(None if (gaps := column.missing()) is None else ~gaps)
    if not present.values.size:
        return {}
    labels = find_labels(present)
    return dict(zip(labels.names(most=MOST_LABELS), labels.codes, strict=False))


def _positive_codes(predicted: Column, labels: Column, positive: Any) -> list[Any]:
    classes, truths = _classes(predicted), list(_classes(labels))
    # Without `positive`, the two columns may each imply it in their own words, as 1 and POSITIVE do.
    found = choose_classes([*classes, *(truths if positive is not None else [])], positive)
    if found is None and choose_classes(truths, positive) is not None:
        raise InputError(
            f"Found the predicted classes {listed(list(classes))} in {predicted.title}, and the labels "
            f"{listed(truths)} in {labels.title}. Spell the predicted classes as the labels are spelt."
        )
    # Where the labels are at fault, their own error follows.
    wanted = found and found.positive
    return [
        code for label, code in classes.items() if (own := choose_classes([label], wanted)) and own.negative is None
    ]


def _z_score(values: Array, flags: Flags) -> float:
    """Gives the correlation of the values with the flags, in standard errors under independence."""
    if values.min() == values.max() or flags.all() or not flags.any():
        return 0.0
    return float(np.corrcoef(values, flags)[0, 1] * np.sqrt(len(values)))
