"""All that a report's controls can show, written out here so that its script has only to pick."""

import math
from typing import Any

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.display import numbers
from rocsolid.display.charts.inline import InlineSvg
from rocsolid.display.charts.names import shorten_apart
from rocsolid.display.report.contents import Explorer, Stops

_LIMITED = ("fpr", "specificity", "recall", "precision", "flagged_share")
_NAME_WIDTH = 40
# The restated rates are most of a report's bytes, and take a quarter less as one text than as a list.
_SEPARATOR = " "


def _percents(shares: Floats) -> list[str]:
    return list(map(numbers.percent, shares.tolist()))


def _in_percent(shares: Floats) -> list[float | None]:
    """Returns percentages to hold a typed limit to, without the last digits, in which 0.29 * 100 is not 29."""
    return [None if math.isnan(share) else float(f"{100 * share:.12g}") for share in shares.tolist()]


def _unmistakable(percentage: float | None) -> str:
    """Writes a percentage exactly or to a last digit that is not 0, so that 1.003% never seems to be within 1%."""
    if percentage is None:
        return numbers.UNKNOWN
    if float(exact := f"{percentage:.1f}") == percentage:
        return f"{exact}%"
    decimals = max(2, 2 - math.floor(math.log10(percentage)))
    while (text := f"{percentage:.{decimals}f}").endswith("0") and float(text) != percentage:
        decimals += 1
    return f"{text.rstrip('0')}%"


def _curve(stops: Stops, explorer: Explorer, index: int, roc: InlineSvg, pr: InlineSvg) -> dict[str, Any]:
    sign, rates = "≥" if stops.direction == "higher" else "≤", stops.rates
    # Flagging nothing has no precision, and rests where the curve starts.
    precision = np.append(explorer.pr.traces[index].y[0], rates["precision"][1:])
    texts = {
        "rule": ["nothing" if threshold is None else f"score {sign} {threshold}" for threshold in stops.thresholds]
    }
    texts |= {name: list(map(numbers.amount, counts)) for name, counts in stops.counts.items()}
    percentages = {name: _in_percent(shares) for name, shares in rates.items()}
    texts |= {name: list(map(_unmistakable, own)) for name, own in percentages.items()}
    n_stops = len(stops.thresholds) - 1
    return {
        "name": stops.name,
        "start": stops.start,
        "prevalence": f"{numbers.percent(stops.prevalence)}, as evaluated",
        "texts": texts,
        "direction": stops.direction,
        "percentages": {name: percentages[name] for name in _LIMITED},
        "caveat": f"This is the nearest stop. The page holds {n_stops:,} of the {stops.n_thresholds:,} thresholds."
        * (n_stops < stops.n_thresholds),
        "restated": {
            name: [_SEPARATOR.join(own) for own in (texts[name], *map(_percents, table))]
            for name, table in stops.restated.items()
        },
        "places": {
            "roc": roc.coordinates(rates["fpr"], rates["recall"]),
            "pr": pr.coordinates(rates["recall"], precision),
        },
    }


def contents(explorer: Explorer, roc: InlineSvg, pr: InlineSvg) -> dict[str, Any]:
    """Returns the texts to show at each stop of each curve, and where its points are drawn."""
    return {
        "noun": explorer.noun,
        "names": shorten_apart([stops.name for stops in explorer.stops], _NAME_WIDTH),
        "is_weighted": any(stops.is_weighted for stops in explorer.stops),
        "is_restated": any(stops.is_restated for stops in explorer.stops),
        "prevalences": list(map(numbers.level, explorer.prevalences)),
        "curves": [_curve(stops, explorer, index, roc, pr) for index, stops in enumerate(explorer.stops)],
    }
