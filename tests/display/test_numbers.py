import pytest

import rocsolid
from rocsolid.display import numbers


@pytest.mark.parametrize(
    ("form", "value", "text"),
    [
        (numbers.figure, 1 - 4e-16, "1.0000"),
        (numbers.figure, 1 - 4e-14, "0.99999999999996"),
        (numbers.figure, -6.02e307, "-6.02e+307"),
        (numbers.figure, float("inf"), "inf"),
        (numbers.percent, 1 - 4e-16, "100.0%"),
        (numbers.percent, 0.99996, "99.996%"),
        (numbers.threshold, 0.531234, "0.5312"),
        (numbers.threshold, 0.99996, "0.99996"),
        (numbers.threshold, 123456.7, "123456.7"),
        (numbers.threshold, 123456.0, "123456"),
        (numbers.threshold, 2**62 + 1, "4611686018427387905"),
        (numbers.threshold, 1.23456e300, "1.235e+300"),
        (numbers.threshold, float("-inf"), "-inf"),
    ],
)
def test_a_number_has_the_digits_that_mean_something(form, value, text):
    assert form(value) == text


def test_the_terminal_and_the_report_give_the_same_share_of_pairs(tmp_path):
    evaluation = rocsolid.evaluate([1, 1, 1, 0, 0, 0], [0.9, 0.6, 0.4, 0.8, 0.4, 0.1])
    evaluation.report(tmp_path / "r.html")
    assert "66.7% of pairs and ties in 11.1%. Counting ties as half, that is 72.2%" in " ".join(str(evaluation).split())
    assert "72.2% of pairs, counting ties as half" in (tmp_path / "r.html").read_text("utf-8")


def test_a_stray_tie_among_many_pairs_is_put_in_words():
    evaluation = rocsolid.evaluate([0] * 1000 + [1] * 1000, [*range(1000), *range(999, 1999)])
    assert "of pairs, and almost never ties." in " ".join(str(evaluation).split())


@pytest.mark.parametrize("halfway", [0.41875, 0.78125, 0.08125])
def test_the_last_bit_of_a_sum_does_not_decide_a_figure(halfway):
    assert {numbers.figure(halfway + noise) for noise in (-2e-16, 0, 2e-16)} == {f"{halfway:.4f}"}
