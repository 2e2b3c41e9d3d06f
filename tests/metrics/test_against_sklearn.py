"""`rocsolid.metrics` gives scikit-learn's values, types and refusals."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from rocsolid import InputError, evaluate, metrics
from tests.oracles import binormal, samples, share_of_pairs_won

CURVES = ["roc_curve", "precision_recall_curve", "det_curve", "confusion_matrix_at_thresholds"]
AREAS = ["roc_auc_score", "average_precision_score"]
LABEL_SETS = [(0, 1), (-1, 1), (1, 2), (False, True), (0.0, 1.0), ("a", "b"), (1,), (0,), (0, 1, 2), (0.5, 1.0)]


def outcome(function, *args, **options):
    # scikit-learn refuses some empty input with an IndexError.
    refusals = (ValueError, NotImplementedError, *[IndexError] * function.__module__.startswith("sklearn"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*args, **options)
        except refusals:
            return "refused"


def agree(name, *args, **options):
    ours, theirs = (outcome(getattr(module, name), *args, **options) for module in (metrics, sklearn.metrics))
    if isinstance(ours, str) or isinstance(theirs, str):
        assert str(ours) == str(theirs)
        return
    for found, expected in zip(ours, theirs, strict=True) if name in CURVES else [(ours, theirs)]:
        assert isinstance(found, np.ndarray) == isinstance(expected, np.ndarray)
        np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-13, strict=isinstance(found, np.ndarray))


def column(draw, values, size):
    return np.array(draw(st.lists(values, min_size=size, max_size=size)))


def weights(draw, size):
    # These add up without rounding, which would decide whether a point counts as intermediate.
    return np.append(column(draw, st.sampled_from([0, 0.25, 1, 1, 3.5]), size - 1), 1) if draw(st.booleans()) else None


@pytest.mark.parametrize("name", CURVES + AREAS)
@settings(max_examples=150)
@given(data=st.data())
def test_one_column_of_scores(path, name, data):
    draw, size = data.draw, data.draw(st.integers(1, 25))
    classes = draw(st.sampled_from(LABEL_SETS))
    labels = column(draw, st.sampled_from(classes), size)
    scores = column(draw, draw(st.sampled_from([st.floats(-5, 5), st.integers(-3, 3)])), size)
    options = {"sample_weight": weights(draw, size)}
    if name == "roc_auc_score":
        options["max_fpr"] = draw(st.sampled_from([None, None, 1, 0.5, 0.13, 0, 1.5]))
    elif draw(st.booleans()):
        options["pos_label"] = draw(st.sampled_from(classes))
    if name in CURVES[:3]:
        options["drop_intermediate"] = draw(st.booleans())
    agree(name, labels, scores, **options)


@pytest.mark.parametrize("name", AREAS)
@settings(max_examples=150)
@given(data=st.data())
def test_a_column_for_each_class_or_label(path, name, data):
    draw, size, width = data.draw, data.draw(st.integers(4, 20)), data.draw(st.integers(3, 4))
    scores = column(draw, st.integers(1, 5), size * width).reshape(size, width)
    scores = scores / scores.sum(axis=1, keepdims=True) * draw(st.sampled_from([1, 1, 1, 1, 2]))
    averages = ["macro", "weighted", "micro", "samples", None]
    options = {"average": draw(st.sampled_from(averages)), "sample_weight": weights(draw, size)}
    if draw(st.booleans()):
        labels = column(draw, st.integers(0, 1), size * width).reshape(size, width)
    else:
        classes = draw(st.sampled_from([[0, 1, 2, 3], ["ash", "elm", "oak", "yew"]]))[:width]
        labels = np.array([*classes[:2], *column(draw, st.sampled_from(classes), size - 2)])
        if name == "roc_auc_score":
            options["multi_class"] = draw(st.sampled_from(["ovr", "ovr", "ovo", "ovo", "raise"]))
            options["labels"] = draw(st.sampled_from([None, classes, classes, classes[::-1]]))
    agree(name, labels, scores, **options)


@pytest.mark.parametrize("name", CURVES + AREAS)
@pytest.mark.parametrize("decimals", [2, 5, 15])
def test_a_sample_of_many_blocks(path, name, decimals):
    labels, scores = binormal(300_000)
    agree(name, labels, scores.round(decimals))
    agree(name, labels, scores.round(decimals), sample_weight=np.arange(len(labels)) % 4 / 2)


@pytest.mark.parametrize("name", CURVES + AREAS)
@pytest.mark.parametrize(
    ("labels", "scores", "weight"),
    [
        ([], [], None),
        ([0, 1], [0.1], None),
        ([0, 1], [0.1, np.nan], None),
        ([0, 1, np.nan], [0.1, 0.2, 0.3], None),
        ([0, 1, np.inf], [0.1, 0.2, 0.3], None),
        ([0, 1, 1], [[0.9, 0.1], [0.2, 0.8], [0.3, 0.7]], None),
        ([0, 1], [0.1, 0.2], [1.0]),
        ([0, 1], [0.1, 0.2], [0.0, 0.0]),
        ([0, 1], [0.1, 0.2], [1.0, np.nan]),
        ([[[0, 1]]], [[[0.1, 0.2]]], None),
    ],
)
def test_what_scikit_learn_refuses_is_refused(path, name, labels, scores, weight):
    arrays = np.array(labels), np.array(scores)
    weight = None if weight is None else np.array(weight)
    assert outcome(getattr(sklearn.metrics, name), *arrays, sample_weight=weight) == "refused"
    with pytest.raises(InputError):
        getattr(metrics, name)(*arrays, sample_weight=weight)


@pytest.mark.parametrize("name", CURVES + AREAS)
def test_negative_weights_masked_cells_and_permuted_indexes_are_errors(path, name):
    function, labels, scores = getattr(metrics, name), np.array([0, 1, 1]), np.array([0.1, 0.2, 0.3])
    with pytest.raises(InputError, match="-1"):
        function(labels, scores, sample_weight=np.array([1.0, -1.0, 1.0]))
    with pytest.raises(InputError, match="missing"):
        function(labels, np.ma.array(scores, mask=[0, 1, 0]))
    with pytest.raises(InputError, match="different order"):
        function(pd.Series(labels), pd.Series(scores)[::-1])


@given(samples())
def test_infinite_and_extreme_scores_rank_like_any_other(path, sample):
    assert metrics.roc_auc_score(*sample) == share_of_pairs_won(*sample)


@pytest.mark.parametrize("labels_type", ["?", "i1", "u1", "i4", ">i8", "u8", "f4", "f8", ">f8"])
@pytest.mark.parametrize("scores_type", ["f2", "f4", ">f4", "f8", ">f8", "i1", "u2", "u4", "i8", "u8", "g"])
def test_every_type_stride_and_byte_order_gives_the_same_area(path, labels_type, scores_type):
    labels, scores = binormal(200)
    scores = np.round(10 * scores + 50)
    typed = labels.astype(labels_type)[::2], scores.astype(scores_type)[::2]
    typed[1].flags.writeable = False
    assert metrics.roc_auc_score(*typed) == share_of_pairs_won(labels[::2], scores[::2])


def test_one_class_warns_in_scikit_learns_category_at_the_callers_line(path):
    with pytest.warns(UndefinedMetricWarning) as caught:
        assert np.isnan(metrics.roc_auc_score(np.ones(3), np.arange(3.0)))
    assert caught[0].filename == __file__


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(0, 1)), max_size=6), st.sampled_from([list, sorted, reversed]))
def test_the_trapezoidal_area(points, arranged):
    x, y = np.array(list(arranged(points))).reshape(-1, 2).T
    agree("auc", x, y)


@pytest.mark.parametrize("name", [*CURVES, *AREAS, "auc"])
def test_every_parameter_of_scikit_learn_is_there_with_its_default(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters for module in (metrics, sklearn.metrics))
    assert [(key, ours[key].default) for key in ours if key in theirs] == [(key, theirs[key].default) for key in theirs]


def test_a_scorer_works_in_a_parallel_grid_search():
    features, labels = make_classification(200, random_state=0)
    scorer = sklearn.metrics.make_scorer(metrics.roc_auc_score, response_method="predict_proba")
    scoring, grid = {"ours": scorer, "theirs": "roc_auc"}, {"C": [0.01, 1]}
    search = GridSearchCV(LogisticRegression(), grid, scoring=scoring, refit=False, n_jobs=2, cv=3)
    results = search.fit(features, np.array(["no", "yes"])[labels]).cv_results_
    assert results["mean_test_ours"] == pytest.approx(results["mean_test_theirs"])


@pytest.mark.parametrize("size", [200, 5000, 160_000])
def test_rounded_sums_of_weights_add_no_points_after_the_last_positive(path, size):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        labels, weight = rng.random(size) < 0.3, rng.lognormal(size=size)
        scores = rng.standard_normal(size) + 2 * labels
        assert metrics.det_curve(labels, scores, sample_weight=weight)[2][0] == scores[labels].min()
        evaluation = evaluate(labels, scores, weight=weight)
        point = evaluation.at(min_recall=1.0)
        assert (point.threshold, point.fn) == (scores[labels].min(), 0)
