"""A column that a later call names is the one that was evaluated, though its frame shares memory with an array."""

import copy
import os
import pickle
import signal
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

from rocsolid import InputError, compare, evaluate, evaluate_multiclass, evaluate_multilabel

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
SMALL, LARGE = 400, 50_000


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


@pytest.mark.parametrize(("kind", "size"), [*((kind, SMALL) for kind in FRAMES), *((kind, LARGE) for kind in DICTS)])
def test_overwriting_a_key_of_a_dict_or_a_small_frame_changes_nothing(kind, size):
    columns, untouched = columns_of(size), evaluate("y", "s", data=columns_of(size))
    evaluation = evaluate("y", "s", data=(FRAMES | DICTS)[kind](columns))
    columns["site"][1], columns["time"][1] = 9, np.datetime64("1971-01-01")
    for found in (evaluation, copy.deepcopy(evaluation)):
        assert found.by(["site", "note"]).table.equals(untouched.by(["site", "note"]).table)
        assert found.monitor("time").table.equals(untouched.monitor("time").table)


@pytest.mark.parametrize("as_column", [lambda tensor: tensor, list])
def test_overwriting_a_dict_of_tensors_changes_nothing(as_column):
    torch = pytest.importorskip("torch")
    columns = {name: torch.from_numpy(columns_of(SMALL)[name]) for name in ("y", "s", "site")}
    evaluation = evaluate("y", "s", data={name: as_column(tensor) for name, tensor in columns.items()})
    columns["site"][1] = 9
    assert evaluation.by("site").table["segment"].to_list() == [0, 1, 2]


SHARING = {
    "Polars with nulls": lambda codes: pl.Series(pa.array(codes, mask=codes == 2)),
    "Polars in chunks": lambda codes: pl.Series(codes[:7]).append(pl.Series(codes[7:])),
    "Arrow slice": lambda codes: pa.array(np.asarray(codes.base))[5:],
    "Arrow dictionary": lambda codes: pa.DictionaryArray.from_arrays(codes, list("abcdefghij")),
    "pandas nullable": lambda codes: pd.Series(pd.arrays.IntegerArray(codes, codes == 2), copy=False),
    "pandas on Arrow": lambda codes: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(codes)), copy=False),
    "pandas categories": lambda codes: pd.Series(pd.Categorical.from_codes(codes, list("abcdefghij")), copy=False),
}


@pytest.mark.parametrize("size", [SMALL, LARGE])
@pytest.mark.parametrize("kind", SHARING)
def test_a_change_to_one_shared_cell_is_never_used(kind, size):
    columns, codes = columns_of(size), (np.arange(size + 5) % 3).astype(np.int8)[5:]
    data = FRAMES[kind.split()[0]]({"y": columns["y"], "s": columns["s"], "key": SHARING[kind](codes)})
    evaluation = evaluate("y", "s", data=data, missing="drop")
    expected = evaluation.by("key").table
    codes[-2 if codes[-1] == 2 else -1] = 9
    with suppress(InputError):
        assert evaluation.by("key").table.equals(expected)


@pytest.mark.parametrize("kind", FRAMES)
def test_every_column_of_a_small_frame_is_kept_by_every_interface(kind):
    columns = columns_of(SMALL) | {"t": np.arange(SMALL)}
    data = FRAMES[kind](columns)
    binary = evaluate("y", "s", data=data)
    others = compare("y", ["s", "t"], data=data)["s"], evaluate_multiclass("y", ["t", "s"], data=data)[1]
    expected = binary.by("grade").table
    columns["grade"][1] = 9
    assert all(evaluation.by("grade").table.equals(expected) for evaluation in (binary, *others))


@pytest.mark.parametrize("kind", FRAMES)
def test_a_column_of_a_large_frame_is_refused_once_one_cell_changes(kind):
    columns = columns_of(LARGE)
    columns["grade"][0] = np.nan
    evaluation = evaluate("y", "s", data=FRAMES[kind](columns), missing="drop")
    assert evaluation.by("grade").table["segment"].to_list() == [0, 1, 2]
    columns["grade"][12_345] = 9
    with pytest.raises(InputError, match='"grade" has changed since the evaluation'):
        evaluation.by("grade")
    assert len(evaluation.by("note").table) == 2


@pytest.mark.parametrize("kind", FRAMES)
def test_a_wide_frame_is_not_copied(kind):
    columns = {f"x{number}": np.arange(LARGE) for number in range(20)}
    evaluation = evaluate(np.arange(LARGE) % 2, "x0", data=FRAMES[kind](columns))
    columns["x1"][0] = 1
    with pytest.raises(InputError, match="shares its memory"):
        evaluation.by("x1")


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


SECRET = "a confidential note"
PRIVATE_TABLES = {
    **FRAMES,
    "dict": dict,
    "lazy": lambda columns: pl.DataFrame(columns).lazy(),
    "Polars categories": lambda columns: pl.DataFrame(columns).cast({"secret": pl.Categorical, "note": pl.Categorical}),
    "Polars objects": lambda columns: pl.DataFrame(columns | {"secret": pl.Series(columns["secret"], dtype=pl.Object)}),
    "pandas index": lambda columns: pd.DataFrame(columns).set_index("secret"),
}


@pytest.mark.parametrize("kind", PRIVATE_TABLES)
def test_a_pickle_holds_no_column_that_was_not_used(kind):
    columns = {"secret": [SECRET] * SMALL} | columns_of(SMALL) | {"note": np.array(list("abcd") * (SMALL // 4))}
    data = PRIVATE_TABLES[kind](columns | {"t": np.arange(SMALL), "z": np.arange(SMALL) % 2})
    evaluation = evaluate("y", "s", data=data)
    results = [evaluation, evaluation.by("note"), evaluation.monitor("time")]
    if kind != "lazy":
        comparison, classes = compare("y", ["s", "t"], data=data), evaluate_multiclass("y", ["s", "t"], data=data)
        results += [comparison, comparison.by("note"), classes, evaluate_multilabel(["y", "z"], ["s", "t"], data=data)]
    for result in results:
        assert SECRET.encode() not in pickle.dumps(result)
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


@pytest.mark.parametrize("kind", ["Polars", "pandas", "lazy"])
def test_after_unpickling_only_the_columns_that_were_used_can_be_named(kind):
    columns = columns_of(SMALL)
    original = evaluate("y", "s", data=PRIVATE_TABLES[kind](columns), cluster="site")
    evaluation = pickle.loads(pickle.dumps(original))
    assert evaluation.by("site").table.equals(original.by("site").table)
    assert evaluation.by(columns["note"]).table.equals(original.by("note").table)
    for method, name in (evaluation.by, "note"), (evaluation.by, ["note", "a", "b", "c"]), (evaluation.monitor, "time"):
        with pytest.raises(InputError, match="pickled result keeps only the columns that it used"):
            method(name)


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


@pytest.mark.parametrize("name", ["*", "^s.*$"])
@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_a_column_whose_name_is_a_pattern_to_polars_can_be_named_later(name, size):
    table = pl.DataFrame(columns_of(size)).with_columns(text=pl.col("time").cast(pl.String) + "Z")
    for column, method in ("site", "by"), ("note", "by"), ("time", "monitor"), ("text", "monitor"):
        gapped = table[column].scatter(0, None)
        found, expected = (
            getattr(evaluate("y", "s", data=table.hstack([gapped.alias(own)]), missing="drop"), method)(own)
            for own in (name, "plain")
        )
        assert_frame_equal(found.table, expected.table, rel_tol=1e-9, abs_tol=1e-12)
        assert str(found)
    assert "b / 2" in str(evaluate("y", "s", data=table.hstack([table["note"].alias(name)])).by([name, "site"]))


@pytest.mark.filterwarnings("error")
def test_a_pandas_column_of_zoned_times_is_kept_without_a_warning():
    times = pd.date_range("2024-01-01", periods=4, tz="Asia/Tokyo")
    evaluation = evaluate("y", "s", data=pd.DataFrame({"y": [0, 1, 0, 1], "s": [1, 2, 3, 4], "t": times}))
    assert evaluation.monitor("t", every="2d", reference=1).table["roc_auc"].to_list() == [1, 1]


def test_a_lazy_frame_whose_file_has_changed_is_never_mixed_with_its_old_rows(tmp_path):
    table, path = pl.DataFrame(columns_of(SMALL)), tmp_path / "rows.csv"
    table.write_csv(path)
    evaluation = evaluate("y", "s", data=pl.scan_csv(path))
    (moved := table.with_columns(pl.col("site").reverse())).write_csv(path)
    assert_frame_equal(evaluation.by("site").table, evaluate("y", "s", data=moved).by("site").table)
    moved.with_columns(pl.col("s").reverse()).write_csv(path)
    with pytest.raises(InputError, match="now gives other rows"):
        evaluation.by("site")
