"""Decision curves, gains, amounts and cut-offs on the command line."""

from pathlib import Path

import pytest

from rocsolid import InputError, compare, evaluate, leaderboard, marker_table, sample_size

ONE = ("data.csv", "--label", "y", "--score", "new")
TWO = ("data.csv", "--label", "y", "--score", "old", "--score", "new")


def test_one_model_has_the_results_of_python_in_the_json_and_the_report(answer, table):
    flags = "--amount w --gains 4 --decision-curve --thresholds 20%,0.4 --top 10% --best f_beta --beta 2 --best cost"
    found = answer("eval", *ONE, *flags.split(), "--fp-cost", "2", "--fn-cost", "w", "--report", "r.html")
    evaluation = evaluate("y", "new", data=table, amount="w")
    assert found["gains"]["table"] == evaluation.gains(4).to_dicts()
    assert found["decision_curve"]["table"] == evaluation.decision_curve([0.2, 0.4]).to_dicts()
    points = (
        evaluation.at(top="10%"),
        evaluation.best("f_beta", beta=2),
        evaluation.best("cost", fp_cost=2, fn_cost="w"),
    )
    assert found["operating_points"] == [point.to_dict() for point in points]
    page = Path("r.html").read_text("utf-8")
    assert all(words in page for words in ("Amount so far", "Treat all", "Calibration slope", "Amount recall"))


def test_two_models_have_the_results_of_python(answer, rocsolid, table):
    flags, cut_offs = ("--threshold", "old=0.5", "--threshold", "new=0.6"), {"old": 0.5, "new": 0.6}
    found = answer(
        "compare", *ONE, "--baseline", "old", *flags, "--margin", "0.1", "--decision-curve", "--thresholds", "0.3"
    )
    comparison = compare("y", ["old", "new"], data=table)
    assert found["operating_point"] == comparison.at(threshold=cut_offs, margin=0.1).to_dict()
    assert found["decision_curve"]["table"] == comparison.decision_curve([0.3]).to_dicts()
    assert rocsolid("table", *TWO, *flags, "--csv")[1] == marker_table(comparison, threshold=cut_offs).to_csv()


def test_a_leaderboard_takes_amounts(answer, table):
    metric = "amount_recall@top=20%"
    board = leaderboard("y", ["old", "new"], data=table, amount="w", metric=metric)
    found = answer("leaderboard", *TWO, "--amount", "w", "--metric", metric)
    assert found["estimates"]["new"]["value"] == board["new"].value


def test_a_monitor_takes_a_metric_with_no_better_direction(answer, table):
    found = answer("monitor", *ONE, "--time", "day", "--metric", "observed_to_expected", "--margin", "0.1")
    expected = evaluate("y", "new", data=table).monitor("day", metric="observed_to_expected")
    assert [row["observed_to_expected"] for row in found["periods"]] == expected.table[expected.metric].to_list()


def test_a_paired_sample_size_is_that_of_python(answer):
    found = answer("sample-size", "--auc", "0.8", "--baseline-auc", "0.7", "--correlation", "-0.1")
    assert found == sample_size(0.8, baseline_auc=0.7, correlation=-0.1).to_dict()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("eval", *ONE, "--thresholds", "0.1"), "Add --decision-curve"),
        (("eval", *ONE, "--beta", "2"), "Add --best f_beta"),
        (("eval", *ONE, "--best", "cost", "--fp-cost", "1", "--fn-cost", "loss"), '"loss"'),
        (("eval", *TWO, "--classes", "0,1", "--amount", "w"), "--amount is for two classes"),
        (("table", *TWO, "--threshold", "old=0.5"), '"new" has no cut-off'),
        (("table", *TWO, "--csv", "--json"), "does not go with --csv"),
    ],
)
def test_options_that_do_not_go_together_are_refused(refusal, table, arguments, words):
    assert words in " ".join(refusal(*arguments).split())


def test_rating_grades_are_named_in_the_gains_the_cut_off_and_the_report(rocsolid):
    Path("loans.csv").write_text(
        "y,grade\n" + "0,AA\n" * 9 + "1,AA\n" + "0,B\n" * 4 + "1,B\n" * 5 + "1,C\n" * 2 + "0,\n"
    )
    graded = ["loans.csv", "--label", "y", "--score", "grade", "--grades", "AA,A,B,C", "--drop-missing"]
    text = rocsolid("eval", *graded, "--gains", "10", "--report", "pack.html")[1]
    assert '0 is "AA", 1 is "A", 2 is "B", 3 is "C"' in text
    assert [line.split()[:3] for line in text.splitlines()[-3:]] == [
        ["C", "C", "2"],
        ["B", "B", "5"],
        ["AA", "AA", "1"],
    ]
    assert "Highest grade" in Path("pack.html").read_text("utf-8")
    assert ">= B " in rocsolid("table", *graded)[1]


def test_a_loss_may_be_blank_where_there_was_none(answer, refusal):
    Path("loans.csv").write_text("y,p,loss\n0,0.1,\n1,0.2,50\n0,0.3,\n0,0.4,\n1,0.5,9\n")
    least_cost = ["eval", "loans.csv", "--label", "y", "--score", "p", "--best", "cost"]
    assert answer(*least_cost, "--fp-cost", "2", "--fn-cost", "loss")["operating_points"][0]["threshold"] == 0.2
    message = refusal(*least_cost, "--fp-cost", "loss", "--fn-cost", "2")
    assert all(words in message for words in ("in 3 of the rows", "line 2", "--fp-cost loss"))


def test_a_table_of_markers_offers_only_the_criteria_that_it_can_set(table):
    with pytest.raises(InputError, match="closest"):
        marker_table(evaluate("y", "new", data=table), best="f_beta")
