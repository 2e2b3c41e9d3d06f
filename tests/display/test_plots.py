import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import polars as pl
import pytest
from matplotlib import image, style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.metrics import det_curve

import rocsolid
from rocsolid.display.charts.figure import ChartFigure
from rocsolid.display.charts.names import shorten, shorten_apart
from rocsolid.display.saving import save_plot
from tests.display.results import AWKWARD, KINDS, result, rows

EVERY_PLOT = [(name, kind) for name, kinds in KINDS.items() for kind in kinds]
# Where no font has Japanese, Matplotlib says so.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:Glyph .* missing")


def drawn(found, *kind, **options):
    ax = found.plot(*kind, ax=ChartFigure().add_chart_axes(), **options)
    FigureCanvasAgg(ax.figure).draw()
    return ax


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_tie_is_a_diagonal_and_the_area_drawn_is_the_auc(ax):
    assert rocsolid.evaluate([1, 1, 1, 0, 0, 0], [0.9, 0.6, 0.4, 0.8, 0.4, 0.1]).plot(ax=ax) is ax
    x, y = ax.lines[0].get_data()
    assert (3 * np.column_stack([x, y])).round().tolist() == [[0, 0], [0, 1], [1, 1], [1, 2], [2, 3], [3, 3]]
    assert np.trapezoid(y, x) == pytest.approx(6.5 / 9)


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_the_steps_drawn_add_up_to_average_precision(ax, prevalence):
    labels, scores = rows()
    evaluation = rocsolid.evaluate(labels, scores.round(1), prevalence=prevalence)
    curve, level = evaluation.plot("pr", ax).lines
    x, y = curve.get_path().vertices.T
    assert np.trapezoid(y, x) == pytest.approx(evaluation.average_precision().value)
    assert level.get_ydata()[0] == pytest.approx(prevalence or labels.mean())


def test_the_det_curve_has_scikit_learns_points(ax):
    labels, scores = rows(100)
    points = rocsolid.evaluate(labels, scores).plot("det", ax).lines[0].get_xydata()
    for point in np.column_stack(det_curve(labels, scores, drop_intermediate=True)[:2]):
        assert np.abs(points - point).max(axis=1).min() < 1e-12


def test_gains_are_the_positives_in_the_top_rows(ax):
    labels, scores = rows(100)
    x, y = rocsolid.evaluate(labels, scores).plot("gains", ax).lines[0].get_data()
    assert np.interp(0.2, x, y) == pytest.approx(labels[np.argsort(-scores)[:20]].sum() / labels.sum())


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_rates_hold_between_thresholds(ax, direction):
    labels, scores = rows()
    evaluation = rocsolid.evaluate(labels, scores.round(1), direction=direction)
    x, y = evaluation.plot("thresholds", ax).lines[0].get_path().vertices.T
    order = slice(None, None, -1 if direction == "higher" else 1)
    assert np.interp(0.45, x[order], y[order]) == pytest.approx(evaluation.at(threshold=0.45).recall.value)


@pytest.mark.parametrize("role", ["count", "weight", "cluster"])
def test_the_band_and_the_point_are_the_evaluations(ax, role):
    evaluation = rocsolid.evaluate(*rows(40_000), **{role: np.arange(40_000) % 50})
    point = evaluation.at(max_fpr=0.1)
    evaluation.plot(ax=ax, point=point, log_fpr=True, confidence_level=0.8)
    band, outline = evaluation.roc_band(confidence_level=0.8), ax.collections[0].get_paths()[0].vertices
    np.testing.assert_allclose(outline[1 : len(band) + 1], band["fpr", "low"], atol=0.5 / 2000)
    np.testing.assert_allclose(outline[len(band) + 2 : -1], band["fpr", "high"].reverse(), atol=0.5 / 2000)
    assert ax.lines[1].get_xydata().tolist() == [[point.fpr.value, point.recall.value]]
    assert (ax.get_xscale(), legend(ax)[1]) == ("log", "80% pointwise band")


@pytest.mark.parametrize("options", [{}, {"log_fpr": True}, {"kind": "det"}])
def test_a_second_curve_joins_the_first_in_another_look(ax, options):
    for name in ("_old", "new"):
        result("evaluation").plot(ax=ax, name=name, **options)
    first, _, second, _ = ax.lines
    assert [label.partition(":")[0] for label in legend(ax)[:2]] == ["_old", "new"]
    assert first.get_color() != second.get_color()
    assert first.get_linestyle() != second.get_linestyle()


def test_each_segment_has_its_own_curve_and_row(ax):
    labels, scores = rows(900)
    segments = np.random.default_rng(2).choice(list("zqam"), 900)
    breakdown = rocsolid.evaluate(labels, scores).by(np.where(labels & (segments == "m"), "a", segments))
    table = breakdown.table.drop_nulls("roc_auc")
    lines = breakdown.plot("roc", ax).lines[:3]
    assert [line.get_label()[0] for line in lines] == table["segment"].to_list() == ["a", "q", "z"]
    np.testing.assert_allclose([np.trapezoid(*line.get_data()[::-1]) for line in lines], table["roc_auc"])
    forest = drawn(breakdown)
    assert [label.get_text() for label in forest.get_yticklabels()] == ["a", "m", "q", "z", "Pooled"]
    np.testing.assert_allclose(forest.lines[0].get_xdata(), breakdown.table["roc_auc"].to_numpy())


def test_the_timeline_marks_the_alerts_and_shows_whole_intervals():
    labels, scores = rows(8000)
    days = np.arange(8000) // 100
    monitor = rocsolid.evaluate(labels, np.where(days < 56, scores, 1 - scores)).monitor(
        np.datetime64("2026-01-05") + days
    )
    ax = drawn(monitor)
    assert ax.lines[-1].get_ydata().tolist() == monitor.alerts["roc_auc"].to_list() != []
    assert ax.get_ylim()[0] < monitor.table["low"].min() < monitor.table["high"].max() < ax.get_ylim()[1]


@pytest.mark.parametrize("name", ["comparison", "multiclass", "breakdown"])
def test_a_chart_says_when_it_shows_only_some(name):
    found = result(name, [f"n{number}" for number in range(40)], 2000)
    assert "8 of 40" in drawn(found, "roc").get_xlabel()
    assert "30 of " in drawn(found, "forest").get_xlabel()


@pytest.mark.parametrize(("name", "kind"), EVERY_PLOT)
def test_awkward_names_stay_text_and_inside_the_figure(name, kind):
    ax = drawn(result(name, AWKWARD), kind, title=AWKWARD[-1] + AWKWARD[3])
    texts = [text for text in ax.figure.findobj(Text) if "$" in text.get_text()]
    assert texts
    assert not any(text.get_parse_math() for text in texts)
    if name in ("comparison", "multiclass", "breakdown"):
        shown = [label.get_text() for label in ax.get_yticklabels()] if kind == "forest" else legend(ax)
        assert {"$x_1$", "_hidden"} <= {label.partition(":")[0] for label in shown}
    whole, page = ax.get_tightbbox(), ax.figure.bbox.padded(1)
    assert page.contains(*whole.min)
    assert page.contains(*whole.max)
    assert ax.bbox.width > 0.4 * page.width


def test_ordinary_names_and_titles_are_whole():
    title = "Sepsis within 48 hours of admission, validation cohort"
    ax = drawn(result("evaluation"), name="logistic regression", title=title)
    assert legend(ax)[0].startswith("logistic regression: ")
    assert ax.get_title("left").split() == title.split()


def test_long_names_keep_both_ends():
    assert shorten("model trained on the data of 2025", 19) == "model traine…f 2025"
    assert shorten("日本語" * 100, 13) == "日本語日…本語"


EDGES = {
    "two rows": ([0, 1], [0.2, 0.7]),
    "all tied": ([0, 1, 0, 1], [0.5] * 4),
    "inverted": ([1, 1, 0, 0], [0.1, 0.2, 0.8, 0.9]),
    "infinite": ([0, 1, 0, 1], [-np.inf, np.inf, np.inf, -np.inf]),
    "huge": ([0, 1, 0, 1], [-1.7e308, 1.7e308, 0, 1e299]),
    "packed": ([0, 1, 0, 1], 1 + np.arange(4) * 2.0**-52),
    "tiny": ([0, 1, 0, 1], np.arange(4) * 5e-324),
    "booleans": ([0, 1, 0, 1], [False, True, True, True]),
    "wide integers": ([0, 1, 0, 1], np.array([0, 2**64 - 1, 2**53, 2**53 + 1], np.uint64)),
    "close integers": ([0, 1, 0, 1], 2**62 + np.arange(4)),
}


@pytest.mark.parametrize("case", EDGES)
def test_edge_cases_are_drawn_with_finite_coordinates(case, tmp_path):
    evaluation = rocsolid.evaluate(*EDGES[case])
    for options in ({"kind": "det"}, {"log_fpr": True}):
        assert np.isfinite(drawn(evaluation, **options).viewLim.get_points()).all()
    evaluation.report(tmp_path / "report.html")
    assert "nan" not in (tmp_path / "report.html").read_text("utf-8").lower()


def test_rows_that_are_not_at_hand_give_the_same_curve():
    labels, scores = rows(5000)
    accumulator = rocsolid.Accumulator()
    accumulator.update(labels, scores)
    lazy = rocsolid.evaluate("y", "s", data=pl.LazyFrame({"y": labels, "s": scores}))
    expected = drawn(rocsolid.evaluate(labels, scores), "pr").lines[0].get_xydata()
    for evaluation in (accumulator.evaluate(), lazy):
        np.testing.assert_array_equal(drawn(evaluation, "pr").lines[0].get_xydata(), expected)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("evaluation", {"kind": "forest"}, 'Choose from "roc", "pr"'),
        ("evaluation", {"kind": "pr", "log_fpr": True}, "log_fpr= is for"),
        ("evaluation", {"ax": [1, 2]}, "Pass one Matplotlib Axes"),
        ("evaluation", {"point": 0.5}, "result of its at"),
        ("comparison", {"metric": "f1"}, "metric="),
        ("monitor", {"kind": "roc"}, "timeline"),
        ("monitor", {"metric": "period"}, "score_drift"),
    ],
)
def test_bad_options_are_refused(name, options, message):
    with pytest.raises(rocsolid.InputError, match=message):
        result(name).plot(**options)


def test_a_point_of_other_rows_is_refused(ax):
    with pytest.raises(rocsolid.InputError, match="must come from this evaluation"):
        result("evaluation").plot(ax=ax, point=rocsolid.evaluate(*rows(50)).best())


def test_the_callers_axes_keep_their_size_and_style():
    with style.context("dark_background"):
        before = dict(mpl.rcParams)
        ax = result("evaluation").plot(ax=Figure(figsize=(9, 2)).add_subplot())
        assert dict(mpl.rcParams) == before
    assert ax.figure.get_size_inches().tolist() == [9, 2]
    assert ax.get_legend().get_texts()[0].get_color() == "white"


def test_saving_leaves_pyplot_alone_and_a_bare_plot_is_pyplots(tmp_path):
    script = """
import sys, rocsolid
from rocsolid.display.saving import save_plot
evaluation = rocsolid.evaluate([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
assert "matplotlib" not in sys.modules
save_plot(evaluation.plot, "roc.png"), evaluation.report("report.html")
assert "matplotlib.pyplot" not in sys.modules
import matplotlib.pyplot as plt
plt.switch_backend("agg")
assert evaluation.plot() is plt.gca() and evaluation.plot("pr") is plt.gca() and len(plt.get_fignums()) == 2
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize(("suffix", "start"), [("PNG", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_a_plot_is_saved_in_the_format_of_its_suffix(tmp_path, suffix, start):
    path = tmp_path / f"plot.{suffix}"
    save_plot(result("breakdown", [*AWKWARD, "a -- b --"]).plot, path)
    assert path.read_bytes().startswith(start)
    assert list(tmp_path.iterdir()) == [path]
    if suffix == "svg":
        assert not [element for element in ElementTree.parse(path).iter() if element.tag.endswith("script")]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("evaluation", {"kind": kind}) for kind in KINDS["evaluation"]),
        ("evaluation", {"log_fpr": True}),
        ("evaluation", {"title": "A title"}),
        ("comparison", {"kind": "pr", "title": "A title"}),
        ("breakdown", {"kind": "forest", "title": "A title"}),
    ],
)
def test_a_saved_png_is_for_print_and_has_no_ink_at_its_edge(tmp_path, name, options):
    names = [f"WIDE MODEL WITH MANY WORDS, {number}" for number in range(12)]
    save_plot(result(name, names).plot, tmp_path / "plot.png", **options)
    assert b"pHYs" + round(300 / 0.0254).to_bytes(4) * 2 in (tmp_path / "plot.png").read_bytes()
    ink = image.imread(tmp_path / "plot.png") != 1
    assert ink.sum() == ink[5:-5, 5:-5].sum() > 0


def test_reports_in_threads_ignore_the_callers_settings_and_restore_them(tmp_path):
    found, paths = result("monitor"), [tmp_path / f"{number}.html" for number in range(4)]
    found.report(paths[0])
    with style.context({"savefig.bbox": "tight", "text.usetex": True, "font.family": "serif"}):
        before = mpl.rcParams.copy()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(found.report, paths[1:]))
        assert mpl.rcParams.copy() == before
    assert len({path.read_bytes() for path in paths}) == 1


def test_a_reports_charts_keep_names_whole_need_no_font_and_share_no_id(tmp_path):
    names = ["baseline", "lr=0.00125", 'a id="b"', "日本語"]
    with warnings.catch_warnings(action="error"):
        result("comparison", names).report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert set(names[1:]) <= set(re.findall(r">([^<]*)</text>", page))
    ids = re.findall(r'<[^>]* id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert set() < set(re.findall(r'(?:url\(|href=")#(\w+)', page)) <= set(ids)


def test_characters_that_the_current_font_lacks_come_from_another():
    with style.context({"font.family": "cmss10"}), warnings.catch_warnings(action="error"):
        ax = drawn(result("evaluation"), "reliability", title="Модель")
    assert ax.get_title("left") == "Модель"


@pytest.mark.parametrize(
    "change",
    [
        lambda ax: ax.figure.colorbar(ax.scatter([0.5], [0.5], c=[1]), label="Threshold"),
        lambda ax: ax.figure.suptitle("Cohort A", fontsize=30),
        lambda ax: ax.set_ylabel("Three\nmore\nlines"),
        lambda ax: ax.figure.set_size_inches(3.4, 2.5),
    ],
)
def test_the_layout_makes_room_for_what_the_caller_changes(change):
    ax = drawn(result("evaluation"), title="A title")
    ax.get_legend().remove()
    change(ax)
    ax.figure.canvas.draw()
    whole, page = ax.figure.get_tightbbox(), ax.figure.bbox_inches
    assert page.contains(*whole.min)
    assert page.contains(*whole.max)
    assert not any(text.get_window_extent().overlaps(ax.get_tightbbox()) for text in ax.figure.texts)


def test_a_bad_path_is_refused(tmp_path):
    for path, message in ((tmp_path / "a.jpg", r"\.png"), (tmp_path / "no/a.png", "folder")):
        with pytest.raises(rocsolid.InputError, match=message):
            save_plot(result("evaluation").plot, path)


def test_a_pdf_has_no_type_3_font_and_changes_no_setting(tmp_path):
    before, found = dict(mpl.rcParams), result("evaluation")
    save_plot(found.plot, tmp_path / "saved.pdf")
    drawn(found).figure.savefig(tmp_path / "drawn.pdf")
    for name in ("saved.pdf", "drawn.pdf"):
        assert b"/CIDFontType2" in (tmp_path / name).read_bytes()
        assert b"/Type3" not in (tmp_path / name).read_bytes()
    assert dict(mpl.rcParams) == before


def test_a_font_with_postscript_outlines_is_not_passed_off_as_truetype(tmp_path):
    if not any(font.name.startswith("Noto Sans CJK") for font in mpl.font_manager.fontManager.ttflist):
        pytest.skip("Noto Sans CJK is not installed.")
    ax = drawn(result("evaluation"))
    ax.set_title("日本語", fontfamily="Noto Sans CJK JP")
    ax.figure.savefig(tmp_path / "plot.pdf")
    assert b"/CIDFontType2" not in (tmp_path / "plot.pdf").read_bytes()


def test_numbered_periods_are_on_an_axis_of_numbers_to_the_last():
    labels, scores = rows()
    periods = 2020 + np.arange(600) % 10
    ax = drawn(rocsolid.evaluate(labels & (periods < 2027), scores).monitor(periods, every="1i"))
    assert ax.get_lines()[0].get_xdata().tolist() == list(range(2020, 2030))
    assert "2024" in [label.get_text() for label in ax.get_xticklabels()]
    assert ax.get_xlim()[1] > 2029


def test_a_perfect_ranking_is_drawn_without_misleading():
    perfect = rocsolid.evaluate([0, 0, 1, 1], [0, 0, 123456, 123456])
    det = drawn(perfect, "det", point=perfect.best())
    assert "off these axes" in det.get_xlabel()
    assert "Threshold 123456, off the axes" in legend(det)
    assert "Threshold 123456" in legend(drawn(perfect, "roc", point=perfect.best()))
    assert "off these axes" not in drawn(rocsolid.evaluate([0, 1, 0], [1, 2, 3]), "det").get_xlabel()
    assert max(drawn(perfect, "scores").get_yticks()) == 1


def test_names_that_differ_never_share_a_label():
    rng, words = np.random.default_rng(0), ["xgboost", "_depth", "4", "10", " / ", "日本", "lr0.05", "a" * 20, " "]
    for width in rng.integers(8, 45, 200):
        names = list({"".join(rng.choice(words, rng.integers(1, 9))): 0 for _ in range(12)})
        labels = shorten_apart(names, width)
        assert len(set(labels)) == len(names)
        assert all(len(label) <= width + 1 for label in labels)


def test_curves_drawn_one_by_one_are_told_apart(ax):
    evaluation = result("evaluation")
    for depth in (4, 6):
        evaluation.plot(ax=ax, name=f"gradient_boosting_of_many_trees_depth{depth}_learning_rate_0.05_subsample_0.8")
    assert ["depth4" in legend(ax)[0], "depth6" in legend(ax)[1]] == [True, True]
