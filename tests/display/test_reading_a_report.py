"""Reports with real names, on paper and under a reader's hands, in Chromium and in Firefox."""

import re
from functools import cache

import numpy as np
import pytest

import rocsolid
from rocsolid.display import numbers
from tests.display.browsers import ON_PAPER, Chromium, Firefox
from tests.display.results import rows

MODELS = [f"xgboost_depth{depth}_lr0.05" for depth in (4, 6, 8)]
HOSPITALS = [f"University Hospitals of the Northern Region, site {site} (adult intensive care)" for site in range(20)]
QUOTED, HEBREW = 'St "Mary" C:\\ward', "מחוז צפון"
SIZE = 12_000
IDS, (LABELS, SCORES) = np.arange(SIZE), rows(SIZE)


@cache
def evaluation():
    scores = np.where((IDS % 180 >= 40) & (IDS % 180 < 50), 1 - SCORES, SCORES)
    return rocsolid.evaluate("y", QUOTED, data={"y": LABELS, QUOTED: scores})


@cache
def segments():
    return evaluation().by(np.array([HEBREW, *HOSPITALS[:2]])[IDS // 180 % 3])


@cache
def monitor():
    return evaluation().monitor(np.datetime64("2026-01-05") + IDS % 180, every="1d", threshold=0.3)


def write_evaluation(path):
    evaluation().report(path, breakdown=segments(), monitor=monitor(), gains=4)


def write_comparison(path):
    noise, is_last = np.random.default_rng(0).normal(size=SIZE), IDS % 20 == 9
    scores = SCORES + 0.3 * noise, np.where(is_last, noise, SCORES), SCORES + 0.1 * LABELS
    comparison = rocsolid.compare(LABELS, dict(zip(MODELS, scores, strict=True)))
    markers = rocsolid.marker_table(comparison, threshold=1.2345678912345e-05)
    comparison.report(path, breakdown=comparison.by(np.array(HOSPITALS)[IDS % 20]), markers=markers)


def write_leaderboard(path):
    datasets = np.array([f"benchmark_{number}" for number in range(15)])[IDS % 15]
    scores = {HEBREW: SCORES + 0.1 * LABELS, "מחוז דרום": SCORES, QUOTED: SCORES.round(1)}
    rocsolid.leaderboard(LABELS, scores, dataset=datasets).report(path)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Writes each report once."""

    @cache
    def written(write):
        write(path := tmp_path_factory.mktemp("report") / "report.html")
        return path

    return written


@pytest.fixture(params=["chromium", "firefox"])
def read(request, report):
    if request.param == "chromium":
        open_page = request.getfixturevalue("open_page")
        return lambda write: Chromium(open_page(report(write)))
    return lambda write: Firefox(request.getfixturevalue("firefox"), report(write))


def texts(page, selector):
    return page.run(f"() => [...document.querySelectorAll('{selector}')].map(own => own.textContent)")


def counts(page):
    return [int(text.replace(",", "")) for text in texts(page, "[data-text=tp], [data-text=fp]")]


BROKEN_NUMBERS = r"""() => {
    const broken = [], nodes = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    for (let node; (node = nodes.nextNode()); ) {
        if (node.parentElement.closest("script, svg")) continue;
        for (const found of node.data.matchAll(/(?<![\w.])[-+]?\d[-+\d.,e]*\d/g)) {
            const range = document.createRange();
            range.setStart(node, found.index);
            range.setEnd(node, found.index + found[0].length);
            const pieces = [...range.getClientRects()].filter(piece => piece.width);
            if (new Set(pieces.map(piece => piece.top)).size > 1) broken.push(found[0]);
        }
    }
    return broken;
}"""
OVER_THE_EDGE = """() => [...document.querySelectorAll("table, dl")].filter(
    own => own.getBoundingClientRect().right > own.closest(".stack, section").getBoundingClientRect().right + 1
        || own.scrollWidth > own.clientWidth + 1
).map(own => own.innerText.slice(0, 80))"""
# Gives the texts in which a number or a second name is drawn to the left of the Hebrew name before it.
REORDERED = r"""() => {
    const wrong = [], nodes = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    let seen = 0;
    for (let node; (node = nodes.nextNode()); ) {
        const found = /[א-ת][^א-ת\w ][^א-ת\w]*[\dא-ת]/.exec(node.data);
        if (!found || node.parentElement.closest("script")) continue;
        const [name, next] = [found.index, found.index + found[0].length - 1].map(at => {
            if (node.parentElement.closest("svg")) return node.parentElement.getExtentOfChar(at);
            const range = document.createRange();
            range.setStart(node, at);
            range.setEnd(node, at + 1);
            return range.getBoundingClientRect();
        });
        seen += 1;
        if (Math.abs(name.y - next.y) < 4 && next.x < name.x) wrong.push(node.data);
    }
    return [seen, wrong];
}"""


@pytest.mark.parametrize("write", [write_evaluation, write_comparison, write_leaderboard])
def test_on_paper_every_table_fits_and_no_number_breaks(read, write):
    page = read(write)
    assert page.run(BROKEN_NUMBERS) == []
    page.run(ON_PAPER)
    assert page.run(OVER_THE_EDGE) == []
    assert page.run(BROKEN_NUMBERS) == []
    # However narrow the page is, a number stays whole.
    page.run("() => { document.body.style.width = '300px'; }")
    assert page.run(BROKEN_NUMBERS) == []


def test_a_wide_table_goes_on_below_with_every_column(read):
    page = read(write_leaderboard)
    headings = texts(page, "thead th")
    assert headings.count("Model") > 1
    assert sorted(own for own in headings if "bench" in own) == sorted(f"benchmark_{own}" for own in range(15))


def test_alike_names_are_whole_in_tables_and_differ_in_charts(read):
    page = read(write_comparison)
    assert {HOSPITALS[9], *MODELS} <= set(texts(page, "tbody th"))
    assert texts(page, "#curve option") == MODELS
    assert {label.split(":")[0] for label in texts(page, "#explorer svg text")} >= set(MODELS)
    for chart in ("if-wide", "if-narrow"):
        labels = [label for label in texts(page, f"svg.{chart} text") if " / " in label]
        assert len(set(labels)) == 30
        assert re.findall(r"\d+", labels[0])[:2] == ["9", "6"]


def test_a_comparison_opens_with_the_differences_and_shows_the_losing_segment_first(read):
    page = read(write_comparison)
    gain = rf'"{MODELS[2]}" \(\+0\.\d+\) and "{MODELS[1]}" \(\+0\.\d+\) are better than "{MODELS[0]}"\.'
    assert re.fullmatch(gain, texts(page, ".finding")[0])
    assert texts(page, "tr.marked:first-child > :nth-child(-n+2)") == [HOSPITALS[9], MODELS[1]]
    assert "compared with the baseline on average precision" in texts(page, ".methods")[0]


def test_every_alert_is_dated_and_marked(read):
    table = monitor().table
    alerts = [str(day)[:10] for day in table["period"].filter(table["alert"])]
    assert alerts[0] < str(table["period"][-60])
    assert texts(read(write_evaluation), "tr.marked > th")[: len(alerts)] == alerts


def test_names_gain_no_backslash_and_reorder_no_number(read):
    page = read(write_evaluation)
    assert f'The score "{QUOTED}" ranks' in texts(page, ".finding")[0]
    for write in (write_evaluation, write_leaderboard):
        n_seen, wrong = read(write).run(REORDERED)
        assert n_seen >= 2
        assert wrong == []


def test_a_typed_limit_gives_the_point_of_at(read):
    page = read(write_evaluation)
    for label, typed, keywords in [
        ("False positive rate at most", "1", {"max_fpr": 0.01}),
        ("False positive rate at most", "0.2", {"max_fpr": 0.002}),
        ("Specificity at least", "95", {"min_specificity": 0.95}),
        ("Recall at least", "90", {"min_recall": 0.9}),
    ]:
        page.choose("#limit-kind", label)
        page.type("#limit", typed)
        point = evaluation().at(**keywords)
        assert counts(page) == [point.tp, point.fp]
    assert f"of the {SIZE:,} thresholds" in texts(page, "#limit-note")[0]
    page.type("#limit", "101")
    assert texts(page, "#limit-note") == ["Type a percentage from 0 to 100."]


def test_a_threshold_can_be_typed_and_stepped_from_and_is_spoken(read):
    page = read(write_evaluation)
    page.choose("#limit-kind", "Threshold")
    page.type("#limit", "0.5")
    (rule,), (fpr,) = texts(page, "[data-text=rule]"), texts(page, "[data-text=fpr]")
    spoken = page.run("() => document.getElementById('threshold').getAttribute('aria-valuetext')")
    assert spoken.startswith(f"Flagging {rule}: false positive rate {fpr}, recall")
    assert texts(page, "#spoken") == [spoken]
    page.click("[aria-label='Flag more']")
    assert float(texts(page, "[data-text=rule]")[0].split()[-1]) < 0.5 <= float(rule.split()[-1])
    page.click("[aria-label='Flag fewer']")
    assert texts(page, "[data-text=rule]") == [rule]


def test_a_segment_can_be_picked_and_keeps_the_limit(read):
    page = read(write_evaluation)
    page.type("#limit", "5")
    (label,) = (own for own in texts(page, "#curve option") if "site 1" in own)
    page.choose("#curve", label)
    point = segments()[HOSPITALS[1]].at(max_fpr=0.05)
    assert counts(page) == [point.tp, point.fp]
    assert texts(page, "[data-text=tn]") == [numbers.amount(point.tn)]


def test_a_tap_on_a_phone_moves_one_stop(report, open_page):
    page = open_page(report(write_evaluation), width=360, height=640, has_touch=True, is_mobile=True)
    start = int(page.get_by_role("slider").input_value())
    for _ in range(2):
        page.get_by_role("button", name="Flag more").tap()
    assert int(page.get_by_role("slider").input_value()) == start + 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
