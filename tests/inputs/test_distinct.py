"""Keys and labels are told apart exactly, in any container."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsolid import InputError, evaluate
from rocsolid.inputs.distinct import split_in_two


def in_chunks(kind):
    def held(cells):
        whole = pa.array(["before", *cells], kind)[1:]
        return pa.chunked_array([whole[:1], whole[:0], whole[1:3], whole[3:]])

    return held


TEXTS = {
    "objects": lambda cells: np.array(cells, object),
    "NumPy strings": lambda cells: np.array(cells, np.dtypes.StringDType()),
    "pandas": pd.Series,
    "pandas without Arrow": lambda cells: pd.Series(cells, dtype="string[python]"),
    "Polars": lambda cells: pl.Series(["a long text before the slice", *cells])[1:],
    "Polars in chunks": lambda cells: pl.Series(cells[:1]).append(pl.Series(cells[1:], dtype=pl.String)),
    "Arrow": in_chunks(pa.string()),
    "Arrow, large": in_chunks(pa.large_string()),
    "Arrow, views": in_chunks(pa.string_view()),
}


def assert_segments_are_the_distinct_values(keys, listed):
    rows = np.arange(len(listed))
    table = evaluate(rows % 2, rows).by(keys).table
    assert dict(zip(table["segment"], table["n_positive"] + table["n_negative"], strict=True)) == Counter(listed)


near_alike = st.builds(str.__add__, st.sampled_from(["", "a" * 6, "a" * 11]), st.text("a\0é", max_size=2))


@pytest.mark.parametrize("kind", TEXTS)
@given(
    listed=st.lists(near_alike, min_size=1, max_size=4).flatmap(lambda own: st.lists(st.sampled_from(own), min_size=2))
)
def test_texts_that_are_nearly_alike_are_told_apart(kind, listed):
    assert_segments_are_the_distinct_values(TEXTS[kind](listed), listed)


@pytest.mark.parametrize("n_values", [1, 2, 50, 10**9])
@pytest.mark.parametrize(
    "form",
    [
        lambda ids: ids << 32,
        lambda ids: ids.astype(np.int32)[::-1],
        lambda ids: ids.astype("U11"),
        lambda ids: "a shared prefix " + pl.Series(ids).cast(pl.String),
        lambda ids: pa.chunked_array([pa.array(ids).cast(pa.string())]),
    ],
)
def test_long_columns_are_told_apart(form, n_values):
    keys = form(np.random.default_rng(0).integers(0, n_values, 140_000))
    assert_segments_are_the_distinct_values(keys, np.asarray(keys).tolist())


def test_keys_that_share_a_hash_are_told_apart(monkeypatch):
    true_hash = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda keys, seed: true_hash(keys, seed) // 2**62 * 2**62)
    keys = [f"key {number % 40}" for number in range(200)]
    assert_segments_are_the_distinct_values(pl.Series(keys), keys)


@pytest.mark.parametrize("held", [np.array, pl.Series, lambda cells: np.array(cells, object)])
@pytest.mark.parametrize("late", [{2**17: "yes"}, {-1: "yes"}, {1: "yes", -1: "yet"}, {2**17: "yes", -1: "No"}])
def test_a_second_or_third_text_is_found_anywhere(held, late):
    listed = ["no"] * (2**18 + 5)
    for row, label in late.items():
        listed[row] = label
    assert_segments_are_the_distinct_values(held(listed), listed)


@pytest.mark.parametrize("held", [np.array, pd.Series, pl.Series, pa.array])
def test_the_container_of_the_clusters_changes_no_draw_of_the_bootstrap(held, path):
    rng = np.random.default_rng(0)
    labels, scores, users = rng.integers(0, 2, 200), rng.random(200), [f"u{n}" for n in rng.integers(0, 40, 200)]
    listed, other = (evaluate(labels, scores, cluster=cluster) for cluster in (users, held(users)))
    assert other.roc_auc(method="bootstrap", n_resamples=200) == listed.roc_auc(method="bootstrap", n_resamples=200)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8"])
def test_long_integer_labels_are_split_unless_a_third_comes_late(dtype):
    labels = np.random.default_rng(0).choice([3, 7], 600_000).astype(dtype)[::2]
    assert evaluate(labels, labels, positive=7).roc_auc().value == 1
    labels[-1] = 5
    with pytest.raises(InputError, match="first 5 is at position 299999"):
        evaluate(labels, labels, positive=7)


@pytest.mark.parametrize("kind", ["i1", "u2", "i8", ">i8"])
@pytest.mark.parametrize("third", [2, -1, 256])
def test_a_third_label_is_found_after_many_of_0_and_1(kind, third):
    labels = (np.arange(300_000) % 2).astype(kind)
    np.testing.assert_array_equal(split_in_two(labels)[1], labels == 1)
    labels[-1] = np.array(third).astype(kind) or 3
    assert split_in_two(labels) is None
