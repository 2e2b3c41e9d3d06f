"""Where each of a model's rows belongs. A data set has runs, a run has folds, and a fold has a row for each case."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.errors import quoted
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import numbered, rows_of_each
from rocsolid.runtime.caching import cached_property


class Key(NamedTuple):
    """What sorts rows into models, data sets, runs, folds or cases. A key that was not given has no `names`."""

    codes: Ints
    """The number of each row's value, counted from 0."""
    names: list[Column] | None = None
    """The value that each number stands for, in each of the key's columns."""

    @classmethod
    def absent(cls, size: int) -> "Key":
        """Returns the key of a column that was not given, which takes no memory."""
        return cls(np.broadcast_to(np.int64(0), size))

    def name(self, code: int) -> Any:
        """Returns the value that a number stands for, as the caller wrote it. Several columns give a tuple."""
        values = tuple(column.value_of(column.values[code]) for column in self.names or ())
        return values if len(values) > 1 else next(iter(values), None)

    def take(self, at: Ints) -> "Key":
        """Returns the key of some rows, numbered as before."""
        return Key.absent(len(at)) if self.names is None else Key(self.codes[at], self.names)


class RunKeys(NamedTuple):
    """The columns that say whose each row is, and where it belongs."""

    model: Key
    dataset: Key
    run: Key
    fold: Key
    id: Key


def paired(outer: Ints, inner: Ints) -> tuple[Ints, Ints]:
    """Numbers the distinct pairs of two codes in order, and also returns the outer code of each pair."""
    width = int(inner.max()) + 1
    codes, pairs = numbered(outer * width + inner)
    return codes, pairs // width


@dataclass(frozen=True)
class FoldLayout:
    """The keys of one model's rows. Its runs are numbered across all data sets, and its folds across all runs."""

    dataset: Key
    run: Key
    fold: Key
    case: Ints
    unit: Ints
    """The cluster of each row or, without clusters, its case. All models number them alike."""

    def take(self, at: Ints) -> "FoldLayout":
        """Returns the layout of some rows."""
        case, unit = self.case[at], numbered(self.unit[at])[0]
        return FoldLayout(self.dataset.take(at), self.run.take(at), self.fold.take(at), case, unit)

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        if self.dataset.names is None and self.run.names is None:
            return self.run.codes, np.zeros(1, np.int64)
        return paired(numbered(self.dataset.codes)[0], self.run.codes)

    @cached_property
    def _folds(self) -> tuple[Ints, Ints]:
        if self.fold.names is None:
            return self.run_of_row, np.arange(len(self.dataset_of_run))
        return paired(self.run_of_row, self.fold.codes)

    @property
    def run_of_row(self) -> Ints:
        """The number of each row's run."""
        return self._runs[0]

    @property
    def dataset_of_run(self) -> Ints:
        """The number of each run's data set."""
        return self._runs[1]

    @property
    def fold_of_row(self) -> Ints:
        """The number of each row's fold."""
        return self._folds[0]

    @property
    def run_of_fold(self) -> Ints:
        """The number of each fold's run."""
        return self._folds[1]

    @cached_property
    def n_runs(self) -> Ints:
        """For each run, the number of runs in its data set."""
        return np.bincount(self.dataset_of_run)[self.dataset_of_run]

    @cached_property
    def n_folds(self) -> Ints:
        """For each fold, the number of folds in its run."""
        return np.bincount(self.run_of_fold)[self.run_of_fold]

    @cached_property
    def turn(self) -> Ints:
        """The place of each run among those of its data set, by which it is paired with the runs of other models."""
        return np.arange(len(self.dataset_of_run)) - np.searchsorted(self.dataset_of_run, self.dataset_of_run)

    @cached_property
    def rows_of_turns(self) -> list[Ints]:
        """The rows of the first run of every data set, then those of the second, and so on."""
        return rows_of_each(self.turn[self.run_of_row])

    @cached_property
    def share(self) -> Floats:
        """The weight of each fold in the mean over folds, then runs, then data sets."""
        return np.asarray(1 / (self.n_folds * self.n_runs[self.run_of_fold] * (self.dataset_of_run[-1] + 1)))

    def n_cases(self, count: Floats | None) -> int:
        """Counts the cases, each of which stands for its `count`."""
        of_cases = np.zeros(int(self.case.max()) + 1)
        of_cases[self.case] = 1 if count is None else count
        return int(of_cases.sum())

    @cached_property
    def repeats(self) -> Floats:
        """For each run, how often its data set's runs would score a case if all were of its size.

        That is their number, unless each scores only some of the cases, as random splits do.
        """
        if self.n_runs.max() == 1:
            return np.ones(len(self.n_runs))
        _, dataset_of_case = paired(self.dataset_of_run[self.run_of_row], self.case)
        n_cases = np.bincount(dataset_of_case)[self.dataset_of_run]
        return np.asarray(self.n_runs * np.bincount(self.run_of_row) / n_cases)

    def where(self, fold: int) -> str:
        """Names a fold for a message, as in `fold 3 of run "b"`."""
        return place(int(np.argmax(self.fold_of_row == fold)), fold=self.fold, run=self.run, dataset=self.dataset)


def place(row: int, **keys: Key) -> str:
    """Names where a row belongs by those of some keys that were given, from the innermost."""
    named = (f"{noun} {quoted(key.name(key.codes[row]))}" for noun, key in keys.items() if key.names is not None)
    return " of ".join(named).replace("dataset", "data set", 1) or "the rows"
