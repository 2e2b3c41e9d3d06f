import re
from decimal import Decimal
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rocsolid.display.score_line import make_score_line

SCORES = st.one_of(
    st.lists(kind, min_size=1, max_size=12)
    for kind in [
        st.floats(allow_nan=False),
        st.floats(-3, 3),
        st.floats(1, 1 + 1e-15),
        st.floats(allow_nan=False, width=16).map(np.float16),
        st.floats(0, 1, width=32).map(np.float32),
        st.integers(-1000, 1000),
        st.integers(2**53 - 2, 2**53 + 2) | st.just(2.0**53),
        st.integers(2**64 - 9, 2**64 - 1).map(np.uint64),
        st.integers(),
        st.booleans().map(np.bool_),
    ]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(SCORES, st.booleans())
@example([-0.0, 0.0], False)
@example([10**23, 1e23], False)
@example([-np.inf], True)
@example([-1.7e308, 1.7e308], False)
@example([1.0, -3e16], False)
@example([5e-324, 1e-323], False)
def test_stops_keep_the_order_and_ties_of_the_scores(scores, descending):
    line, stops = make_score_line(scores, descending=descending)
    for (a, stop_a), (b, stop_b) in combinations(zip(scores, stops, strict=True), 2):
        assert (stop_a == stop_b) == (a == b)
        assert (stop_a > stop_b) == (a < b if descending else a > b)
    positions = [stop.position for stop in line.stops]
    assert all(0 <= position <= 1 for position in positions)
    assert all(left < right for left, right in pairwise(positions))
    assert all(len(re.sub(r"e.*|^\D*[0.]*|\D", "", stop.tick)) <= 8 and len(stop.tick) <= 13 for stop in line.stops)


@pytest.mark.parametrize(
    ("scores", "texts", "to_scale"),
    [
        ([0.123456, 0.5, 0.9], ["0.123", "0.5", "0.9"], True),
        ([0.12341, 0.12342, 0.5, 0.9], ["0.12341", "0.12342", "0.5", "0.9"], True),
        (np.float32([0.1, 0.7]), ["0.1", "0.7"], True),
        ([300, 12341], ["300", "12341"], True),
        ([0.1, 0.5, 0.999993], ["0.1", "0.5", "0.99999"], True),
        ([0.123456, 0.7000000000001, 0.7000000000002], ["0.123", "0.7000000000001", "0.7000000000002"], False),
        ([-np.inf, -0.0, np.inf], ["-inf", "0", "inf"], False),
        ([2**53, 2**53 + 1], ["9007199254740992", "9007199254740993"], False),
        ([1, 2, 3, 1e30], ["1", "2", "3", "1e+30"], False),
    ],
)
def test_scores_are_shortened_only_as_far_as_keeps_them_apart(scores, texts, to_scale):
    line, stops = make_score_line(scores, descending=False)
    assert [line.stops[stop].text for stop in stops] == texts
    assert [Decimal(line.stops[stop].whole) for stop in stops] == [Decimal(str(score)) for score in scores]
    assert line.to_scale == to_scale


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-50, 50) | st.integers(0, 99_999), min_size=2, max_size=12))
def test_a_scale_reads_in_strictly_rising_order(scores):
    line, _ = make_score_line(scores, descending=False)
    read = [Decimal(stop.text) for stop in line.stops] if line.to_scale else []
    assert all(left < right for left, right in pairwise(read))


def test_zero_on_a_scale_of_tiny_scores_is_short():
    line, _ = make_score_line([2e-31, 5e-30, 9e-30], descending=False)
    assert line.stops[0].text == "0"


@pytest.mark.parametrize(
    ("scores", "ticks"),
    [
        (
            [1e-9, 0.123456789, 1 - 3e-13, 1 - 2e-14, 1.0],
            ["1e-9", "0.123", "1 \u2212 3.0e-13", "1 \u2212 2.0e-14", "1.0"],
        ),
        ([0.1, 0.7000000000001, 0.7000000000002], ["0.1", "≈0.7"]),
        ([17_000_000_000_001, 17_000_000_000_005], ["≈1.7e+13"]),
        ([10**11, 3 * 10**11], ["1e+11", "1.5e+11", "2e+11", "2.5e+11", "3e+11"]),
    ],
)
def test_the_axis_has_short_labels_whatever_the_scores(scores, ticks):
    line, _ = make_score_line(scores, descending=False)
    assert [stop.tick for stop in line.stops if stop.tick] == ticks
