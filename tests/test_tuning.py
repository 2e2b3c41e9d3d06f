"""`score` and `scorer` give each metric's value by its definition, and never take the wrong class for the positive."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

import rocsolid
from rocsolid import InputError
from rocsolid.counting import dispatch
from rocsolid.metrics import shortcut
from tests.every_metric import LOWER_IS_BETTER, METRICS, by_definition, two_models

LABELS, SCORES, _ = two_models(400)
WEIGHT = np.random.default_rng(1).lognormal(size=400)
X, Y = make_classification(400, n_features=5, flip_y=0.2, random_state=0)
X3, Y3 = make_classification(400, n_features=6, n_informative=4, n_classes=3, random_state=0)
XM, YM = make_multilabel_classification(400, n_features=8, n_classes=3, random_state=0)
FUSED = ["roc_auc", "gini", "average_precision", "partial_auc@max_fpr=0.3", "standardized_partial_auc@max_fpr=30%"]


def signed(metric, value):
    return -value if metric.startswith(LOWER_IS_BETTER) else value


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
def test_a_score_is_the_plain_value_of_the_definition(weight, path):
    for metric in METRICS:
        value = rocsolid.score(metric, LABELS, SCORES, weight=weight)
        assert type(value) is float
        assert value == pytest.approx(by_definition(metric, LABELS, SCORES, weight)), metric


def test_a_score_takes_the_keywords_of_evaluate(path):
    data = {"y": np.where(LABELS, "ill", "well"), "s": -SCORES}
    value = rocsolid.score("average_precision", "y", "s", data=data, positive="ill", direction="lower", prevalence=0.1)
    assert value == pytest.approx(by_definition("average_precision", LABELS, SCORES, prevalence=0.1))
    assert rocsolid.score("roc_auc", np.where(LABELS, "Yes", "no"), SCORES) == rocsolid.score("roc_auc", LABELS, SCORES)
    with pytest.raises(InputError, match="only one class"):
        rocsolid.score("roc_auc", 0 * LABELS, SCORES)


@pytest.mark.parametrize("metric", FUSED)
def test_areas_of_small_arrays_take_one_call_of_the_kernels(metric, monkeypatch):
    monkeypatch.setattr(dispatch, "mode", "always")
    monkeypatch.delattr(shortcut, "_tally")
    monkeypatch.delattr("rocsolid.evaluation.evaluate")
    assert rocsolid.score(metric, LABELS, SCORES) == pytest.approx(by_definition(metric, LABELS, SCORES))


@pytest.mark.parametrize(
    ("yes", "no", "positive"), [(1, 0, None), (True, False, None), ("Yes", "no", None), ("a", "b", "a"), (0, 1, 0)]
)
def test_a_scorer_judges_the_positive_class_wherever_it_sorts(yes, no, positive):
    labels = np.where(Y, yes, no)
    model = LogisticRegression().fit(X, labels)
    probabilities = model.predict_proba(X)[:, list(model.classes_).index(yes)]
    for metric in METRICS:
        scorer = pickle.loads(pickle.dumps(rocsolid.scorer(metric, positive)))
        expected = signed(metric, by_definition(metric, Y, probabilities, WEIGHT))
        assert scorer(model, X, pd.Series(labels), sample_weight=WEIGHT) == pytest.approx(expected), metric


def test_a_model_without_probabilities_is_judged_by_its_decision_values():
    labels = np.where(Y, "Yes", "no")
    model = LinearSVC().fit(X, labels)
    for metric in ["average_precision", "f1@threshold=0"]:
        expected = by_definition(metric, Y, -model.decision_function(X))
        assert rocsolid.scorer(metric)(model, X, labels) == pytest.approx(expected)
    with pytest.raises(InputError, match="no predict_proba"):
        rocsolid.scorer("brier")(model, X, labels)


def test_probabilities_that_round_to_one_do_not_become_ties():
    model = LogisticRegression().fit(X, Y)
    assert rocsolid.scorer("roc_auc")(model, 1e3 * X, Y) == pytest.approx(roc_auc_score(Y, X @ model.coef_[0]))


@pytest.mark.parametrize("metric", ["roc_auc", "eer", "f1@threshold=0.3"])
def test_classes_are_averaged_unless_one_is_named(metric):
    labels = np.array(["c", "a", "b"])[Y3]
    model = LogisticRegression().fit(X3, labels)
    columns = zip("abc", model.predict_proba(X3).T, strict=True)
    each = [signed(metric, by_definition(metric, labels == name, own)) for name, own in columns]
    assert rocsolid.scorer(metric)(model, X3, labels) == pytest.approx(np.mean(each))
    assert rocsolid.scorer(metric, "b")(model, X3, labels) == pytest.approx(each[1])


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(5, max_depth=2, random_state=0),
        *(kind(LogisticRegression()) for kind in (OneVsRestClassifier, MultiOutputClassifier, ClassifierChain)),
    ],
)
def test_labels_are_averaged_unless_one_is_named(model):
    scores = model.fit(XM, YM).predict_proba(XM)
    each = roc_auc_score(YM, np.array(scores)[:, :, 1].T if isinstance(scores, list) else scores, average=None)
    assert rocsolid.scorer("roc_auc")(model, XM, sparse.csr_array(YM)) == pytest.approx(each.mean())
    assert rocsolid.scorer("roc_auc", 2)(model, XM, YM) == pytest.approx(each[2])
    assert rocsolid.scorer("roc_auc", "b")(model, XM, pd.DataFrame(YM, columns=list("abc"))) == pytest.approx(each[1])


@pytest.mark.parametrize(
    ("model", "fitted_on", "labels", "positive", "message"),
    [
        (LogisticRegression(), Y + 1, Y + 1, None, "neither is obviously the positive"),
        (LogisticRegression(), Y, 2 * Y - 1, None, "no score for -1"),
        (LogisticRegression(), Y3, Y3 + 1, None, "no score for 3"),
        (LogisticRegression(), Y3, Y, None, "have no 2"),
        (LogisticRegression(), Y3, Y3, 7, "not among 0, 1, 2"),
        (RandomForestClassifier(2), 0 * Y, Y, None, "no score for 1"),
        (LinearRegression(), Y, Y, None, "no classes_"),
        (make_pipeline(SVC(decision_function_shape="ovo")), Y3, Y3, None, "pairs of classes"),
    ],
)
def test_scores_that_cannot_be_matched_to_the_classes_are_refused(model, fitted_on, labels, positive, message):
    with pytest.raises(InputError, match=message):
        rocsolid.scorer("roc_auc", positive)(model.fit(X, fitted_on), X, labels)


def test_a_metric_with_no_better_direction_makes_no_scorer():
    from rocsolid.measures.losses import BIAS

    with pytest.raises(InputError, match="better neither"):
        rocsolid.scorer(BIAS)


def by_fold(weight):
    found = []
    for train, test in StratifiedKFold(2).split(X, Y):
        scores = LogisticRegression().fit(X[train], Y[train], WEIGHT[train]).decision_function(X[test])
        found.append(roc_auc_score(Y[test], scores, sample_weight=None if weight is None else weight[test]))
    return found


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("in_dict", [False, True])
def test_weights_reach_the_scorer_in_a_search(routing, in_dict):
    model, scorer = LogisticRegression(), rocsolid.scorer("roc_auc")
    with sklearn.config_context(enable_metadata_routing=routing):
        model = model.set_fit_request(sample_weight=True) if routing else model
        search = GridSearchCV(model, {"C": [1]}, scoring={"score": scorer} if in_dict else scorer, cv=2, refit=False)
        search.fit(X, Y, sample_weight=WEIGHT)
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(np.mean(by_fold(WEIGHT)))


def test_weights_are_routed_in_cross_validation_as_requested():
    scorer = rocsolid.scorer("roc_auc")
    scoring = {"same": scorer, "none": scorer.set_score_request(sample_weight=False)}
    scoring["other"] = scorer.set_score_request(sample_weight="cost")
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        found = cross_validate(model, X, Y, scoring=scoring, cv=2, params={"sample_weight": WEIGHT, "cost": 1 / WEIGHT})
    for name, weight in {"same": WEIGHT, "none": None, "other": 1 / WEIGHT}.items():
        assert found[f"test_{name}"] == pytest.approx(by_fold(weight))


def test_a_scorer_does_not_import_scikit_learn():
    code = "import rocsolid, sys; rocsolid.scorer('eer'); sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
