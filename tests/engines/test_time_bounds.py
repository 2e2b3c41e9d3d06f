"""Times that come in parts fall into the periods that they have in memory."""

import json
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rocsolid
from rocsolid import InputError
from rocsolid.cli import run
from tests.engines.agreement import awkward_table

pytestmark = pytest.mark.usefixtures("small_parts")

ROWS = np.arange(3000)
# From a Wednesday, over the nights on which Europe and America put their clocks back.
NAIVE = pl.Series("t", np.datetime64("2024-10-09T21:10", "us") + np.timedelta64(17, "m") * ROWS)
UTC = NAIVE.dt.replace_time_zone("UTC")


def text_in(zone):
    return UTC.dt.convert_time_zone(zone).dt.to_string("%+")


TIMES = {
    "naive": NAIVE,
    "falling": NAIVE.reverse().dt.cast_time_unit("ns"),
    "shuffled in a zone": UTC.dt.convert_time_zone("Asia/Kathmandu").shuffle(0),
    "in a zone whose clocks change": UTC.dt.convert_time_zone("America/New_York"),
    "text in summer and winter time": text_in("Europe/Paris"),
    "text from two places": text_in("Asia/Tokyo").zip_with(pl.Series(ROWS < 2600), text_in("America/Lima")),
    "text with only dates at first": NAIVE.dt.to_string("%F").zip_with(pl.Series(ROWS < 900), NAIVE.dt.to_string()),
    "categories": NAIVE.dt.to_string("%F %H:00").cast(pl.Categorical),
    "none in the first parts": NAIVE.clone().scatter(ROWS[:1100], None),
}


def monitors(table, *, every, **options):
    for data in (table.lazy(), table):
        evaluation = rocsolid.evaluate("y", "s", data=data, max_memory="1MB", **options)
        yield lambda evaluation=evaluation: evaluation.monitor("t", every=every, threshold=0.5).summary()


def assert_monitors_agree(table, **options):
    found, expected = (monitor() for monitor in monitors(table, **options))
    assert_frame_equal(found.periods, expected.periods, rel_tol=1e-9)
    assert (found.time, found.clock, found.n_dropped) == (expected.time, expected.clock, expected.n_dropped)


@pytest.mark.parametrize("every", ["5h", "3d", "1mo"])
@pytest.mark.parametrize("kind", TIMES)
def test_times_of_any_kind_give_the_table_in_memory(kind, every):
    assert_monitors_agree(awkward_table().with_columns(t=TIMES[kind]), every=every, missing="drop")


@pytest.mark.parametrize("numbers", [ROWS // 50 - 7, (ROWS // 50 + 8).astype(str), np.where(ROWS % 9, ROWS, np.nan)])
def test_numbered_periods_count_from_the_least_of_all_parts(numbers):
    assert_monitors_agree(awkward_table().with_columns(t=numbers).reverse(), every="7i", missing="drop")


def test_rows_that_are_not_in_use_start_no_period():
    strays = NAIVE.clone().scatter([1500, 1501], [datetime(1970, 1, 1), datetime(9999, 1, 1)])
    table = awkward_table().with_columns(pl.col("w") * ((ROWS > 700) & (ROWS // 2 != 750)), t=strays)
    assert_monitors_agree(table, every="2w", weight="w", count="n")


def test_rows_that_are_not_in_use_still_show_the_clock():
    table = awkward_table().with_columns(pl.col("w") * (ROWS < 2600), t=TIMES["text from two places"])
    assert_monitors_agree(table, every="1d", weight="w")


FAULTS = {
    "a gap": NAIVE.clone().scatter([1700, 2900], None),
    "not a time": NAIVE.dt.to_string().scatter(2345, "soon"),
    "offsets in some parts": text_in("UTC").zip_with(pl.Series(ROWS < 1500), NAIVE.dt.to_string()),
    "numbers": pl.Series(ROWS),
    "only dates": NAIVE.dt.date(),
    "a stray": NAIVE.clone().scatter(2000, datetime(1970, 1, 1)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_errors_are_those_of_the_local_path(fault):
    messages = set()
    for monitor in monitors(awkward_table().with_columns(t=FAULTS[fault]), every="1h"):
        with pytest.raises(InputError) as caught:
            monitor()
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_the_command_gives_the_answer_in_memory(tmp_path, capsys):
    awkward_table().with_columns(t=text_in("Europe/Paris")).write_csv(tmp_path / "rows.csv")
    command = f"monitor {tmp_path}/rows.csv --label y --score s --time t --every 2d --time-zone Europe/Paris --json"
    answers = []
    for limit in (["--max-memory", "1MB"], []):
        assert run([*command.split(), *limit]) == 0
        answers.append(json.loads(capsys.readouterr().out)["periods"])
    assert answers[0] == [pytest.approx(row) for row in answers[1]]


@pytest.mark.parametrize(("classes", "waiting"), [((0, 1), [7, 8, 9]), (("no", "yes"), [0, 4]), ((False, True), [])])
def test_periods_whose_labels_have_not_come_are_shown_as_they_are_in_memory(classes, waiting):
    rng, week = np.random.default_rng(0), np.repeat(np.arange(10), 1200)
    labels = rng.integers(0, 2, len(week))
    scores = np.where(np.arange(len(week)) % 999, rng.normal(size=len(week)) + labels - week / 5, np.nan)
    known = pl.Series(classes)[labels].scatter(np.flatnonzero(np.isin(week, waiting)), None)
    table = pl.DataFrame({"y": known, "s": scores, "t": week})
    spilled = rocsolid.evaluate("y", "s", data=table.lazy(), missing="drop", max_memory="1MB")
    assert spilled.counted.ranking.sample is None
    found, expected = (
        own.monitor("t", every="1i") for own in (spilled, rocsolid.evaluate("y", "s", data=table, missing="drop"))
    )
    assert found.table.filter(pl.col("roc_auc").is_null())["period"].to_list() == list(waiting)
    assert_frame_equal(found.table, expected.table, rel_tol=1e-9)
