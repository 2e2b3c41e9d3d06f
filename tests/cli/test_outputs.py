import html
import re
from operator import attrgetter
from pathlib import Path
from unittest.mock import create_autospec

import pytest

import rocsolid as library
from rocsolid.cli import run
from rocsolid.display.numbers import figure
from rocsolid.display.palette import COLOURS

FILE = ["data.csv", "--label", "y", "--score", "new"]
COMMANDS = {
    "eval": ["eval", *FILE],
    "classes": ["eval", *FILE, "--score", "old", "--classes", "1,0"],
    "compare": ["compare", *FILE, "--baseline", "old"],
    "monitor": ["monitor", *FILE, "--time", "day"],
}

pytestmark = pytest.mark.usefixtures("table")


def words(path):
    page = re.sub(r"<(script|style|svg)\b.*?</\1>", "", Path(path).read_text(), flags=re.DOTALL)
    return html.unescape(re.sub(r"<[^>]*>", " ", page))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_report_and_a_plot_come_with_the_same_json(answer, name):
    command = [*COMMANDS[name], "--confidence-level", "0.8"]
    assert answer(*command, "--report", "r.html", "--plot", "p.pdf") == answer(*command)
    assert "80% interval" in words("r.html")
    assert "95% interval" not in words("r.html")
    assert Path("p.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", ["eval", "compare", "classes"])
@pytest.mark.parametrize(("method", "kind"), [("delong", "Wald"), ("bootstrap --n-resamples 50", "bootstrap")])
def test_a_report_and_a_plot_follow_the_method(answer, name, method, kind):
    found = answer(*COMMANDS[name], "--method", *method.split(), "--report", "r.html", "--plot", "p.svg")["roc_auc"]
    usual = answer(*COMMANDS[name], "--plot", "usual.svg")["roc_auc"]
    if name == "compare":
        found, usual = found["estimates"]["new"], usual["estimates"]["new"]
    assert figure(usual["low"]) != figure(found["low"]) in words("r.html")
    assert f"we give 95% {kind} intervals" in words("r.html")
    if name != "classes":
        assert f"{found['low']:.3f}" in "".join(re.findall("<!--.*?-->|>[^<]*</text>", Path("p.svg").read_text()))


def test_one_report_holds_all_that_was_asked_for(answer):
    flags = "--max-fpr 0.1 --best f1 --partial-fpr 0 0.2 --calibration --by site --weighting equal --cross"
    found, page = answer(*COMMANDS["eval"], *flags.split(), "--report", "r.html"), words("r.html")
    figures = [found[name]["low"] for name in ("roc_auc", "partial_auc", "grouped_auc")]
    figures += [found["calibration"]["brier"], found["cross"]["table"][1]["roc_auc"], found["segments"][0]["high"]]
    figures += [point["npv"]["value"] for point in found["operating_points"]]
    figures += [outcomes["segments"][0]["recall_low"] for outcomes in found["segment_outcomes"]]
    assert [value for value in figures if figure(value) not in page] == []


def test_the_report_of_a_comparison_holds_its_metric_and_its_mean(answer):
    found = answer(*COMMANDS["compare"], "--metric", "recall", "--max-fpr", "0.1", "--report", "r.html")
    assert figure(found["recall"]["differences"]["new"]["low"]) in words("r.html")
    found = answer(*COMMANDS["compare"], "--by", "site", "--weighting", "equal", "--report", "r.html")
    assert figure(found["grouped_auc"]["differences"]["new"]["low"]) in words("r.html")


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("eval", "--plot-kind pr"),
        ("eval", "--log-fpr"),
        ("eval", "--threshold 0.5"),
        ("eval", "--plot-kind forest --by site"),
        ("compare", "--plot-kind forest --metric recall --max-fpr 0.1"),
        ("classes", "--plot-kind forest"),
    ],
)
def test_the_options_reach_the_plot(answer, name, flags):
    answer(*COMMANDS[name], "--plot", "usual.svg")
    answer(*COMMANDS[name], "--plot", "other.svg", *flags.split())
    assert Path("usual.svg").read_text().count("<path") != Path("other.svg").read_text().count("<path")


def test_a_forest_plot_has_the_margin_of_the_run(answer):
    for margin in ("0", "0.01"):
        answer(*COMMANDS["compare"], "--margin", margin, "--plot", f"{margin}.svg", "--plot-kind", "forest")
    assert [COLOURS["positive"] in Path(name).read_text() for name in ("0.svg", "0.01.svg")] == [False, True]


@pytest.mark.parametrize("name", ["eval", "compare"])
def test_a_forest_plot_shows_the_segments_that_were_asked_for(answer, monkeypatch, name):
    drawn = []
    monkeypatch.setattr("rocsolid.display.saving.save_plot", lambda *_, chart: drawn.append(chart))
    answer(*COMMANDS[name], "--by", "site", "--plot", "p.svg", "--plot-kind", "forest")
    assert [row[0] for row in drawn[0].rows] == ["a", "b", "c"]


def test_the_methods_say_how_each_threshold_was_chosen(answer):
    answer(*COMMANDS["eval"], "--best", "youden", "--max-fpr", "0.1", "--report", "r.html")
    methods = html.unescape(re.search(r'class="methods">(.*?)</p>', Path("r.html").read_text("utf-8"))[1])
    assert "on these data for the most recall with an FPR of at most 0.1." in methods
    assert "on these data for the largest Youden's J; its rates on new data are corrected" in methods


@pytest.mark.parametrize(
    ("name", "flags", "calls"),
    [
        ("eval", "--calibration --by site", ["Evaluation.summary", "Evaluation.calibration", "Breakdown.summary"]),
        ("classes", "", ["MulticlassEvaluation.summary"]),
        ("compare", "--by site", ["Comparison.roc_auc", "Comparison.average_precision"]),
    ],
)
def test_pictures_show_what_the_run_found_and_do_not_find_it_again(answer, monkeypatch, name, flags, calls):
    spies = [create_autospec(real := attrgetter(call)(library), side_effect=real) for call in calls]
    for call, spy in zip(calls, spies, strict=True):
        monkeypatch.setattr(f"rocsolid.{call}", spy)
    answer(*COMMANDS[name], *flags.split(), "--report", "r.html", "--plot", "p.svg", "--plot-kind", "forest")
    assert [spy.call_count for spy in spies] == [1] * len(calls)


@pytest.mark.parametrize(
    ("flags", "mention"),
    [
        ("--report data.csv", "is an input"),
        ("--plot link.png", "is an input"),
        ("--save ./data.csv", "is an input"),
        ("--labels-from labels.html --id id --report labels.html", "is an input"),
        ("--report absent/r.html", "does not exist"),
        ("--report notes.txt", ".html"),
        ("--plot p.gif", ".png"),
        ("--save notes.txt", "would be lost"),
        ("--save -", "standard output"),
        ("--report r.html --save ./r.html", "same file"),
        ("--save c.parquet --cluster site", "--cluster"),
        ("--score old --report r.html", "rocsolid compare"),
        ("--score old --save c.parquet", "--save"),
        ("--plot-kind pr", "--plot"),
        ("--plot p.png --plot-kind forest", "--plot-kind forest"),
        ("--plot p.png --plot-kind pr --log-fpr", "--log-fpr"),
    ],
)
def test_an_output_is_refused_before_the_rows_are_read(refusal, monkeypatch, flags, mention):
    Path("link.png").symlink_to("data.csv")
    Path("labels.html").write_text(Path("data.csv").read_text())
    Path("notes.txt").write_text("precious")
    monkeypatch.delattr("rocsolid.files.dataset.Dataset.batches")
    assert mention in refusal(*COMMANDS["eval"], *flags.split())


def test_an_output_may_not_join_the_parts_of_an_input(refusal, table):
    Path("parts").mkdir()
    table.write_parquet("parts/0.parquet")
    assert "inside the input" in refusal("eval", "parts", *FILE[1:], "--save", "parts/counts.parquet")


def test_a_refusal_by_the_data_writes_nothing(refusal):
    flags = "--score id --plot p.png --plot-kind reliability --report r.html --save c.parquet"
    assert "0 to 1" in refusal("eval", "data.csv", "--label", "y", *flags.split())


def test_explain_writes_a_page_and_replaces_one_only_by_name(rocsolid, refusal):
    assert rocsolid("explain")[0] == 0
    assert "Your sample" not in Path("explainer.html").read_text()
    assert "--out" in refusal("explain", *FILE)
    assert rocsolid("explain", *FILE, "--out", "explainer.html")[0] == 0
    assert "Your sample" in Path("explainer.html").read_text()
    assert "--label" in refusal("explain", "--label", "y", "--out", "a.html")
    assert "one model" in refusal("explain", *FILE, "--score", "old", "--out", "a.html")


def test_the_reference_has_every_flag_and_no_other(capsys):
    for command in "eval", "compare", "leaderboard", "table", "gate", "monitor", "merge", "explain", "sample-size":
        run([command, "--help"])
    flag = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
    reference = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
    assert {*flag.findall(capsys.readouterr().out), "--help", "--version"} == set(flag.findall(reference))


def test_what_a_threshold_does_in_each_segment_follows_that_threshold(answer):
    answer(
        *COMMANDS["eval"], "--threshold", "0.3", "--threshold", "0.7", "--by", "site", "--cross", "--report", "r.html"
    )
    parts = [">= 0.3", "0.3 in each segment", ">= 0.7", "0.7 in each segment", 'By "site"', "Between segments"]
    places = list(map(words("r.html").index, parts))
    assert places == sorted(places)


def test_a_report_has_the_one_grouped_auc_that_was_asked_for(answer):
    flags = ["--by", "site", "--by", "sex", "--weighting", "equal", "--report", "r.html"]
    found, page = answer(*COMMANDS["eval"], *flags), words("r.html")
    assert re.findall(r"Grouped AUC:?\s+([\d.]+)", page) == [figure(found["grouped_auc"]["value"])]
    assert "both classes, unweighted" in page


def test_the_report_of_a_comparison_opens_with_the_verdict_on_its_metric(answer):
    flags = ["--metric", "recall", "--max-fpr", "0", "--margin", "0.9", "--report", "r.html"]
    assert answer("compare", *FILE, "--score", "old", *flags)["recall"]["differences"]["old"]["verdict"] == "not worse"
    assert re.search(
        r'"old" \(-0\.\d+\) is not worse than "new" by more than 0.9', words("r.html").partition("What was")[0]
    )
    assert "margin was 0.9" in words("r.html")
    assert "dashed margin" in words("r.html")


def test_calibration_that_was_asked_for_is_in_the_report(answer, table):
    table.with_columns(new=(table["new"] > 0.5).cast(int)).write_parquet("hard.parquet")
    found = answer("eval", "hard.parquet", *FILE[1:], "--calibration", "--report", "r.html")
    assert figure(found["calibration"]["brier"]) in words("r.html").partition("Calibration")[2]


@pytest.mark.parametrize(
    "command",
    [
        "eval data.csv --label y --score new --partial-fpr 0 {0} --confidence-level {1}",
        "compare data.csv --label y --score old --score new --margin {0} --metric recall --max-fpr {0}",
        "gate data.csv --label y --score new --at-least {0}",
        "sample-size --auc {1} --power {1} --significance-level {0}",
    ],
)
def test_every_share_may_be_a_percentage(answer, refusal, command):
    assert answer(*command.format("5%", "90%").split()) == answer(*command.format(0.05, 0.9).split())
    assert re.match(r"Error: --[a-z-]+ five is not a number", refusal(*command.format("five", 0.9).split()))


def test_messages_name_calls_as_a_shell_does(rocsolid, refusal):
    assert "--classes" in refusal("eval", "data.csv", "--label", "site", "--score", "new")
    assert re.match(r"Error: --cross takes .* --weighting pairs", refusal(*COMMANDS["eval"], "--by", "id", "--cross"))
    assert "--json has" in rocsolid(*COMMANDS["eval"], "--by", "day")[1]
    assert "--by" in refusal(*COMMANDS["eval"], "--plot", "p.png", "--plot-kind", "forest")
