"""A Polars LazyFrame is read in batches, and counted out of core if its rows do not fit in memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rocsolid.engines import out_of_core
from rocsolid.engines.budget import rows_that_fit
from rocsolid.engines.driver import Driver
from rocsolid.engines.job import Counted, Job
from rocsolid.engines.out_of_core import count_sources
from rocsolid.engines.reading import Reading
from rocsolid.errors import InputError, option, quoted
from rocsolid.inputs import predicted
from rocsolid.inputs.columns import to_column
from rocsolid.inputs.forks import require_polars_threads
from rocsolid.inputs.frames import batches_of, column_of, require_column
from rocsolid.inputs.numeric import as_numbers
from rocsolid.runtime.progress import progress

_ROWS_PER_BATCH = 1 << 18


def count(jobs: Sequence[Job]) -> list[Counted]:
    """Counts the jobs of some models whose data is a LazyFrame."""
    require_polars_threads("A LazyFrame")
    data = jobs[0].data
    for job in jobs:
        data = _with_probability(replace(job, data=data)) if job.is_confidence else data
    jobs = [replace(job, data=data, predicted=job.predicted if job.predicted is None else False) for job in jobs]
    found = count_sources(jobs, partial(_Query, data))
    for job, counted in zip(jobs, found, strict=True):
        if job.predicted is None and counted.confidence_scale:
            _refuse_confidence(job)
    if found[0].data is None:
        return found
    later = _LaterColumns(_Query(data, Reading.of(jobs)), found[0].data)
    return [replace(counted, data=later) for counted in found]


def driver(jobs: Sequence[Job]) -> Driver:
    """Returns the driver of such jobs."""
    return out_of_core.driver(jobs, partial(_Query, jobs[0].data))


def collected_if_it_fits(job: Job, more: Sequence[Any]) -> pl.DataFrame | pl.LazyFrame:
    """Returns the columns of a LazyFrame that a job or `more` names or, if they do not fit, the frame itself."""
    require_polars_threads("A LazyFrame")
    named = _names_in([job.labels, job.scores, job.weight, job.count, job.cluster, job.amount, *more])
    with _running_query():
        names = job.data.collect_schema().names()
        for name in _names_in([job.labels, job.scores]):
            require_column(name, names)
        room = rows_that_fit(job, len(_names_in(job.scores)))
        used = [at for at, name in enumerate(names) if name in named]
        rows: pl.DataFrame = job.data.select(pl.nth(used)).head(room + 1).collect(engine="streaming")
    return rows if len(rows) <= room else job.data


def later_columns(frame: pl.LazyFrame, collected: pl.DataFrame) -> Mapping[str, pl.Series]:
    """Returns all the columns of a LazyFrame of which some were collected."""
    reading = Reading(None, None, None, None, None, "higher", "raise", others=tuple(collected.columns))
    return _LaterColumns(_Query(frame, reading), {column.name: column for column in collected})


def _names_in(given: Any) -> list[str]:
    """Lists the texts in an argument that may hold names of columns, in lists or dicts at any depth."""
    if isinstance(given, Mapping | list | tuple):
        return [name for own in (given.values() if isinstance(given, Mapping) else given) for name in _names_in(own)]
    return [given] if isinstance(given, str) else []


def _with_probability(job: Job) -> pl.LazyFrame:
    """Puts the positive's probability in place of the confidence in a predicted class."""
    predicted.require_higher(job.direction)
    if not isinstance(job.predicted, str):
        raise InputError(f"With a LazyFrame, {option('predicted')} must name one of its columns. Pass the name.")
    with _running_query():
        names = job.data.collect_schema().names()
        Reading.of([job]).columns(names, job.predicted)
        label, said, score = (pl.nth(names.index(name)) for name in (job.labels, job.predicted, job.scores))
        # The least and the largest score, for each pair of a label and a predicted class, show any fault.
        pairs = job.data.select(labels=label, said=said, score=score).group_by("labels", "said")
        ends = pairs.agg(pl.col("score").min(), largest=pl.col("score").max()).collect(engine="streaming")
    few = ends.unpivot(index=["labels", "said"])
    labels, classes, scores = (
        to_column(few[own], "values", name)
        for own, name in (("labels", job.labels), ("said", job.predicted), ("value", job.scores))
    )
    share = score / predicted.checked_scale(as_numbers(scores))
    known = few["said"].fill_nan(None) if few["said"].dtype.is_float() else few["said"]
    is_positive = predicted.says_positive(classes, labels, job.positive)
    positives, negatives = (said.is_in(known.filter(flags).implode()) for flags in (is_positive, ~is_positive))
    probability = pl.when(positives).then(share).when(negatives).then(1.0 - share)
    frame: pl.LazyFrame = job.data.with_columns(probability.alias(job.scores))
    return frame


def _refuse_confidence(job: Job) -> None:
    """Refuses scores that have the range of a confidence, if the first rows show their predicted class."""
    with _running_query():
        names = job.data.collect_schema().names()
        used = [name in (job.labels, job.scores) or predicted.may_be_named_so(name) for name in names]
        first = job.data.select(pl.nth(np.flatnonzero(used).tolist())).head(_ROWS_PER_BATCH).collect()
    labels, scores = column_of(job.labels, "labels", first), column_of(job.scores, "scores", first)
    predicted.refuse_confidence_in(first, labels, scores, job.positive)


@contextmanager
def _running_query() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, FileNotFoundError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The LazyFrame cannot be read: {cause}. Correct its query or its files.") from error


@dataclass(frozen=True)
class _Query:
    """A source that reads the columns of a LazyFrame that a reading names."""

    frame: pl.LazyFrame
    reading: Reading

    @property
    def positive(self) -> Any:
        return self.reading.positive

    def selected(self) -> pl.LazyFrame:
        with _running_query():
            names = self.frame.collect_schema().names()
        return self.frame.select(pl.nth([names.index(name) for name in self.reading.columns(names)]))

    def batches(self) -> Iterator[pl.DataFrame]:
        with _running_query(), progress("Reading") as advance:
            for batch in batches_of(self.selected(), _ROWS_PER_BATCH):
                advance(len(batch))
                yield batch


@dataclass(frozen=True, eq=False)
class _LaterColumns(Mapping[str, pl.Series]):
    """The columns of a LazyFrame whose rows were evaluated in memory. Each is read when an analysis names it."""

    query: _Query
    evaluated: Mapping[str, pl.Series]

    def __getitem__(self, name: str) -> pl.Series:
        with _running_query():
            table = replace(self.query, reading=replace(self.query.reading, by=(name,))).selected().collect()
        if not all(table[own].equals(column) for own, column in self.evaluated.items()):
            raise InputError(
                f"The LazyFrame now gives other rows, or another order, so column {quoted(name)} does not pair up with "
                "those evaluated. Sort it or collect it, and evaluate it again."
            )
        return table[name]

    def __deepcopy__(self, memo: Any) -> "_LaterColumns":
        return self

    def __reduce__(self) -> Any:
        """A query may hold a whole frame, so a pickle holds only the columns that were evaluated."""
        return self.evaluated.__reduce__()

    def __iter__(self) -> Iterator[str]:
        return iter(self.query.frame.collect_schema())

    def __len__(self) -> int:
        return len(self.query.frame.collect_schema())
