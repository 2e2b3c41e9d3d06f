"""`Accumulator`: counts that grow batch by batch, merge, and are saved."""

import os
import threading
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from rocsolid.counting.bins import EXACT, Bins
from rocsolid.counting.cells import Cells, joined, tallied
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.store import Store
from rocsolid.engines.metadata import CountsMetadata
from rocsolid.errors import InputError, option, quoted
from rocsolid.evaluation import Evaluation
from rocsolid.inputs import options
from rocsolid.inputs.batch_stats import BatchStats, Titles
from rocsolid.inputs.batches import CheckedForm, check_options, read_batch
from rocsolid.inputs.columns import to_column
from rocsolid.inputs.ignored import labels_to_ignore, why_dropped
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.bounds import BinningError
from rocsolid.measures.metric import Context

_MOST_BINS = 1 << 26


class Accumulator:
    """Counts rows that come in batches. Any split of the rows, merged in any order, gives the result of one call.

    Memory follows the distinct scores, not the rows. It can be pickled. Threads may share one, and then take
    turns, so one for each thread and a merge at the end is faster.

    Args:
        positive: The label of the positive class, where it is not implied.
        direction: Whether `"higher"` or `"lower"` scores mean positive.
        max_bins: Fixes the memory. Results are exact while this many scores are distinct, and past that each
            `Estimate` has an `error_bound` that is never exceeded.
        missing: `"raise"` refuses a batch with a missing value, and `"drop"` leaves such rows out.
        ignore: A label, or a list of them, whose rows are left out and counted in `n_dropped`.
    """

    def __init__(
        self,
        positive: Any = None,
        direction: Direction = "higher",
        max_bins: int | None = None,
        *,
        missing: Missing = "raise",
        ignore: Any = None,
    ) -> None:
        positive = check_options(positive, direction, missing)
        max_bins = None if max_bins is None else options.whole_number("max_bins", max_bins, 2, _MOST_BINS)
        self._noted, self._missing = CountsMetadata(positive, direction, max_bins, BatchStats()), missing
        self._store, self._ignore = Store(direction, max_bins), labels_to_ignore(ignore)
        self._lock = threading.RLock()
        self._routine: CheckedForm | None = None
        self._routine_rows = self._routine_positives = 0

    @property
    def _metadata(self) -> CountsMetadata:
        """The metadata of all rows so far. Batches that took the fast path are added to it only when it is read."""
        with self._lock:
            if self._routine is not None and self._routine_rows:
                more = self._routine.stats(self._routine_rows - self._routine_positives, self._routine_positives)
                self._noted = self._noted._replace(stats=self._noted.stats + more)
                self._routine_rows = self._routine_positives = 0
            return self._noted

    @property
    def n_positive(self) -> int:
        """The number of positive rows so far, with `count` expanded and those of weight 0 left out."""
        return self._metadata.stats.n_positive

    @property
    def n_negative(self) -> int:
        """The number of negative rows so far, with `count` expanded and those of weight 0 left out."""
        return self._metadata.stats.n_negative

    def update(self, labels: Any, scores: Any, weight: Any = None, count: Any = None) -> Self:
        """Adds a batch, which may be empty or hold one class. One that is refused changes nothing.

        The arguments are those of `evaluate`. Beside weighted batches, the rows of one without `weight` weigh 1.
        """
        with self._lock:
            return self._update(labels, scores, weight, count)

    def _update(self, labels: Any, scores: Any, weight: Any, count: Any) -> Self:
        routine = self._routine if weight is None and count is None else None
        if routine is not None and (is_positive := routine.positives(labels, scores)) is not None:
            self._routine_rows += len(scores)
            self._routine_positives += int(np.count_nonzero(is_positive))
            return self._add(Cells(scores.copy(), is_positive))
        metadata, columns = self._metadata, (to_column(labels, "labels"), to_column(scores, "scores"))
        weights = None if weight is None else to_column(weight, "weights")
        counts = None if count is None else to_column(count, "counts")
        batch, sample = read_batch(*columns, weights, counts, metadata.positive, self._missing, ignore=self._ignore)
        # The batch goes first, so that a message counts positions within it.
        (batch + metadata.stats).check(Titles(columns[0].title, columns[1].title), metadata.positive)
        self._noted = metadata._replace(stats=metadata.stats + replace(batch, first_rows={}))
        if sample is None:
            return self
        self._routine = CheckedForm.of(labels, scores, self._noted.stats, metadata.positive)
        return self._add(Cells.of(sample).copied())

    def _add(self, part: Cells | Bins) -> Self:
        self._store.add(part, self._noted.stats.dtype)
        return self

    def merge(self, other: "Accumulator") -> Self:
        """Adds the rows of another accumulator, which is left as it is. Positive class and direction must agree."""
        if not isinstance(other, Accumulator):
            raise InputError(f"Cannot merge a {type(other).__name__}. Pass an Accumulator, or load a saved one first.")
        metadata, theirs = other._contents()
        if isinstance(theirs, Bins):
            return self._absorb(metadata, theirs.shift, [theirs])
        return self._absorb(metadata, EXACT, theirs)

    def _contents(self) -> tuple[CountsMetadata, Bins | list[Cells]]:
        """Returns the metadata and the counts of one moment. Later batches change neither."""
        with self._lock:
            return self._metadata, self._store.contents(self._metadata.stats.dtype)

    def _absorb(self, metadata: CountsMetadata, shift: int, parts: Iterable[Cells | Bins]) -> Self:
        if shift != EXACT and self._metadata.max_bins is None:
            raise InputError(
                "Cannot merge binned counts into an exact accumulator. Merge the other way round, or start from "
                f"Accumulator({option('max_bins', metadata.max_bins)})."
            )
        with self._lock:
            self._noted = self._metadata.merged(metadata)
            for part in parts:
                self._add(part)
        return self

    def evaluate(self, *, prevalence: float | None = None) -> Evaluation:
        """Returns the evaluation of the rows so far, which no later batch changes. `prevalence` is as in `evaluate`."""
        stated = None if prevalence is None else options.share("prevalence", prevalence)
        metadata, held = self._contents()
        metadata.stats.classes(Titles(), metadata.positive)
        ranking = _ranking_of(metadata, held)
        counted = metadata.counted(ranking, *_binning_remarks(ranking, stated))
        naming = replace(counted.naming, dropped_for=why_dropped(self._missing, self._ignore))
        return Evaluation(replace(counted, naming=naming), stated)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the counts to a Parquet file, which replaces any at `path` only once it is whole."""
        from rocsolid.engines import saved

        metadata, held = self._contents()
        saved.save(path, metadata, _ranking_of(metadata, held) if metadata.stats.labels else None)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, missing: Missing = "raise", ignore: Any = None) -> Self:
        """Returns the accumulator that was saved at `path`. `missing` and `ignore` are for further batches."""
        from rocsolid.engines.saved import SavedFile

        file = SavedFile(path)
        metadata = file.header.metadata
        return cls(*metadata[:3], missing=missing, ignore=ignore)._absorb(metadata, file.header.shift, file.bins())

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            store = self._store.compact_copy(self._metadata.stats.dtype)
            return {**vars(self), "_store": store, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def __repr__(self) -> str:
        positive, direction, max_bins, stats = self._metadata
        return (
            f"<Accumulator of {stats.n_positive:,} positive and {stats.n_negative:,} negative rows: "
            f"positive={quoted(positive)}, direction={quoted(direction)}, max_bins={max_bins}>"
        )


def _ranking_of(metadata: CountsMetadata, held: Bins | list[Cells]) -> Ranking:
    if not isinstance(held, Bins):
        cells = joined(held, metadata.stats.dtype)
        return metadata.ranking(tallied(cells, metadata.direction, metadata.rows)[0], cells.unit)
    tally, first_scores = held.tally(metadata.order, metadata.rows)
    if held.shift == EXACT or metadata.max_bins is None:
        return metadata.ranking(tally, held.unit)
    return metadata.ranking(tally, held.unit, BinningError(tally, first_scores, held.shift, metadata.max_bins))


def _binning_remarks(ranking: Ranking, prevalence: float | None) -> list[str]:
    if (bound := ranking.error_bound) is None:
        return []
    return [
        f"The scores were merged into {ranking.tally.entry_starts[-1]:,} bins. That moves the AUC by at most "
        f"{bound(ROC_AUC, Context()):.2g} and the average precision by at most "
        f"{bound(AVERAGE_PRECISION, Context(prevalence)):.2g}. The intervals are widened to allow for it."
    ]


def save_counts(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """Writes an evaluation's counts as `Accumulator.save` does, without gathering them. A prevalence is not saved."""
    from rocsolid.engines import saved

    if not isinstance(evaluation, Evaluation):
        raise InputError(f"Cannot save the counts of a {type(evaluation).__name__}. Pass the result of evaluate.")
    saved.save(path, CountsMetadata.of(evaluation.counted), evaluation.counted.ranking)


def merge_saved(
    paths: Iterable[str | os.PathLike[str]], *, prevalence: float | None = None, max_memory: int | str | None = None
) -> Evaluation:
    """Returns the evaluation of the rows of all these saved files, within `max_memory`. It is binned if any file is."""
    from rocsolid.engines import out_of_core, saved

    stated = None if prevalence is None else options.share("prevalence", prevalence)
    files, metadata = saved.open_all(paths)
    limits = [file.header.metadata.max_bins or 0 for file in files if file.header.shift != EXACT]
    if not limits:
        return Evaluation(out_of_core.count_saved(files, metadata, max_memory), stated)
    total = Accumulator(metadata.positive, metadata.direction, max(limits))
    for file in files:
        total._absorb(file.header.metadata, file.header.shift, file.bins())
    return total.evaluate(prevalence=stated)
