"""Refuses predictions on which models cannot be judged alike, or in which a fold cannot be ranked."""

from typing import Any

import numpy as np

from rocsolid.arrays import Ints
from rocsolid.errors import InputError, listed, option, position, quoted
from rocsolid.experiments.layout import RunKeys, place
from rocsolid.experiments.predictions import Entrant, Predictions
from rocsolid.inputs.distinct import numbered


def require_same_cases(keys: RunKeys, of_models: list[Ints]) -> None:
    """Refuses an id that is twice in a run, and models that were scored on different ids.

    Runs may score different cases, as random splits do, if every model has the same runs of the same cases.
    """
    n_ids, n_runs = int(keys.id.codes.max()) + 1, int(keys.run.codes.max()) + 1

    def slots(at: Ints) -> Ints:
        return np.asarray((keys.dataset.codes[at] * n_ids + keys.id.codes[at]) * n_runs + keys.run.codes[at])

    found = []
    for at in of_models:
        codes, distinct = numbered(slots(at))
        if len(distinct) < len(at):
            first, second = at[codes == codes[np.argmax(np.bincount(codes)[codes] > 1)]][:2]
            unnamed = [option(role) for role in ("model", "run", "dataset") if getattr(keys, role).names is None]
            raise InputError(
                f"The id {quoted(keys.id.name(keys.id.codes[first]))} is twice in {_run_at(keys, first)}: at "
                f"{position(first)} and at {position(second)}. Keep one row for each id"
                + f", or tell the rows apart with {' or '.join(unnamed)}" * bool(unnamed)
                + "."
            )
        found.append(distinct)
    if all(np.array_equal(own, found[0]) for own in found):
        return
    # Otherwise each run must have all the cases of its data set, and each model every data set.
    cases = numbered(np.concatenate(found) // n_runs)[1]
    for code, own in enumerate(found):
        model = f"model {quoted(keys.model.name(code))}"
        if len(lacking := cases[~np.isin(cases, own // n_runs)]):
            raise _other_ids(keys, model, lacking, n_ids)
    for at, own in zip(of_models, found, strict=True):
        codes, runs = numbered(own // n_runs // n_ids * n_runs + own % n_runs)
        if len(short := runs[np.bincount(codes) < np.bincount(cases // n_ids)[runs // n_runs]]):
            dataset, run = divmod(short[0], n_runs)
            rows = at[(keys.dataset.codes[at] == dataset) & (keys.run.codes[at] == run)]
            lacking = np.setdiff1d(cases[cases // n_ids == dataset], slots(rows) // n_runs)
            raise _other_ids(keys, place(rows[0], run=keys.run, model=keys.model), lacking, n_ids)


def _run_at(keys: RunKeys, row: int) -> str:
    return place(row, run=keys.run, model=keys.model, dataset=keys.dataset)


def _other_ids(keys: RunKeys, whose: str, lacking: Ints, n_ids: int) -> InputError:
    datasets, ids = np.divmod(lacking, n_ids)
    ids = ids[datasets == datasets[0]]
    within = "" if keys.dataset.names is None else f" in data set {quoted(keys.dataset.name(datasets[0]))}"
    return InputError(
        f"The models were scored on different ids{within}: {whose} lacks {len(ids):,} that others have, such as "
        f"{listed([keys.id.name(code) for code in ids[:3]])}. Score every model on the same cases, or keep only the "
        "ids that all have."
    )


def require_agreement(predictions: Predictions, keys: RunKeys, case: Ints) -> None:
    """Refuses rows of one case that differ in anything but their scores and their folds."""
    rows, n_cases = predictions.rows, int(case.max()) + 1
    case = case if rows.kept is None else case[rows.kept]
    of_rows = {"labels": predictions.labels, "weights": rows.weight, "counts": rows.count, "clusters": rows.cluster}
    of_rows["amounts"] = None if rows.amount is None else np.nan_to_num(rows.amount, nan=-1)
    for noun, values in of_rows.items():
        if values is None:
            continue
        of_cases = np.empty(n_cases, values.dtype)
        of_cases[case] = values
        if (differs := of_cases[case] != values).any():
            one = np.argmax(differs)
            pair = np.sort([one, np.argmax((case == case[one]) & ~differs)])
            first, second = pair if rows.kept is None else np.flatnonzero(rows.kept)[pair]
            raise InputError(
                f"The {noun} disagree on the id {quoted(keys.id.name(keys.id.codes[first]))}: at {position(first)}, "
                f"in {_run_at(keys, first)}, and at {position(second)}, in {_run_at(keys, second)}. Correct them, or "
                "check that an id means the same case in every model and run."
            )


def on_unused_folds() -> str:
    """Returns the remark on a table that has a column of folds which was not named."""
    return (
        f'The column "fold" was not used. If these are out-of-fold predictions, pass {option("fold", "fold")}, '
        "since the intervals are otherwise too narrow."
    )


def require_every_class(entrant: Entrant, model: Any) -> None:
    """Refuses a fold that lacks a class. The message names the `model`, unless that is None."""
    layout, classes = entrant.layout, entrant.predictions.classes
    sizes = entrant.class_sizes()
    if sizes.all():
        return
    if layout.fold.names is not None and sizes.sum(axis=1).max() == 1:
        raise InputError(
            "Each fold is a single row, as in leave-one-out, and has no pair to rank. Pooling the folds is biased: "
            "leaving a row out makes its class rarer in the training rows, which moves its score the wrong way, so "
            "that a model that knows nothing scores well below chance. Use repeated stratified folds, such as "
            "scikit-learn's RepeatedStratifiedKFold(n_splits=5, n_repeats=10)."
        )
    fold, absent = np.argwhere(sizes == 0)[0]
    whose = "" if model is None else f" of model {quoted(model)}"
    fix = "Add such rows." if layout.fold.names is None else "Use stratified folds, or fewer of them."
    raise InputError(
        f"There is no row labelled {quoted(classes[absent])} in {layout.where(fold)}{whose}, "
        f"{'which leaves one class' if len(classes) == 2 else 'so that class is missing'} and cannot be ranked. {fix}"
    )
