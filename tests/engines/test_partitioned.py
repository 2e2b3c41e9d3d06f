"""What holds on every engine."""

import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rocsolid
from rocsolid import InputError
from rocsolid.accumulator import save_counts
from rocsolid.curves.selections import stops
from rocsolid.engines import driver, engine
from rocsolid.engines.partitioned import PartitionedTally
from tests.engines.agreement import assert_agree, assert_segments_agree, awkward_table, figures
from tests.oracles import binormal, pair_counts

pytestmark = pytest.mark.usefixtures("small_parts")


def both_ways(spread, table, labels="y", scores="s", **options):
    found = rocsolid.evaluate(labels, scores, data=spread(table), max_memory="1MB", **options)
    return found, rocsolid.evaluate(labels, scores, data=table, **options)


def test_awkward_scores_give_the_pairs_of_brute_force(spread, tmp_path):
    table = awkward_table()
    found, expected = both_ways(spread, table)
    assert isinstance(found.counted.ranking.tally, PartitionedTally)
    assert len(found.counted.ranking.tally.block_starts) > 2
    pairs = found.pairs()
    assert (pairs.concordant, pairs.tied, pairs.discordant) == pair_counts(table["y"].to_numpy(), table["s"].to_numpy())
    assert_agree(found, expected)
    assert found.sweep().equals(expected.sweep())
    save_counts(found, tmp_path / "counts.parquet")
    assert_agree(rocsolid.Accumulator.load(tmp_path / "counts.parquet").evaluate(), expected)
    with pytest.raises(InputError, match="needs the rows"):
        found.influence()
    with pytest.raises(TypeError, match=r"cannot be pickled.*save_counts"):
        pickle.dumps(found)


def test_weights_counts_and_segments_of_data_that_is_partitioned_by_label(spread):
    table = awkward_table().sort("y").with_columns(pl.col("y").replace_strict({0: "ham", 1: "spam"}))
    found, expected = both_ways(spread, table, weight="w", count="n", positive="ham", direction="lower", prevalence=0.1)
    assert_agree(found, expected, fully=False)
    assert_segments_agree(found, expected, ["g", "h"])


def test_few_distinct_scores_come_to_the_driver_and_can_be_pickled(spread):
    names = {"y": "the.label", "s": "a `score`", "n": "THE.LABEL"}
    table = awkward_table().with_columns(pl.col("s").clip(0, 2).round().cast(pl.Int32)).rename(names)
    found, expected = both_ways(spread, table, names["y"], names["s"], count=names["n"])
    assert_agree(pickle.loads(pickle.dumps(found)), expected)
    assert_segments_agree(found, expected, "g")


def test_the_thinned_curve_and_a_monitor_are_those_of_the_rows_in_memory(spread):
    times = pl.Series(np.datetime64("2024-03-01", "us") + np.timedelta64(37, "m") * np.arange(3000))
    text = times.dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Paris").dt.to_string("%+")
    table = awkward_table().with_columns(time=times, day=times.dt.date(), text=text.scatter([7, 2500], None))
    found, expected = both_ways(spread, table, missing="drop")
    np.testing.assert_array_equal(*(np.concatenate(stops(ev.counted.ranking.tally, 50)) for ev in (found, expected)))
    for time in ("time", "day", "text"):
        # Each engine has its own type for a date.
        tables = (ev.monitor(time, every="3d").table.cast({"period": pl.Date}) for ev in (found, expected))
        assert_frame_equal(*tables)


def with_cells(table, name, rows, value):
    return table.with_columns(table[name].clone().scatter(rows, value))


def test_null_and_nan_are_dropped_and_counted_alike(spread):
    table = with_cells(with_cells(awkward_table(), "s", [5, 2000], np.nan), "s", [1700], None)
    found, expected = both_ways(spread, with_cells(table, "w", [5, 9], None), weight="w", missing="drop")
    assert found.n_dropped == 4
    assert_agree(found, expected, fully=False)


FAULTS = {
    "gaps": lambda table: with_cells(with_cells(table, "s", [1700, 2900], np.nan), "s", [1800], None),
    "negative weight": lambda table: with_cells(table, "w", [2500], -1.0),
    "third label": lambda table: with_cells(table, "y", [2, 2999], 7),
    "labels that differ by part": lambda table: table.sort("y").with_columns(pl.col("y") + 1),
    "one class": lambda table: table.with_columns(y=1),
    "no weight": lambda table: table.with_columns(w=0.0),
    "no rows": lambda table: table.clear(),
    "no column": lambda table: table.rename({"s": "S"}),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_errors_are_those_of_the_local_path(spread, fault):
    table = FAULTS[fault](awkward_table())
    with pytest.raises(InputError) as expected:
        rocsolid.evaluate("y", "s", data=table, weight="w")
    with pytest.raises(InputError) as found:
        rocsolid.evaluate("y", "s", data=spread(table), weight="w", max_memory="1MB")
    assert str(found.value) == str(expected.value)


def test_columns_in_memory_are_refused(spread):
    frame = spread(awkward_table())
    with pytest.raises(InputError, match="weight= must name one of its columns"):
        rocsolid.evaluate("y", "s", data=frame, weight=np.ones(3000))


def test_segments_of_both_zeros_null_and_nan_are_those_of_the_local_path(spread):
    keys = pl.Series("key", [0.0, -0.0, 1.5, None, np.nan] * 600)
    assert_segments_agree(*both_ways(spread, awkward_table().with_columns(keys), missing="drop"), "key")


def test_the_largest_of_many_segments_need_no_room_for_their_scores(spread, monkeypatch):
    labels, scores = binormal(40_000)
    segments = pl.Series(np.random.default_rng(0).integers(0, 33, 40_000)).cast(pl.String).scatter([3, 900], None)
    table = pl.DataFrame({"y": labels, "s": scores, "g": segments})
    monkeypatch.setattr(engine, "_ALWAYS_GATHERED", 0)
    monkeypatch.setattr(engine, "_FEW_CELLS", 20_000)
    monkeypatch.setattr("rocsolid.engines.budget._BYTES_PER_ROW_WITH_SUMS", 100)
    found, expected = (ev.by("g").summary(most_segments=30) for ev in both_ways(spread, table, missing="drop"))
    assert_frame_equal(found.segments, expected.segments, rel_tol=1e-9)
    assert figures(found.pooled) == pytest.approx(figures(expected.pooled))


def test_too_many_segments_are_refused_before_their_lists_are_gathered(spread, monkeypatch):
    monkeypatch.setattr(engine, "_ALWAYS_GATHERED", 0)
    monkeypatch.setattr(driver, "Segmentation", None)
    found, _ = both_ways(spread, awkward_table(8000).with_columns(index=pl.int_range(8000)))
    with pytest.raises(InputError, match="counted in each part"):
        _ = found.by("index").table
