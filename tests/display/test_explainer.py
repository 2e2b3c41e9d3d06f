# ruff: noqa: RUF001
import json
import math
import random
import re
import time
from importlib.resources import files

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import rocsolid
from rocsolid import InputError
from rocsolid.display.explainer import MAX_ROWS, FullData, Lesson, write_explainer
from rocsolid.display.numbers import figure

EIGHT_LABELS = [True, True, False, True, False, True, False, False]
EIGHT_SCORES = [0.92, 0.85, 0.78, 0.66, 0.55, 0.43, 0.30, 0.12]
PHONE = {"width": 360, "height": 640, "has_touch": True, "is_mobile": True}
LAPTOP = {"width": 1366, "height": 650, "has_touch": True}
IS_IN_SIGHT = """selector => {
    const element = document.querySelector(selector);
    const {x, width, top, bottom} = element.getBoundingClientRect();
    return [top + 3, bottom - 3].every(y => element.contains(document.elementFromPoint(x + width / 2, y)));
}"""


@pytest.fixture
def explain(tmp_path, open_page):
    def opened(lesson=None, **options):
        write_explainer(tmp_path / "explainer.html", lesson)
        return open_page(tmp_path / "explainer.html", reduced_motion="reduce", **options)

    return opened


def pairs_in_python(labels, scores):
    """The pairs won, tied and lost."""
    if len(set(map(bool, labels))) < 2:
        return 0, 0, 0
    pairs = rocsolid.evaluate(labels, scores).pairs()
    return pairs.concordant, pairs.tied, pairs.discordant


def numbers(text):
    """The numbers in a text, in which 1,234½ is one."""
    found = re.findall(r"\d[\d,.]*½|\d[\d,.]*\d|\d|½", text)
    return [float(number.replace(",", "").replace("½", ".5")) for number in found]


def read(page, selector):
    return numbers(page.inner_text(selector))


def pairs_on_page(page):
    return tuple(read(page, "#verdict .aside"))


def dots_on_page(page):
    """Labels and scores, as a screen reader is told them."""
    dots = page.eval_on_selector_all(".dot", "dots => dots.map(dot => [dot.ariaLabel, dot.ariaValueText])")
    return [name == "A positive" for name, _ in dots], [float(score) for _, score in dots]


def dot(page, score):
    return page.locator(f'.dot[aria-valuetext="{score}"]')


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def touch(page, *fingers):
    """Each finger is a list of points, one for each moment, with None until it lands. All lift at the end."""
    screen = page.context.new_cdp_session(page)
    down = 0
    for places in zip(*fingers, strict=True):
        points = [{"id": finger, "x": at[0], "y": at[1]} for finger, at in enumerate(places) if at]
        kind, down = "touchStart" if len(points) > down else "touchMove", len(points)
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    # The fingers rest before they lift, since Chromium keeps scrolling after a flick.
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": [], "timestamp": time.time() + 0.2})
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def stroke(start, dx, dy):
    return [(start[0] + dx * share, start[1] + dy * share) for share in (0, 0.1, 0.4, 0.7, 1)]


def show_line(page):
    page.evaluate("line.scrollIntoView({block: 'end'})")


def on_line(page, score):
    """A point of the axis, under the dot with this score and on no dot."""
    return centre(dot(page, score))[0], page.locator("#line .rule").first.bounding_box()["y"] + 9


def drawn(page):
    """All that an edit can change."""
    return dots_on_page(page), page.get_attribute("#threshold", "aria-valuetext"), page.inner_text("#auc")


def lit_pairs(page):
    return page.eval_on_selector_all(".pair.lit", "cells => cells.map(c => [+c.dataset.column, +c.dataset.credit])")


def shaded_share(page):
    """The share of the ROC square that its shaded strips cover, measured from the drawing."""
    strips = page.eval_on_selector_all("#roc .settled", "all => all.map(s => [...s.points].map(p => [p.x, p.y]))")
    side = float(page.get_attribute("#roc .frame", "width"))
    shoelace = [x @ np.roll(y, 1) - y @ np.roll(x, 1) for x, y in (np.transpose(strip) for strip in strips)]
    return np.abs(shoelace).sum() / 2 / side**2


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_the_negatives_settle_2_3_4_4_pairs_and_the_area_keeps_pace(explain):
    page = explain()
    settled = []
    for is_positive in EIGHT_LABELS:
        page.click("#step")
        lit = lit_pairs(page)
        assert [column for column, _ in lit] == ([] if is_positive else [len(settled)] * 4)
        if lit:
            settled.append(sum(credit for _, credit in lit))
        assert page.locator("#roc .strip.settled").count() == len(settled)
        assert read(page, "#won") == [sum(settled), 16, *read(page, "#area")]
        assert shaded_share(page) == pytest.approx(sum(settled) / 16, abs=1e-5)
    assert settled == [2, 3, 4, 4]
    assert page.inner_text("#won") == "13/16 = 0.8125"
    assert page.inner_text("#rank-sum") == "3 + 5 + 7 + 8 = 23"
    page.click("#back")
    assert read(page, "#won")[0] == 9
    page.click("#reset")
    assert read(page, "#won")[0] == 0


def test_play_pauses_and_runs_to_the_end(explain):
    page = explain()
    page.clock.install(time=0)
    page.clock.pause_at(1_000_000)
    page.click("#play")
    page.click("text=Pause")
    page.clock.run_for(60_000)
    assert read(page, "#tp") == [1]
    page.click("#play")
    page.clock.run_for(60_000)
    assert (page.inner_text("#won"), page.inner_text("#play")) == ("13/16 = 0.8125", "Play")


def test_dragging_the_threshold_moves_the_four_counts(explain):
    page = explain()
    x, y = centre(page.locator("#threshold rect"))
    drag(page, (x, y), (centre(dot(page, "0.55"))[0] + 40, y))
    assert [page.inner_text(f"#{name}") for name in ["tp", "fn", "fp", "tn"]] == ["3", "1", "1", "3"]
    assert (page.inner_text("#tpr"), page.inner_text("#fpr")) == ("3/4 = 0.7500", "1/4 = 0.2500")


def test_a_dot_dragged_into_a_tie_makes_a_diagonal_and_half_a_cell(explain):
    page = explain()
    x, y = centre(dot(page, "0.43"))
    drag(page, (x, y), (centre(dot(page, "0.55"))[0] + 3, y))
    assert page.inner_text("#auc") == "AUC = 13½/16 = 0.8438"
    for _ in range(5):
        page.click("#step")
    assert [credit for _, credit in lit_pairs(page)] == [1, 1, 1, 0.5]
    assert "diagonal" in page.inner_text("#narration")
    (x0, y0), (x1, y1) = (map(float, p.split(",")) for p in page.get_attribute("#roc .taken", "points").split()[-2:])
    assert x1 - x0 == pytest.approx(y0 - y1)
    assert x1 > x0
    assert shaded_share(page) == pytest.approx(5.5 / 16, abs=1e-5)


def test_pointing_at_a_pair_shows_its_cell_of_the_area(explain):
    page = explain()
    cell = page.locator('.pair[data-row="2"][data-column="0"] .ground')
    page.mouse.move(*centre(cell))
    assert "The positive at 0.66 is outranked by the negative at 0.78" in page.inner_text("#pointed")
    for name in ["x", "y", "width", "height"]:
        assert page.get_attribute("#roc .cell", name) == cell.get_attribute(name)
    page.mouse.move(0, 0)
    assert page.locator("#roc .cell").count() == 0


def test_the_count_of_edited_dots_is_pythons(explain):
    page = explain()
    rng = random.Random(6)
    seen = set()
    for _ in range(20):
        page.click(rng.choice(["#add-positive", "#add-negative"]))
        moved, other = (page.locator(".dot").nth(i) for i in rng.sample(range(page.locator(".dot").count()), 2))
        x, y = centre(other)
        drag(page, centre(moved), (x + rng.choice([0, 0, -90, 60]), y))
        page.click(rng.choice(["#relabel", "#relabel", "#remove", "#shuffle", "#step"]), force=True)
        labels, scores = dots_on_page(page)
        won, tied, lost = pairs_in_python(labels, scores)
        assert pairs_on_page(page) == (won, tied, lost)
        assert read(page, "#rank-u")[-1] == read(page, "#auc")[0] == won + tied / 2
        assert read(page, "#won")[-1:] == read(page, "#area")
        assert read(page, "#ap b") == pytest.approx([average_precision_score(labels, scores)], abs=5.1e-5)
        seen.add((won, tied, lost))
    assert len(seen) > 10
    assert any(tied for _, tied, _ in seen)


def test_presets_give_their_worked_answers(explain):
    page = explain()
    expected = {
        "tie": {"#auc": "AUC = 6½/9 = 0.7222", "#tpr": "2/3 = 0.6667", "#fpr": "1/3 = 0.3333"},
        "six": {"#auc": "AUC = 8/9 = 0.8889"},
        "perfect": {"#area": "1.0000"},
        "random": {"#area": "0.5000"},
        "inverted": {"#area": "0.0000", "#auc": "AUC = 0/16 = 0.0000"},
        "tied": {"#area": "0.5000"},
        "one-class": {"#auc": "AUC undefined", "#area": "undefined", "#fpr": "undefined"},
        "useless": {"#accuracy": "99/100 = 0.9900", "#auc": "AUC = 49½/99 = 0.5000"},
        "rare": {"#tpr": "9/10 = 0.9000", "#fpr": "90/990 = 0.0909", "#precision": "9/99 = 0.0909"},
    }
    for name, figures in expected.items():
        page.click(f"[data-example={name}]")
        assert {selector: page.inner_text(selector) for selector in figures} == figures


def test_every_dot_can_be_removed_and_the_page_built_up_again(explain):
    page = explain()
    for _ in EIGHT_LABELS:
        page.locator(".dot").first.press("Delete")
    for button in page.locator("button[id]:not([id^=add], #undo)").all():
        button.click(force=True)
    assert not re.search("NaN|Infinity", page.inner_text("main"))
    page.click("#add-positive")
    page.click("#add-negative")
    assert pairs_on_page(page) == (1, 0, 0)


def test_squashing_moves_the_scores_and_not_the_auc(explain):
    page = explain()
    page.fill("#squash", "3")
    assert sorted(dots_on_page(page)[1]) == pytest.approx(sorted(score**3 for score in EIGHT_SCORES), rel=0.05)
    assert page.inner_text("#auc") == "AUC = 13/16 = 0.8125"


def test_multiplying_the_negatives_keeps_the_auc_and_lowers_precision(explain):
    page = explain()
    page.click("#sweep tr:has-text('0.66')")
    assert page.inner_text("#precision") == "3/4 = 0.7500"
    page.fill("#copies", "4")
    assert page.inner_text("#copies-shown") == "×10"
    assert page.inner_text("#precision") == "3/13 = 0.2308"
    assert page.inner_text("#auc") == "AUC = 130/160 = 0.8125"
    assert read(page, "#rank-u")[-1] == 130
    expected = average_precision_score(EIGHT_LABELS, EIGHT_SCORES, sample_weight=np.where(EIGHT_LABELS, 1, 10))
    assert read(page, "#ap b") == [round(expected, 4)]


@pytest.mark.parametrize("preset", ["eight", "tied"])
def test_the_random_pairs_that_win_are_the_darts_in_the_shaded_area(explain, preset):
    page = explain()
    page.click(f"[data-example={preset}]")
    page.click("#draw-many", click_count=3)
    shaded = page.eval_on_selector_all(
        ".dart",
        """darts => darts.filter(dart => [...document.querySelectorAll("#roc .settled")].some(
            strip => strip.isPointInFill(new DOMPoint(dart.cx.baseVal.value, dart.cy.baseVal.value)))).length""",
    )
    won, thrown, _ = read(page, "#darts")
    assert thrown == 300
    assert won == pytest.approx(shaded, abs=1)  # The drawing has single precision.


def test_it_works_by_keyboard(explain):
    page = explain()
    page.focus("#threshold")
    for key in ["ArrowLeft"] * 4 + ["ArrowRight"]:
        page.keyboard.press(key)
    assert page.get_attribute("#threshold", "aria-valuetext") == "Flag ≥ 0.78"
    for key in ["Tab", "PageDown", "ArrowLeft", "ArrowDown"]:
        page.keyboard.press(key)
    assert (False, 0.81) in zip(*dots_on_page(page), strict=True)
    page.focus("#pairs")
    for key in ["ArrowUp", "ArrowRight"]:
        page.keyboard.press(key)
    assert "The positive at 0.85 outranks the negative at 0.78" in page.inner_text("#pointed")


def test_tabbing_to_a_dot_selects_it(explain):
    page = explain(**PHONE)
    page.focus("#pairs")
    page.locator("[data-example]").last.press("Tab")
    for score in ["0.92", "0.85"]:
        page.keyboard.press("Tab")
        assert page.inner_text("#hint") == f"Selected: the positive at {score}."
    assert page.evaluate(IS_IN_SIGHT, ".dot.selected")
    page.click("#remove")
    assert 0.85 not in dots_on_page(page)[1]


def test_undo_takes_back_each_edit_in_turn_and_a_drag_as_one(explain):
    page = explain()
    edits = [
        lambda: drag(page, centre(dot(page, "0.43")), centre(dot(page, "0.12"))),
        lambda: page.keyboard.press("ArrowUp"),
        lambda: page.keyboard.press("Delete"),
        lambda: drag(page, on_line(page, "0.92"), on_line(page, "0.55")),
        lambda: page.click("#add-negative"),
        lambda: [page.fill("#squash", power) for power in "23"],
        lambda: page.click("[data-example=rare]"),
        lambda: page.click("#shuffle"),
    ]
    past = []
    for edit in edits:
        past.append(drawn(page))
        edit()
        assert drawn(page) != past[-1]
    while past:
        page.click("#undo") if len(past) % 2 else page.keyboard.press("Control+z")
        assert drawn(page) == past.pop()
    assert page.is_disabled("#undo")
    assert page.get_attribute("[data-example=eight]", "aria-pressed") == "true"


@pytest.mark.parametrize("screen", [PHONE, LAPTOP], ids=["phone", "laptop"])
class TestTouch:
    def test_a_finger_drags_dots_and_the_threshold_and_the_page_holds_still(self, explain, screen):
        page = explain(**screen)
        show_line(page)
        top = page.evaluate("scrollY")
        for score, dy, positive in [("0.43", 50, False), ("0.78", -50, True)]:
            x, y = centre(dot(page, score))
            touch(page, stroke((x + 7, y), 3, dy))
            assert (positive, float(score)) in zip(*dots_on_page(page), strict=True)
        start = centre(dot(page, "0.66"))
        touch(page, stroke(start, centre(dot(page, "0.55"))[0] - start[0], 0))
        assert pairs_on_page(page) == (15, 1, 0)
        start = centre(page.locator("#threshold rect"))
        touch(page, stroke(start, centre(dot(page, "0.30"))[0] - start[0], 10))
        assert page.get_attribute("#threshold", "aria-valuetext") == "Flag ≥ 0.30"
        assert page.evaluate("scrollY") == top

    def test_a_scroll_changes_nothing(self, explain, screen):
        page = explain(**screen)
        before = drawn(page)
        for start, dx in [("#line", 0), ("#line", -60), ("#threshold rect", -20), ("#pairs", 0), ("#squash", 0)]:
            page.eval_on_selector(start, "part => (scrollTo(0, 0), part.scrollIntoView({block: 'end'}))")
            top = page.evaluate("scrollY")
            touch(page, stroke(centre(page.locator(start)), dx, -100))
            assert page.evaluate("scrollY") > top + 30
            assert drawn(page) == before
        assert page.is_disabled("#undo")
        assert page.locator("#roc .cell").count() == 0

    def test_a_pinch_zooms_and_changes_nothing(self, explain, screen):
        page = explain(**screen)
        before = drawn(page)
        show_line(page)
        # The first finger has dragged its dot across the line before the second lands, outside the picture.
        first = stroke(centre(dot(page, "0.43")), 0, 45)
        touch(page, [*first, first[-1], first[-1]], [*[None] * len(first), (30, 100), (30, 101)])
        assert drawn(page) == before
        touch(page, stroke(centre(dot(page, "0.30")), -40, -60), stroke(centre(dot(page, "0.66")), 60, 50))
        assert page.evaluate("visualViewport.scale") > 1.2
        assert drawn(page) == before
        assert page.is_disabled("#undo")


def test_taps_work_and_every_example_fits_a_phone(explain):
    page = explain(**PHONE | {"width": 340})
    dot(page, "0.43").tap()
    page.tap("#relabel")
    assert pairs_on_page(page) == (14, 0, 1)
    show_line(page)
    page.touchscreen.tap(*on_line(page, "0.12"))
    assert page.get_attribute("#threshold", "aria-valuetext") == "Flag ≥ 0.12"
    page.tap('.pair[data-row="0"][data-column="0"]')
    assert "positive at 0.92" in page.inner_text("#pointed")
    assert page.evaluate(IS_IN_SIGHT, "#pointed")
    heights = set()
    for preset in page.locator("[data-example]").all():
        preset.dispatch_event("click")
        assert fits_the_screen(page), preset.inner_text()
        heights.add(page.locator(".panel").bounding_box()["height"])
    page.fill("#copies", "6")
    page.tap("#finish")
    assert page.eval_on_selector(".panel", "panel => panel.scrollWidth <= panel.clientWidth")
    assert len(heights) == 1  # Or else the line would shift under a dragged dot.


@pytest.mark.parametrize(
    "screen", [PHONE, PHONE | {"width": 740, "height": 360}, LAPTOP], ids=["phone", "on its side", "laptop"]
)
def test_the_curve_and_the_totals_are_in_sight_wherever_a_dot_is(explain, screen):
    page = explain(Lesson(EIGHT_LABELS, EIGHT_SCORES, full=FullData(900, 900, 0.7, 0.6)), **screen)
    sights = page.evaluate(
        f"""() => Array.from({{length: 100}}, (_, at) => {{
            scrollTo(0, 10 * at);
            return [".dot", "#roc", "#pairs", "#area", "#won", "#auc"].map({IS_IN_SIGHT});
        }})"""
    )
    with_dot = [rest for has_dot, *rest in sights if has_dot]
    assert len(with_dot) > 15
    assert all(map(all, with_dot))


def test_the_script_writes_figures_as_python_does(explain):
    script = files("rocsolid.display").joinpath("templates/explainer/numbers.js").read_text("utf-8")
    values = [part / whole for whole in [*range(1, 130), 160, 800, 4096, 20_000] for part in range(whole + 1)]
    values += [share for whole in range(1000, 720_000, 997) for share in (1 / whole, 1 - 1 / whole)]
    values += [
        share
        for power in range(1, 22)
        for share in (2.0**-power, 1 - 2.0**-power, 10.0 ** -(power // 3), 1 - 10.0 ** -(power // 3))
    ]
    values += [0.41875, math.nextafter(0.41875, 0), math.nextafter(0.78125, 1)]
    written = explain().evaluate(
        f"text => {{ {script}; return JSON.parse(text).map(figure).join(); }}", json.dumps(values)
    )
    assert written.split(",") == list(map(figure, values))


def test_figures_read_as_in_the_summary(explain):
    labels, scores = [bool(int(label)) for label in "110010001000"], list(range(12, 0, -1))
    page = explain(Lesson(labels, scores, full=FullData(900, 900, 0.999993, 0.000032)))
    page.click("#finish")
    assert "ROC AUC            0.7812" in str(rocsolid.evaluate(labels, scores).summary())
    for selector in ["#area", "#won", "#auc", "#rank-auc", "#shown", "#narration", "#copied"]:
        assert "0.7812" in page.inner_text(selector)
    assert page.locator("#full b").all_inner_texts() == ["0.999993", "3.2e-05"]


def test_a_sum_shows_all_its_terms_or_none(explain):
    page = explain()
    page.click("[data-example=random]")
    assert "The strips hold 0 + 1 + 3 + 3 + 5 + 5 + 7 + 8 = 32 of 64" in page.inner_text("#narration")
    page.click("#add-positive")
    page.click("#add-negative")
    assert [len(read(page, selector)) for selector in ["#narration b", "#rank-sum", "#ap"]] == [2, 1, 2]


@pytest.mark.parametrize(
    ("scores", "direction"),
    [
        ([2**53 + 1, 2**53, 2**53, 2**53 + 1, 2**64 - 1, 2**64 - 2], "higher"),
        ([math.inf, math.inf, -0.0, 0.0, -1.7e308, -math.inf], "lower"),
        ([1.0, math.nextafter(1, 0), math.nextafter(1, 2), 1.0, 5e-324, 0.0], "higher"),
        (np.random.default_rng(0).normal(size=MAX_ROWS).round(1).tolist(), "lower"),
        ([7, 7], "higher"),
    ],
)
def test_users_scores_keep_their_order_and_ties(explain, scores, direction):
    labels = [index % 2 == 0 for index in range(len(scores))]
    page = explain(Lesson(labels, scores, direction), width=340)
    expected = pairs_in_python(labels, scores if direction == "higher" else [-score for score in scores])
    assert f"All {len(scores)} of your rows" in page.inner_text(".own")
    assert pairs_on_page(page) == expected
    page.click("#step")
    first, sign = (max(scores), "≥") if direction == "higher" else (min(scores), "≤")
    assert page.get_attribute("#threshold", "aria-valuetext").startswith(f"Flag {sign}")
    assert read(page, "#tp")[0] + read(page, "#fp")[0] == scores.count(first)
    assert fits_the_screen(page)
    page.fill("#squash", "4")
    assert pairs_on_page(page) == pairs_in_python(*dots_on_page(page)) == expected


def test_a_sample_is_labelled_as_one_beside_the_full_figures(explain):
    page = explain(Lesson(EIGHT_LABELS, EIGHT_SCORES, full=FullData(1200, 98_800, 0.77712, 0.0934)))
    assert "A sample: 8 of your 100,000 rows" in page.inner_text(".own")
    assert read(page, "#full") == [1200, 98_800, 0.7771, 0.0934, 4, 4, 0.8125, 0.8542]
    assert not page.is_visible(".if-edited")
    page.click("#add-positive")
    assert page.is_visible(".if-edited")
    page.click("text='Your sample'")
    assert pairs_on_page(page) == (13, 0, 3)


def test_whole_data_shown_without_its_weights_says_so(explain):
    page = explain(Lesson(EIGHT_LABELS, EIGHT_SCORES, full=FullData(4, 4, 0.7, 0.6)))
    assert "All 8 of your rows" in page.inner_text(".own")
    assert "whatever its weight" in page.inner_text(".own")


@pytest.mark.parametrize("name", ["</script><b>", "$x_1$", "_hidden", "日本語" * 100, '"><i> {{ 1 + 1 }} &amp;'])
def test_names_stay_text_and_break_no_layout(explain, name):
    page = explain(Lesson(EIGHT_LABELS, EIGHT_SCORES, "higher", name, name, name, FullData(9, 10**10, 1, 1)), width=340)
    assert page.locator(".name").all_text_contents() == [name] * 3
    assert page.get_attribute(".name", "title") == name
    assert pairs_on_page(page) == (13, 0, 3)
    assert fits_the_screen(page)


def test_a_name_that_is_not_valid_unicode_is_still_written(tmp_path):
    write_explainer(tmp_path / "page.html", Lesson(EIGHT_LABELS, EIGHT_SCORES, score_name="caf\udce9"))
    assert "caf&#56553;" in (tmp_path / "page.html").read_text("utf-8")


def test_the_page_does_not_depend_on_the_order_of_the_rows(tmp_path):
    write_explainer(tmp_path / "a.html", Lesson(EIGHT_LABELS, EIGHT_SCORES))
    write_explainer(tmp_path / "b.html", Lesson(np.array(EIGHT_LABELS[::-1]), np.array(EIGHT_SCORES[::-1])))
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize(("name", "cause"), [("absent/page.html", "folder does not exist"), (".", "is a folder")])
def test_a_path_that_cannot_be_written_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_explainer(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_the_sweep_table_shows_its_last_column_at_any_width(explain):
    page = explain()
    for width in (360, 768, 965, 1024):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.locator("#sweep-frame").evaluate("frame => frame.scrollWidth <= frame.clientWidth"), width


def test_dragging_tabbing_and_undo_work_in_firefox(firefox, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    write_explainer(tmp_path / "explainer.html")
    firefox.navigate((tmp_path / "explainer.html").as_uri())
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=find('.dot[aria-valuetext="0.43"]')).pointer_down()
    mouse.pointer_move(0, 50, origin="pointer").pointer_up().perform()
    assert find("#auc").text == "AUC = 14/15 = 0.9333"
    firefox.actions.sequence("key", "keyboard").send_keys("\ue004").perform()  # This is WebDriver's Tab key.
    assert find("#hint").text == "Selected: the negative at 0.78."
    assert all(firefox.execute_script(f"return ['#roc', '#pairs', '#area', '#won', '#auc'].map({IS_IN_SIGHT})"))
    find("#undo").click()
    assert find("#auc").text == "AUC = 13/16 = 0.8125"
