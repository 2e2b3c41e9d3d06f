"""One model's figures against their definitions, and what must never change them."""

import json
import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
import scipy.stats
import sklearn.metrics
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from rocsolid import InputError, evaluate
from rocsolid.counting import tally
from tests.oracles import binormal, pair_counts, samples, share_of_pairs_won

EIGHT = [1, 1, 0, 1, 0, 1, 0, 0], [0.92, 0.85, 0.78, 0.66, 0.55, 0.43, 0.30, 0.12]


def counts(ev):
    pairs = ev.pairs()
    return pairs.concordant, pairs.tied, pairs.discordant


def figures(ev):
    """Every measure's value and standard error."""
    estimates = [ev.roc_auc(), ev.average_precision(), ev.gini(), ev.ks(), ev.eer()]
    estimates += [ev.partial_auc(fpr=(0.07, 0.43)), ev.partial_auc(tpr=(0.61, 1))]
    return [figure for estimate in estimates for figure in (estimate.value, estimate.standard_error)]


def same(found):
    return [None if figure is None else approx(figure, rel=1e-9, abs=1e-9) for figure in found]


def test_eight_rows_win_thirteen_of_sixteen_pairs():
    ev = evaluate(*EIGHT)
    assert (counts(ev), ev.roc_auc().value, ev.gini().value) == ((13, 0, 3), 0.8125, 0.625)
    sweep = ev.sweep()
    assert sweep.filter(sweep["fp"].diff() > 0)["tp"].to_list() == [2, 3, 4, 4]


def test_a_tie_counts_half():
    ev = evaluate([1, 1, 1, 0, 0, 0], [0.9, 0.6, 0.4, 0.8, 0.4, 0.1])
    point = ev.at(threshold=0.5)
    assert (ev.roc_auc().value, point.recall.value, point.fpr.value) == approx((6.5 / 9, 2 / 3, 1 / 3))
    assert evaluate([1, 1, 1, 0, 0, 0], [0.35, 0.8, 0.6, 0.1, 0.4, 0.2]).roc_auc().value == 8 / 9


def test_a_low_fpr_can_go_with_a_low_precision():
    point = evaluate([1, 1, 0, 0], [1, 0, 1, 0], count=[90, 10, 900, 9000]).at(threshold=1)
    assert (point.recall.value, point.fpr.value, point.precision.value) == approx((0.9, 1 / 11, 1 / 11))


def test_imbalance_leaves_the_auc_and_sinks_average_precision():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    found = []
    for p, n in ((5000, 5000), (100, 9900)):
        ev = evaluate([1] * p + [0] * n, torch.cat([torch.randn(p) + 2, torch.randn(n)]))
        found += [ev.roc_auc().value, ev.average_precision().value]
    assert found == approx([0.924, 0.924, 0.941, 0.221], abs=5e-4)
    assert ev.at(min_recall=0.9).fp == 1589


@pytest.mark.parametrize(("scores", "area"), [([1, 2, 3, 4], 1), ([4, 3, 2, 1], 0), ([7, 7, 7, 7], 0.5)])
def test_perfect_inverted_and_tied_are_exact_with_any_weights(path, scores, area):
    assert evaluate([0, 0, 1, 1], scores, weight=[0.1, 0.7, 0.3, 1e-3]).roc_auc().value == area


def test_flagging_nothing_can_be_accurate_and_useless():
    ev = evaluate([1, 0], [0.0, 0.0], count=[1, 99])
    assert (ev.at(threshold=0.5).accuracy.value, ev.roc_auc().value) == (approx(0.99), 0.5)


@given(samples())
def test_pairs_equal_the_rank_formula_and_the_area_under_the_sweep(path, sample):
    labels, scores = sample
    ev, p = evaluate(*sample), labels.sum()
    sweep = ev.sweep()
    assert counts(ev) == pair_counts(*sample)
    assert ev.pairs().u == scipy.stats.rankdata(scores)[labels == 1].sum() - p * (p + 1) / 2
    assert ev.roc_auc().value == share_of_pairs_won(*sample) == approx(np.trapezoid(sweep["tpr"], sweep["fpr"]))


@given(samples())
def test_each_row_of_the_sweep_counts_the_rows_at_or_above_its_threshold(path, sample):
    labels, scores = sample
    p, n = labels.sum(), (1 - labels).sum()
    expected = [(None, 0, 0, p, n, 0, 0, 1, None)]
    for threshold in sorted(set(scores), reverse=True):
        tp, fp = labels[scores >= threshold].sum(), (1 - labels)[scores >= threshold].sum()
        expected.append((threshold, tp, fp, p - tp, n - fp, tp / p, fp / n, (p - tp) / p, tp / (tp + fp)))
    assert evaluate(*sample).sweep().rows() == expected


@given(samples(finite=True))
def test_the_other_measures_equal_their_definitions(path, sample):
    ev, (fpr, tpr, _) = evaluate(*sample), sklearn.metrics.roc_curve(*sample)
    assert ev.average_precision().value == approx(sklearn.metrics.average_precision_score(*sample))
    assert ev.ks().value == approx(max(tpr - fpr))
    assert ev.eer().value == approx(np.interp(1, tpr + fpr, fpr))
    standardized = ev.partial_auc(fpr=(0, 0.3), standardize=True).value
    assert standardized == approx(sklearn.metrics.roc_auc_score(*sample, max_fpr=0.3))
    for axis in ("fpr", "tpr"):
        parts = [ev.partial_auc(**{axis: ends}).value for ends in ((0, 0.25), (0.25, 0.8), (0.8, 1))]
        assert sum(parts) == approx(ev.roc_auc().value)


@given(samples(finite=True))
def test_the_mann_whitney_test_is_scipys(path, sample):
    labels, scores = sample
    found = evaluate(*sample).mann_whitney()
    if len(set(scores)) == 1:
        assert found.pvalue == 1
    else:
        assert (found.statistic, found.pvalue) == approx(
            scipy.stats.mannwhitneyu(scores[labels == 1], scores[labels == 0])
        )


@pytest.mark.parametrize("sizes", [(1, 1), (3, 5), (8, 300), (9, 9)])
def test_the_mann_whitney_test_without_ties_is_scipys(sizes):
    labels = np.repeat([1, 0], sizes)
    scores = np.random.default_rng(0).normal(size=len(labels)) + labels
    expected = scipy.stats.mannwhitneyu(scores[labels == 1], scores[labels == 0]).pvalue
    assert evaluate(labels, scores).mann_whitney().pvalue == approx(expected, rel=1e-10)


@pytest.mark.parametrize("design", ["weight", "cluster"])
def test_the_mann_whitney_test_refuses_weights_and_clusters(design):
    with pytest.raises(InputError, match="roc_auc"):
        evaluate(*EIGHT, **{design: [1, 2] * 4}).mann_whitney()


@settings(max_examples=25)
@given(samples(), st.randoms())
def test_row_order_a_monotone_transform_and_the_direction_change_nothing(path, sample, random):
    labels, scores = sample
    expected, shuffled = same(figures(evaluate(*sample))), random.sample(range(len(labels)), len(labels))
    assert figures(evaluate(labels[shuffled], scores[shuffled])) == expected
    assert figures(evaluate(labels, np.unique(scores, return_inverse=True)[1] ** 3 + 2**60)) == expected
    assert figures(evaluate(labels, -scores, direction="lower")) == expected


@settings(max_examples=25)
@given(samples(), st.booleans())
def test_a_count_equals_repeated_rows(path, sample, is_weighted):
    count, weight = 1 + np.arange(len(sample[0])) % 3, np.linspace(0.5, 2, len(sample[0]))
    counted = evaluate(*sample, count=count, weight=weight if is_weighted else None)
    repeated = evaluate(
        *(np.repeat(c, count) for c in sample), weight=np.repeat(weight, count) if is_weighted else None
    )
    assert (counted.n_positive, counted.n_negative) == (repeated.n_positive, repeated.n_negative)
    assert [*figures(counted), *counts(counted)] == same((*figures(repeated), *counts(repeated)))


@given(samples())
def test_swapping_the_classes_mirrors_the_auc(path, sample):
    straight, swapped = evaluate(*sample).roc_auc(), evaluate(*sample, positive=0).roc_auc()
    assert [swapped.value, swapped.standard_error] == same((1 - straight.value, straight.standard_error))


@pytest.mark.parametrize("factor", [1e-300, 1e-12, 3.0, 1e250])
def test_the_scale_of_the_weights_changes_no_rate_and_no_interval(path, factor):
    sample, weight = binormal(60), np.linspace(0.5, 2, 60)
    plain, scaled = (evaluate(*sample, weight=weight * scale) for scale in (1, factor))
    assert [*figures(scaled), scaled.roc_auc().low] == same((*figures(plain), plain.roc_auc().low))
    assert scaled.sweep()["tp"][-1] == approx(factor * weight[sample[0] == 1].sum(), rel=1e-12, abs=0)


@pytest.mark.parametrize("block_size", [1, 7, 50])
def test_splitting_into_blocks_anywhere_changes_nothing(path, monkeypatch, block_size):
    (labels, scores), design = binormal(300), {"weight": np.linspace(0.5, 2, 300), "count": np.ones(300)}
    whole = evaluate(labels, scores.round(2), **design)
    expected = (*figures(whole), *counts(whole), *whole.sweep()["tp"], *whole.influence())
    monkeypatch.setattr(tally, "BLOCK_SIZE", block_size)
    split = evaluate(labels, scores.round(2), **design)
    assert len(split.counted.ranking.tally.block_starts) > 4
    assert [*figures(split), *counts(split), *split.sweep()["tp"], *split.influence()] == same(expected)


def test_pair_counts_are_exact_past_64_bits(path):
    a, b, c, d = 10**15 + 1, 10**14 + 3, 10**13 + 7, 10**15 + 9
    assert counts(evaluate([1, 1, 0, 0], [2, 1, 2, 1], count=[a, b, c, d])) == (a * d, a * c + b * d, b * c)


def test_a_stated_prevalence_equals_reweighting_the_negatives(path):
    labels, scores = binormal(200)
    weight = np.where(labels == 1, 0.02 / labels.sum(), 0.98 / (1 - labels).sum())
    ev = evaluate(labels, scores, prevalence=0.02)
    expected = sklearn.metrics.average_precision_score(labels, scores, sample_weight=weight)
    assert (ev.prevalence, ev.average_precision().value, ev.sweep()["precision"][-1]) == approx((0.02, expected, 0.02))


def test_influence_names_the_costliest_row_in_the_inputs_order():
    psi = evaluate([0, 1, 1, 0, 1, 0, 1], [1, 9, 0, 2, np.nan, 3, 8], missing="drop").influence()
    assert (psi.argmin(), psi[4], psi.sum()) == (2, 0, approx(0))


def test_an_evaluation_is_frozen_picklable_and_strict_json(path):
    ev = evaluate(*EIGHT)
    assert pickle.loads(pickle.dumps(ev)).to_dict() == json.loads(json.dumps(ev.to_dict(), allow_nan=False))
    with pytest.raises(FrozenInstanceError):
        ev.roc_auc().value = 1
    ev.sweep()[1, "tp"] = 99
    assert ev.sweep()["tp"][1] == 1


@pytest.mark.parametrize(
    ("labels", "scores", "count", "words"),
    [
        (*EIGHT, None, "outranks a negative in 81.2% of pairs"),
        ([1, 1, 0, 0], [1, 0, 1, 0], [9, 1, 2, 8], "only two values"),
        ([1, 1, 0, 0], [3, 1, 2, 1], [5, 5, 100, 9000], "read the average precision"),
        ([1, 1, 0, 0], [3, 1, 2, 4], [5, 50, 5, 50], 'direction="lower"'),
    ],
)
def test_the_summary_says_what_the_figures_mean(labels, scores, count, words):
    assert words in " ".join(str(evaluate(labels, scores, count=count)).split())


def test_labels_stay_text_in_every_form():
    summary = evaluate(["<b>\x1b[2J|", "ok"] * 2, [4, 1, 2, 3], positive="ok").summary()
    assert "\x1b" not in str(summary)
    assert "<b>" not in summary._repr_html_() + summary.to_markdown()
