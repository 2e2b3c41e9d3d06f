"""`cross_validate`, which fits scikit-learn estimators and makes a leaderboard of their out-of-fold predictions."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocsolid.arrays import Array, Ints
from rocsolid.differences.contrasts import naming_model
from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.experiments.leaderboard import Leaderboard, leaderboard
from rocsolid.inference.options import Seed
from rocsolid.inputs import models, options
from rocsolid.inputs.amounts import with_amounts
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.key_columns import polars_series
from rocsolid.inputs.libraries import is_instance
from rocsolid.inputs.rows import aligned_index, check_rows
from rocsolid.inputs.sample import flat_labels
from rocsolid.measures.losses import BRIER
from rocsolid.measures.metric import Metric
from rocsolid.measures.names import metric_named
from rocsolid.multiclass.averages import Average, Strategy
from rocsolid.runtime.progress import progress
from rocsolid.tuning import Scorer

if TYPE_CHECKING:
    import polars as pl

_TWO_SCORES = ("decision_function", "predict_proba")


class Split(NamedTuple):
    """The positions of the rows that a model is fitted on, and of those that it then scores."""

    train: Ints
    test: Ints


def cross_validate(
    estimators: Any,
    X: Any,  # noqa: N803
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    metric: str | Metric = "roc_auc",
    n_jobs: int | None = None,
    positive: Any = None,
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    amount: Any = None,
    prevalence: Any = None,
    strategy: Strategy = "ovr",
    average: Average = "macro",
    confidence_level: float = 0.95,
    rng: Seed = None,
) -> Leaderboard:
    """Cross-validates classifiers on the same folds, and returns their leaderboard with its `predictions`.

    It needs the extra `sklearn`. The keywords that are not described here are those of `leaderboard`.

    Args:
        estimators: A dict of scikit-learn classifiers or pipelines by name, or a single one. Copies of them are fitted.
        X: The features, in any form that the estimators take.
        y: The class of each row.
        cv: A scikit-learn splitter, a list of splits, or a number of stratified folds, which keep `groups` together.
        groups: What rows share that must stay in one fold, such as a patient. They are also the default `cluster`.
        metric: The name of any metric. It judges the rows as `scorer` does.
        n_jobs: The number of fits that joblib runs at once. -1 uses every processor.
        weight: Each row's weight in the metric. Like `count`, it is not passed to `fit`.

    Raises:
        InputError: The input cannot be evaluated. The labels and the folds are checked before anything is fitted.
    """
    if find_spec("sklearn") is None:
        raise ImportError('cross_validate needs scikit-learn. Install it with pip install "rocsolid[sklearn]".')
    if not isinstance(estimators, Mapping):
        estimators = {type(estimators).__name__: estimators}
    if not estimators or not all(hasattr(own, "fit") and not isinstance(own, type) for own in estimators.values()):
        raise InputError('Expected estimators. Pass a dict such as {"lr": LogisticRegression(), "forest": ...}.')
    models.check_names(list(estimators), may_be_one=True)
    of_rows = {"weight": weight, "count": count, "amount": amount}
    of_rows["cluster"] = _checked_clusters(X, y, groups if cluster is None else cluster, **of_rows)
    # The scorer only picks the scores, so its sign does not matter.
    labels, judge = np.ravel(y), Scorer(metric_named(metric), 1, options.positive(positive))
    _require_one_scale(estimators, judge.metric)
    classes, splits = _classes(labels), _splits(cv, X, labels, groups)
    keys = _keys(splits, len(labels))
    keywords: dict[str, Any] = {name: np.ravel(own)[keys["id"]] for name, own in of_rows.items() if own is not None}
    keywords |= keys | {"positive": positive} | ({"classes": classes} if len(classes) > 2 else {"predicted": False})
    keywords |= {"prevalence": prevalence, "strategy": strategy, "average": average}
    keywords |= {"confidence_level": confidence_level, "rng": rng}
    # Scores that know nothing show what is wrong with the rest, before the time that fitting takes.
    blank = np.zeros((len(keys["id"]), len(classes)) if len(classes) > 2 else len(keys["id"]))
    leaderboard(labels[keys["id"]], blank, **keywords)
    scores = _out_of_fold(estimators, X, labels, splits, judge, n_jobs)
    board = leaderboard(labels[keys["id"]], scores, metric=metric, **keywords)
    return replace(board, _predictions=_as_frame(scores, keys, labels, classes))


def _require_one_scale(estimators: Mapping[Any, Any], metric: Metric) -> None:
    """Refuses to hold some models' probabilities and others' decision values to the same threshold."""
    without = [name for name, own in estimators.items() if not hasattr(own, "predict_proba")]
    if "@threshold=" in metric.name and 0 < len(without) < len(estimators):
        raise InputError(
            f"{metric.title} would hold the decision values of {listed(without)} to the threshold of the other "
            "models' probabilities. Wrap those in CalibratedClassifierCV, or use a rule such as max_fpr or top."
        )


def _checked_clusters(features: Any, labels: Any, cluster: Any, weight: Any, count: Any, amount: Any) -> Ints | None:
    """Checks that the inputs have the same rows, and numbers the cluster of each."""
    column, shape = flat_labels(to_column(labels, "labels"), "Pass one class for each row.")
    rows = with_amounts(check_rows([column], shape, missing=None, weight=weight, count=count), amount, None)
    if is_instance(features, "pandas", "DataFrame", "Series") and len(features) == shape[0]:
        aligned_index([Column("X", column.values, index=features.index), replace(column, index=rows.index)])
    # A row of no weight is still trained on, so it keeps its place.
    return check_rows([column], shape, missing=None, cluster=cluster).cluster


def _classes(labels: Array) -> list[Any]:
    classes, sizes = np.unique(labels, return_counts=True)
    if len(single := classes[sizes == 1].tolist()):
        raise InputError(
            f"Found a single row of {listed(single, 3)} in the labels, which cannot be both trained and tested on. "
            "Pass classes and not measurements, and merge or remove those that are so rare."
        )
    return list(classes.tolist())


def _splits(cv: Any, features: Any, labels: Array, groups: Any) -> list[Split]:
    from sklearn.model_selection import StratifiedGroupKFold, check_cv

    try:
        is_number = isinstance(cv, int | np.integer) or cv is None
        splitter = StratifiedGroupKFold(cv or 5) if is_number and groups is not None else cv
        found = check_cv(splitter, labels, classifier=True).split(features, labels, groups)
        positions, splits = np.arange(len(labels)), []
        for train, test in found:
            split = Split(positions[train], positions[test])
            if np.isin(split.test, split.train).any():
                raise ValueError("A split tests on rows that it trains on")
            # Leave-one-out is refused later, and its training rows would fill the memory first.
            splits.append(split if len(split.test) > 1 else split._replace(train=positions[:0].copy()))
    except ValueError as error:
        raise InputError(f"Cannot split the rows with {option('cv')}. {str(error).rstrip('.')}.") from None
    if not splits:
        raise InputError(
            f"{option('cv')} gave no splits. Pass a splitter or a list, and not a generator that is spent."
        )
    return splits


def _keys(splits: list[Split], n_rows: int) -> dict[str, Any]:
    """Returns the run, the fold and the id of each prediction. A new run starts where a row is tested again.

    Random splits miss each other only by chance, which gives runs of unequal lengths. Then each is a run of its own.
    """
    places, is_tested, run, fold = [], np.zeros(n_rows, np.bool_), 0, 0
    for split in splits:
        if is_tested[split.test].any():
            is_tested[:], run, fold = False, run + 1, 0
        is_tested[split.test] = True
        places.append((run, fold))
        fold += 1
    if np.ptp(np.bincount([run for run, _ in places])):
        places = [(run, 0) for run in range(len(splits))]
    runs, folds = np.repeat(places, [len(split.test) for split in splits], axis=0).T
    return {"run": runs, "fold": folds, "id": np.concatenate([split.test for split in splits])}


class _Scored(NamedTuple):
    """What a fitted model makes of its test rows."""

    judged: Array
    """The scores that `scorer` would judge, which may be decision values."""
    probabilities: Array | None
    """The probabilities, if it has any and they put the rows in the same order."""


def _scored(fitted: Any, features: Any, labels: Array, judge: Scorer) -> _Scored:
    judged = judge.scores_of(fitted, features, labels)
    if judged.ndim > 1 or judge.metric.needs != "ranks" or not all(hasattr(fitted, own) for own in _TWO_SCORES):
        return _Scored(judged, None)
    probabilities = replace(judge, metric=BRIER).scores_of(fitted, features, labels)
    return _Scored(judged, probabilities if np.array_equal(numbered(judged)[0], numbered(probabilities)[0]) else None)


def _joined(folds: list[_Scored]) -> Array:
    """Prefers probabilities, on which the predictions can later be judged by any metric."""
    probabilities = [own.probabilities for own in folds if own.probabilities is not None]
    return np.concatenate(probabilities if len(probabilities) == len(folds) else [own.judged for own in folds])


def _scores_on(name: Any, estimator: Any, features: Any, labels: Array, split: Split, judge: Scorer) -> _Scored:
    """Fits a copy of an estimator and scores the test rows. scikit-learn cuts the features, which may be a kernel."""
    from sklearn.model_selection import cross_val_score

    found = []

    def keep(fitted: Any, tested: Any, their_labels: Array) -> float:
        with naming_model(name):
            found.append(_scored(fitted, tested, their_labels, judge))
        return 0.0

    try:
        cross_val_score(estimator, features, labels, cv=[split], scoring=keep, error_score="raise")
    except Exception as error:
        error.add_note(f"This was raised while cross-validating {quoted(name)}.")
        raise
    return found[0]


def _out_of_fold(
    estimators: Mapping[Any, Any], features: Any, labels: Array, splits: list[Split], judge: Scorer, n_jobs: int | None
) -> dict[Any, Array]:
    """Returns each estimator's scores for the test rows of all the splits."""
    from sklearn.utils.parallel import Parallel, delayed

    jobs = [(name, own, features, labels, split, judge) for name, own in estimators.items() for split in splits]
    parts: dict[Any, list[_Scored]] = {name: [] for name in estimators}
    with progress("Fitting", len(jobs)) as advance:
        done = Parallel(n_jobs, return_as="generator")(delayed(_scores_on)(*job) for job in jobs)
        for (name, *_), scores in zip(jobs, done, strict=True):
            parts[name].append(scores)
            advance(1)
    return {name: _joined(own) for name, own in parts.items()}


def _as_frame(scores: dict[Any, Array], keys: dict[str, Any], labels: Array, classes: list[Any]) -> "pl.DataFrame":
    import polars as pl

    shared = pl.DataFrame(keys | {"label": polars_series(labels[keys["id"]])})
    names = [f"score_{name}" for name in classes] if len(classes) > 2 else ["score"]
    return pl.concat(
        shared.select(pl.lit(str(name)).alias("model"), pl.all()).hstack(
            pl.DataFrame(own.astype(np.float64).reshape(len(shared), -1), names, orient="row")
        )
        for name, own in scores.items()
    )
