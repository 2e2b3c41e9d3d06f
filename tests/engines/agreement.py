"""Rows that are hard on an engine, and what it means to agree with the in-memory result."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal


def awkward_table(rows=3000, seed=0):
    """One score on half of the rows, both zeros, infinities, weights and counts of 0, and a rare segment."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < 0.3).astype(np.int64)
    scores = rng.standard_normal(rows) + labels
    scores[rng.random(rows) < 0.5] = 0.5
    scores[rng.integers(0, rows, 60)] = np.tile([0.0, -0.0, np.inf, -np.inf], 15)
    weights = rng.exponential(size=rows) * (rng.random(rows) < 0.95)
    segments = rng.choice(["north", "south", "east", "rare"], rows, p=[0.5, 0.3, 0.198, 0.002])
    columns = {"y": labels, "s": scores, "w": weights, "n": rng.integers(0, 4, rows), "g": segments}
    return pl.DataFrame({**columns, "h": rng.integers(-1, 2, rows)})


def with_two_swapped(table, name):
    """A change that leaves every column with the same values: two rows of different classes swap theirs in one."""
    first, second = (table.with_row_index().filter(pl.col("y") == y, pl.col("s") > 1)["index"][1] for y in (0, 1))
    return table.with_columns(table[name].clone().scatter([first, second], [table[name][second], table[name][first]]))


def figures(estimate):
    return [estimate.value, estimate.low, estimate.high, estimate.standard_error]


def assert_agree(found, expected, *, fully=True):
    """Pair counts are equal exactly, unless they are sums of weights."""
    facts = ("n_positive", "n_negative", "n_dropped", "positive", "direction")
    assert [getattr(found, name) for name in facts] == [getattr(expected, name) for name in facts]
    pairs = expected.pairs().to_dict()
    assert found.pairs().to_dict() == (pytest.approx(pairs, rel=1e-11) if isinstance(pairs["tied"], float) else pairs)
    methods = [lambda ev: ev.roc_auc(), lambda ev: ev.average_precision()]
    if fully:
        methods += [lambda ev: ev.partial_auc(fpr=(0.05, 0.4)), lambda ev: ev.at(max_fpr=0.2).recall]
        methods += [lambda ev: ev.at(threshold=0.5).precision]
    for method in methods:
        assert figures(method(found)) == pytest.approx(figures(method(expected)), rel=1e-9, abs=1e-12)


def assert_segments_agree(found, expected, by):
    assert_frame_equal(found.by(by).table, expected.by(by).table, rel_tol=1e-9)


def impressions(rows=3000, users=400, seed=0):
    """Two models' probabilities for rows that go together by user. One value of `skewed` has half of the rows."""
    rng = np.random.default_rng(seed)
    user = rng.integers(0, users, rows)
    signal = rng.standard_normal(users)[user] + rng.standard_normal(rows)
    old, new, truth = (1 / (1 + np.exp(1 - signal - noise * rng.standard_normal(rows))) for noise in (1.0, 0.5, 0.0))
    table = {"y": (rng.random(rows) < truth) * 1, "old": old, "new": new, "user": user}
    table |= {"w": rng.uniform(1, 5, rows), "n": rng.integers(0, 4, rows), "g": rng.choice(list("abc"), rows)}
    table |= {"skewed": user * (user % 2), "day": np.datetime64("2025-03-01") + rng.integers(0, 12, rows)}
    return pl.DataFrame(table).with_columns(name=pl.format("user {}", "user"))


def assert_same(found, expected, ends=1e-12):
    """Two results have the same texts, and the same numbers but for rounding or, at an interval's ends, for `ends`."""

    def leaves(value, path=""):
        if not isinstance(value, dict | list):
            return {path: value}
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {name: leaf for key, own in items for name, leaf in leaves(own, f"{path}/{key}").items()}

    wanted = {
        path: pytest.approx(leaf, rel=1e-7, abs=ends if path.endswith(("low", "high")) else 1e-12)
        if isinstance(leaf, float)
        else leaf
        for path, leaf in leaves(expected.to_dict()).items()
    }
    ours = leaves(found.to_dict())
    differing = {
        path: (ours.get(path), wanted.get(path)) for path in ours | wanted if ours.get(path) != wanted.get(path)
    }
    assert not differing, differing
