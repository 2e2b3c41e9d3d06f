from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from sklearn.metrics import roc_curve

import rocsolid
from benchmarks.coverage import band_coverage
from benchmarks.populations import Design, population
from rocsolid.counting import tally as tallies
from rocsolid.curves.band import roc_band
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rules import rule_of
from tests.oracles import binormal, samples

LABELS, SCORES = binormal(700)
WEIGHT = np.random.default_rng(5).lognormal(size=700)


@given(samples())
def test_the_bands_rise_and_nest_around_the_curve(sample):
    evaluation = rocsolid.evaluate(*sample)
    inner, outer = evaluation.roc_band(), evaluation.roc_band(simultaneous=True)
    assert inner.columns == ["fpr", "tpr", "low", "high"]
    if np.bincount(sample[0]).min() == 1:
        assert inner["low"].null_count() == inner["high"].null_count() == len(inner)
    else:
        lines = np.array([outer["low"], inner["low"], inner["tpr"], inner["high"], outer["high"]])
        assert np.diff(lines, axis=0, prepend=0, append=1).min() >= -1e-12
        assert np.diff(lines, axis=1).min() >= 0


@pytest.mark.parametrize("decimals", [9, 0])
@pytest.mark.parametrize("block_size", [3, 1 << 16])
def test_the_curve_is_scikit_learns_with_ties_as_lines(path, monkeypatch, decimals, block_size):
    monkeypatch.setattr(tallies, "BLOCK_SIZE", block_size)
    band = rocsolid.evaluate(LABELS, SCORES.round(decimals), weight=WEIGHT).roc_band()
    fpr, tpr, _ = roc_curve(LABELS, SCORES.round(decimals), sample_weight=WEIGHT, drop_intermediate=False)
    assert band["tpr"].to_numpy() == pytest.approx(np.interp(band["fpr"], fpr, tpr))


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
def test_the_pointwise_band_is_the_interval_of_recall(weight):
    evaluation = rocsolid.evaluate(LABELS, SCORES, weight=weight)
    found = estimate(evaluation.counted.ranking, rate_at("recall", rule_of("max_fpr", 0.2)), IntervalOptions())
    assert evaluation.roc_band().filter(fpr=0.2).row(0)[1:] == pytest.approx(
        (found.value, found.low, found.high), abs=0.003
    )


def test_counts_are_expanded_rows_and_copies_in_a_cluster_add_nothing():
    copies = np.repeat(LABELS, 4), np.repeat(SCORES, 4)
    counted = rocsolid.evaluate(LABELS, SCORES, count=np.full(700, 4)).roc_band()
    assert counted.to_numpy() == pytest.approx(rocsolid.evaluate(*copies).roc_band().to_numpy())
    clustered = rocsolid.evaluate(*copies, cluster=np.arange(2800) // 4).roc_band().filter(fpr=0.2)
    assert clustered.row(0) == pytest.approx(
        rocsolid.evaluate(LABELS, SCORES).roc_band().filter(fpr=0.2).row(0), abs=0.005
    )


def test_a_huge_sample_gets_a_small_table_that_reaches_low_rates():
    fpr = rocsolid.evaluate(LABELS, SCORES, count=np.full(700, 10**12)).roc_band()["fpr"]
    assert len(fpr) < 1000
    assert (fpr[0], fpr[1], fpr[-1]) == (0, pytest.approx(1e-12), 1)


def test_the_band_of_binned_scores_holds_that_of_the_exact_ones():
    exact, bins = (rocsolid.evaluate(LABELS, scores).counted.ranking for scores in (SCORES, SCORES.round()))
    inner, outer = (
        roc_band(each, False, IntervalOptions()) for each in (exact, replace(bins, error_bound=lambda _: 1.0))
    )
    assert (outer["low"] <= inner["low"] + 1e-9).all()
    assert (outer["high"] >= inner["high"] - 1e-9).all()


@pytest.mark.parametrize("simultaneous", [False, True])
def test_the_band_holds_the_true_curve(simultaneous):
    assert 0.9 <= band_coverage(population("binormal", 0.8), Design(300, 300), 300, simultaneous) < 1
