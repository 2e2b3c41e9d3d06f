import json
import pickle

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import roc_auc_score

from rocsolid import InputError, compare
from tests.comparison.test_comparison import figures, models
from tests.oracles import share_of_pairs_won

ROWS = 400
FOLD = np.arange(ROWS) % 4
OPTIONS = [
    {},
    {"weight": np.linspace(1, 4, ROWS), "count": 1 + np.arange(ROWS) % 3},
    {"cluster": np.arange(ROWS) // 12},
]


@pytest.mark.parametrize("options", OPTIONS)
def test_each_row_is_the_comparison_of_that_segment_alone(options, path):
    labels, scores = models(ROWS)
    table = compare(labels, scores, **options).by(3 - FOLD).table
    assert table.select("segment", "model").rows() == [(fold, name) for fold in range(4) for name in "bc"]
    for row in table.iter_rows(named=True):
        own = 3 - row["segment"] == FOLD
        subset = [{name: column[own] for name, column in given.items()} for given in (scores, options)]
        alone = compare(labels[own], subset[0], **subset[1]).roc_auc()
        found = alone.differences[row["model"]]
        assert (row["difference"], row["standard_error"], row["pvalue"]) == approx(
            (found.value, found.standard_error, found.pvalue)
        )
        assert row["baseline_roc_auc"] == approx(alone.estimates["a"].value)
        assert (row["adjusted_pvalue"] < 0.05) == (row["low"] > 0 or row["high"] < 0)
    assert table["adjusted_pvalue"].min() == approx(8 * table["pvalue"].min())


def test_the_mean_of_folds_has_their_mean_difference_and_their_pooled_error():
    labels, scores = models(ROWS, noises=(1, 0.5))
    folds = compare(labels, scores).by(FOLD)
    gaps = [
        np.diff([share_of_pairs_won(labels[k == FOLD], own[k == FOLD]) for own in scores.values()]) for k in range(4)
    ]
    found = folds.mean(weighting="equal").differences["b"]
    assert found.value == approx(np.mean(gaps))
    assert found.standard_error == approx(np.linalg.norm(folds.table["standard_error"]) / 4)
    redrawn = folds.mean(weighting="equal", method="bootstrap").differences["b"]
    assert redrawn.standard_error == approx(found.standard_error, rel=0.1)


def test_the_mean_of_one_segment_is_the_plain_comparison():
    comparison = compare(*models(ROWS))
    assert figures(comparison.by([0] * ROWS).mean(method="delong")) == approx(
        figures(comparison.roc_auc(method="delong"))
    )


@pytest.mark.parametrize("method", ["auto", "delong", "bootstrap"])
@pytest.mark.parametrize("options", OPTIONS)
def test_models_that_rank_alike_within_segments_differ_by_nothing(options, method):
    labels, scores = models(ROWS)
    comparison = compare(labels, {"old": scores["a"], "new": scores["a"] + FOLD}, **options)
    found = comparison.by(FOLD).mean(method=method, n_resamples=50).differences["new"]
    assert (found.value, found.pvalue, found.verdict) == (0, 1, "inconclusive")


def test_a_segment_with_one_class_stays_in_the_table_and_out_of_the_mean():
    labels, scores = models(ROWS)
    shop = np.where((labels == 1) & (FOLD == 0), "z", "a")
    shops = compare(labels, scores).by(shop)
    assert shops.table["difference"].is_null().to_list() == [False, False, True, True]
    assert (shops.n_groups, shops.n_groups_used) == (2, 1)
    assert "leaves out 1 of the 2" in str(shops.mean())
    assert str(pickle.loads(pickle.dumps(shops))) == str(shops)
    assert json.loads(json.dumps(shops.to_dict(), allow_nan=False))["segments"][2]["low"] is None


def test_segments_that_follow_from_the_label_have_a_table_and_no_mean():
    labels, scores = models(ROWS)
    classes = compare(labels, scores).by(labels)
    assert "in the mean: 0 of 2" in " ".join(str(classes).split())
    with pytest.raises(InputError, match="nothing to average"):
        classes.mean()


def test_segments_may_be_several_columns_with_gaps():
    labels, scores = models(ROWS)
    data = {"y": labels, **scores, "model": FOLD % 2, "half": [None, *FOLD[1:] // 2]}
    found = compare("y", ["a", "b"], data=data, missing="drop").by(["model", "half"])
    assert found.table.select("segment", "model", "segment_model", "half").row(1) == ("0 / 1", "b", 0, 1)
    assert (found.table["n_positive"] + found.table["n_negative"]).to_list() == [99, 100, 100, 100]
    assert "missing segment cost 1 of" in str(found)


METRICS = {"average_precision": {}, "partial_auc": {"fpr": (0, 0.2)}, "recall": {"max_fpr": 0.2}}


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("metric", METRICS)
def test_any_figure_is_compared_as_in_each_segment_alone(metric, options):
    labels, scores = models(ROWS, noises=(1, 0.5))
    folds = compare(labels, scores, **options).by(FOLD, metric=metric, max_fpr=0.2 if METRICS[metric] else None)
    for row in folds.table.iter_rows(named=True):
        own = row["segment"] == FOLD
        subset = [{name: column[own] for name, column in given.items()} for given in (scores, options)]
        alone = getattr(compare(labels[own], subset[0], **subset[1]), metric)(**METRICS[metric])
        assert (row[metric], row["pvalue"]) == approx((alone.estimates["b"].value, alone.differences["b"].pvalue))
    for method in ("auto", "bootstrap"):
        mean = folds.mean("equal", method=method, n_resamples=100).differences["b"]
        assert mean.low < mean.value == approx(folds.table["difference"].mean())
    assert alone.name.lower() in repr(pickle.loads(pickle.dumps(folds))).lower()


def test_average_precision_within_segments_is_that_of_a_breakdown():
    labels, scores = models(ROWS, noises=(1, 0.5))
    comparison, segment = compare(labels, scores, prevalence=0.01), np.where(labels & (FOLD == 0), 9, FOLD % 3)
    table = comparison.by(segment, metric="average_precision").table
    assert table["average_precision"].to_list() == approx(
        comparison["b"].by(segment).table["average_precision"].to_list()
    )
    assert table["difference"].is_null().to_list() == [False, False, False, True]


@pytest.mark.parametrize(
    "given", [{"metric": "auc"}, {"metric": "recall"}, {"max_fpr": 0.1}, {"standardize": True}], ids=str
)
def test_a_figure_that_is_not_fully_named_is_refused(given):
    with pytest.raises(InputError, match="metric"):
        compare(*models(ROWS)).by(FOLD, **given)


def test_a_standardized_area_is_that_of_each_segment_alone():
    labels, scores = models(ROWS, noises=(1, 0.5))
    row = compare(labels, scores).by(FOLD, metric="partial_auc", max_fpr=0.2, standardize=True).table.row(0, named=True)
    first = {name: column[FOLD == 0] for name, column in scores.items()}
    assert row["partial_auc"] == approx(roc_auc_score(labels[FOLD == 0], first["b"], max_fpr=0.2))
    alone = compare(labels[FOLD == 0], first).partial_auc(fpr=(0, 0.2), standardize=True).differences["b"]
    assert (row["difference"], row["standard_error"]) == approx((alone.value, alone.standard_error))


@pytest.mark.parametrize("max_fpr", [0, 1])
def test_recall_within_segments_takes_the_ends_of_the_curve(max_fpr):
    labels, scores = models(ROWS, noises=(1, 0.5))
    folds = compare(labels, scores).by(FOLD, metric="recall", max_fpr=max_fpr)
    of_folds = [[scores["b"][(fold == FOLD) & (labels == side)] for side in (1, 0)] for fold in range(4)]
    expected = [max_fpr or np.mean(positives > negatives.max()) for positives, negatives in of_folds]
    assert folds.table["recall"].to_list() == approx(expected)
    assert folds.mean("equal").estimates["b"].value == approx(np.mean(expected))


@pytest.mark.parametrize("metric", METRICS)
def test_a_report_draws_segments_under_the_name_of_their_figure(tmp_path, metric):
    comparison = compare(*models(ROWS))
    folds = comparison.by(FOLD, metric=metric, max_fpr=0.2 if METRICS[metric] else None)
    comparison.report(tmp_path / "report.html", breakdown=folds)
    within, name = (tmp_path / "report.html").read_text().partition("Within segments")[2], folds.summary().name
    assert f"{name} against the baseline" in within
    assert f"compared on {name} within segments".lower() in within.lower()
    assert "ROC AUC against" not in within


def test_a_report_refuses_the_segments_of_another_comparison(tmp_path):
    with pytest.raises(InputError, match="comes from another"):
        compare(*models(200)).report(tmp_path / "report.html", breakdown=compare(*models(ROWS)).by(FOLD))
