"""The records of a comparison of models, with their text and charts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.curves.readings import note_on
from rocsolid.differences.result import PAIRED, Compared, cautions, difference_cells, metric_section, opening_on
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest, LegendFigure
from rocsolid.display.document import Document, Facts, Table, mid_sentence
from rocsolid.display.keys import SEGMENTS_SHOWN, segment_name
from rocsolid.display.result import Opening, Result
from rocsolid.errors import method_name, quoted
from rocsolid.segments.tables import rows_at
from rocsolid.subject import AREAS, Subject, facts

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Models(Result):
    """The record of which models were compared, and on which rows."""

    title = "Evaluated"

    baseline: Any
    paired: bool
    """Whether the models scored the same rows."""
    models: dict[Any, Subject]

    def describe(self) -> Document:
        """Describes the rows that the models share, or each one's own."""
        return [_subjects(self)]

    @property
    def samples(self) -> list[Subject]:
        """The distinct sets of rows that the comparison rests on."""
        return [self.models[self.baseline]] if self.paired else list(self.models.values())


@dataclass(frozen=True, repr=False)
class ComparisonSummary(Models):
    """Some models compared on the ROC AUC and on average precision."""

    gaps: dict[str, int]
    """The rows dropped from all models for a gap in each column that has any. A row may have several."""
    roc_auc: Compared
    average_precision: Compared

    @property
    def table(self) -> "pl.DataFrame":
        """The table of `roc_auc`, which has a row for each model."""
        return self.roc_auc.table

    def describe(self) -> Document:
        """Describes the rows, and gives the verdicts on both areas."""
        both = (self.roc_auc, self.average_precision)
        return [_subjects(self), *metric_section(both[0]), *metric_section(both[1]), *cautions(*both)]

    def charts(self) -> list[Chart]:
        """Returns the differences in both areas."""
        return [*self.roc_auc.charts(), *self.average_precision.charts()]

    def methods(self) -> list[str]:
        """Says how the models were tested."""
        return [AREAS, *self.roc_auc.methods(), *self.average_precision.methods()]

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        evaluated, *rest = self.describe()
        return opening_on(self.roc_auc, "ROC AUC, the share of pairs ranked rightly", [evaluated], rest)


@dataclass(frozen=True, repr=False, eq=False)
class SegmentComparisonSummary(Result):
    """Some models compared on one metric within each segment, and on average."""

    title = "Within segments"

    name: str
    """The title of the metric."""
    metric: str
    """The name of the metric, which is that of its column in `segments`."""
    segments: "pl.DataFrame"
    """A row for each segment and candidate. Of very many segments that are not in memory, it has only the largest."""
    n_groups: int
    n_groups_used: int
    """The number of segments that the mean is taken over."""
    confidence_level: float
    mean: Compared | None
    """The comparison of the models' means, or None if there is no segment to take them over."""

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each segment and candidate, as in `segments`."""
        return self.segments.clone()

    def describe(self) -> Document:
        """Returns the rows of the table that matter most, and the comparison of the means."""
        hidden, n_clear = len(self.segments) - SEGMENTS_SHOWN, np.count_nonzero(_clear_gains(self))
        is_whole = len(self.segments) >= self.n_groups
        reading = (
            "These are the largest segments. " * (not is_whole)
            + (
                f"Of {len(self.segments):,} rows, {n_clear:,} show a clear difference. Clear losses come first, then "
                "clear gains, then the largest segments. "
            )
            * (hidden > 0)
            + f"{method_name('table')} has {numbers.counted(hidden, 'more row')}. " * (hidden > 0 and is_whole)
            + f"The metric is the {mid_sentence(self.name)}. "
            + "The intervals and p-values allow for the number of rows in the table. "
            + f"Segments in the mean: {self.n_groups_used:,} of {self.n_groups:,}."
        )
        return [_segment_table(self), reading, *([] if self.mean is None else self.mean.describe())]

    def charts(self) -> list[Chart]:
        """Returns the differences in the rows that the text shows."""
        return [] if self.mean is None else [_within_forest(self, self.mean)]

    def methods(self) -> list[str]:
        """Says how the segments were tested, which is by the default method whatever that of the mean."""
        return [
            f"The models were also compared on {mid_sentence(self.name)} within segments, by beta intervals and with "
            "Holm's (1979) adjustment over all those tests.",
            PAIRED,
            *([] if self.mean is None else self.mean.methods()),
        ]


def _subjects(summary: Models) -> Facts | Table:
    """Describes the rows that the models share, or each one's own."""
    lower = [quoted(name) for name, subject in summary.models.items() if subject.direction == "lower"]
    if summary.paired:
        direction = "higher scores mean positive" + f", but lower ones for {', '.join(lower)}" * bool(lower)
        direction = "lower scores mean positive" if len(lower) == len(summary.models) else direction
        shared = facts(summary.models[summary.baseline]).items
        return Facts([(name, direction if name == "Direction" else text) for name, text in shared])
    header = ["Sample", "Positive class", "Direction", "Positives", "Negatives", "Dropped", "Prevalence"]
    rows = [
        [
            *(str(name), quoted(own.positive), own.direction),
            *(f"{size:,}" for size in (own.n_positive, own.n_negative, own.n_dropped)),
            numbers.percent(own.prevalence),
        ]
        for name, own in summary.models.items()
    ]
    return Table(header, rows, text_columns=3)


def _clear_gains(summary: SegmentComparisonSummary) -> Floats:
    """Returns each row's gain over the baseline, which is negative for a loss and 0 if it could be luck."""
    table, sign = summary.segments, -1 if summary.mean is not None and summary.mean.better == "lower" else 1
    is_clear = table["adjusted_pvalue"].to_numpy() < 1 - summary.confidence_level
    return np.where(is_clear, sign * table["difference"].to_numpy(), 0.0)


def _shown_rows(summary: SegmentComparisonSummary) -> Ints:
    """Returns the positions of all rows or, of many, the clear losses, the clear gains and the largest segments."""
    table, gains = summary.segments, _clear_gains(summary)
    if len(table) <= SEGMENTS_SHOWN:
        return np.arange(len(table))
    sizes = table["n_positive"].to_numpy() + table["n_negative"].to_numpy()
    return np.lexsort([-sizes, -abs(gains), gains >= 0])[:SEGMENTS_SHOWN]


def _segment_table(summary: SegmentComparisonSummary) -> Table:
    interval, shown = numbers.interval(summary.confidence_level), _shown_rows(summary)
    header = ["Segment", "Model", "Positives", "Negatives", "Baseline", "Candidate", "Difference", interval, "Holm p"]
    rows = [
        [
            *(segment_name(row["segment"]), row["model"]),
            *(f"{row[column]:,}" for column in ("n_positive", "n_negative")),
            *(numbers.figure(row[column]) for column in (f"baseline_{summary.metric}", summary.metric)),
            *difference_cells(row["difference"], row["low"], row["high"], row["adjusted_pvalue"]),
        ]
        for row in rows_at(summary.segments, shown).to_dicts()
    ]
    return Table(header, rows, text_columns=2, marked=np.flatnonzero(_clear_gains(summary)[shown] < 0).tolist())


def _within_forest(summary: SegmentComparisonSummary, mean: Compared) -> Forest:
    names = ["segment", *["model"] * (len(mean.differences) > 1)]
    rows = [
        LegendFigure(
            " / ".join(segment_name(row[column]) for column in names), row["difference"], row["low"], row["high"]
        )
        for row in rows_at(summary.segments, _shown_rows(summary)).to_dicts()
    ]
    note = note_on("The {} rows that matter most", len(rows), len(summary.segments))
    return Forest(summary.name, rows, summary.confidence_level, None, str(mean.baseline), note, better=mean.better)
