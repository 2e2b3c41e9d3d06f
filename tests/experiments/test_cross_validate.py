import numpy as np
import pytest
from sklearn import model_selection as splitters
from sklearn.datasets import load_iris, make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import rocsolid
from rocsolid import InputError, cross_validate

X, Y = make_classification(150, 6, class_sep=0.6, random_state=0)
GROUPS = np.arange(150) // 10
MODELS = {"lr": LogisticRegression(), "nb": GaussianNB()}


class Unfittable(GaussianNB):
    def fit(self, features, labels):
        raise AssertionError("Nothing should be fitted.")


@pytest.mark.parametrize(
    ("cv", "groups", "n_runs"),
    [
        (3, None, 1),
        (splitters.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), None, 2),
        (splitters.ShuffleSplit(3, test_size=0.3, random_state=0), None, 3),
        (splitters.TimeSeriesSplit(3), None, 1),
        (splitters.GroupShuffleSplit(6, test_size=2, random_state=0), GROUPS // 3, 6),
        (splitters.GroupShuffleSplit(8, test_size=1, random_state=0), GROUPS // 3, 8),
        (splitters.GroupKFold(3), GROUPS, 1),
        (splitters.LeaveOneGroupOut(), GROUPS // 3, 1),
    ],
)
def test_any_splitter_gives_scikit_learns_mean_and_predictions_that_repeat_it(cv, groups, n_runs):
    board = cross_validate(MODELS, X, Y, cv=cv, groups=groups)
    for name, model in MODELS.items():
        expected = splitters.cross_val_score(model, X, Y, cv=cv, groups=groups, scoring="roc_auc").mean()
        assert board[name].value == pytest.approx(expected)
        assert board[name].low < expected < board[name].high
        assert not hasattr(model, "classes_")
    rows = board.predictions
    assert rows["run"].n_unique() == n_runs
    cluster = None if groups is None else groups[rows["id"]]
    assert rocsolid.leaderboard("label", "score", data=rows, run="run", fold="fold", cluster=cluster).table.equals(
        board.table
    )


def test_a_number_of_folds_keeps_groups_together():
    board = cross_validate(GaussianNB(), X, Y, cv=3, groups=GROUPS)
    rows = board.predictions
    assert rows.with_columns(group=GROUPS[rows["id"]]).n_unique(["group", "fold"]) == 15
    assert board.to_dict()["experiment"]["n_clusters"] == 15


def test_amounts_and_clusters_of_several_columns_follow_their_rows():
    amount, metric = np.arange(150), "amount_recall@top=30%"
    board = cross_validate(GaussianNB(), X, Y, cv=3, metric=metric, amount=amount, cluster=[GROUPS, amount % 2])
    rows = board.predictions
    ids = rows["id"].to_numpy()
    keywords = {"fold": "fold", "metric": metric, "amount": ids, "cluster": 2 * GROUPS[ids] + ids % 2}
    assert rocsolid.leaderboard("label", "score", data=rows, **keywords).table.equals(board.table)


def test_a_calibration_slope_is_taken_of_the_probabilities():
    def slope(model, features, labels):
        return rocsolid.score("calibration_slope", labels, model.predict_proba(features)[:, 1])

    expected = splitters.cross_val_score(MODELS["lr"], X, Y, cv=3, scoring=slope).mean()
    assert cross_validate(MODELS, X, Y, cv=3, metric="calibration_slope")["lr"].value == pytest.approx(expected)


def test_more_classes_by_name():
    iris = load_iris(as_frame=True)
    features, labels = iris.data.iloc[:, :2], iris.target.map(dict(enumerate(iris.target_names)))
    board = cross_validate(GaussianNB(), features, labels, cv=3)
    expected = splitters.cross_val_score(GaussianNB(), features, labels, cv=3, scoring="roc_auc_ovr")
    assert board.on_new_data.value == pytest.approx(expected.mean())
    assert board.predictions.columns[-1] == "score_virginica"


def test_the_positive_class_may_be_the_first_and_the_features_a_kernel():
    labels = np.array(["ill", "well"])[Y]
    board = cross_validate(SVC(kernel="precomputed"), X @ X.T, labels, cv=3, positive="ill")
    expected = splitters.cross_val_score(SVC(kernel="linear"), X, Y, cv=3, scoring="roc_auc")
    assert board.on_new_data.value == pytest.approx(expected.mean())


def test_parallel_fits_give_the_same_board():
    from joblib import parallel_config

    with parallel_config("threading"):
        board = cross_validate(MODELS, X, Y, cv=3, metric="brier", n_jobs=2)
    assert board.table.equals(cross_validate(MODELS, X, Y, cv=3, metric="brier").table)


@pytest.mark.parametrize(
    ("labels", "keywords", "message"),
    [
        (Y, {"cv": splitters.LeaveOneOut()}, "leave-one-out"),
        (np.sort(Y), {"cv": splitters.KFold(3)}, "in fold 0.* Use stratified folds"),
        (Y, {"cv": splitters.GroupKFold(3)}, "Cannot split the rows.*groups"),
        (Y, {"cv": [(np.arange(100), np.arange(90, 150))]}, "tests on rows that it trains on"),
        (Y, {"cv": iter([])}, "no splits"),
        (Y, {"weight": np.ones(3)}, "3 values in the weights"),
        (np.array(["a", "b"])[Y], {}, "positive="),
        (X[:, 0], {}, "single row .* not measurements"),
        (Y, {"metric": "accuracy"}, "needs a setting"),
    ],
)
def test_bad_input_is_refused_before_anything_is_fitted(labels, keywords, message):
    with pytest.raises(InputError, match=message):
        cross_validate(Unfittable(), X, labels, **keywords)


def test_labels_in_another_order_than_the_features_are_refused():
    iris = load_iris(as_frame=True)
    with pytest.raises(InputError, match="different order"):
        cross_validate(Unfittable(), iris.data, iris.target[::-1])


class Saturated(LogisticRegression):
    def predict_proba(self, features):
        return super().predict_proba(features).round(1)


def test_predictions_are_probabilities_unless_those_lose_the_order():
    board = cross_validate({"lr": LogisticRegression(), "saturated": Saturated()}, X, Y, cv=3)
    for name, method in (("lr", "predict_proba"), ("saturated", "decision_function")):
        expected = splitters.cross_val_predict(LogisticRegression(), X, Y, cv=3, method=method).reshape(150, -1)[:, -1]
        assert board.predictions.filter(model=name).sort("id")["score"].to_numpy() == pytest.approx(expected)
    assert board["lr"].value == board["saturated"].value


def test_a_regressor_is_refused_by_its_name():
    with pytest.raises(InputError, match='For "line": LinearRegression has no classes_'):
        cross_validate({"line": LinearRegression()}, X, Y)


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (splitters.StratifiedShuffleSplit(20, test_size=0.2, random_state=0), None),
        (splitters.LeavePGroupsOut(2), GROUPS // 2),
    ],
)
def test_many_small_splits_are_about_as_sure_as_folds_of_the_same_rows(cv, groups):
    splits, folds = (cross_validate(GaussianNB(), X, Y, cv=own, groups=groups).on_new_data for own in (cv, 4))
    assert 0.7 < (splits.high - splits.low) / (folds.high - folds.low) < 1.3


def test_decision_values_are_not_held_to_the_threshold_of_probabilities():
    with pytest.raises(InputError, match=r'decision values of "svm".*CalibratedClassifierCV'):
        cross_validate({"svm": SVC(), "nb": Unfittable()}, X, Y, metric="f1@threshold=0.5")
    assert len(cross_validate({"svm": SVC(), "nb": GaussianNB()}, X, Y, cv=2, metric="precision@top=10%")) == 2


def test_an_estimators_own_error_names_the_model():
    with pytest.raises(AssertionError, match='while cross-validating "second"'):
        cross_validate({"first": GaussianNB(), "second": Unfittable()}, X, Y, cv=2)
