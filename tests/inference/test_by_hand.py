"""The steps of docs/methods.md, followed with none of our code, give the ends that we print."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

import rocsolid
from tests.every_metric import METRICS, RATES, two_models
from tests.inference import by_hand

LABELS, GOOD, POOR = two_models(60)
RNG = np.random.default_rng(1)
DESIGNS = {
    "plain": {},
    "audit": {"weight": np.where(GOOD > 0.5, 1, 5) * RNG.uniform(1, 2, 60)},
    "clusters": {"cluster": RNG.integers(0, 15, 60)},
}
DESIGNS["weighted clusters"] = DESIGNS["audit"] | DESIGNS["clusters"]
SCORES = {"good": GOOD, "poor": POOR, "close": (2 * GOOD + POOR) / 3, "tied": 0.05 + 0.9 * GOOD.round(1)}
AREAS_AND_LOSSES = ["roc_auc", "average_precision", "partial_auc@max_fpr=0.31", "brier"]
UNDER_A_LIMIT = [
    *("recall@max_fpr=0.21", "precision@max_fpr=0.21", "fpr@min_recall=0.71", "f1@min_recall=0.71"),
    *("recall@min_precision=0.83", "precision@top=41%", "eer"),
]
AT_A_THRESHOLD = ["recall@threshold=0.6", "precision@threshold=0.6", "f1@threshold=0.6", "accuracy@threshold=0.6"]


def rows_of(scores, design):
    return by_hand.Rows(LABELS, SCORES[scores], **{"weight": np.ones(60)} | DESIGNS[design])


@cache
def figure(metric, scores, design):
    rows, (name, _, rule) = rows_of(scores, design), metric.partition("@")
    keyword, _, text = rule.partition("=")
    limit = float(text.replace("%", "e-2") or 0)
    if name == "ks":
        return by_hand.best(RATES["youden"], rows, 1, (-1, 1))
    if name == "eer":
        return by_hand.equal_error_rate(rows)
    if keyword == "threshold":
        return by_hand.held(RATES[name], rows, np.sum(rows.distinct >= limit))
    if name in RATES:
        return by_hand.under_a_limit(RATES[name], rows, keyword, limit)
    return by_hand.smooth(metric, rows, (0, {"partial_auc": limit, "log_loss": 1e7}.get(name, 1)))


def ends(found):
    return pytest.approx([found.low, found.high], abs=1e-5)


@pytest.mark.parametrize("metric", [*AREAS_AND_LOSSES, "log_loss", *AT_A_THRESHOLD, *UNDER_A_LIMIT, "ks"])
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("scores", ["good", "tied"])
def test_the_steps_give_both_ends(path, metric, design, scores):
    evaluation = rocsolid.evaluate(LABELS, SCORES[scores], **DESIGNS[design])
    for level in (0.95, 0.8):
        expected = figure(metric, scores, design).ends(level)
        assert np.maximum(expected, 0) == ends(evaluation.estimate(metric, confidence_level=level))


@pytest.mark.parametrize("design", DESIGNS)
def test_a_least_cost_starts_from_a_worse_one_at_its_upper_end(design):
    def cost(*cells):
        return RATES["fnr"](*cells) + 0.7 / 0.3 * RATES["fpr"](*cells)

    expected = by_hand.best(cost, rows_of("good", design), -1, (0, 1 / 0.3)).ends()
    found = rocsolid.evaluate(LABELS, GOOD, **DESIGNS[design]).estimate("min_dcf@prevalence=0.3")
    assert np.minimum(expected, 1) == ends(found)


@pytest.mark.parametrize("name", ["lift", "positive_likelihood_ratio", "negative_likelihood_ratio"])
@pytest.mark.parametrize("design", DESIGNS)
def test_a_ratio_is_the_odds_of_a_share(name, design):
    rows = rows_of("good", design)
    share = by_hand.held(lambda *cells: 1 - 1 / (1 + RATES[name](*cells)), rows, np.sum(GOOD >= 0.6)).ends()
    found = rocsolid.evaluate(LABELS, GOOD, **DESIGNS[design]).estimate(f"{name}@threshold=0.6")
    assert [found.low, found.high] == pytest.approx(share / (1 - share), rel=1e-5)


@pytest.mark.parametrize("metric", ["roc_auc", "brier", "ks", "precision@threshold=0.6", "recall@max_fpr=0.21", "eer"])
@pytest.mark.parametrize("design", ["plain", "weighted clusters"])
@pytest.mark.parametrize("baseline", ["poor", "close"])
def test_a_paired_difference_lies_between_its_near_and_its_far_reach(metric, design, baseline):
    result = rocsolid.compare(LABELS, {"old": SCORES[baseline], "new": GOOD}, **DESIGNS[design]).estimate(metric)
    found, old, new = result.differences["new"], figure(metric, baseline, design), figure(metric, "good", design)
    # Under a limit, the printed standard errors are not those at the fixed threshold.
    variances = [own.standard_error**2 for own in (*result.estimates.values(), found)]
    if metric not in UNDER_A_LIMIT:
        of_difference = new.rows.covariance(new.psi - old.psi, new.psi - old.psi)
        assert variances == pytest.approx([old.variance, new.variance, of_difference], rel=1e-4)
    assert by_hand.paired(old, new, variances[:2], variances[2]) == ends(found)


@pytest.mark.parametrize("metric", ["roc_auc", "ks", "recall@max_fpr=0.21"])
def test_independent_samples_square_and_add_their_reaches(metric):
    samples = {"old": rocsolid.evaluate(LABELS, POOR), "new": rocsolid.evaluate(LABELS, GOOD, **DESIGNS["audit"])}
    old, new = figure(metric, "poor", "plain"), figure(metric, "good", "audit")
    reaches = np.hypot(new.ends() - new.value, (old.ends() - old.value)[::-1])
    found = rocsolid.compare_independent(samples).estimate(metric).differences["new"]
    assert new.value - old.value + [-1, 1] * reaches == ends(found)


def test_a_mean_takes_the_largest_added_row_of_its_parts():
    segment, rows = np.arange(60) < 25, rows_of("good", "plain")
    parts = [
        by_hand.smooth("roc_auc", replace(rows, labels=LABELS[own], scores=GOOD[own], weight=rows.weight[own]))
        for own in (segment, ~segment)
    ]
    value, variance = np.mean([part.value for part in parts]), np.mean([part.variance for part in parts]) / 2
    expected = []
    for side in (-1, 1):
        moments = np.max([part.moments(side) for part in parts], axis=0) / [2, 4]
        expected.append(value + side * by_hand.beta_reach(value, variance, moments, side, stats.norm.ppf(0.975)))
    assert expected == ends(rocsolid.evaluate(LABELS, GOOD).by(segment).mean("equal"))


@pytest.mark.parametrize("hits", [0, 1, 30, 99, 100])
def test_a_proportion_has_nearly_the_interval_of_clopper_and_pearson(hits):
    found = rocsolid.evaluate([1] * 100 + [0], np.arange(101) < hits).estimate("recall@threshold=1")
    assert (found.low, found.high) == pytest.approx(stats.binomtest(hits, 100).proportion_ci(), abs=0.001)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("threshold", [0.02, 0.5, 0.9])
def test_the_gini_of_a_yes_or_no_test_is_its_youden(design, threshold):
    evaluation = rocsolid.evaluate(LABELS, 1.0 * (threshold < GOOD), **DESIGNS[design])
    gini, youden = evaluation.estimate("gini"), evaluation.estimate("youden@threshold=1")
    assert (gini.value, gini.low, gini.high) == pytest.approx((youden.value, youden.low, youden.high))


@pytest.mark.parametrize("design", DESIGNS)
def test_a_ratio_with_an_empty_cell_has_its_other_end(design):
    point = rocsolid.evaluate(LABELS, LABELS, **DESIGNS[design]).at(threshold=1)
    positive, negative = point.positive_likelihood_ratio, point.negative_likelihood_ratio
    assert 1 < positive.low < positive.value == positive.high == np.inf
    assert 0 == negative.low == negative.value < negative.high < 1


@pytest.mark.parametrize("design", ["plain", "audit"])
def test_the_band_holds_the_interval_of_the_recall_at_each_fpr(design):
    evaluation = rocsolid.evaluate(LABELS, GOOD, **DESIGNS[design])
    band = evaluation.roc_band()
    own = [evaluation.estimate(f"recall@max_fpr={fpr}") for fpr in band["fpr"][:-1]]
    low, high = np.array([(found.low, found.high) for found in own]).T
    assert band["low"][:-1].to_numpy() == pytest.approx(np.minimum.accumulate(low[::-1])[::-1], abs=1e-6)
    assert band["high"][:-1].to_numpy() == pytest.approx(np.maximum.accumulate(high), abs=1e-6)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("method", "kind"), [("auto", "beta"), ("delong", "Wald"), ("bootstrap", "bootstrap")])
def test_an_estimate_describes_only_the_method_asked_for(metric, method, kind):
    evaluation, keywords = rocsolid.evaluate(LABELS, GOOD), {"method": method, "n_resamples": 20}
    found = evaluation.estimate(metric, **keywords)
    named, *rest = found.methods()
    assert named.lower() == f"for {found.name}, we give 95% {kind} intervals.".lower()
    assert ("Paulson" in " ".join(rest), "Efron" in " ".join(rest)) == (method == "auto", method == "bootstrap")


@pytest.mark.parametrize(("method", "kind"), [("auto", "beta"), ("delong", "Wald")])
def test_a_report_names_its_figures_and_defines_each_interval_once(tmp_path, method, kind):
    evaluation = rocsolid.evaluate(LABELS, GOOD, **DESIGNS["audit"])
    evaluation.report(tmp_path / "report.html", metric="precision@top=30%", method=method)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"equal error rate and precision in the top 30%, we give 95% {kind} intervals" in page
    assert ("For KS, the end on the worse side" in page) == (method == "auto")
    # The calibration has the default interval either way.
    assert page.count("Paulson") == page.count("typical weight") == 1
