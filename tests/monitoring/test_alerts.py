import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx  # noqa: PT013

from benchmarks.monitoring import monitored, simulated, varying
from rocsolid import InputError, evaluate


def said(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(("least", "most", "per_week"), [(0, 0, 1), (0.015, 0.05, 1), (0.03, 0.1, 7)])
def test_an_unchanged_model_seldom_alerts_however_it_varies(least, most, per_week):
    rng = np.random.default_rng(0)
    assert sum(len(monitored(varying(rng, least, most, per_week), 8).alerts) > 0 for _ in range(30)) <= 3


def test_a_small_drop_is_found_where_nothing_varies():
    rng = np.random.default_rng(0)
    assert sum(len(monitored(simulated(rng, [0.85] * 8 + [0.8] * 4), 8).alerts) > 0 for _ in range(40)) >= 32


def test_the_stated_variation_is_that_of_the_quiet_periods():
    rng = np.random.default_rng(0)
    aucs = 0.8 + 0.03 * rng.standard_normal((6, 60))
    found = [monitored(simulated(rng, [*own, *[0.5] * 40]), 8) for own in aucs]
    assert np.mean([own.variation for own in found]) == approx(aucs.std(), rel=0.15)
    assert all(own.table["alert"][61:].all() for own in found)
    assert monitored(simulated(rng, [0.8] * 60), 8).variation < 0.01


@pytest.mark.parametrize("deviation", [0, 0.03])
def test_the_stated_smallest_drop_is_where_alerts_begin(deviation):
    rng = np.random.default_rng(1)
    quiet = list(0.85 + deviation * rng.standard_normal(20))

    def run(more):
        return monitored(simulated(np.random.default_rng(0), quiet + more, 1000, 1000), 8)

    before = run([])
    after = [run([before.reference.value - times * before.smallest_drop] * 4) for times in (0.5, 1.4)]
    assert [own.is_alerting for own in after] == [False, True]
    assert f"{before.smallest_drop:.2g} over the next 4 periods" in said(before)


def test_a_dead_model_is_caught_at_once_though_its_days_are_clusters():
    rng, day = np.random.default_rng(0), np.arange(70).repeat(500)
    labels = rng.random(len(day)) < 0.25
    scores = rng.standard_normal(len(day)) + labels * np.where(day < 56, rng.normal(1, 0.2, 70)[day], 0)
    assert evaluate(labels, scores, cluster=day).monitor(day // 7, every="1i", reference=8).is_alerting


def test_a_drop_within_the_margin_raises_no_alert():
    evaluation = simulated(np.random.default_rng(0), [0.85] * 8 + [0.75] * 6)
    found = [monitored(evaluation, 8, margin=margin) for margin in (0, 0.03, 0.1)]
    assert [own.is_alerting for own in found] == [True, True, False]
    assert found[2].smallest_drop > 0.1
    for margin in (-0.1, 5, np.nan):
        with pytest.raises(InputError, match="margin"):
            monitored(evaluation, 8, margin=margin)


@pytest.mark.parametrize(("reference", "words"), [(8, "at most 5%"), (5, "at most 8%"), (3, "no rate of false")])
def test_only_a_rate_that_was_measured_is_stated(reference, words):
    assert words in said(monitored(simulated(np.random.default_rng(0), [0.85] * 10, 20, 80), reference))


@pytest.mark.parametrize("change", [lambda s: s + 1, lambda s: s - 1, lambda s: 3 * s, lambda s: 0 * s + 2])
def test_drift_is_marked_before_the_labels_come_and_is_no_alert(change):
    rng, week = np.random.default_rng(0), np.arange(12).repeat(1000)
    labels = rng.random(len(week)) < 0.2
    scores = rng.standard_normal(len(week)) + labels
    scores = np.where(week < 9, scores, change(scores))
    evaluation = evaluate(np.where(week < 8, labels, np.nan), scores, missing="drop")
    found = evaluation.monitor(week, every="1i", reference=6, threshold=1.5)
    assert found.table["flagged_share"].to_numpy() == approx((scores >= 1.5).reshape(12, -1).mean(axis=1))
    for mark in ("scores_drifted", "flagged_drifted"):
        assert found.table[mark].arg_true().to_list() in ([9, 10, 11], [10, 11])
    assert (found.is_drifting, found.is_alerting, len(found.alerts)) == (True, False, 0)
    assert "There is drift in the scores" in said(found)
    legend = found.plot(ax=Figure().subplots(), metric="flagged_share").get_legend()
    assert "Drift" in [text.get_text() for text in legend.get_texts()]


def test_scores_that_come_in_bunches_are_seldom_marked_as_drifting():
    rng, day, n_marked = np.random.default_rng(0), np.arange(210).repeat(40), 0
    for _ in range(20):
        evaluation = evaluate(rng.random(len(day)) < 0.3, rng.standard_normal(210)[day] + rng.normal(0, 0.3, len(day)))
        n_marked += evaluation.monitor(day // 7, every="1i", reference=8).table["scores_drifted"].any()
    assert n_marked <= 3


def test_a_period_that_has_just_begun_does_not_end_an_alert_but_a_whole_one_does():
    rng, week = np.random.default_rng(0), np.arange(11).repeat(500)
    labels = np.arange(len(week)) % 4 == 0
    scores = rng.standard_normal(len(week)) + labels * np.select([week < 8, week < 10], [1.5, 0], 9)
    found = [evaluate(labels[:n], scores[:n]).monitor(week[:n], every="1i", reference=8) for n in (5008, 5500)]
    assert [(own.table["roc_auc"][-1], own.is_alerting) for own in found] == [(1, True), (1, False)]


def test_a_reference_with_empty_periods_says_how_many_were_used():
    week = np.repeat([0, 3, 4], 4)
    found = evaluate([0, 1] * 6, np.arange(12)).monitor(week, every="1i", reference=4)
    assert "in the first 4 periods, of which 2 could be used" in said(found)
