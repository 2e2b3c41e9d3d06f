"""Values are told apart exactly, and numbered alike in any container and on either path."""

import ctypes
import mmap
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsolid import evaluate
from rocsolid.inputs.distinct import distinct, numbered, split_in_two


def in_chunks(kind):
    def held(cells):
        whole = pa.array(["before", *cells], kind)[1:]
        return pa.chunked_array([whole[:1], whole[:0], whole[1:3], whole[3:]])

    return held


TEXTS = {
    "Polars": lambda cells: pl.Series(["a long text before the slice", *cells])[1:],
    "Polars in chunks": lambda cells: pl.Series(cells[:1]).append(pl.Series(cells[1:], dtype=pl.String)),
    "Arrow": in_chunks(pa.string()),
    "Arrow, large": in_chunks(pa.large_string()),
    "Arrow, views": in_chunks(pa.string_view()),
}


def assert_numbered_by_first_rows(cells, listed):
    first_rows = {}
    for row, cell in enumerate(listed):
        first_rows.setdefault(cell, row)
    numbers = {cell: number for number, cell in enumerate(first_rows)}
    codes, rows = distinct(cells)
    assert (codes.tolist(), rows.tolist()) == ([numbers[cell] for cell in listed], list(first_rows.values()))


near_alike = st.builds(str.__add__, st.sampled_from(["", "a" * 6, "a" * 11]), st.text("a\0é", max_size=2))


@pytest.mark.parametrize("kind", TEXTS)
@given(
    listed=st.lists(near_alike, min_size=1, max_size=4).flatmap(lambda own: st.lists(st.sampled_from(own), min_size=1))
)
def test_texts_that_are_nearly_alike_are_told_apart(kind, listed, path):
    assert_numbered_by_first_rows(TEXTS[kind](listed), listed)


@pytest.mark.parametrize("n_values", [1, 2, 50, 10**9])
@pytest.mark.parametrize(
    "form",
    [
        lambda ids: ids << 32,
        lambda ids: ids.astype(np.int32)[::-1],
        lambda ids: ids.astype("U11"),
        lambda ids: ids.astype("S11"),
        lambda ids: "a shared prefix " + pl.Series(ids).cast(pl.String),
        lambda ids: "too long for words " * 14 + pl.Series(ids[:2000]).cast(pl.String),
        lambda ids: pa.chunked_array([pa.array(ids).cast(pa.string())]),
    ],
)
def test_long_columns_are_told_apart(form, n_values, path):
    cells = form(np.random.default_rng(0).integers(0, n_values, 140_000))
    assert_numbered_by_first_rows(cells, np.asarray(cells).tolist())


@pytest.mark.parametrize("held", [np.array, pl.Series])
@pytest.mark.parametrize("late", [{2**17: "yes"}, {-1: "yes"}, {1: "yes", -1: "yet"}, {2**17: "yes", -1: "No"}])
def test_a_second_or_third_label_is_found_anywhere(held, late, path):
    listed = ["no"] * (2**18 + 5)
    for row, label in late.items():
        listed[row] = label
    assert_numbered_by_first_rows(held(listed), listed)


@pytest.mark.skipif(sys.platform != "linux", reason="needs mprotect")
def test_text_that_ends_where_its_memory_does_is_read(path):
    listed, memory = ["ninebytes", "ab", "", "ab", "c", ""], mmap.mmap(-1, 2 * mmap.PAGESIZE)
    text, end = "".join(listed).encode(), mmap.PAGESIZE
    memory[end - len(text) : end] = text
    pages = pa.py_buffer(memory)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(pages.address + end), ctypes.c_size_t(end), 0) == 0
    offsets = pa.py_buffer(np.cumsum([0, *map(len, listed)]))
    array = pa.Array.from_buffers(pa.large_string(), 6, [None, offsets, pages.slice(end - len(text), len(text))])
    assert_numbered_by_first_rows(pa.chunked_array([array]), listed)


def test_reading_text_holds_on_to_no_memory(path):
    before = pa.total_allocated_bytes()
    distinct(pa.chunked_array([pa.array(["no", "yes"] * 1000)]))
    assert pa.total_allocated_bytes() <= before


@pytest.mark.parametrize("rising", [True, False])
@pytest.mark.parametrize("spacing", [1, 3, 2**40])
def test_numbers_stand_for_the_values(spacing, rising, path):
    values = np.random.default_rng(0).integers(-500, 500, 100_000) * spacing
    codes, levels = numbered(values, rising=rising)
    assert np.array_equal(levels[codes], values)
    assert np.array_equal(levels if rising else np.sort(levels), np.unique(values))


@pytest.mark.parametrize("held", [np.array, pd.Series, pl.Series, pa.array])
def test_the_container_of_the_clusters_changes_no_draw_of_the_bootstrap(held, path):
    rng = np.random.default_rng(0)
    labels, scores, users = rng.integers(0, 2, 200), rng.random(200), [f"u{n}" for n in rng.integers(0, 40, 200)]
    listed, other = (evaluate(labels, scores, cluster=cluster) for cluster in (users, held(users)))
    assert other.roc_auc(method="bootstrap", n_resamples=200) == listed.roc_auc(method="bootstrap", n_resamples=200)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8"])
def test_long_integer_labels_are_split_unless_a_third_comes_late(path, dtype):
    labels = np.random.default_rng(0).choice([3, 7], 600_000).astype(dtype)[::2]
    values, is_high = split_in_two(labels)
    assert values == [3, 7]
    np.testing.assert_array_equal(is_high, labels == 7)
    labels[-1] = 5
    assert split_in_two(labels) is None
