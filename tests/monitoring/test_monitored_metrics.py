import json
import math
import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx  # noqa: PT013
from scipy.special import expit, logit

from benchmarks.monitoring import small_weeks
from rocsolid import InputError, evaluate
from rocsolid.measures.losses import LOG_LOSS
from tests.engines.conftest import small_parts  # noqa: F401
from tests.every_metric import CALIBRATING, METRICS, by_definition, two_models

labels, good, poor = two_models(6000)
week = np.arange(6000) // 1000
UNBOUNDED = LOG_LOSS._replace(least=-math.inf)


def monitored(scores, metric, reference=4, **options):
    return evaluate(labels, scores, **options).monitor(week, every="1i", reference=reference, metric=metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.usefixtures("small_parts")
def test_each_period_follows_the_definition_in_memory_and_out_of_core(metric):
    data = pl.DataFrame({"y": labels, "s": good, "t": week}).gather_every(4)
    held, lazy = (
        evaluation.monitor("t", every="1i", metric=metric)
        for evaluation in (evaluate("y", "s", data=data), evaluate("y", "s", data=data.lazy(), max_memory="1MB"))
    )
    expected = [by_definition(metric, part["y"], part["s"]) for part in data.partition_by("t")]
    assert held.table[metric].to_list() == approx(expected)
    assert held.reference.low < np.mean(expected[:4]) < held.reference.high
    assert_frame_equal(lazy.table, pickle.loads(pickle.dumps(held)).table)
    record = json.loads(json.dumps(held.to_dict(), allow_nan=False))
    assert record["metric"] == record["reference"]["metric"] == metric


@pytest.mark.parametrize("is_evaluation", [False, True])
@pytest.mark.parametrize("metric", [*METRICS, UNBOUNDED])
def test_only_a_change_for_the_worse_raises_an_alert(metric, is_evaluation):
    alerts = []
    for before, after in ((good, poor), (poor, good), (good, good)):
        reference = evaluate(labels, before) if is_evaluation else 4
        alerts.append(monitored(np.where(week < 4, before, after), metric, reference).alerts["period"].to_list())
    assert alerts[0] in ([4, 5], [5])
    assert alerts[1:] == [[], []]


@pytest.mark.parametrize("metric", ["log_loss", "eer", "precision@threshold=0.6"])
def test_copies_of_a_row_in_one_cluster_add_no_evidence(metric):
    copies = evaluate(np.repeat(labels, 5), np.repeat(good, 5), cluster=np.arange(30000) // 5)
    found = copies.monitor(np.repeat(week, 5), every="1i", metric=metric).reference
    assert found.standard_error == approx(monitored(good, metric).reference.standard_error, rel=0.1)


@pytest.mark.parametrize("metric", ["ks", "precision@threshold=0.7", "recall@min_precision=0.7"])
@pytest.mark.parametrize("sizes", [[300] * 20, [100] * 12 + [2000] * 6])
def test_false_alerts_stay_rare_where_a_metric_rests_on_few_rows(sizes, metric):
    rng = np.random.default_rng(0)
    runs = (small_weeks(rng, sizes).monitor("week", every="1i", reference=12, metric=metric) for _ in range(25))
    assert sum(len(run.alerts) > 0 for run in runs) <= 2


def test_a_period_of_one_class_is_tested_if_the_metric_has_a_value_there():
    found = evaluate(labels * (week < 5), good).monitor(week, every="1i", metric="brier")
    assert found.alerts["period"].to_list() == [5]


def test_an_infinite_loss_is_an_alert_and_no_reference():
    sure = np.where((week == 4) & (labels == 1) & (good < 0.05), 0, good)
    assert monitored(sure, "log_loss").alerts["period"].to_list() == [4]
    for reference in (5, evaluate(labels, sure)):
        with pytest.raises(InputError, match="infinite in the reference"):
            monitored(sure, "log_loss", reference)


@pytest.mark.parametrize("metric", CALIBRATING)
def test_a_metric_without_a_better_direction_alerts_on_a_change_either_way(metric):
    changed = (expit(shift + stretch * logit(good)) for shift, stretch in ((1, 0.5), (-2, 2), (0, 1)))
    runs = [monitored(np.where(week < 4, good, later), metric) for later in changed]
    assert [run.is_alerting for run in runs] == [True, True, False]
    assert "has changed beyond" in " ".join(str(runs[0]).split())


def test_the_text_and_the_chart_follow_the_metric_and_its_direction(tmp_path):
    from matplotlib.figure import Figure

    found = monitored(np.where(week < 4, good, poor), "log_loss")
    assert found.plot(ax=Figure().subplots()).lines[0].get_ydata() == approx(found.table["log_loss"].to_numpy())
    found.report(tmp_path / "a.html")
    assert "The log loss has risen beyond" in (tmp_path / "a.html").read_text("utf-8")
