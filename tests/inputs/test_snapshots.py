"""A column that a later verb names is the one that was evaluated, though its frame shares memory with an array."""

import os
import pickle
import signal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rocsolid import InputError, compare, evaluate, evaluate_multiclass
from rocsolid.inputs.snapshots import MOST_CELLS_COPIED, snapshot

FRAMES = {
    "Polars": pl.DataFrame,
    "pandas": lambda columns: pd.DataFrame(columns, copy=False),
    "Arrow": pa.table,
    "Arrow batch": pa.record_batch,
}
DICTS = {
    "arrays": dict,
    "Series": lambda columns: {name: pl.Series(values) for name, values in columns.items()},
    "Arrow arrays": lambda columns: {name: pa.array(values) for name, values in columns.items()},
}
SMALL, LARGE = 400, MOST_CELLS_COPIED // 2


def columns_of(size):
    rng = np.random.default_rng(0)
    return {
        "y": rng.integers(0, 2, size),
        "s": rng.random(size),
        "grade": rng.integers(0, 3, size).astype(float),
        "note": np.array(["a", "b"])[rng.integers(0, 2, size)],
        "site": rng.integers(0, 3, size),
        "time": (rng.integers(0, 70 * 86_400, size) * 10**6).astype("M8[us]"),
    }


@pytest.mark.parametrize("size", [SMALL, LARGE])
@pytest.mark.parametrize("kind", FRAMES | DICTS)
def test_overwriting_a_key_afterwards_changes_nothing(kind, size):
    columns, untouched = columns_of(size), evaluate("y", "s", data=columns_of(size))
    evaluation = evaluate("y", "s", data=(FRAMES | DICTS)[kind](columns))
    columns["site"][1], columns["time"][1] = 9, np.datetime64("1971-01-01")
    for found in (evaluation, pickle.loads(pickle.dumps(evaluation))):
        assert found.by(["site", "note"]).table.equals(untouched.by(["site", "note"]).table)
        assert found.monitor("time").table.equals(untouched.monitor("time").table)


@pytest.mark.parametrize("kind", FRAMES)
def test_every_column_of_a_small_frame_is_kept_at_every_door(kind):
    columns = columns_of(SMALL) | {"t": np.arange(SMALL)}
    data = FRAMES[kind](columns)
    binary = evaluate("y", "s", data=data)
    others = compare("y", ["s", "t"], data=data)["s"], evaluate_multiclass("y", ["t", "s"], data=data)[1]
    expected = binary.by("grade").table
    columns["grade"][1] = 9
    assert all(evaluation.by("grade").table.equals(expected) for evaluation in (binary, *others))


@pytest.mark.parametrize("kind", FRAMES)
def test_a_column_of_a_large_frame_that_was_not_copied_is_refused_once_it_changes(kind):
    columns = columns_of(LARGE)
    columns["grade"][0] = np.nan
    evaluation = evaluate("y", "s", data=FRAMES[kind](columns), missing="drop")
    assert evaluation.by("grade").table["segment"].to_list() == [0, 1, 2]
    np.random.default_rng(0).shuffle(columns["grade"])
    with pytest.raises(InputError, match='"grade" has changed since the evaluation'):
        evaluation.by("grade")
    assert len(evaluation.by("note").table) == 2


@pytest.mark.parametrize("kind", FRAMES)
def test_a_wide_frame_is_not_copied(kind):
    columns = {f"x{number}": np.arange(LARGE) for number in range(20)}
    kept = snapshot(FRAMES[kind](columns), "x0")
    copied = [name for name, values in columns.items() if not np.shares_memory(np.asarray(kept[name]), values)]
    assert copied == ["x1", "x2", "x3"]


@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_changing_the_frame_itself_changes_nothing(size):
    in_pandas, in_polars = pd.DataFrame(columns_of(size)), pl.DataFrame(columns_of(size))
    evaluations = [evaluate("y", "s", data=data) for data in (in_pandas, in_polars)]
    in_pandas.loc[0, "grade"] = in_polars[0, "grade"] = 9.0
    assert [evaluation.by("grade").table["segment"].to_list() for evaluation in evaluations] == [[0, 1, 2]] * 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_a_polars_frame_is_evaluated_in_a_forked_process(size):
    data = pl.DataFrame(columns_of(size))
    data.group_by("site").len()
    evaluate("y", "s", data=data)
    if not (child := os.fork()):
        signal.alarm(20)
        try:
            os._exit(evaluate("y", "s", data=data).n_positive == 0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("size", [SMALL, 2 * LARGE])
def test_a_lazy_frame_of_any_size_has_its_columns_named_later(size):
    data = pl.DataFrame(columns_of(size))
    assert evaluate("y", "s", data=data.lazy()).by("site").table.equals(evaluate("y", "s", data=data).by("site").table)


ODD_KEYS = {
    "other byte order": lambda columns, key: pd.DataFrame(columns | {"key": key.astype(">f8")}),
    "long doubles": lambda columns, key: pd.DataFrame(columns | {"key": key.astype(np.longdouble)}),
    "beside a missing name": lambda columns, key: pd.DataFrame({pd.NA: key, **columns, "key": key * 1.0}),
    "128 bits": lambda columns, key: pl.DataFrame(columns).with_columns(key=pl.Series(key, dtype=pl.Int128)),
}


@pytest.mark.parametrize("kind", ODD_KEYS)
@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_an_odd_column_can_be_named_later(kind, size):
    rng, key = np.random.default_rng(0), np.arange(size) % 3
    labels, scores = rng.random(size) < 0.5, rng.random(size)
    data = ODD_KEYS[kind]({"y": labels, "s": scores, "a": key, "b": key, "c": key}, key)
    found = evaluate("y", "s", data=data).by("key").table["roc_auc"].to_list()
    assert found == pytest.approx([evaluate(labels[key == at], scores[key == at]).roc_auc().value for at in range(3)])
