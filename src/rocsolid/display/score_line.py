"""The explainer's score line: the stops at which a dot or the threshold can stand.

A browser's numbers cannot hold every score, so the page never sees one as a number. It sees the index of a stop, and
order and ties stay exactly as they are here.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import count, pairwise
from statistics import median
from typing import Any, TypeAlias

import numpy as np

Score: TypeAlias = float | np.integer[Any] | np.floating[Any] | np.bool_

# These are shares of the scores' range. A line is drawn to scale only if its gaps can be seen.
_MIN_MEDIAN_GAP = Decimal("0.002")
_MIN_GAP = Decimal("1e-6")
_MAX_TICKS = 11
_TICK_DIGITS = 6
_TICK_CHARACTERS = 8
# A scale's range is at least this share of its scores, or its ticks would need more digits.
_MIN_SPAN = Decimal(10) ** (2 - _TICK_DIGITS)


@dataclass(frozen=True)
class Stop:
    """A position from 0 to 1 along the line, and its score.

    `text` has the digits that tell it from its neighbours, and `whole` has every digit. `tick` is its short label on
    the axis, if it has one.
    """

    position: float
    text: str
    whole: str
    tick: str = ""


@dataclass(frozen=True)
class ScoreLine:
    """The stops from the least to the most positive, which is from high scores to low ones if `descending`."""

    stops: Sequence[Stop]
    to_scale: bool
    descending: bool = False


def hundredths_line() -> ScoreLine:
    """Makes the line from 0.00 to 1.00, on which the index of a stop is its score in hundredths."""
    texts = [f"{index / 100:.2f}" for index in range(101)]
    stops = [Stop(index / 100, text, text, "" if index % 10 else text) for index, text in enumerate(texts)]
    return ScoreLine(stops, True)


def make_score_line(scores: Iterable[Score], *, descending: bool) -> tuple[ScoreLine, list[int]]:
    """Makes a line that suits `scores`, and returns it with the index of each score's stop."""
    rows = [(_as_fraction(score), _as_decimal(score)) for score in scores]
    decimals = dict(sorted(rows))
    values = list(decimals.values())
    to_scale = _fits_a_scale(values)
    stops, indexes = _stops_to_scale(values) if to_scale else _stops_by_rank(values)
    if descending:
        stops = [replace(stop, position=1 - stop.position) for stop in reversed(stops)]
        indexes = [len(stops) - 1 - index for index in indexes]
    index_of = dict(zip(decimals, indexes, strict=True))
    return ScoreLine(stops, to_scale, descending), [index_of[exact] for exact, _ in rows]


def _as_fraction(score: Score) -> Fraction | float:
    if isinstance(score, float | np.floating):
        return Fraction(*score.as_integer_ratio()) if np.isfinite(score) else float(score)
    return Fraction(int(score))


def _as_decimal(score: Score) -> Decimal:
    """Converts a score to the decimal that it prints as, so that 0.1 is 0.1 in any float type and -0.0 is 0."""
    return Decimal(str(score)) if isinstance(score, float | np.floating) and score else Decimal(int(score))


def _fits_a_scale(values: Sequence[Decimal]) -> bool:
    if len(values) < 2 or not all(value.is_finite() for value in values):
        return False
    span, gaps = values[-1] - values[0], [high - low for low, high in pairwise(values)]
    far_from_zero = span < _MIN_SPAN * abs(values[0])
    return not far_from_zero and min(gaps) > _MIN_GAP * span and median(gaps) > _MIN_MEDIAN_GAP * span


def _stops_to_scale(values: Sequence[Decimal]) -> tuple[list[Stop], list[int]]:
    """Makes stops at the values and at round numbers around them, and returns the values' indexes too."""
    step = Decimal(1).scaleb(((values[-1] - values[0]) / 40).adjusted())
    tick = next(size * step for size in (10, 20, 50) if values[-1] - values[0] <= size * step * (_MAX_TICKS - 2))
    low, high = math.floor(values[0] / tick) * tick, math.ceil(values[-1] / tick) * tick
    texts = _shortest_texts(values, max(-low, high).adjusted() - step.adjusted() + 2)
    # A round number that looks the same as a score, yet does not tie with it, would mislead.
    taken = [Decimal(text) for text in texts]
    rounds = [low + index * step for index in range(int((high - low) / step) + 1)]
    free = [value for value in rounds if all(abs(value - score) > _MIN_GAP * step for score in taken)]
    labels = {value: (_format(value),) * 2 for value in free}
    labels |= {value: (text, _format(value)) for value, text in zip(values, texts, strict=True)}
    order = sorted(labels)
    ticks = {value: _tick(shown) for value in order if (shown := Decimal(labels[value][0])) % tick == 0}
    stops = [Stop(float((value - low) / (high - low)), *labels[value], ticks.get(value, "")) for value in order]
    return stops, [order.index(value) for value in values]


def _stops_by_rank(values: Sequence[Decimal]) -> tuple[list[Stop], list[int]]:
    """Makes evenly spaced stops at the values and between them, and returns the values' indexes too."""
    labels, indexes = [], []
    for value, text in zip(values, _shortest_texts(values, 3), strict=True):
        if value > -math.inf:
            labels.append((f"just under {text}" if value.is_finite() else "very large",) * 2)
        indexes.append(len(labels))
        labels.append((text, _format(value)))
    if values[-1] < math.inf:
        labels.append((f"just over {text}" if values[-1].is_finite() else "very small",) * 2)
    ticks = dict(zip(indexes, _rank_ticks(values), strict=True))
    last = len(labels) - 1
    return [Stop(index / last, *names, ticks.get(index, "")) for index, names in enumerate(labels)], indexes


def _rank_ticks(values: Sequence[Decimal]) -> list[str]:
    """Labels each value briefly. Values too close for that share one rough label, at the first of them."""
    ticks = [
        f"1 \N{MINUS SIGN} {1 - value:.1e}" if 0 < 1 - value < _MIN_SPAN else _tick(Decimal(text))
        for value, text in zip(values, _shortest_texts(values, 3), strict=True)
    ]
    return ["" if tick == before else tick for before, tick in pairwise(["", *ticks])]


def _tick(value: Decimal) -> str:
    """Writes a value in few characters, and marks it as rough if that loses digits."""
    if not value.is_finite():
        return _format(value)
    if len(value.normalize().as_tuple().digits) > _TICK_DIGITS:
        return "≈" + _tick(Decimal(f"{value:.3g}").normalize())
    plain = _format(value)
    return plain if len(plain) <= _TICK_CHARACTERS else f"{value.normalize():e}"


def _shortest_texts(values: Sequence[Decimal], min_digits: int) -> list[str]:
    """Writes each of the sorted values in as few digits as keep it apart from its neighbours."""
    return [_shortest_text(value, values[max(at - 1, 0) : at + 2], min_digits) for at, value in enumerate(values)]


def _shortest_text(value: Decimal, neighbours: Sequence[Decimal], min_digits: int) -> str:
    others = set(neighbours) - {value}
    for digits in count(min_digits):
        text = _format(value, digits)
        shown = Decimal(text)
        # As in numbers.threshold, a score never looks like a whole number that it is not.
        falsely_whole = "e" not in text and shown != value and shown == shown.to_integral_value()
        if not falsely_whole and all(Decimal(_format(other, digits)) != shown for other in others):
            break
    return text


def _format(value: Decimal, digits: int | None = None) -> str:
    if not value.is_finite():
        return str(float(value))
    rounded = Decimal(f"{value:.{digits}g}") if digits else value
    if -6 < rounded.adjusted() < 12:
        return f"{rounded:f}"
    return f"{rounded:g}" if rounded else "0"
