"""Every container gives the result of a plain array, and bad input names its cause and its fix."""

import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

from rocsolid import InputError, evaluate, metrics
from tests.oracles import pair_counts

LABELS, SCORES = [1, 0, 0, 1, 0, 1], [5, 1, 3, 3, 2, 2]
PAIRS = pair_counts(np.array(LABELS), np.array(SCORES))
WORDS = ["yes" if label else "no" for label in LABELS]

ANY_TYPE = {
    "list": list,
    "tuple": tuple,
    "objects": lambda cells: np.array(cells, dtype=object),
    "pandas": pd.Series,
    "pandas objects": lambda cells: pd.Series(cells, dtype=object),
    "pandas nullable": lambda cells: pd.Series(pd.array(cells)),
    "pandas categorical": lambda cells: pd.Series(cells, dtype="category"),
    "pandas on Arrow": lambda cells: pa.array(cells).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas frame": pd.DataFrame,
    "Polars": pl.Series,
    "Polars frame": lambda cells: pl.DataFrame({"cells": cells}),
    "Arrow chunks": lambda cells: pa.chunked_array([pa.array(cells)[:2], pa.array(cells)[2:]]),
    "Arrow dictionary": lambda cells: pa.array(cells).dictionary_encode(),
}
NUMBERS = {
    "column": lambda cells: np.array(cells)[:, None],
    "masked": np.ma.array,
    "big-endian": lambda cells: np.array(cells, ">f4"),
    "strided": lambda cells: np.column_stack([cells, cells])[:, 1],
    "decimals": lambda cells: [Decimal(cell) for cell in cells],
    "Polars decimals": lambda cells: pl.Series(cells).cast(pl.Decimal(10, 2)),
    "tensor": lambda cells: torch.tensor(cells, dtype=torch.bfloat16, requires_grad=True),
}


def pairs(*args, **options):
    found = evaluate(*args, **options).pairs()
    return found.concordant, found.tied, found.discordant


@pytest.mark.parametrize("kind", ANY_TYPE | NUMBERS)
def test_numbers_in_any_container(kind):
    held = (ANY_TYPE | NUMBERS)[kind]
    assert pairs(held(LABELS), held(SCORES), weight=held([1] * 6), cluster=held([1, 2, 3] * 2)) == PAIRS


@pytest.mark.parametrize("kind", ANY_TYPE)
@pytest.mark.parametrize("labels", [WORDS, [label == 1 for label in LABELS]], ids=["words", "booleans"])
def test_labels_in_any_container(kind, labels, path):
    assert pairs(ANY_TYPE[kind](labels), SCORES) == PAIRS


@pytest.mark.parametrize("held", [*ANY_TYPE.values(), np.array, lambda cells: pl.Series(cells, dtype=pl.Categorical)])
@pytest.mark.parametrize("order", [slice(None), [1, 0, 2, 3, 4, 5]], ids=["yes first", "no first"])
def test_the_greater_text_is_positive_for_roc_auc_score(held, order, path):
    labels, scores = np.array(WORDS)[order].tolist(), np.array(SCORES)[order]
    assert metrics.roc_auc_score(held(labels), scores) == pytest.approx((PAIRS[0] + PAIRS[1] / 2) / sum(PAIRS))


@pytest.mark.parametrize("kind", ANY_TYPE)
@pytest.mark.parametrize("role", ["labels", "scores", "weight", "count", "cluster"])
def test_a_gap_in_any_column_is_an_error_or_is_dropped(kind, role):
    columns = {"labels": WORDS, "scores": SCORES, "weight": [1.0] * 6, "count": [1] * 6, "cluster": list("abcabc")}
    given = {name: [*cells, cells[0]] for name, cells in columns.items()} | {
        role: ANY_TYPE[kind]([*columns[role], None])
    }
    with pytest.raises(InputError, match=r'1 missing value .* at position 6.*missing="drop"'):
        evaluate(**given)
    assert (pairs(**given, missing="drop"), evaluate(**given, missing="drop").n_dropped) == (PAIRS, 1)


@pytest.mark.parametrize(
    "table", [dict, pd.DataFrame, pl.DataFrame, pa.table, lambda cells: pd.DataFrame(cells).to_records()]
)
def test_columns_by_name(table):
    data = table({"outcome": LABELS, "probability": SCORES})
    assert pairs("outcome", "probability", data=data) == PAIRS
    with pytest.raises(InputError, match=r'"outcome", "probability"\. Did you mean "probability"'):
        evaluate("outcome", "probabilty", data=data)


@pytest.mark.parametrize(
    ("negative", "positive"), [(0, 1), (-1, 1), (0.0, 1.0), ("FALSE", "TRUE"), ("No", "Yes"), ("negative", "positive")]
)
@pytest.mark.parametrize("held", [list, np.array, lambda cells: pl.Series(cells)])
def test_the_positive_class_is_implied_where_it_is_obvious(negative, positive, held):
    labels = held([positive if label else negative for label in LABELS])
    assert (pairs(labels, SCORES), evaluate(labels, SCORES).positive) == (PAIRS, positive)


def test_letter_case_makes_no_third_label_of_yes_and_no():
    assert pairs(["Yes", "no", "NO", " yes", "no", "YES"], SCORES) == PAIRS


def test_categories_that_do_not_occur_are_no_labels():
    assert pairs(pd.Categorical(WORDS, ["maybe", "yes", "no"]), SCORES) == PAIRS
    assert pairs(pl.Series(WORDS, dtype=pl.Enum(["maybe", "yes", "no"])), SCORES) == PAIRS
    assert pairs(pl.Series(["maybe", *WORDS], dtype=pl.Categorical)[1:], SCORES) == PAIRS


@pytest.mark.parametrize("where", [0, 150_000, 299_999])
def test_a_lone_positive_or_third_label_is_found_anywhere(where):
    labels, scores = np.zeros(300_000, int), np.arange(300_000)
    labels[where] = 1
    assert pairs(labels, scores) == (where, 0, 299_999 - where)
    labels[where - 1] = 2
    with pytest.raises(InputError, match="exactly two"):
        evaluate(labels, scores, positive=1)


def test_large_integers_stay_distinct_or_are_refused():
    assert pairs(LABELS, [2**63 + score for score in SCORES]) == PAIRS
    with pytest.raises(InputError, match="would tie"):
        evaluate([0, 1, 0], [2**53, 2**53 + 1, 0.5])


def test_pixel_maps_are_flattened_and_clustered_by_image():
    rng = np.random.default_rng(0)
    labels, scores = rng.random((5, 4, 3)) < 0.4, rng.random((5, 4, 3))
    maps, flat = evaluate(labels, scores), evaluate(labels.ravel(), scores.ravel(), cluster=np.repeat(range(5), 12))
    assert maps.roc_auc() == flat.roc_auc()
    assert maps.influence().shape == (5, 4, 3)
    assert evaluate(labels, scores, cluster=list("aabbc")).summary().n_clusters == 3


def test_changing_the_inputs_afterwards_changes_nothing(path):
    columns = {"labels": np.array(LABELS) == 1, "scores": np.array(SCORES, float), "weight": np.arange(1.0, 7)}
    columns["cluster"] = np.array([0, 1, 2, 0, 1, 2])
    untouched, ev = evaluate(**{role: values.copy() for role, values in columns.items()}), evaluate(**columns)
    for values in columns.values():
        values[:] = values[::-1].copy()
    assert ev.to_dict() == untouched.to_dict()
    assert ev.influence().tolist() == untouched.influence().tolist()
    assert all(values.flags.writeable for values in columns.values())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"scores": SCORES[:5]}, "5 values in the scores but 6 in the labels"),
        ({"labels": [], "scores": []}, "no rows"),
        ({"labels": [1] * 6}, "only one class"),
        ({"labels": [1, 0, 2, 1, 0, 1]}, r"1 \(3 rows\), 0 \(2 rows\) and 2 \(1 row\).* first 2 is at position 2"),
        ({"labels": [2, 1, 1, 2, 1, 2]}, "Pass positive=1 or positive=2"),
        ({"labels": np.linspace(0, 1, 6)}, "swapped"),
        ({"positive": "1st"}, 'positive="1st" is neither'),
        ({"positive": [1]}, "not a label"),
        ({"scores": ["0.5"] * 6}, 'found "0.5"'),
        ({"scores": [1, 2, 3, 4, 5, "high"]}, '"high" .* position 5'),
        ({"scores": np.arange(6) * 1j}, "complex"),
        ({"scores": np.arange(6).astype("datetime64[ns]")}, "Expected numbers"),
        ({"scores": np.ones((6, 2))}, r"proba\[:, 1\]"),
        ({"scores": pl.Series([[0.1, 0.9]] * 6)}, r"proba\[:, 1\]"),
        ({"scores": [[1], [2, 3], 1, 1, 1, 1]}, "differ in length"),
        ({"scores": "risk"}, "pass data="),
        ({"scores": set(SCORES)}, "of type set"),
        ({"scores": np.ma.array(SCORES, mask=[0, 1, 1, 0, 0, 0])}, "2 missing values .* first at position 1"),
        ({"scores": [np.nan] * 6, "missing": "drop"}, "No rows are left"),
        ({"labels": np.ones((6, 2))}, "evaluate_multilabel"),
        ({"labels": pd.Series(LABELS), "weight": pd.Series([1] * 6)[::-1]}, "different order"),
        ({"weight": [1, 1, -2, 1, 1, 1]}, "-2 in the weights at position 2"),
        ({"weight": [1e200 if label else 1 for label in LABELS]}, "weights of the negatives"),
        ({"weight": [0] * 6}, "weight or a count of 0"),
        ({"weight": LABELS}, "weight or count of 0, are left out: only one class"),
        ({"count": [1, 1.5, 1, 1, 1, 1]}, "whole number"),
        ({"count": [2**52] * 6}, "limit"),
        ({"direction": "up"}, '"higher", "lower"'),
        ({"missing": "ignore"}, '"raise", "drop"'),
        ({"prevalence": 5}, "For 5%, pass 0.05"),
        ({"data": [1, 2], "labels": "y"}, "no named columns"),
    ],
)
def test_bad_input_names_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"labels": LABELS, "scores": SCORES} | given)


def test_a_list_of_tensors_is_a_column():
    scores = torch.tensor([0.5, 0.25, 0.125, 1.0], requires_grad=True)
    for given in list(scores), list(scores.bfloat16()), scores.to_sparse(), scores.to(torch.float8_e4m3fn):
        assert evaluate([1, 1, 0, 0], given).roc_auc().value == 0.5


def test_a_multiindex_names_clusters():
    labels, scores = [1, 0, 1, 0, 1, 0], [3, 1, 2, 4, 6, 5]
    pairs = pd.MultiIndex.from_arrays([list("aaaabb"), [1, 1, 2, 2, 1, 1]])
    numbered = evaluate(labels, scores, cluster=[0, 0, 1, 1, 2, 2])
    assert evaluate(labels, scores, cluster=pairs).roc_auc() == numbered.roc_auc()


def test_the_positive_class_is_read_in_the_float_type_of_the_labels():
    assert evaluate(np.float32([0.1, 0.2]), [2, 1], positive=0.1).roc_auc().value == 1


@pytest.mark.parametrize(
    ("labels", "scores", "keywords", "message"),
    [
        ([1, 0, 1], ["0.5", "0.25", "<0.01"], {}, '"<0.01" .* position 2'),
        ([1, 0], np.array([1, 2], "m8[s]"), {}, "Expected numbers"),
        ([1, 0], [1, 2], {"positive": pd.NA}, "not a label"),
        ([pd.NA, "a", "b", "c"], [1, 2, 3, 4], {"positive": "a", "missing": "drop"}, '"c" is at position 3'),
        ("y", "s", {"data": "scores.csv"}, "rocsolid.read"),
    ],
)
def test_an_awkward_input_is_refused_with_its_cause(labels, scores, keywords, message):
    with pytest.raises(InputError, match=message):
        evaluate(labels, scores, **keywords)


@pytest.mark.parametrize("held", [pl.Series, pa.array, lambda cells: pd.Series(cells).convert_dtypes()])
@pytest.mark.parametrize(
    "keys",
    [
        (False, True),
        (2**60, 2**60 + 1),
        (0.5, 2.0),
        ("a", "b"),
        (date(2024, 1, 1), date(2024, 1, 2)),
        (datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 2, tzinfo=UTC)),
        (time(1), time(2)),
    ],
    ids=lambda keys: type(keys[0]).__name__,
)
def test_keys_beside_a_gap_keep_their_values(held, keys):
    cells = [keys[1], None, keys[0], keys[1], keys[0], keys[1]]
    column = pd.array(cells) if type(keys[0]) is int and held not in (pl.Series, pa.array) else held(cells)
    table = evaluate(LABELS, SCORES, missing="drop").by(column).table
    assert table.select("segment", pl.col("n_positive") + pl.col("n_negative")).rows() == [(keys[0], 2), (keys[1], 3)]


@pytest.mark.parametrize("keys", [[Decimal("1.5"), Decimal("10.5")], [timedelta(2), timedelta(10)], [b"a", b"b"]])
@pytest.mark.parametrize("held", [pl.Series, pa.array])
def test_typed_keys_keep_their_type(held, keys):
    assert evaluate(LABELS, SCORES).by(held(keys * 3)).table["segment"].to_list() == keys


def test_lists_that_pandas_holds_in_arrow_are_rows_of_values():
    lists = pd.Series(pd.arrays.ArrowExtensionArray(pa.array([[0.5, 0.25], [0.0, 1.0]])))
    assert metrics.roc_auc_score(np.eye(2), lists) == 1


def test_numpy_arrays_load_no_data_frame_library():
    code = (
        "import sys, numpy as np, rocsolid; rows = np.arange(200_000)\n"
        "for kind in str, object:\n"
        "    labels, users = np.array(['no', 'yes'], kind)[rows % 2], (rows // 3).astype(str).astype(kind)\n"
        "    rocsolid.evaluate('y', rows, cluster=users, data={'y': labels}).roc_auc()\n"
        "    rocsolid.metrics.roc_auc_score(labels, rows)\n"
        "print({'narwhals', 'pandas', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("single", [np.array(1.0), np.array("a"), np.array(None), torch.tensor(1)], ids=repr)
@pytest.mark.parametrize("function", [evaluate, metrics.roc_auc_score, metrics.roc_curve, metrics.auc])
def test_an_array_with_no_axis_is_refused(path, function, single):
    for given in ((single, SCORES), (LABELS, single), (single, single)):
        with pytest.raises(InputError, match="a single value"):
            function(*given)
