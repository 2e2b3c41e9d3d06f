from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rocsolid import cli, evaluate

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


def test_a_script_can_fail_on_an_alert_or_on_drift_in_the_newest_period():
    rng, week = np.random.default_rng(0), np.arange(12).repeat(1000)
    labels = rng.random(len(week)) < 0.3

    def status(scores, flags):
        pl.DataFrame({"y": labels, "new": scores, "week": week}).write_csv("data.csv")
        return cli.run([*MONITOR, "--time", "week", "--every", "1i", *flags.split()])

    noise = rng.standard_normal(len(week))
    dead, recovered, shifted = (
        noise + 2 * labels * (week < 10),
        noise + 2 * labels * (week // 2 != 4),
        noise + 2 * labels + 2 * (week > 9),
    )
    assert [status(scores, "--fail-on alert") for scores in (dead, recovered, shifted)] == [1, 0, 0]
    assert [status(scores, "--fail-on drift") for scores in (recovered, shifted)] == [0, 1]
    assert [
        status(dead, flags) for flags in ("", "--fail-on alert --margin 45%", "--fail-on alert --reference 12")
    ] == [0, 0, 3]
