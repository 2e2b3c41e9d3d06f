"""`score` and `scorer`: the bare value of any metric, for loops that tune a model."""

import math
import sys
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np

from rocsolid.arrays import Array, Flags
from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.inputs import options
from rocsolid.inputs.columns import to_column
from rocsolid.inputs.labels import read_labels
from rocsolid.measures.metric import Metric
from rocsolid.measures.names import metric_named
from rocsolid.metrics.shortcut import quick_value


def score(metric: str | Metric, labels: Any, scores: Any, *, weight: Any = None, **keywords: Any) -> float:
    """Returns the value of a metric as a plain float, without the work that an interval takes.

    Args:
        metric: Its name, such as `"roc_auc"`, `"eer"` or `"recall@max_fpr=1%"`.
        labels: The true class of each row.
        scores: The model's score for each row.
        weight: Each row's weight.
        **keywords: Any other keyword of `evaluate`, such as `data` or `positive`.
    """
    metric = metric_named(metric)
    if not keywords and not math.isnan(value := quick_value(metric, labels, scores, weight)):
        return value
    from rocsolid.evaluation import evaluate

    return metric.value(evaluate(labels, scores, weight=weight, **keywords).counted.ranking)


def scorer(metric: str | Metric, positive: Any = None) -> "Scorer":
    """Returns a scorer for scikit-learn's `scoring=`. It is negated where lower is better, so that greater always is.

    Args:
        metric: Its name, such as `"roc_auc"`, `"eer"` or `"recall@max_fpr=1%"`.
        positive: The positive class of a binary model, which is implied as it is in `evaluate`. Of a multiclass or
            multilabel model, the one class or label to judge, in place of the macro average of all.
    """
    metric = metric_named(metric)
    return Scorer(metric, metric.sign, options.positive(positive))


class _Task(NamedTuple):
    """One class against the rest."""

    is_positive: Flags
    scores: Array


@dataclass(frozen=True, repr=False)
class Scorer:
    """Judges a fitted classifier on some rows, as scikit-learn calls for. Make one with `scorer`."""

    metric: Metric
    sign: int
    positive: Any
    weight_request: bool | str | None = True

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """Returns the metric of the estimator's predictions for `X`, negated if lower is better."""
        classes = _classes_of(estimator)
        if np.ndim(y) == 2 and np.shape(y)[1] > 1:
            tasks = self._label_tasks(estimator, X, y)
        else:
            tasks = (self._class_tasks if len(classes) > 2 else self._binary_task)(estimator, X, np.ravel(y))
        weight = None if sample_weight is None else np.asarray(sample_weight)
        return self.sign * fmean(score(self.metric, *task, weight=weight) for task in tasks)

    def scores_of(self, estimator: Any, features: Any, labels: Array) -> Array:
        """Returns the scores that it judges a classifier by: the positive class's, or a column for each of more."""
        if len(_classes_of(estimator)) > 2:
            return np.column_stack([task.scores for task in self._class_tasks(estimator, features, labels)])
        return self._binary_task(estimator, features, labels)[0].scores

    def _binary_task(self, estimator: Any, features: Any, labels: Array) -> list[_Task]:
        # Decision values keep the order of the rows whose probabilities all round to 0 or 1.
        uses_decisions = self.metric.needs == "ranks" and hasattr(estimator, "decision_function")
        scores = estimator.decision_function(features) if uses_decisions else self._predict(estimator, features)
        is_probability = not uses_decisions and hasattr(estimator, "predict_proba")
        return [_task(labels, scores, estimator.classes_, self.positive, is_probability)]

    def _class_tasks(self, estimator: Any, features: Any, labels: Array) -> list[_Task]:
        classes, scores = np.asarray(estimator.classes_).tolist(), self._predict(estimator, features)
        found = np.unique(labels).tolist()
        _require_known(found, classes)
        columns = self._chosen(classes)
        if absent := [classes[column] for column in columns if classes[column] not in found]:
            raise InputError(
                f"These rows have no {listed(absent)}, so that class cannot be ranked. "
                f"Use stratified folds, or name one class with {option('positive')}."
            )
        return [_Task(labels == classes[column], np.asarray(scores)[:, column]) for column in columns]

    def _label_tasks(self, estimator: Any, features: Any, labels: Any) -> list[_Task]:
        names = list(getattr(labels, "columns", range(np.shape(labels)[1])))
        labels = np.asarray(labels.toarray() if hasattr(labels, "toarray") else labels)
        scores = self._predict(estimator, features)
        # Some estimators give a matrix for each label, and others one column for each, which favours its second class.
        scores = scores if isinstance(scores, list) else np.asarray(scores).T
        classes = estimator.classes_ if np.ndim(estimator.classes_[0]) else [(0, 1)] * len(names)
        is_probability = hasattr(estimator, "predict_proba")
        return [_task(labels[:, at], scores[at], classes[at], None, is_probability) for at in self._chosen(names)]

    def _chosen(self, names: list[Any]) -> list[int]:
        """Returns the columns to judge: all of them, or the one that `positive` names."""
        if self.positive is None:
            return list(range(len(names)))
        if self.positive not in names:
            raise InputError(f"{option('positive', self.positive)} is not among {listed(names)}. Pass one of those.")
        return [names.index(self.positive)]

    def _predict(self, estimator: Any, features: Any) -> Any:
        """Returns the estimator's probabilities or, if it has none and the metric can do without, its decisions."""
        if hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(features)
        if self.metric.needs == "probabilities" or not hasattr(estimator, "decision_function"):
            raise InputError(
                f"{self.metric.title} cannot be taken of {type(estimator).__name__}, which has no predict_proba. "
                "Wrap it in CalibratedClassifierCV."
            )
        # With three classes, a column for each pair has the same shape as a column for each class.
        settings = estimator.get_params().items() if len(estimator.classes_) > 2 else ()
        if any(name.endswith("decision_function_shape") and value == "ovo" for name, value in settings):
            raise InputError('The decision values are those of pairs of classes. Set decision_function_shape="ovr".')
        return estimator.decision_function(features)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Returns a scorer that under metadata routing takes no weights (False), or takes those of another name."""
        return replace(self, weight_request=sample_weight)

    def get_metadata_routing(self) -> Any:
        """Tells scikit-learn's metadata routing which weights to pass."""
        request = sys.modules["sklearn.utils.metadata_routing"].MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        # Without routing, a search calls this on each scorer of a dict, and fails on one that lacks it.
        return True

    def __repr__(self) -> str:
        positive = "" if self.positive is None else f", positive={self.positive!r}"
        return f"rocsolid.scorer({quoted(self.metric.name)}{positive})"


def _classes_of(estimator: Any) -> Any:
    if not hasattr(estimator, "classes_"):
        raise InputError(
            f"{type(estimator).__name__} has no classes_, so nothing says which class its scores favour. "
            "Pass a fitted classifier, or pass its scores to rocsolid.score."
        )
    return estimator.classes_


def _require_known(labels: list[Any], classes: list[Any]) -> None:
    if unknown := [label for label in labels if label not in classes]:
        raise InputError(
            f"The model was fitted on the classes {listed(classes)}, and has no score for {listed(unknown)}. "
            "Fit it on rows of every class, as stratified folds do."
        )


def _task(labels: Array, scores: Any, classes: Any, positive: Any, is_probability: bool) -> _Task:
    """Returns a binary task, from a column of scores for each of two classes or from one that favours the second."""
    is_positive, found = read_labels(to_column(labels, "labels"), positive)
    classes, scores = np.asarray(classes).tolist(), np.asarray(scores)
    _require_known(list(found), classes)
    column = classes.index(found.positive)
    if scores.ndim == 2 and scores.shape[1] > 1:
        return _Task(is_positive, scores[:, column])
    return _Task(is_positive, scores.ravel() if column else is_probability - scores.ravel())
