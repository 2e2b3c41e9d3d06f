"""Reads the models of a leaderboard, from a column of scores for each or from one long column for all."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Ints
from rocsolid.engines.job import Job
from rocsolid.engines.memory import confidence_scale, read_together
from rocsolid.errors import InputError, option, quoted
from rocsolid.experiments import checks
from rocsolid.experiments.layout import FoldLayout, Key, RunKeys, paired
from rocsolid.experiments.predictions import Binary, Entrant, Multiclass, Predictions
from rocsolid.inputs import models, options
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.distinct import rows_of_each
from rocsolid.inputs.frames import column_names, column_of, is_table, require_in_memory
from rocsolid.inputs.ignored import why_dropped
from rocsolid.inputs.keys import combined, listed_columns
from rocsolid.inputs.predicted import range_remark, require_higher
from rocsolid.inputs.rows import Rows, aligned_index, flattened, missing_rows, require_rows
from rocsolid.multiclass.reading import read_models
from rocsolid.multiclass.remarks import on_left_out


class Entrants(NamedTuple):
    """The models of a leaderboard, and what reading them has shown."""

    by_name: dict[Any, Entrant]
    n_dropped: int
    dropped_for: str
    """What each dropped row has, in words."""
    remarks: list[str]


@dataclass(frozen=True)
class EntrantReader:
    """The arguments of `leaderboard` that say what the labels and the scores mean."""

    job: Job
    """Those that `evaluate` has too, but for the next two, which may differ by model."""
    direction: Any
    predicted: Any
    prevalence: Any
    classes: Any
    softmax: bool
    strategy: Any
    average: Any

    def entrants(self, keys: dict[str, Any]) -> Entrants:
        """Reads the models. `keys` has the column, if any, for each field of `RunKeys`."""
        job = self.job
        require_in_memory(job.scores, "A table of scores", "pass it as data=, with a list of their names")
        by_name = None if keys["model"] is not None else self.by_name()
        columns = [] if job.data is None else column_names(job.data)
        if by_name is None:
            # These columns are not passed over in silence, since all the rows would then be taken for one model's.
            keys = keys | {name: name for name in ("model", "id") if keys[name] is None and name in columns}
        if keys["id"] is None and (keys["model"] is not None or keys["run"] is not None):
            raise InputError(f"Models and runs are matched case by case. Name the column of ids with {option('id')}.")
        read = self._predictions(by_name)
        rows = read[0].rows
        layouts, n_dropped = _layouts(
            read[0], RunKeys(**{role: _key(keys[role], role, rows, job.data) for role in keys})
        )
        if keys["model"] is not None:
            found = {name: Entrant(read[0].take(at), layout) for name, (at, layout) in layouts.items()}
        else:
            (at, layout), names = layouts[None], by_name or [models.name_of(job.scores, 1)]
            read = read if len(at) == len(read[0].labels) else [own.take(at) for own in read]
            found = {name: Entrant(own, layout) for name, own in zip(names, read, strict=True)}
        for name, entrant in found.items():
            checks.require_every_class(entrant, name if keys["model"] is not None else None)
        remarks = [checks.on_unused_folds()] * (keys["fold"] is None and "fold" in columns)
        remarks += self._on_scores(found)
        return Entrants(self._directed(found), n_dropped, why_dropped(job.missing, job.ignore), remarks)

    def by_name(self) -> dict[Any, Any] | None:
        """Returns each model's scores, or None if the scores are those of one model or one long column."""
        scores, data = self.job.scores, self.job.data
        is_list = isinstance(scores, list | tuple) and len(scores) and (data is not None or np.ndim(scores[0]))
        if isinstance(scores, Mapping):
            named = list(scores.items())
        elif self.classes is None and not self.softmax and (is_list or is_table(scores)):
            named = models.named(scores, data)
        else:
            return None
        models.check_names([name for name, _ in named], may_be_one=True)
        return dict(named)

    def share_of_positives(self) -> float | None:
        """Checks the prevalence, if one was stated, as that of two classes."""
        return None if self.prevalence is None else options.share("prevalence", self.prevalence)

    def is_multiclass(self, by_name: dict[Any, Any] | None) -> bool:
        """Tells whether each model has a column for each class, and refuses the options for that if not."""
        first = self.job.scores if by_name is None else next(iter(by_name.values()))
        if self.classes is not None or self.softmax or _has_a_column_a_class(first, self.job.data):
            return True
        if (self.strategy, self.average) != ("ovr", "macro"):
            raise InputError(
                f"{option('strategy')} and {option('average')} are for a column of scores for each class. "
                "Leave them out."
            )
        return False

    def _predictions(self, by_name: dict[Any, Any] | None) -> Sequence[Predictions]:
        """Checks the scores of some models on the same rows, or else the one column that there is."""
        return self.multiclass(by_name) if self.is_multiclass(by_name) else self._binary(by_name)

    def _binary(self, by_name: dict[Any, Any] | None) -> list[Binary]:
        job, stated = self.job, self.share_of_positives()
        if by_name is not None:
            columns = [models.titled(own, name, job.data) for name, own in by_name.items()]
            predicted = models.predicted_of(list(by_name), self.predicted)
        elif isinstance(self.predicted, Mapping):
            raise InputError(f"One column of scores takes one of predicted classes. Name it in {option('predicted')}.")
        else:
            columns, predicted = [column_of(job.scores, "scores", job.data)], [self.predicted]
        samples = read_together([replace(job, predicted=own) for own in predicted], columns)
        return [Binary(replace(sample, unlabelled=None), naming, stated) for sample, naming in samples]

    def multiclass(self, by_name: dict[Any, Any] | None) -> list[Multiclass]:
        """Checks the scores of some models, or of the only one, that have a column for each class."""
        job = self.job
        for name, given in (("positive", job.positive), ("amount", job.amount), ("predicted", self.predicted)):
            if given is not None:
                raise InputError(f"{option(name)} is for two classes, and one column of scores. Leave it out.")
        roles = [(f"scores of {quoted(name)}", own) for name, own in (by_name or {}).items()]
        meaning = self.classes, self.softmax, self.prevalence
        tasks, _ = read_models(replace(job, direction=self.direction), roles or [("scores", job.scores)], *meaning)
        if self.classes is None and len(tasks[0].names) == 2 and tasks[0].left_out:
            raise InputError(
                "The labels have two classes, and the scores have more columns than that. If each column is a model, "
                f"pass them as a dict by name. If each is a class, name those with {option('classes')}."
            )
        return [Multiclass.of(own, self.strategy, self.average) for own in tasks]

    def _job_of(self, name: Any) -> Job:
        """Returns the job with what was said of one model's predicted classes."""
        said = self.predicted.get(name) if isinstance(self.predicted, Mapping) else self.predicted
        return replace(self.job, predicted=said)

    def _on_scores(self, entrants: dict[Any, Entrant]) -> Iterator[str]:
        for name, (own, _) in entrants.items():
            if isinstance(own, Multiclass):
                yield from on_left_out(own.tasks, own.average)
            elif isinstance(own, Binary) and confidence_scale(self._job_of(name), own.sample) == 1:
                yield f"{quoted(name)}: {range_remark()}"

    def _directed(self, entrants: dict[Any, Entrant]) -> dict[Any, Entrant]:
        """Gives each binary model its direction, now that the models' names are known."""
        for name, direction in zip(entrants, models.directions_of(list(entrants), self.direction), strict=True):
            if isinstance(own := entrants[name].predictions, Binary):
                if self._job_of(name).is_confidence:
                    require_higher(direction)
                sample = replace(own.sample, direction=options.direction(direction))
                entrants[name] = entrants[name]._replace(predictions=replace(own, sample=sample))
        return entrants


def _key(given: Any, role: str, rows: Rows, data: Any) -> Key:
    """Reads the one or more columns of a key. A row that is not in use needs no fold."""
    if given is None:
        return Key.absent(math.prod(rows.shape))
    listed = listed_columns(given, role, rows.shape, data)
    columns = [flattened(to_column(values, f"{role}s", name), rows.shape, "the labels") for name, values in listed]
    aligned_index([Column("the labels", np.empty(0), index=rows.index), *columns])
    for column in columns:
        missing_rows(column, None, ~rows.kept if role == "fold" and rows.kept is not None else None)
    return Key(*combined(columns))


def _has_a_column_a_class(scores: Any, data: Any) -> bool:
    """Tells whether one model's scores are for three or more classes. Two columns are more often a mistake."""
    if is_table(scores):
        return len(column_names(scores)) > 2
    if isinstance(scores, list | tuple):
        return len(scores if data is not None and isinstance(scores[0], str) else np.ravel(scores[:1])) > 2
    shape: tuple[int, ...] = getattr(scores, "shape", ())
    return len(shape) == 2 and shape[0] > 1 and shape[1] > 2


def _layouts(predictions: Predictions, keys: RunKeys) -> tuple[dict[Any, tuple[Ints, FoldLayout]], int]:
    """Returns each model's rows among those in use with their layout, and the number of rows that were dropped."""
    rows, n_dropped = predictions.rows, predictions.rows.n_dropped
    ids = np.arange(len(keys.id.codes)) if keys.id.names is None else keys.id.codes
    case = ids if keys.dataset.names is None else paired(keys.dataset.codes, ids)[0]
    of_models = rows_of_each(keys.model.codes)
    models.check_names([keys.model.name(code) for code in range(len(of_models))], may_be_one=True)
    if keys.id.names is not None:
        checks.require_same_cases(keys, of_models)
        checks.require_agreement(predictions, keys, case)
    if rows.kept is not None:
        # A case that one model or run has lost is left out of all, so that they are still judged alike.
        is_used = ~np.isin(case[rows.kept], case[~rows.kept])
        n_dropped += int((~is_used).sum() if rows.count is None else rows.count[~is_used].sum())
        require_rows(replace(rows, kept=is_used, n_dropped=n_dropped))
        kept = np.flatnonzero(rows.kept)
        keys, case, ids = RunKeys(*(key.take(kept) for key in keys)), case[kept], ids[kept]
        of_models = [at[is_used[at]] for at in rows_of_each(keys.model.codes)]
    whole = FoldLayout(keys.dataset, keys.run, keys.fold, case, ids if rows.cluster is None else rows.cluster)
    return {keys.model.name(code): (at, whole.take(at)) for code, at in enumerate(of_models)}, n_dropped
