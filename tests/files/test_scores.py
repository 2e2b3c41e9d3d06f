"""Grades, dashes, detection limits and currency signs."""

import math

import pytest

from rocsolid import InputError, read
from rocsolid.cli import run


def column(saved, cells, separator="\t", **keywords):
    text = f"y{separator}s\n" + "".join(f"{row % 2}{separator}{cell}\n" for row, cell in enumerate(cells))
    return read(saved(text), **(keywords or {"scores": "s"}))["s"].to_list()


BELOW, ABOVE = math.nextafter(0.01, 0), math.nextafter(2000, math.inf)


@pytest.fixture(params=["one batch", "many batches"])
def batches(request):
    return request.param == "one batch" or request.getfixturevalue("small_blocks")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0.5", "-", "\N{EN DASH}", "-2"], [0.5, None, None, -2]),
        (["<0.01", "0.01", "7", "< 0.010", ">2000", "2000", "NA"], [BELOW, 0.01, 7, BELOW, ABOVE, 2000, None]),
        (["5", "6", "7", "8", "9", "<0,01", "0,5", ">2.000"], [5, 6, 7, 8, 9, BELOW, 0.5, ABOVE]),
        (["<=1", "≤1", "2", "≥3", ">=3"], [1, 1, 2, 3, 3]),
        (["<1%", "5%"], [BELOW, 0.05]),
        (["$1,234.50", "-$5", "$ 7", "8", "$ -"], [1234.5, -5, 7, 8, None]),
        (["1.234,5 €", "7€"], [1234.5, 7]),
    ],
)
def test_scores_as_reports_write_them(saved, batches, cells, expected):
    assert column(saved, cells) == expected


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["3", "6", "7", "8", "9", "<5"], '"<5" at line 7 .* also 3,|"3" at line 2 .* also "<5"'),
        (["<5", "6", "7", "8", "9", "3"], '"3" at line 7 .* also "<5"'),
        (["<5", "6", "7", "8", "9", "<1"], '"<1" at line 7 .* also "<5"'),
        (["<5", "6", "7", "8", "9", "<=5"], "unknown"),
        (["<=5", "5"], "unknown"),
        (["1", ">5", "2", "2", "2", "6"], "unknown"),
        (["<5", ">3"], "unknown"),
        (["0.5", "<LOD"], "detection limit"),
        (["0.5", "<"], "not a number"),
        (["0.5", "$"], "not a number"),
        (["$5", "6", "7", "8", "9", "€5"], "one currency"),
        (["Low", "High"], "no number.*grades="),
    ],
)
def test_scores_whose_order_is_in_doubt_are_refused(saved, batches, cells, cause):
    with pytest.raises(InputError, match=cause):
        column(saved, cells)


def test_a_weight_takes_a_currency_sign_and_no_limit(saved):
    assert column(saved, ["£5", "£0.50"], weight="s") == [5, 0.5]
    with pytest.raises(InputError, match="not a number"):
        column(saved, ["5", "<1"], weight="s")


def test_a_dash_is_still_a_class_and_a_grade(saved):
    assert column(saved, ["+", "-"], labels="s") == ["+", "-"]
    assert column(saved, ["++", "-", "+", "NA"], scores="s", grades=["-", "+", "++"]) == [2, 0, 1, None]


def test_a_first_row_past_a_limit_is_data_and_the_command_says_how_it_ranks(saved, capsys):
    assert run(["eval", str(saved("no,<0.01\nyes,0.5\nno,0.7\nyes,0.01\n")), "--label", "1", "--score", "2"]) == 0
    output, notes = capsys.readouterr()
    assert "0.500" in output
    assert '"<0.01" ties below every measured value' in notes


def test_grades_rank_in_their_stated_order(saved, batches):
    grades = {"scores": "s", "grades": ["None", "3", "4a", "Very high"]}
    assert column(saved, ["very  HIGH", "none", "3.0", "", "4A"], **grades) == [3, 0, 1, None, 2]
    with pytest.raises(InputError, match=r'"4b" at line 3 .* not among the grades'):
        column(saved, ["3", "4b"], **grades)
    with pytest.raises(InputError, match="each once"):
        column(saved, ["3"], scores="s", grades=["Low", "low"])


def test_a_readers_grades_are_found_and_can_be_compared_with_a_models_numbers(saved, command):
    path = saved("y,reader,model\n" + "1,High,0.9\n0,Low,0.4\n1,Low,0.6\n0,Mid,0.1\n1,Mid,0.2\n0,Low,0.3\n")
    assert command("eval", path, "--grades", "Low,Mid,High")["roc_auc"]["value"] == pytest.approx(6.5 / 9)
    both = command("compare", path, "--score", "reader", "--score", "model", "--grades", "Low,Mid,High")
    assert [own["value"] for own in both["roc_auc"]["estimates"].values()] == pytest.approx([6.5 / 9, 7 / 9])
