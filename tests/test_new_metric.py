"""A metric that is defined in one file, and known to nothing else, works in every analysis."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_ind
from sklearn.linear_model import LogisticRegression

import rocsolid
from rocsolid.cli import run
from rocsolid.measures import names
from tests.every_metric import two_models
from tests.new_metric import TJUR

LABELS, GOOD, POOR = two_models(2400)
WEEK = np.arange(2400) // 300
FRAME = pl.DataFrame({"y": LABELS, "good": GOOD, "poor": POOR, "week": WEEK})


def tjur(labels, scores):
    return scores[labels == 1].mean() - scores[labels == 0].mean()


@pytest.mark.parametrize("method", ["auto", "delong", "bootstrap"])
def test_its_interval_is_close_to_that_of_welchs_test(method):
    found = rocsolid.evaluate(LABELS, GOOD).estimate(TJUR, method=method)
    welch = ttest_ind(GOOD[LABELS == 1], GOOD[LABELS == 0], equal_var=False).confidence_interval()
    assert found.value == pytest.approx(tjur(LABELS, GOOD))
    assert (found.low, found.high) == pytest.approx(welch, abs=0.1 * (welch.high - welch.low))
    assert rocsolid.gate(found, at_least=0.4)


def test_it_has_one_value_wherever_the_rows_are_counted():
    torch = pytest.importorskip("torch")
    batches = rocsolid.Accumulator().update(LABELS[:999], GOOD[:999]).update(LABELS[999:], GOOD[999:])
    found = [
        rocsolid.score(TJUR, LABELS, GOOD),
        batches.evaluate().estimate(TJUR).value,
        rocsolid.evaluate("y", "good", data=FRAME.lazy(), max_memory="1MB").estimate(TJUR).value,
        rocsolid.evaluate(LABELS, GOOD, cluster=np.arange(2400) // 4).estimate(TJUR).value,
        rocsolid.torch.Score(TJUR)(torch.tensor(GOOD), torch.tensor(LABELS)).item(),
    ]
    assert found == pytest.approx([tjur(LABELS, GOOD)] * len(found))


def test_it_compares_models_overall_and_within_segments():
    comparison = rocsolid.compare("y", ["poor", "good"], data=FRAME)
    difference = comparison.estimate(TJUR).differences["good"]
    assert (difference.value, difference.verdict) == (pytest.approx(tjur(LABELS, GOOD) - tjur(LABELS, POOR)), "better")
    assert rocsolid.gate(comparison.by("week", metric=TJUR).mean())


def test_it_breaks_down_by_segment_and_raises_an_alert():
    scores = np.where(WEEK < 6, GOOD, POOR)
    evaluation = rocsolid.evaluate(LABELS, scores)
    breakdown = pickle.loads(pickle.dumps(evaluation.by(WEEK, metric=TJUR)))
    expected = [tjur(LABELS[week == WEEK], scores[week == WEEK]) for week in range(8)]
    assert breakdown.table["tjur"].to_list() == pytest.approx(expected)
    assert breakdown.mean("equal").value == pytest.approx(np.mean(expected))
    assert evaluation.monitor(WEEK, every="1i", metric=TJUR).alerts["period"].to_list() == [6, 7]


def test_it_averages_over_classes():
    good, poor = (np.column_stack([1 - scores, scores]) for scores in (GOOD, POOR))
    assert rocsolid.evaluate_multiclass(LABELS, good).estimate(TJUR).value == pytest.approx(tjur(LABELS, GOOD))
    assert rocsolid.gate(rocsolid.compare_multiclass(LABELS, {"poor": poor, "good": good}).estimate(TJUR))


def test_it_scores_an_estimator():
    model = LogisticRegression().fit(GOOD[:, None], LABELS)
    expected = tjur(LABELS, model.predict_proba(GOOD[:, None])[:, 1])
    assert rocsolid.scorer(TJUR)(model, GOOD[:, None], LABELS) == pytest.approx(expected)


def test_once_it_is_listed_by_name_the_commands_and_the_report_have_it(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(names.PLAIN, TJUR.name, TJUR)
    monkeypatch.chdir(tmp_path)
    FRAME.write_csv("a.csv")
    words = ["a.csv", "--label", "y", "--score", "good", "--metric", "tjur"]
    assert run(["eval", *words, "--by", "week", "--json", "--report", "a.html"]) == 0
    assert json.loads(capsys.readouterr().out)["tjur"]["value"] == pytest.approx(tjur(LABELS, GOOD))
    assert f"coefficient is {tjur(LABELS, GOOD):.4f}" in (tmp_path / "a.html").read_text("utf-8")
    assert run(["gate", *words, "--baseline", "poor", "--margin", "0"]) == 0
    assert run(["monitor", *words, "--time", "week", "--every", "1i"]) == 0
