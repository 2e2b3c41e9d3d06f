"""What holds for every quantity, by every method."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from scipy import stats

import rocsolid
from benchmarks.populations import as_groups
from rocsolid.inference import intervals, variance
from rocsolid.inference.estimates import estimate, estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures import cuts
from rocsolid.measures.auc import GINI, ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.eer import EER
from rocsolid.measures.metric import Context
from rocsolid.measures.partial_auc import Range, partial_auc
from rocsolid.measures.peaks import KS
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rules import rule_of
from tests.oracles import binormal, samples

AT_A_PREVALENCE = AVERAGE_PRECISION._replace(measure=lambda tally, _: AVERAGE_PRECISION.measure(tally, Context(0.1)))
QUANTITIES = [
    *(ROC_AUC, GINI, KS, EER, rate_at("recall", rule_of("max_fpr", 0.2))),
    *(AVERAGE_PRECISION, AT_A_PREVALENCE),
    *(partial_auc(Range("fpr", 0.1, 0.4), False), partial_auc(Range("tpr", 0.6, 1), True)),
]
each_quantity = pytest.mark.parametrize("quantity", QUANTITIES, ids=lambda quantity: quantity.name)
each_method = pytest.mark.parametrize("method", ["auto", "delong", "bootstrap"])

LABELS, SCORES = binormal(150)
RNG = np.random.default_rng(4)
WEIGHT, COUNT, CLUSTER = RNG.lognormal(size=150), RNG.integers(1, 4, 150), RNG.integers(0, 30, 150)


def ask(quantity, labels=LABELS, scores=SCORES, method="auto", level=0.95, **columns):
    return estimate(
        rocsolid.evaluate(labels, scores, **columns).counted.ranking, quantity, IntervalOptions(level, method, 200)
    )


def figures(found):
    return found.value, found.low, found.high, found.standard_error


@each_quantity
@given(sample=samples())
def test_the_default_interval_holds_the_value_and_stays_within_the_scale(quantity, sample):
    found = ask(quantity, *sample)
    if np.bincount(sample[0]).min() == 1:
        assert figures(found)[1:] == (None, None, None)
    else:
        assert quantity.least <= found.low <= found.value <= found.high <= quantity.most
        assert found.high - found.low > 0.01 * quantity.width


@each_quantity
@pytest.mark.parametrize("shift", [50, -50], ids=["perfect", "inverted"])
@pytest.mark.parametrize("columns", [{}, {"weight": WEIGHT}, {"cluster": CLUSTER}], ids=["plain", "weight", "cluster"])
def test_a_sample_at_the_limit_has_a_real_width_by_default(quantity, shift, columns):
    found = ask(quantity, scores=SCORES + shift * LABELS, **columns)
    # At a stated prevalence, one negative stands for many: it can cost most of the range, and hides a positive's gain.
    least, most = (0.015, 1) if quantity is AT_A_PREVALENCE else (0.02, 0.7)
    assert least < (found.high - found.low) / quantity.width < most


@each_quantity
@pytest.mark.parametrize("method", ["delong", "bootstrap"])
def test_an_interval_of_no_width_says_so(quantity, method):
    assert any("no width" in remark for remark in ask(quantity, scores=SCORES + 50 * LABELS, method=method).remarks)


@each_quantity
@each_method
@pytest.mark.parametrize("more", [{}, {"weight": WEIGHT}, {"weight": WEIGHT, "cluster": CLUSTER}], ids=len)
def test_counts_give_the_interval_of_the_expanded_rows(quantity, method, more):
    expanded = {role: np.repeat(column, COUNT) for role, column in {"labels": LABELS, "scores": SCORES, **more}.items()}
    assert figures(ask(quantity, method=method, count=COUNT, **more)) == pytest.approx(
        figures(ask(quantity, method=method, **expanded))
    )


@each_quantity
@each_method
def test_the_unit_of_the_weights_changes_nothing(quantity, method):
    assert figures(ask(quantity, method=method, weight=WEIGHT * 37.1)) == pytest.approx(
        figures(ask(quantity, method=method, weight=WEIGHT))
    )


@each_quantity
def test_equal_weights_are_as_none(quantity):
    weighted, plain = (
        rocsolid.evaluate(LABELS, SCORES, weight=each).counted.ranking for each in (np.full(150, 0.3), None)
    )
    assert figures(estimate(weighted, quantity, IntervalOptions())) == pytest.approx(
        figures(estimate(plain, quantity, IntervalOptions()))
    )
    # The bootstrap draws other numbers for weighted rows.
    errors = [
        estimate(each, quantity, IntervalOptions(0.95, "bootstrap", 8000)).standard_error for each in (weighted, plain)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.04)


@each_quantity
@each_method
def test_the_counts_alone_give_the_same_estimate(path, quantity, method):
    ranking, request = (
        rocsolid.evaluate(LABELS, SCORES.round(1), weight=WEIGHT).counted.ranking,
        IntervalOptions(0.9, method, 200),
    )
    assert estimate(replace(ranking, sample=None), quantity, request) == estimate(ranking, quantity, request)


@each_quantity
@each_method
def test_a_higher_level_gives_a_wider_interval(quantity, method):
    for inner, outer in pairwise(ask(quantity, method=method, level=level) for level in (0.5, 0.9, 0.999)):
        assert outer.low < inner.low <= inner.value <= inner.high < outer.high


@each_quantity
def test_the_methods_agree_in_a_large_sample(quantity):
    sample = binormal(20_000)
    wald = ask(quantity, *sample, method="delong")
    for method in ("auto", "bootstrap"):
        found = ask(quantity, *sample, method=method)
        assert (found.low, found.high) == pytest.approx((wald.low, wald.high), abs=0.75 * wald.standard_error)


@each_quantity
def test_copies_of_a_row_in_one_cluster_add_nothing(quantity):
    copied = ask(quantity, np.repeat(LABELS, 9), np.repeat(SCORES, 9), cluster=np.repeat(np.arange(150), 9))
    plain = ask(quantity)
    assert copied.high - copied.low == pytest.approx(plain.high - plain.low, rel=0.15)
    assert copied.method == f"clustered {plain.method}"


@each_quantity
def test_clusters_of_independent_rows_cost_little(quantity):
    sample = binormal(6000)
    clustered, plain = ask(quantity, *sample, cluster=np.arange(6000) % 100), ask(quantity, *sample)
    # The added row is part of a cluster, and at a stated prevalence each of its negatives stands for many.
    cost = 0.6 if quantity is AT_A_PREVALENCE else 0.25
    assert clustered.high - clustered.low == pytest.approx(plain.high - plain.low, rel=cost)


@each_quantity
def test_a_group_gets_the_interval_that_it_would_alone(path, quantity):
    columns = [column.reshape(3, 50) for column in (LABELS == 1, SCORES, WEIGHT, CLUSTER)]
    together = estimates(as_groups(*columns), quantity, IntervalOptions())
    for group, (labels, scores, weight, cluster) in enumerate(zip(*columns, strict=True)):
        alone = ask(quantity, labels, scores, weight=weight, cluster=cluster)
        assert [column[group] for column in together[:4]] == pytest.approx(figures(alone))


@each_quantity
@each_method
def test_a_group_with_one_class_or_one_row_of_it_has_no_interval(quantity, method):
    labels = np.array([[0, 0, 0, 0], [1, 1, 1, 1], [1, 0, 0, 0], [1, 0, 1, 0]]) == 1
    found = estimates(as_groups(labels, SCORES[:16].reshape(4, 4)), quantity, IntervalOptions(0.95, method, 50))
    assert np.isnan([found.low, found.high, found.standard_error]).tolist() == [[True, True, True, False]] * 3


def test_few_clusters_get_students_quantile_and_a_remark():
    labels, scores = np.tile([0, 1], 3000), np.random.default_rng(0).normal(size=6000) + np.tile([0, 1], 3000)
    found = rocsolid.evaluate(labels, scores, cluster=np.arange(6000) // 1200).roc_auc()
    assert (found.high - found.low) / 2 >= stats.t.ppf(0.975, 4) * found.standard_error
    assert "only 5 clusters" in found.remarks[0]


def test_an_image_is_a_cluster():
    maps = rocsolid.evaluate(LABELS.reshape(15, 2, 5), SCORES.reshape(15, 2, 5))
    assert maps.summary().ks == rocsolid.evaluate(LABELS, SCORES, cluster=np.arange(150) // 10).ks()


def test_a_range_with_few_negatives_gets_a_remark():
    evaluation = rocsolid.evaluate(np.arange(150) < 50, SCORES)
    assert "about 5 independent negatives" in evaluation.partial_auc(fpr=(0, 0.05)).remarks[-1]
    assert len(evaluation.partial_auc(fpr=(0, 0.1)).remarks) == 1


def test_the_whole_range_has_the_interval_of_the_auc():
    evaluation = rocsolid.evaluate(LABELS, SCORES)
    assert figures(evaluation.partial_auc(fpr=(0, 1))) == pytest.approx(figures(evaluation.roc_auc()))


def test_recall_may_be_0_where_an_unseen_negative_could_share_the_top_grade():
    found = ask(rate_at("recall", rule_of("max_fpr", 0.01)), [1] * 40 + [0] * 100, [2] * 30 + [1] * 20 + [0] * 90)
    assert (found.value, found.low) == (0.75, 0)


def test_effective_sizes_count_a_cluster_as_one_row_of_its_weight():
    ranking = rocsolid.evaluate(
        [0, 0, 0, 1, 1], range(5), weight=[1, 1, 2, 1, 3], cluster=list("aabcc")
    ).counted.ranking
    assert variance.effective_sizes(ranking, None)[0] == pytest.approx([16 / 6, 16 / 10])
    assert variance.effective_sizes(ranking, variance.Clusters.of(ranking))[0] == pytest.approx([2, 1])


@pytest.mark.parametrize("hits", [0, 1, 7, 20])
def test_wilsons_interval_is_scipys(hits):
    z, expected = intervals.quantile(0.95), stats.binomtest(hits, 20).proportion_ci(method="wilson")
    assert intervals.wilson_limit(hits / 20, 20, np.array([-z, z])) == pytest.approx(expected)


@pytest.mark.parametrize("within", [{"fpr": (0, 1e-300)}, {"fpr": (1 - 1e-16, 1)}, {"tpr": (0, 1e-17)}], ids=str)
def test_a_range_that_rounding_would_decide_is_refused(within):
    with pytest.raises(rocsolid.InputError, match="too narrow"):
        rocsolid.evaluate([0, 1, 0, 1], [1, 2, 3, 4]).partial_auc(**within)


@each_quantity
@pytest.mark.parametrize("decimals", [1, 9], ids=["tied", "distinct"])
def test_the_way_of_counting_changes_no_end_under_weights(path, quantity, decimals):
    # The second group starts elsewhere in its block.
    columns = [np.stack([column, column[::-1]]) for column in (LABELS == 1, SCORES.round(decimals), WEIGHT)]
    together = estimates(as_groups(*columns), quantity, IntervalOptions())
    alone = ask(quantity, scores=SCORES.round(decimals), weight=WEIGHT)
    assert pytest.approx(np.array([figures(alone)] * 2)) == np.array(together[:4]).T


def test_the_rates_of_a_point_share_one_pass_over_the_clusters(monkeypatch):
    passes, sum_by_index = [], cuts.sum_by_index
    monkeypatch.setattr(cuts, "sum_by_index", lambda *given: passes.append(given) or sum_by_index(*given))
    rocsolid.evaluate(LABELS, SCORES, cluster=np.arange(len(LABELS)) // 3).at(threshold=np.median(SCORES))
    assert len(passes) == 1
