"""Decision curves, of one model and of several."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx  # noqa: PT013

from rocsolid import InputError, compare, evaluate
from tests.every_metric import by_definition, two_models

LABELS, GOOD, POOR = two_models(600)
WEIGHT = np.random.default_rng(1).lognormal(size=600)
THRESHOLDS = [0.05, 0.3, 0.5, 0.999]
DESIGNS = [{}, {"weight": WEIGHT, "prevalence": 0.2}, {"weight": WEIGHT, "cluster": np.arange(600) // 5}]
each_design = pytest.mark.parametrize("given", DESIGNS, ids=["plain", "prevalence", "clusters"])


@each_design
@pytest.mark.parametrize("scores", [GOOD, GOOD.round(1)], ids=["distinct", "tied"])
def test_each_row_is_the_metric_at_its_threshold(scores, given):
    evaluation, design = evaluate(LABELS, scores, **given), (given.get("weight"), given.get("prevalence"))
    for threshold, value, low, high, treat_all in evaluation.decision_curve(THRESHOLDS[::-1]).rows():
        name = f"net_benefit@threshold={threshold}"
        assert [value, treat_all] == approx(
            [by_definition(name, LABELS, own, *design) for own in (scores, 1 + 0 * GOOD)]
        )
        found = evaluation.estimate(name)
        assert (low, high) == approx((found.low, found.high), abs=0.05 * (high - low))
        assert evaluation.at(threshold=threshold).net_benefit.value == approx(value)


@each_design
def test_each_difference_is_that_of_the_comparison_on_the_metric(given):
    comparison = compare(LABELS, {"poor": POOR, "good": GOOD}, **given)
    poor, good = comparison.decision_curve(THRESHOLDS).partition_by("model")
    assert poor["difference"].is_null().all()
    assert good["net_benefit"].to_list() == approx(
        comparison["good"].decision_curve(THRESHOLDS)["net_benefit"].to_list()
    )
    for threshold, *gap in good.select("threshold", "difference", "difference_low", "difference_high").rows():
        found = comparison.estimate(f"net_benefit@threshold={threshold}").differences["good"]
        assert gap == approx([found.value, found.low, found.high], abs=0.05 * (found.high - found.low))


def test_the_plot_draws_the_table():
    evaluation = evaluate(LABELS, GOOD)
    table, ax = evaluation.decision_curve(), evaluation.plot("decision", Figure().subplots())
    assert table["threshold"].to_list() == approx(np.arange(1, 100) / 100)
    for line, column in zip(ax.lines, ("net_benefit", "treat_all"), strict=False):
        assert line.get_ydata() == approx(table[column].to_numpy())


@pytest.mark.parametrize(
    ("scores", "direction", "thresholds", "message"),
    [
        (100 * GOOD, "higher", None, "needs probabilities"),
        (GOOD, "lower", None, "1 less each score"),
        (GOOD, "higher", [10], "pass 0.1"),
        (GOOD, "higher", [], "has 0 values"),
    ],
)
def test_a_curve_with_no_meaning_is_refused(scores, direction, thresholds, message):
    with pytest.raises(InputError, match=message):
        evaluate(LABELS, scores, direction=direction).decision_curve(thresholds)
