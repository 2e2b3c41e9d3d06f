"""The gains table, against sums over the rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from rocsolid import InputError, evaluate
from tests.every_metric import two_models
from tests.oracles import samples


@given(samples(finite=True), st.integers(1, 6), st.sampled_from([None, 0.1]), st.sampled_from([1, -1]))
def test_each_bin_holds_the_rows_of_its_range(sample, n_bins, prevalence, sign):
    labels, scores = sample
    weight, direction = 1.0 + np.arange(len(labels)) % 3, "higher" if sign > 0 else "lower"
    table = evaluate(labels, scores, weight=weight, prevalence=prevalence, direction=direction).gains(n_bins)
    is_in = (table["least"].to_numpy()[:, None] <= scores) & (scores <= table["most"].to_numpy()[:, None])
    assert (is_in.sum(axis=0) == 1).all()
    assert len(table) <= n_bins
    assert (np.diff(sign * table["least"].to_numpy()) < 0).all()
    share = prevalence or np.average(labels, weights=weight)
    shares = weight * np.where(labels, share / (weight @ labels), (1 - share) / (weight @ (1 - labels)))
    rate = is_in @ (shares * labels) / (is_in @ shares)
    expected = {
        "n_positive": is_in @ (weight * labels),
        "n_negative": is_in @ (weight * (1 - labels)),
        "positive_rate": rate,
        "mean_score": is_in @ (shares * scores) / (is_in @ shares),
        "lift": rate / share,
        "recall": np.cumsum(is_in @ (shares * labels)) / share,
    }
    for name, column in expected.items():
        assert table[name].to_numpy() == approx(column), name


def test_deciles_hold_equally_many_rows_and_grades_a_row_each():
    labels, scores, _ = two_models(1000)
    deciles, grades = evaluate(labels, scores).gains(), evaluate(labels, (scores**4 * 7).astype(int)).gains()
    assert (deciles["n_positive"] + deciles["n_negative"]).to_list() == [100] * 10
    assert grades["least"].to_list() == grades["most"].to_list() == [6, 5, 4, 3, 2, 1, 0]


@pytest.mark.parametrize("bins", [0, 2.5, 10**6])
def test_a_number_of_bins_with_no_meaning_is_refused(bins):
    with pytest.raises(InputError, match="bins"):
        evaluate([0, 1], [0.1, 0.9]).gains(bins)
