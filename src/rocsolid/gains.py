"""The gains table: what each decile or rating grade of the scores holds."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.arrays import POSITIVE, Floats, Ints
from rocsolid.counting.tally import Tally
from rocsolid.display import numbers
from rocsolid.display.document import Document, Table, remarks
from rocsolid.display.result import UNEXPORTED, Result
from rocsolid.engines.job import Counted
from rocsolid.inputs import options
from rocsolid.measures.amounts import known_amounts, on_missing_amounts, valued_tally
from rocsolid.measures.bins import bins_between
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Context
from rocsolid.measures.rates import RATES, cells_flagging
from rocsolid.measures.steps import step_past
from rocsolid.segments.tables import as_table

if TYPE_CHECKING:
    import polars as pl

MOST_BINS = 10_000

_COLUMNS: dict[str, tuple[str, Any]] = {
    "most": ("Highest score", numbers.threshold),
    "least": ("Lowest", numbers.threshold),
    "mean_score": ("Mean", numbers.threshold),
    "n_positive": ("Positives", numbers.amount),
    "n_negative": ("Negatives", numbers.amount),
    "positive_rate": ("Positive rate", numbers.percent),
    "lift": ("Lift", lambda lift: numbers.figure(lift, 2)),
    "recall": ("Recall so far", numbers.percent),
    "amount_recall": ("Amount so far", numbers.percent),
}


@dataclass(frozen=True, repr=False, eq=False)
class Gains(Result):
    """The rows in bins of their scores, first flagged first."""

    title = "Gains by bin of scores"

    table: "pl.DataFrame"
    """The table that `gains` gives."""
    remarks: tuple[str, ...]
    grades: tuple[Any, ...] | None = field(metadata=UNEXPORTED)
    """The ordered categories that the scores stand for, which the text has in their place."""

    def describe(self) -> Document:
        """Returns a row for each bin."""
        shown = {name: own for name, own in _COLUMNS.items() if name in self.table.columns}
        if grades := self.grades:
            del shown["mean_score"]
            titles = {"most": "Highest grade", "least": "Lowest"}
            shown |= {name: (title, lambda score: str(grades[int(score)])) for name, title in titles.items()}
        rows = [
            [numbers.UNKNOWN if row[name] is None else form(row[name]) for name, (_, form) in shown.items()]
            for row in self.table.to_dicts()
        ]
        return [Table([title for title, _ in shown.values()], rows, 0), *remarks(self.remarks)]

    def methods(self) -> list[str]:
        """Returns how the bins were made."""
        return [f"Gains were tabulated in {numbers.counted(len(self.table), 'bin')} of scores, with no tie split."]


def _cuts(tally: Tally, factors: Floats, n_bins: int) -> Ints:
    """Returns the last key of each bin, which ends at the gap between scores that is nearest to its quantile."""
    if tally.entry_starts[-1] <= n_bins:
        return tally.table(lambda block: block.keys)
    levels = np.arange(1, n_bins + 1)[:, None] / n_bins * (tally.totals[0] @ factors)
    step = step_past(tally, factors[1], factors[0], levels)
    ends_before = (levels - step.start @ factors < step.end @ factors - levels) & step.start.any(axis=-1)
    return np.unique(step.key - (ends_before & (step.end > step.start).any(axis=-1)))


def gains(counted: Counted, n_bins: Any) -> Gains:
    """Tabulates the rows in bins of equal weight, as nearly as ties allow."""
    ranking = counted.ranking.require_exact("A gains table")
    tally, context = ranking.tally, Context.of(ranking)
    factors = np.array([context.negative_weight(*tally.totals[0, ::-1]), 1.0])
    cuts = _cuts(tally, factors, options.whole_number("bins", n_bins, 1, MOST_BINS))
    bins = bins_between(tally, cuts)
    least, most = np.sort([tally.order.scores(bins.first_key), tally.order.scores(bins.last_key)], axis=0)
    cells, (negatives, positives) = cells_flagging(bins.weights, tally.totals), ranking.amounts(bins.weights.T)
    with np.errstate(invalid="ignore"):
        mean_score = np.clip(bins.scores @ factors / (bins.weights @ factors), least, most)
    columns = {
        "least": least,
        "most": most,
        "n_positive": positives,
        "n_negative": negatives,
        "positive_rate": RATES["precision"].of(cells, context),
        "mean_score": mean_score,
        "lift": RATES["lift"].of(cells, context),
        "recall": _running_share(bins.weights),
    }
    if ranking.amount_by_row is not None:
        amounts = bins_between(valued_tally(ranking, known_amounts(ranking)), cuts).weights
        columns["amount_recall"] = _running_share(amounts)
    return Gains(as_table(columns), tuple(on_missing_amounts(ranking)), counted.naming.grades)


def _running_share(sums: Floats) -> Floats:
    running = sums[:, POSITIVE].cumsum()
    return ratio(running, running[-1])
