import json
import pickle

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from rocsolid import InputError, evaluate, evaluate_multiclass, evaluate_multilabel
from tests.every_metric import METRICS, two_models
from tests.multiclass.samples import AVERAGES, KINDS, MIX, averages_by_definition, logits_of, sample_of

SEGMENT = np.random.default_rng(5).choice(3, 600, p=[0.3, 0.3, 0.4])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_segment_has_the_estimate_of_its_own_rows(metric, kind):
    evaluating, labels, scores = sample_of(kind, 600)
    weight, cluster = np.random.default_rng(1).exponential(size=600), np.arange(600) // 3
    for average in ("macro", "micro"):
        found = evaluating(labels, scores, weight=weight, cluster=cluster).by(SEGMENT, metric=metric, average=average)
        own = [
            evaluating(labels[at], scores[at], weight=weight[at], cluster=cluster[at]).estimate(metric, average)
            for at in np.arange(3)[:, None] == SEGMENT
        ]
        values = [each.value for each in own]
        assert np.column_stack([found.table[name] for name in (metric, "low", "high")]) == approx(
            np.array([(each.value, each.low, each.high) for each in own])
        )
        assert found.mean("equal").value == approx(np.mean(values))
        assert found.mean().value == approx(np.average(values, weights=np.bincount(SEGMENT, weight)))
        assert found.mean().low < found.mean().value < found.mean().high


@pytest.mark.parametrize("metric", ["average_precision", "brier", "f1@threshold=0.6"])
@pytest.mark.parametrize("kind", KINDS)
def test_segments_reach_a_stated_prevalence_together(metric, kind):
    evaluating, labels, scores = sample_of(kind, 600)
    if kind == "classes":
        weight = (MIX / np.bincount(labels))[labels]
    else:
        weight = np.where(labels == 1, MIX / (labels == 1).sum(axis=0), (1 - MIX) / (labels == 0).sum(axis=0))
    expected = [
        averages_by_definition(metric, labels[at], scores[at], weight[at]) for at in np.arange(3)[:, None] == SEGMENT
    ]
    found = evaluating(labels, scores, prevalence=MIX)
    values = [found.by(SEGMENT, metric=metric, average=average).table[metric] for average in AVERAGES]
    assert np.column_stack(values) == approx(np.array(expected))


@pytest.mark.parametrize("n_segments", [3, 100])
@pytest.mark.parametrize("weighting", ["rows", "equal"])
@pytest.mark.parametrize("cluster", [None, np.arange(1200) // 4])
def test_the_mean_of_one_label_has_about_the_error_of_a_grouped_auc(n_segments, weighting, cluster):
    labels, scores, _ = two_models()
    segment = np.random.default_rng(1).integers(0, n_segments, 1200)
    expected = evaluate(labels, scores, cluster=cluster).by(segment).mean(weighting)
    found = evaluate_multilabel(labels[:, None], scores[:, None], cluster=cluster).by(segment).mean(weighting)
    assert (found.value, found.n_rows_used) == approx((expected.value, expected.n_rows_used))
    assert found.standard_error == approx(expected.standard_error, rel=1e-3 if cluster is None else 0.15)


def test_a_segment_that_lacks_classes_says_so():
    labels, scores = logits_of(600)
    segment = np.where(np.arange(600) < 300, "all", np.where(labels == 2, "one", "two"))
    found, two = evaluate_multiclass(labels, scores).by(segment, strategy="ovo"), segment == "two"
    assert found.table["n_classes"].to_list() == [3, 0, 2]
    assert found.table["roc_auc"][1] is None
    assert found.table["roc_auc"][2] == approx(evaluate_multiclass(labels[two], scores[two, :2]).roc_auc().value)
    assert "In 1 of the 3 segments" in repr(found)
    assert "2 of 3 segments that have a value" in repr(found)
    useless = evaluate_multiclass(labels, scores).by(labels)
    assert "No segment has a value" in repr(useless)
    with pytest.raises(InputError, match="nothing to average"):
        useless.mean()


def test_segments_come_from_the_data_and_the_result_survives_pickle_and_json():
    labels, scores = logits_of(600)
    site = pl.Series(SEGMENT).cast(str).scatter(0, None)
    data = pl.DataFrame(scores, schema=["0", "1", "2"]).with_columns(y=labels, site=site)
    found = evaluate_multiclass("y", ["0", "1", "2"], data=data, missing="drop").by("site", metric="eer")
    assert (found.n_dropped, found.table["n_rows"].sum()) == (1, 599)
    assert found.table["eer"].to_list() == approx(
        evaluate_multiclass(labels[1:], scores[1:]).by(SEGMENT[1:], metric="eer").table["eer"].to_list()
    )
    assert json.loads(json.dumps(pickle.loads(pickle.dumps(found)).to_dict(), allow_nan=False)) == found.to_dict()
    assert len(found.plot().get_yticklabels()) >= 3


def test_too_many_segments_are_refused():
    with pytest.raises(InputError, match="at most 20,000 segments"):
        evaluate_multiclass(*logits_of(20_001)).by(np.arange(20_001))
