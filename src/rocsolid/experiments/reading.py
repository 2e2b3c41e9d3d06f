"""Reads the models of a leaderboard, from a column of scores for each or from one long column for all."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsolid.arrays import Ints
from rocsolid.errors import InputError, option, quoted
from rocsolid.experiments import checks
from rocsolid.experiments.layout import Key, Keys, Layout, paired, rows_of_each
from rocsolid.experiments.predictions import Binary, Entrant, Multiclass, Predictions
from rocsolid.inputs import models, options
from rocsolid.inputs.classes import read_multiclass
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import column_names, column_of, is_table, require_in_memory
from rocsolid.inputs.rows import Rows, aligned_index, flattened, missing_rows, require_rows
from rocsolid.inputs.sample import read_samples


@dataclass(frozen=True)
class Reader:
    """The arguments of `leaderboard` that say what the labels and the scores mean."""

    labels: Any
    data: Any
    positive: Any
    classes: Any
    softmax: bool
    strategy: Any
    average: Any
    direction: Any
    prevalence: Any
    missing: Any
    of_rows: dict[str, Any]
    """The weights, the counts and the clusters."""

    def entrants(self, scores: Any, keys: dict[str, Any]) -> tuple[dict[Any, Entrant], int]:
        """Returns each model by its name, and the number of rows that were dropped. `keys` are those of `Keys`."""
        for table in (scores, self.data):
            require_in_memory(table, "A leaderboard", "a sample of their rows")
        by_name = None if keys["model"] is not None else self._by_name(scores)
        if by_name is None:
            # These columns are not passed over in silence, since all the rows would then be taken for one model's.
            columns = [] if self.data is None else column_names(self.data)
            keys = keys | {name: name for name in ("model", "id") if keys[name] is None and name in columns}
        if keys["id"] is None and (keys["model"] is not None or keys["run"] is not None):
            raise InputError(f"Models and runs are matched case by case. Name the column of ids with {option('id')}.")
        if by_name is not None:
            models.check_names(list(by_name), may_be_one=True)
        read = self._predictions(by_name or {None: scores})
        rows = read[0].rows
        layouts, n_dropped = _layouts(read[0], Keys(**{role: self._key(keys[role], role, rows) for role in keys}))
        if keys["model"] is not None:
            found = {name: Entrant(read[0].take(at), layout) for name, (at, layout) in layouts.items()}
        else:
            (at, layout), names = layouts[None], by_name or [models.name_of(scores, 1)]
            read = read if len(at) == len(read[0].labels) else [own.take(at) for own in read]
            found = {name: Entrant(own, layout) for name, own in zip(names, read, strict=True)}
        for name, entrant in found.items():
            checks.require_every_class(entrant, name if keys["model"] is not None else None)
        return self._directed(found), n_dropped

    def _by_name(self, scores: Any) -> dict[Any, Any] | None:
        """Returns each model's scores, or None if the scores are those of one model or one long column."""
        if isinstance(scores, Mapping):
            return dict(scores)
        is_list = isinstance(scores, list | tuple) and len(scores) and (self.data is not None or np.ndim(scores[0]))
        if self.classes is not None or self.softmax or not (is_list or is_table(scores)):
            return None
        named = models.named(scores, self.data)
        models.check_names([name for name, _ in named], may_be_one=True)
        return dict(named)

    def _predictions(self, scores: dict[Any, Any]) -> list[Predictions]:
        """Checks the scores of some models on the same rows. A long column has None for a name."""
        roles = [("scores" if name is None else f"scores of {quoted(name)}", own) for name, own in scores.items()]
        if self.classes is not None or self.softmax or _has_a_column_a_class(roles[0][1], self.data):
            if self.positive is not None:
                raise InputError(f"{option('positive')} is for two classes, and one column of scores. Leave it out.")
            meaning = self.classes, self.softmax, self.data, self.direction, self.prevalence, self.missing
            tasks = read_multiclass(self.labels, roles, *meaning, self.of_rows)
            return [Multiclass.of(own, self.strategy, self.average) for own in tasks]
        if (self.strategy, self.average) != ("ovr", "macro"):
            raise InputError(
                f"{option('strategy')} and {option('average')} are for a column of scores for each class. "
                "Leave them out."
            )
        columns = [
            column_of(own, "scores", self.data) if name is None else models.titled(own, name, self.data)
            for name, own in scores.items()
        ]
        keywords = {"data": self.data, "positive": self.positive, "missing": self.missing, **self.of_rows}
        samples = read_samples(self.labels, columns, ["higher"] * len(columns), **keywords)
        stated = None if self.prevalence is None else options.share("prevalence", self.prevalence)
        return [Binary(replace(sample, unlabelled=None), naming, stated) for sample, naming in samples]

    def _directed(self, entrants: dict[Any, Entrant]) -> dict[Any, Entrant]:
        """Gives each binary model its direction, now that the models' names are known."""
        for name, direction in zip(entrants, models.directions_of(list(entrants), self.direction), strict=True):
            if isinstance(own := entrants[name].predictions, Binary):
                sample = replace(own.sample, direction=options.direction(direction))
                entrants[name] = entrants[name]._replace(predictions=replace(own, sample=sample))
        return entrants

    def _key(self, given: Any, role: str, rows: Rows) -> Key:
        size = int(np.prod(rows.shape))
        if given is None:
            return Key.absent(size)
        column = flattened(column_of(given, f"{role}s", self.data), rows.shape, "the labels")
        aligned_index([Column("the labels", np.empty(0), index=rows.index), column])
        missing_rows(column, None)
        codes, values = column.ids()
        return Key(codes, column.with_values(values))


def _has_a_column_a_class(scores: Any, data: Any) -> bool:
    """Tells whether one model's scores are for three or more classes. Two columns are more often a mistake."""
    if is_table(scores):
        return len(column_names(scores)) > 2
    if isinstance(scores, list | tuple):
        return len(scores if data is not None and isinstance(scores[0], str) else np.ravel(scores[:1])) > 2
    shape: tuple[int, ...] = getattr(scores, "shape", ())
    return len(shape) == 2 and shape[0] > 1 and shape[1] > 2


def _layouts(predictions: Predictions, keys: Keys) -> tuple[dict[Any, tuple[Ints, Layout]], int]:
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
        keys, case, ids = Keys(*(key.take(kept) for key in keys)), case[kept], ids[kept]
        of_models = [at[is_used[at]] for at in rows_of_each(keys.model.codes)]
    whole = Layout(keys.dataset, keys.run, keys.fold, case, ids if rows.cluster is None else rows.cluster)
    return {keys.model.name(code): (at, whole.take(at)) for code, at in enumerate(of_models)}, n_dropped
