"""The recall of an amount and costs by row, in every analysis that has the rows."""

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from rocsolid import InputError, compare, evaluate, gate, leaderboard
from tests.every_metric import OF_AMOUNTS, by_definition, two_models

LABELS, GOOD, POOR = two_models()
AMOUNT, WEIGHT = np.random.default_rng(1).lognormal(0, 0.7, (2, len(LABELS))) * [[100], [1]]
PART = np.arange(len(LABELS)) % 3
MODELS = {"poor": POOR, "good": GOOD}
each_metric = pytest.mark.parametrize("metric", OF_AMOUNTS)


def in_each_part(metric, scores):
    rows = [own == PART for own in range(3)]
    return [by_definition(metric, LABELS[own], scores[own], WEIGHT[own], amount=AMOUNT[own]) for own in rows]


@each_metric
@pytest.mark.parametrize("given", [{}, {"weight": WEIGHT}, {"weight": WEIGHT, "prevalence": 0.05}], ids=list)
@pytest.mark.parametrize("decimals", [9, 1], ids=["distinct", "tied"])
def test_the_value_is_the_flagged_share_of_the_positives_amount(path, metric, given, decimals):
    scores = GOOD.round(decimals)
    found = evaluate(LABELS, scores, amount=AMOUNT, **given).estimate(metric)
    assert found.low < found.value == approx(by_definition(metric, LABELS, scores, amount=AMOUNT, **given))


@each_metric
def test_equal_amounts_give_the_plain_recall(metric):
    evaluation = evaluate(LABELS, GOOD, amount=np.full(len(LABELS), 7), weight=WEIGHT, cluster=np.arange(1200) // 4)
    found, plain = (evaluation.estimate(name) for name in (metric, metric.removeprefix("amount_")))
    assert (found.value, found.standard_error) == approx((plain.value, plain.standard_error), rel=1e-6)
    assert (found.low, found.high) == approx((plain.low, plain.high), abs=0.01)


@each_metric
def test_the_standard_error_is_that_of_redrawn_rows(metric):
    drawn = np.random.default_rng(0).integers(400, size=(200, 400))
    values = [by_definition(metric, LABELS[rows], GOOD[rows].round(2), amount=AMOUNT[rows]) for rows in drawn]
    found = evaluate(LABELS[:400], GOOD[:400].round(2), amount=AMOUNT[:400]).estimate(metric)
    assert found.standard_error == approx(np.std(values), rel=0.25)


@each_metric
def test_it_works_in_comparisons_gates_segments_and_leaderboards(metric):
    given = {"amount": AMOUNT, "weight": WEIGHT}
    comparison, (poor, good) = compare(LABELS, MODELS, **given), (in_each_part(metric, own) for own in MODELS.values())
    whole = [by_definition(metric, LABELS, own, **given) for own in MODELS.values()]
    assert comparison.estimate(metric).differences["good"].value == approx(whole[1] - whole[0])
    assert gate(comparison.estimate(metric))
    breakdown = comparison["good"].by(PART, metric=metric)
    assert breakdown.table[metric].to_list() == approx(good)
    assert breakdown.mean("equal").value == approx(np.mean(good))
    assert breakdown[1].estimate(metric).value == approx(good[1])
    assert comparison.by(PART, metric=metric).table["difference"].to_list() == approx(np.subtract(good, poor))
    board = leaderboard(LABELS, MODELS, fold=PART, metric=metric, **given)
    assert board.table["value"].to_list() == approx([np.mean(good), np.mean(poor)])


@each_metric
def test_a_monitor_and_a_search_find_where_it_has_dropped(metric):
    (labels, good, poor), week = two_models(6000), np.arange(6000) // 1000
    evaluation = evaluate(labels, np.where(week < 4, good, poor), amount=np.tile(AMOUNT, 5))
    assert evaluation.monitor(week, every="1i", metric=metric).alerts["period"].to_list() in ([4, 5], [5])
    assert len(evaluation.weak_segments({"late": week > 3}, metric=metric).table) == 1


def test_a_point_and_a_gains_table_give_the_money_and_change_in_nothing_else():
    with_amounts, plain = (evaluate(LABELS, GOOD, weight=WEIGHT, amount=own) for own in (AMOUNT, None))
    point, worth = with_amounts.at(top=200), LABELS * WEIGHT * AMOUNT
    assert (point.amount_flagged, point.amount_total) == approx((worth @ (point.threshold <= GOOD), worth.sum()))
    assert point.recall == plain.at(top=200).recall
    table = with_amounts.gains(4)
    assert table["amount_recall"].to_list() == approx([worth @ (own <= GOOD) / worth.sum() for own in table["least"]])
    assert table.drop("amount_recall").equals(plain.gains(4))


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_costs_by_row_choose_the_threshold_of_least_total_cost(prevalence):
    data = pl.DataFrame({"y": LABELS, "s": GOOD, "w": WEIGHT, "loss": AMOUNT})
    point = evaluate("y", "s", data=data, weight="w", prevalence=prevalence).best("cost", fp_cost=30, fn_cost="loss")
    share = prevalence or np.average(LABELS, weights=WEIGHT)
    shares = WEIGHT * np.where(LABELS, share / (WEIGHT @ LABELS), (1 - share) / (WEIGHT @ (1 - LABELS)))
    costs = ((GOOD[:, None] <= GOOD) != LABELS) @ (shares * np.where(LABELS, AMOUNT, 30))
    assert (point.threshold, point.cost.value) == (GOOD[costs.argmin()], approx(costs.min()))
    assert point.on_new_data.cost.low < point.cost.value < point.on_new_data.cost.value


def test_a_missing_amount_is_an_error_or_leaves_its_row_out_of_the_amount_recall_alone():
    gaps, metric = np.where(PART == 0, np.nan, AMOUNT), OF_AMOUNTS[1]
    with pytest.raises(InputError, match="missing"):
        evaluate(LABELS, GOOD, amount=gaps)
    evaluation = evaluate(LABELS, GOOD, amount=gaps, missing="drop")
    found = evaluation.estimate(metric)
    assert found.value == approx(by_definition(metric, LABELS, GOOD, amount=np.nan_to_num(gaps)))
    assert (evaluation.n_dropped, f"missing for {LABELS[PART == 0].sum()} of" in found.remarks[0]) == (0, True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluate(LABELS, GOOD).estimate(OF_AMOUNTS[0]), "Pass that with amount"),
        (lambda: evaluate(LABELS, GOOD, amount=-AMOUNT), "An amount is 0, or from"),
        (lambda: evaluate(LABELS, GOOD, amount=0 * AMOUNT).estimate(OF_AMOUNTS[0]), "add up to 0"),
        (lambda: evaluate(LABELS, GOOD, amount=AMOUNT).estimate(OF_AMOUNTS[0], method="bootstrap"), "hold no amounts"),
        (lambda: evaluate("y", "s", data=pl.LazyFrame({"y": [0, 1], "s": [0, 1]}), amount="s"), "rows in memory"),
        (lambda: evaluate(LABELS, GOOD).best("cost", fp_cost=1, fn_cost=AMOUNT[:5]), "5"),
        (lambda: leaderboard(PART, {"a": np.eye(3)[PART]}, amount=AMOUNT), "for two classes"),
    ],
)
def test_what_amounts_cannot_serve_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
