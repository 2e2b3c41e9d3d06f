from pathlib import Path

import polars as pl
import pytest

from rocsolid import evaluate

MONITOR = ["monitor", "data.csv", "--label", "y", "--score", "new"]
LATE = "y,new,at\n1,0.9,2024-01-01T23:30Z\n0,0.1,2024-01-01T23:40Z\n"

pytestmark = pytest.mark.usefixtures("table")


def test_the_periods_are_those_of_python(answer, table):
    evaluation = evaluate("y", "new", data=table.cast({"day": pl.Datetime}))
    expected = evaluation.monitor("day", every="2w", reference=2, threshold=0.5).to_dict()
    found = answer(*MONITOR, "--time", "day", "--every", "2w", "--reference", "2", "--threshold", "0.5")
    assert found["periods"] == expected["periods"]
    assert found["subject"]["n_positive"] == table["y"].sum()


def test_a_drop_from_another_file_is_an_alert_and_still_status_0(answer, table):
    table.write_csv("good.csv")
    table.with_columns(new="old").write_csv("data.csv")
    found = answer(*MONITOR, "--time", "day", "--reference-from", "good.csv")
    assert (found["n_reference"], found["n_tested"], found["periods"][-1]["alert"]) == (0, 8, True)


def test_periods_may_be_numbered(answer, table):
    table.with_columns(week=pl.col("day").dt.week()).write_csv("data.csv")
    assert [row["period"] for row in answer(*MONITOR, "--time", "week", "--every", "1i")["periods"]] == [*range(1, 9)]


def test_a_day_starts_at_the_midnight_of_the_zone(answer, refusal):
    Path("data.csv").write_text(LATE)
    daily = [*MONITOR, "--time", "at", "--every", "1d"]
    assert answer(*daily)["periods"][0]["period"] == "2024-01-01T00:00:00+00:00"
    assert answer(*daily, "--time-zone", "Europe/Paris")["periods"][0]["period"] == "2024-01-02T00:00:00+01:00"
    assert "Europe/Paris" in refusal(*daily, "--time-zone", "Paris")


@pytest.mark.parametrize(
    ("flags", "mention"),
    [
        ("", "--time"),
        ("--time day --every week", "--every week"),
        ("--time day --time-zone UTC", "no offset"),
        ("--time day --reference 0", "--reference 0"),
        ("--time day --reference 2 --reference-from data.csv", "--reference-from"),
    ],
)
def test_periods_that_are_unclear_are_refused(refusal, flags, mention):
    assert mention in refusal(*MONITOR, *flags.split())
