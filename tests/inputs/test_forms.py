"""Ordered categories, ignored labels, images of different sizes and the other forms that Python's inputs take."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.metrics import average_precision_score, roc_auc_score

import rocsolid
from rocsolid import InputError, evaluate, evaluate_multiclass, evaluate_multilabel

RNG = np.random.default_rng(2)
Y = RNG.integers(0, 2, 120)
S = 1 / (1 + np.exp(0.5 - Y - RNG.normal(size=120)))
LABELS = (RNG.random((120, 3)) < 0.4).astype(int)
SCORES = 1 / (1 + np.exp(-LABELS - RNG.normal(size=(120, 3))))
CODES, GRADES = (S * 4).astype(int), ["none", "mild", "marked", "severe"]
WORDS = np.take(GRADES, CODES).tolist()
SIZES = [(4, 6), (5, 3), (7, 7), (4, 8)]
IMAGE = np.repeat(range(4), [24, 15, 49, 32])


def images(pixels):
    return [pixels[..., at == IMAGE].reshape(*pixels.shape[:-1], *size) for at, size in enumerate(SIZES)]


@pytest.mark.parametrize(
    "scores",
    [
        pd.Categorical(WORDS, GRADES, ordered=True),
        pd.Series(pd.Categorical(3 - CODES, [3, 2, 1, 0], ordered=True)),
        pd.cut(S, [0, 0.25, 0.5, 0.75, 1]),
        pl.Series(WORDS, dtype=pl.Enum(GRADES)),
        pa.chunked_array([pa.array(pd.Categorical(WORDS, GRADES, ordered=True))]),
    ],
    ids=["pandas", "falling numbers", "intervals", "Polars", "Arrow"],
)
def test_ordered_categories_rank_in_their_order(scores):
    assert evaluate(Y, scores).sweep().equals(evaluate(Y, CODES).sweep())


def test_categories_need_one_order_and_are_no_weights():
    with pytest.raises(InputError, match="ordered categorical"):
        evaluate(Y, pd.Categorical(WORDS))
    with pytest.raises(InputError, match="Expected numbers"):
        evaluate(Y, S, weight=pd.Categorical(WORDS, GRADES, ordered=True))
    counts = rocsolid.Accumulator().update(Y, pd.Categorical(WORDS, GRADES, ordered=True))
    with pytest.raises(InputError, match="in one batch"):
        counts.update([1], pd.Categorical(["mild"], ordered=True))


@pytest.mark.parametrize(
    ("labels", "ignore"),
    [
        (np.append(Y, [255, 255]).astype(np.uint8), 255),
        (np.append(Y, [0.1, 2]).astype(np.float32), [0.1, 2, "unseen"]),
        ([*Y.tolist(), "void", "void"], "void"),
        (pd.Categorical([*np.take(["no", "yes"], Y), "?", "?"]), {"?"}),
        (pl.Series([*np.take(["no", "yes"], Y), "a", "b"]), np.array(["a", "b"])),
    ],
    ids=range(5),
)
def test_ignored_rows_are_counted_and_may_lack_a_score(labels, ignore):
    scores = np.append(S, [0.5, np.nan])
    found = evaluate(labels, scores, ignore=ignore)
    assert (found.roc_auc(), found.n_dropped) == (evaluate(Y, S).roc_auc(), 2)
    assert "2 rows with an ignored label" in str(found)
    counts = rocsolid.Accumulator(ignore=ignore).update(labels, scores).evaluate()
    both = rocsolid.compare(labels, {"a": scores, "b": -scores}, ignore=ignore)
    assert (counts.roc_auc().value, counts.n_dropped) == (both["a"].roc_auc().value, 2)
    with pytest.raises(InputError, match="1 missing value in the scores, at position 0"):
        evaluate(labels, np.append(np.nan, scores[1:]), ignore=ignore)


def test_ignored_rows_are_in_no_segment_or_period_out_of_core(monkeypatch):
    monkeypatch.setattr("rocsolid.engines.out_of_core.rows_that_fit", lambda *_: 10)
    frame = pl.DataFrame({"y": np.where(CODES == 1, 9, Y), "s": S, "t": IMAGE})
    frame = frame.with_columns(pl.col("y").shift(1))
    lazy = evaluate("y", "s", data=frame.lazy(), ignore=9, missing="drop")
    kept = evaluate("y", "s", data=frame.filter(pl.col("y").ne_missing(9)), missing="drop")
    assert lazy.counted.regroup is not None
    assert lazy.n_dropped == 1 + np.count_nonzero(CODES[:-1] == 1)
    for column in "roc_auc", "median_score":
        found, expected = (own.monitor("t", every="1i").table[column].to_list() for own in (lazy, kept))
        assert found == pytest.approx(expected)


def test_ignored_cells_leave_the_rest_of_their_row():
    known = RNG.random(LABELS.shape) > 0.4
    labels, scores = np.where(known, LABELS, -1), np.where(known, SCORES, np.nan)
    expected = np.mean([roc_auc_score(LABELS[own, at], SCORES[own, at]) for at, own in enumerate(known.T)])
    for form in np.asarray, pd.DataFrame:
        found = evaluate_multilabel(form(labels), form(scores), ignore=-1)
        assert found.roc_auc().value == pytest.approx(expected)
        assert (found.n_dropped, found.n_dropped_cells) == ((~known).all(axis=1).sum(), (~known).sum())
        with pytest.raises(InputError, match="missing value"):
            evaluate_multilabel(form(labels), form(scores[::-1]), ignore=-1)


def test_images_of_different_sizes_are_their_pixels_in_clusters():
    void, weight = np.where(CODES == 0, 255, Y), np.array([1, 2, 3, 4])
    found = pickle.loads(pickle.dumps(evaluate(images(void), images(S), weight=weight, ignore=255)))
    expected = evaluate(void, S, cluster=IMAGE, weight=weight[IMAGE], ignore=255)
    assert found.roc_auc() == expected.roc_auc()
    assert found.by(list("aabb")).table.equals(expected.by(np.take(list("aabb"), IMAGE)).table)
    with pytest.raises(InputError, match=r"Image 0 has the shape \(6, 4\)"):
        evaluate(images(Y), [image.T for image in images(S)])
    with pytest.raises(InputError, match="batches"):
        evaluate(
            *([own[:48].reshape(3, 4, 4), own[48:96].reshape(3, 4, 4), own[96:112].reshape(1, 4, 4)] for own in (Y, S))
        )


def test_images_of_different_sizes_may_have_classes_or_labels():
    classes = np.where(CODES == 0, 255, SCORES.argsort()[:, 0])
    found = evaluate_multiclass(images(classes), images(SCORES.T), ignore=255)
    assert found.roc_auc() == evaluate_multiclass(classes, SCORES, ignore=255, cluster=IMAGE).roc_auc()
    found = evaluate_multilabel(images(LABELS.T), images(SCORES.T))
    assert found.roc_auc() == evaluate_multilabel(LABELS, SCORES, cluster=IMAGE).roc_auc()


def test_sparse_labels_and_the_probabilities_of_a_multi_output_model():
    each = [np.c_[1 - column, column] for column in SCORES.T]
    for sparse in scipy.sparse.csr_array, scipy.sparse.csc_matrix:
        assert evaluate_multilabel(sparse(LABELS), each).roc_auc().value == pytest.approx(roc_auc_score(LABELS, SCORES))
    with pytest.raises(InputError, match="classes_"):
        evaluate_multilabel(LABELS, each, positive=0)


def test_a_label_without_positives_is_named_and_left_out_of_all_but_the_micro_average():
    labels, scores = np.c_[np.zeros(120, int), LABELS], np.c_[S, SCORES]
    found = evaluate_multilabel(labels, scores, names=["unseen", *"abc"])
    assert found.classes == found.table["class"].to_list() == [*"abc"]
    assert found.roc_auc().value == pytest.approx(roc_auc_score(LABELS, SCORES))
    assert found.average_precision(average="micro").value == pytest.approx(
        average_precision_score(labels.ravel(), scores.ravel())
    )
    assert ["unseen" in str(own) for own in (found, found.roc_auc(), found.roc_auc(average="micro"))] == [1, 1, 0]
    assert found["a"].roc_auc().value == pytest.approx(roc_auc_score(LABELS[:, 0], SCORES[:, 0]))
    assert "unseen" in str(
        rocsolid.compare_multilabel(labels, {"a": scores, "b": scores**2 + S[:, None]}, names=["unseen", *"abc"])
    )


def test_a_class_without_rows_is_left_out_unless_that_hides_which_column_is_whose():
    shares = SCORES / SCORES.sum(axis=1, keepdims=True)
    found = evaluate_multiclass(2 * Y, shares)
    expected = (roc_auc_score(1 - Y, shares[:, 0]) + roc_auc_score(Y, shares[:, 2])) / 2
    assert [found.roc_auc(strategy=own).value for own in ("ovr", "ovo")] == pytest.approx([expected] * 2)
    assert (found.to_dict()["left_out"], found.summary().remarks) == ([1], ())
    with pytest.raises(InputError, match="classes="):
        evaluate_multiclass(Y + 1, shares)
    with pytest.raises(InputError, match="class 1 has no rows"):
        evaluate_multiclass(2 * Y, shares, prevalence=[0.2, 0.3, 0.5])


def test_a_cluster_of_several_columns_is_their_combination():
    frame = pl.DataFrame({"y": Y, "s": S, "site": IMAGE, "bed": CODES.astype(str)})
    expected = evaluate(Y, S, cluster=4 * IMAGE + CODES).roc_auc().standard_error
    for cluster, data in (
        (["site", "bed"], frame),
        (("site", "bed"), frame.lazy()),
        ([IMAGE, CODES], frame),
        (frame["site", "bed"], frame),
    ):
        assert evaluate("y", "s", data=data, cluster=cluster).roc_auc().standard_error == pytest.approx(expected)


@pytest.mark.parametrize(("frequency", "every"), [("M", "1mo"), ("Q", "1q"), ("D", "1d"), ("h", "1h")])
def test_pandas_periods_stand_for_their_starts(frequency, every):
    periods = pd.period_range("2026-01-01", periods=4, freq=frequency)[IMAGE]
    for times in periods, pd.Series(periods), list(periods):
        found = evaluate(Y, S).monitor(times, every=every).table["roc_auc"].to_list()
        assert found == pytest.approx([roc_auc_score(Y[at == IMAGE], S[at == IMAGE]) for at in range(4)])


def test_a_probability_that_rounding_put_past_its_range_is_one():
    exact, rounded = np.append(S, [1, 0]), np.append(S, [np.nextafter(np.float32(1), 2), -1e-17])
    found, expected = (evaluate([*Y, 1, 0], own).calibration() for own in (rounded, exact))
    assert (found.brier, found.log_loss) == (expected.brier, expected.log_loss)
    with pytest.raises(InputError, match="needs probabilities"):
        evaluate([*Y, 1], [*S, 1.001]).calibration()


@pytest.mark.parametrize(
    ("names", "is_remarked"),
    [(["US", "u.s."], True), (["New York", "new-york "], True), (["Site 1", "site_1"], True)]
    + [(names, False) for names in (["A-", "A"], ["1.5", "15"], ["1-2", "12"], ["<5", ">5"], ["-1", "1"])],
)
def test_segments_that_look_alike_stay_apart_with_a_remark(names, is_remarked):
    found = evaluate(Y, S).by(names * 60)
    assert (found.n_groups, "letter case or punctuation" in str(found)) == (2, is_remarked)
