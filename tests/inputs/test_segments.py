from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocsolid
from rocsolid import InputError, evaluate

LABELS, SCORES, KEYS = [0, 1, 0, 1, 0, 1], [1, 2, 4, 3, 5, 6], ["b", "b", "a", "a", "NA", "NA"]
DATA = {"y": LABELS, "s": SCORES, "k": KEYS, "half": [0, 0, 0, 0, 1, 1]}
CONTAINERS = [
    list,
    np.array,
    lambda keys: np.array(keys, object),
    lambda keys: np.array(keys, "T"),
    lambda keys: np.array(keys, "S"),
    pd.Series,
    pd.Categorical,
    lambda keys: pd.Series(keys, dtype=object),
    lambda keys: pd.Series(keys, dtype="string[python]"),
    pl.Series,
    lambda keys: pl.Series(keys, dtype=pl.Categorical),
    pa.array,
    lambda keys: pa.array(keys).dictionary_encode(),
]


def aucs(breakdown):
    return breakdown.table.select("segment", "roc_auc").rows()


@pytest.mark.parametrize("copies", [1, 20_000])
@pytest.mark.parametrize("container", CONTAINERS)
def test_keys_in_any_container_give_the_same_table(container, copies):
    found = evaluate(LABELS * copies, SCORES * copies).by(container(KEYS * copies))
    assert aucs(found) == [("NA", 1), ("a", 0), ("b", 1)]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_gap_in_a_long_column_of_objects_is_found(gap):
    keys = np.array(KEYS * 20_000, object)
    keys[7] = gap
    with pytest.raises(InputError, match=r"1 missing value in the segments, at position 7"):
        evaluate(LABELS * 20_000, SCORES * 20_000).by(keys)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ([10, 9, -1], [-1, 9, 10]),
        (np.array([2**63 + 1, 2**63, 0], np.uint64), [0, 2**63, 2**63 + 1]),
        ([True, False, True], [False, True]),
        ([0.0, -0.0, 1.5], [0.0, 1.5]),
        ([1, "1", "x"], ['"1"', '"x"', "1"]),
        ([date(2025, 2, 1), date(2025, 1, 1), date(2025, 1, 1)], [date(2025, 1, 1), date(2025, 2, 1)]),
        (np.array(["2025-02", "2025-01", "2025-01"], "M8[M]"), [date(2025, 1, 1), date(2025, 2, 1)]),
        (pd.cut([12, 7, 7], [5, 10, 20]), ["(5, 10]", "(10, 20]"]),
        (pl.Series(["high", "low", "low"], dtype=pl.Enum(["low", "mid", "high"])), ["low", "high"]),
    ],
)
def test_keys_keep_their_type_and_their_order(keys, expected):
    assert evaluate([0, 1, 1], [1, 2, 3]).by(keys).table["segment"].to_list() == expected


@pytest.mark.parametrize(
    "several",
    [
        ["half", "k"],
        ("half", "k"),
        ["half", pl.Series("k", KEYS)],
        {"half": DATA["half"], "k": KEYS},
        pl.DataFrame(DATA).select("half", "k"),
        pd.DataFrame(DATA)[["half", "k"]],
        pd.DataFrame(DATA).set_index(["half", "k"]).index,
        pl.LazyFrame(DATA).select("half", "k"),
        pa.table(DATA).select(["half", "k"]),
    ],
)
def test_several_columns_give_a_segment_for_each_combination(several):
    table = evaluate("y", "s", data=DATA).by(several).table
    assert table.select("segment", "half", "k").rows() == [("0 / a", 0, "a"), ("0 / b", 0, "b"), ("1 / NA", 1, "NA")]


@pytest.mark.parametrize(
    ("segment", "message"),
    [
        (KEYS[:5], "Found 5 values in the segments but 6"),
        ("kk", 'Did you mean "k"'),
        (["k", "hlf"], 'Did you mean "half"'),
        (["k", "k"], "given twice"),
        ([], "no column"),
        (None, "NoneType"),
        (["a", None, *KEYS[2:]], "1 missing value in the segments, at position 1"),
    ],
)
def test_bad_segments_are_refused(segment, message):
    with pytest.raises(InputError, match=message):
        evaluate("y", "s", data=DATA).by(segment)


def test_a_permuted_pandas_index_is_refused():
    with pytest.raises(InputError, match="different order"):
        evaluate(pd.Series(LABELS), SCORES).by(pd.Series(KEYS)[::-1])


def test_keys_pair_with_the_input_rows_whatever_was_dropped():
    scores, count = [np.nan, 9, 1, 2, 4, 3, 7], [1, 0, 1, 1, 1, 1, 5]
    evaluation = evaluate([0, 0, 0, 1, 0, 1, 1], scores, count=count, missing="drop")
    found = evaluation.by([None, "absent", "b", "b", "a", "a", None])
    assert aucs(found) == [("a", 0), ("b", 1)]
    assert (found.n_dropped, found.summary().pooled.value) == (5, 0.5)
    with pytest.raises(InputError, match="Every row has a missing value"):
        evaluation.by([None] * 7)


def test_pixel_maps_take_a_key_for_each_image_or_each_pixel():
    labels, scores = np.reshape(LABELS, (3, 1, 2)), np.reshape(SCORES, (3, 1, 2))
    for keys in (KEYS[::2], np.reshape(KEYS, (3, 1, 2))):
        assert aucs(evaluate(labels, scores).by(keys)) == [("NA", 1), ("a", 0), ("b", 1)]


def test_numbers_held_as_text_are_listed_by_value():
    breakdown = rocsolid.evaluate([0, 1] * 4, range(8)).by(["10", "10", "2", "2", "02", "02", "1", "1"])
    assert breakdown.table["segment"].to_list() == ["1", "02", "2", "10"]
