"""All that a report's controls can show, written out here so that its script has only to pick."""

from typing import Any

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.display import numbers
from rocsolid.display.charts.inline import InlineSvg
from rocsolid.display.report.contents import Explorer, Stops


def _percents(shares: Floats) -> list[str]:
    return list(map(numbers.percent, shares.tolist()))


def _curve(stops: Stops, explorer: Explorer, index: int, roc: InlineSvg, pr: InlineSvg) -> dict[str, Any]:
    sign, rates = "≥" if stops.direction == "higher" else "≤", stops.rates
    # Flagging nothing has no precision, and rests where the curve starts.
    precision = np.append(explorer.pr.traces[index].y[0], rates["precision"][1:])
    texts = {
        "rule": ["nothing" if threshold is None else f"score {sign} {threshold}" for threshold in stops.thresholds]
    }
    texts |= {name: list(map(numbers.amount, counts)) for name, counts in stops.counts.items()}
    texts |= {name: _percents(shares) for name, shares in rates.items()}
    return {
        "name": stops.name,
        "start": stops.start,
        "prevalence": f"{numbers.percent(stops.prevalence)}, as evaluated",
        "texts": texts,
        "restated": {name: [texts[name], *map(_percents, table)] for name, table in stops.restated.items()},
        "places": {
            "roc": roc.coordinates(rates["fpr"], rates["recall"]),
            "pr": pr.coordinates(rates["recall"], precision),
        },
    }


def contents(explorer: Explorer, roc: InlineSvg, pr: InlineSvg) -> dict[str, Any]:
    """Returns the texts to show at each stop of each curve, and where its points are drawn."""
    return {
        "noun": explorer.noun,
        "is_weighted": any(stops.is_weighted for stops in explorer.stops),
        "is_restated": any(stops.is_restated for stops in explorer.stops),
        "prevalences": list(map(numbers.level, explorer.prevalences)),
        "curves": [_curve(stops, explorer, index, roc, pr) for index, stops in enumerate(explorer.stops)],
    }
