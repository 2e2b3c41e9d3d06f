from datetime import UTC, datetime
from math import inf

import polars as pl
import pytest

from rocsolid import InputError, read


@pytest.fixture(params=["whole", "in blocks"])
def column(request, saved):
    if request.param == "in blocks":
        request.getfixturevalue("small_blocks")

    def read_column(role, cells, separator="\t", **choices):
        lines = [f"n{separator}x", *(f"{number}{separator}{cell}" for number, cell in enumerate(cells)), ""]
        return read(saved("\n".join(lines)), **{role: "x"}, **choices)["x"].to_list()

    return read_column


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["3"] * 1000 + ["0.5"], [3] * 1000 + [0.5]),
        (["0.30000000000000004", "0.3", "5e-324"], [0.1 + 0.2, 0.3, 5e-324]),
        (["inf", "-Inf", "Infinity", "\N{MINUS SIGN}2"], [inf, -inf, inf, -2]),
        (["NA", "", "n/a", "NULL", "None", "1"], [None] * 5 + [1]),
        (["0,5", "1,286", "1.234,5", "1\N{NO-BREAK SPACE}234,5", "1.234"], [0.5, 1.286, 1234.5, 1234.5, 1234]),
        (["1,234.5", "1,234", "1'234"], [1234.5, 1234, 1234]),
        (["1,234,567", "12"], [1234567, 12]),
        ([".", "#NV", "#NULL!", ".5"], [None] * 3 + [0.5]),
        (["NA", "True", "FALSE"], [None, True, False]),
        (["0.7%", "0", "100%"], [0.007, 0, 1]),
    ],
)
def test_scores_are_the_nearest_float(column, cells, numbers):
    assert column("scores", cells) == numbers


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["1,234", "987"], "\t", 'decimal="point" or decimal="comma"'),
        (["987", "1.234"], ";", 'decimal="point" or decimal="comma"'),
        (["1.234"] * 300 + ["987"], ";", 'decimal="point" or decimal="comma"'),
        (["0.5"] * 300 + ["0,5"], "\t", '"0,5" at line 302 .* decimal point'),
        (["0,5"] * 300 + ["0.5"], "\t", '"0.5" at line 302 .* decimal comma'),
        (["0,5"] * 300 + ["0.5"], ";", '"0.5" at line 302 .* decimal comma'),
        (["45"] * 300 + ["50%"], "\t", "only some numbers are percentages"),
        (["50%"] + ["45"] * 30, "\t", "only some numbers are percentages"),
        (["True"] * 300 + ["0.5"], "\t", "starts with true or false"),
        (["0.5", "(2)"], "\t", "not a number"),
        (["0.5", "1 2"], "\t", "not a number"),
        (["0.5", "%"], "\t", "not a number"),
        (["0.5", "#DIV/0!"], "\t", "not a number"),
    ],
)
def test_a_score_in_doubt_is_refused(column, cells, separator, message):
    with pytest.raises(InputError, match=message):
        column("scores", cells, separator)


LONG = [2**53, 2**53 + 1, 1_700_000_000_000_000_001, 1_700_000_000_000_000_002]


@pytest.mark.parametrize("start", [[], [3] * 300])
@pytest.mark.parametrize("numbers", [LONG, [-each for each in LONG], [2**64 - 1, 5, 2**64 - 2]])
@pytest.mark.parametrize("spelling", ["{}", " {}.0", "{:,}"])
def test_long_integers_keep_every_digit(column, start, numbers, spelling):
    assert column("scores", [*start, *map(spelling.format, numbers), "NA"]) == [*start, *numbers, None]


@pytest.mark.parametrize("cells", [[0.5, *LONG], [*LONG, "inf"], [-1, 2**64 - 1, 2**64 - 2], [2**70 + 1, 2**70 + 2]])
def test_long_integers_that_no_type_holds_are_refused(column, cells):
    with pytest.raises(InputError, match=r"at line \d .* float64 would round"):
        column("scores", cells)


@pytest.mark.parametrize("cells", [["1e300", "2e300"], [f"{1e23:.0f}", "123456789012345680000"]])
def test_large_floats_stay_floats(column, cells):
    assert column("scores", ["0.5", *cells]) == [0.5, *map(float, cells)]


def test_a_late_cell_settles_the_decimal_mark(column):
    assert column("scores", ["1,234"] * 300 + ["0,5"]) == [1.234] * 300 + [0.5]
    assert column("scores", ["1.234"] * 300 + ["0,5"], ";") == [1234] * 300 + [0.5]
    assert column("scores", ["1.234"] * 300, ";") == [1.234] * 300


def test_the_decimal_mark_can_be_given(column):
    assert column("scores", ["1,234", "987"], decimal="point") == [1234, 987]
    assert column("scores", ["1.200", "987"], decimal="comma") == [1200, 987]
    assert column("scores", ["1,234", "2"], ";") == [1.234, 2]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["Yes", " YES", "no", "yes ", "NA", "No"], ["Yes", "Yes", "no", "Yes", None, "no"]),
        (["1", "1.0", "0,0", "", "None", "1e0"], [1, 1, 0, None, None, 1]),
        (["TRUE", "false", " True"], [True, False, True]),
        (["None", "Severe", "none"], ["None", "Severe", "None"]),
        (["d\u00e9c\u00e9d\u00e9", "de\u0301ce\u0301de\u0301"], ["d\u00e9c\u00e9d\u00e9"] * 2),
        (["1", "0"] * 150 + ["unsure", "1.0"], ["1", "0"] * 150 + ["unsure", "1"]),
        (["1", "0"] * 150 + ["0.5"], [1, 0] * 150 + [0.5]),
    ],
)
def test_spellings_of_one_label_are_one_value(column, cells, labels):
    assert column("labels", cells) == labels


@pytest.mark.parametrize(
    ("cells", "typed", "positive"),
    [("Poor good", " poor", "poor"), ("2.0 1.0", "2", 2), ("1 2", "2.0", 2), ("TRUE FALSE", "false", False)],
)
def test_the_positive_class_is_matched_in_any_spelling(saved, command, cells, typed, positive):
    path = saved("y,s\n" + "".join(f"{cell},0.25\n" for cell in cells.split()))
    found = command("eval", path, "--label", "y", "--score", "s", "--positive", typed)["positive"]
    assert (found, type(found)) == (positive, type(positive))


def test_a_column_of_endless_labels_is_refused(column, monkeypatch):
    monkeypatch.setattr("rocsolid.files.limits.LABELS", 1)
    with pytest.raises(InputError, match="different values"):
        column("labels", ["a", "b", "c"])


def test_ids_and_segments_stay_text(column):
    assert column("id", ["007", "7", " 7.0 "]) == ["007", "7", "7.0"]
    assert column("by", ["NA", "ZA", ""]) == ["NA", "ZA", None]
    assert column("cluster", ["NA", "01"]) == [None, "01"]


@pytest.mark.parametrize(
    "cells",
    [
        "2024-02-01|2024-01-31",
        "2024/2/1|2024.01.31",
        "20240201|20240131",
        "01/02/2024|31/01/2024",
        "2/1/2024|1/31/2024",
        "01.02.2024|31.01.2024",
        "1 Feb 2024|31-JAN-2024",
        "01feb2024|31JAN2024:00:00:00",
        "February 1st, 2024|Wed, Jan 31 2024",
        "2024-02-01T00:00:00|2024-01-31 12:00 AM",
    ],
)
def test_dates_in_their_usual_spellings(column, cells):
    first, second = cells.split("|")
    assert column("time", [first] * 5 + [second]) == [datetime(2024, 2, 1)] * 5 + [datetime(2024, 1, 31)]


def test_digits_that_spell_a_date_and_an_hour_are_not_unix_time(column):
    assert column("time", ["2024013110"]) == [datetime(2024, 1, 31, 10)]
    assert column("time", ["202401311005", "20240131T100500"]) == [datetime(2024, 1, 31, 10, 5)] * 2


def test_times_with_a_zone_are_utc(column):
    noon = datetime(2024, 1, 31, 12, tzinfo=UTC)
    cells = ["2024-01-31T12:00:00Z", "2024-01-31 17:30:00+05:30", "2024-01-31 7:00 -0500", "2024-01-31 1:00 PM +01"]
    assert column("time", cells) == [noon] * 4
    assert column("time", ["1706702400", "1706702400000"]) == [noon] * 2
    assert column("time", ["2024-01-31T12:00:00.25Z"]) == [noon.replace(microsecond=250_000)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "day-first"),
        (["24/01/31"], "day-first"),
        (["31/01/2024", "01/31/2024"], "line 3 .* not a date"),
        (["2024-02-30"], "not a date"),
        (["45322"], "not a date"),
        (["2024-01-31 10:00", "2024-01-31 10:00Z"], "time zone"),
    ],
)
def test_a_date_in_doubt_is_refused(column, cells, message):
    with pytest.raises(InputError, match=message):
        column("time", cells)


def test_the_order_of_dates_can_be_given(column):
    assert column("time", ["01/02/24"], date_order="month-first") == [datetime(2024, 1, 2)]


def test_without_roles_a_column_of_two_words_keeps_its_name(saved):
    assert read(saved("y,s\nyes,1\nno,2\n,3\n"))["y"].to_list() == ["yes", "no", None]


def test_without_roles_a_column_is_typed_only_if_nothing_is_lost(saved):
    frame = read(saved(f"id;y;s;land;dose;n;big;ok\n007;Yes;0,5;NA;<1;1;{2**70};TRUE\n8; YES;NA;ZA;2;2;1;false\n"))
    assert frame.rows() == [
        ("007", "Yes", 0.5, "NA", "<1", 1, str(2**70), True),
        ("8", "Yes", None, "ZA", "2", 2, "1", False),
    ]
    assert frame.columns == ["id", "y", "s", "land", "dose", "n", "big", "ok"]
    assert frame.schema["n"] == pl.Int64
