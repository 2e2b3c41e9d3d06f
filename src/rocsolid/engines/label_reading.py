"""Reads rows that have any number of classes or labels. Each class, or each set of labels, is read as a segment."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from rocsolid.arrays import Flags
from rocsolid.engines.reading import Checked, Reading
from rocsolid.engines.runs import Run, RunSummary
from rocsolid.inputs.batch_stats import BatchStats, Refusal, or_refusal
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import column_of
from rocsolid.inputs.ignored import ignored_cells
from rocsolid.inputs.keys import combined

_SETS = "\0sets of labels"


@dataclass(frozen=True)
class LabelReading(Reading):
    """A reading whose segments are the labels, and then any columns of `by`."""

    overlapping: tuple[Any, ...] = ()
    """Names the columns of a multilabel model's labels. Their key is a JSON list, with null for a cell left out."""

    def columns(self, among: Any, *more: Any) -> list[Any]:
        """Returns the names of the columns to read."""
        return super().columns(among, *self.overlapping, *more)

    def run(self, table: Any, seed: int, *, check_only: bool = False) -> Run:
        """Checks a table and keeps its rows. The checksum of what is evaluated covers their labels."""
        if not len(table):
            return Run(RunSummary(BatchStats()))
        own = self
        if self.overlapping:
            if isinstance(with_sets := or_refusal(lambda: self._with_sets(table)), Refusal):
                return Run(RunSummary(BatchStats(len(table), refusal=with_sets)))
            own, table = replace(self, labels=_SETS, ignore=("",)), with_sets

        def run_by(*by: str) -> Run:
            keys = tuple(dict.fromkeys([own.labels, *by]))
            return Reading.run(replace(own, by=keys), table, seed, check_only=check_only)

        run = run_by(*self.by)
        return run.noting(evaluated_checksum=(run_by() if self.by else run).summary.checksum)

    def checked(self, table: Any, segments: list[Column]) -> Checked:
        """Checks the rows of a table, in which a missing label is a fault unless such cells are dropped."""
        required = [column_of(name, "values", table) for name in self.overlapping if self.missing == "raise"]
        return super().checked(table, [*required, *segments])

    def _with_sets(self, table: Any) -> Any:
        """Adds each row's set of labels, which is empty text if none is known. A cell left out needs no score."""
        names, spelt, changed = (self.scores, *self.others), [], dict[Any, Any]()
        has_fault = np.zeros(len(table), np.bool_)
        for at, name in enumerate(self.overlapping):
            labels = column_of(name, "values", table)
            if self.missing == "raise" and (lacking := labels.missing()) is not None:
                has_fault |= lacking
            gaps = {own: column_of(own, "values", table).missing() for own in names[at :: len(self.overlapping)]}
            is_unknown = np.zeros(len(table), np.bool_)
            for flags in (
                ignored_cells(labels, self.ignore),
                labels.missing(),
                *(self.missing == "drop") * [*gaps.values()],
            ):
                is_unknown |= False if flags is None else flags
            spelt.append(_spelt(labels, is_unknown))
            changed |= {
                own: _zeroed(table[own], is_unknown & flags) for own, flags in gaps.items() if flags is not None
            }
        sets, of_sets = combined([codes for codes, _ in spelt])
        texts = pl.DataFrame({str(at): own.gather(of_sets[at].values) for at, (_, own) in enumerate(spelt)})
        listed = pl.format("[{}]", pl.concat_str(pl.all(), separator=","))
        keys = texts.select(pl.when(pl.all_horizontal(pl.all() == "null")).then(pl.lit("")).otherwise(listed))
        of_rows = keys.to_series().gather(sets)
        if has_fault.any():
            # A row with a fault must not pass for one that is ignored.
            of_rows = of_rows.scatter(np.flatnonzero(has_fault), "[]")
        if isinstance(table, pl.DataFrame):
            return table.with_columns(**changed, **{_SETS: of_rows})
        return table.assign(**changed, **{_SETS: of_rows.to_pandas().array})


def _spelt(labels: Column, is_unknown: Flags) -> tuple[Column, pl.Series]:
    """Numbers the labels of a column, with 0 for those that are not known, and gives the JSON of each number."""
    codes, texts = np.zeros(len(is_unknown), np.int64), ["null"]
    if not is_unknown.all():
        numbers, values = labels.where(~is_unknown).ids()
        codes[~is_unknown] = numbers + 1
        texts += [json.dumps(labels.value_of(value), default=str) for value in values]
    return Column(labels.title, codes), pl.Series(texts)


def _zeroed(scores: Any, flags: Flags) -> Any:
    if isinstance(scores, pl.Series):
        return pl.when(pl.Series(flags)).then(0).otherwise(scores)
    return scores.mask(flags, 0)
