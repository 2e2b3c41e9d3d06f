"""Numbers as a reader wants them. Rounding never makes a figure look perfect, or look like nothing."""

import math
from collections.abc import Callable

UNKNOWN = "n/a"
# Sums of weights that should be equal can differ by this share of them.
_NOISE = 2e-15
# From here on, a float's last whole digits mean nothing.
_HUGE = 1e15
# Rounding first to this many more decimals keeps the order of a sum from deciding a figure that lies halfway.
_GUARD_DIGITS = 8


def figure(value: float | None, decimals: int = 4) -> str:
    """Returns a figure to some decimals, or to as many as show that it is not 0 or 1.

    The explainer's numbers.js has the same rule, for the figures that it computes in the browser.
    """
    if value is None or math.isnan(value):
        return UNKNOWN
    if 0 < abs(value) < 10**-decimals * 10:
        return f"{value:#.2g}"
    if abs(value) >= _HUGE:
        return f"{value:.{decimals + 1}g}"
    if _NOISE < 1 - abs(value) < 10**-decimals:
        decimals = math.ceil(-math.log10(1 - abs(value)))
    return f"{round(float(value), decimals + _GUARD_DIGITS):,.{decimals}f}"


def signed(value: float | None, decimals: int = 4) -> str:
    """Returns a difference, with its sign."""
    return "+" * (value is not None and value > 0) + figure(value, decimals)


def percent(share: float | None) -> str:
    """Returns a share as a percentage."""
    if share is None or math.isnan(share):
        return UNKNOWN
    if 0 < share < 0.01:
        return f"{100 * share:.2g}%"
    return f"{100 * share:.{math.ceil(-math.log10(1 - share)) - 2 if 0.999 < share < 1 - _NOISE else 1}f}%"


def threshold(score: float) -> str:
    """Returns a score to four digits, or to as many as keep it from looking like a whole number that it is not."""
    if isinstance(score, int) or (abs(score) < _HUGE and score.is_integer()):
        return str(int(score))
    texts = (f"{score:.{digits}g}" for digits in range(4, 18))
    return next(text for text in texts if abs(score) >= _HUGE or not float(text).is_integer())


def amount(value: float) -> str:
    """Returns a number of rows, or a sum of weights."""
    return f"{value:,.0f}" if isinstance(value, int) or 1e5 <= value < _HUGE else f"{value:,.6g}"


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, as in `1 row` and `2,000 rows`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def pvalue(value: float | None) -> str:
    """Returns a p-value to two significant digits."""
    return UNKNOWN if value is None else "< 1e-300" if value < 1e-300 else f"{value:.2g}"


def level(share: float) -> str:
    """Returns a share that was chosen and not measured, such as a confidence level, with all its digits: `95%`."""
    return f"{100 * share:.10g}%"


def interval(confidence_level: float) -> str:
    """Returns the heading of an interval, such as `95% interval`."""
    return f"{level(confidence_level)} interval"


def span(low: float | None, high: float | None, form: Callable[[float], str] = figure) -> str:
    """Returns the two ends of an interval."""
    return UNKNOWN if low is None or high is None else f"{form(low)} to {form(high)}"
