"""Every metric by its name, against its definition."""

import pickle

import numpy as np
import pytest

from rocsolid import Accumulator, InputError, evaluate
from rocsolid.measures.names import metric_named
from tests.every_metric import CALIBRATING, LOWER_IS_BETTER, METRICS, RATES, RULES, by_definition, two_models

LABELS, GOOD, POOR = two_models(400)
WEIGHT = np.random.default_rng(1).lognormal(size=400)
RATES_AT = [f"{rate}@{rule}" for rate in RATES for rule in RULES]
each_metric = pytest.mark.parametrize("metric", METRICS)


@pytest.mark.parametrize("decimals", [9, 1], ids=["distinct", "tied"])
@pytest.mark.parametrize("given", [{}, {"weight": WEIGHT}, {"weight": WEIGHT, "prevalence": 0.4}], ids=list)
def test_every_metric_and_every_rate_under_every_rule_has_its_defined_value(path, decimals, given):
    scores = GOOD.round(decimals).clip(0.01, 0.99)
    evaluation = evaluate(LABELS, scores, **given)
    for metric in METRICS + RATES_AT:
        found = evaluation.estimate(metric)
        assert found.value == pytest.approx(by_definition(metric, LABELS, scores, **given), abs=1e-12), metric
        assert (found.metric, found.better) == (metric, "lower" if metric.startswith(LOWER_IS_BETTER) else "higher")
        assert (
            found.value == np.inf
            or found.standard_error is None
            or found.least <= found.low <= found.value <= found.high <= found.most
        ), metric


@pytest.mark.parametrize("rule", RULES)
def test_a_rate_under_a_rule_is_that_of_the_operating_point(rule):
    evaluation, (keyword, text) = evaluate(LABELS, GOOD, weight=WEIGHT, prevalence=0.4), rule.split("=")
    point = evaluation.at(**{keyword: text if rule == "top=30%" else float(text.replace("%", "e-2"))})
    for rate in RATES:
        assert evaluation.estimate(f"{rate}@{rule}").value == pytest.approx(getattr(point, rate).value)


@each_metric
def test_a_good_model_is_on_the_better_side_of_a_poor_one(metric):
    good, poor = (evaluate(LABELS, scores).estimate(metric) for scores in (GOOD, POOR))
    assert good < poor if good.better == "lower" else good > poor


@pytest.mark.parametrize("metric", [name for name in METRICS + CALIBRATING if not name.startswith("net_benefit")])
def test_lower_scores_that_mean_positive_change_nothing(metric):
    turned = evaluate(LABELS, 1 - GOOD, direction="lower").estimate(metric.replace("threshold=0.6", "threshold=0.4"))
    found = evaluate(LABELS, GOOD).estimate(metric)
    assert (turned.value, turned.low, turned.high) == pytest.approx((found.value, found.low, found.high))


@each_metric
def test_binned_scores_give_a_value_within_its_bound_or_a_refusal(metric):
    binned = Accumulator(max_bins=32).update(LABELS, GOOD).evaluate()
    if metric.startswith(("brier", "log_loss")) or any(
        rule in metric for rule in ("threshold", "top", "min_precision")
    ):
        with pytest.raises(InputError, match="these were binned"):
            binned.estimate(metric)
    else:
        found = binned.estimate(metric)
        assert abs(found.value - by_definition(metric, LABELS, GOOD)) <= found.error_bound < 0.3


def test_an_estimate_orders_and_rounds_as_its_value_does():
    good, poor = (evaluate(LABELS, scores).roc_auc() for scores in (GOOD, POOR))
    assert max([poor, good]) is good
    assert sorted([good, 0.0, poor]) == [0.0, poor, good]
    assert poor <= poor.value <= poor < 1
    assert (round(good, 2), round(good)) == (round(good.value, 2), 1)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("auc", "not known.*roc_auc"),
        (None, "not the name of a metric"),
        ("recall", "recall@threshold=0.5.*max_fpr"),
        ("recall@fpr=0.1", "needs a setting"),
        ("recall@top=1,000", "no commas"),
        ("recall@max_fpr=5", "For 5%, pass 0.05"),
        ("recall@max_fpr=low", "not a number"),
        ("recall@top=150%", "0% to 100%"),
        ("recall@max_fpr=0.1,top=5", "only one of"),
        ("partial_auc@max_fpr=0", "no area"),
        ("partial_auc@max_fpr=0.1,min_recall=0.5", "only one of"),
        ("min_dcf@prevalence=1", "below 1"),
        ("eer@max_fpr=0.1", "takes none"),
        ("precision@threshold=2", "nothing is flagged"),
    ],
)
def test_a_name_with_no_meaning_is_one_clear_error(metric, message):
    with pytest.raises(InputError, match=message):
        evaluate(LABELS, GOOD).estimate(metric)


def test_a_loss_needs_probabilities():
    with pytest.raises(InputError, match="Brier score needs probabilities"):
        evaluate(LABELS, 100 * GOOD).estimate("brier")


@each_metric
def test_a_metric_survives_pickling(metric):
    evaluation = evaluate(LABELS, GOOD)
    assert evaluation.estimate(pickle.loads(pickle.dumps(metric_named(metric)))) == evaluation.estimate(metric)


@pytest.mark.parametrize("metric", [name for name in METRICS if metric_named(name).chance is not None])
def test_a_model_that_knows_only_the_prevalence_is_at_the_chance_level(metric):
    rng = np.random.default_rng(0)
    labels = rng.random(100_000) < 0.3
    found = evaluate(labels, 0.3 + rng.normal(size=len(labels)) / 1e6).estimate(metric)
    assert found.value == pytest.approx(metric_named(metric).by_chance(0.3), abs=0.012)
