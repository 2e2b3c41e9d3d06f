import json
import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx  # noqa: PT013

from rocsolid import InputError, evaluate
from tests.engines.conftest import small_parts  # noqa: F401
from tests.every_metric import METRICS, by_definition, two_models

labels, scores, _ = two_models()
rng = np.random.default_rng(1)
DATA = pl.DataFrame({"y": labels, "s": scores, "g": rng.integers(0, 4, 1200), "w": rng.lognormal(0, 0.5, 1200)})
# Segment 4 has negatives alone, and segment 5 has positives alone.
LOPSIDED = DATA.with_columns(g=pl.when(pl.int_range(1200) < 200).then(4 + pl.col("y")).otherwise("g"))


def in_each_segment(metric, data, weight=None):
    parts = data.sort("g").partition_by("g")
    return [by_definition(metric, part["y"], part["s"], weight and part[weight]) for part in parts]


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("metric", METRICS)
def test_each_segment_and_the_mean_follow_the_definition(metric, weight):
    found = pickle.loads(pickle.dumps(evaluate("y", "s", data=DATA, weight=weight).by("g", metric=metric)))
    table, expected = found.table, in_each_segment(metric, DATA, weight)
    assert table.columns[:7] == ["segment", "n_positive", "n_negative", metric, "low", "high", "standard_error"]
    assert table[metric].to_list() == approx(expected)
    assert ((table["low"] < table[metric]) & (table[metric] < table["high"])).all()
    mean = found.mean()
    assert mean.value == approx(np.average(expected, weights=np.bincount(DATA["g"], weight and DATA[weight])))
    assert mean.least <= mean.low < mean.value < mean.high <= mean.most
    assert found.mean("equal").standard_error == approx(np.linalg.norm(table["standard_error"]) / 4)
    record = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert record["metric"] == record["mean"]["metric"] == metric
    assert record["pooled"]["value"] == approx(by_definition(metric, labels, scores, weight and DATA[weight]))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.usefixtures("small_parts")
def test_out_of_core_segments_keep_a_stated_prevalence(metric):
    held = evaluate("y", "s", data=DATA, prevalence=0.3).by("g", metric=metric)
    lazy = evaluate("y", "s", data=DATA.lazy(), prevalence=0.3, max_memory="1MB").by("g", metric=metric)
    assert_frame_equal(lazy.table, held.table)
    assert lazy.mean().value == approx(held.mean().value)
    if metric != "precision@top=100":  # A budget of rows counts the sample's own rows.
        weight = np.where(labels, 0.3 / labels.sum(), 0.7 / (1 - labels).sum())
        assert held.table[metric].to_list() == approx(in_each_segment(metric, DATA.with_columns(w=weight), "w"))


@pytest.mark.parametrize("options", [{}, {"prevalence": 0.1}, {"weight": "w"}, {"cluster": np.arange(1200) // 3}])
@pytest.mark.parametrize("metric", ["brier", "log_loss", "accuracy@threshold=0.6"])
def test_a_mean_over_rows_keeps_one_class_segments_and_equals_the_pooled_value(metric, options):
    evaluation = evaluate("y", "s", data=LOPSIDED, **options)
    found = evaluation.by("g", metric=metric)
    mean, pooled = found.mean(), evaluation.estimate(metric)
    assert (mean.value, mean.n_groups_used, mean.n_rows_used) == (approx(pooled.value), 6, 1200)
    redrawn = found.mean(method="bootstrap", n_resamples=300)
    assert redrawn.standard_error == approx(mean.standard_error, rel=0.2)
    if "prevalence" not in options:
        assert mean.standard_error == approx(pooled.standard_error, rel=0.05)


def test_a_mean_says_which_segments_have_no_value():
    found = evaluate("y", "s", data=LOPSIDED).by("g", metric="recall@threshold=0.5")
    assert found.table[found.metric].is_null().to_list() == [False] * 4 + [True, False]
    assert "the 5 of 6 segments that have a value" in " ".join(str(found.mean()).split())


def test_a_metric_that_no_segment_has_is_described_and_not_averaged():
    found = evaluate("y", "s", data=DATA).by("g", metric="precision@threshold=2")
    assert "No segment has a value" in str(found)
    with pytest.raises(InputError, match="nothing to average"):
        found.mean()


@pytest.mark.parametrize("cluster", [None, np.arange(1200) // 3])
@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_an_infinite_segment_makes_the_mean_infinite(method, cluster):
    sure = np.where(np.arange(1200) == labels.argmax(), 0, scores)
    mean = evaluate(labels, sure, cluster=cluster).by(DATA["g"], metric="log_loss").mean(method=method)
    assert (mean.value, mean.low) == (np.inf, None)
    assert "infinite" in mean.remarks[0]


def test_the_largest_segments_and_the_pooled_rows_keep_a_stated_prevalence():
    data = DATA.with_columns(pl.col("g").replace(3, None))
    found = evaluate("y", "s", data=data, prevalence=0.1, missing="drop").by("g", metric="brier")
    summary = found.summary(most_segments=2)
    assert_frame_equal(summary.segments, found.table.filter(pl.col("segment").is_in(list(summary.segments["segment"]))))
    assert summary.pooled.value == approx(summary.mean.value)


def test_scores_that_do_not_suit_the_metric_are_refused_at_once():
    with pytest.raises(InputError, match="needs probabilities"):
        evaluate(labels, 10 * scores).by(DATA["g"], metric="brier")


def test_the_chart_and_the_report_follow_the_metric_and_its_direction(tmp_path):
    from matplotlib.figure import Figure

    found = evaluate("y", "s", data=DATA).by("g", metric="log_loss")
    ax = found.plot(ax=Figure().subplots())
    assert ax.get_xlabel().startswith("Log loss")
    assert ax.lines[0].get_xdata() == approx(found.table["log_loss"].to_numpy())
    found.report(tmp_path / "a.html")
    assert f"from {found.table['log_loss'].max():.4f} in the weakest" in (tmp_path / "a.html").read_text("utf-8")
