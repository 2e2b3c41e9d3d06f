import html
import json
import re

import numpy as np
import pytest
from matplotlib import style
from sklearn.metrics import roc_auc_score

import rocsolid
from rocsolid import cli
from rocsolid.display import numbers
from rocsolid.inference.result import with_interval
from tests.display.results import AWKWARD, KINDS, result, rows

CELLS = ("tp", "fp", "fn", "tn")


@pytest.fixture
def written(tmp_path):
    def write(found, *title, **options):
        found.report(tmp_path / "report.html", *title, **options)
        return tmp_path / "report.html"

    return write


def stops_in(path):
    return json.loads(re.search(r'id="stops">(.*?)</script>', path.read_text("utf-8"))[1])


def shown(page, name):
    return page.locator(f"[data-text={name}]").inner_text()


def place(page, name):
    return [float(page.locator(f"[data-point={name}]").get_attribute(axis)) for axis in ("cx", "cy")]


@pytest.mark.parametrize(
    ("dtype", "direction"), [(np.float64, "lower"), (np.float32, "higher"), (np.float16, "lower"), (np.int64, "higher")]
)
def test_every_stop_is_a_true_threshold_with_true_counts(written, dtype, direction):
    labels, scores = rows(20_000)
    scores = (scores * 2**60 if dtype is np.int64 else scores).astype(dtype)
    (curve,) = stops_in(written(rocsolid.evaluate(labels, scores, direction=direction)))
    rules, *counts = (curve["texts"][name] for name in ("rule", *CELLS))
    assert 300 < len(rules) <= 601
    for rule, *cells in zip(rules[1:], *(column[1:] for column in counts), strict=True):
        _, sign, text = rule.split()
        threshold = (int if dtype is np.int64 else float)(text)
        flagged = scores >= threshold if sign == "≥" else scores <= threshold
        assert np.any(scores == threshold)
        assert cells == [f"{np.sum((flagged == side) & (labels == own)):,}" for side in (1, 0) for own in (1, 0)]


def test_the_slider_moves_the_points_and_the_counts_by_keyboard(written, open_page):
    page = open_page(written(rocsolid.evaluate([1, 1, 0, 1, 0, 1, 0, 0], [92, 85, 78, 66, 55, 43, 30, 12])))
    assert "81.2% of pairs" in page.locator(".finding").inner_text()
    page.get_by_role("slider").press("End")
    right, top = place(page, "roc")
    page.keyboard.press("Home")
    left, bottom = place(page, "roc")
    assert [shown(page, name) for name in ("rule", *CELLS, "precision")] == ["nothing", "0", "0", "4", "4", "n/a"]
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    assert [shown(page, name) for name in ("rule", *CELLS, "precision")] == ["score ≥ 66", "3", "1", "1", "3", "75.0%"]
    assert place(page, "roc") == pytest.approx([left + (right - left) / 4, bottom + (top - bottom) * 3 / 4], abs=0.02)
    for name in ("roc", "pr"):
        on_a_line = """point => [...point.parentNode.querySelectorAll('[style*="width: 1.7"]')].some(
            line => line.isPointInStroke(new DOMPoint(point.cx.baseVal.value, point.cy.baseVal.value)))"""
        assert page.locator(f"[data-point={name}]").evaluate(on_a_line)
    page.get_by_label("prevalence").select_option("1%")
    assert page.locator("[data-restated=precision]").inner_text() == f"{0.0075 / (0.0075 + 0.25 * 0.99):.1%}"


def test_the_slider_follows_the_chosen_model(written, open_page):
    comparison = result("comparison")
    page = open_page(written(comparison, breakdown=comparison.by(np.arange(600) % 2)))
    page.get_by_label("Model").select_option("c")
    page.get_by_role("slider").fill("100")
    point = comparison["c"].at(threshold=float(shown(page, "rule").split()[-1]))
    assert [shown(page, name) for name in CELLS] == [str(getattr(point, name)) for name in CELLS]
    assert "Within segments" in page.locator("h2").all_inner_texts()


@pytest.mark.parametrize("threshold", [0.5, None, 7, -np.inf])
def test_the_slider_starts_at_the_chosen_point(written, threshold):
    labels, scores = rows(5000)
    evaluation = rocsolid.evaluate(labels, scores, weight=np.arange(5000) % 7 * 1e3, prevalence=0.01)
    point = evaluation.at(threshold=threshold)
    (curve,) = stops_in(written(evaluation, point=point))
    texts = {name: column[curve["start"]] for name, column in curve["texts"].items()}
    assert [texts[name] for name in CELLS] == [numbers.amount(getattr(point, name)) for name in CELLS]
    if point.precision is None:
        assert texts["precision"] == "n/a"
    else:
        assert float(texts["precision"][:-1]) == pytest.approx(100 * point.precision.value, abs=0.005)


def test_without_scripts_every_section_and_figure_shows(written, open_page):
    evaluation, ids = result("evaluation"), np.arange(600)
    monitor = evaluation.monitor(np.datetime64("2026-01-05") + ids % 70)
    path = written(evaluation, point=evaluation.best(), breakdown=evaluation.by(ids % 3), monitor=monitor)
    page = open_page(path, java_script_enabled=False)
    assert page.locator("h2").all_inner_texts() == [
        *("What was evaluated", "The figures", "Choosing a threshold", "The scores", "Operating point"),
        *("Calibration", "By segment", "Over time", "Methods"),
    ]
    assert page.locator("svg:visible").count() == 8
    assert not page.get_by_role("slider").is_visible()
    assert shown(page, "tp") == str(evaluation.best().tp)
    assert with_interval(evaluation.roc_auc()) in page.locator("header").inner_text()


OVER_THE_EDGE = """texts => texts.filter(text => {
    const own = text.getBoundingClientRect(), picture = text.ownerSVGElement.getBoundingClientRect();
    return own.width && (own.left < picture.left - 1 || own.right > picture.right + 1);
}).map(text => text.textContent)"""


@pytest.mark.parametrize("name", KINDS)
def test_awkward_names_stay_text_and_fit_a_phone(written, open_page, name):
    title = "</title>" + "".join(AWKWARD[:4])
    page = open_page(written(result(name, AWKWARD), title), width=360)
    assert page.locator("h1").inner_text() == title
    assert page.locator("script").count() == (0 if name == "monitor" else 2)
    assert page.locator("svg b, th b, dd b, .finding b").count() == 0
    if name != "monitor":
        assert "$x_1$" in "".join(page.locator("svg text").all_text_contents())
    for width in (360, 1100):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("svg text").evaluate_all(OVER_THE_EDGE) == []


def test_a_long_name_of_a_figure_fits_a_phone(open_page, written):
    comparison = result("comparison", ["a baseline with a long name", "b"])
    segments = comparison.by(np.array(["x" * 30, "y"] * 300), metric="partial_auc", max_fpr=0.1, standardize=True)
    page = open_page(written(comparison, breakdown=segments), width=375)
    label = page.locator("svg.if-narrow text", has_text="partial AUC, FPR 0 to 0.1").bounding_box()
    picture = page.locator("svg.if-narrow").last.bounding_box()
    assert picture["x"] <= label["x"] < label["x"] + label["width"] <= picture["x"] + picture["width"]


def test_a_comparison_opens_with_each_verdict(written):
    labels, scores = rows()
    models = {"old": scores, "x": scores + labels, "y": scores + labels / 2, "z": -scores}
    page = html.unescape(written(rocsolid.compare(labels, models), margin=0.01).read_text("utf-8"))
    auc = {name: roc_auc_score(labels, own) for name, own in models.items()}
    x, y, z = (f"{auc[name] - auc['old']:+.4f}" for name in "xyz")
    assert f'>"x" ({x}) and "y" ({y}) are better than "old". "z" ({z}) is worse than "old" by more than 0.01.<' in page


def test_the_methods_name_what_was_done_to_the_rows(written):
    labels, scores = rows()
    scores[0] = np.nan
    options = {"cluster": np.arange(600) // 10, "weight": 1 + labels, "prevalence": 0.05, "missing": "drop"}
    page = written(rocsolid.evaluate(labels, scores, **options), confidence_level=0.9).read_text("utf-8")
    methods = re.search(r'class="methods">(.*?)</p>', page)[1]
    for words in ("90% beta intervals", "excluded 1 observation", "weighted", "60 clusters", "prevalence of 5.0%"):
        assert words in methods


def test_the_methods_name_every_figure_that_was_asked_for(written):
    (labels, scores), ids = rows(), np.arange(600)
    evaluation = rocsolid.evaluate(labels, scores)
    point, monitor = evaluation.best("cost", fp_cost=1, fn_cost=5), evaluation.monitor(ids % 10, every="1i")
    page = written(evaluation, metric="recall@max_fpr=0.1", point=point, monitor=monitor).read_text("utf-8")
    methods = re.search(r'class="methods">(.*?)</p>', page)[1]
    for words in ("recall at FPR 0.1", f"For {point.cost.name.lower()},", "population stability index"):
        assert words in methods


def test_no_rate_past_a_round_limit_is_shown_as_that_limit(written):
    labels, scores = (
        np.repeat([0, 0, 0, 1, 0], [1000, 1, 29, 5, 98_970]),
        np.repeat([4, 3, 2, 1, 0], [1000, 1, 29, 5, 98_970]),
    )
    (curve,) = stops_in(written(rocsolid.evaluate(labels, scores)))
    assert curve["texts"]["fpr"] == ["0.0%", "1.0%", "1.001%", "1.03%", "1.03%", "100.0%"]
    assert curve["texts"]["specificity"][:3] == ["100.0%", "99.0%", "98.999%"]


def test_a_report_holds_no_ids_and_is_the_same_in_any_row_order_and_style(written):
    labels, scores = rows()
    data = {"y": labels, "s": scores, "id": [f"patient{row // 2}" for row in range(600)]}
    page = written(rocsolid.evaluate("y", "s", data=data, cluster="id")).read_text("utf-8")
    assert "patient" not in page
    with style.context(["dark_background", {"axes.formatter.use_mathtext": True, "figure.dpi": 200}]):
        backwards = {name: column[::-1] for name, column in data.items()}
        assert written(rocsolid.evaluate("y", "s", data=backwards, cluster="id")).read_text("utf-8") == page


def test_the_fullest_reports_stay_under_the_limit(written):
    # Runs of one class make a curve that no straight line shortens.
    size, rng = 240_000, np.random.default_rng(3)
    labels, scores = np.arange(size) // 100 % 2, np.arange(size) / size
    evaluation = rocsolid.evaluate(labels, scores, weight=rng.lognormal(0, 1, size))
    segments = evaluation.by(rng.integers(0, 50, size))
    monitor = evaluation.monitor(np.datetime64("2020-01-06") + rng.integers(0, 3000, size), every="1d")
    assert written(evaluation, point=evaluation.best(), breakdown=segments, monitor=monitor).stat().st_size < 1.5e6
    assert written(segments).stat().st_size < 1.5e6


def test_binned_counts_are_reported_with_their_bound(written):
    accumulator = rocsolid.Accumulator(max_bins=64)
    accumulator.update(*rows(5000))
    page = written(accumulator.evaluate()).read_text("utf-8")
    assert "Scores were binned" in page
    assert "Calibration" not in page


@pytest.mark.parametrize("call", ["report", "explain"])
def test_a_bad_path_is_refused_before_any_work(tmp_path, monkeypatch, call):
    evaluation = result("evaluation")
    monkeypatch.setattr(evaluation.counted.ranking.tally, "map", pytest.fail)
    with pytest.raises(rocsolid.InputError, match="folder does not exist"):
        getattr(evaluation, call)(tmp_path / "missing" / "page.html")


@pytest.mark.parametrize("option", ["breakdown", "monitor", "point"])
def test_a_column_in_place_of_a_result_is_refused(written, tmp_path, option):
    with pytest.raises(rocsolid.InputError, match=f"{option}=.*Pass the result of"):
        written(result("evaluation"), **{option: "region"})
    assert not list(tmp_path.iterdir())


def test_the_methods_of_a_monitor_name_its_weights_and_clusters(written):
    (labels, scores), ids = rows(), np.arange(600)
    evaluation = rocsolid.evaluate(labels, scores, weight=1 + ids % 3, cluster=ids // 2)
    page = written(evaluation.monitor(ids % 10, every="1i")).read_text("utf-8")
    assert "Observations were weighted" in page
    assert "within 300 clusters" in page


def test_no_title_of_a_table_is_cut_on_a_phone(written, open_page):
    evaluation = result("evaluation")
    page = open_page(written(evaluation, point=evaluation.best()), width=360)
    cut = "names => names.filter(name => name.scrollHeight > name.clientHeight + 2).map(name => name.textContent)"
    assert page.locator("th").evaluate_all(cut) == []


def test_results_of_another_evaluation_are_refused(written):
    (labels, scores), ids = rows(), np.arange(600)
    evaluation, fewer = rocsolid.evaluate(labels, scores), rocsolid.evaluate(labels[:300], scores[:300])
    foreign = [
        {"point": rocsolid.evaluate(labels, scores[::-1]).at(threshold=0.5)},
        {"point": rocsolid.evaluate(labels, scores, prevalence=0.01).at(threshold=0.5)},
        {"breakdown": fewer.by(ids[:300] % 2)},
        {"monitor": fewer.monitor(ids[:300] % 6, every="1i")},
    ]
    for options in foreign:
        with pytest.raises(rocsolid.InputError, match=r"(this|another) evaluation"):
            written(evaluation, **options)


def test_models_may_have_names_that_are_not_text(written):
    assert [own["name"] for own in stops_in(written(result("comparison", [1, None, 2.5])))] == ["1", "None", "2.5"]


def test_charts_of_binned_scores_say_so(written):
    counts = rocsolid.Accumulator(max_bins=8)
    counts.update(*rows())
    evaluation = counts.evaluate()
    assert written(evaluation, point=evaluation.best()).read_text("utf-8").count("Binned: rows") == 2


def test_a_breakdown_that_dropped_rows_is_still_the_evaluations(written):
    labels, scores = rows()
    evaluation = rocsolid.evaluate(labels, scores, weight=1 + scores, missing="drop")
    page = written(evaluation, point=evaluation.best(), breakdown=evaluation.by(["a", "b", None] * 200))
    assert "no segment: 200 rows" in page.read_text("utf-8")


def test_the_commands_slider_has_the_segments(tmp_path):
    command = "eval examples/breast_cancer.csv --label diagnosis --positive malignant --score weak --by fold --report"
    assert cli.run([*command.split(), str(tmp_path / "report.html")]) == 0
    whole, *folds = stops_in(tmp_path / "report.html")
    assert whole["name"] == "All rows"
    assert sum(int(fold["texts"]["tp"][-1]) for fold in folds) == int(whole["texts"]["tp"][-1])
