import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import rocsolid
from rocsolid import Accumulator, InputError
from rocsolid.counting.bins import _positions
from tests.oracles import AWKWARD, binormal, samples

METHODS = [
    lambda ev: ev.roc_auc(),
    lambda ev: ev.average_precision(),
    lambda ev: ev.gini(),
    lambda ev: ev.partial_auc(fpr=(0.1, 0.6), standardize=True),
    lambda ev: ev.ks(),
    lambda ev: ev.eer(),
]


def assert_within_bounds(binned, exact):
    for method in METHODS:
        found = method(binned)
        assert abs(found.value - method(exact).value) <= (found.error_bound or 1e-12)


@given(st.lists(st.floats(allow_nan=False) | st.floats(0.4, 1.1) | st.sampled_from([*AWKWARD, 1 - 2**-53]), min_size=2))
def test_positions_never_fall_as_scores_rise(scores):
    positions = _positions(np.sort(scores))
    assert (positions[1:] >= positions[:-1]).all()


@given(
    samples(), st.integers(2, 12), st.sampled_from(["higher", "lower"]), st.sampled_from([None, 0.03]), st.booleans()
)
def test_the_bound_is_never_exceeded(sample, max_bins, direction, prevalence, is_weighted):
    weight = np.random.default_rng(0).exponential(size=len(sample[0])) if is_weighted else None
    binned = Accumulator(direction=direction, max_bins=max_bins).update(*sample, weight).evaluate(prevalence=prevalence)
    assert len(binned.sweep()) <= max_bins + 1
    assert (binned.roc_auc().error_bound == 0) == (len(np.unique(sample[1])) <= max_bins)
    assert_within_bounds(binned, rocsolid.evaluate(*sample, direction=direction, weight=weight, prevalence=prevalence))


@pytest.mark.parametrize("share_of_positives", [0.1, 0.9])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_bound_is_nearly_reached_when_a_bin_hides_the_whole_ranking(share_of_positives, sign):
    labels = np.append(np.arange(1000) < 1000 * share_of_positives, [False, False])
    scores = np.append(10 + sign * np.arange(1000) * 1e-9, [-5, -6])
    binned, exact = Accumulator(max_bins=2).update(labels, scores).evaluate(), rocsolid.evaluate(labels, scores)
    assert_within_bounds(binned, exact)
    assert abs(binned.roc_auc().value - exact.roc_auc().value) == pytest.approx(binned.roc_auc().error_bound)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_the_bins_do_not_depend_on_the_order_of_the_rows(path, is_weighted, dtype):
    labels, scores = binormal(250_000)
    scores, weight = (1000 * scores).astype(dtype), np.arange(250_000) % 3 + 0.5
    sweeps = []
    for order, n_shards in [(np.arange(250_000), 1), (np.argsort(scores), 1), (np.argsort(-scores), 3)]:
        shards = [Accumulator(max_bins=500) for _ in range(n_shards)]
        for turn, rows in enumerate(np.array_split(order, 12)):
            shards[turn % n_shards].update(labels[rows], scores[rows], weight[rows] if is_weighted else None)
        for other in shards[1:]:
            shards[0].merge(other)
        sweeps.append(shards[0].evaluate().sweep())
    assert sweeps[0].equals(sweeps[1])
    assert sweeps[0].equals(sweeps[2])
    exact = rocsolid.evaluate(labels, scores, weight=weight if is_weighted else None).sweep()
    assert len(sweeps[0].join(exact, on=["threshold", "tp", "fp"])) == len(sweeps[0]) - 1 > 200


@pytest.mark.parametrize(
    "squash",
    [
        lambda logits: logits,
        expit,
        lambda logits: expit(20 * logits),
        lambda logits: expit(logits + 25),
        lambda logits: expit(20 * logits).astype(np.float32),
        lambda logits: np.clip(expit(20 * logits), 1e-7, 1 - 1e-7),
        lambda logits: 0.3 + 1e-9 * logits,
    ],
)
def test_the_bound_is_small_with_no_range_given(squash):
    labels, logits = binormal(400_000)
    found = Accumulator(max_bins=65536).update(labels, squash(logits)).evaluate().roc_auc()
    assert abs(found.value - rocsolid.evaluate(labels, squash(logits)).roc_auc().value) <= found.error_bound < 2e-4


def test_the_bound_widens_the_interval_and_shows_in_the_summary():
    sample = binormal(20_000)
    binned, exact = Accumulator(max_bins=32).update(*sample).evaluate(), rocsolid.evaluate(*sample).roc_auc()
    found = binned.roc_auc()
    assert found.low < exact.low < exact.high < found.high
    assert f"at most {found.error_bound:.2g}" in " ".join(repr(binned).split())
    with pytest.raises(InputError, match="needs the exact scores"):
        binned.pairs()
