import json
import pickle
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx  # noqa: PT013
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from benchmarks.weak_segments import customers
from rocsolid import InputError, evaluate
from tests.every_metric import METRICS, by_definition, two_models

table, labels, scores, is_weak = customers(np.random.default_rng(0), n_columns=4, prevalence=0.3, weak_auc=0.6)
PAIR = "country = BR and age >= 65"


def test_a_planted_pair_is_the_only_finding_and_has_the_figures_of_its_rows(tmp_path):
    evaluation = evaluate(labels, scores)
    found = evaluation.weak_segments(table)
    (row,) = found.table.to_dicts()
    assert (row["segment"], row["n_rows"], row["is_expected"]) == (PAIR, is_weak.sum(), False)
    assert row["elsewhere"] == approx(roc_auc_score(labels[~is_weak], scores[~is_weak]))
    own = evaluate(labels[is_weak], scores[is_weak]).roc_auc()
    assert (row["value"], row["low"], row["high"]) == approx((own.value, own.low, own.high))
    assert json.loads(json.dumps(pickle.loads(pickle.dumps(found)).to_dict(), allow_nan=False))["segments"] == [row]
    evaluation.report(tmp_path / "a.html", weak_segments=found)
    found.report(tmp_path / "b.html")
    assert all("age &gt;= 65" in (tmp_path / name).read_text("utf-8") for name in ("a.html", "b.html"))


@pytest.mark.parametrize("kind", ["plain", "weighted", "clustered"])
def test_a_model_without_a_weak_segment_seldom_has_a_finding(kind):
    rng, n_found = np.random.default_rng(0), 0
    for _ in range(30):
        columns, y, s, _ = customers(rng, 3000, 4)
        rows = np.arange(3000) // (5 if kind == "clustered" else 1)
        options = {"weighted": {"weight": rng.lognormal(size=3000)}, "clustered": {"cluster": rows}}.get(kind, {})
        n_found += len(evaluate(y[rows], s[rows], **options).weak_segments(columns[rows]).table) > 0
    assert n_found <= 3


def test_findings_come_worst_first():
    y, good, poor = two_models(12_000)
    kind = np.array(list("abcdef"))[np.arange(12_000) % 6]
    found = evaluate(y, np.select([kind == "b", kind == "e"], [poor, 1 - poor], good)).weak_segments({"kind": kind})
    assert found.table["segment"].to_list() == ["kind = e", "kind = b"]


@pytest.mark.parametrize("metric", [name for name in METRICS if "top=100" not in name])
def test_any_metric_finds_where_it_is_worse(metric):
    y, good, poor = two_models(4000)
    is_poor = np.arange(4000) % 4 == 0
    found = evaluate(y, np.where(is_poor, 1 - poor, good)).weak_segments({"poor": is_poor}, metric=metric)
    assert found.table.select("segment", "value").rows() == [
        ("poor = True", approx(by_definition(metric, y[is_poor], 1 - poor[is_poor])))
    ]


def test_a_segment_that_the_model_s_own_feature_makes_hard_is_told_apart():
    rng = np.random.default_rng(0)
    x, other = rng.standard_normal((2, 40_000))
    chance = expit(3 * x + other / 2)
    found = evaluate(rng.random(40_000) < chance, chance).weak_segments({"x": x})
    assert len(found.table)
    assert found.table["is_expected"].mean() > 0.7
    assert "a feature that the model uses" in " ".join(str(found).split())


def test_a_score_that_follows_a_column_gives_no_idle_condition_and_no_segment_that_does_as_well_as_the_rest():
    rng = np.random.default_rng(0)
    hour, carrier, idle = rng.integers(0, 12, 40_000), rng.integers(0, 5, 40_000), rng.random(40_000)
    chance = expit(hour / 4 + (carrier == 0) - 2 + rng.normal(0, 0.3, 40_000))
    columns = {"hour": hour, "carrier": carrier.astype(str), "idle": idle}
    found = evaluate(rng.random(40_000) < chance, chance).weak_segments(columns).table
    assert len(found) > 1
    assert (found["value"] < found["elsewhere"] - 0.01).all()
    assert not found["segment"].str.contains("idle").any()


def test_counts_lower_scores_and_dates_change_nothing_but_the_words():
    count = np.arange(len(labels)) % 3
    rows, columns = np.repeat(np.arange(len(labels)), count), table.select("country", "age")
    counted = evaluate(labels, -scores, count=count, direction="lower").weak_segments(columns).table
    repeated = evaluate(labels[rows], scores[rows]).weak_segments(columns[rows]).table
    assert_frame_equal(counted.drop("expected"), repeated.drop("expected"))
    days = columns.with_columns(age=pl.col("age").cast(pl.Date).cast(pl.String))
    assert f"age >= {date(1970, 3, 1):%Y-%m}" in evaluate(labels, scores).weak_segments(days).table["segment"][0]


def test_missing_values_are_refused_or_are_a_segment():
    columns = {"age": np.where(is_weak, np.nan, table["x2"]), "same": np.ones(len(labels))}
    with pytest.raises(InputError, match="missing"):
        evaluate(labels, scores).weak_segments(columns)
    assert evaluate(labels, scores, missing="drop").weak_segments(columns).table["segment"].to_list() == [
        "age is missing"
    ]


def test_a_search_that_finds_nothing_says_so_and_what_it_left_out():
    found = evaluate(labels, scores).weak_segments({"id": np.arange(len(labels)).astype(str)})
    assert found.table.schema["segment"] == pl.String
    assert "No segment has a worse AUC" in str(found)
    assert "Only the 100 commonest" in str(found)
    with pytest.raises(InputError, match="at most 50 columns"):
        evaluate([0, 1], [0, 1]).weak_segments({str(name): [0, 1] for name in range(51)})


def test_a_number_of_top_rows_is_refused_since_it_makes_every_small_segment_weak():
    with pytest.raises(InputError, match="top=10%"):
        evaluate(labels, scores).weak_segments(table, metric="precision@top=100")


@pytest.mark.parametrize(("n_positive", "finding"), [(19, "There are too few rows"), (20, "No segment has a worse")])
def test_too_few_rows_are_not_taken_for_a_model_without_a_weak_segment(n_positive, finding):
    rng = np.random.default_rng(0)
    found = evaluate(np.arange(500) < n_positive, rng.random(500)).weak_segments({"x": rng.random(500)})
    assert found.lead().startswith(finding)
