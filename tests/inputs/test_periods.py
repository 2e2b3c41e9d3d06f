import json
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rocsolid import InputError, evaluate, read
from rocsolid.cli import run


def periods(times, every, time_zone=None, **options):
    """The start and the rows of each period."""
    labels = np.arange(len(times)) % 2
    evaluation, reference = evaluate(labels, labels, **options), evaluate([0, 1], [0, 1])
    table = evaluation.monitor(times, every=every, time_zone=time_zone, reference=reference).table
    return list(zip(table["period"], table["n_positive"] + table["n_negative"], strict=True))


def half_hours(zone, start, days):
    return pd.date_range(start, periods=48 * days, freq="30min", tz=zone)


DAYS = [date(2025, 1, 19), date(2025, 1, 5), date(2025, 1, 13), date(2024, 12, 30)]


@pytest.mark.parametrize(
    "container",
    [
        list,
        pl.Series,
        pa.array,
        pd.Series,
        pd.to_datetime,
        lambda days: pd.Series(pd.to_datetime(days)).astype("M8[s]"),
        lambda days: pd.Series(days, dtype="date32[pyarrow]"),
        lambda days: pd.Categorical(pd.to_datetime(days)),
        lambda days: np.array(days, "M8[D]"),
        lambda days: np.array(days, "M8[ns]").reshape(-1, 1),
        lambda days: [np.datetime64(day) for day in days],
        lambda days: [datetime(day.year, day.month, day.day, 23, 59) for day in days],
        lambda days: list(map(str, days)),
        lambda days: pd.Series([f"{day}T23:59:59.999999999" for day in days]),
        lambda days: pl.Series([f" {day} 00:00Z" for day in days], dtype=pl.Categorical),
    ],
)
def test_weeks_start_on_monday_and_gaps_are_kept(container):
    found = [(str(start)[:10], rows) for start, rows in periods(container(DAYS), "1w")]
    assert found == [("2024-12-30", 2), ("2025-01-06", 0), ("2025-01-13", 2)]


@pytest.mark.parametrize(
    ("every", "starts"),
    [
        ("1mo", ["2024-12-01", "2025-01-01"]),
        ("1q", ["2024-10-01", "2025-01-01"]),
        ("14d", ["2024-12-30", "2025-01-13"]),
    ],
)
def test_longer_periods_follow_the_calendar_or_the_first_day(every, starts):
    assert [str(start) for start, _ in periods(DAYS, every)] == starts


@pytest.mark.parametrize(
    "container",
    [pd.Series, pl.Series, pa.array, lambda times: list(times.to_pydatetime())],
)
@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Berlin", "2025-03-29"),
        ("Europe/Berlin", "2025-10-25"),
        ("America/Sao_Paulo", "2018-11-03"),  # Midnight is skipped.
        ("America/Havana", "2024-11-02"),  # Midnight comes twice.
        ("Australia/Lord_Howe", "2025-10-04"),  # The clocks move by half an hour.
        ("Asia/Kolkata", "2025-01-01"),
    ],
)
def test_days_are_those_of_the_local_calendar(container, zone, start):
    times = half_hours(zone, start, 3)
    expected = list(pd.Series(times.date).value_counts().sort_index().items())
    assert [(start.date(), rows) for start, rows in periods(container(times), "1d")] == expected
    assert [(start.date(), rows) for start, rows in periods(times.astype(str), "1d", zone)] == expected


@pytest.mark.parametrize("container", [pd.Series, lambda times: times.astype(str)])
@pytest.mark.parametrize(
    ("zone", "start"),
    [("Europe/Berlin", "2025-03-29"), ("Europe/Berlin", "2025-10-25"), ("Asia/Kathmandu", "2025-01-01")],
)
def test_every_hour_has_sixty_minutes_when_the_clocks_change(container, zone, start):
    times = half_hours(zone, start, 3)
    found = [(start.timestamp(), rows) for start, rows in periods(container(times), "1h", zone)]
    assert found == [(time.timestamp(), 2) for time in times[::2]]


def test_periods_of_several_hours_keep_to_the_wall_clock():
    found = periods(half_hours("Europe/Berlin", "2025-10-26", 1), "6h")
    assert [(start.hour, rows) for start, rows in found] == [(0, 14), (6, 12), (12, 12), (18, 10)]


@pytest.mark.parametrize("container", [pd.Series, pa.array, list, lambda times: times.astype(str)])
@pytest.mark.parametrize("hours", [-8, 5.5])
def test_an_offset_names_no_zone_and_is_taken_in_utc(container, hours):
    times = half_hours("UTC", "2025-01-01", 2).tz_convert(timezone(timedelta(hours=hours)))
    assert periods(container(times), "1d") == [(datetime(2025, 1, day, tzinfo=UTC), 48) for day in (1, 2)]


@pytest.mark.parametrize("zone", [[], ["--time-zone", "Asia/Tokyo"]])
@pytest.mark.parametrize("spelling", ["%FT%T%:z", "%d/%m/%Y %H:%M %z", "%b %d, %Y %I:%M %p %z", "%s"])
def test_python_the_reader_and_the_command_cut_the_same_periods(spelling, zone, tmp_path, capsys):
    times, path = pl.Series(half_hours("Europe/Athens", "2025-03-10", 40)), tmp_path / "a.csv"
    table = pl.DataFrame({"t": times.dt.to_string(spelling), "y": np.arange(len(times)) % 2, "s": 0.5})
    table.write_csv(path)
    time_zone = zone[-1] if zone else None
    expected = times.dt.convert_time_zone(time_zone or "UTC").dt.truncate("1w").unique_counts().to_list()
    assert run(["monitor", str(path), "--label", "y", "--score", "s", "--time", "t", "--json", *zone]) == 0
    assert [row["n_positive"] + row["n_negative"] for row in json.loads(capsys.readouterr().out)["periods"]] == expected
    for given in (table["t"], read(path, time="t")["t"]):
        assert [rows for _, rows in periods(given, "1w", time_zone)] == expected


@pytest.mark.parametrize("zone", [None, "America/Sao_Paulo"])
@pytest.mark.parametrize("every", ["45m", "6h", "1d", "1w", "1mo", "2mo", "1q", "1y"])
def test_periods_start_where_polars_truncates(every, zone):
    seconds = np.random.default_rng(0).integers(-(10**8), 10**8, 300)
    times = pl.Series(seconds * 1000).cast(pl.Datetime("ms", zone))
    if every == "45m":
        times = times.sort()[:50]
    expected = times.sort().dt.truncate(every).value_counts().sort("").rows()
    assert [period for period in periods(times, every) if period[1]] == expected


def test_times_from_different_zones_share_the_days_of_utc():
    instant = datetime(2025, 1, 1, 20, tzinfo=UTC)
    times = [instant.astimezone(ZoneInfo("Asia/Tokyo")), instant.replace(hour=3).astimezone(ZoneInfo("America/Denver"))]
    for given in (times, [time.isoformat() for time in times]):
        assert periods(given, "1d") == [(datetime(2025, 1, 1, tzinfo=UTC), 2)]


@pytest.mark.parametrize("weeks", [[3, 6, 3], [3.0, 6.0, 3.0], ["3", "6", "3"]])
def test_periods_may_be_numbered_already(weeks):
    assert periods(weeks, "1i") == [(3, 2), (4, 0), (5, 0), (6, 1)]


@pytest.mark.parametrize(
    "container",
    [
        list,
        pl.Series,
        pd.to_datetime,
        lambda days: np.array(days, "M8[D]"),
        lambda days: pd.to_datetime(days).tz_localize("+03:00"),
    ],
)
def test_a_missing_time_is_an_error_unless_rows_are_dropped(container):
    times = container([DAYS[0], DAYS[0], None])
    with pytest.raises(InputError, match="1 missing value in the times, at position 2"):
        periods(times, "1d")
    assert [rows for _, rows in periods(times, "1d", missing="drop")] == [2]


def test_a_row_of_weight_0_does_not_stretch_the_periods():
    assert periods([DAYS[0], DAYS[0], date(1970, 1, 1)], "1d", weight=[1, 1, 0]) == [(DAYS[0], 2)]


@pytest.mark.parametrize(
    ("times", "every", "message"),
    [
        (DAYS, "weekly", "not a length of time"),
        (DAYS, "0d", "not a length of time"),
        (DAYS, "999y", "not a length of time"),
        (DAYS, 7, "not a length of time"),
        (DAYS, "1m", "only dates"),
        (DAYS, "1i", "whole number"),
        ([1.5, 2], "1i", "Found 1.5 in the times at position 0"),
        ([1, 2], "1w", "Expected dates or times"),
        (["2025-01-01", "01/02/2025"], "1d", '"01/02/2025" in the times at position 1'),
        (["2025-01-01", "2025-02-30"], "1d", "position 1"),
        (["2025-01-01 25:00", "2025-01-01"], "1d", "position 0"),
        (["2025-01-01T10:00Z", "2025-01-01T10:00"], "1d", "only some times have a time zone"),
        (["2025-01-01", "9999-12-31"], "1y", "outside the years"),
        (["1970-01-01 00:00", "2025-01-01 00:00"], "1s", "limit of 100,000 periods"),
        ([date(2000, 1, 1), date(2000, 1, 1) + timedelta(100_000)], "1d", "limit of 100,000 periods"),
        ([-(2**62), 2**62], "1i", "limit of 100,000 periods"),
        ([None, None], "1d", "2 missing values"),
    ],
)
def test_bad_times_are_refused(times, every, message):
    with pytest.raises(InputError, match=message):
        periods(times, every)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Australia/Lord_Howe"])
@pytest.mark.parametrize("every", ["59m", "7h", "1d", "1w", "1mo"])
def test_each_of_many_times_lies_between_the_starts_of_its_period_and_the_next(every, zone):
    seconds = np.random.default_rng(0).integers(0, 400 * 86_400, 140_000) + 1_700_000_000
    as_times = pl.Series(seconds * 1000).cast(pl.Datetime("ms", zone))
    starts = pl.Series([start for start, _ in periods(as_times, every)], dtype=as_times.dtype).to_physical().to_numpy()
    values = np.concatenate([seconds * 1000, starts[1:], starts[1:] - 1])
    expected = np.bincount(np.searchsorted(starts, values, side="right") - 1).tolist()
    assert [rows for _, rows in periods(pl.Series(values).cast(as_times.dtype), every)] == expected
